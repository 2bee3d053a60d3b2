"""The unit or currency that stands beside a number, or in its key."""

import re
from functools import lru_cache

from msgspec import Struct

from seamwatch.text.currencies import CODES, MEANINGS, PRICED_MEANINGS, SIGNS
from seamwatch.text.locales import LOCALES, UNSPACED, WORD, Unit
from seamwatch.text.words import phrase

_MONEY, _NO_SYMBOLS = Unit("money", 1, 0, frozenset()), frozenset[str]()
_UNITS = LOCALES.units | {"cent": Unit("money", 0.01, 0, _NO_SYMBOLS), "fraction": Unit("percent", 1, 0, _NO_SYMBOLS)}
_ENGLISH_NAMES = LOCALES.unit_names | {name: ["cent"] for name in ("cent", "cents", "pence", "¢")} | {"％": ["percent"]}  # noqa: RUF001
_NAMES = LOCALES.foreign_unit_names | _ENGLISH_NAMES
_KEY_NAMES = {name: [name] for name in _UNITS} | _ENGLISH_NAMES | {"minor": ["cent"], "percentage": ["percent"]}
_NOT_KEY_UNITS = re.compile("in|min|[^sg]|bar|bit|second|minute|hour|day|night|week|month|year")
"""`price_min`, `check_in`, `plan_b`. In the singular, a unit of time is a place in the calendar."""

_GAP = r"[*`]{0,2}[ \xa0\u202f-]?"
_PIECE = rf"(?:°? ?{WORD}[²³]?)"
_AFTER = re.compile(
    rf"{_GAP}(?:(?:more|extra|full|business|working|calendar|de|us) )?"
    rf"(?:([%％‰¢{SIGNS}])|({_PIECE})([ /-]{WORD})?( {WORD})?)"  # noqa: RUF001
)
_BEFORE = re.compile(rf"([{SIGNS}]|(?<![^\W\d_])[^\W\d_]{{2,3}})[ \xa0]?[-+−]?\Z")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_GOES_ON = re.compile(r" ?[\w(\"'`*$]")
_NEXT_NUMBER = re.compile(r" ?\d")
_LONGEST_UNSPACED = 10


class Beside(Struct, frozen=True, gc=False):
    """What is written beside a number."""

    names: tuple[str, ...]
    """The units that it may mean, the likeliest first."""
    start: int
    end: int


def unit_named(name: str) -> Unit:
    return _UNITS.get(name, _MONEY)


def currency_before(flat: str, original: str, start: int) -> Beside | None:
    match = _BEFORE.search(flat, max(0, start - 5), start)
    # "TRY 50" is money, and "try 50" is not.
    if match and (match[1] in MEANINGS or (match[1] in PRICED_MEANINGS and original[match.start()].isupper())):
        is_a_word = match[1] not in MEANINGS and len(match[1]) == 3 and not original[slice(*match.span(1))].isupper()
        return None if is_a_word else Beside((match[1],), *match.span(1))
    return None


def unit_after(flat: str, original: str, end: int, *, is_english: bool) -> Beside | None:
    if not (match := _AFTER.match(flat, end)):
        return None
    start = match.start(1 if match[1] else 2)
    if _IS_UNSPACED.match(flat, start):
        stops = list(range(min(match.end(2), start + _LONGEST_UNSPACED), start, -1))
    else:
        stops = [match.end(group) for group in (4, 3, 2, 1) if match[group]]
    for stop in stops:
        spelling, written = flat[start:stop].replace("° ", "°"), original[start:stop]
        is_foreign = not (is_english and spelling.isascii())
        names = _meant(spelling, written, (_NAMES if is_foreign else _ENGLISH_NAMES).get(spelling, []), start == end)
        is_money = spelling in (PRICED_MEANINGS if is_foreign or written.isupper() else MEANINGS)
        # In "2 $40" the currency is the next number's.
        if is_money and not (_NEXT_NUMBER.match(flat, stop) and (spelling in CODES or spelling in SIGNS)):
            names = [spelling, *names]
        if names and not (spelling == "in" and _GOES_ON.match(flat, stop)) and not flat.startswith("_", stop):
            return Beside(tuple(names), start, stop)
    return None


def _meant(spelling: str, written: str, names: list[str], is_joined: bool) -> list[str]:
    exact = [name for name in names if written in _UNITS[name].symbols]
    if len(spelling) == 1 and spelling.isascii() and spelling.isalpha():
        return [] if is_joined and "A" <= written <= "K" else exact  # seat 12A
    return exact if exact and not written.islower() else names


@lru_cache(maxsize=4_096)
def unit_of_key(key: str) -> str:
    """As in `latency_ms` and `amountCents`, but not `price_per_night` or `errors_24_hours`."""
    words = ["", "", *phrase(key).split()]
    before, last = words[:-1], words[-1]
    if last == "units" and before[-1] == "minor":
        return "cent"
    if last in CODES and last in MEANINGS:
        return "cent" if before[-1] == "cents" else last
    if _NOT_KEY_UNITS.fullmatch(last) or "per" in before or before[-1].isdigit():
        return ""
    return _KEY_NAMES.get(last, [""])[0]


@lru_cache(maxsize=1_024)
def unit_called(name: str) -> str:
    """The unit that the value of a `unit` key names."""
    found = unit_after(name.lower(), name, 0, is_english=False) if len(name.lower()) == len(name) else None
    return found.names[0] if found and found.end == len(name) else ""
