"""One text, read once however many checks ask about it."""

import json
import re
from collections import Counter
from typing import Any, Literal

from msgspec import Struct

from seamwatch.model.fact import Value
from seamwatch.model.quantity import Quantity
from seamwatch.primitives.lazy import lazy
from seamwatch.redaction import redact
from seamwatch.text.blocks import find_blocks, without_blocks
from seamwatch.text.clauses import Clause, prose_clauses, record_clauses
from seamwatch.text.english import Stance, vocabulary_of
from seamwatch.text.mentions import Mentions
from seamwatch.text.structures import (
    MAX_LEAVES,
    MAX_REPR,
    Leaf,
    Trail,
    as_value,
    leaf_quantity,
    parse_structure,
    placed_leaves,
    stated_values,
    without_bulk,
    without_schemas,
)
from seamwatch.text.tokens import Token, flatten_text, tidy, unescape
from seamwatch.text.units import unit_called, unit_of_key

_KEPT_TEXTS, _KEPT_CHARACTERS = 128, 2**19
_MOST_SUBJECTS = 4
_FEWEST_IN_BULK = 5
_AROUND = 32
_ITEM = re.compile(r"^[ \t]*+(?:[-*•|]|\d++[.)]) (?![^\n:]{1,40}:)|^\S++$", re.MULTILINE)
_FLOAT = re.compile(r"[:,\[(]\s*+(-?\d++(?=[.eE])(?:\.\d++)?(?:[eE][+-]?\d++)?)\s*+(?=[,}\])])")
_PRICE = re.compile("price|cost|rate", re.IGNORECASE)
_MEASURED = ("value", "amount", "quantity")


class Cell(Struct, frozen=True, gc=False):
    path: str
    value: Value
    record: Trail
    spelling: str = ""
    """As it was written, with its key or a few words around it."""
    quantity: Quantity | None = None
    written: str = ""
    """As for a `Fact`."""


class Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self.excerpts: dict[str, str] = {}
        """What has been quoted of it, by the words that each quote is about."""

    @lazy
    def mentions(self) -> Mentions:
        return Mentions(self.text)

    @lazy
    def vocabulary(self) -> frozenset[bytes]:
        return vocabulary_of(flatten_text(self.text))

    @lazy
    def stance(self) -> Stance:
        return Stance(self.mentions.prose)

    @lazy
    def _redacted(self) -> str:
        return redact(self.text)

    @lazy
    def quotable(self) -> str:
        return unescape(self._redacted)

    @lazy
    def has_secrets(self) -> bool:
        return self._redacted != self.text

    @lazy
    def _masked(self) -> str:
        return flatten_text(self._redacted)

    def without_secrets(self, part: str) -> str:
        """Cut from its label or its start, a secret is not known as one. So only words that masking leaves are kept."""
        if not self.has_secrets:
            return part
        return " ".join(word if flatten_text(word) in self._masked else "…" for word in redact(part).split())

    @lazy
    def structure(self) -> dict[str, Any] | list[Any] | None:
        return parse_structure(self.text)

    @lazy
    def leaves(self) -> list[Leaf] | None:
        return placed_leaves(self.text, self.structure)

    @lazy
    def _stated_leaves(self) -> list[Leaf] | None:
        """Without what only looks like a record, such as a dictionary in code or the lines of a log."""
        if not self.leaves:
            return self.leaves
        if self._is_data:
            return without_schemas(self.leaves) if "properties" in self.text or "paths" in self.text else self.leaves
        if not (blocks := find_blocks(self.text) if "\\" in self.text else self.mentions.blocks):
            return self.leaves
        rest = without_blocks(self.text, blocks)
        return placed_leaves(rest, parse_structure(rest))

    @property
    def is_structured(self) -> bool:
        return bool(self._stated_leaves)

    @lazy
    def kind(self) -> Literal["prose", "record", "list", "code", "log"]:
        """What most of it is. A `list` is a bulk of like records or items."""
        if leaves := self._stated_leaves:
            repeats = Counter([path for path, _, _ in leaves]).values()
            if 2 * sum(count for count in repeats if count >= _FEWEST_IN_BULK) > len(leaves):
                return "list"
            if self._is_data:
                return "record"
        text = self.mentions.original
        sizes: dict[Literal["code", "log"], int] = {}
        for block in self.mentions.blocks:
            sizes[block.kind] = sizes.get(block.kind, 0) + block.end - block.start
        if 2 * sum(sizes.values()) > len(text):
            return max(sizes, key=sizes.__getitem__)
        items = len(_ITEM.findall(text))
        if items >= 2 * _FEWEST_IN_BULK and 2 * items > text.count("\n"):
            return "list"
        return "prose" if leaves is None else "record"

    @lazy
    def clauses(self) -> list[Clause]:
        """Outside of code and logs, and masked, since a secret that is cut in two is no longer known as one."""
        text = self.safe
        if text._is_data:
            return record_clauses(text._stated_leaves or [], with_lists=True)
        prose = self.mentions.original if text is self else tidy(text.text)
        return prose_clauses(without_blocks(prose, self.mentions.blocks if text is self else find_blocks(prose)))

    @lazy
    def unlisted_clauses(self) -> list[Clause]:
        """Not those of several like records, such as search hits, of which most rightly go no further."""
        text = self.safe
        return record_clauses(text._stated_leaves or [], with_lists=False) if text._is_data else self.clauses

    @property
    def safe(self) -> "Text":
        """With its secrets masked."""
        return read(self._redacted) if self.has_secrets else self

    @property
    def _is_data(self) -> bool:
        return self.structure is not None and self.text.lstrip().startswith(("{", "["))

    @lazy
    def skimmed(self) -> "Text":
        """Its named values alone, for a text that there is no time to read."""
        is_record = self.text.lstrip().startswith("{")
        kept = without_bulk(self.structure) if is_record else None
        return Text(json.dumps(kept, ensure_ascii=False) if kept else "")

    @property
    def is_read_whole(self) -> bool:
        """Otherwise it may have a field that `cells` lack."""
        if self.leaves is None:
            return len(self.text) <= MAX_REPR and len(self.mentions.tokens) <= MAX_LEAVES
        return len(self.leaves) < MAX_LEAVES

    @lazy
    def cells(self) -> list[Cell]:
        """Its values by path. Those of a text with no structure are under `result`.

        A leaf of free text gives the values that it mentions, each under a path of its own.
        """
        if (leaves := self._stated_leaves) is None:
            if not as_value(self.text):
                return _mentioned("result", self.mentions, ())
            leaves = [("result", self.text, ())]
        cells, units = [], _declared_units(leaves) if "nit" in self.text else {}
        for path, leaf, record in leaves:
            if value := as_value(leaf):
                key, quantity = path.rpartition(".")[2], None
                if value.kind == "number":
                    quantity = leaf_quantity(leaf, units.get((record, path)) or unit_of_key(key))
                written = self._literal(leaf) if isinstance(leaf, float | bool) else ""
                cells.append(Cell(path, value, record, _with_key(key, leaf), quantity, written))
            elif isinstance(leaf, str):
                cells += _mentioned(path, Mentions(leaf), record)
        return cells

    def _literal(self, leaf: float | bool) -> str:
        """How the text has a leaf, if parsing has respelled it, as it does `20.00` and Python's `True`."""
        if isinstance(leaf, bool):
            return str(leaf) if leaf in self._capital_flags else ""
        return self._respelled.get(leaf, "")

    @lazy
    def _capital_flags(self) -> list[bool]:
        return [flag for flag in (True, False) if str(flag) in self.text and str(flag).lower() not in self.text]

    @lazy
    def _respelled(self) -> dict[float, str]:
        return {number: literal for literal in _FLOAT.findall(self.text) if str(number := float(literal)) != literal}

    @property
    def values(self) -> list[tuple[str, Value]]:
        return [(cell.path, cell.value) for cell in self.cells]


