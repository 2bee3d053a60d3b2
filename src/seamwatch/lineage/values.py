"""The values in a message or a call, and whether another text or set of values has the same one."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import isfinite, log10
from typing import Literal
from zlib import crc32

from msgspec import Struct, structs

from seamwatch.model.fact import Value
from seamwatch.model.quantity import Quantity
from seamwatch.text.addresses import sort_of_id, without_scheme
from seamwatch.text.locales import LOCALES
from seamwatch.text.mentions import Mentions
from seamwatch.text.parsed import Text, read
from seamwatch.text.quantities import gaps, is_exactly, quantity_of, same_quantity, step_of
from seamwatch.text.tokens import Token, day_of
from seamwatch.text.words import phrase, words_of

Source = Literal["user", "tool", "context", "derived", "plausible", "invented"]
"""`context` is anything else that a model was shown. A `plausible` value can be worked out, but so can most others."""

MOST_VALUES, SHORTEST_ID = 200, 5
NUMERIC = frozenset({"money", "duration", "percent", "quantity", "number", "count", "year"})
_DIMENSIONS = {"money": "money", "time": "duration", "percent": "percent"}
_SMALL = 100
"""A bare whole number below this is a `count`."""
_CODE_NAME = re.compile(r"[a-z]+\d?(?:_[a-z]+\d{0,2})+")
_MONTH_OF_YEAR = re.compile(r"\b([^\W\d_]{3,10})\.? (?:de |of )?((?:19|20)\d\d)\b")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DIGIT_GROUPS = re.compile(
    r"(?<![\w.,])(?:[a-z]{2}\d\d(?: [a-z]{4}(?= \d))?(?: (?=[a-z]*\d)[a-z\d]{4}){2,7}(?: \d{1,3})?"
    r"|\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,6}|\(?\d{1,4}\)?(?:[ -]\d{2,4}){2,5})(?!\w|[.,]\d)"
)
"""An IBAN, an international phone number, or any other long number in groups."""
_FEWEST_GROUPED_DIGITS = 9
_SEPARATORS = re.compile(r"\W")
_NAME = re.compile(r"(?<=[^\s.!?:*#|>-] )[^\W\d_a-z][^\W\d_A-Z]{2,}\b(?![:*]|[-_./]\w)")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"([^\W\d_]+)[^\w\n.!?]{0,6}$"), re.compile(r"[^\w\n.!?]{0,4}([^\W\d_]+)")
_SHAPES = re.compile(r"[^\W\d_]+|\d+")
_CLOSE = 0.05
_CLASSES_A_DECADE, _MOST_NEAR = 10, 32
_LIKELIEST = 2
"""A row of a table with no spaces reads as one number of many meanings. So many are compared with other numbers."""
_FRACTIONS = frozenset({"25", "33", "50", "66", "67", "75", "100"})
"""With a word such as "nearly", these percentages are how "half" or "a third" is put."""
_SHORTEST_PART = _STEM = 4


class TracedValue(Struct, array_like=True, gc=False):
    """A value as somebody wrote it, with where it came from."""

    sort: str
    """A `Sort` of the text package, or `count`, `month`, `year`, `name`, `flag` or `currency`."""
    keys: tuple[str, ...]
    """Its canonical spellings, the likeliest first. People leave out the year, so a date is known by its day."""
    written: str
    quantities: tuple[Quantity, ...] = ()
    """What a number may mean."""
    path: str = ""
    """Its key in a structure."""
    cues: tuple[int, ...] = ()
    """Hashes of the words beside it and of its shape, by which like values are known in other sessions."""
    source: Source | None = None
    """None when it has none that we can see, and we cannot see all that its writer saw."""
    inherited: bool = False
    """Another visit invented it."""

    @property
    def key(self) -> str:
        return self.keys[0]

    @property
    def dimension(self) -> str:
        return self.quantities[0].dimension if self.quantities else ""

    def is_like(self, other: "TracedValue") -> bool:
        """Whether one could stand in the other's place. A bare number may have any unit."""
        if self.sort not in NUMERIC or other.sort not in NUMERIC:
            return self.sort == other.sort
        return self.dimension == other.dimension or not (self.dimension and other.dimension)

    def tie(self, other: "TracedValue") -> int:
        """How many of the words beside them, and their unit or shape, the two have in common."""
        return len(set(self.cues).intersection(other.cues))


