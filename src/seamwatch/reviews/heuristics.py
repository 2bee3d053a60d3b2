"""Which of a pipeline's checks have often failed for a heuristic reason since their first verdicts."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec import Struct

from seamwatch.drift.probation import Probation
from seamwatch.grading.api import DecideContext
from seamwatch.model.incident import Counts
from seamwatch.model.verdict import LEARNING, Check, Verdict
from seamwatch.primitives.bounded import keep_latest
from seamwatch.primitives.room import Table, is_roomy

Heuristics = Mapping[str, frozenset[str]]
"""The heuristic reasons of each grader that has any."""

_OPEN_SESSIONS = 2_000


class HeuristicCheck(Struct, omit_defaults=True):
    """One check of a grader that has heuristic reasons."""

    number: int
    probation: Probation
    reasons: dict[tuple[str, str], int] = {}
    """By grader and heuristic reason, the sessions that failed."""


class HeuristicChecks(Struct):
    """Counts each session once for each check, however many turns and verdicts it has."""

    checks: dict[Check, HeuristicCheck] = {}
    numbered: int = 0
    counted: dict[str, dict[int, bool]] = {}
    """By open session and the check's number, whether it was counted as a failure."""

    def count(
        self,
        session_id: str,
        verdicts: list[Verdict],
        heuristics: Heuristics,
        earlier: Callable[[Check], Counts],
        context: DecideContext,
    ) -> None:
        """`earlier` gives what is known of a check from before it is first counted here."""
        counted = self.counted.get(session_id, {})
        has_room = is_roomy(self.checks, context.rules.limits.series_per_pipeline)
        for verdict in verdicts:
            is_telling = verdict.outcome != "unknown" or verdict.reason == LEARNING
            if is_telling and verdict.grader in heuristics:
                check = verdict.check
                if known := (has_room and self.checks.get(check)) or self._known(check, earlier, context):
                    self._count(known, verdict, is_guess(verdict, heuristics), counted, context)
        if counted:
            self.counted[session_id] = counted
            if keep_latest(self.counted, _OPEN_SESSIONS):
                context.limit_hits["standing_sessions"] += 1

    def phase(self, check: Check) -> str:
        return known.probation.phase if (known := self.checks.get(check)) else "over"

    def often(self) -> dict[Check, HeuristicCheck]:
        return {check: known for check, known in self.checks.items() if known.probation.phase == "often"}

    def _known(self, check: Check, earlier: Callable[[Check], Counts], context: DecideContext) -> HeuristicCheck | None:
        most = context.rules.limits.series_per_pipeline
        if not is_roomy(self.checks, most):
            table = Table("series_per_pipeline", most, self.checks, partial(self._put_out, context), "heuristic")
            if not context.door.admits(table, check):
                return None
        if known := self.checks.get(check):
            return known
        self.numbered += 1
        return self.checks.setdefault(check, HeuristicCheck(self.numbered, Probation.after(earlier(check))))

    def _put_out(self, context: DecideContext, check: Check) -> bool:
        if self.phase(check) == "often" or check in context.kept():
            return False
        del self.checks[check]
        return True

    def _count(
        self, known: HeuristicCheck, verdict: Verdict, failed: bool, counted: dict[int, bool], context: DecideContext
    ) -> None:
        probation, phase = known.probation, known.probation.phase
        if verdict.outcome == "unknown":
            probation.doubt()
            return
        if known.number not in counted and probation.takes_sessions:
            probation.count(failed)
        elif failed and counted.get(known.number) is False:
            probation.recount_as_failed()
        else:
            return
        counted[known.number] = failed
        if failed:
            key = (verdict.grader, verdict.reason or "")
            known.reasons[key] = known.reasons.get(key, 0) + 1
        if phase != probation.phase == "often" and len(self.often()) > context.rules.limits.findings_per_pipeline:
            context.limit_hits["findings_per_pipeline"] += 1


def is_guess(verdict: Verdict, heuristics: Heuristics) -> bool:
    """Whether it is a failure for a heuristic reason."""
    return verdict.outcome == "fail" and verdict.reason in heuristics.get(verdict.grader, ())
