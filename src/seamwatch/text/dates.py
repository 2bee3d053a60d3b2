"""The ways that people write a date. A reading is `2026-03-05`, or `--03-05` without a year."""

import re

from seamwatch.text.locales import LOCALES, WORD

_LINK = "|".join([*LOCALES.date_links, "of"])
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?\b"
_FULL_YEAR = r"(?:19|20)\d\d"

NUMERIC = (
    rf"\d\d?(?:/\d\d?/|\. ?\d\d?\. ?|-\d\d?-){_FULL_YEAR}\b|(?:\d\d?/\d\d?/|[0-3]\d\.0\d\.)\d\d\b"
    rf"|{_FULL_YEAR}(?:/[01]?\d/|-[01]?\d-|\.[01]\d\.(?=\d\d)|\. [01]?\d\. )[0-3]?\d\b(?![-./]\d)"
    rf"|(?:{_FULL_YEAR} ?[年년] ?)?[01]?\d ?[月월] ?[0-3]?\d ?[日号일]"
    r"|(?:0\d\.[01]\d\.(?!\d)|[0-3]?\d\.[01]?\d\.(?=,))"
)
MONTH_FIRST = (
    rf"(?:{_FULL_YEAR}\. (?=\S++ \d\d?\.))?(?=[a-z])(?:{'|'.join(LOCALES.leading_months)})"
    rf"\.? (?:the )?{_DAY}(?: ?[-–] ?{_DAY}(?![-:.,]\d))?(?![:.]\d)"
    rf"(?:,? {_FULL_YEAR}\b(?![.,]\d))?"
)
DAY_FIRST = re.compile(
    rf"(?:(?P<first>[0-3]?\d)(?:st|nd|rd|th|\.)?(?: ?[-–] ?| (?:to|and) ))?(?P<day>[0-3]?\d)"
    rf"(?:(?:st|nd|rd|th|er|[.º°])? (?P<link>(?:{_LINK}) )?|\.|-(?=\w{{3}}-\d{{4}}))"
    rf"(?P<month>(?:tháng|thg) [01]?\d\b|{WORD})(?![-_]?\d(?!\d\d\d\b))"
    rf"(?:\.?(?:,? |-)(?:(?:{_LINK}|năm) )?(?P<year>{_FULL_YEAR})(?![.,]?\d))?"
)
"""Any word may stand where the month does: looking it up is quicker than trying hundreds of names."""

_DIGITS, _NAME = re.compile(r"\d+"), re.compile(WORD)
_SHORT = re.compile(r"([0-3]?\d)(?:\.([01]?\d)\.|/([0-3]?\d))(?![\d/])")


def read_numeric(text: str) -> tuple[str, ...]:
    numbers = list(map(int, _DIGITS.findall(text)))
    if numbers[0] > 99:
        return _valid(numbers[0], (numbers[1], numbers[2]))
    if len(numbers) == 2:
        return _valid(None, (numbers[1], numbers[0]) if "." in text else (numbers[0], numbers[1]))
    first, second, year = numbers
    orders = [(first, second), (second, first)] if "/" in text else [(second, first), (first, second)]
    return _valid(year + 2000 if year < 100 else year, *orders)


def read_month_first(text: str) -> list[str]:
    numbers, month = list(map(int, _DIGITS.findall(text))), LOCALES.months[_NAME.findall(text)[0]]
    year = numbers.pop() if numbers[-1] > 99 else numbers.pop(0) if numbers[0] > 99 else "-"
    return [f"{year}-{month:02}-{day:02}" for day in numbers]


def read_day_first(match: re.Match[str]) -> list[str]:
    """One date, or the two ends of a range, or none if the word is no month."""
    name, year = match.group("month", "year")
    # Abbreviations such as "out", "set" and "ago" are months only where the rest of a date is there too.
    is_evident = year or match["link"] not in (None, "of ") or not name.isascii()
    if not (month := LOCALES.months.get(name) or (is_evident and LOCALES.short_months.get(name))):
        return []
    return [f"{year or '-'}-{month:02}-{int(day):02}" for day in match.group("first", "day") if day]


def possible_days(flat: str, start: int) -> tuple[str, ...]:
    """`5.3.` and `3/5` can show that a date arrived, but are more often a decimal and a fraction."""
    if not (match := _SHORT.match(flat, start)):
        return ()
    first, second = int(match[1]), int(match[2] or match[3])
    return _valid(None, (second, first)) if match[2] else _valid(None, (first, second), (second, first))


def _valid(year: int | None, *orders: tuple[int, int]) -> tuple[str, ...]:
    return tuple(f"{year or '-'}-{month:02}-{day:02}" for month, day in orders if 0 < month <= 12 and 0 < day <= 31)
