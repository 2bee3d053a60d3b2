"""Whether a check has failed often since its start, by Wald's sequential test of a low rate against a high one."""

import math
from typing import Literal

from msgspec import Struct

from seamwatch.model.incident import Counts

_LOW, _HIGH = 0.03, 0.2
_STILL_HIGH = 0.1
"""What a rate that was high must be surely under. It is below `_HIGH`, so that a middling rate stays where it is."""
_SURE = math.log(1_000)
"""At most one in a thousand checks with the low rate is taken for one with the high rate."""
_SURELY_LOW = -3.5
"""Reached with no failure in 19 sessions, one in 29, or two in 40. It is near, as a mistake here hides nothing."""
_LONGEST = 100
"""The sessions that a check's start may last. Whatever comes later is a rise."""


class Probation(Struct, omit_defaults=True):
    """One check's test. Only its first sessions can make it `often`, so a later regression never does."""

    phase: Literal["undecided", "often", "seldom", "over"] = "undecided"
    """`seldom` takes no new sessions, though a later turn of one that it counted may still fail. `over` is final."""
    sessions: int = 0
    failed: int = 0
    evidence: float = 0.0
    """The log likelihood ratio of the high rate. Once `often`, it is a CUSUM that looks for a fall."""

    @classmethod
    def after(cls, earlier: Counts) -> "Probation":
        """For a check that was watched before it came on probation, as at an upgrade."""
        return cls("over" if _evidence(earlier, _HIGH) <= _SURELY_LOW else "undecided")

    @property
    def takes_sessions(self) -> bool:
        return self.phase in ("undecided", "often")

    def count(self, failed: bool) -> None:
        self._add(Counts(1, failed))

    def recount_as_failed(self) -> None:
        """For a session that was counted as a pass, and has failed in a later turn."""
        self._add(Counts(0, 1))

    def doubt(self) -> None:
        """For a verdict that was withheld while learning. It may have been a failure, so it undoes some passes."""
        if self.phase == "undecided" and self.evidence < 0:
            self.evidence = min(0.0, self.evidence + _evidence(Counts(1, 1), _HIGH))

    def _add(self, counts: Counts) -> None:
        self.sessions += counts.sessions
        self.failed += counts.failed
        if self.phase == "often":
            self.evidence = min(0.0, self.evidence + _evidence(counts, _STILL_HIGH))
            self.phase = "over" if self.evidence <= -_SURE else "often"
        elif self.phase != "over":
            self.evidence += _evidence(counts, _HIGH)
            if self.evidence >= _SURE:
                self.phase, self.evidence = "often", 0.0
            elif self.evidence <= _SURELY_LOW or self.sessions >= _LONGEST:
                self.phase = "seldom"


def is_often(counts: Counts) -> bool:
    return _evidence(counts, _HIGH) >= _SURE


def _evidence(counts: Counts, high: float) -> float:
    return counts.failed * math.log(high / _LOW) + counts.passed * math.log((1 - high) / (1 - _LOW))
