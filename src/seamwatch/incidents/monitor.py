"""Watching one pipeline's verdicts for lasting rises in failures."""

from collections import Counter

from msgspec import Struct, field, structs

from seamwatch.causes.ledger import Ledger
from seamwatch.causes.tool_values import ToolValues
from seamwatch.causes.trial import Watched
from seamwatch.config.rules import Rules
from seamwatch.drift.check_index import CheckIndex
from seamwatch.drift.confirmation import slice_of
from seamwatch.drift.dating import Dating
from seamwatch.drift.handoff_watch import HandoffWatch
from seamwatch.drift.history import Failures, History, SessionRow
from seamwatch.drift.series import FalseAlarmBudget, SessionContext
from seamwatch.drift.span_clock import SpanClock
from seamwatch.incidents.context import IncidentContext
from seamwatch.incidents.open_incident import PipelineFacts
from seamwatch.incidents.tracker import IncidentTracker
from seamwatch.incidents.trials import Trials
from seamwatch.incidents.turnover import Turnover
from seamwatch.model.change import Change, Fingerprint, Posted
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Counts, Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.model.status import Uncounted
from seamwatch.model.verdict import Check, Verdict
from seamwatch.primitives.room import Door, Room, is_roomy

_MAX_PATIENCE = 30 * 60 * SECOND
_AHEAD = 86_400 * SECOND
"""A session this far in the future has a wrong date, and must not block those behind it."""
_GAPS = 200
_ROLLOUTS = 64


