"""A number with its sign, unit and precision."""

from msgspec import Struct


class Quantity(Struct, frozen=True, array_like=True, gc=False):
    amount: float
    """Negative only where a minus was written."""
    unit: str = ""
    """CLDR's name for it, such as `milligram`. For money, `cent` or the currency as it was written."""
    dimension: str = ""
    base: float = 0.0
    """The amount in the dimension's base unit: seconds, grams, bytes, whole units of money, or 1 for 100%."""
    step: float = 0.0
    """The precision that its spelling claims, in base units."""
    is_signed: bool = False
    """Otherwise words such as "refund" or "below" may hold its sign."""
