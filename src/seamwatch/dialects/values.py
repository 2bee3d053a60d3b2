"""Attribute values as they really come: JSON or not, hidden, or cut short."""

import ast
import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec
import orjson
import pydantic_core

_HIDDEN = frozenset({"__REDACTED__", "[REDACTED]", "<elided>", "<redacted>", "REDACTED"})
_OPENS_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{"])')
_CUT_MARK = re.compile(r"(\btruncated\b[\w ]{0,20}[\])>]?|[\[(<]truncated[\])>]?\.\.\.)$", re.IGNORECASE)
_CUT_MARK_OPENS = re.compile(r"[\[(<.…] ?truncated", re.IGNORECASE)
_USUAL_LIMITS = frozenset({256, 500, 512, 1000, 1024, 1028, 2000, 2048, 4000, 4095, 4096, 8192, 10000, 16384, 32768})
_INSTANCE_ID = re.compile(
    r"[-_ :/#.@]*[(\[]?(?:[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}"
    r"|(?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z0-9]))[)\]]?",
    re.IGNORECASE,
)
_SHORTEST_LIMIT = 100
_LONGEST_NAME = 120
_LONGEST_LITERAL = 100_000


def parse(raw: str) -> Any:
    """The JSON object or array in `raw`, or None."""
    if not raw.lstrip().startswith(("{", "[")):
        return None
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:
        return None


def record(value: object) -> dict[str, Any]:
    """`value` as an object, whether it is one or is JSON for one; otherwise an empty one."""
    value = parse(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    value = parse(value) if isinstance(value, str) else value
    return value if isinstance(value, list) else []


def literal(raw: str) -> Any:
    """The value that Python printed as `raw`, or None."""
    try:
        return ast.literal_eval(raw) if len(raw) <= _LONGEST_LITERAL else None
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def text(value: object) -> str | None:
    """Text as it is and anything else as JSON. None for a placeholder that stands for hidden content."""
    if isinstance(value, str):
        return None if len(value) < 16 and value in _HIDDEN else value
    return None if value is None else msgspec.json.encode(value, enc_hook=str).decode()


def number(value: object) -> float | None:
    if not isinstance(value, int | float | str):
        return None
    try:
        result = float(value)
    except (ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


def is_cut(raw: str, limit: int = 0) -> bool:
    if len(raw) == limit:
        return True
    tail = raw[-40:]
    if "runcated" in tail or "RUNCATED" in tail:
        return bool(_CUT_MARK.search(tail) and _CUT_MARK_OPENS.search(tail))
    return not tail.endswith(("}", "]")) and _is_unfinished_json(raw)


def without_last_word(raw: str) -> str:
    """A cut can fall inside a value, and `264.5` must not be read where `264.57` was written."""
    return raw[: max(map(raw.rfind, ' \n"{}[]')) + 1]


def salvage(raw: str) -> Any:
    """What comes before the cut in JSON that was cut short, or None if `raw` is something else."""
    if not _is_unfinished_json(raw):
        return None
    try:
        return pydantic_core.from_json(without_last_word(raw), allow_partial="trailing-strings")
    except ValueError:
        return None


def length_limit(attributes: Iterable[dict[str, Any]]) -> int:
    """The length at which an SDK cut these values, or 0. It leaves no mark, but nothing is longer than its limit."""
    longest, suspects = _SHORTEST_LIMIT, list[str]()
    for held in attributes:
        for value in held.values():
            if type(value) is str and len(value) >= longest:
                if len(value) > longest:
                    longest, suspects = len(value), []
                suspects.append(value)
    if any(parse(value) is None and _is_unfinished_json(value) for value in suspects):
        return longest
    unfinished = [value for value in suspects if not value.endswith((".", "!", "?", "}", "]", "`", "\n"))]
    return longest if unfinished and longest in _USUAL_LIMITS else 0


def _is_unfinished_json(raw: str) -> bool:
    if not _OPENS_JSON.match(raw):
        return False
    try:
        pydantic_core.from_json(raw)
    except (ValueError, TypeError) as error:
        return str(error).startswith("EOF")
    return False


def agent_name(raw: str) -> str:
    """Without the id of the instance, so that `worker-<uuid>` is one agent. Empty for a placeholder."""
    return _agent_name(raw[: 2 * _LONGEST_NAME])


@lru_cache(maxsize=1024)
def _agent_name(raw: str) -> str:
    name = " ".join(_INSTANCE_ID.sub("", raw).split()).strip("-_:/ ")[:_LONGEST_NAME]
    if not name and raw.strip():
        return "agent"
    return "" if name.lower() in ("unknown", "none", "null") or name in _HIDDEN else name


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """An agent's name as it is spelled inside a tool's name."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")
