"""Whether a failure rate is back to normal, and the tolerance that a reviewer gives one until it is."""

import math
from collections.abc import Collection

from msgspec import Struct

from seamwatch.drift.statistics import MARGIN, TOLERANCE, smoothed_rate, standard_error
from seamwatch.model.incident import Counts, Ruling

RECOVERED = 9.0
"""The log likelihood ratio at which it is."""
COHORT_GONE = 200
"""After so many sessions without the blamed versions, the others speak for the pipeline."""
_BLOCK = 200


def recovery_after(evidence: float, failed: bool, before: Counts, severity: float) -> float:
    """Weigh one more session: the normal rate against a mildly bad one, so that a partial fix does not pass."""
    normal = smoothed_rate(before)
    tolerated = min(0.98, max(normal * TOLERANCE, normal + MARGIN))
    bad = max(tolerated, min(severity, 3 * tolerated / (1 + 2 * tolerated)))
    step = math.log(normal / bad if failed else (1 - normal) / (1 - bad))
    return min(max(0.0, evidence + step), 2 * RECOVERED)


class Tolerance(Struct, kw_only=True):
    """A rate that a reviewer has accepted, with what is needed to tell when it is over."""

    incident: str
    ruling: Ruling
    normal: Counts
    level: Counts
    cohort: list[int] = []
    """The versions that had it, if only part of the traffic met them."""
    open_since: int | None = None
    """If the review closed the incident, the series' `since` from before that."""
    recovery: float = 0.0
    without_cohort: int = 0
    block: Counts = Counts()

    @property
    def has_lapsed(self) -> bool:
        return self.recovery >= RECOVERED

    @property
    def ceiling(self) -> float:
        """The highest rate that is no incident. It is 1 if the level is too near that to rise clearly."""
        level = self.level
        rate = max(level.rate * TOLERANCE, level.rate + MARGIN, level.rate + 2 * standard_error(level))
        return rate if rate < 0.95 else 1.0

    def count(self, failed: bool, versions: Collection[int]) -> bool:
        """True if the rate has fallen to under half, and that is now the level."""
        is_in_cohort = not self.cohort or any(version in versions for version in self.cohort)
        self.without_cohort = 0 if is_in_cohort else self.without_cohort + 1
        if 0 < self.without_cohort < COHORT_GONE:
            return False
        self.recovery = recovery_after(self.recovery, failed, self.normal, self.level.rate)
        self.block += Counts(1, failed)
        if self.block.sessions < _BLOCK:
            return False
        block, self.block = self.block, Counts()
        if has_fallen := block.rate + 3 * standard_error(block) < self.level.rate / 2:
            self.level = block
        return has_fallen
