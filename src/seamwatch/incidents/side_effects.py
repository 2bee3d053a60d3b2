"""What else moved with a change or at an incident's onset: latency, tokens, the call graph and error rates."""

from collections.abc import Collection, Iterator
from statistics import median
from typing import Literal

from seamwatch.drift.check_index import CheckIndex
from seamwatch.drift.outcome_table import OutcomeTable
from seamwatch.drift.statistics import rise
from seamwatch.graders.registry import traits
from seamwatch.insights.call_graph import edge_shares
from seamwatch.model.change import SideEffect
from seamwatch.model.incident import Counts
from seamwatch.wording.sentences import subject

_CLEARLY = 8.0
_MUCH = 1.25
_MOST = 10
_EFFORTS: tuple[Literal["seconds", "tokens"], ...] = ("seconds", "tokens")


def context(table: OutcomeTable, onset: int, checks: CheckIndex, members: Collection[int]) -> list[SideEffect]:
    at = table.first_since(onset)
    return _moved(OutcomeTable(table.rows[:at]), OutcomeTable(table.rows[at:]), checks, members)[:_MOST]


def moved_with_a_change(exposed: OutcomeTable, controls: OutcomeTable, checks: CheckIndex) -> list[SideEffect]:
    """Checks that got clearly better or worse come first."""
    found = []
    for number, series in enumerate(checks.series):
        was, now = controls.counts(number), exposed.counts(number)
        is_clear = was.sessions and now.sessions and max(rise(was, now), rise(now, was)) >= _CLEARLY
        if is_clear and not traits(series.check.dimension).repeats_spans:
            rates = {"before": round(was.rate, 4), "after": round(now.rate, 4)}
            found.append(SideEffect(measure="failure_rate", subject=subject(series.check), **rates))
    return [*found[:_MOST], *_moved(controls, exposed, checks, ())[:_MOST]] if exposed.rows and controls.rows else []


def _moved(
    earlier: OutcomeTable, later: OutcomeTable, checks: CheckIndex, members: Collection[int]
) -> list[SideEffect]:
    before, after = earlier.rows, later.rows
    found = [
        SideEffect(measure="edge_share", subject=f"{e.sender} → {e.receiver}", before=e.earlier or 0, after=e.share)
        for e in edge_shares(before, after, checks.edges)
        if e.drift
    ]
    for number, series in enumerate(checks.series):
        if traits(series.check.dimension).repeats_spans and number not in members:
            was, now = earlier.counts(number), later.counts(number)
            if rise(was, now) >= _CLEARLY:
                name = " ".join(filter(None, (series.check.receiver, series.check.field)))
                found.append(SideEffect(measure="error_rate", subject=name, before=was.rate, after=now.rate))
    efforts = [[row.efforts for row in rows] for rows in (before, after)]
    for agent, name in enumerate(checks.agents):
        found += _efforts(name, *([each[agent] for each in side if agent in each] for side in efforts))
    return found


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
