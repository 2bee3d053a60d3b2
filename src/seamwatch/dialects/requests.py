"""The parts of a model request that seldom change: tool definitions and sampling settings."""

from collections.abc import Callable
from functools import cache
from typing import Any

from seamwatch.dialects import tool_hints, values
from seamwatch.dialects.memo import memo
from seamwatch.model.observation import ToolDefinition

SETTINGS = {
    **{name: name for name in ("temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty")},
    **{"topP": "top_p", "topK": "top_k"},
    **dict.fromkeys(("reasoning_effort", "reasoningEffort", "reasoning.level"), "reasoning_effort"),
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"), "max_tokens"),
}
"""Each spelling, and the name that it is reported under. Seeds and ids vary from call to call, and are left out."""

_REASONING_HOLDERS = ("reasoning", "thinking", "thinking_config", "thinkingConfig", "output_config")
_REASONING = {
    **dict.fromkeys(("effort", "thinking_level", "thinkingLevel"), "reasoning_effort"),
    **dict.fromkeys(("budget_tokens", "thinking_budget", "thinkingBudget"), "reasoning_budget"),
    "type": "reasoning_mode",
}
_SCHEMA_KEYS = ("parameters", "parameters_json_schema", "input_schema", "inputSchema")


def settings(given: dict[str, Any], prefix: str = "") -> dict[str, str]:
    found = _named(given, _names(prefix))
    for holder in () if prefix else filter(given.__contains__, _REASONING_HOLDERS):
        found |= _named(values.record(given[holder]), _REASONING)
    return found


def _named(given: dict[str, Any], names: dict[str, str]) -> dict[str, str]:
    found = {}
    for key in filter(given.__contains__, names):
        if (value := given[key]) is not None:
            number = values.number(value)
            found[names[key]] = str(value) if number is None else f"{number:g}"
    return found


@cache
def _names(prefix: str) -> dict[str, str]:
    return {prefix + spelling: name for spelling, name in SETTINGS.items()}


def tool_definitions(value: object) -> list[ToolDefinition] | None:
    """From a list or one definition, as JSON or not. None if any is unreadable: a short list looks like a change."""
    if value is None:
        return None
    found = _cached(value) if isinstance(value, str) else _definitions(value)
    return None if found is None else list(found)


def _definitions(value: object) -> tuple[ToolDefinition, ...] | None:
    value = values.parse(value) if isinstance(value, str) else value
    if isinstance(value, dict):
        return _definition(value)
    if not isinstance(value, list):
        return None
    found: list[ToolDefinition] = []
    for item in value:
        if (more := tool_definitions(item) if isinstance(item, str | dict) else None) is None:
            return None
        found += more
    return tuple(found)


def _definition(tool: dict[str, Any]) -> tuple[ToolDefinition, ...] | None:
    if isinstance(declared := tool.get("function_declarations"), list):
        return _definitions(declared)
    read_only = tool_hints.of_definition(tool)
    tool = values.record(tool.get("function") or tool.get("toolSpec")) or tool
    if not (name := tool.get("name") or tool.get("type")) or name == "object":  # a bare schema names no tool
        return None
    schema = next((tool[key] for key in _SCHEMA_KEYS if key in tool), None)
    return (ToolDefinition(str(name), str(tool.get("description") or ""), values.text(schema) or "", read_only),)


_cached: Callable[[str], tuple[ToolDefinition, ...] | None] = memo(_definitions)
