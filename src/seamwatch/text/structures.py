"""The named values in a tool's result or an agent's message."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic_core import from_json

from seamwatch.model.fact import Value
from seamwatch.model.quantity import Quantity
from seamwatch.text import currencies
from seamwatch.text.addresses import find_addresses, is_call_id
from seamwatch.text.locales import UNSPACED
from seamwatch.text.mentions import Mentions, Sort
from seamwatch.text.quantities import quantity_of
from seamwatch.text.tokens import Token, canonical_id, canonical_number, flatten_text
from seamwatch.text.words import phrase, words_of

MAX_DEPTH = 12
MAX_LEAVES = 1_000
_AFTER_LISTS = 200
MAX_REPR = 100_000
_MAX_NAME, _MAX_KEY = 64, 68
_RECORDS = (dict, list, tuple)

_KEY = re.compile(r"[^\W\d](?:[^\W\d]|[ -]){0,48}\d{0,3}(?:[^\W\d]){0,16}")
_LINE = re.compile(r"^[ \t>*|-]*([A-Za-z][\w ]{0,40}?)[*`]* ?[:=|][*`]* +([^\n|]+?)[ |]*$", re.MULTILINE)
_TABLE_HEAD = re.compile(r"^\|.*\n\|[ :|-]+$", re.MULTILINE)
_UNSPACED_SENTENCE = re.compile(f"[。、]|[{UNSPACED}]{{24}}")
_BRACKET = re.compile(r"[{\[]")
_REPR_STRING = re.compile(r"""[{\[(,:] ?['(]|\b(?:None|True|False)\b""")
_HUGE_NUMBER = re.compile(r"[{\[(,:\s+-]0[xXoObB]\w{2000}")
"""Python parses one of any length, and then refuses to print it."""

Trail = tuple[int, ...]
"""The place of a record in a structure. That of a record within another begins with the other's."""

Leaf = tuple[str, Any, Trail]
"""A scalar, between its dotted path and the place of its record."""


def parse_structure(text: str) -> dict[str, Any] | list[Any] | None:
    """The JSON or Python repr in a text, also with prose or a code fence around it, or cut short."""
    if not (opening := ("{" in text or "[" in text) and _BRACKET.search(text)):
        return None
    body = text[opening.start() :]
    parsed = _parse(body[: body.rfind("}" if opening[0] == "{" else "]") + 1])
    if parsed is None:
        parsed = _parse_json(body, cut=True)
    if isinstance(parsed, list) and opening.start() and not any(isinstance(item, dict) for item in parsed):
        return None  # a footnote mark or a placeholder in prose
    return parsed if isinstance(parsed, (dict, list)) and (parsed or text.strip() in ("{}", "[]")) else None


def _parse(text: str) -> Any:
    parsed = _parse_json(text, cut=False)
    if parsed is not None or len(text) > MAX_REPR or not _REPR_STRING.search(text) or _HUGE_NUMBER.search(text):
        return parsed
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _parse_json(text: str, *, cut: bool) -> Any:
    try:
        return from_json(text, allow_partial=cut, allow_inf_nan=False)
    except (ValueError, TypeError):  # the latter for a lone surrogate
        return None


def leaves(text: str) -> list[tuple[str, Any]] | None:
    """Each scalar with its dotted path, if the text is a structure or lines of `key: value`."""
    placed = placed_leaves(text, parse_structure(text))
    return None if placed is None else [(path, leaf) for path, leaf, _ in placed]


def placed_leaves(text: str, structure: object) -> list[Leaf] | None:
    found: list[Leaf] = []
    if structure is not None:
        _walk(structure, "", (0,), found)
        return found
    if "\n" not in text:
        return None
    lines = _LINE.findall(_TABLE_HEAD.sub("", text) if "|-" in text or "| -" in text else text)
    _walk([{phrase(key).replace(" ", "_"): value} for key, value in lines], "", (0,), found)
    return [(path, leaf, ()) for path, leaf, _ in found[:MAX_LEAVES]] if len(lines) > 1 else None


def _walk(record: Any, path: str, trail: Trail, found: list[Leaf]) -> None:
    """A path skips list positions, and has `*` for a key that is itself data, such as an id or a date.

    Past `MAX_LEAVES`, only the first item of each list is read, so that a long one does not hide what follows it.
    """
    if len(trail) > MAX_DEPTH:
        return
    prefix, is_keyed = f"{path}." if path else "", isinstance(record, dict)
    for index, child in enumerate(record):
        is_named = is_keyed and isinstance(child, str) and len(child) <= _MAX_KEY and _is_a_name(child)
        if len(found) >= MAX_LEAVES and ((index and not is_named) or len(found) >= MAX_LEAVES + _AFTER_LISTS):
            return
        if is_named:
            path, child = prefix + child, record[child]
        elif is_keyed:
            found.append((f"{prefix}key", str(child), (*trail, index)))
            path, child = f"{prefix}*", record[child]
        if isinstance(child, str) and child.startswith(("{", "[")) and (nested := parse_structure(child)) is not None:
            child = nested
        if type(child) in _RECORDS:
            _walk(child, path, (*trail, index), found)
        else:
            found.append((path or "result", child, trail))


def without_bulk(record: object, depth: int = 0) -> dict[str, Any]:
    """A record's short scalars, and those of the records within it. No lists and no free text."""
    kept: dict[str, Any] = {}
    for key, child in islice(record.items(), _AFTER_LISTS) if isinstance(record, dict) and depth < MAX_DEPTH else ():
        if isinstance(child, dict) and _is_a_name(str(key)) and (inner := without_bulk(child, depth + 1)):
            kept[str(key)] = inner
        elif isinstance(child, int | float) or (isinstance(child, str) and len(child) <= _MAX_NAME):
            kept[str(key)] = child
    return kept


def without_schemas(found: list[Leaf]) -> list[Leaf] | None:
    """Without the records that are a JSON Schema or an API description. None if there is nothing else."""
    schemas = {
        record
        for path, leaf, record in found
        if (key := path.rpartition(".")[2]) in ("openapi", "swagger") or (key == "type" and leaf == "object")
    }
    kept = [leaf for leaf in found if not any(leaf[2][:depth] in schemas for depth in range(len(leaf[2]) + 1))]
    return kept or None


@lru_cache(maxsize=4_096)
def _is_a_name(key: str) -> bool:
    return bool(_KEY.fullmatch(key))


def as_value(leaf: Any) -> Value | None:
    """The one value that a scalar is, unless it is empty or free text."""
    if isinstance(leaf, str):
        if len(leaf) <= _MAX_NAME:
            return _text_as_value(leaf.strip())
        return None if " " in leaf or "\n" in leaf else _address(flatten_text(leaf))
    if isinstance(leaf, bool):
        return Value("flag", "true" if leaf else "false")
    if isinstance(leaf, int) and abs(leaf) >= 10**15:
        return Value("id", str(abs(leaf)))
    return Value("number", canonical_number(leaf)) if isinstance(leaf, (int, float)) else None


def _address(flat: str) -> Value | None:
    for start, end, readings in islice(find_addresses(flat), 1):
        if readings and end == len(flat) and (not start or flat[1:start] == ":"):  # after the letter of a drive
            return Value("id", readings[0])
    return None


@lru_cache(maxsize=4_096)
def _text_as_value(text: str) -> Value | None:
    flat = flatten_text(text)
    if flat in currencies.CODES and (flat in currencies.MEANINGS or text.isupper()):
        return Value("currency", flat)
    if is_call_id(flat):
        return None
    mentions = Mentions(text)
    if len(mentions.tokens) == 1 and (value := _address(flat) or _lone_value(mentions)):
        return value
    words = words_of(flat)
    is_short = len(flat.split()) <= 5 and "\n" not in flat and not _UNSPACED_SENTENCE.search(flat)
    return Value("name", " ".join(words)) if words and is_short else None


def _lone_value(text: Mentions) -> Value | None:
    token, flat = text.tokens[0], text.flat
    figure, quantity = text.figure(token), text.quantity(token)
    rest = (flat[: figure.start] + flat[figure.end :]).strip(" #-+%.")
    if rest and not (token.kind == "number" and flat[0].isdigit() and len(flat) - token.end <= 4):
        return None
    if token.kind == "number" and not (quantity and quantity.unit) and canonical_id(flat) in token.readings[1:]:
        return Value("id", canonical_id(flat))
    return Value(token.kind, canonical_number(quantity.amount) if quantity else token.readings[0])


def leaf_quantity(leaf: Any, unit: str) -> Quantity | None:
    """A scalar that is a number, in the unit that it is written with, or else in `unit`."""
    if isinstance(leaf, str):
        found = _text_as_quantity(leaf.strip())
        if not found or found.unit or not unit:
            return found
        return quantity_of(found.amount, unit, found.step, is_signed=found.is_signed)
    return quantity_of(float(leaf), unit, is_signed=True)


@lru_cache(maxsize=4_096)
def _text_as_quantity(text: str) -> Quantity | None:
    mentions = Mentions(text)
    return mentions.quantity(mentions.tokens[0]) if mentions.tokens else None


def is_identifier(path: str, value: Value) -> bool:
    """A code with no digit in it looks like a name, and only its key tells."""
    return value.kind == "id" or phrase(path).rpartition(" ")[2] in ("id", "ids", "ref", "code", "sku")


def stated_values(mentions: Mentions) -> Iterator[tuple[Sort, Value, Token]]:
    """Prose names nothing, so its values go by their sort, such as `date` or `money`. Code and logs state none."""
    for token in mentions.tokens[:MAX_LEAVES]:
        if not mentions.is_code(token) and (sort := mentions.sort(token)):
            quantity = mentions.quantity(token)
            canonical = canonical_number(quantity.amount) if quantity and quantity.unit else token.readings[0]
            yield sort, Value(token.kind, canonical), token