def _with_key(key: str, leaf: object) -> str:
    written = str(leaf).lower() if isinstance(leaf, bool) else str(leaf).strip()
    return written if key in ("result", "*") else f"{key}: {written}"


def _mentioned(path: str, text: Mentions, record: Trail) -> list[Cell]:
    return [
        Cell(
            f"{path}.{sort}", value, record, _with_words_around(text, token), text.quantity(token), text.written(token)
        )
        for sort, value, token in stated_values(text)
    ]


def _with_words_around(text: Mentions, token: Token) -> str:
    figure, original = text.figure(token), text.original
    before = original[max(0, figure.start - _AROUND) : figure.start]
    after = original[figure.end : figure.end + _AROUND]
    if figure.start > _AROUND and "\n" not in before:
        before = before.split(" ", 1)[-1]
    if figure.end + _AROUND < len(original) and "\n" not in after:
        after = after.rsplit(" ", 1)[0]
    return (before.rpartition("\n")[2] + text.written(token) + after.partition("\n")[0]).strip()


def _declared_units(leaves: list[Leaf]) -> dict[tuple[Trail, str], str]:
    """`weight_unit` is the unit of `weight`, and `unit` that of its record's `value`, or of its only number."""
    numbers: dict[Trail, list[str]] = {}
    for path, leaf, record in leaves:
        if (value := as_value(leaf)) and value.kind == "number":
            numbers.setdefault(record, []).append(path)
    units: dict[tuple[Trail, str], str] = {}
    for path, leaf, record in leaves:
        stem, word, rest = path.lower().rpartition("unit")
        if word and rest in ("", "s") and isinstance(leaf, str) and len(leaf) <= _AROUND:
            paths = numbers.get(record, [])
            if stem[-1:] not in ("", "."):
                paths = [name for name in paths if name.lower() == stem.rstrip("_")]
            elif len(paths) > 1:
                paths = [name for name in paths if name.rpartition(".")[2] in _MEASURED][:1]
            # The unit beside a price is what the price is for.
            units |= {(record, name): unit_called(leaf) for name in paths if not _PRICE.search(name)}
    return units


def subjects(text: Text, asked_about: tuple[str, ...]) -> list[tuple[Cell, tuple[str, ...]]]:
    """Each cell with what it tells of: the ids and names in its record and those around it, then `asked_about`."""
    names: dict[Trail, list[str]] = {}
    for cell in text.cells:
        if cell.value.kind in ("id", "name"):
            names.setdefault(cell.record, []).append(cell.value.canonical)
    about: dict[Trail, tuple[str, ...]] = {}
    for record in {cell.record for cell in text.cells}:
        around = [
            name for depth in range(len(record), -1, -1) for name in names.get(record[:depth], ())[:_MOST_SUBJECTS]
        ]
        about[record] = (*around[:_MOST_SUBJECTS], *asked_about[:_MOST_SUBJECTS])
    return [(cell, about[cell.record] if cell.value.kind in ("number", "date", "flag") else ()) for cell in text.cells]


class _Readings(dict[str, Text]):
    """Prompts and histories come round again and again, so the latest readings are kept, in two generations."""

    def __init__(self) -> None:
        self._older: dict[str, Text] = {}
        self._characters = 0

    def __missing__(self, text: str) -> Text:
        self._characters += len(text)
        found = self[text] = self._older.get(text) or Text(text)
        return found

    def trim(self) -> None:
        if len(self) > _KEPT_TEXTS or self._characters > _KEPT_CHARACTERS:
            self._older, self._characters = self.copy(), 0
            self.clear()


_READINGS = _Readings()

read = _READINGS.__getitem__
"""The one reading of a text. Do not change it."""

trim_readings = _READINGS.trim
"""To be called between turns and never within one, so that even the longest history is read once."""
