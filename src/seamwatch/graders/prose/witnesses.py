"""Which words of an edge's messages bear witness to which words of their sources.

A said word is a witness to a given word as far as it comes only when that one was given. So "pavement" comes to vouch
for "sidewalk", in any two languages, and nothing vouches for small talk. A given word's evidence is its best witness.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from seamwatch.graders.prose.occurrences import Occurrences, Rows, count
from seamwatch.primitives.bounded import keep_latest

_WORST, _LOW = 0.05, 0.12
"""Quantiles of a word's evidence."""
_FORGIVING = 10
"""Among so many sightings, the very worst may have been a fault."""
_MOST_USUALS = 1_000
_PACE = 0.02
_GAP, _TROUBLE = -1, -2
"""Counted among the given words of an episode that had one."""


class Usual(Struct, array_like=True, gc=False):
    """The evidence that a given word has had, and when that was worked out."""

    worst: float
    low: float
    median: float
    sightings: int
    episodes: int


class Witnesses(Struct, array_like=True):
    given: Occurrences = field(default_factory=Occurrences)
    said: Occurrences = field(default_factory=Occurrences)
    usuals: dict[int, Usual] = {}
    strays: float = 0.0
    """How many said words of an episode are seldom and unexplained, on average."""

    def learn(
        self, given: Sequence[int], said: Sequence[int], *, strays: int, has_gap: bool, is_troubled: bool
    ) -> None:
        self.given.add([*given, *[_GAP] * has_gap, *[_TROUBLE] * is_troubled])
        self.said.add(said)
        # At first every word is a stray, and after a failure the sources of most are left out.
        if self.said.episodes > 1 / _PACE and not is_troubled:
            self.strays += (strays - self.strays) * _PACE

    def comparable(self, said: Rows, *, is_troubled: bool) -> Rows:
        """Of a troubled episode only the failure is learned, so its other said words would seem to have no source."""
        return said if is_troubled or _TROUBLE not in self.given.places else said & ~self.given.of([_TROUBLE])

    def gaps_with(self, said: Sequence[int]) -> NDArray[np.int64]:
        """For each word, how many of its episodes had a gap."""
        return count(self.said.of(said) & self.given.of([_GAP]))

    def usual(self, word: int, sightings: int) -> Usual:
        known = self.usuals.pop(word, None)
        self.usuals[word] = known if known and self._is_fresh(known, sightings) else self._work_out(word, sightings)
        keep_latest(self.usuals, _MOST_USUALS)
        return self.usuals[word]

    def _is_fresh(self, usual: Usual, sightings: int) -> bool:
        is_recent = self.given.episodes - usual.episodes <= self.given.remembered / 4
        return is_recent and abs(sightings - usual.sightings) <= usual.sightings / 10

    def _work_out(self, word: int, sightings: int) -> Usual:
        """Each episode with the word is weighed by what the others teach."""
        row, troubled = self.given.of([word, _TROUBLE])
        said = self.comparable(self.said.table, is_troubled=bool((row & troubled).any()))
        together = count(said & row)
        rows = said[together > 1]
        strengths = strength(together[together > 1] - 1, count(rows) - 1, sightings / self.given.remembered)
        # With the best witnesses first, an episode's evidence is the strength of the first one that it has.
        ranks = np.argsort(-strengths)
        lacking = sightings - count(np.bitwise_or.accumulate(rows[ranks] & row))
        places = [max(int(sightings >= _FORGIVING), int(sightings * _WORST)), int(sightings * _LOW), sightings // 2]
        worst, low, median = (float(strengths[ranks[lacking <= place]].max(initial=0)) for place in places)
        return Usual(worst, low, median, sightings, self.given.episodes)


def strength(
    together: NDArray[np.integer], uses: NDArray[np.int64], base: float | NDArray[np.float64]
) -> NDArray[np.float64]:
    """How far a said word raises the chance of a given one, from its `base` towards certainty."""
    return (together / (uses + 1) - base) / (1.02 - base)
