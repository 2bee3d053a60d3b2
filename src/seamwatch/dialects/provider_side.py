"""What a model read that its span does not hold, because the provider keeps it or it was stored elsewhere."""

import re

from seamwatch.dialects.tree import Node
from seamwatch.model.observation import ModelCall

UNSTATED = "?"
"""In `ModelCall.continues`: it may continue an earlier response, and its instrumentation would not say so."""

_UPLOADS = {"gen_ai.input.messages_ref": "inputs", "gen_ai.system_instructions_ref": "system"}
_PREVIOUS, _COMPACTED = "gen_ai.request.previous_response.id", "gen_ai.conversation.compacted"
_SIGNS = frozenset({_PREVIOUS, _COMPACTED, *_UPLOADS})
_RAW_REQUESTS = (
    "llm.invocation_parameters",
    "request_data",
    "response",
    "metadata",
    "langsmith.metadata.invocation_params",
)
_IN_REQUEST = re.compile(
    r'"previous_response_id": ?"(?P<response>[^"\\]+)"|"conversation(?:_id)?": ?(?:\{"id": ?)?"(?P<kept>conv_[^"\\]+)"'
)
# OpenAI's Responses API, and those that copy it, begin their ids so.
_RESPONSE, _CONVERSATION = "resp_", "conv_"


def read(node: Node, call: ModelCall) -> None:
    if may_be_continued(call):
        _read_request(node, call)
    for attributes in (node.attributes, *(event.attributes for event in node.events)):
        if attributes.keys().isdisjoint(_SIGNS):
            continue
        call.continues = str(attributes.get(_PREVIOUS) or call.continues)
        if str(attributes.get(_COMPACTED)).lower() == "true":
            call.unseen, call.partial = "compaction", True
        if any(key in attributes and getattr(call, content) is None for key, content in _UPLOADS.items()):
            call.unseen, call.partial = "upload", True
    call.continues = call.continues or call.conversation


def may_be_continued(call: ModelCall) -> bool:
    return call.response_id.startswith(_RESPONSE)


def _read_request(node: Node, call: ModelCall) -> None:
    for key in _RAW_REQUESTS:
        for found in _IN_REQUEST.finditer(node.word(key)):
            call.continues = found["response"] or call.continues
            call.conversation = found["kept"] or call.conversation
    # The attribute holds the provider's conversation, or else one of the application's that only looks like it.
    if not (call.continues or call.conversation) and node.word("gen_ai.conversation.id").startswith(_CONVERSATION):
        call.continues = UNSTATED if _shows_no_history(call) else ""


def _shows_no_history(call: ModelCall) -> bool:
    return all(message.role == "user" for message in call.inputs or ())


def infer_chains(calls: list[ModelCall]) -> None:
    """Most instrumentors do not record what a call continues, but a provider refuses a result whose call it lacks.

    So a call that opens with a result continues the one that asked for it. Where a trace has such a call, one that
    shows no history may continue something too.
    """
    unstated = [call for call in calls if call.inputs and not call.continues and may_be_continued(call)]
    for call in unstated:
        if call.inputs and call.inputs[0].kind == "result" and not call.partial:
            call.continues = call.inputs[0].call_id or UNSTATED
    if any(call.continues for call in unstated):
        for call in unstated:
            if not call.continues and _shows_no_history(call):
                call.continues = UNSTATED
