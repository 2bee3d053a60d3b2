"""The test that a detector's alarm must pass before it pages anyone."""

import math
from functools import lru_cache

from msgspec import Struct

from seamwatch.drift.rate_rise import ODDS
from seamwatch.drift.statistics import log_mean_exp
from seamwatch.model.incident import Counts

_SLICES = 7
"""Time slices per `learning.blip`. Two more are left out: a blip may straddle slices, and sessions may end late."""
_DISMISSED_AT = -3.5
_MAX_SESSIONS = 2_000
_PASSES_UNWEIGHED = 16
"""The evidence is updated at each failure, but only this often for passes, which can only lead to dismissal."""


def slice_of(time: int, blip: int) -> int:
    return time * _SLICES // blip


class Confirmation(Struct):
    """A sequential test of new sessions against a frozen baseline, leaving out the worst stretch of a blip's length.

    A short outage can therefore start the test but not pass it, however many sessions it hits.
    """

    baseline: Counts
    began: int
    sessions: int = 0
    failed: int = 0
    worst: Counts = Counts()
    sessions_by_slice: dict[int, int] = {}
    failed_by_slice: dict[int, int] = {}
    evidence: float = 0.0
    """The log likelihood ratio of a lasting rise."""

    def count(self, failed: bool, now: int) -> bool:
        """Count one session in the time slice `now`. True if it is time to call `weigh`."""
        self.sessions += 1
        if now in self.sessions_by_slice:
            self.sessions_by_slice[now] += 1
        else:
            # Before the first failure no slice is part of a stretch, so old ones need not be pruned every time.
            if self.failed or len(self.sessions_by_slice) > 4 * _SLICES:
                self.sessions_by_slice = _near(now, self.sessions_by_slice)
                self.failed_by_slice = _near(now, self.failed_by_slice)
            self.sessions_by_slice[now] = 1
        if failed:
            self.failed += 1
            self.failed_by_slice[now] = self.failed_by_slice.get(now, 0) + 1
        return failed or self.sessions % _PASSES_UNWEIGHED == 0

    def weigh(self, acceptable: float) -> None:
        if self.failed:
            self.worst = max(self.worst, *self._stretches(), key=lambda c: c.failed - acceptable * c.sessions)
        self.evidence = _evidence(self.sessions - self.worst.sessions, self.failed - self.worst.failed, acceptable)

    @property
    def dismissed(self) -> bool:
        return self.evidence < _DISMISSED_AT or self.sessions >= _MAX_SESSIONS

    def _stretches(self) -> list[Counts]:
        """The counts of each recent stretch of slices that starts with a failure and ends now, and of the empty one."""
        stretches, sessions, failed = [Counts()], 0, 0
        for at, in_slice in reversed(self.sessions_by_slice.items()):
            sessions += in_slice
            if at in self.failed_by_slice:
                failed += self.failed_by_slice[at]
                stretches.append(Counts(sessions, failed))
        return stretches


def _near(now: int, by_slice: dict[int, int]) -> dict[int, int]:
    return {at: count for at, count in by_slice.items() if abs(now - at) < _SLICES + 2}


# Cached because a rollout starts the same test on every check that it could affect.
@lru_cache(maxsize=256)
def _evidence(sessions: int, failed: int, acceptable: float) -> float:
    return log_mean_exp([failed * math.log(odds) - sessions * math.log1p(acceptable * (odds - 1)) for odds in ODDS])
