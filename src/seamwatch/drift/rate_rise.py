"""A detector for a rise in a failure rate, with one setting for every rate."""

import math
from functools import lru_cache
from typing import Any, Self

from river import base

from seamwatch.config.detectors import BUILT_IN_DETECTOR
from seamwatch.drift.detector import Detector
from seamwatch.model.incident import Counts

ODDS = (1.5, 3.0, 6.0, 12.0, 24.0, 48.0)
"""The rises in the odds of failure that are looked for, all at once."""
_MAX_UNWEIGHED = 100

_Evidence = tuple[tuple[float, float, float], ...]
"""For each of `ODDS`: the evidence, then that times the sessions and the failures since each possible onset."""


class RateRise(base.BinaryDriftDetector, Detector, kind=""):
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
        self._ceiling = 1.0
        self.resume(Counts())

    @property
    def setting(self) -> tuple[str, dict[str, Any]]:
        return BUILT_IN_DETECTOR, {}

    def resume(self, baseline: Counts) -> None:
        """Clear the evidence, and continue from a known baseline."""
        self._drift_detected = False
        self.sessions, self._failed = baseline.sessions, baseline.failed
        self._weighed = self.sessions
        self._evidence: _Evidence = ((0.0, 0.0, 0.0),) * len(ODDS)

    def tune(self, log_threshold: float, tolerance: float, ceiling: float) -> None:
        """Change the settings for later verdicts. No rate above `ceiling` counts as unchanged."""
        # Pending passes are weighed under the old settings first, unless the rate is so low that the margin decides and
        # the tolerance makes no difference.
        is_low = (self._failed + 0.5) / (self._weighed + 1) * (max(tolerance, self.tolerance) - 1) < self.margin
        if ceiling != self._ceiling or not (is_low or tolerance == self.tolerance):
            self._weigh(False)
        self.log_threshold, self.tolerance, self._ceiling = log_threshold, tolerance, ceiling

    def update(self, x: bool) -> None:
        self.count_passes(0 if x else 1)
        if x:
            self._weigh(False)
            self.sessions += 1
            self._weigh(True)
            self._failed += 1
            total = sum(evidence for evidence, _, _ in self._evidence)
            self._drift_detected = total >= len(ODDS) * math.exp(self.log_threshold)

    def count_passes(self, passes: int) -> None:
        """A pass cannot raise the alarm, so it is only counted, and weighed later with those around it."""
        if self._drift_detected:
            self.resume(Counts())
        self.sessions += passes
        if self.sessions - self._weighed >= _MAX_UNWEIGHED:
            self._weigh(False)

    @property
    def seen(self) -> Counts:
        return Counts(self.sessions, self._failed)

    @property
    def before_onset(self) -> Counts:
        """The counts from before the estimated start of the rise."""
        self._weigh(False)
        total, sessions, failed = map(sum, zip(*self._evidence, strict=True))
        return self.seen - Counts(round(sessions / (total or 1)), round(failed / (total or 1)))

    def state(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        detector = cls()
        vars(detector).update(state, _evidence=tuple(map(tuple, state["_evidence"])))
        return detector

    def _weigh(self, x: bool) -> None:
        """Update the evidence with the pending verdicts: one failure if `x`, or else a run of passes."""
        if run := range(max(self._weighed, self.warm_up), self.sessions):
            self._evidence = _after(self._evidence, x, run, self._failed, self.tolerance, self.margin, self._ceiling)
        self._weighed = self.sessions


# Cached because most checks of a pipeline see the same sessions and never fail, so their detectors take the same steps.
@lru_cache(maxsize=256)
def _after(
    before: _Evidence, x: bool, run: range, failures: int, tolerance: float, margin: float, ceiling: float
) -> _Evidence:
    learned = [(failures + 0.5) / (sessions + 1) for sessions in run]
    rates = [min(ceiling, max(min(rate * tolerance, (1 + rate) / 2), rate + margin)) for rate in learned]
    after = []
    for odds, (evidence, sessions, failed) in zip(ODDS, before, strict=True):
        for rate in rates:
            ratio = (odds if x else 1.0) / (1.0 + rate * (odds - 1.0))
            weight = evidence + 1.0
            sessions = (sessions + weight) * ratio
            failed = (failed + weight if x else failed) * ratio
            evidence = weight * ratio
        after.append((evidence, sessions, failed))
    return tuple(after)
