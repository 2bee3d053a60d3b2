"""Rates and natural-log likelihoods of counts of failures."""

import math
from collections.abc import Sequence

from seamwatch.model.incident import Counts


def log_mean_exp(values: Sequence[float]) -> float:
    top = max(values)
    return top + math.log(sum(math.exp(value - top) for value in values) / len(values))


def smoothed_rate(counts: Counts) -> float:
    """The failure rate, smoothed so that it is never exactly 0 or 1."""
    return (counts.failed + 0.5) / (counts.sessions + 1)


def standard_error(counts: Counts) -> float:
    rate = smoothed_rate(counts)
    return math.sqrt(rate * (1 - rate) / (counts.sessions + 1))


def rise(before: Counts, after: Counts) -> float:
    """The log likelihood ratio of two separate rates against one shared rate, or 0 unless `after` is the higher."""
    if after.rate <= before.rate or not before.sessions:
        return 0.0
    return _best_fit(before) + _best_fit(after) - _best_fit(before + after)


def _best_fit(counts: Counts) -> float:
    sessions, failed, passed = counts.sessions, counts.failed, counts.passed
    return failed * math.log(failed / sessions) + passed * math.log(passed / sessions) if failed and passed else 0.0


def log_beta(first: float, second: float) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)
