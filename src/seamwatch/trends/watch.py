"""Watching one pipeline's verdicts for lasting drops."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct, field, structs

from seamwatch.config.rules import Rules
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Cause, Counts, Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.model.stored import as_datetime, digest
from seamwatch.model.verdict import LEARNING, Check, Verdict
from seamwatch.trends.cases import Case, Records
from seamwatch.trends.history import History, Pace, Row
from seamwatch.trends.ledger import Ledger
from seamwatch.trends.series import Budget, Series

_MAX_SEGMENTS = 20
_MAX_PATIENCE = 30 * 60 * SECOND


@dataclass
class Tools:
    """What a watch needs from outside, for one grading."""

    rules: Rules
    limit_hits: Counter[str]
    is_sampled: Callable[[str], bool]
    announce: Callable[[Incident], None]


class Watch(Struct):
    """A series counts a session once. The session is held for as long as further turns usually take to come."""

    key: PipelineKey
    numbers: dict[Check, int] = {}
    series: list[Series] = []
    senders: dict[str, list[str]] = {}
    """By agent, those that hand work to it."""
    segments: list[str] = []
    ledger: Ledger = field(default_factory=Ledger)
    history: History = field(default_factory=History)
    pace: Pace = field(default_factory=Pace)
    gaps: list[int] = []
    held: dict[str, Row] = {}
    cases: list[Case] = []
    resolved: list[Incident] = []

    @property
    def incidents(self) -> list[Incident]:
        return sorted([*self.resolved, *(case.incident for case in self.cases)], key=lambda i: i.detected_at)

    def add(self, grading: Grading, verdicts: list[Verdict], versions: dict[int, int], tools: Tools) -> None:
        self._note_shape(grading, tools)
        failed = self._outcomes(verdicts, tools)
        if grading.gap is not None and grading.session_id not in self.held:
            if row := self.history.rows.get(grading.session_id):
                fresh = {number: outcome for number, outcome in failed.items() if number not in row.failed}
                self._count(row, fresh, versions, tools, is_new=False)
            return
        began, end = self.pace.believable(grading.began), self.pace.believable(grading.end)
        row = self.held.pop(grading.session_id, None)
        row = row or Row(grading.session_id, grading.trace_id, self._segment(grading.segment), began, end, {}, {})
        row.time, row.versions = end, versions | row.versions
        if any(failed.values()) and not any(row.failed.values()):
            row.trace_id = grading.trace_id
        for number, outcome in failed.items():
            row.failed[number] = outcome or row.failed.get(number, False)
        self.held[grading.session_id] = row
        self._release(tools, grading.session_id if grading.final else "")

    def _note_shape(self, grading: Grading, tools: Tools) -> None:
        if not grading.final:
            self.pace.observe(grading.end, is_new_session=grading.gap is None)
            if grading.gap or any(self.gaps):
                self.gaps = [*(self.gaps or [0] * min(self.pace.sessions, 200))[-199:], grading.gap or 0]
        for hop in grading.handoffs:
            known = hop.sender in self.senders.get(hop.receiver, ())
            if not known and sum(map(len, self.senders.values())) < tools.rules.limits.edges_per_pipeline:
                self.senders.setdefault(hop.receiver, []).append(hop.sender)

    def _segment(self, name: str) -> str:
        if name not in self.segments and len(self.segments) < _MAX_SEGMENTS:
            self.segments.append(name)
        return name if name in self.segments else ""

    def _outcomes(self, verdicts: list[Verdict], tools: Tools) -> dict[int, bool]:
        """By series, whether the turn failed it. The share of an edge's handoffs that are unknown is a series too."""
        failed: dict[int, bool] = {}
        for verdict in verdicts:
            unknown = verdict.outcome == "unknown"
            results = [] if unknown or verdict.provisional else [(verdict.check, verdict.outcome == "fail")]
            if verdict.dimension == "payload":
                blind = unknown and verdict.reason != LEARNING and not (verdict.provisional and verdict.field)
                results.append((Check("coverage", verdict.sender, verdict.receiver, None), blind))
            for check, outcome in results:
                if (number := self._number(check, verdict, tools)) is not None:
                    series = self.series[number]
                    series.position += (verdict.position - series.position) / 50
                    series.reason = verdict.reason if outcome else series.reason
                    failed[number] = outcome or failed.get(number, False)
        return failed

    def _number(self, check: Check, verdict: Verdict, tools: Tools) -> int | None:
        if check not in self.numbers:
            if len(self.series) >= tools.rules.limits.series_per_pipeline:
                tools.limit_hits["series_per_pipeline"] += 1
                return None
            self.numbers[check] = len(self.series)
            self.series.append(Series(check, position=verdict.position))
        return self.numbers[check]

    def _release(self, tools: Tools, ended: str) -> None:
        patience = min(sorted(self.gaps)[len(self.gaps) * 19 // 20], _MAX_PATIENCE) if self.gaps else 0
        while self.held:
            row = self.held.get(ended) or next(iter(self.held.values()))
            is_due = not patience or row.session_id == ended or abs(self.pace.now - row.time) >= patience
            if not is_due and len(self.held) <= tools.rules.limits.waiting_records:
                return
            del self.held[row.session_id]
            self.history.add(row, self.pace.per_second, self.pace.sessions)
            self._count(row, row.failed, row.versions, tools, is_new=True)

    def _count(self, row: Row, fresh: dict[int, bool], versions: dict[int, int], tools: Tools, is_new: bool) -> None:
        new_versions = versions if is_new else {part: v for part, v in versions.items() if part not in row.versions}
        row.failed, row.versions = row.failed | fresh, new_versions | row.versions
        for version in self.ledger.count(new_versions, row.began):
            for series in self.series:
                series.meet(version)
        budget = Budget.of(self.pace.per_second * 86_400, len(self.series), int(tools.rules.learning.blip * SECOND))
        met, now = set(row.versions.values()), min(row.time, self.pace.now)
        for case in list(self.cases):
            case.follow(row, fresh, is_new)
            if case.is_over(now, budget.blip):
                self._resolve(case, row, tools)
            elif case.is_due_for_review:
                self._review(case, tools)
        for number, failed in fresh.items():
            if self.series[number].update(failed, now, met, budget):
                self._confirm(number, row, tools)

    def _confirm(self, number: int, row: Row, tools: Tools) -> None:
        records = self._records(tools)
        if case := next((case for case in self.cases if case.adopts(number, records)), None):
            case.next_review = case.age
            return
        case = Case(incident=self._blank(self.series[number].check, row), lead=number, onset=row.began)
        case.review(records, self._taken(case))
        if sibling := next((other for other in self.cases if _same_cause(other.incident, case.incident)), None):
            sibling.members |= case.members
            self._review(sibling, tools)
        else:
            self.cases.append(case)
            tools.announce(case.incident)

    def _blank(self, check: Check, row: Row) -> Incident:
        now = as_datetime(max(row.time, self.pace.believable(self.pace.latest[-1])))
        return Incident(
            **structs.asdict(check),
            id=digest(*structs.astuple(self.key), repr(check), row.trace_id)[:8],
            tenant=self.key.tenant,
            pipeline=self.key.name,
            environment=self.key.environment,
            reason=None,
            before=Counts(),
            after=Counts(),
            onset=now,
            detected_at=now,
            symptoms=[],
            cause=Cause(),
            examples=[],
        )

    def _review(self, case: Case, tools: Tools) -> None:
        before = _headline(case.incident)
        case.review(self._records(tools), self._taken(case))
        if _headline(case.incident) != before:
            tools.announce(case.incident)

    def _resolve(self, case: Case, row: Row, tools: Tools) -> None:
        for number, shift in case.members.items():
            self.series[number].recover(self.series[number].confirmed or shift.before, case.recovering_since)
        self.cases.remove(case)
        self.resolved.append(structs.replace(case.incident, resolved_at=as_datetime(row.time)))
        tools.announce(self.resolved[-1])
        if len(self.resolved) > tools.rules.limits.incidents_per_pipeline:
            tools.limit_hits["incidents_per_pipeline"] += 1
            del self.resolved[0]

    def _taken(self, case: Case) -> set[int]:
        return {number for other in self.cases if other is not case for number in other.members}

    def _records(self, tools: Tools) -> Records:
        return Records(self.series, self.history, self.ledger, self._upstream, tools.is_sampled)

    def _upstream(self, check: Check) -> set[str]:
        """The agents whose changes could reach a check. A receiver's cannot alter what it is sent."""
        if not (agent := check.sender or check.receiver):
            return {line.part.agent for line in self.ledger.lifelines}
        found = [agent, check.receiver] if check.dimension != "payload" and check.receiver else [agent]
        for receiver in found:
            found += [sender for sender in self.senders.get(receiver, ()) if sender not in found]
        return set(found)


def _headline(incident: Incident) -> tuple[object, ...]:
    cause = incident.cause
    return incident.check, cause.kind, cause.agent, cause.confidence, [shift.check for shift in incident.symptoms]


def _same_cause(one: Incident, other: Incident) -> bool:
    def blamed(incident: Incident) -> tuple[str, datetime] | None:
        suspects = incident.cause.suspects
        return (suspects[0].change.summary, suspects[0].change.first_seen) if len(suspects) == 1 else None

    is_alike = (one.dimension == "coverage") == (other.dimension == "coverage")
    return is_alike and blamed(one) is not None and blamed(one) == blamed(other)
