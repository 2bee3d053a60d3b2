"""The spans and log records of one open trace, with what they repeat held once."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq
from typing import Any

from msgspec import structs

from seamwatch.model.long_text import LONG, LongAttributes, LongText
from seamwatch.model.span import Attributes, LogRecord, Span, Telemetry
from seamwatch.primitives.codec import compress_each, decompress_each, pack, unpack
from seamwatch.stages.core.shelf import Shelf

_SMALL_TRACE = 2**18
"""Up to this many bytes, it is not worth looking for repeats."""
_SHORTEST_SHARED = 24
_OF_THE_LOG = 32
"""Repeats count for this small a part, since the log must keep them."""
_PER_ITEM, _PER_VALUE, _PER_TEXT = 500, 40, 100
"""What Python takes beside the text itself, in bytes."""


class Contents:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._items: list[Telemetry] = []
        self._shared: dict[Any, Any] = {}
        self._last_blocks: list[bytes] = []
        self._in_memory = self._as_sent = 0
        self.size = 0
        """Its bytes without repeats, spilled or not."""
        self._seen: set[int] = set()

    def add(self, items: Iterable[Telemetry], size: int) -> None:
        """`size` is that of one item as it was sent."""
        for item in items:
            self._as_sent += size
            if self._as_sent > _SMALL_TRACE or type(item.attributes) is LongAttributes:
                self._items.append(self._with_shared_texts(item))
                self.size += _PER_ITEM + size // _OF_THE_LOG
            else:
                self._items.append(item)
                self._in_memory += _PER_ITEM + 2 * size
                self.size += size
        self._shelf.note(self, self._in_memory)

    def take(self) -> list[Telemetry]:
        """All of them, in the order in which they came. It is left empty."""
        spilled = [self._with_shared_texts(item) for frame in self._shelf.take_back(self) for item in unpacked(frame)]
        items = spilled + self._items
        self._clear()
        return items

    def spill(self) -> bytes:
        frame = packed(self._items)
        self._clear()
        return frame

    def _clear(self) -> None:
        self._items, self._shared, self._last_blocks, self._in_memory = [], {}, [], 0

    def _with_shared_texts(self, item: Telemetry) -> Telemetry:
        self._in_memory += _PER_ITEM
        attributes = self._attributes(item.attributes)
        if isinstance(item, LogRecord):
            return structs.replace(item, attributes=attributes, body=self._value(item.body))
        events = [structs.replace(event, attributes=self._attributes(event.attributes)) for event in item.events]
        return structs.replace(item, attributes=attributes, events=events)

    def _attributes(self, given: Attributes) -> Attributes:
        shared = {self._once(key): self._value(value, may_be_long=True) for key, value in dict.items(given)}
        return LongAttributes(shared) if LongText in map(type, shared.values()) else shared

    def _value(self, value: Any, *, may_be_long: bool = False) -> Any:
        self._in_memory += _PER_VALUE
        if type(value) is str and may_be_long and len(value) >= LONG:
            value = LongText(value.encode(errors="replace"))
        if type(value) is str:
            return self._once(value) if len(value) >= _SHORTEST_SHARED else value
        if type(value) is LongText:
            # A history mostly begins like the last one, and to compare a block is quicker than to hash it.
            same = sum(takewhile(bool, map(eq, value.blocks, self._last_blocks)))
            value.blocks = self._last_blocks = [*self._last_blocks[:same], *map(self._once, value.blocks[same:])]
        elif type(value) is dict:
            return {self._once(key): self._value(inner) for key, inner in value.items()}
        elif type(value) is list:
            return list(map(self._value, value))
        return value

    def _once(self, text: Any) -> Any:
        if (known := self._shared.get(text)) is None:
            known = self._shared[text] = text
            self._in_memory += _PER_TEXT + len(text)
            if hash(text) not in self._seen:
                self._seen.add(hash(text))
                self.size += len(text)
        return known


def packed(items: list[Telemetry]) -> bytes:
    return compress_each(bytes([type(item) is Span]) + pack(item) for item in items)


def unpacked(frame: bytes) -> Iterator[Telemetry]:
    for piece in decompress_each(frame):
        yield unpack(piece[1:], Span) if piece[0] else unpack(piece[1:], LogRecord)
