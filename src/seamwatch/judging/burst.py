"""The sequential test of one change, on the sessions that the judge has read."""

import math
from collections import defaultdict
from typing import NamedTuple

from msgspec import Struct

from seamwatch.drift.check_index import CheckIndex
from seamwatch.drift.harm import compare
from seamwatch.drift.history import SessionRow
from seamwatch.drift.outcome_table import OutcomeTable
from seamwatch.drift.statistics import log_mean_exp
from seamwatch.model.incident import Counts
from seamwatch.model.judge import BurstStatus
from seamwatch.model.span import SECOND

_HARMFUL = math.log(100)
"""A harmless change reaches these odds once in a hundred at most, however often the test looks."""
_CLEARED = math.log(1 / 50)
_MOST, _AT_ONCE, _BY_FILE = 100, 20, 40
"""How many sessions a test may take; how many may await an answer; and how many it takes if none can be awaited."""
_PER_BLIP = 4
_CONTROLS = 300
_PATIENCE = 14 * 86_400 * SECOND


class Harm(NamedTuple):
    series: int
    baseline: Counts


class Burst(Struct):
    """A rollout is tested on the sessions that met its version, and any other change on all that began after it."""

    status: BurstStatus
    agent: str | None
    since: int
    name: str
    risen: list[int]
    """The series whose rise was confirmed before it began."""
    part: int = 0
    versions: list[int] = []
    sessions: list[str] = []
    """Those that it has been given."""
    latest: int = 0

    def takes(self, row: SessionRow, *, is_by_file: bool) -> bool:
        """Whether the session counts towards it. With files, no answer may change which questions are asked."""
        if self.status.state == "open" and row.time - self.since > _PATIENCE:
            self.status.state = "undecided"
        has_room = self.status.asked < _BY_FILE if is_by_file else self.status.state == "open"
        return has_room and self.status.asked < _MOST and self._is_exposed(row)

    def is_ready(self, now: int, blip: int, *, is_by_file: bool) -> bool:
        """It is spread out, since what is over within a blip proves nothing."""
        is_held_up = not is_by_file and self.status.asked - self.status.answered >= _AT_ONCE
        return not is_held_up and abs(now - self.latest) >= blip // _PER_BLIP

    def add(self, row: SessionRow) -> None:
        self.sessions.append(row.session_id)
        self.status.asked, self.latest = self.status.asked + 1, row.time

    def weigh(self, rows: dict[str, SessionRow], checks: CheckIndex, judged: list[int], blip: int) -> Harm | None:
        """Update its state after an answer. `judged` are the judge's series, of which it gives the one to confirm."""
        exposed = [rows[name] for name in self.sessions if name in rows]
        if self.status.state == "harmful" or not self.status.answered:
            return None
        segments = {row.segment for row in exposed}
        controls = [row for row in rows.values() if row.segment in segments and self._is_control(row)][-_CONTROLS:]
        sides = OutcomeTable(exposed), OutcomeTable(controls)
        weighed = [compare(group, *sides, checks.series, blip) for group in self._groups(checks, judged)]
        weighed = [each for each in weighed if each.exposed.sessions]
        if weighed and log_mean_exp([each.for_harm for each in weighed]) >= _HARMFUL:
            self.status.state = "harmful"
            group = max(weighed, key=lambda each: each.for_harm).numbers
            worst = max((w for w in weighed if len(w.numbers) == 1 and w.numbers[0] in group), key=lambda w: w.in_all)
            return Harm(worst.numbers[0], worst.controls)
        # A check that few sessions are asked could never be cleared.
        common = [each.in_all for each in weighed if 2 * each.exposed.sessions > len(exposed)]
        if common and max(common) <= _CLEARED:
            self.status.state = "cleared"
        elif self.status.answered >= _MOST or (self.status.state == "cleared" and common):
            self.status.state = "undecided"
        return None

    def _is_exposed(self, row: SessionRow) -> bool:
        return row.versions.get(self.part) in self.versions if self.versions else row.began >= self.since

    def _is_control(self, row: SessionRow) -> bool:
        return not self._is_exposed(row) and (not self.versions or self.part in row.versions)

    def _groups(self, checks: CheckIndex, judged: list[int]) -> list[list[int]]:
        """Each check that the change could affect, and each agent's together: one fault goes by several names."""
        by_agent = defaultdict(list)
        for number in judged:
            series = checks.series[number]
            is_reached = self.agent is None or self.agent in checks.upstream(series.check)
            if is_reached and number not in self.risen and series.tolerated < 1:
                by_agent[series.check.agent].append(number)
        return [[n] for own in by_agent.values() for n in own] + [own for own in by_agent.values() if len(own) > 1]
