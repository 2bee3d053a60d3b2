"""A large map that expires its oldest entries first, is small in memory, and is cheap to snapshot often.

Entries fill pages in order, and a full page is compressed. A removal only marks a slot, so pages rarely change.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

from seamwatch.primitives.bounded import keep_latest
from seamwatch.primitives.codec import compress, decompress, pack, unpack

_PAGE_SLOTS = 512
_PAGE_BYTES = 256 * 2**10
_UNPACKED_PAGES = 4
_SPARSE = 4
"""A page is repacked when only one in this many of the entries that it was packed with is left."""
_BUCKETS, _TAG_BYTES, _PLACE_BYTES = 4_096, 10, 6
_LIVE = ".live"

_Entry = tuple[str, float, bytes]
"""A key, when it was put, and its value."""
_BLANK: _Entry = ("", 0.0, b"")


@dataclass(slots=True)
class _Page:
    """A run of consecutive entries, compressed together."""

    live: bytearray = field(default_factory=bytearray)
    """For each slot, 1 until its entry is taken out."""
    packed: bytes = b""
    packed_with: int = 0
    sizes: "array[int]" = field(default_factory=lambda: array("I"))


class _Index:
    """Maps a key to its page and slot in 16 bytes, a tenth of what a dict takes. It keeps a 92-bit hash of the key."""

    def __init__(self) -> None:
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def get(self, key: str) -> int | None:
        bucket, _, at = self._find(key)
        return None if at < 0 else int.from_bytes(bucket[at + _TAG_BYTES : at + _TAG_BYTES + _PLACE_BYTES])

    def swap(self, key: str, place: int | None) -> int | None:
        """Set the key's place, or remove the key if `place` is None. Returns its previous place."""
        bucket, tag, at = self._find(key)
        if place is not None:
            bucket += tag + place.to_bytes(_PLACE_BYTES)
        if at < 0:
            return None
        end = at + _TAG_BYTES + _PLACE_BYTES
        former = int.from_bytes(bucket[at + _TAG_BYTES : end])
        del bucket[at:end]
        return former

    def _find(self, key: str) -> tuple[bytearray, bytes, int]:
        hashed = blake2b(key.encode()).digest()
        bucket, tag = self._buckets[int.from_bytes(hashed[-2:]) % _BUCKETS], hashed[:_TAG_BYTES]
        return bucket, tag, bucket.find(tag)