def values_in(text: Text) -> list[TracedValue]:
    """Without what stands in code or logs."""
    if not (text.is_structured and text.structure is not None and text.text.lstrip().startswith(("{", "[", "`"))):
        return _in_prose(text.mentions, "")
    found = []
    for cell in text.cells[:MOST_VALUES]:
        written = cell.spelling.removeprefix(f"{cell.path.rpartition('.')[2]}: ")
        found.append(as_traced(cell.value, cell.quantity, cell.path, written))
        if cell.value.kind == "name" and not cell.value.canonical.replace(" ", "").isalpha():
            found += _in_prose(read(written).mentions, cell.path)
    return found


def as_traced(value: Value, quantity: Quantity | None, path: str, written: str) -> TracedValue:
    key, sort, cues = value.canonical, str(value.kind), (cue(f"={path}"),)
    if value.kind == "number":
        quantity = quantity or quantity_of(float(key))
        return TracedValue(_sort_of_number(key, quantity), (key,), written, (quantity,), path, cues)
    if value.kind == "id":
        sort = "symbol" if _CODE_NAME.fullmatch(written) else sort_of_id(key)
    return TracedValue(sort, (day_of(key) if value.kind == "date" else key,), written, (), path, cues)


def _sort_of_number(key: str, quantity: Quantity) -> str:
    if quantity.dimension:
        return _DIMENSIONS.get(quantity.dimension, "quantity")
    if not key.isdigit():
        return "number"
    return "year" if _YEAR.fullmatch(key) else "count" if int(key) < _SMALL else "number"


def _in_prose(text: Mentions, path: str) -> list[TracedValue]:
    found, groups = [], list(_grouped_digits(text))
    for start, end, digits in groups:
        found.append(TracedValue("id", (digits,), text.original[start:end], (), path, _cues(text, start, end, "9 9")))
    found += _months(text, path)
    for token in text.tokens[:MOST_VALUES]:
        is_grouped = any(start <= token.start < end for start, end, _ in groups)
        if not is_grouped and not text.is_code(token) and (value := _of_token(text, token, path)):
            found.append(value)
    return found


def _of_token(text: Mentions, token: Token, path: str) -> TracedValue | None:
    sort: str | None = text.sort(token)
    if not sort and not _YEAR.fullmatch(text.spelling(token)):
        return None
    figure, keys = text.figure(token), token.readings
    if sort == "percent" and keys[0] in _FRACTIONS and text.is_hedged(token):
        return None
    if sort == "id" and _CODE_NAME.fullmatch(text.spelling(token)):
        sort = "symbol"
    elif token.kind == "date":
        keys = tuple(map(day_of, keys))
    elif sort in (None, "number") and figure.meanings:
        sort = _sort_of_number(keys[0], figure.meanings[0])
    shape = figure.meanings[0].unit if figure.meanings else _SHAPES.sub(_shape, text.spelling(token))[:12]
    cues = _cues(text, figure.start, figure.end, shape)
    meanings = figure.meanings
    if text.spelling(token).endswith("0.00") and text.is_hedged(token):
        meanings = tuple(structs.replace(m, step=step_of(f"{m.base:.0f}", m.base, is_hedged=True)) for m in meanings)
    return TracedValue(sort or "year", keys, text.written(token), meanings, path, cues)


def _shape(run: re.Match[str]) -> str:
    return "9" if run[0].isdigit() else run[0] if len(run[0]) <= 3 else "a"


def _grouped_digits(text: Mentions) -> Iterator[tuple[int, int, str]]:
    """Such as phone numbers, which are one value however they are spaced."""
    for match in _DIGIT_GROUPS.finditer(text.flat):
        if len(digits := _SEPARATORS.sub("", match[0])) >= _FEWEST_GROUPED_DIGITS:
            start, end = match.span()
            if not any(token.kind == "date" and start <= token.start < end for token in text.tokens):
                yield start, end, digits


