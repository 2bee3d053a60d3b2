"""Why a model stopped, in GenAI's words whichever provider's were recorded."""

import re

from seamwatch.model.observation import FinishReason, ModelCall

_REASONS: dict[str, FinishReason] = {
    **dict.fromkeys(("stop", "endturn", "stopsequence", "complete", "eos"), "stop"),
    **dict.fromkeys(("length", "maxtokens", "maxoutputtokens", "modellength", "modelcontextwindowexceeded"), "length"),
    **dict.fromkeys(("toolcall", "toolcalls", "tooluse", "functioncall", "functioncalls"), "tool_call"),
    **dict.fromkeys(("contentfilter", "contentfiltered", "safety", "guardrailintervened"), "content_filter"),
}
_WORD = re.compile(r"[A-Za-z_-]+")
# A quote within a JSON string has a backslash before it, so a model's own words do not match.
_IN_RESPONSE = re.compile(
    r'"(?:(?:finish|stop|done)_?[rR]eason"|incomplete_details": ?\{\s*"reason"): ?"([A-Za-z_-]{1,40})"'
)
_LONGEST = 80


def note(call: ModelCall, stated: object) -> None:
    """From a word, an enum's name, or a list with one for each choice, which may have been printed."""
    if call.finish_reason is None and stated:
        words = (word.lower().replace("_", "").replace("-", "") for word in _WORD.findall(str(stated)[:_LONGEST]))
        call.finish_reason = next((_REASONS[word] for word in words if word in _REASONS), None)


def note_in_response(call: ModelCall, response: object) -> None:
    """From a provider's response or a list of output messages, as JSON or parsed."""
    if call.finish_reason is not None:
        return
    if isinstance(response, str):
        note(call, _IN_RESPONSE.findall(response)[-1:])
    elif isinstance(response, list) and response and isinstance(response[-1], dict):
        note(call, response[-1].get("finish_reason"))
