"""A number in a text, together with the sign, currency, unit and hedge that stand beside it."""

import re

from msgspec import Struct
from msgspec.structs import replace

from seamwatch.model.quantity import Quantity
from seamwatch.text.quantities import quantity_of, step_of
from seamwatch.text.tokens import Token
from seamwatch.text.units import Beside, currency_before, unit_after, unit_named

_HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*|nearly|almost|under|over|than|some|up to|close to|circa|ca|etwa|rund"
    r"|ungefähr|environ|aprox\w*|cerca de|alrededor de|unos|ongeveer|около|примерно)\b|[~≈<>約约약])"
    r"(?:\W{0,4}[a-z]{3} |\W{0,4}[a-z]{0,2}\W?)$"
)
_HEDGE_AFTER = re.compile(r"\+|-?ish\b| or so\b|ほど|くらい|程度|左右")
_SIGN = re.compile(r"(?<![\w)%+/-])(?<!\d )[-+−]$")
_NUMERAL = re.compile(r"[\d.,'’ \xa0\u202f]*\d(?:e[+-]\d+)?")
_AMOUNT = re.compile(r"[1-9]\d*(?:\.\d+)?(?:e[+-]\d+)?|0(?:\.\d+)?")
_ELAPSED = re.compile(r"(?:\d+(?:d|h|min|m))+\d+(?:\.(\d+))?(h|min|ms|m|s)")
_LAST_STEPS = {"h": 3_600, "min": 60, "m": 60, "s": 1, "ms": 0.001}
_LESSER_PART = re.compile(r",? ?(?:[^\W\d_]{1,3} )?(\d{1,3})(?![.,]?\d)")
_JOINED_CODES = ("usd", "eur", "gbp")


class Figure(Struct, frozen=True, gc=False):
    meanings: tuple[Quantity, ...]
    """The likeliest first: `1.234` has two, and `5m` may be metres, minutes or millions."""
    start: int
    end: int


def is_hedged(flat: str, start: int, end: int) -> bool:
    return bool(_HEDGE.search(flat, max(0, start - 24), start) or _HEDGE_AFTER.match(flat, end))


def read_figure(flat: str, original: str, token: Token, is_english: bool) -> Figure:
    start, end = token.start, token.end
    if flat.startswith(_JOINED_CODES, start):
        before: Beside | None = Beside((flat[start : start + 3],), start, start + 3)
        start += 3
    else:
        before = currency_before(flat, original, start)
    amounts = [float(reading) for reading in token.readings if len(reading) < 24 and _AMOUNT.fullmatch(reading)]
    if not amounts:
        return Figure((), token.start, end)
    if elapsed := _ELAPSED.fullmatch(flat, start, end):
        step = _LAST_STEPS[elapsed[2]] / 10 ** len(elapsed[1] or "")
        return Figure((quantity_of(amounts[0], "second", step),), start, end)
    numeral = _NUMERAL.match(flat, start, end)
    first = before.start if before else start
    sign = _SIGN.match(flat, max(0, start - 1), start) or _SIGN.match(flat, max(0, first - 1), first)
    after = unit_after(flat, original, end, is_english=is_english)
    suffix = unit_after(flat, original, numeral.end(), is_english=True) if numeral and numeral.end() < end else None
    units = before.names if before else after.names if after else ("",)
    pairs = [(amount, unit) for unit in units for amount in amounts]
    if suffix and suffix.end >= end and not before:
        # `9kg` has its unit within the token. `5m` has two amounts, of which the first is the millions.
        scaled = pairs[:1] if flat[numeral.end() if numeral else end : end] == "m" else []
        pairs, after = [(amount, unit) for unit in suffix.names for amount in amounts[len(scaled) :]] + scaled, suffix
    is_after = after and (not before or unit_named(after.names[0]).dimension == "money")
    end = max(end, after.end) if after and is_after else end
    digits = flat[start : token.end] if token.end - start > 1 and not flat[start : token.end].isascii() else ""
    digits = digits or (numeral[0] if numeral else token.readings[0])
    is_rough, factor = digits.endswith("0") and is_hedged(flat, start, end), -1 if sign and sign[0] != "+" else 1
    meanings = [
        quantity_of(factor * amount, unit, step_of(digits, amount, is_hedged=is_rough), is_signed=bool(sign))
        for amount, unit in pairs
    ]
    figure = Figure(tuple(meanings), min(first, sign.start()) if sign else first, end)
    return _with_lesser_parts(flat, original, figure, is_english)


def _with_lesser_parts(flat: str, original: str, figure: Figure, is_english: bool) -> Figure:
    """In "2 minutes and 30 seconds", the first number tells the whole."""
    whole, end = next((meant for meant in figure.meanings if meant.dimension == "time"), None), figure.end
    if whole is None:
        return figure
    factor = unit_named(whole.unit).factor
    while (part := _LESSER_PART.match(flat, end)) and (
        unit := unit_after(flat, original, part.end(), is_english=is_english)
    ):
        lesser = next((found for found in map(unit_named, unit.names) if found.dimension == "time"), None)
        if not lesser or int(part[1]) * lesser.factor >= factor or lesser.factor >= factor:
            break
        factor, end = lesser.factor, unit.end
        whole = replace(whole, base=whole.base + int(part[1]) * factor, step=factor)
    return figure if end == figure.end else Figure((whole, *figure.meanings), figure.start, end)
