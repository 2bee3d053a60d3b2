"""Which of an edge's latest episodes had which words."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

MEMORY = 768
"""In episodes."""
_WIDTH = MEMORY // 64
_ROW_BYTES = MEMORY // 8
_MOST_WORDS = 2_000
_WITHOUT_BIT = [bytes(byte & ~(1 << place) for byte in range(256)) for place in range(8)]

_ROW = np.dtype(("<u8", _WIDTH))
_ONES = np.ones(_WIDTH, np.int64)

Rows = NDArray[np.uint64]
"""For each word, a bit for each episode."""


class Occurrences(Struct, array_like=True):
    """A table of bits, in which each episode overwrites the oldest."""

    episodes: int = 0
    places: dict[int, int] = {}
    """Each word's row. Row 0 is empty, and stands for every other word."""
    bits: bytearray = field(default_factory=lambda: bytearray(_ROW_BYTES))

    @property
    def remembered(self) -> int:
        return min(self.episodes, MEMORY)

    @property
    def table(self) -> Rows:
        return np.frombuffer(self.bits, _ROW)

    def of(self, words: Iterable[int]) -> Rows:
        return self.table.take([self.places.get(word, 0) for word in words], axis=0)

    def row(self, word: int) -> int:
        """For a few words, plain numbers are quicker than arrays."""
        start = self.places.get(word, 0) * _ROW_BYTES
        return int.from_bytes(self.bits[start : start + _ROW_BYTES], "little")

    def latest(self, episodes: int) -> int:
        """A row with that many."""
        first = max(0, self.episodes - episodes)
        bits = ((1 << (self.episodes - first)) - 1) << (first % MEMORY)
        return (bits | bits >> MEMORY) & ((1 << MEMORY) - 1)

    def add(self, words: Sequence[int]) -> None:
        if len(self.places) > _MOST_WORDS:
            self._forget_rare_words()
        rows = [self.places.setdefault(word, len(self.places) + 1) for word in words]
        self.bits += bytes(_ROW_BYTES * (len(self.places) + 1) - len(self.bits))
        column, place = divmod(self.episodes % MEMORY, 8)
        bits, bit = self.bits, 1 << place
        bits[column::_ROW_BYTES] = bits[column::_ROW_BYTES].translate(_WITHOUT_BIT[place])
        for row in rows:
            bits[row * _ROW_BYTES + column] |= bit
        self.episodes += 1

    def _forget_rare_words(self) -> None:
        """Of equally rare ones, the newest are kept: a new wording has to start somewhere."""
        words = list(self.places)
        kept = np.sort(np.argsort(count(self.table[1:]), kind="stable")[-(2 * _MOST_WORDS // 3) :])
        self.bits = bytearray(self.table[[0, *(kept + 1)]].tobytes())
        self.places = {words[old]: new for new, old in enumerate(kept, 1)}


def count(rows: Rows) -> NDArray[np.int64]:
    """The number of episodes in each row."""
    counts: NDArray[np.int64] = np.bitwise_count(rows) @ _ONES  # quicker than a sum over so short an axis
    return counts


def count_shared(rows: Rows, others: Rows) -> NDArray[np.uint16]:
    """For each of `rows` and each of `others`, the number of episodes in both."""
    shared = rows.T.copy()[:, :, None] & others.T.copy()[:, None, :]
    counts: NDArray[np.uint16] = np.add.reduce(np.bitwise_count(shared), dtype=np.uint16)
    return counts
