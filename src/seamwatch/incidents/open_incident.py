"""Working out one incident: which series belong to it, which is furthest upstream, why, and when it is over."""

from collections.abc import Callable, Iterable

from msgspec import Struct, structs

from seamwatch.causes.attribution import Attribution, attribute
from seamwatch.causes.ledger import Arrival, Ledger
from seamwatch.drift.check_index import CheckIndex
from seamwatch.drift.history import FAILED, PASSED, Failures, History, SessionRow
from seamwatch.drift.outcome_table import OutcomeTable
from seamwatch.drift.recovery import COHORT_GONE, RECOVERED, recovery_after
from seamwatch.drift.series import Series
from seamwatch.incidents import timeline
from seamwatch.incidents.membership import explains, furthest_upstream, risen_reason
from seamwatch.incidents.side_effects import context
from seamwatch.model.incident import Cause, Counts, Example, Incident, Shift
from seamwatch.model.span import as_datetime
from seamwatch.model.verdict import Check

_SERIES_GONE = 3_000
_LAST_REVIEW = 1_500
_FAILING_EXAMPLES = 3
_LEVEL_EVERY = 10


class PipelineFacts(Struct):
    """The pipeline state that open incidents read. It caches tables, so it is valid only until the history changes."""

    checks: CheckIndex
    history: History
    ledger: Ledger
    is_sampled: Callable[[str], bool]
    judged: History
    judged_series: list[int]
    tables: dict[tuple[bool, int], OutcomeTable] = {}

    @property
    def series(self) -> list[Series]:
        return self.checks.series

    def table(self, number: int) -> OutcomeTable:
        """The outcomes of the sessions since the series' last incident resolved."""
        key = is_judged, since = number in self.judged_series, self.series[number].since
        if key not in self.tables:
            self.tables[key] = OutcomeTable((self.judged if is_judged else self.history).since(since))
        return self.tables[key]


