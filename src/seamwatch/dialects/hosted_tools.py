"""Tools that the provider runs within one model call, such as a web search, in each provider's shape."""

from typing import Any

_CALLS = frozenset({"server_tool_call", "server_tool_use", "mcp_tool_use"})
_WITH_RESULT = frozenset(
    {"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call"}
)
"""The Responses API has one item for both the call and its result."""
_RESULT_KEYS = ("output", "outputs", "results")
_BOOKKEEPING = frozenset({"type", "id", "name", "status", "result", *_RESULT_KEYS})


def is_call(kind: str, part: dict[str, Any]) -> bool:
    is_marked = part.get("builtin") is True or part.get("providerExecuted") is True
    return kind in _CALLS or kind in _WITH_RESULT or (is_marked and kind in ("tool_call", "tool-call"))


def is_result(kind: str) -> bool:
    return kind == "server_tool_call_response" or kind.endswith("_tool_result")


def call_of(kind: str, part: dict[str, Any]) -> tuple[str, object, object]:
    """The tool's name, its arguments, and its result if the same part holds that."""
    held = part.get("server_tool_call")
    details = held if isinstance(held, dict) else part
    arguments = details.get("arguments", details.get("input"))
    if arguments is None:
        arguments = {key: value for key, value in details.items() if key not in _BOOKKEEPING}
    name = part.get("name") or part.get("toolName") or kind.removesuffix("_call")
    return str(name), arguments, next((details[key] for key in _RESULT_KEYS if details.get(key)), None)


def result_of(part: dict[str, Any]) -> object:
    held = part.get("server_tool_call_response", part.get("content"))
    if not isinstance(held, dict):
        return held
    return held.get("content") or {key: value for key, value in held.items() if key != "type"}
