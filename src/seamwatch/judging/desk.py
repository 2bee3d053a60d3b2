"""One pipeline's dealings with the judge: choosing sessions within a budget, and counting the answers.

The sample and the bursts are chosen by a session's id, time and versions, and never by how it went. Only they count
towards a rate. A second look is chosen for a doubt, so its verdicts are provisional.
"""

from msgspec import Struct, field, structs

from seamwatch.config.rules import Rules
from seamwatch.drift.history import SessionRow
from seamwatch.incidents.context import IncidentContext
from seamwatch.incidents.monitor import Monitor
from seamwatch.judging.allowance import Allowance
from seamwatch.judging.bursts import Bursts
from seamwatch.model.grading import Grading
from seamwatch.model.judge import Answer, Candidate, JudgeStatus, Precedent, Purpose, Question, Skip
from seamwatch.model.verdict import DOUBTFUL, Verdict
from seamwatch.primitives.digest import digest

_BASELINE = 60
"""A pipeline's first sessions are all judged, or one with little traffic would wait weeks for a baseline."""
_ATTEMPTS = 5
_SHARES: dict[Purpose, tuple[float, float]] = {
    "sample": (2 / 3, 2 / 3),
    "burst": (1 / 6, 1),
    "second_look": (1 / 6, 1 / 6),
}
"""Of an hour's budget: how much each purpose gains in an hour, and how much it can save up."""
_NOTED_SESSIONS, _NOTED_VERDICTS, _DOUBTS = 500, 8, 3
_PRECEDENTS, _LONGEST_NOTE = 6, 200


class Waiting(Struct):
    """What is needed to count an answer, however late it comes."""

    purpose: Purpose
    row: SessionRow
    noted: list[Verdict]
    """So that a session which is kept only for the judge's sake still shows what else went wrong in it."""


