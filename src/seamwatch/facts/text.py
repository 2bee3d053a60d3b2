"""One text, read once however many checks ask about it."""

from functools import lru_cache

from msgspec import Struct

from seamwatch.facts.extract import Leaf, Trail, as_value, placed_leaves, prose_values
from seamwatch.facts.mentions import Mentions
from seamwatch.model.fact import Value
from seamwatch.model.lazy import lazy

_SHORT = 8_192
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
    def leaves(self) -> list[Leaf] | None:
        return placed_leaves(self.text)

    @property
    def is_structured(self) -> bool:
        return bool(self.leaves)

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


_short = lru_cache(maxsize=512)(Text)
_long = lru_cache(maxsize=8)(Text)


def read(text: str) -> Text:
    """Prompts and histories come round again and again, so the latest readings are kept. Do not change one."""
    return _short(text) if len(text) <= _SHORT else _long(text)
