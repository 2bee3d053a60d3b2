"""A pipeline's incidents: opening one per problem, revising them, and resolving them."""

from datetime import datetime

from msgspec import Struct, structs

from seamwatch.drift.history import Row
from seamwatch.incidents.environment import Tools
from seamwatch.incidents.open_incident import Case, Records
from seamwatch.model.ids import incident_id
from seamwatch.model.incident import Cause, Counts, Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import as_datetime
from seamwatch.model.verdict import Check


class Docket(Struct):
    cases: list[Case] = []
    resolved: list[Incident] = []

    def follow(self, row: Row, fresh: dict[int, bool], is_new: bool, records: Records, tools: Tools) -> None:
        for case in list(self.cases):
            case.follow(row, fresh, is_new)
            if case.is_over(row.time, tools.blip):
                case.leave_out_recovery()
                self._resolve(case, row.time, records, tools)
            elif case.is_due_for_review:
                self._review(case, records, tools)

    def confirm(self, key: PipelineKey, number: int, row: Row, now: int, records: Records, tools: Tools) -> None:
        """A series has been found to have risen for good: it joins an open incident, or opens one."""
        if case := next((case for case in self.cases if case.adopts(number, records)), None):
            case.next_review = case.age
            return
        case = Case(incident=_blank(key, records.series[number].check, row, now), lead=number, onset=row.began)
        case.review(records, self._taken(case))
        if sibling := next((other for other in self.cases if _same_cause(other.incident, case.incident)), None):
            sibling.members |= case.members
            self._review(sibling, records, tools)
        else:
            self.cases.append(case)
            tools.announce(case.incident)

    def dismiss(self, case: Case, now: int, records: Records, tools: Tools) -> dict[Check, Counts]:
        """Resolve it on a reviewer's word, with any series that would otherwise open it again. Gives their levels."""
        for number in sorted(set(range(len(records.series))) - self._taken(case)):
            case.adopts(number, records)
        levels = case.levels(records)
        self._resolve(case, now, records, tools)
        return levels

    def _review(self, case: Case, records: Records, tools: Tools) -> None:
        before = _headline(case.incident)
        case.review(records, self._taken(case))
        if _headline(case.incident) != before:
            tools.announce(case.incident)

    def _resolve(self, case: Case, now: int, records: Records, tools: Tools) -> None:
        for number, shift in case.members.items():
            series = records.series[number]
            series.recover(series.confirmed or shift.before, case.recovering_since)
        self.cases.remove(case)
        tools.resolve(case.incident, now, self.resolved)

    def _taken(self, case: Case) -> set[int]:
        return {number for other in self.cases if other is not case for number in other.members}


def _blank(key: PipelineKey, check: Check, row: Row, now: int) -> Incident:
    return Incident(
        **structs.asdict(check),
        id=incident_id(key, check, row.trace_id),
        tenant=key.tenant,
        pipeline=key.name,
        environment=key.environment,
        reason=None,
        before=Counts(),
        after=Counts(),
        onset=as_datetime(now),
        detected_at=as_datetime(now),
        symptoms=[],
        cause=Cause(),
        examples=[],
    )


def _headline(incident: Incident) -> tuple[object, ...]:
    cause = incident.cause
    return incident.check, cause.kind, cause.agent, cause.confidence, [shift.check for shift in incident.symptoms]


def _same_cause(one: Incident, other: Incident) -> bool:
    def blamed(incident: Incident) -> tuple[str, datetime] | None:
        suspects = incident.cause.suspects
        return (suspects[0].change.summary, suspects[0].change.first_seen) if len(suspects) == 1 else None

    is_alike = (one.dimension == "coverage") == (other.dimension == "coverage")
    return is_alike and blamed(one) is not None and blamed(one) == blamed(other)
