"""Attribute values as they really come: JSON or not, flattened, or hidden."""

import ast
import math
import re
from collections.abc import Iterable
from typing import Any

import msgspec
import orjson

from seamwatch.dialects.memo import memo

_HIDDEN = frozenset({"__REDACTED__", "[REDACTED]", "<elided>", "<redacted>", "REDACTED"})
_SCRUBBED = "[Scrubbed due to "
"""Logfire puts this in place of a whole value, or of one field in JSON."""
_INSTANCE_ID = re.compile(
    r"[-_ :/#.@]*[(\[]?(?:[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}"
    r"|(?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z0-9]))[)\]]?",
    re.IGNORECASE,
)
_LONGEST_NAME = 120
_LONGEST_LITERAL = 100_000
_TOO_SHORT_TO_NEST = 510
_encode = msgspec.json.Encoder(enc_hook=str).encode


def parse(raw: str) -> Any:
    """The JSON object or array in `raw`, or None. One that is nested more than 255 deep is left as text."""
    if raw.lstrip()[:1] not in ("{", "["):
        return None
    try:
        value = orjson.loads(raw)
        if len(raw) > _TOO_SHORT_TO_NEST:
            orjson.dumps(value)  # rejects deep nesting: orjson reads 1,024 levels, too many to print, but writes 255
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return value


def record(value: object) -> dict[str, Any]:
    """`value` as an object, whether it is one or is JSON for one; otherwise an empty one."""
    value = parse(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    value = parse(value) if isinstance(value, str) else value
    return value if isinstance(value, list) else []


def first_of(fields: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if key in fields and fields[key] is not None:
            return fields[key]
    return None


def numbered(keys: Iterable[str], prefix: str, filler: str) -> dict[str, dict[str, str]]:
    """Group keys of the form `<prefix><number>.<filler><field>` by number, in order, and then by field."""
    found: dict[str, dict[str, str]] = {}
    for key in keys:
        if key.startswith(prefix):
            number, _, field = key[len(prefix) :].partition(".")
            if number.isdecimal():
                found.setdefault(number, {})[field.removeprefix(filler)] = key
    return {number: found[number] for number in sorted(found, key=lambda number: (len(number), number))}


def literal(raw: str) -> Any:
    """The value that Python printed as `raw`, or None."""
    try:
        return ast.literal_eval(raw) if len(raw) <= _LONGEST_LITERAL else None
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def text(value: object) -> str | None:
    """Text as it is and anything else as JSON. None for a placeholder that stands for hidden content."""
    if isinstance(value, str):
        return None if len(value) < 64 and (value in _HIDDEN or value.startswith(_SCRUBBED)) else value
    return None if value is None else _encode(value).decode()


def is_partly_scrubbed(content: str | None) -> bool:
    return _SCRUBBED in (content or "")


def number(value: object) -> float | None:
    if not isinstance(value, (int, float, str)):
        return None
    try:
        result = float(value)
    except (ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


@memo
def agent_name(raw: str) -> str:
    """The name without any instance id, so that `worker-<uuid>` is one agent. Empty for a placeholder."""
    raw = raw[: 2 * _LONGEST_NAME]
    name = " ".join(_INSTANCE_ID.sub("", raw).split()).strip("-_:/ ")[:_LONGEST_NAME]
    if not name and raw.strip():
        return "agent"
    return "" if name.lower() in ("unknown", "none", "null") or name in _HIDDEN else name


def is_same_tool(asked: str, ran: str) -> bool:
    """An MCP client offers a server's tool under a prefix, as `mcp__crm__find` or `crm_find` for `find`."""
    return f"_{slug(asked)}".endswith(f"_{slug(ran)}")


@memo
def slug(name: str) -> str:
    """An agent's name as it is spelled inside a tool's name."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")
