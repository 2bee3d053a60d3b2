"""One check's failure rate over time: its baseline, an alarm, and the confirmation of a lasting rise."""

import math
from collections.abc import Collection

from msgspec import Struct, field

from seamwatch.config.detectors import BUILT_IN_DETECTOR
from seamwatch.config.rules import LearningRules
from seamwatch.drift.confirmation import Confirmation
from seamwatch.drift.detector import Detector
from seamwatch.drift.low_scores import LowMark
from seamwatch.drift.rate_rise import RateRise
from seamwatch.drift.recovery import Tolerance
from seamwatch.drift.river_detector import RiverDetector
from seamwatch.drift.statistics import MARGIN, TOLERANCE, rise, smoothed_rate, standard_error
from seamwatch.model.incident import Counts
from seamwatch.model.span import SECOND
from seamwatch.model.verdict import Check, Verdict
from seamwatch.primitives.bounded import keep_latest

_HOUR = 3_600 * SECOND
_WHOLE_DAY = 22 * _HOUR
_CREPT = 8.0
_MAX_COHORTS = 8
_BLOCK = 1_000
_RETUNE_EVERY = 10
_MIN_PER_HOUR = 1_000
_MOST_REASONS, _LATEST_FAILURES = 16, 12


class FalseAlarmBudget(Struct):
    """Log thresholds for about one false incident per pipeline in a month or 100,000 sessions, whichever is longer.

    `to_suspect` allows a chance alarm per series an hour at worst. `to_confirm` assumes one test per series a day.
    """

    to_suspect: float
    to_confirm: float

    @classmethod
    def of(cls, sessions_per_hour: float, series: int) -> "FalseAlarmBudget":
        return cls(math.log(max(sessions_per_hour, _MIN_PER_HOUR)), math.log(30 * max(series, 4)))


class SessionContext(Struct):
    """What every series needs to know about the session that is being counted."""

    time: int
    slice: int
    versions: Collection[int]
    budget: FalseAlarmBudget
    learning: LearningRules


