"""What a tool returned, without the wrapping that MCP, a provider or a framework put around it."""

import re
from typing import Any

from seamwatch.dialects import values
from seamwatch.dialects.tree import Node
from seamwatch.dialects.values import first_of
from seamwatch.model.observation import Failure, ToolCall

_WRAPPED = ('[{"text"', '[{"type"', '[{"json"', '{"type"', '{"content"', '{"lc"')
_MCP_RESULT = re.compile(r'\{\s*"(?:_?meta|content|isError|is_error)"')
LONGEST_ERROR = 500


def set_result(node: Node, call: ToolCall, value: object) -> None:
    """Unwrap what a tool returned, and keep the wrapping's word that it is an error."""
    call.result = node.text(result_text(value))
    if call.failure is None and is_flagged(value):
        call.failure = flagged_failure(call.result)


def flagged_failure(result: str | None) -> Failure:
    return Failure("error", (result or "")[:LONGEST_ERROR])


def is_flagged(value: object) -> bool:
    """Whether a result's wrapping marks it as an error, as in MCP, Anthropic, Bedrock, LangChain and the AI SDK."""
    if isinstance(value, str):
        value = values.parse(value) if _is_wrapped(value) and ("rror" in value) else None
    if not isinstance(value, dict):
        return False
    if value.get("type") in ("tool", "constructor"):
        value = values.record(value.get("data") or value.get("kwargs")) or value
    if value.get("isError") is True or value.get("is_error") is True:
        return "content" in value or "result" in value
    return value.get("type") in ("error-text", "error-json") or (value.get("status") == "error" and "content" in value)


def _is_wrapped(text: str) -> bool:
    return text.startswith(_WRAPPED) or _MCP_RESULT.match(text) is not None


def result_text(value: Any) -> str | None:
    """What a tool returned, without the content blocks or message object that carried it."""
    if isinstance(value, str):
        if _is_wrapped(value):
            inner = _unwrapped(parsed := values.parse(value))
            return values.text(value if inner is parsed else inner)
        return values.text(value)
    return values.text(_unwrapped(value))


def _unwrapped(value: Any) -> Any:
    if isinstance(value, dict):
        kind = value.get("type")
        if kind in ("tool", "constructor"):
            value = values.record(value.get("data") or value.get("kwargs") or value).get("content", value)
        elif kind in ("json", "text", "error-text", "error-json", "content") and value.keys() == {"type", "value"}:
            value = value["value"]
        elif _are_blocks(value.get("content")):
            value = value["content"]
    if _are_blocks(value):
        return "\n".join(
            values.text(first_of(block, "text", "json", "content")) or block.get("text") or "" for block in value
        )
    return value


def _are_blocks(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_block, value))


def _is_block(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    if value.get("type") == "text":
        return isinstance(first_of(value, "text", "content"), str)
    return len(value) == 1 and (isinstance(value.get("text"), str) or "json" in value)
