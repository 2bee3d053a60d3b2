"""The test that a suspicion must pass before it pages anyone."""

import math

from msgspec import Struct

from seamwatch.model.incident import Counts
from seamwatch.trends.detector import ODDS
from seamwatch.trends.statistics import log_mean_exp

_SLICES = 7
"""A blip's length in slices of time. One more is left out, since a blip may straddle them, and one for slow ends."""
_DISMISSED_AT = -3.5
_MAX_SESSIONS = 2_000
_PASS, _FAILURE = Counts(1, 0), Counts(1, 1)
_PASSES_UNWEIGHED = 16
"""A pass can only lead to dismissal, which is in no hurry."""


class Trial(Struct):
    """A sequential test of fresh sessions against a frozen baseline, leaving out the worst stretch of a blip's length.

    An outage can therefore start a trial but not win it, however many sessions it hits.
    """

    baseline: Counts
    began: int
    total: Counts = Counts()
    worst: Counts = Counts()
    slices: dict[int, Counts] = {}
    evidence: float = 0.0
    """The log likelihood ratio of a lasting rise."""

    def count(self, failed: bool, time: int, blip: int) -> bool:
        """Whether it is worth weighing now."""
        one = _FAILURE if failed else _PASS
        now = time * _SLICES // blip
        if counts := self.slices.get(now):
            self.slices[now] = counts + one
        else:
            self.slices = {at: counts for at, counts in self.slices.items() if abs(now - at) < _SLICES + 2} | {now: one}
        self.total += one
        return failed or self.total.sessions % _PASSES_UNWEIGHED == 0

    def weigh(self, acceptable: float) -> None:
        self.worst = max(self.worst, *self._stretches(), key=lambda c: c.failed - acceptable * c.sessions)
        rest = self.total - self.worst
        self.evidence = log_mean_exp(
            [rest.failed * math.log(odds) - rest.sessions * math.log1p(acceptable * (odds - 1)) for odds in ODDS]
        )

    @property
    def dismissed(self) -> bool:
        return self.evidence < _DISMISSED_AT or self.total.sessions >= _MAX_SESSIONS

    def _stretches(self) -> list[Counts]:
        """Each stretch that ends now."""
        stretches = [Counts()]
        for counts in reversed(self.slices.values()):
            stretches.append(stretches[-1] + counts)
        return stretches
