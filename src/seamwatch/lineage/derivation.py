"""Whether a number, a date, a time or an id could have been worked out from known ones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import accumulate, combinations, pairwise, permutations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from seamwatch.lineage.values import TracedValue
from seamwatch.model.quantity import Quantity

Derivation = Literal["derived", "plausible"]

_MOST_BESIDE, _MOST_KNOWN, _MOST_FACTORS = 10, 40, 12
_CALENDAR = (7, 12, 24, 30, 52, 60, 365)
_SCALES = (10, 24, 60, 100, 1000)
"""A bare number may be in a neighbouring unit, or a fraction."""
_BY_CHANCE = (0.25, 0.1)
"""If a random number would be reached this often, from near or from far, to have reached one shows nothing."""
_NEAR = 0.25
"""That chance is told by how many candidates come within this share of the number."""
_CLOCK = re.compile(r"\d\d:\d\d")
_ONE_NUMBER = re.compile(r"\D*0*(\d\d+)\D*")
_COUNTABLE = 12
_DAY = 86_400
_MINOR_UNITS, _BARE = 100, ("number", "year")


def derivation(value: TracedValue, beside: Sequence[TracedValue], known: Sequence[TracedValue]) -> Derivation | None:
    """From the values `beside` it in its message or, with more room for luck, from all that are `known`."""
    if value.sort == "date":
        return _of_date(value, known)
    if value.sort == "time":
        return _of_time(value, known)
    if value.sort == "year":
        return "plausible"
    if value.sort == "id":
        return "derived" if _is_numbered_like(value, [other for other in known if other.source == "user"]) else None
    if value.sort == "count" and _is_numbered_like(value, [other for other in known if other.sort == "id"]):
        return "plausible"
    found = [_of_number(target, value.sort, beside, known) for target in value.quantities[:2] if target.amount]
    return "derived" if "derived" in found else "plausible" if any(found) or (not found and value.quantities) else None


def _is_numbered_like(value: TracedValue, others: Sequence[TracedValue]) -> bool:
    """`WTG-17`, `T17` and "turbine 17" name one thing."""
    own = _ONE_NUMBER.fullmatch(value.key)
    numbered = (_ONE_NUMBER.fullmatch(other.key) for other in others if other.sort in ("id", "number", "count"))
    return own is not None and any(found and found[1] == own[1] for found in numbered)


def _of_number(
    target: Quantity, sort: str, beside: Sequence[TracedValue], known: Sequence[TracedValue]
) -> Derivation | None:
    days = target.base / (_DAY if sort == "duration" else 1)
    if sort in ("duration", "count") and days in _lengths_of_stays([*known, *beside]):
        return "derived"
    times = [
        _minutes(at[0])
        for value in (*known, *beside)
        if value.sort in ("time", "date") and (at := _CLOCK.search(value.key + value.written))
    ]
    if sort == "duration" and any(abs(a - b) * 60 == target.base for a, b in combinations(times[-_MOST_BESIDE:], 2)):
        return "derived"
    stated = [factor for value in beside if value.sort == "percent" for factor in _factors([value])]
    shares = [amount * factor for amount in _amounts(target, known, _MOST_KNOWN) for factor in stated]
    if target.dimension != "percent" and _reached(target, shares, 1):
        return "derived"
    if sort == "money" and _reached(target, _totals(target, known), _BY_CHANCE[1] / 2) == "derived":
        return "derived"
    factors = _factors([*known, *beside])
    if (found := _reached(target, list(_near_at_hand(target, beside, factors)), _BY_CHANCE[0])) != "derived":
        found = _reached(target, _from_afar(target, beside, known, factors), _BY_CHANCE[1]) or found
    if sort == "money" and found != "derived":
        found = _reached(target, _from_minor_units(known), _BY_CHANCE[1]) or found
    if not found and _reached(target, _from_long_ago(target, known, factors), 0):
        return "plausible"
    return found or ("plausible" if sort == "count" and abs(target.amount) <= _COUNTABLE else None)


def _totals(target: Quantity, known: Sequence[TracedValue]) -> list[float]:
    """Each price, for as many as the user asked for."""
    counts = _factors([value for value in known if value.source == "user" and value.sort != "percent"])
    return [price * count for price in _amounts(target, known, _MOST_KNOWN) for count in counts]


def _from_minor_units(known: Sequence[TracedValue]) -> list[float]:
    """Payment APIs give `amount: 115607` for $1,156.07, and say so in another field or only in their manual."""
    bare = (v.quantities[0].amount for v in known if v.sort in _BARE and v.source == "tool" and v.quantities)
    amounts = [abs(amount) / _MINOR_UNITS for amount in bare if amount % 1 == 0]
    return [*amounts, *_sums(amounts[-_MOST_KNOWN:], [])]


def _lengths_of_stays(values: Sequence[TracedValue]) -> set[int]:
    """In nights, and in days."""
    return {gap + extra for gap in _gaps([value.key for value in values if value.sort == "date"]) for extra in (0, 1)}


def _reached(target: Quantity, candidates: list[float], by_chance: float) -> Derivation | None:
    size = abs(target.amount)
    step = round(target.step * size / abs(target.base or 1), 12) or (1.0 if size % 1 == 0 else 0.01)
    reach = min(step / 2, size / 5) * 1.001 if step > 0.01 else step
    farthest = size * _NEAR
    gaps = [gap for candidate in candidates if -farthest <= (gap := abs(candidate) - size) <= farthest]
    if not gaps or round(min(map(abs, gaps)), 6) > reach:
        return None
    near = {round(gap, 6) for gap in gaps}
    return "derived" if (len(near) - 1) * 4 * reach / size < by_chance else "plausible"


def _amounts(target: Quantity, values: Sequence[TracedValue], most: int) -> list[float]:
    """The latest of those that could be added to give the target, in its unit."""
    amounts: list[float] = []
    for value in reversed(values):
        if len(amounts) == most:
            break
        is_an_amount = value.sort != "id" and (value.sort != "year" or value.source == "tool")  # a price may be 1999
        if value.quantities and is_an_amount and (other := value.quantities[0]).amount:
            if other.dimension == target.dimension and target.base:
                amounts.append(abs(other.base * target.amount / target.base))
            elif not (other.dimension and target.dimension) or {other.dimension, target.dimension} <= {"money", ""}:
                amounts.append(abs(other.base if other.dimension == "money" else other.amount))
    return amounts[::-1]


def _factors(values: Sequence[TracedValue]) -> list[float]:
    """What an amount may be multiplied or divided by: counts, lengths of time, rates, and the days between dates."""
    counts, rates = dict[float, None](), dict[float, None]()
    for value in values:
        if value.quantities and value.sort not in ("id", "year") and (size := abs(value.quantities[0].amount)):
            if value.sort == "percent" or (value.sort == "number" and size < 2):
                rates[abs(value.quantities[0].base)] = None
            elif value.sort != "money" and size != 1:
                counts[size] = None
    counts |= dict.fromkeys(_gaps([value.key for value in values if value.sort == "date"]))
    shares = [factor for rate in list(rates)[-_MOST_FACTORS:] for factor in (rate, 1 + rate, abs(1 - rate))]
    return [factor for factor in (*list(counts)[-2 * _MOST_FACTORS :], *shares) if factor]


def _near_at_hand(target: Quantity, beside: Sequence[TracedValue], factors: list[float]) -> Iterator[float]:
    amounts = _amounts(target, beside, _MOST_BESIDE)
    for start in range(len(amounts)):
        yield from list(accumulate(amounts[start:]))[1:]
    for first, second in combinations(amounts, 2):
        yield from (first + second, first - second, (first + second) / 2)
    for amount in amounts:
        for factor in (*factors, *_CALENDAR):
            yield from (amount * factor, amount / factor)
    yield from _products(target, beside[-_MOST_BESIDE:])
    if len(lines := _line_totals(beside)) > 1:
        yield from (sum(lines) * factor for factor in (1, *factors))


def _line_totals(beside: Sequence[TracedValue]) -> list[float]:
    """Each price times the count before it, as on an invoice."""
    numbers = [value for value in beside if value.quantities and value.sort not in ("id", "percent")]
    return [
        count.quantities[0].amount * price.quantities[0].base
        for count, price in pairwise(numbers)
        if price.sort == "money" and count.sort != "money"
    ]


def _from_afar(
    target: Quantity, beside: Sequence[TracedValue], known: Sequence[TracedValue], factors: list[float]
) -> list[float]:
    every, near = _amounts(target, known, 4 * _MOST_KNOWN), _amounts(target, beside, _MOST_BESIDE)
    amounts = list(dict.fromkeys(every))[-_MOST_KNOWN:]
    with np.errstate(all="ignore"):
        scaled = _near(target, _with_factors(every, amounts, near, factors))
    # Rows often share some amounts, so a row's total needs the repeats.
    return [*scaled, *_runs(every[-_MOST_KNOWN:]), *_without_factors(target, known, amounts, near)]


def _from_long_ago(target: Quantity, known: Sequence[TracedValue], factors: list[float]) -> list[float]:
    """One step from an amount that later ones have pushed out of reach of the rest."""
    amounts = list(dict.fromkeys(_amounts(target, known, len(known))))
    if not (early := amounts[:-_MOST_KNOWN]):
        return []
    with np.errstate(all="ignore"):
        pairs = (np.add.outer(early, amounts), np.subtract.outer(early, amounts))
        scaled = (operation.outer(early, (*factors, *_CALENDAR)) for operation in (np.multiply, np.divide))
        return [*_near(target, [*pairs, *scaled]), *_runs(amounts[: len(early) + _MOST_BESIDE])]


def _near(target: Quantity, candidates: Iterable[NDArray[np.float64]]) -> list[float]:
    """They are tens of thousands, of which few are anywhere near."""
    sizes = np.abs(np.concatenate(list(candidates), axis=None))
    near: list[float] = sizes[np.abs(sizes - abs(target.amount)) <= abs(target.amount) * _NEAR].tolist()
    return near


def _with_factors(
    every: list[float], amounts: list[float], near: list[float], factors: list[float]
) -> Iterator[NDArray[np.float64]]:
    few, column = factors[-_MOST_FACTORS:], np.array(amounts)[:, None]
    yield from (np.outer(every, factors), column / (*factors, *_CALENDAR), column * _CALENDAR)
    first, second = np.reshape(list(combinations(few, 2)), (-1, 2)).T
    yield column * first * second
    first, second = np.reshape(list(permutations((near or amounts)[-_MOST_BESIDE:], 2)), (-1, 2, 1)).swapaxes(0, 1)
    yield from ((first + second) * few, (first - second) * few, first * few + second)


def _without_factors(
    target: Quantity, known: Sequence[TracedValue], amounts: list[float], near: list[float]
) -> Iterator[float]:
    yield from _sums(amounts, near)
    if target.dimension not in ("", "money"):
        bare = (v.quantities[0].amount for v in known[-4 * _MOST_KNOWN :] if v.quantities and not v.dimension)
        yield from (scaled for size in bare for scale in _SCALES for scaled in (size * scale, size / scale))
    for a, b, c in combinations(near, 3):
        yield from (a + b + c, a + b - c, a - b + c, b + c - a)
    yield from _products(target, known[-_MOST_KNOWN:])


def _sums(amounts: list[float], near: list[float]) -> Iterator[float]:
    yield from _runs(amounts)
    for first, second in combinations([*amounts, *near], 2):
        yield from (first + second, first - second)


def _runs(amounts: list[float]) -> Iterator[float]:
    """The totals of amounts that came one after another, as the rows of a bill do."""
    for start in range(len(amounts)):
        yield from accumulate(amounts[start : start + _MOST_BESIDE])


def _products(target: Quantity, values: Sequence[TracedValue]) -> Iterator[float]:
    """Of numbers in any units, as a price by a weight. A percentage is a share of, or a change in, like ones."""
    numbers = [value.quantities[0] for value in values if value.quantities and value.sort not in ("id", "year")]
    for first, second in permutations([number for number in numbers if number.amount and number.base], 2):
        if target.dimension != "percent":
            yield from (first.amount * second.amount, first.amount / second.amount)
        elif first.dimension == second.dimension:
            ratio = 100 * first.base / second.base
            yield from (ratio, ratio - 100, 100 * abs(first.base) / (abs(first.base) + abs(second.base)))
    if target.dimension == "percent":
        yield from (100 - 100 * number.base for number in numbers if number.dimension == "percent")


def _of_date(value: TracedValue, known: Sequence[TracedValue]) -> Derivation | None:
    """The end of a stay follows from its start and its length. Three days from Monday may end on Wednesday too."""
    days = [other.key for other in known if other.sort == "date"][-_MOST_BESIDE:]
    lengths = [other.quantities[0].base / _DAY for other in known if other.sort == "duration"]
    spans = {int(length) - less for length in lengths if length % 1 == 0 for less in (0, 1)}
    apart = {gap for day in days for key in value.keys if (gap := _days_apart(day, key))}
    spans.update(_gaps([other.key for other in known if other.sort == "date" and other.source == "user"]))
    if not apart.isdisjoint(spans):
        return "derived"
    counts = {int(other.quantities[0].amount) for other in known if other.sort == "count" and other.quantities}
    return None if apart.isdisjoint({*counts, *_gaps(days)}) else "plausible"


def _of_time(value: TracedValue, known: Sequence[TracedValue]) -> Derivation | None:
    """It may be a known time in another zone, or so long after one."""
    apart = {abs(_minutes(value.key) - _minutes(other.key)) for other in known if other.sort == "time"}
    if any(other.sort == "duration" and other.quantities[0].base / 60 in apart for other in known):
        return "derived"
    return "plausible" if any(minutes % 60 == 0 for minutes in apart) else None


def _minutes(time: str) -> int:
    hours, _, minutes = time.partition(":")
    return 60 * int(hours) + int(minutes) if hours.isdecimal() and minutes.isdecimal() else 0


def _days_apart(first: str, second: str) -> int | None:
    """The answer is the same in any year, but for a leap day between them."""
    try:
        gap = (date.fromisoformat(f"2001{second[1:]}") - date.fromisoformat(f"2001{first[1:]}")).days % 365
    except ValueError:
        return None
    return min(gap, 365 - gap)


def _gaps(days: Sequence[str]) -> list[int]:
    pairs = combinations(list(dict.fromkeys(days))[-_MOST_BESIDE // 2 :], 2)
    return [gap for first, second in pairs if (gap := _days_apart(first, second))]