class Monitor(Struct):
    """Feeds a pipeline's verdicts to its series, history, ledger and incidents.

    A series counts a session once, so each session is held back for as long as further turns usually take to come.
    """

    key: PipelineKey
    checks: CheckIndex = field(default_factory=CheckIndex, name="roster")
    ledger: Ledger = field(default_factory=Ledger)
    values: ToolValues = field(default_factory=ToolValues)
    history: History = field(default_factory=History)
    tracker: IncidentTracker = field(default_factory=IncidentTracker, name="docket")
    clock: SpanClock = field(default_factory=SpanClock, name="pace")
    gaps: list[int] = []
    """For each recent turn, how long after the session's previous one it came. Empty while every turn is a first."""
    held: dict[str, tuple[SessionRow, Failures]] = {}
    """The sessions held back, by id: each one's row, and by series whether it has failed so far."""
    judged: History = field(default_factory=History)
    """The sessions that the judge has read. They are too few, and may come too late, to be found in `history`."""
    judged_series: list[int] = []
    rollouts: list[int] = []
    """The ids of the latest versions that were rolled out."""
    dating: Dating = field(default_factory=Dating)
    trials: Trials = field(default_factory=Trials)
    handoffs: HandoffWatch = field(default_factory=HandoffWatch)
    uncounted: Uncounted = field(default_factory=Uncounted)
    room: Room = field(default_factory=Room)
    """For all of the pipeline's tables, its graders' included."""

    @property
    def incidents(self) -> list[Incident]:
        incidents = [*self.tracker.resolved, *(ongoing.incident for ongoing in self.tracker.open)]
        return sorted(incidents, key=lambda incident: incident.detected_at)

    def checks_of_incidents(self) -> set[Check]:
        """With those that have resolved, which can still be reviewed."""
        return {shift.check for incident in self.incidents for shift in incident.shifts}

    def door(self, session_id: str, time: int, limit_hits: Counter[str]) -> Door:
        return Door(self.room, limit_hits, (self.clock.now or time) // SECOND, session_id)

    def identify(self, grading: Grading, context: IncidentContext) -> dict[int, int]:
        """By part, the versions that a turn met. For each grading in order of arrival, before `add`."""
        turnover, limits = self._turnover(grading.session_id, grading.end, context), context.rules.limits
        met = grading.fingerprints + self.values.fingerprints(grading.readings, turnover.door)
        if not is_roomy(self.ledger.parts, limits.parts_per_pipeline, len(met)):
            met = [fingerprint for fingerprint in met if turnover.has_part(fingerprint.part)]
        return self.ledger.identify(met, limits, context.limit_hits)

    def changes(self, incidents: list[Incident], rules: Rules) -> list[Change]:
        return self.trials.with_effects(self.ledger, incidents, self._watched(rules))

    def post(self, posted: Posted) -> None:
        self.ledger.post(posted)
        self.trials.begin(self.ledger, self.rollouts, self.history)
        for ongoing in self.tracker.open:
            ongoing.next_review = ongoing.age

    def dated(self, grading: Grading, rules: Rules) -> Grading:
        """With its times put right, and marked if it is old. For each grading in order of arrival, before `add`."""
        is_known = grading.session_id in self.held or grading.session_id in self.history.rows
        return self.dating.dated(grading, self.clock, int(rules.sessions.lateness * SECOND), is_known=is_known)

    def add(
        self,
        grading: Grading,
        verdicts: list[Verdict],
        versions: dict[int, int],
        context: IncidentContext,
        published: list[Verdict] | None = None,
    ) -> None:
        """Rates are those of the graders' own `verdicts`. An agent is blamed only for what is `published` as failed."""
        if grading.is_old:
            self.uncounted.old += grading.gap is None
            return
        self._keep_time(grading)
        turnover = self._turnover(grading.session_id, grading.end, context)
        turn = self.checks.row(grading, published or verdicts, versions, turnover)
        turn.began, turn.time = self.clock.believable(turn.began), self.clock.believable(turn.time)
        failures = self.checks.failures(verdicts, turn.began, turnover)
        self.checks.keep_quotes(turn, verdicts)
        if grading.gap is None or turn.session_id in self.held:
            self._hold(turn, failures)
            self._release(context, turn.session_id if grading.final else None)
            return
        if failures:
            self.clock.note_late(turn.time)
        if row := self.history.reopen(turn.session_id):
            fresh = {number: failed for number, failed in failures.items() if not row.outcome(number)}
            unmet = {part: version for part, version in versions.items() if part not in row.versions}
            row.absorb(turn)
            self._count(row, fresh, unmet, context, is_new=False)
        elif failures and self.history.starts_after(turn.time):
            self.uncounted.late += 1

    def row_of(self, grading: Grading, met: list[Fingerprint], context: IncidentContext) -> SessionRow:
        """A copy of an ended session's row or, if the history no longer has it, a row with its versions alone."""
        if row := self.history.rows.get(grading.session_id):
            return structs.replace(row, efforts=dict(row.efforts))
        turnover = self._turnover(grading.session_id, grading.end, context)
        row = self.checks.row(grading, [], self.ledger.recognise(met), turnover)
        row.began, row.time = self.clock.believable(row.began), self.clock.believable(row.time)
        return row

    def add_judged(self, row: SessionRow, verdicts: list[Verdict], context: IncidentContext) -> None:
        """Count the judge's verdicts on a session that `row_of` gave."""
        # A session from before an incident resolved would open it again.
        closed = self.tracker.closed_since(row.time)
        verdicts = [verdict for verdict in verdicts if verdict.check not in closed]
        turnover = self._turnover(row.session_id, row.time, context)
        if not (fresh := self.checks.failures(verdicts, row.began, turnover, with_coverage=False)):
            return
        self.checks.keep_quotes(row, verdicts)
        self.judged_series += [number for number in fresh if number not in self.judged_series]
        if (own := self.history.reopen(row.session_id)) and own.began == row.began:
            own.answer(fresh)
        self.judged.add(row, 0, 0)
        self._count(row, fresh, {}, context, is_new=False)

    def await_judge(self) -> None:
        """A check whose question is under way is still being asked, so its incident does not lapse."""
        for ongoing in self.tracker.open:
            if ongoing.lead in self.judged_series:
                ongoing.without_lead = 0

    def confirm(self, risen: list[int], baseline: Counts, row: SessionRow, context: IncidentContext) -> None:
        """Take a rise as confirmed by another test than the series' own. The clearest is first, with `baseline`."""
        if not (series := self.checks.series[risen[0]]).confirmed:
            series.confirm(baseline)
        self.tracker.confirm(self.key, risen, row, self.clock.not_before(row.time), self.facts(context), context)

    def _turnover(self, session_id: str, time: int, context: IncidentContext) -> Turnover:
        return Turnover(self, self.door(session_id, time, context.limit_hits), context.rules.limits, context.reviewed)

    def _watched(self, rules: Rules) -> Watched:
        explained = {n: ongoing.onset for ongoing in self.tracker.open for n in (*ongoing.members, *ongoing.pooled)}
        return Watched(self.history, self.checks, explained, int(rules.learning.blip * SECOND))

    def facts(self, context: IncidentContext) -> PipelineFacts:
        return PipelineFacts(
            self.checks, self.history, self.ledger, context.is_sampled, self.judged, self.judged_series
        )

    def _keep_time(self, grading: Grading) -> None:
        if grading.efforts or grading.gap is None:
            self.clock.observe(grading.end, is_new_session=grading.gap is None)
            if grading.gap or any(self.gaps):
                self.gaps = [*(self.gaps or [0] * min(self.clock.sessions, _GAPS)), grading.gap or 0][-_GAPS:]

    def _hold(self, turn: SessionRow, failures: Failures) -> None:
        row, so_far = self.held[turn.session_id] = self.held.pop(turn.session_id, (turn, failures))
        if row is not turn:
            if any(failures.values()) and not any(so_far.values()):
                row.trace_id = turn.trace_id
            row.time = turn.time
            row.absorb(turn)
            so_far |= {number: failed or so_far.get(number, False) for number, failed in failures.items()}

    def _release(self, context: IncidentContext, ended: str | None) -> None:
        patience = min(sorted(self.gaps)[len(self.gaps) * 19 // 20], _MAX_PATIENCE) if self.gaps else 0
        while self.held:
            row, failures = self.held[ended] if ended in self.held else next(iter(self.held.values()))
            is_due = not patience or row.session_id == ended or not -_AHEAD < self.clock.now - row.time < patience
            if not is_due and len(self.held) <= context.rules.limits.waiting_records:
                return
            if not is_due:
                context.limit_hits["waiting_records"] += 1
            del self.held[row.session_id]
            reach = self.clock.reach(int(context.rules.sessions.lateness * SECOND))
            self.history.add(row, self.clock.per_second, self.clock.sessions, reach)
            self._count(row, failures | self._watch_handoffs(row), row.versions, context, is_new=True)

    def _watch_handoffs(self, row: SessionRow) -> Failures:
        watch, checks = self.handoffs, self.checks
        had_stopped = watch.has_stopped
        is_known = not row.hops and any(checks.agents[agent] in edge for agent in row.efforts for edge in checks.edges)
        watch.count(row.began, has_handoffs=bool(row.hops), has_known_agent=is_known)
        if not watch.linked:
            return {}
        failures = checks.failures([watch.verdict], row.began, None)
        if watch.has_stopped and not had_stopped:
            # Only now is it plain that the whole run was a failure.
            for earlier in self.history.since(watch.run_began):
                if earlier.began > watch.run_began and not earlier.hops and self.history.reopen(earlier.session_id):
                    earlier.answer(failures)
        return failures

    def _count(
        self, row: SessionRow, fresh: Failures, versions: dict[int, int], context: IncidentContext, is_new: bool
    ) -> None:
        """Count a session. `fresh` and `versions` are those of its outcomes and versions that are not yet counted."""
        row.answer(fresh)
        self._meet(row, versions)
        series, facts = self.checks.series, self.facts(context)
        now = self.clock.not_before(row.time)
        self.tracker.follow(row, fresh, is_new, facts, context)
        time, budget = min(row.time, self.clock.now), FalseAlarmBudget.of(self.clock.per_second * 3_600, len(series))
        met, learning = set(row.versions.values()), context.rules.learning
        session = SessionContext(time, slice_of(time, context.blip), met, budget, learning)
        for number, failed in fresh.items():
            if series[number].update(bool(failed), session):
                self.tracker.confirm(self.key, [number], row, now, facts, context)
        if self.trials.running and self.history.rows.get(row.session_id) is row:
            failing = [number for number, failed in fresh.items() if failed]
            if harm := self.trials.follow(row, failing, is_new, self._watched(context.rules)):
                self.confirm([each.numbers[0] for each in harm], harm[0].controls, row, context)

    def _meet(self, row: SessionRow, versions: dict[int, int]) -> None:
        """Count the session's versions, and begin to test each change that this brings to light."""
        if (renamed := self.ledger.renamed(versions, row.began)) is not versions:
            row.versions = row.versions | renamed
        for arrival in (arrivals := self.ledger.count(renamed, row.began)):
            version = arrival.version
            if arrival.was is not None:
                row.versions = row.versions | {arrival.part: version.ids[0]}
                self.history.rename(arrival.part, arrival.was, version.ids[0], version.first_seen)
            for ongoing in self.tracker.open:
                ongoing.meet(arrival)
            if arrival.is_rollout:
                self.rollouts = [*self.rollouts, version.ids[0]][-_ROLLOUTS:]
                for number in self.checks.downstream(arrival.agent):
                    self.checks.series[number].meet(version.ids[0], row.time)
        if arrivals:
            self.trials.begin(self.ledger, self.rollouts, self.history)
