"""A detector for a rise in a failure rate, with one setting for every rate."""

import math
from typing import Any, Self

from river import base

from seamwatch.model.incident import Counts

ODDS = (1.5, 3, 6, 12, 24, 48)
"""The rises in the odds of failure that are looked for, all at once."""


class RateRise(base.BinaryDriftDetector):
    """A self-starting mixture of Shiryaev-Roberts statistics. Feed it True for a failure.

    River's own binary detectors use bounds that ignore the variance, so a setting that is quiet at 30% failures is
    blind at 1%. This one weighs each verdict by its likelihood under the rate learned so far. Like them it starts
    afresh after an alarm.

    >>> detector = RateRise()
    >>> for index, failed in enumerate([False] * 500 + [True] * 20):
    ...     detector.update(failed)
    ...     if detector.drift_detected:
    ...         print(index, detector.before_onset)
    502 Counts(sessions=472, failed=0)
    """

    def __init__(self, log_threshold: float = 11.25, tolerance: float = 1.0, margin: float = 0.0, warm_up: int = 50):
        """A rate of up to `tolerance` times the learned one, or `margin` above it, counts as unchanged."""
        super().__init__()
        self.log_threshold, self.tolerance, self.margin, self.warm_up = log_threshold, tolerance, margin, warm_up
        self.ceiling = 1.0
        """No higher rate counts as unchanged."""
        self.resume(Counts())

    def resume(self, baseline: Counts) -> None:
        """Drop the evidence, and go on from a known baseline."""
        self._drift_detected = False
        self._sessions, self._failed = baseline.sessions, baseline.failed
        self._evidence = [0.0] * len(ODDS)
        # Evidence times the sessions, and the failures, since each possible onset.
        self._sessions_since = [0.0] * len(ODDS)
        self._failed_since = [0.0] * len(ODDS)

    def update(self, x: bool) -> None:
        if self._drift_detected:
            self.resume(Counts())
        if self._sessions >= self.warm_up:
            learned = (self._failed + 0.5) / (self._sessions + 1)
            rate = min(self.ceiling, max(min(learned * self.tolerance, (1 + learned) / 2), learned + self.margin))
            evidence, sessions, failed = self._evidence, self._sessions_since, self._failed_since
            for index, odds in enumerate(ODDS):
                ratio = (odds if x else 1) / (1 + rate * (odds - 1))
                weight = evidence[index] + 1
                sessions[index] = (sessions[index] + weight) * ratio
                failed[index] = (failed[index] + weight * x) * ratio
                evidence[index] = weight * ratio
            self._drift_detected = x and sum(evidence) >= len(ODDS) * math.exp(self.log_threshold)
        self._sessions += 1
        self._failed += x

    @property
    def seen(self) -> Counts:
        return Counts(self._sessions, self._failed)

    @property
    def before_onset(self) -> Counts:
        """What it saw before the estimated start of the rise."""
        total = sum(self._evidence) or 1
        since = Counts(round(sum(self._sessions_since) / total), round(sum(self._failed_since) / total))
        return self.seen - since

    def state(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        detector = cls()
        vars(detector).update(state)
        return detector
