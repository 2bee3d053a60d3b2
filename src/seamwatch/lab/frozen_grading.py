"""Grading sessions against what was learned from a fixed set of others, so that none affects the next's verdicts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

from msgspec import structs

from seamwatch.config.contracts import Contract
from seamwatch.config.rules import Rules
from seamwatch.graders.registry import graders
from seamwatch.grading.api import DecideContext
from seamwatch.grading.learned_states import LearnedStates
from seamwatch.grading.runner import GraderRunner
from seamwatch.insights.cascades import FailedSessions
from seamwatch.lab.recordings import Recording
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import WATCHED, Check, Fault, Hop, Verdict
from seamwatch.primitives.errors import UnusableInput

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
        """The failing verdicts, the likeliest origin first."""
        failed = (verdict for verdict in self.verdicts if verdict.outcome == "fail")
        return sorted(failed, key=lambda verdict: (verdict.inherited, verdict.position))

    @property
    def failed(self) -> set[Check]:
        return {verdict.check for verdict in self.verdicts if verdict.outcome == "fail"}


class FrozenGrading:
    """Learns from `teachers` once, then grades each session from that same state."""

    def __init__(self, rules: Rules, pipeline: str, teachers: Sequence[Recording]) -> None:
        """A small set of teachers is read several times over, so that the graders finish learning."""
        self._runner = GraderRunner(graders().values(), rules, _refuse)
        self._context = DecideContext(rules, PipelineKey("", pipeline), Counter())
        self._learned: dict[str, bytes] = {}
        self._versions: dict[str, int] = {}
        pupil = LearnedStates(self._learned, self._versions)
        rounds = ceil(2 * rules.learning.sessions / len(teachers)) if len(teachers) >= _FEWEST_TO_REPEAT else 1
        for recording in [*teachers] * rounds:
            self._context.sessions += 1
            for grading in recording.gradings:
                self._runner.decide(grading, pupil, self._context)
        pupil.save(_refuse)

    def grade(self, recording: Recording, contracts: tuple[Contract, ...] = ()) -> GradedRun:
        """Any `contracts` stand in for the config's."""
        context = self._context
        if contracts:
            context = replace(context, rules=context.rules.model_copy(update={"contracts": contracts}))
        learned, failed_sessions = LearnedStates(self._learned, self._versions), FailedSessions()
        run = GradedRun(recording.id, "", recording.case, [], [])
        for grading in recording.gradings:
            verdicts = self._runner.decide(grading, learned, context)
            _, run.fault = failed_sessions.follow(grading, verdicts)
            run.hops += grading.handoffs
            run.verdicts += map(_as_watched, verdicts)
            if not run.trace_id and any(verdict.outcome == "fail" for verdict in verdicts):
                run.trace_id = grading.trace_id
        run.verdicts += recording.answer.verdicts if recording.answer else ()
        run.trace_id = run.trace_id or recording.gradings[0].trace_id
        return run


def _refuse(grader: str, error: Exception) -> None:
    """Abort on a grader's error, since a release must not pass because a check broke."""
    raise UnusableInput(f"the grader `{grader}` raised {error!r}: mend it, or set graders.{grader}.enabled to false")


def _as_watched(verdict: Verdict) -> Verdict:
    """Count a watched verdict as a failure, as the live monitor does for the check's rate."""
    return structs.replace(verdict, outcome="fail") if verdict.reason in WATCHED else verdict
