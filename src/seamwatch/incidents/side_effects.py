"""What else moved at an incident's onset: latency, tokens, the call graph and error rates."""

from collections.abc import Collection, Iterator
from statistics import median
from typing import Literal

from seamwatch.drift.check_index import CheckIndex
from seamwatch.drift.outcome_table import OutcomeTable
from seamwatch.drift.statistics import rise
from seamwatch.graders.registry import traits
from seamwatch.insights.call_graph import edge_shares
from seamwatch.model.incident import Counts, SideEffect

_CLEARLY = 8.0
_MUCH = 1.25
_MOST = 10
_EFFORTS: tuple[Literal["seconds", "tokens"], ...] = ("seconds", "tokens")


def context(table: OutcomeTable, onset: int, checks: CheckIndex, members: Collection[int]) -> list[SideEffect]:
    at = table.first_since(onset)
    before, after = table.rows[:at], table.rows[at:]
    found = [
        SideEffect(measure="edge_share", subject=f"{e.sender} → {e.receiver}", before=e.earlier or 0, after=e.share)
        for e in edge_shares(before, after, checks.edges)
        if e.drift
    ]
    for number, series in enumerate(checks.series):
        if traits(series.check.dimension).repeats_spans and number not in members:
            was, now = table.split(number, onset)
            if rise(was, now) >= _CLEARLY:
                subject = " ".join(filter(None, (series.check.receiver, series.check.field)))
                found.append(SideEffect(measure="error_rate", subject=subject, before=was.rate, after=now.rate))
    efforts = [[row.efforts for row in rows] for rows in (before, after)]
    for agent, name in enumerate(checks.agents):
        found += _efforts(name, *([each[agent] for each in side if agent in each] for side in efforts))
    return found[:_MOST]


def _efforts(agent: str, before: list[tuple[float, int]], after: list[tuple[float, int]]) -> Iterator[SideEffect]:
    """The agent's seconds or tokens, if they moved. By Mood's median test, which a few outliers cannot sway."""
    for at, measure in enumerate(_EFFORTS if before and after else ()):
        was, now = [effort[at] for effort in before], [effort[at] for effort in after]
        usual, latest = median(was), median(now)
        if max(usual, latest) > _MUCH * min(usual, latest):
            middle = (usual + latest) / 2
            above = [Counts(len(values), sum(value > middle for value in values)) for values in (was, now)]
            if max(rise(*above), rise(*reversed(above))) >= _CLEARLY:
                yield SideEffect(measure=measure, subject=agent, before=round(usual, 3), after=round(latest, 3))
