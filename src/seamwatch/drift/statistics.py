"""Rates and natural-log likelihoods of counts of failures."""

import math
from collections.abc import Sequence

from seamwatch.model.incident import Counts

TOLERANCE = 1.3
"""The factor by which the daily change in the mix of traffic may move a failure rate."""
MARGIN = 0.02
"""A smaller absolute rise in the failure rate is not worth a page."""

_Z = 1.64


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


def greatest_rise(before: Counts, after: Counts) -> float:
    """How far the rate may have risen, at 95% confidence, by Newcombe's interval for a difference."""
    return after.rate - before.rate + math.hypot(_wilson(after, _Z) - after.rate, before.rate - _wilson(before, -_Z))


def _wilson(counts: Counts, z: float) -> float:
    rate, sessions = counts.rate, counts.sessions
    spread = z * math.sqrt(rate * (1 - rate) / sessions + (z / sessions / 2) ** 2)
    return (rate + z * z / sessions / 2 + spread) / (1 + z * z / sessions)


def _best_fit(counts: Counts) -> float:
    sessions, failed, passed = counts.sessions, counts.failed, counts.passed
    return failed * math.log(failed / sessions) + passed * math.log(passed / sessions) if failed and passed else 0.0


def log_beta(first: float, second: float) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)
