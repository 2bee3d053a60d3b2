"""The evidence that sessions which met a change fail more often than those that did not."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from seamwatch.drift.outcome_table import OutcomeTable
from seamwatch.drift.series import Series
from seamwatch.drift.statistics import MARGIN, TOLERANCE, log_mean_exp
from seamwatch.model.incident import Counts

_HARMS = (0.2, 0.4, 0.7)
"""The shares of sound sessions that a harmful change may spoil."""
_RATES = [math.sin(math.pi / 2 * (step + 0.5) / 40) ** 2 for step in range(40)]
"""Failure rates, spaced as Jeffreys' prior has them."""


class Compared(NamedTuple):
    """How often the sessions with and without a change failed any of some series."""

    numbers: list[int]
    controls: Counts
    exposed: Counts
    for_harm: float
    """With the worst stretch of a blip's length left out."""
    in_all: float


def compare(
    numbers: list[int], exposed: OutcomeTable, controls: OutcomeTable, series: Sequence[Series], blip: int
) -> Compared:
    since = max(series[number].since for number in numbers)
    tolerated = max(series[number].tolerated for number in numbers)
    earlier, later = (
        [(row.time, failed) for row, failed in zip(*table.asked(*numbers), strict=True) if row.time >= since]
        for table in (controls, exposed)
    )
    before, after = (Counts(len(side), sum(failed for _, failed in side)) for side in (earlier, later))
    lasting = after - _worst_stretch(sorted(later), blip)
    return Compared(numbers, before, after, evidence(before, lasting, tolerated), evidence(before, after, tolerated))


def _worst_stretch(outcomes: list[tuple[int, bool]], blip: int) -> Counts:
    times, failures = [time for time, _ in outcomes], [0, *accumulate(failed for _, failed in outcomes)]
    ends = ((at, bisect_right(times, time + blip)) for at, (time, failed) in enumerate(outcomes) if failed)
    stretches = (Counts(end - at, failures[end] - failures[at]) for at, end in ends)
    return max(stretches, key=lambda stretch: (stretch.failed, -stretch.sessions), default=Counts())


@lru_cache(maxsize=1_024)
def evidence(controls: Counts, exposed: Counts, tolerated: float = 0.0) -> float:
    """The log Bayes factor of harm against none. It averages over the usual rate, so few controls prove little."""
    unchanged, harmed = [], []
    for usual in _RATES:
        weight = _log_likelihood(controls, usual)
        acceptable = max(min(usual * TOLERANCE, (1 + usual) / 2), usual + MARGIN * (1 - usual), min(tolerated, 0.99))
        unchanged.append(weight + _log_likelihood(exposed, acceptable))
        harmed += [weight + _log_likelihood(exposed, acceptable + (1 - acceptable) * harm) for harm in _HARMS]
    return log_mean_exp(harmed) - log_mean_exp(unchanged)


def _log_likelihood(counts: Counts, rate: float) -> float:
    return counts.failed * math.log(rate) + counts.passed * math.log1p(-rate)