def _months(text: Mentions, path: str) -> Iterator[TracedValue]:
    """As in "June 2026", with no day."""
    for match in _MONTH_OF_YEAR.finditer(text.flat):
        start, end = match.span()
        month = LOCALES.months.get(match[1]) or LOCALES.short_months.get(match[1])
        if month and not any(token.kind == "date" and token.start <= start < token.end for token in text.tokens):
            key, cues = f"{match[2]}-{month:02}", _cues(text, start, end, "month")
            yield TracedValue("month", (key,), text.original[start:end], (), path, cues)


def spelled_values(text: Mentions) -> list[TracedValue]:
    """Numbers in words. "One" is seldom a number at all."""
    values = (_of_token(text, token, "") for token in text.spelled[:MOST_VALUES] if token.readings[0] != "1")
    return [value for value in values if value]


def names_in(text: Mentions) -> list[TracedValue]:
    """The words that have a capital letter in the middle of a sentence."""
    found = []
    for match in list(_NAME.finditer(text.original))[:MOST_VALUES]:
        start, end = match.span()
        if match[0].istitle() and not any(token.start <= start < token.end for token in text.tokens):
            key = " ".join(words_of(match[0]))
            found.append(TracedValue("name", (key,), match[0], cues=_cues(text, start, end, key)))
    return found


def _cues(text: Mentions, start: int, end: int, shape: str) -> tuple[int, ...]:
    before, after = _WORD_BEFORE.search(text.flat, max(0, start - 24), start), _WORD_AFTER.match(text.flat, end)
    return (cue(f"={shape}"), *([cue(f"<{before[1]}")] if before else ()), *([cue(f">{after[1]}")] if after else ()))


@lru_cache(maxsize=4_096)
def cue(name: str) -> int:
    return 1 + crc32(name.encode(errors="replace")) % 0xFFFFF


def is_same(said: Iterable[Quantity], true: Iterable[Quantity], *, is_lenient: bool = False) -> bool:
    """Whether one number is the other, perhaps converted or rounded. Any text has a number of about the right size."""
    for ours in said:
        for theirs in true:
            if ours.dimension != theirs.dimension and ours.dimension and theirs.dimension:
                continue
            if same_quantity(ours, theirs) and (
                ours.dimension == theirs.dimension != ""
                or is_exactly(ours, theirs)
                or (is_lenient and (ours.amount % 1 != 0 or ours.step >= _SMALL or ours.dimension == "percent"))
                or (
                    (theirs.amount % 1 != 0 or abs(theirs.amount) >= 10 * _SMALL)
                    and any(gap <= _CLOSE * size for gap, _, size in gaps(ours, theirs))
                )
            ):
                return True
    return False


def find_in(text: Mentions, value: TracedValue, *, as_origin: bool = False, by_unit: bool = False) -> str | None:
    """How a text spells a value.

    With `as_origin` it is the value, and not the text, that may be rounded or a part. `by_unit` tells two nights from
    two guests.
    """
    if value.quantities:
        for token in _numbers_like(text, value) if text.readings or text.number_words else ():
            meanings = [m for m in text.figure(token).meanings if not by_unit or m.dimension == value.dimension]
            if (
                is_same(value.quantities, meanings, is_lenient=True)
                if as_origin
                else is_same(meanings, value.quantities)
            ):
                return text.written(token)
        if len(value.written) == _SHORTEST_PART and value.written.isdigit():  # "the card ending in 0083"
            return value.written if value.written in (text.squashed if as_origin else text.words) else None
        if value.sort != "id":
            return None
    if value.sort == "date":
        dates = text.tokens if not text.days.isdisjoint(value.keys) else ()
        return next((text.written(t) for t in dates if t.kind == "date" and _has_day(t, value.keys)), None)
    for key in value.keys:
        if key in text.readings:
            return text.written(text.by_reading[key][-1])
    return value.written if _is_spelled_otherwise(text, value, as_origin=as_origin) else None


