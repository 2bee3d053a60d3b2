"""Did one change do harm? The sessions that met it against those that did not, across all checks."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from seamwatch.drift.check_index import CheckIndex
from seamwatch.drift.harm import Compared, compare, evidence
from seamwatch.drift.history import History, SessionRow
from seamwatch.drift.outcome_table import OutcomeTable
from seamwatch.drift.statistics import greatest_rise
from seamwatch.graders.registry import traits
from seamwatch.model.change import Effect

_PROVEN, _SUSPECTED = math.log(100), 0.0
"""The odds of harm over all checks together. A rise that the mix of traffic could explain counts as none."""
_ENOUGH, _BLIPS = 300, 5
"""A trial ends with this many sessions, if it has lasted this many blips."""
_LONGEST = 2_000
"""In rows of the history, which must still hold its controls."""
_CONTROLS, _FEWEST, _FEWEST_FAILURES = 300, 10, 3
_QUIET = 0.15
"""A check that normally fails more often would drown those that it was pooled with."""
_MOST_HIDDEN = 0.5
"""A change that may be spoiling most sessions is not called harmless, though they all came within one blip."""
_AT_HOME = 2 / 3
"""The share of the suspicion that falls on the changed agent's own checks."""


class Watched(NamedTuple):
    """What a trial reads of its pipeline."""

    history: History
    checks: CheckIndex
    explained: Mapping[int, int]
    """The series that are part of an open incident, each with its onset."""
    blip: int


class Trial(Struct, kw_only=True):
    """A rollout is tried on the sessions that met its version, and any other change on all that began after it."""

    agent: str | None
    since: int
    part: int = 0
    versions: list[int] = []
    first_row: int = 0
    sessions: int = 0
    effect: Effect | None = None
    """Set when it ends."""

    def is_exposed(self, row: SessionRow) -> bool:
        return row.versions.get(self.part) in self.versions if self.versions else row.began >= self.since

    def is_over(self, now: int, watched: Watched) -> bool:
        is_long_enough = self.sessions >= _ENOUGH and now - self.since >= _BLIPS * watched.blip
        return is_long_enough or watched.history.added - self.first_row >= _LONGEST

    def harm(self, failed: Collection[int], watched: Watched) -> list[Compared]:
        """After a session that failed these series: those that prove harm together, the clearest first, or none."""
        reached = self._reached(watched)
        if set(failed).isdisjoint(reached):
            return []
        return self._risen(reached, failed, self.sides(watched.history), watched, _PROVEN)

    def so_far(self, sides: tuple[OutcomeTable, OutcomeTable], watched: Watched) -> Effect:
        """What can be said while no incident is put down to it. A rise with another cause is left out."""
        exposed, controls = sides
        series, sessions = watched.checks.series, len(exposed.rows)
        reached = [number for number in self._reached(watched) if series[number].since <= self.since]
        counts = ((controls.counts(number), exposed.counts(number)) for number in reached)
        hidden = [
            greatest_rise(before, after) * after.sessions / sessions
            for before, after in counts
            if before.sessions >= _FEWEST and after.sessions
        ]
        effect = Effect(verdict="too_few", sessions=sessions, controls=len(controls.rows))
        if risen := self._risen(reached, reached, sides, watched, _SUSPECTED):
            effect.verdict, effect.check = "suspected", series[risen[0].numbers[0]].check
        elif (worse := next(self._made_worse(sides, watched), None)) is not None:
            effect.verdict, effect.check = "suspected", series[worse].check
        elif sessions >= _FEWEST and hidden and max(hidden) <= _MOST_HIDDEN:
            effect.left_out = len(watched.checks.downstream(self.agent)) - len(reached)
            effect.verdict, effect.could_hide = "no_harm_seen", round(max(0.0, *hidden), 3)
        return effect

    def _made_worse(self, sides: tuple[OutcomeTable, OutcomeTable], watched: Watched) -> Iterator[int]:
        """The series that were part of an incident before the change, and have failed more since."""
        for number in watched.checks.downstream(self.agent):
            if (onset := watched.explained.get(number, self.since)) < self.since:
                during = OutcomeTable([row for row in sides[1].rows if row.began >= onset])
                if evidence(during.counts(number), sides[0].counts(number)) >= _PROVEN:
                    yield number

    def _risen(
        self,
        reached: list[int],
        among: Collection[int],
        sides: tuple[OutcomeTable, OutcomeTable],
        watched: Watched,
        odds: float,
    ) -> list[Compared]:
        (exposed, controls), series = sides, watched.checks.series
        wanted = set(among)
        for group, weight in _groups(reached, self.agent, controls, watched.checks):
            if wanted.isdisjoint(group) or (after := exposed.counts(*group)).failed < _FEWEST_FAILURES:
                continue
            needed = odds - math.log(weight)
            # The first test is the cheaper.
            is_raised = evidence(controls.counts(*group), after) >= needed
            if is_raised and compare(group, exposed, controls, series, watched.blip).for_harm >= needed:
                each = (compare([number], exposed, controls, series, watched.blip) for number in group)
                risen = [one for one in each if one.exposed.rate > one.controls.rate]
                return sorted(risen, key=lambda one: -one.in_all)
        return []

    def _reached(self, watched: Watched) -> list[int]:
        series = watched.checks.series
        return [
            number
            for number in watched.checks.downstream(self.agent)
            if not (series[number].confirmed or number in watched.explained or series[number].tolerated == 1)
        ]

    def sides(self, history: History) -> tuple[OutcomeTable, OutcomeTable]:
        """The sessions with the change, and their controls."""
        exposed, others = [], []
        for row in history.rows.values():
            if self.is_exposed(row):
                exposed.append(row)
            elif self._is_control(row):
                others.append(row)
        segments = {row.segment for row in exposed}
        return OutcomeTable(exposed), OutcomeTable([row for row in others if row.segment in segments][-_CONTROLS:])

    def _is_control(self, row: SessionRow) -> bool:
        """A later version of the part is none, since it may have kept the change."""
        if not self.versions:
            return True
        return self.part in row.versions and (row.began < self.since or row.versions[self.part] < self.versions[0])


def _groups(
    numbers: list[int], changed: str | None, controls: OutcomeTable, checks: CheckIndex
) -> Iterator[tuple[list[int], float]]:
    """Each check alone, an agent's checks of one name, and all of an agent's, each with its share of the suspicion.

    A fault that is spread thinly over several edges or checks shows only in their sum.
    """
    by_name, by_agent = defaultdict(list), defaultdict(list)
    for number in numbers:
        series, before = checks.series[number], controls.counts(number)
        is_settled = before.sessions >= _FEWEST and series.since <= controls.rows[0].time and not series.tolerated
        if is_settled and before.rate <= _QUIET and not traits(series.check.dimension).stands_alone:
            by_name[series.check.agent, series.check.dimension, series.check.field].append(number)
            by_agent[series.check.agent].append(number)
    pools = [[group for group in groups.values() if len(group) > 1] for groups in (by_name, by_agent)]
    for groups in ([[number] for number in numbers], *pools):
        own = [group for group in groups if changed and checks.series[group[0]].check.agent == changed]
        for group in groups:
            share = (1 - _AT_HOME * bool(own)) / len(groups) + (_AT_HOME / len(own) if group in own else 0)
            yield group, share / 3
