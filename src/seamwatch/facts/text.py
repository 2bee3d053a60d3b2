"""One text, read once however many checks ask about it."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from seamwatch.facts.extract import Leaf, Trail, placed_leaves, typed_values
from seamwatch.facts.mentions import Mentions
from seamwatch.model.fact import Value

_SHORT = 8_192
_MOST_SUBJECTS = 4


class Cell(NamedTuple):
    path: str
    value: Value
    record: Trail


class Text:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.text)

    @cached_property
    def leaves(self) -> list[tuple[Leaf, Trail]] | None:
        return placed_leaves(self.text)

    @property
    def is_structured(self) -> bool:
        return bool(self.leaves)

    @cached_property
    def cells(self) -> list[Cell]:
        """Its values by path. Those of a text with no structure are under `result`."""
        placed = [(("result", self.text), ())] if self.leaves is None else self.leaves
        return [Cell(path, value, record) for leaf, record in placed for path, value in typed_values([leaf])]

    @property
    def values(self) -> list[tuple[str, Value]]:
        return [(cell.path, cell.value) for cell in self.cells]


def subjects(text: Text, asked_about: tuple[str, ...]) -> Iterator[tuple[Cell, tuple[str, ...]]]:
    """Each cell with what it tells of: the ids and names in its record and those around it, then `asked_about`."""
    names: dict[Trail, list[str]] = {}
    for cell in text.cells:
        if cell.value.kind in ("id", "name"):
            names.setdefault(cell.record, []).append(cell.value.canonical)
    for cell in text.cells:
        if cell.value.kind in ("number", "date", "flag"):
            around = [name for depth in range(len(cell.record), -1, -1) for name in names.get(cell.record[:depth], ())]
            yield cell, (*around[:_MOST_SUBJECTS], *asked_about[:_MOST_SUBJECTS])
        else:
            yield cell, ()


_short = lru_cache(maxsize=512)(Text)
_long = lru_cache(maxsize=8)(Text)


def read(text: str) -> Text:
    """Prompts and histories come round again and again, so the latest readings are kept. Do not change one."""
    return _short(text) if len(text) <= _SHORT else _long(text)