def _has_day(token: Token, days: tuple[str, ...]) -> bool:
    return any(day_of(reading) in days for reading in token.readings)


def _numbers_like(text: Mentions, value: TracedValue) -> Iterator[Token]:
    for key in value.keys:
        if key in text.readings:
            yield from text.by_reading[key][-MOST_VALUES:]
    for size in {abs(size) for meant in value.quantities for size in (meant.amount, meant.base)}:
        yield from text.numbers_near(size)


def _is_spelled_otherwise(text: Mentions, value: TracedValue, *, as_origin: bool) -> bool:
    key = value.key
    if value.sort in ("path", "link", "symbol", "email", "version"):
        bare = without_scheme(key)
        return bare in text.flat or (value.sort == "symbol" and text.says(phrase(bare)))
    if value.sort == "currency":
        return text.has_currency(key)
    if value.sort == "month":
        return key in text.flat or any(other.key == key for other in _months(text, ""))
    if value.sort == "time":
        return f"t{key}" in text.flat or f" {key}" in text.flat  # within a timestamp
    if value.sort == "id" and len(key) >= (_SHORTEST_PART if as_origin else _FEWEST_GROUPED_DIGITS - 2):
        return key in text.squashed
    if value.sort == "name" and len(key) > _STEM and " " not in key:
        return any(word.startswith(key[:-1]) for word in text.words)  # as "European" has "Europe"
    return text.says(phrase(key))


class ValueSet:
    """Values that another may be a copy, a conversion or a rounding of."""

    def __init__(self, values: Iterable[TracedValue] = ()) -> None:
        self.by_key: dict[str, list[TracedValue]] = {}
        self._by_size: dict[int, list[TracedValue]] = {}
        self._unsized: list[TracedValue] = []
        """Numbers are sorted by size only once that is asked for. Most are found by their spelling."""
        for value in values:
            self.add(value)

    def add(self, value: TracedValue) -> None:
        for other in self.by_key.get(value.key, ()):
            if other.source == value.source and other.quantities == value.quantities:
                return
        for key in value.keys:
            if len(alike := self.by_key.setdefault(key, [])) < _MOST_NEAR:
                alike.append(value)
        if value.quantities:
            self._unsized.append(value)

    def matches(self, value: TracedValue, *, as_origin: bool = False) -> Iterator[TracedValue]:
        """Those spelled alike come first. `as_origin` is as for `find_in`."""
        for key in value.keys:
            if key in self.by_key:
                yield from _same_among(self.by_key[key], value, as_origin=as_origin)
        if not (value.quantities and (self._by_size or self._unsized)):
            return
        for number in self._unsized:
            for size in size_classes(number.quantities[:_LIKELIEST]):
                self._by_size.setdefault(size, []).append(number)
        self._unsized.clear()
        sizes = size_classes(value.quantities[:_LIKELIEST])
        for near in dict.fromkeys([size + step for size in sizes for step in (0, -1, 1)]):
            if near in self._by_size:
                yield from _same_among(self._by_size[near][-_MOST_NEAR:], value, as_origin=as_origin)


def _same_among(others: Iterable[TracedValue], value: TracedValue, *, as_origin: bool) -> Iterator[TracedValue]:
    for other in others:
        ours, theirs = value.quantities, other.quantities
        if len(ours) * len(theirs) > _LIKELIEST**2 and other.key != value.key:
            ours, theirs = ours[:_LIKELIEST], theirs[:_LIKELIEST]
        said, true = (ours, theirs) if as_origin else (theirs, ours)
        if not (said and true) or is_same(said, true, is_lenient=as_origin):
            yield other


def size_classes(quantities: Iterable[Quantity]) -> set[int]:
    """A number and its rounding are in the same class or in neighbouring ones."""
    sizes = [size for meant in quantities for size in (meant.amount, meant.base) if size and isfinite(size)]
    return {round(log10(abs(size)) * _CLASSES_A_DECADE) for size in sizes}
