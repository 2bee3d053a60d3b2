"""Grading sessions against what a fixed set of others taught, so that no session excuses the next."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.incidents.monitor import Monitor
from seamwatch.lab.recordings import Recording
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import LEFT_OUT, Check, Fault, Hop, Judged, Verdict
from seamwatch.stages.trends.pipeline import Pipeline, PipelineState

_FEWEST_TO_REPEAT = 5


@dataclass
class GradedRun:
    """One session, graded."""

    id: str
    trace_id: str
    case: str
    hops: list[Hop]
    verdicts: list[Verdict]
    fault: Fault | None = None

    @property
    def failures(self) -> list[Verdict]:
        """The likeliest origin first."""
        failed = (verdict for verdict in self.verdicts if verdict.outcome == "fail")
        return sorted(failed, key=lambda verdict: (verdict.inherited, verdict.position))

    @property
    def failed(self) -> set[Check]:
        return {verdict.check for verdict in self.verdicts if verdict.outcome == "fail"}


class FrozenGrading:
    def __init__(self, rules: Rules, pipeline: str, teachers: Sequence[Recording]) -> None:
        """A small suite is read several times over, since no more sessions will come to settle what is usual."""
        self._rules = rules
        self._key = PipelineKey("", pipeline)
        pupil = Pipeline.new(self._key)
        rounds = ceil(2 * rules.learning.sessions / len(teachers)) if len(teachers) >= _FEWEST_TO_REPEAT else 1
        for recording in [*teachers] * rounds:
            self._decide(pupil, recording)
        self._learned = pupil.packed_learning()

    def grade(self, recording: Recording) -> GradedRun:
        turns = self._decide(Pipeline(PipelineState(Monitor(self._key), self._learned), {}), recording)
        failing = (turn for turn in turns if any(verdict.outcome == "fail" for verdict in turn.verdicts))
        return GradedRun(
            id=recording.id,
            trace_id=next(failing, turns[0]).trace_id,
            case=recording.case,
            hops=[hop for turn in turns for hop in turn.handoffs],
            verdicts=[_as_watched(verdict) for turn in turns for verdict in turn.verdicts],
            fault=turns[-1].fault,
        )

    def _decide(self, pipeline: Pipeline, recording: Recording) -> list[Judged]:
        return [pipeline.decide(grading, {}, self._rules, Counter(), lambda _: None) for grading in recording.gradings]


def _as_watched(verdict: Verdict) -> Verdict:
    """A field that often arrives and is left out fails no single session, but counts against its rate."""
    return structs.replace(verdict, outcome="fail") if verdict.reason == LEFT_OUT else verdict
