"""A pipeline's standing findings: their examples, people's answers, and the failures that they keep back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec import Struct, field, structs

from seamwatch.contracts.declared import Declared
from seamwatch.drift.probation import is_often
from seamwatch.graders.payload.fields import FieldsGrader
from seamwatch.grading.api import DecideContext
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.grading import Grading
from seamwatch.model.ids import standing_id
from seamwatch.model.incident import Counts
from seamwatch.model.session import PipelineKey
from seamwatch.model.standing import NEVER_ARRIVES, StandingExample, StandingFinding, StandingState
from seamwatch.model.status import EdgeStatus
from seamwatch.model.verdict import LEARNING, LEFT_OUT, STANDING, Check, Verdict
from seamwatch.primitives.bounded import keep_latest
from seamwatch.reviews.heuristics import HeuristicCheck, HeuristicChecks, Heuristics, is_guess

_EXAMPLES = 3
_EXCUSED_SESSIONS = 2_000
_MOST_TURNS_BETWEEN_LOOKS = 50
_STATES: tuple[StandingState, ...] = ("open", "confirmed", "dismissed")


@dataclass
class StandingContext:
    """What standing findings read from the rest of their pipeline."""

    pipeline: PipelineKey
    declared: Declared
    most: int
    heuristics: Heuristics
    edges: Callable[[], list[EdgeStatus]]
    baseline: Callable[[Check], Counts]
    is_sampled: Callable[[str], bool]


class StandingFindings(Struct):
    """The stored state behind one pipeline's standing findings."""

    heuristic: HeuristicChecks = field(default_factory=HeuristicChecks)
    undelivered: dict[Check, None] = {}
    """The fields that had never arrived when the edges were last looked at."""
    answers: dict[Check, StandingState] = {}
    examples: dict[Check, list[StandingExample]] = {}
    excused: dict[str, None] = {}
    """The open sessions in which a failure was kept back."""
    turns: int = 0
    next_look: int = 0

    def apply(
        self, grading: Grading, verdicts: list[Verdict], has_failed: bool, own: StandingContext, context: DecideContext
    ) -> list[Verdict]:
        """Count a turn's verdicts, and return them as published. `has_failed` is about the session's earlier turns."""
        session_id, heuristics = grading.session_id, own.heuristics
        # What follows from another failure is that one's doing, and says nothing of its own check.
        is_explained = has_failed or session_id in self.excused or _fails_by_itself(verdicts)
        telling = [v for v in verdicts if not (v.inherited and v.outcome == "fail")] if is_explained else verdicts
        self.heuristic.count(session_id, telling, heuristics, own.baseline, context)
        self._look_at_edges(own, context)
        published = [self._published(verdict, grading, own) if verdict.reason else verdict for verdict in verdicts]
        if len(self.heuristic.checks) >= context.rules.limits.series_per_pipeline:
            # A guess that found no place could never be shown to misread this pipeline.
            tried = self.heuristic.checks
            published = [_kept_back(v) if is_guess(v, heuristics) and v.check not in tried else v for v in published]
        if any(was.outcome != now.outcome for was, now in zip(verdicts, published, strict=True)):
            self.excused[session_id] = None
            if keep_latest(self.excused, _EXCUSED_SESSIONS):
                context.limit_hits["standing_sessions"] += 1
        if session_id in self.excused and not (has_failed or _fails_by_itself(published)):
            published = [_kept_back(v) if is_guess(v, heuristics) else v for v in published]
        if grading.final:
            self.heuristic.counted.pop(session_id, None)
            self.excused.pop(session_id, None)
        return published

    def keeps_back(self, check: Check) -> bool:
        """Whether the check's heuristic failures are published as `unknown`."""
        return self.heuristic.phase(check) == "often" and self.answers.get(check) != "confirmed"

    def answer(self, check: Check, state: StandingState, most: int) -> None:
        self.answers.pop(check, None)
        self.answers[check] = state
        # An answer outlives its finding for a while, since a field may be wanted on one day and not on the next.
        standing = {*self.heuristic.often(), *self.undelivered, check}
        for gone in [other for other in self.answers if other not in standing][:-most]:
            del self.answers[gone]

    def forget(self, check: Check) -> None:
        """If the check comes back, it starts anew."""
        for table in (self.heuristic.checks, self.answers, self.examples):
            table.pop(check, None)

    def sessions(self) -> Iterator[str]:
        """The ids of the sessions whose samples must be kept as examples."""
        for check, examples in self.examples.items():
            if check in self.undelivered or self.heuristic.phase(check) == "often":
                yield from (example.session_id for example in examples)

    def status(self, edges: list[EdgeStatus], own: StandingContext) -> list[StandingFinding]:
        """The open ones first, and of those the ones that failed most."""
        found = {}
        for check, known in self._listed(own.most).items():
            # A grader may have been turned off, or have come to prove what it once guessed.
            live = [(n, why, by) for (by, why), n in known.reasons.items() if why in own.heuristics.get(by, ())]
            if live:
                found[check] = *max(live)[1:], Counts(known.probation.sessions, known.probation.failed)
        for check, counts in _never_arriving(edges, own.declared).items():
            if len(found) < own.most:
                found.setdefault(check, (NEVER_ARRIVES, FieldsGrader.name, counts))
        findings = [self._finding(check, *details, own) for check, details in found.items()]
        return sorted(findings, key=lambda finding: (_STATES.index(finding.state), -finding.failed))

    def _listed(self, most: int) -> dict[Check, HeuristicCheck]:
        """Further ones are kept back all the same. Those with an answer stay listed, so that it can be changed."""
        often = sorted(self.heuristic.often().items(), key=lambda entry: entry[0] not in self.answers)
        return dict(often[:most])

    def _finding(self, check: Check, reason: str, grader: str, counts: Counts, own: StandingContext) -> StandingFinding:
        examples = [structs.replace(e, sampled=own.is_sampled(e.session_id)) for e in self.examples.get(check, ())]
        return StandingFinding(
            **structs.asdict(check),
            id=standing_id(own.pipeline, check),
            reason=reason,
            state=self.answers.get(check, "open"),
            checked=counts.sessions,
            failed=counts.failed,
            rate=round(counts.rate, 4),
            examples=examples,
            grader=grader,
        )

    def _look_at_edges(self, own: StandingContext, context: DecideContext) -> None:
        """It walks every field, so it is done at each turn only while the pipeline is young."""
        self.turns += 1
        if self.turns < self.next_look:
            return
        self.next_look = self.turns + min(self.turns // 20, _MOST_TURNS_BETWEEN_LOOKS)
        checks = list(_never_arriving(own.edges(), own.declared))
        room = max(0, own.most - len(self.heuristic.often()))
        if len(checks) > room:
            context.limit_hits["findings_per_pipeline"] += 1
        self.undelivered = dict.fromkeys(checks[:room])
        listed = self._listed(own.most)
        self.examples = {
            check: examples
            for check, examples in self.examples.items()
            if check in self.undelivered or check in listed or self.heuristic.phase(check) == "undecided"
        }

    def _published(self, verdict: Verdict, grading: Grading, own: StandingContext) -> Verdict:
        check = verdict.check
        if is_guess(verdict, own.heuristics) and self.heuristic.phase(check) in ("undecided", "often"):
            self._keep_example(verdict, grading, own)
            return _kept_back(verdict) if self.keeps_back(check) else verdict
        if verdict.outcome == "unknown" and verdict.reason in (LEARNING, LEFT_OUT) and check in self.undelivered:
            self._keep_example(verdict, grading, own)
            return _kept_back(verdict)
        return verdict

    def _keep_example(self, verdict: Verdict, grading: Grading, own: StandingContext) -> None:
        """The first few are kept, but one that a server cannot explain gives way to one that it can."""
        kept = self.examples.setdefault(verdict.check, [])
        sampled = bool(grading.sampled_turns) or own.is_sampled(grading.session_id)
        if all(example.session_id != grading.session_id for example in kept):
            kept.append(
                StandingExample(grading.session_id, grading.trace_id, verdict.span_id, verdict.evidence, sampled)
            )
            kept.sort(key=lambda example: not example.sampled)
            del kept[_EXAMPLES:]


def _never_arriving(edges: list[EdgeStatus], declared: Declared) -> dict[Check, Counts]:
    """The most missed first. Where a contract says what is needed, there is nothing left to ask."""
    edges = [edge for edge in edges if declared.needs(edge.sender, edge.receiver) is None]
    wanted = [(edge, f) for edge in edges for f in edge.fields if f.wanted and is_often(Counts(f.seen, f.seen))]
    wanted.sort(key=lambda pair: -pair[1].seen)
    return {
        PAYLOAD.check(sender=edge.sender, receiver=edge.receiver, field=f.field): Counts(f.seen, f.seen)
        for edge, f in wanted
    }


def _fails_by_itself(verdicts: list[Verdict]) -> bool:
    return any(verdict.outcome == "fail" and not verdict.inherited for verdict in verdicts)


def _kept_back(verdict: Verdict) -> Verdict:
    return structs.replace(verdict, outcome="unknown", reason=STANDING)
