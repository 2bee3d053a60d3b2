"""Watching one pipeline's verdicts for lasting drops."""

from msgspec import Struct, field

from seamwatch.causes.ledger import Ledger
from seamwatch.causes.tool_values import ToolValues
from seamwatch.drift.check_index import Roster
from seamwatch.drift.confirmation import slice_of
from seamwatch.drift.history import History, Row
from seamwatch.drift.series import Budget, Occasion
from seamwatch.drift.span_clock import Pace
from seamwatch.incidents.environment import Tools
from seamwatch.incidents.open_incident import Records
from seamwatch.incidents.tracker import Docket
from seamwatch.model.change import Posted
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Counts, Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.model.verdict import Check, Verdict

_MAX_PATIENCE = 30 * 60 * SECOND
_AHEAD = 86_400 * SECOND
"""A session this far in the future has a wrong date, and must not block those behind it."""
_GAPS = 200


class Watch(Struct):
    """A series counts a session once. The session is held for as long as further turns usually take to come."""

    key: PipelineKey
    roster: Roster = field(default_factory=Roster)
    ledger: Ledger = field(default_factory=Ledger)
    values: ToolValues = field(default_factory=ToolValues)
    history: History = field(default_factory=History)
    docket: Docket = field(default_factory=Docket)
    pace: Pace = field(default_factory=Pace)
    gaps: list[int] = []
    """For each recent turn, how long after the session's previous one it came. Empty while every turn is a first."""
    held: dict[str, tuple[Row, dict[int, bool]]] = {}
    """By session id: its row, and by series whether it has failed so far."""

    @property
    def incidents(self) -> list[Incident]:
        incidents = [*self.docket.resolved, *(case.incident for case in self.docket.cases)]
        return sorted(incidents, key=lambda incident: incident.detected_at)

    def post(self, posted: Posted) -> None:
        self.ledger.post(posted)
        for case in self.docket.cases:
            case.next_review = case.age

    def dismiss(self, incident: Incident, tools: Tools) -> tuple[Incident, dict[Check, Counts]]:
        """The incident as resolved and, if it was open until now, the level that each of its checks had reached."""
        if not (case := next((case for case in self.docket.cases if case.incident.id == incident.id), None)):
            return incident, {}
        records = Records(self.roster, self.history, self.ledger, tools.is_sampled)
        levels = self.docket.dismiss(case, self.pace.not_before(self.pace.now), records, tools)
        return self.docket.resolved[-1], levels

    def add(self, grading: Grading, verdicts: list[Verdict], versions: dict[int, int], tools: Tools) -> None:
        self._keep_time(grading)
        turn = self.roster.row(grading, verdicts, versions, tools.rules.limits)
        turn.began, turn.time = self.pace.believable(turn.began), self.pace.believable(turn.time)
        failures = self.roster.failures(verdicts, tools.rules.limits, tools.limit_hits)
        if grading.gap is None or turn.session_id in self.held:
            self._hold(turn, failures)
            self._release(tools, turn.session_id if grading.final else None)
        elif row := self.history.reopen(turn.session_id):
            fresh = {number: failed for number, failed in failures.items() if not row.outcome(number)}
            unmet = {part: version for part, version in versions.items() if part not in row.versions}
            row.absorb(turn)
            self._count(row, fresh, unmet, tools, is_new=False)

    def _keep_time(self, grading: Grading) -> None:
        if grading.efforts or grading.gap is None:
            self.pace.observe(grading.end, is_new_session=grading.gap is None)
            if grading.gap or any(self.gaps):
                self.gaps = [*(self.gaps or [0] * min(self.pace.sessions, _GAPS)), grading.gap or 0][-_GAPS:]

    def _hold(self, turn: Row, failures: dict[int, bool]) -> None:
        row, so_far = self.held[turn.session_id] = self.held.pop(turn.session_id, (turn, failures))
        if row is not turn:
            if any(failures.values()) and not any(so_far.values()):
                row.trace_id = turn.trace_id
            row.time = turn.time
            row.absorb(turn)
            so_far |= {number: failed or so_far.get(number, False) for number, failed in failures.items()}

    def _release(self, tools: Tools, ended: str | None) -> None:
        patience = min(sorted(self.gaps)[len(self.gaps) * 19 // 20], _MAX_PATIENCE) if self.gaps else 0
        while self.held:
            row, failures = self.held[ended] if ended in self.held else next(iter(self.held.values()))
            is_due = not patience or row.session_id == ended or not -_AHEAD < self.pace.now - row.time < patience
            if not is_due and len(self.held) <= tools.rules.limits.waiting_records:
                return
            del self.held[row.session_id]
            self.history.add(row, self.pace.per_second, self.pace.sessions)
            self._count(row, failures, row.versions, tools, is_new=True)

    def _count(self, row: Row, fresh: dict[int, bool], versions: dict[int, int], tools: Tools, is_new: bool) -> None:
        """`fresh` and `versions` are what has not been counted yet of the row's session."""
        row.answer(fresh)
        series = self.roster.series
        for version, agent in self.ledger.count(versions, row.began):
            for each in self.roster.downstream(agent):
                each.meet(version, row.time)
        records = Records(self.roster, self.history, self.ledger, tools.is_sampled)
        self.docket.follow(row, fresh, is_new, records, tools)
        time, budget = min(row.time, self.pace.now), Budget.of(self.pace.per_second * 3_600, len(series))
        occasion = Occasion(time, slice_of(time, tools.blip), set(row.versions.values()), budget)
        for number, failed in fresh.items():
            if series[number].update(failed, occasion):
                self.docket.confirm(self.key, number, row, self.pace.not_before(row.time), records, tools)
