"""Exact tests for a rise in failures, and intervals for a change in pass rate."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from seamwatch.model.incident import Counts

ALPHA = 0.01
"""The highest chance, over all its checks, that an unchanged pipeline fails the comparison."""

_RESAMPLES = 2_000

Stratum = tuple[Counts, Counts]
"""The baseline's and the candidate's runs of one case, or all those of no shared case."""


class Test(NamedTuple):
    """The result of `exact_test`."""

    p_value: float
    least: float
    """The smallest p-value that this many runs and failures could have given."""


def exact_test(strata: Iterable[Stratum]) -> Test:
    """Could so many of the failures be the candidate's by chance, if within each stratum any run might have had them?

    With one stratum this is Fisher's test, and with one run a side in each it is McNemar's, both one-sided.
    """
    chances, observed = np.ones(1), 0
    for baseline, candidate in strata:
        both = baseline + candidate
        if baseline.sessions and candidate.sessions and both.failed and both.passed:
            chances = np.convolve(chances, _chances(both.sessions, both.failed, candidate.sessions))
            observed += candidate.failed
    return Test(min(1.0, float(chances[observed:].sum())), float(chances[-1]))


@lru_cache(maxsize=1024)
def _chances(runs: int, failed: int, candidate_runs: int) -> NDArray[np.float64]:
    """The hypergeometric probabilities of the candidate having 0, 1, 2 … of the failures."""
    counts = np.arange(min(failed, candidate_runs) + 1)
    return np.asarray(hypergeom.pmf(counts, runs, failed, candidate_runs))


def threshold(tests: Sequence[Test]) -> float:
    """The p-value threshold by Tarone's Bonferroni correction, which ignores checks that cannot be significant."""
    size = 1
    while sum(test.least <= ALPHA / size for test in tests) > size:
        size += 1
    return ALPHA / size


def smallest_drop(sizes: Sequence[tuple[int, int]], significant: float) -> float | None:
    """The least share of the candidate's runs that must fail to prove a drop, where the baseline never failed.

    `sizes` are the baseline's and the candidate's runs in each stratum.
    """
    # Failures are dealt round the strata. Each adds the chance that it fell to the candidate and not the baseline.
    chances = sorted(
        (dealt, (theirs - dealt) / (ours + theirs - dealt)) for ours, theirs in sizes if ours for dealt in range(theirs)
    )
    proven = np.cumprod([chance for _, chance in chances]) <= significant
    return (int(proven.argmax()) + 1) / len(chances) if proven.any() else None


def change_interval(cases: Iterable[Stratum]) -> tuple[float, float]:
    """A 95% Bayesian bootstrap of the change in pass rate, which resamples a case's runs together.

    Half a pass and half a failure on each side keep it honest where nothing has failed yet.
    """
    kinds = Counter((ours.passed, ours.sessions, theirs.passed, theirs.sessions) for ours, theirs in cases)
    prior = dict.fromkeys([(1, 1, 0, 0), (0, 1, 0, 0), (0, 0, 1, 1), (0, 0, 0, 1)], 0.5)
    rows, shapes = zip(*sorted(kinds.items()), *prior.items(), strict=True)
    totals = np.random.default_rng(0).gamma(shapes, size=(_RESAMPLES, len(rows))) @ np.array(rows)
    low, high = np.quantile(totals[:, 2] / totals[:, 3] - totals[:, 0] / totals[:, 1], [0.025, 0.975])
    return round(float(low), 4), round(float(high), 4)