class Desk(Struct):
    waiting: dict[str, Waiting] = {}
    """By question, oldest first."""
    allowances: dict[Purpose, Allowance] = {}
    bursts: Bursts = field(default_factory=Bursts)
    noted: dict[str, list[Verdict]] = {}
    """By session, until it ends, the other graders' first failures and doubts."""
    precedents: list[Precedent] = []
    totals: JudgeStatus = field(default_factory=JudgeStatus)

    def note(self, session_id: str, verdicts: list[Verdict]) -> None:
        if not (notable := [v for v in verdicts if v.outcome == "fail" or v.reason == DOUBTFUL]):
            return
        self.noted[session_id] = [*self.noted.get(session_id, ()), *notable][:_NOTED_VERDICTS]
        if len(self.noted) > _NOTED_SESSIONS and _doubts(self.noted.pop(next(iter(self.noted)))):
            self.totals.skip("doubt_forgotten")

    def consider(
        self, grading: Grading, monitor: Monitor, context: IncidentContext, is_by_file: bool
    ) -> Question | Skip:
        """The question on a session that has ended, or why there is none."""
        noted, candidate = self.noted.pop(grading.session_id, []), grading.candidate
        doubts = _doubts(noted)
        if not candidate:
            return self.totals.skip("doubt_not_offered" if doubts else "not_chosen")
        row = monitor.row_of(grading, candidate.met, context)
        self.bursts.follow(monitor, row.began)
        bursts = [burst for burst in self.bursts.recent if burst.takes(row, is_by_file=is_by_file)]
        wanted: dict[Purpose, bool] = {
            "burst": any(burst.is_ready(row.time, context.blip, is_by_file=is_by_file) for burst in bursts),
            "sample": candidate.is_drawn or self._lacks_baseline(monitor, is_by_file),
            "second_look": bool(doubts),
        }
        purposes = [purpose for purpose, is_wanted in wanted.items() if is_wanted]
        roomy = [purpose for purpose in purposes if len(self.waiting) < _room(purpose, context.rules)]
        if not (purpose := next((each for each in roomy if self._can_afford(each, row.time, context.rules)), None)):
            if purposes and not roomy and len(self.waiting) >= context.rules.limits.questions_per_pipeline // 2:
                context.limit_hits["questions_per_pipeline"] += 1
            return self.totals.skip("over_budget" if roomy else "queue_full" if purposes else "not_chosen")
        for burst in bursts if purpose != "second_look" else ():
            burst.add(row)
        name = digest(*structs.astuple(grading.pipeline), row.session_id, str(grading.began), str(grading.end))
        self.waiting[name] = Waiting(purpose, row, noted)
        self.totals.ask(purpose)
        return self._question(name, grading, candidate, doubts if purpose == "second_look" else [])

    def _lacks_baseline(self, monitor: Monitor, is_by_file: bool) -> bool:
        """Questions that got no verdict, as from an endpoint that was not yet set up right, are made up for."""
        asked = self.totals.asked.get("sample", 0)
        if is_by_file:
            return asked < _BASELINE
        return asked < _ATTEMPTS * _BASELINE and len(monitor.judged.rows) + len(self.waiting) < _BASELINE

    def _can_afford(self, purpose: Purpose, now: int, rules: Rules) -> bool:
        gained, saved = (share * rules.judge.requests_per_hour for share in _SHARES[purpose])
        return self.allowances.setdefault(purpose, Allowance()).take(now, gained, saved)

    def _question(self, name: str, grading: Grading, candidate: Candidate, doubts: list[Verdict]) -> Question:
        return Question(
            id=name,
            pipeline=grading.pipeline,
            session_id=grading.session_id,
            purpose=self.waiting[name].purpose,
            candidate=structs.replace(candidate, met=[]),
            doubts=doubts,
            precedents=self.precedents,
        )

    def settle(self, answer: Answer) -> tuple[Waiting, list[Verdict]]:
        """Take a question out of the queue. Gives the verdicts as they are to be published."""
        waiting = self.waiting.pop(answer.question)
        self.totals.add(answer)
        if waiting.purpose == "second_look":
            return waiting, [structs.replace(verdict, provisional=True) for verdict in answer.verdicts]
        return waiting, answer.verdicts

    def count(self, row: SessionRow, verdicts: list[Verdict], monitor: Monitor, context: IncidentContext) -> None:
        monitor.add_judged(row, verdicts, context)
        for burst in self.bursts.recent:
            burst.status.answered += (is_own := row.session_id in burst.sessions)
            # An open test also gains from another control.
            if not (is_own or burst.status.state == "open"):
                continue
            if harm := burst.weigh(monitor.judged.rows, monitor.checks, monitor.judged_series, context.blip):
                monitor.confirm([harm.series], harm.baseline, row, context)
        self.bursts.note_blame(monitor)

    def give_up(self, question: str) -> None:
        """Forget a question whose session may be kept no longer."""
        session_id = self.waiting.pop(question).row.session_id
        self.totals.skip("expired")
        for burst in self.bursts.recent:
            burst.status.answered += session_id in burst.sessions

    def learn(self, verdict: Verdict, is_fault: bool, note: str) -> None:
        others = [known for known in self.precedents if known.verdict != verdict]
        self.precedents = [*others, Precedent(verdict, is_fault, note[:_LONGEST_NOTE])][-_PRECEDENTS:]

    def status(self) -> JudgeStatus:
        bursts = [burst.status for burst in self.bursts.recent]
        return structs.replace(
            self.totals, waiting=len(self.waiting), bursts=bursts, bursts_abandoned=self.bursts.abandoned
        )


def _doubts(verdicts: list[Verdict]) -> list[Verdict]:
    return [v for v in verdicts if v.reason == DOUBTFUL and v.evidence and not v.inherited][:_DOUBTS]


def _room(purpose: Purpose, rules: Rules) -> int:
    """Only a burst joins a queue that already holds an hour's work, or half of its limit."""
    most = rules.limits.questions_per_pipeline
    return most if purpose == "burst" else min(rules.judge.requests_per_hour, max(most // 2, 1))
