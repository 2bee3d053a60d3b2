"""Rates and means, with 95% intervals."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy.stats import binomtest, bootstrap


class Estimate(Struct, frozen=True):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def rate(hits: int, trials: int) -> Estimate:
    interval = binomtest(hits, trials).proportion_ci(method="wilson")
    return _rounded(hits / trials, interval.low, interval.high)


def mean(values: Sequence[float]) -> Estimate | None:
    if len(set(values)) < 2:
        return _rounded(*[values[0]] * 3) if values else None
    found = bootstrap((values,), np.mean, n_resamples=2_000, method="percentile", rng=np.random.default_rng(0))
    return _rounded(float(np.mean(values)), *found.confidence_interval)


def _rounded(*numbers: float) -> Estimate:
    return Estimate(*(round(float(number), 3) for number in numbers))
