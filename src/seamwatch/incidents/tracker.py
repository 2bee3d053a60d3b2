"""A pipeline's incidents: opening one per problem, revising them, and resolving them."""

from msgspec import Struct, field, structs

from seamwatch.drift.history import Failures, SessionRow
from seamwatch.drift.recovery import Tolerance
from seamwatch.incidents.context import IncidentContext
from seamwatch.incidents.membership import may_merge
from seamwatch.incidents.open_incident import OpenIncident, PipelineFacts
from seamwatch.model.ids import change_digest, change_name, incident_id
from seamwatch.model.incident import Cause, Counts, Incident, Ruling, Shift
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import as_datetime, as_nanoseconds
from seamwatch.model.verdict import Check
from seamwatch.wording.sentences import symptom_line

_LISTED_BASELINES = 20


class IncidentTracker(Struct):
    """A pipeline's open and resolved incidents, other than those of assertions."""

    open: list[OpenIncident] = field(default_factory=list, name="cases")
    resolved: list[Incident] = []

    def follow(
        self, row: SessionRow, fresh: Failures, is_new: bool, facts: PipelineFacts, context: IncidentContext
    ) -> None:
        for ongoing in list(self.open):
            # The judge's answers come in any order, and one on an earlier session belongs to the time before.
            if row.began < ongoing.onset and any(n in ongoing.members and n in facts.judged_series for n in fresh):
                if ongoing.lead in facts.judged_series:
                    self._review(ongoing, facts, context)
                continue
            ongoing.follow(row, fresh, is_new)
            if ongoing.is_over(row.time, context.blip):
                ongoing.leave_out_recovery()
                self._resolve(ongoing, row.time, facts, context)
            elif ongoing.is_due_for_review:
                self._review(ongoing, facts, context)

    def confirm(
        self,
        key: PipelineKey,
        risen: list[int],
        row: SessionRow,
        now: int,
        facts: PipelineFacts,
        context: IncidentContext,
    ) -> None:
        """Handle series whose rise is confirmed: they join an open incident, open one, or get new baselines."""
        for ongoing in self.open:
            if ongoing.adopts(risen[0], facts):
                ongoing.next_review = ongoing.age
                return
        incident = _blank(key, facts.series[risen[0]].check, row, now)
        ongoing = OpenIncident(incident=incident, lead=risen[0], onset=row.began, pooled=risen if risen[1:] else [])
        ongoing.review(facts, self._taken(ongoing))
        if ongoing.incident.cause.kind == "grading":
            self._take_as_baseline(ongoing, now, facts)
        elif sibling := next((other for other in self.open if _are_one(other, ongoing, facts)), None):
            sibling.members |= ongoing.members
            self._review(sibling, facts, context)
        else:
            self.open.append(ongoing)
            self._link(ongoing.incident)
            context.announce(ongoing.incident)

    def dismiss(
        self, incident: Incident, ruling: Ruling, now: int, facts: PipelineFacts, context: IncidentContext
    ) -> tuple[Incident, dict[Check, Tolerance]]:
        """Resolve an open incident for a reviewer, with any series that would reopen it. Gives what to tolerate."""
        if not (ongoing := next((ongoing for ongoing in self.open if ongoing.incident.id == incident.id), None)):
            return incident, {}
        for number in sorted(set(range(len(facts.series))) - self._taken(ongoing)):
            ongoing.adopts(number, facts)
        levels = ongoing.levels(facts)
        tolerances = {
            shift.check: Tolerance(
                incident=incident.id,
                ruling=ruling,
                normal=shift.before,
                level=levels.get(shift.check, shift.after),
                cohort=list(ongoing.cohort),
                open_since=facts.series[number].since,
            )
            for number, shift in ongoing.members.items()
        }
        self._resolve(ongoing, now, facts, context)
        return self.resolved[-1], tolerances

    def reopen(self, incident: Incident, held: dict[int, Tolerance], facts: PipelineFacts) -> Incident:
        """Take back a dismissal, on the series that still `held` its tolerance, and count the sessions since."""
        assert incident.resolved_at
        self.resolved = [other for other in self.resolved if other.id != incident.id]
        lead, members = facts.checks.number_of(incident.check), {}
        for shift in incident.shifts:
            if tolerance := held.get(number := facts.checks.number_of(shift.check)):
                members[number] = Shift(**{name: getattr(shift, name) for name in Shift.__struct_fields__})
                facts.series[number].confirm(shift.before)
                facts.series[number].since = tolerance.open_since or 0
        ongoing = OpenIncident(
            incident=structs.replace(incident, resolved_at=None),
            lead=lead,
            members=members,
            onset=as_nanoseconds(incident.onset),
            cohort=held[lead].cohort,
            severity=held[lead].level.rate,
        )
        rows = [row for row in facts.table(lead).rows if row.began >= ongoing.onset]
        for row in (row for row in rows if as_datetime(row.time) > incident.resolved_at):
            ongoing.follow(row, row.failures(members), is_new=True)
        self.open.append(ongoing)
        ongoing.review(facts, self._taken(ongoing))
        return ongoing.incident

    def closed_since(self, time: int) -> set[Check]:
        """The checks of the incidents that resolved after that time."""
        later = (each for each in self.resolved if each.resolved_at and each.resolved_at > as_datetime(time))
        return {shift.check for incident in later for shift in incident.shifts}

    def _review(self, ongoing: OpenIncident, facts: PipelineFacts, context: IncidentContext) -> None:
        before = _headline(ongoing.incident)
        ongoing.review(facts, self._taken(ongoing))
        if ongoing.incident.cause.kind == "grading":
            now = facts.table(ongoing.lead).rows[-1].time
            self.open.remove(ongoing)
            self._take_as_baseline(ongoing, now, facts)
            context.resolve(ongoing.incident, now, self.resolved)
        elif _headline(ongoing.incident) != before:
            self._link(ongoing.incident)
            context.announce(ongoing.incident)

    def _link(self, incident: Incident) -> None:
        alike = (other.id for other in reversed(self.resolved) if _is_a_return(incident, other))
        incident.earlier = next(alike, None)

    def _take_as_baseline(self, ongoing: OpenIncident, now: int, facts: PipelineFacts) -> None:
        """Make a rise that a change to seamwatch caused the new baseline, and note that on the change in the ledger."""
        change = ongoing.incident.cause.suspects[0].change
        entry = next((known for known in facts.ledger.posted if change_digest(known) == change_digest(change)), change)
        for number, shift in ongoing.members.items():
            facts.series[number].recover(shift.after, now)
            entry.new_baselines = [*entry.new_baselines, symptom_line(shift)][-_LISTED_BASELINES:]

    def _resolve(self, ongoing: OpenIncident, now: int, facts: PipelineFacts, context: IncidentContext) -> None:
        for number, shift in ongoing.members.items():
            series = facts.series[number]
            series.recover(series.confirmed or shift.before, ongoing.recovering_since)
        self.open.remove(ongoing)
        context.resolve(ongoing.incident, now, self.resolved)

    def _taken(self, ongoing: OpenIncident) -> set[int]:
        return {number for other in self.open if other is not ongoing for number in other.members}


def _blank(key: PipelineKey, check: Check, row: SessionRow, now: int) -> Incident:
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


def _are_one(one: OpenIncident, other: OpenIncident, facts: PipelineFacts) -> bool:
    """Either onset may be the better estimate."""
    return _same_cause(one.incident, other.incident) or one.overlaps(other, facts) or other.overlaps(one, facts)


def _same_cause(one: Incident, other: Incident) -> bool:
    """Where several changes cannot be told apart, each one's likeliest has to be among the other's."""
    ours, theirs = ([change_name(suspect.change) for suspect in each.cause.suspects] for each in (one, other))
    return may_merge(one.dimension, other.dimension) and bool(
        ours and theirs and ours[0] in theirs and theirs[0] in ours
    )


def _is_a_return(incident: Incident, earlier: Incident) -> bool:
    """It is on the same check, or is put down to the return of a change to the same part."""
    ours, theirs = incident.cause, earlier.cause
    has_returned = bool(ours.suspects) and ours.suspects[0].change.reversal == "return"
    is_same_part = (ours.kind, ours.agent, ours.subject) == (theirs.kind, theirs.agent, theirs.subject)
    return incident.check == earlier.check or (has_returned and is_same_part)