class OpenIncident(Struct, kw_only=True):
    """An incident with its working state. `lead` is the series that heads it; `members` are all of its series."""

    incident: Incident
    lead: int
    members: dict[int, Shift] = {}
    onset: int = 0
    cohort: list[int] = []
    severity: float = 0.0
    """The highest failure rate of the lead series that `review` has found among the affected sessions."""
    age: int = 0
    next_review: int = 0
    recovery: float = 0.0
    """The log likelihood ratio that the lead series is back to normal, gathered since `recovering_since`."""
    recovering_since: int = 0
    while_bad: dict[int, Counts] = {}
    """The members' counts at `recovering_since`."""
    without_cohort: int = 0
    without_lead: int = 0
    pooled: list[int] = []
    """The series that a trial found to have risen together. Each needs less evidence of its own to be a member."""
    rolled_back_to: list[int] = []
    """The versions that undid the blamed change."""

    def review(self, facts: PipelineFacts, taken: set[int]) -> None:
        """Work out the cause, onset, members and lead afresh. `taken` are the series of other incidents."""
        plotted = _, onset = self.lead, self.onset
        for _ in range(3):
            self._find_cause(facts)
            table = self._table(facts)
            belonging = [
                number
                for number, series in enumerate(facts.series)
                if number == self.lead
                or (number in self.members and series.confirmed)
                or (number not in taken and self._explains(number, table, facts))
            ]
            lead, is_paged = self.lead, bool(self.members)
            self.lead, *others = furthest_upstream(lead, belonging, self.onset, table, facts.series, is_paged=is_paged)
            if lead == self.lead:
                break
        counted = self.members if onset == self.onset else {}
        self.members = {number: self._shift(number, facts, counted.get(number)) for number in (self.lead, *others)}
        self.severity = max(self.severity, table.split(self.lead, self.onset)[1].rate)
        self.incident.onset = as_datetime(self.onset)
        if plotted != (self.lead, self.onset) or not self.incident.trend:
            timeline.retrace(self.incident, *facts.table(self.lead).asked(self.lead), self.onset)
        self.incident.latest = timeline.latest_level(self.incident)
        self.incident.examples = self._examples(table, facts)
        since = as_datetime(self.onset)
        self.incident.quotes = [kept for kept in facts.checks.quotes.get(self.lead, ()) if kept.at >= since]
        self.incident.context = context(table, self.onset, facts.checks, self.members)
        self.next_review = max(self.age + 10, self.age * 3 // 2)
        self._publish()

    def adopts(self, number: int, facts: PipelineFacts) -> bool:
        """Add a series to the members if it is part of this problem. True if it is now a member."""
        if number not in self.members and self._explains(number, self._table(facts), facts):
            self.members[number] = self._shift(number, facts)
            self._publish()
        return number in self.members

    def overlaps(self, other: "OpenIncident", facts: PipelineFacts) -> bool:
        """Whether one of its confirmed series rose together with the other's heading."""
        table, ours = self._table(facts), (number for number in self.members if facts.series[number].confirmed)
        return any(explains(number, other.lead, self.onset, table, facts.series, is_pooled=False) for number in ours)

    def meet(self, arrival: Arrival) -> None:
        """A version that follows a blamed one is taken to keep its fault, unless it is a rollback."""
        cause, change, version = self.incident.cause, arrival.version.change, arrival.version.ids[0]
        if change and change.reversal == "rollback":
            if (change.kind, change.agent, change.subject) == (cause.kind, cause.agent, cause.subject):
                self.rolled_back_to = [*self.rolled_back_to[-3:], version]
        elif arrival.follows in self.cohort or arrival.was in self.cohort:
            self.cohort.append(version)

    def levels(self, facts: PipelineFacts) -> dict[Check, Counts]:
        """Each member's counts in the affected sessions, or in the latest if worse, which predict its rate to come."""
        table, since = self._table(facts), [self.onset]
        if latest := self.incident.latest:
            since += [row.began for row in facts.table(self.lead).asked(self.lead)[0][-latest.sessions :][:1]]
        found = {
            shift.check: max((table.split(number, time)[1] for time in since), key=lambda counts: counts.rate)
            for number, shift in self.members.items()
        }
        return {check: counts for check, counts in found.items() if counts.sessions}

    @property
    def is_due_for_review(self) -> bool:
        return self.next_review <= self.age <= _LAST_REVIEW

    def follow(self, row: SessionRow, fresh: Failures, is_new: bool) -> None:
        self.age += is_new
        self.without_lead = 0 if self.lead in fresh else self.without_lead + is_new
        if row.began < self.onset:
            return
        for number, member in self.members.items():
            if number in fresh:
                member.after += Counts(1, int(bool(fresh[number])))
        self.incident.after = self.members[self.lead].after
        if self.lead in fresh:
            self._follow_lead(row, bool(fresh[self.lead]))
        # After a restore the incident's symptoms are copies of the members, and no longer the same objects.
        self.incident.symptoms = [shift for number, shift in self.members.items() if number != self.lead]

    def is_over(self, now: int, blip: int) -> bool:
        recovered = self.recovery >= RECOVERED and now - self.recovering_since > blip
        return recovered or self.without_lead >= _SERIES_GONE

    def leave_out_recovery(self) -> None:
        """Reset the counts to where the recovery began, so that the good sessions that proved it do not dilute them."""
        if self.recovery >= RECOVERED:
            for number, member in self.members.items():
                member.after = self.while_bad.get(number, member.after)
            timeline.end(self.incident, self.recovering_since, self.incident.after - self.members[self.lead].after)
            self._publish()

    def _follow_lead(self, row: SessionRow, failed: bool) -> None:
        timeline.record(self.incident, row.session_id, row.trace_id, row.began, failed)
        if self.incident.latest:
            self.incident.latest += Counts(1, int(failed))
        if self.incident.after.sessions % _LEVEL_EVERY == 0:
            self.incident.latest = timeline.latest_level(self.incident)
        is_in_cohort, one = self._in_cohort(row), Counts(1, int(failed))
        for suspect in self.incident.cause.suspects:
            if is_in_cohort and set(self.rolled_back_to).isdisjoint(row.versions.values()):
                suspect.exposed += one
            else:
                suspect.unexposed += one
        self.without_cohort = 0 if is_in_cohort else self.without_cohort + 1
        # A canary that is withdrawn ends with its last session, though that is known only later.
        if self.recovery == 0 and not 1 < self.without_cohort < 3 * COHORT_GONE:
            self.recovering_since = row.time
            self.while_bad = {number: member.after for number, member in self.members.items()}
        if not 0 < self.without_cohort < COHORT_GONE:
            self.recovery = recovery_after(self.recovery, failed, self.members[self.lead].before, self.severity)

    def _publish(self) -> None:
        symptoms = [shift for number, shift in self.members.items() if number != self.lead]
        lead = structs.asdict(self.members[self.lead])
        self.incident = structs.replace(self.incident, symptoms=symptoms, **lead)
        # When every session since the onset has met the change, the two are one count.
        if self.incident.cause.confidence == "likely" and not (self.cohort or self.rolled_back_to):
            self.incident.cause.suspects[0].exposed = self.incident.after

    def _find_cause(self, facts: PipelineFacts) -> None:
        lead, table = facts.series[self.lead], facts.table(self.lead)
        if self.members and table.rows and not table.first_since(self.onset):
            return  # the history no longer holds sessions from before the onset to compare with
        suspects, found = facts.checks.upstream(lead.check), Attribution(Cause())
        together = {self.lead, *(self.members or self.pooled)}
        # The heading alone may have too few failures to date its rise.
        for numbers, baseline in [([self.lead], lead.baseline), (together, Counts())][: len(together)]:
            rows, failures = table.asked(*numbers)
            own = [row.outcome(self.lead) for row in rows]
            tried = attribute(rows, failures, baseline, lead.check.field, facts.ledger, suspects, lead.grader, own)
            found = tried if tried.onset or not found.cause.suspects else found
            if found.onset:
                break
        self.incident.cause, self.cohort = found.cause, sorted(found.cohort)
        prior = Counts(50, round(50 * lead.baseline.rate))
        self.onset = found.onset or (table.best_step(self.lead, prior)[0] if table.rows else self.onset)

    def _explains(self, number: int, table: OutcomeTable, facts: PipelineFacts) -> bool:
        return explains(self.lead, number, self.onset, table, facts.series, is_pooled=number in self.pooled)

    def _in_cohort(self, row: SessionRow) -> bool:
        return not self.cohort or not set(self.cohort).isdisjoint(row.versions.values())

    def _table(self, facts: PipelineFacts) -> OutcomeTable:
        """The outcomes of all sessions before the onset, and of only the affected ones since."""
        table = facts.table(self.lead)
        if not self.cohort:
            return table
        return OutcomeTable([row for row in table.rows if row.began < self.onset or self._in_cohort(row)])

    def _shift(self, number: int, facts: PipelineFacts, counted: Shift | None = None) -> Shift:
        """What was `counted` session by session is kept, since the history may be thinned or too short."""
        series, table = facts.series[number], facts.table(number)
        before, after = table.split(number, self.onset)
        if series.confirmed and (
            before.sessions < min(series.detector.warm_up, series.confirmed.sessions)
            or before.rate > 1.5 * series.confirmed.rate
        ):
            before = series.confirmed  # the history is too short, or has a blip or a slow ramp in it
        if counted and counted.after.sessions > after.sessions:
            after = counted.after
        reason, grader = risen_reason(number, self.onset, table, facts.series)
        check, worse_than = structs.asdict(series.check), series.low_mark.as_scored
        return Shift(**check, reason=reason, grader=grader, worse_than=worse_than, before=before, after=after)

    def _examples(self, table: OutcomeTable, facts: PipelineFacts) -> list[Example]:
        def pick(wanted: int, among: Iterable[tuple[SessionRow, int]], many: int) -> list[Example]:
            found = [row for row, outcome in among if outcome == wanted]
            found.sort(key=lambda row: not facts.is_sampled(row.session_id))
            return [
                Example(
                    row.session_id,
                    row.trace_id,
                    wanted == FAILED,
                    facts.is_sampled(row.session_id),
                    as_datetime(row.began),
                )
                for row in found[:many]
            ]

        rows = list(zip(table.rows, table.column(self.lead), strict=True))
        return pick(FAILED, rows[table.first_since(self.onset) :], _FAILING_EXAMPLES) + pick(PASSED, reversed(rows), 1)
