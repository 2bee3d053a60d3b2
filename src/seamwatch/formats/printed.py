"""Chat messages that an instrumentor recorded as Python prints them, as those of LlamaIndex and smolagents do."""

import ast
import re
from typing import Any

_LONGEST = 1_000_000
_OPENING = re.compile(r"\w+\(role=<[\w.]+: ('[\w-]+')>")


def message(printed: object) -> dict[str, Any] | None:
    """The message in OpenInference's shape, or None if this is no printed message, or was cut. Nothing is run."""
    if not (isinstance(printed, str) and len(printed) <= _LONGEST and (opening := _OPENING.match(printed))):
        return None
    try:
        fields = _value(ast.parse(f"Message(role={opening[1]}{printed[opening.end() :]}", mode="eval").body)
        parts = fields.get("blocks") or fields.get("content") or []
        parts = [{"text": parts}] if isinstance(parts, str) else parts
        return {
            "role": fields["role"],
            "tool_call_id": fields.get("additional_kwargs", {}).get("tool_call_id"),
            "contents": [{"message_content": {"text": part["text"]}} for part in parts if "text" in part],
            "tool_calls": [{"tool_call": _call(part)} for part in parts if "tool_name" in part],
        }
    except (SyntaxError, ValueError, TypeError, AttributeError, LookupError, MemoryError, RecursionError):
        return None


def _call(block: dict[str, Any]) -> dict[str, Any]:
    return {"id": block["tool_call_id"], "function": {"name": block["tool_name"], "arguments": block["tool_kwargs"]}}


def _value(node: ast.expr) -> Any:
    """A printed object becomes a dict of its fields."""
    match node:
        case ast.Call():
            return {field.arg: _value(field.value) for field in node.keywords}
        case ast.Dict():
            return {str(_value(key)): _value(value) for key, value in zip(node.keys, node.values, strict=True) if key}
        case ast.List():
            return list(map(_value, node.elts))
    value = ast.literal_eval(node)
    # A repr can spell half a surrogate pair, which cannot be stored.
    return value if isinstance(value, int | float | None) else str(value).encode(errors="replace").decode()