class Series(Struct):
    """One check's baseline and detector, and any confirmation that is under way."""

    check: Check
    detector: Detector = field(default_factory=lambda: RateRise(margin=MARGIN))
    confirmation: Confirmation | None = field(default=None, name="trial")
    cohorts: dict[int, Confirmation] = {}
    """By version id, a test of only the sessions that met it, so that a canary does not drown in the overall rate."""
    confirmed: Counts | None = None
    """Once a rise is confirmed, the baseline from before it. It stays frozen until the incident resolves."""
    began: int = 0
    since: int = 0
    """When its last incident resolved. Earlier sessions say nothing about the next."""
    position: float = 0.0
    reason: str | None = None
    low_mark: LowMark = field(default_factory=LowMark)
    block_sessions: int = 0
    block_failed: int = 0
    anchor: Counts | None = None
    """The counts of its first full block of sessions, which cap how far the baseline may creep up."""
    tolerated: float = 0.0
    """A failure rate that a reviewer has said is no incident."""
    passes: int = 0
    """Recent passes that have not yet been added to the detector or the block, to save time."""
    room: int = 0
    """How many passes may be held back before the detector is due to be tuned, or the block to be closed."""
    grader: str = ""
    reasons: list[tuple[str | None, str]] = []
    """Each with its grader. The first is number 2, since 1 is a failure whose reason is not kept."""
    failed_at: dict[int, tuple[float, bool]] = {}
    """For its latest failing sessions, by their start: the position, and whether an earlier failure explains it."""
    tolerance: Tolerance | None = None
    """What `tolerated` rests on. Format 1 kept none."""

    @property
    def is_warm(self) -> bool:
        return self.detector.sessions + self.passes >= self.detector.warm_up

    @property
    def baseline(self) -> Counts:
        self._settle()
        return self.confirmed or (self.confirmation.baseline if self.confirmation else self.detector.before_onset)

    def note_failure(self, verdict: Verdict, began: int, position: float) -> int:
        """Gives the number of its reason."""
        self.reason, self.grader = reason = verdict.reason, verdict.grader
        self.failed_at.setdefault(began, (position, verdict.inherited))
        keep_latest(self.failed_at, _LATEST_FAILURES)
        if reason not in self.reasons and len(self.reasons) < _MOST_REASONS:
            self.reasons.append(reason)
        return self.reasons.index(reason) + 2 if reason in self.reasons else 1

    def reason_numbered(self, number: int) -> tuple[str | None, str]:
        return self.reasons[number - 2] if number > 1 else (self.reason, self.grader)

    def update(self, failed: bool, session: SessionContext) -> bool:
        """Count one session. True when it confirms a lasting rise."""
        if self.tolerated and not self.confirmed:
            self._review_tolerance(failed, session)
        if (self.confirmation or self.cohorts) and self.tolerated < 1.0:
            self._try(failed, session)
            if self.confirmation or self.confirmed:
                return bool(self.confirmed)
        if self.passes < self.room and not failed:
            self.passes += 1
        elif not self.confirmed and self.tolerated < 1.0:
            self._watch(failed, session)
        return False

    def meet(self, version: int, time: int) -> None:
        if self.is_warm and not self.confirmed:
            self.cohorts[version] = Confirmation(self.baseline, time)
            keep_latest(self.cohorts, _MAX_COHORTS)

    def confirm(self, baseline: Counts) -> None:
        self._settle()
        has_crept = self.anchor and rise(self.anchor, baseline) >= _CREPT
        self.confirmed = self.anchor if has_crept else baseline
        self.confirmation, self.cohorts = None, {}

    def recover(self, baseline: Counts, time: int) -> None:
        self.passes = self.room = 0
        self.detector.resume(baseline)
        self.confirmed, self.confirmation, self.cohorts, self.since = None, None, {}, time
        self.block_sessions, self.block_failed, self.anchor = 0, 0, None

    def tolerate(self, tolerance: Tolerance | None) -> None:
        self._settle()
        self.tolerance, self.tolerated = tolerance, tolerance.ceiling if tolerance else 0.0

    def _review_tolerance(self, failed: bool, session: SessionContext) -> None:
        """It lapses once the rate has recovered, and follows one that has fallen part of the way."""
        tolerance = self.tolerance = self.tolerance or self._tolerance_of_format_1()
        if tolerance.count(failed, session.versions) and not tolerance.has_lapsed:
            self.recover(tolerance.level if tolerance.ruling == "expected" else tolerance.normal, session.time)
            self.tolerate(tolerance)
        if tolerance.has_lapsed:
            self.recover(tolerance.normal, session.time)
            self.tolerate(None)

    def _tolerance_of_format_1(self) -> Tolerance:
        level, baseline = Counts(100, round(100 * self.tolerated / TOLERANCE)), self.baseline
        if baseline.rate < level.rate / 2:
            return Tolerance(incident="", ruling="false_alarm", normal=baseline, level=level)
        return Tolerance(incident="", ruling="expected", normal=Counts(100, level.failed // 4), level=level)

    def _try(self, failed: bool, session: SessionContext) -> None:
        due = []
        for version, confirmation in self.cohorts.items():
            if version in session.versions and confirmation.count(failed, session.slice):
                due.append(confirmation)
        if self.confirmation and self.confirmation.count(failed, session.slice):
            due.append(self.confirmation)
        for confirmation in due:
            confirmation.weigh(self._acceptable(confirmation, session.time))
            if confirmation.evidence >= session.budget.to_confirm:
                self.confirm(confirmation.baseline)
                return
            if confirmation.dismissed:
                self.cohorts = {version: other for version, other in self.cohorts.items() if other is not confirmation}
                self.confirmation = None if self.confirmation is confirmation else self.confirmation

    def _acceptable(self, confirmation: Confirmation, now: int) -> float:
        """The highest failure rate that counts as unchanged. It allows for a small baseline being low by luck."""
        rate, swing = smoothed_rate(confirmation.baseline), self._swing(confirmation.began, now)
        usual = max(min(rate * swing, (1 + rate) / 2), rate + max(MARGIN, 2 * standard_error(confirmation.baseline)))
        return max(min(usual, self._ceiling(now)), self.tolerated)

    def _swing(self, learned_until: int, now: int) -> float:
        """The factor by which the time of day may lift the rate. With under a day of baseline, it grows hourly."""
        if learned_until - self.began >= _WHOLE_DAY:
            return TOLERANCE
        return min(1.1 + 0.09 * abs(now - self.began) / _HOUR, TOLERANCE / (2 - TOLERANCE))

    def _ceiling(self, now: int) -> float:
        """A cap on the acceptable rate, taken from `anchor` because the baseline partly follows a slow ramp."""
        if not self.anchor:
            return 1.0
        rate = smoothed_rate(self.anchor) + 2 * standard_error(self.anchor)
        return min(1.0, max(rate * self._swing(self.began, now), rate + MARGIN))

    def _watch(self, failed: bool, session: SessionContext) -> None:
        self._settle()
        self.detector = detector = _as_configured(self.detector, session.learning)
        now = session.time
        self.began = self.began or now
        if detector.sessions % _RETUNE_EVERY == 0:
            detector.tune(session.budget.to_suspect, self._swing(now, now), self._ceiling(now))
        detector.update(failed)
        if failed and detector.drift_detected:
            self.confirmation = Confirmation(detector.before_onset, now)
            detector.resume(self.confirmation.baseline)
        self.block_sessions += 1
        self.block_failed += failed
        if self.block_sessions == _BLOCK:
            self._close_block()
        self.room = min(-detector.sessions % _RETUNE_EVERY, _BLOCK - 1 - self.block_sessions)

    def _settle(self) -> None:
        self.detector.count_passes(self.passes)
        self.block_sessions += self.passes
        self.passes = self.room = 0

    def _close_block(self) -> None:
        """End a block of sessions. It replaces the cumulative baseline only if it is clearly better."""
        block = Counts(self.block_sessions, self.block_failed)
        if block.rate + 3 * standard_error(block) < self.detector.seen.rate / 2:
            self.detector.resume(block)
            self.anchor = None
        self.anchor, self.block_sessions, self.block_failed = self.anchor or block, 0, 0


def _as_configured(detector: Detector, learning: LearningRules) -> Detector:
    """The same detector or, if the settings name another, a new one that continues from the same baseline."""
    if detector.setting == (learning.detector, learning.detector_parameters):
        return detector
    is_ours = learning.detector == BUILT_IN_DETECTOR
    other = RateRise(margin=MARGIN) if is_ours else RiverDetector(learning.detector, learning.detector_parameters)
    other.resume(detector.before_onset)
    return other
