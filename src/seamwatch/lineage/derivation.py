"""Whether a number or a date could have been worked out from known ones."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from itertools import accumulate, combinations

_MOST_BESIDE = 10
_LARGEST = 1e13
_ROUGHLY = 0.1


def cents(reading: str) -> int | None:
    """Amounts are compared in hundredths, which are exact."""
    try:
        number = float(reading)
    except ValueError:
        return None
    return round(number * 100) if 0 < number < _LARGEST else None


def is_derived(
    target: int,
    known: Collection[int],
    looked_up: Collection[int],
    beside: Sequence[int],
    counts: Collection[int],
    rates: Iterable[float],
) -> bool:
    """One step from any `known` amounts, or a few from those just `looked_up` or `beside` it in its message.

    Many steps from many amounts would reach every number.
    """
    if any(target - amount in known or target + amount in known for amount in known):
        return True
    few = sorted(counts)[:_MOST_BESIDE]
    multiples = {*counts, *(first * second for first, second in combinations(few, 2))}
    if any(target % multiple == 0 and target // multiple in known for multiple in multiples):
        return True
    factors = [1 / count for count in counts] + [f for rate in rates for f in (rate, 1 + rate, abs(1 - rate))]
    if any(abs(amount * factor - target) <= 1 for factor in factors for amount in known):
        return True
    if any(target - amount * count in looked_up for amount in looked_up for count in few):
        return True
    return _follows_from(target, beside[-_MOST_BESIDE:], counts)


def _follows_from(target: int, amounts: Sequence[int], counts: Iterable[int]) -> bool:
    if any(target in accumulate(amounts[start:]) for start in range(len(amounts))):
        return True
    if any(
        target in (a + b + c, abs(a + b - c), abs(a + c - b), abs(b + c - a)) for a, b, c in combinations(amounts, 3)
    ):
        return True
    return any(
        target in ((a + b) * count, abs(a - b) * count, a * count + b, a + b * count)
        for count in counts
        for a, b in combinations(amounts, 2)
    )


def is_rounded(target: int, amounts: Iterable[int], *, hedged: bool) -> bool:
    """Without a word such as "about", only as far as its own zeros say."""
    digits = str(target)
    step = 10 ** (len(digits) - len(digits.rstrip("0")))
    reach = target * _ROUGHLY if hedged else min(max(step / 2, min(step, 100) - 1), target * _ROUGHLY / 2)
    return any(abs(target - amount) <= reach for amount in amounts)


def days_between(first: str, second: str) -> int | None:
    """Days are as `day_of` gives them. The answer is the same in any year, but for a leap day between them."""
    try:
        return (date.fromisoformat(f"2001{second[1:]}") - date.fromisoformat(f"2001{first[1:]}")).days % 365
    except ValueError:
        return None


def gaps(days: Sequence[str]) -> set[int]:
    found = (days_between(first, second) for first, second in combinations(days, 2))
    return {min(gap, 365 - gap) for gap in found if gap}
