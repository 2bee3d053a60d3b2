"""Whether a tool only reads, by its MCP annotations. No convention says where they go, so each usual place is tried."""

import re
from typing import Any

from seamwatch.dialects import values
from seamwatch.dialects.memo import memo

_HINT = re.compile(r"(?:^|\.)(read_?only|destructive|idempotent)(?:_?hint)?$", re.IGNORECASE)
_HOLDERS = ("annotations", "metadata", "function", "toolSpec")
_DEEPEST = 3


def of_definition(tool: dict[str, Any]) -> bool | None:
    return _read_only(_hints(tool, 0))


def of_span(attributes: dict[str, Any]) -> bool | None:
    """From attributes such as `mcp.tool.annotations.readOnlyHint`, or JSON in `tool.annotations` or `metadata`."""
    hints: dict[str, bool] = {}
    for key in _telling(tuple(attributes)):
        value = attributes[key]
        if _HINT.search(key):
            hints |= _hints({key: value}, 0)
        elif not isinstance(value, str) or "Hint" in value or "_hint" in value:
            hints |= _hints(values.record(value), 0)
    return _read_only(hints)


@memo
def _telling(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if key.endswith(("annotations", "metadata")) or _HINT.search(key)]


def _hints(fields: dict[str, Any], depth: int) -> dict[str, bool]:
    found: dict[str, bool] = {}
    for key, value in fields.items():
        if key in _HOLDERS and depth < _DEEPEST:
            found |= _hints(values.record(value), depth + 1)
        elif (hint := _HINT.search(key)) and ("hint" in key.lower() or "tool." in key):
            stated = str(value).lower()
            if stated in ("true", "false"):
                found[hint[1].lower().replace("_", "")] = stated == "true"
    return found


def _read_only(hints: dict[str, bool]) -> bool | None:
    """MCP gives the other two hints a meaning only for a tool that writes, but servers call look-ups idempotent too."""
    if "readonly" in hints:
        return hints["readonly"]
    return False if hints.get("destructive") or hints.get("idempotent") is False else None
