"""Which series are part of one problem, and at which of them it starts."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from seamwatch.drift.outcome_table import OutcomeTable
from seamwatch.drift.series import Series
from seamwatch.drift.statistics import rise
from seamwatch.graders.carried.grader import CarriedValuesGrader
from seamwatch.graders.registry import traits
from seamwatch.model.incident import Counts
from seamwatch.model.verdict import ABSENCES, WATCHED, Check

_SHIFTED = 5.0
_ASSOCIATED = 3.0
_SATURATED = 0.9
_SAME_STEP, _WITHIN_A_HANDOFF = 0.1, 0.4
_SORT_ALTERED = ("altered", CarriedValuesGrader.name)


def may_merge(one: str, other: str) -> bool:
    """Whether checks of these dimensions can be part of one incident."""
    return one == other or not (traits(one).stands_alone or traits(other).stands_alone)


def explains(
    lead: int, number: int, onset: int, table: OutcomeTable, series: Sequence[Series], *, is_pooled: bool
) -> bool:
    """Whether a series belongs to the lead's incident: it rose at the same onset, in the same sessions or place."""
    ours, other = series[lead], series[number]
    if not may_merge(ours.check.dimension, other.check.dimension):
        return False
    before, after = table.split(number, onset)
    fit = rise(before if before.sessions >= other.detector.warm_up else other.baseline, after)
    if fit < (_SHIFTED / 2 if other.confirmed or is_pooled else _SHIFTED):
        return False
    if is_pooled or (_same_place(ours.check, other.check) and ours.check.field == other.check.field):
        return True
    together, later_by = table.association(lead, number, onset) >= _ASSOCIATED, _later_by(other, ours)
    if together and later_by > -_SAME_STEP:
        return True
    # Where the earlier of the two always fails, no session can show whether the later would without it.
    first = table.split(lead, onset)[1] if later_by >= 0 else after
    if not (together or _same_place(ours.check, other.check) or first.rate >= _SATURATED):
        return False
    best = table.best_step(number, Counts())[1]
    return fit >= best - max(_SHIFTED, best / 4)


def furthest_upstream(
    lead: int, members: list[int], onset: int, table: OutcomeTable, series: Sequence[Series], *, is_paged: bool
) -> list[int]:
    """The members in the order of a session, after the one to head them.

    That is at the earliest agent that fails of itself, among the series that rose by a third as much as the clearest.
    There, what fails sessions goes before what is only watched, and an absence after what went wrong with it.
    """
    splits = {number: table.split(number, onset) for number in members}
    fits = {number: rise(*split) for number, split in splits.items()}
    excess = {number: after.rate - before.rate for number, (before, after) in splits.items()}
    steps = {number: _later_by(series[number], series[lead]) for number in members}
    able = [number for number in members if excess[number] >= excess[max(members, key=fits.__getitem__)] / 3] or [lead]
    able = [number for number in able if not _only_follows(series[number], onset)] or able
    agent = series[min(able, key=lambda number: (round(steps[number], 1), -fits[number]))].check.agent
    own = [number for number in able if series[number].check.agent == agent]
    unnamed = {_replacement(number, onset, table, series) for number in own}
    own = [number for number in own if number not in unnamed]
    reasons = {number: risen_reason(number, onset, table, series)[0] for number in own}
    own = [number for number in own if reasons[number] not in WATCHED] or own
    deeds = [number for number in own if reasons[number] not in ABSENCES]
    explained = [n for n in own if n not in deeds and any(table.association(d, n, onset) >= _ASSOCIATED for d in deeds)]
    ranks = {number: steps[number] + _WITHIN_A_HANDOFF * (number in explained) for number in own}
    there = [number for number in own if ranks[number] - min(ranks.values()) < _SAME_STEP]
    # Of unrelated troubles at one step, the one with the most evidence over all of its checks.
    in_all = Counter[str]()
    for number in able:
        in_all[series[number].check.dimension] += round(fits[number]) * (series[number].check.agent == agent)
    best = max(there, key=lambda number: (in_all[series[number].check.dimension], fits[number]))
    # The heading is what people were paged with, so it moves only for a clearly better one.
    head = lead if is_paged and lead in there and fits[best] < 2 * fits[lead] else best
    return sorted(members, key=lambda number: (number != head, round(steps[number], 1), -fits[number]))


def risen_reason(number: int, onset: int, table: OutcomeTable, series: Sequence[Series]) -> tuple[str | None, str]:
    """With its grader. A missing field is called altered if another value was mostly seen in its place."""
    reason, grader = series[number].reason_numbered(table.reason_that_rose(number, onset))
    return reason if _replacement(number, onset, table, series) is None else "altered", grader


def _replacement(number: int, onset: int, table: OutcomeTable, series: Sequence[Series]) -> int | None:
    """The series that sees a missing field's value altered on the same edge, and knows only its sort, as `money`."""

    def rose(each: int) -> tuple[str | None, str]:
        return series[each].reason_numbered(table.reason_that_rose(each, onset))

    if rose(number)[0] != "missing":
        return None
    check, failed = series[number].check, table.split(number, onset)[1].failed
    for other, candidate in enumerate(series):
        if (
            _same_place(check, candidate.check)
            and check.receiver == candidate.check.receiver
            and rose(other) == _SORT_ALTERED
            and 2 * table.split(other, onset)[1].failed > failed
            and table.association(other, number, onset) >= _ASSOCIATED
        ):
            return other
    return None


def _later_by(one: Series, other: Series) -> float:
    """In handoffs. Sessions that failed both tell best, since an agent may be checked at several points of one."""
    shared = [at - other.failed_at[began][0] for began, (at, _) in one.failed_at.items() if began in other.failed_at]
    return fmean(shared) if shared else one.position - other.position


def _only_follows(series: Series, onset: int) -> bool:
    inherited = [is_inherited for began, (_, is_inherited) in series.failed_at.items() if began >= onset]
    return 2 * sum(inherited) > len(inherited)


def _same_place(one: Check, other: Check) -> bool:
    return (one.dimension, one.agent) == (other.dimension, other.agent)
