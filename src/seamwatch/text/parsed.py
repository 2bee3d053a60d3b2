"""One text, read once however many checks ask about it."""

from typing import Any

from msgspec import Struct

from seamwatch.model.fact import Value
from seamwatch.primitives.lazy import lazy
from seamwatch.redaction import redact
from seamwatch.text.mentions import Mentions
from seamwatch.text.structures import (
    MAX_LEAVES,
    MAX_REPR,
    Leaf,
    Trail,
    as_value,
    parse_structure,
    placed_leaves,
    prose_values,
)

_KEPT_TEXTS, _KEPT_CHARACTERS = 128, 2**19
_MOST_SUBJECTS = 4


class Cell(Struct, frozen=True, gc=False):
    path: str
    value: Value
    record: Trail


class Text:
    def __init__(self, text: str) -> None:
        self.text = text

    @lazy
    def mentions(self) -> Mentions:
        return Mentions(self.text)

    @lazy
    def redacted(self) -> str:
        return redact(self.text)

    @lazy
    def structure(self) -> dict[str, Any] | list[Any] | None:
        return parse_structure(self.text)

    @lazy
    def leaves(self) -> list[Leaf] | None:
        return placed_leaves(self.text, self.structure)

    @property
    def is_structured(self) -> bool:
        return bool(self.leaves)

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
        cells = []
        for path, leaf, record in [("result", self.text, ())] if self.leaves is None else self.leaves:
            if value := as_value(leaf):
                cells.append(Cell(path, value, record))
            elif isinstance(leaf, str):
                mentions = self.mentions if self.leaves is None else Mentions(leaf)
                cells += [Cell(f"{path}.{sort}", value, record) for sort, value in prose_values(mentions)]
        return cells

    @property
    def values(self) -> list[tuple[str, Value]]:
        return [(cell.path, cell.value) for cell in self.cells]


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
