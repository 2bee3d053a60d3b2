"""Reading a number with its sign and unit, and whether two such are the same."""

import re
from math import floor, isfinite, log10

from seamwatch.model.quantity import Quantity
from seamwatch.text.currencies import PRICED_MEANINGS
from seamwatch.text.units import unit_named

_SLACK = 1e-9
FARTHEST_ROUNDING = 1 / 3
_FRACTION = re.compile(r"[.,](\d+)(?![\d.,]*\d)")


def quantity_of(amount: float, unit: str = "", step: float = 0.0, *, is_signed: bool = False) -> Quantity:
    """`step` is in the amount's own unit."""
    if not unit:
        return Quantity(amount, "", "", amount, step, is_signed)
    found = unit_named(unit)
    return Quantity(amount, unit, found.dimension, amount * found.factor + found.offset, step * found.factor, is_signed)


def step_of(spelling: str, amount: float, *, is_hedged: bool) -> float:
    """The precision that a spelling claims. Trailing zeros claim none, but a plain 200 has two figures."""
    digits = "".join(filter(str.isdigit, spelling.partition("e")[0])).lstrip("0")
    if not digits or not amount or not isfinite(amount):
        return 0.0
    size = floor(log10(amount) + _SLACK)
    fraction = _FRACTION.search(spelling)
    if fraction and (len(fraction[1]) != 3 or size + 1 < len(digits)):
        return 10.0 ** (size + 1 - len(digits))
    figures = max(len(digits.rstrip("0")), 1 if is_hedged else min(2, len(digits)))
    return 10.0 ** (size + 1 - figures)


def same_quantity(said: Quantity, true: Quantity) -> bool:
    """Whether `said` is `true`, perhaps converted, or rounded to the precision that it is spelled with."""
    return any(gap <= min(step / 2, size * FARTHEST_ROUNDING) + size * _SLACK for gap, step, size in gaps(said, true))


def is_exactly(said: Quantity, true: Quantity) -> bool:
    return any(gap <= size * _SLACK for gap, _, size in gaps(said, true))


def gaps(said: Quantity, true: Quantity) -> list[tuple[float, float, float]]:
    """For each way to compare them: how far apart they are, the step of `said`, and the size of `true`."""
    if (said.is_signed and true.is_signed and said.amount * true.amount < 0) or _currencies_differ(said, true):
        return []
    if not (said.dimension and true.dimension):
        # One has no unit, so it may be in the other's or, as 0.15 is for 15%, in the base unit.
        factor = unit_named(said.unit).factor if said.unit else 1
        ways = [(said.amount, true.amount, said.step / factor)]
        if (said.dimension or true.dimension) in ("percent", "money") or said.dimension == "time":
            ways.append((said.base, true.base, said.step))
        if true.unit == "fraction":
            ways.append((said.amount, true.amount * 100, said.step))
    elif said.dimension != true.dimension:
        return []
    else:
        ways = [(said.base, true.base, said.step)]
        if said.dimension == "data":  # people write GB for GiB
            ours, theirs = _as_binary(said), _as_binary(true)
            ways.append((said.base * ours, true.base * theirs, said.step * ours))
    return [(abs(abs(ours) - abs(theirs)), step, abs(theirs)) for ours, theirs, step in ways]


def _as_binary(size: Quantity) -> float:
    thousands = log10(unit_named(size.unit).factor) / 3
    return 1.024 ** round(thousands) if abs(thousands - round(thousands)) < _SLACK else 1.0


def _currencies_differ(said: Quantity, true: Quantity) -> bool:
    ours, theirs = PRICED_MEANINGS.get(said.unit), PRICED_MEANINGS.get(true.unit)
    return bool(ours and theirs and said.dimension == true.dimension == "money" and set(ours).isdisjoint(theirs))