class ExpiringMap:
    """Maps strings to bytes, in order of insertion. `name` prefixes its parts in a snapshot."""

    def __init__(self, name: str) -> None:
        self._prefix = f"{name}/"
        self._index = _Index()
        self._count = 0
        self.size = 0
        """The bytes of its values, before compression."""
        self._newest = 0
        self._pages = {0: _Page()}
        """Oldest first. Only the newest may be empty."""
        self._filling: list[_Entry] = []
        """The newest page's entries."""
        self._filled_bytes = 0
        self._unpacked: dict[int, list[_Entry]] = {}
        self._none_before = -math.inf
        """No entry is older than this, which spares most searches for expired ones."""
        self._marked: set[int] = set()
        self._rewritten: set[int] = set()

    def __len__(self) -> int:
        return self._count

    def get(self, key: str) -> bytes | None:
        return None if (place := self._index.get(key)) is None else self._value(place)

    def put(self, key: str, value: bytes, now: float) -> None:
        """Add or replace an entry. `now` must never decrease."""
        if len(self._filling) == _PAGE_SLOTS or self._filled_bytes > _PAGE_BYTES:
            self._turn_page()
        if (former := self._index.swap(key, self._newest * _PAGE_SLOTS + len(self._filling))) is not None:
            self._vacate(former)
        self._filling.append((key, now, value))
        self._filled_bytes += len(value)
        self._pages[self._newest].live.append(1)
        self._pages[self._newest].sizes.append(len(value))
        self._marked.add(self._newest)
        self._count += 1
        self.size += len(value)

    def pop(self, key: str) -> bytes | None:
        if (place := self._index.swap(key, None)) is None:
            return None
        value = self._value(place)
        self._vacate(place)
        return value

    def oldest(self, put_by: float = math.inf) -> str | None:
        """The key that was put longest ago, unless that was after `put_by`."""
        if not self._count or put_by < self._none_before:
            return None
        number, page = next(iter(self._pages.items()))
        key, self._none_before, _ = self._entries(number)[page.live.index(1)]
        return key if self._none_before <= put_by else None

    def forget(self, put_by: float, keep_at_most: int) -> int:
        """Drop the entries put by `put_by`, then the oldest beyond `keep_at_most`. Returns the number of the latter."""
        while (key := self.oldest(put_by)) is not None:
            self.pop(key)
        surplus = max(0, self._count - keep_at_most)
        for _ in range(surplus):
            self.pop(self.oldest() or "")
        return surplus

    def save(self) -> dict[str, bytes | None]:
        if self._newest in self._marked:
            self._pack(self._newest)
        parts: dict[str, bytes | None] = {}
        for number in sorted(self._marked | self._rewritten):
            page = self._pages.get(number)
            parts[f"{self._prefix}{number}{_LIVE}"] = bytes(page.live) if page else None
            if number in self._rewritten:
                parts[f"{self._prefix}{number}"] = page.packed if page else None
        self._marked, self._rewritten = set(), set()
        return parts

    def load(self, parts: Mapping[str, bytes]) -> None:
        names = (name.removeprefix(self._prefix) for name in parts if name.startswith(self._prefix))
        if not (numbers := sorted({int(name.removesuffix(_LIVE)) for name in names})):
            return
        self._pages.clear()
        for number in numbers:
            live, packed = parts[f"{self._prefix}{number}{_LIVE}"], parts[f"{self._prefix}{number}"]
            self._newest, self._filling = number, _unpack(packed)
            self._pages[number] = _Page(bytearray(live), packed, len(live) - self._filling.count(_BLANK))
            self._pages[number].sizes.extend(len(value) for _, _, value in self._filling)
            for place, (is_live, (key, _, value)) in enumerate(
                zip(live, self._filling, strict=True), number * _PAGE_SLOTS
            ):
                if is_live:
                    self._index.swap(key, place)
                    self._count += 1
                    self.size += len(value)
        self._filled_bytes = sum(len(value) for _, _, value in self._filling)

    def _value(self, place: int) -> bytes:
        number, slot = divmod(place, _PAGE_SLOTS)
        return self._entries(number)[slot][2]

    def _entries(self, number: int) -> list[_Entry]:
        if number == self._newest:
            return self._filling
        entries = self._unpacked[number] = self._unpacked.pop(number, []) or _unpack(self._pages[number].packed)
        keep_latest(self._unpacked, _UNPACKED_PAGES)
        return entries

    def _vacate(self, place: int) -> None:
        number, slot = divmod(place, _PAGE_SLOTS)
        page = self._pages[number]
        self.size -= page.sizes[slot]
        page.live[slot] = 0
        self._count -= 1
        self._marked.add(number)
        if number == self._newest:
            self._filled_bytes -= len(self._filling[slot][2])
            self._filling[slot] = _BLANK
        elif 1 not in page.live:
            self._drop(number)
        # The oldest page is on its way out anyway.
        elif number != next(iter(self._pages)) and page.live.count(1) * _SPARSE <= page.packed_with:
            self._pack(number)

    def _turn_page(self) -> None:
        if 1 in self._pages[self._newest].live:
            self._pack(self._newest)
        else:
            self._drop(self._newest)
        self._newest += 1
        self._pages[self._newest], self._filling, self._filled_bytes = _Page(), [], 0

    def _pack(self, number: int) -> None:
        page = self._pages[number]
        entries = [
            entry if is_live else _BLANK for entry, is_live in zip(self._entries(number), page.live, strict=True)
        ]
        page.packed, page.packed_with = compress(pack(entries)), page.live.count(1)
        self._rewritten.add(number)

    def _drop(self, number: int) -> None:
        del self._pages[number]
        self._unpacked.pop(number, None)
        self._rewritten.add(number)


def _unpack(packed: bytes) -> list[_Entry]:
    return unpack(decompress(packed), list[_Entry])
