"""Finding ids, numbers and dates in text. One pass serves JSON, repr, markdown and prose alike."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_MONTH_NAME = re.compile("|".join(_MONTHS))
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?\b"
_DAYS = rf"{_DAY}(?: ?[-–] ?{_DAY}(?![-:.,]\d))?"
_YEAR = r"(?:,? (?:19|20)\d\d\b(?![.,]\d))?"
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}

_TOKEN = re.compile(
    r"(?<!\w)(?=\d|[a-z][a-z_.+-]{0,64}+(?:[\d@]| (?:the )?\d))(?:"
    r"(?P<iso>\d{4}[-/]\d\d[-/]\d\d)(?!\d)(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)?"
    r"|(?P<slashed>\d\d?(?:/\d\d?/|\.\d\d?\.|-\d\d?-)(?:19|20)\d\d\b|\d\d?/\d\d?/\d\d\b)"
    rf"|(?P<named>{_MONTH} (?:the )?{_DAYS}(?![:.]\d){_YEAR}|(?:{_DAY} (?:to|and) )?{_DAYS} (?:of )?{_MONTH}{_YEAR})"
    r"|(?P<clock>\d\d?(?::\d\d){0,2} ?[ap]\.?m\b|\d\d?:\d\d(?::\d\d)?\b)"
    r"|(?P<email>[\w.+-]{1,64}+@[\w-]{1,64}(?:\.[\w-]{1,64})+)"
    r"|(?P<uuid>[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})"
    r"|(?:usd|eur|gbp)?(?P<number>\d+(?:[.,'’]\d+)*+(?:e[+-]\d\d?)?)"
    r"(?: ?(?P<scale>thousand|million|billion|mn|bn)\b|(?P<suffix>[a-z]{1,3})\b(?![-_]\d)|(?!\w))"
    r"|(?P<id>(?:[a-z]{1,24}+[-_]){0,3}[a-z]*+\d[a-z\d]*+(?:_[a-z\d]++|-[a-z]*+\d[a-z\d]*+|-[a-z]\b)*+)"
    r")",
    re.ASCII,
)
_ANCHOR = re.compile("[0-9@]")
_LONGEST_LEAD = len("september. the")
"""Every token has an anchor, in its first word or, in a date, at most this far after its start."""
_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = (
    {word: number for number, word in enumerate(f"{_UNITS} {_TEENS}".split())}
    | {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
    | {"dozen": 12}
)
_SPELLED = re.compile(
    r"\b(?:(?:{})[ -](?:{})|{})\b".format(_TENS.replace(" ", "|"), _UNITS.replace(" ", "|"), "|".join(NUMBER_WORDS))
)
_ESCAPE = re.compile(r"""\\+(u[\da-fA-F]{4}|[nrt"'/_*$])""")
_DIGITS = re.compile(r"\d+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_GROUPED = re.compile(r"\d{1,3}(?:[,'’]\d{3})+(?:\.\d+)?|\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?")
_CONTINENTAL = re.compile(r"\d{1,3}(?:\.\d{3})+(?:,\d+)?|\d+,\d\d?")
_PLAIN = re.compile(r"\d+(?:\.\d+)?(?:e[+-]\d+)?")
_SPACED_GROUPS = re.compile(r"(?:[ \xa0\u202f]\d{3}(?!\d))+(?:[.,]\d\d?(?!\d))?")


class Token(Struct, frozen=True, gc=False):
    kind: Literal["id", "number", "date"]
    readings: tuple[str, ...]
    """Canonical spellings, the likeliest first: `1.234` and `03/04/2026` have two. A date may lack its year."""
    start: int
    end: int


def flatten_text(text: str) -> str:
    """Tokens are found in this form."""
    return unescape(text).lower()


def unescape(text: str) -> str:
    """Without the escapes that nesting JSON in JSON leaves."""
    return _ESCAPE.sub(_unescape, text) if "\\" in text else text


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) == 1:
        return {"n": "\n", "r": "\n", "t": " "}.get(code, code)
    point = int(code[1:], 16)
    return " " if 0xD800 <= point <= 0xDFFF else chr(point)


def canonical_number(number: float) -> str:
    """Without its sign, which prose turns into words such as "refund" or "below"."""
    return f"{abs(number):.15g}"


def canonical_id(text: str) -> str:
    plain = text.lower().replace("-", "")
    return plain if plain.isalnum() else _NOT_ALPHANUMERIC.sub("", plain)


def day_of(date: str) -> str:
    """A date as it is written without its year."""
    return "-" + date[-6:]


def find_spelled_numbers(flat: str) -> Iterator[Token]:
    for match in _SPELLED.finditer(flat):
        number = sum(NUMBER_WORDS[word] for word in match[0].replace("-", " ").split())
        yield Token("number", (str(number),), *match.span())


def find_tokens(flat: str) -> list[Token]:
    tokens, end = [], 0
    # Skipping to the next anchor is ten times quicker than trying for a token at every word.
    while anchor := _ANCHOR.search(flat, end):
        earliest = flat.rfind(" ", end, anchor.start()) - _LONGEST_LEAD
        if not (match := _TOKEN.search(flat, earliest if earliest > end else end)):
            break
        group, (start, end) = match.lastgroup, match.span()
        if group in ("id", "uuid", "email"):
            tokens.append(Token("id", (canonical_id(match[0]),), start, end))
        elif group in ("number", "scale", "suffix"):
            tokens.append(Token("number", _numbers(match), start, end))
        elif group == "iso":
            tokens.append(Token("date", (match["iso"].replace("/", "-"),), start, end))
        elif group == "clock":
            tokens.append(Token("id", (_time_of_day(match[0]),), start, end))
        else:
            tokens += [Token("date", readings, start, end) for readings in _dates(match[0], group == "slashed")]
    return tokens


def _time_of_day(text: str) -> str:
    hour, minute = [*map(int, _DIGITS.findall(text)), 0][:2]
    if text.endswith("m"):
        hour = hour % 12 + 12 * ("p" in text)
    return f"{hour:02}:{minute:02}"


def _dates(text: str, is_slashed: bool) -> list[tuple[str, ...]]:
    numbers = list(map(int, _DIGITS.findall(text)))
    if is_slashed:
        first, second, year = numbers
        orders = [(first, second), (second, first)] if "/" in text else [(second, first), (first, second)]
        year += 2000 if year < 100 else 0
        readings = tuple(f"{year}-{month:02}-{day:02}" for month, day in orders if month <= 12)
        return [readings] if readings else []
    month = _MONTHS.index(_MONTH_NAME.findall(text)[0]) + 1
    prefix = str(numbers.pop()) if numbers[-1] > 99 else "-"
    return [(f"{prefix}-{month:02}-{day:02}",) for day in numbers]


def _numbers(match: re.Match[str]) -> tuple[str, ...]:
    text, scale, suffix = match.group("number", "scale", "suffix")
    if not text.isdigit():
        values = _punctuated(text, is_bracketed=match.string[match.start() - 1 : match.start()] == "[")
    elif len(text) > 15:
        return (text,)
    elif len(text) <= 3 and (rest := _SPACED_GROUPS.match(match.string, match.end())):
        values = [float(text), float(text + "".join(rest[0].split()).replace(",", "."))]
    else:
        values = [float(text)]
    if factor := _SCALES.get(scale or suffix):
        values = [value * factor for value in values] + (values if suffix else [])
    readings = tuple(map(canonical_number, values))
    if suffix or not readings or text[0] == "0":
        return (*readings, canonical_id(match[0]))  # a seat such as 14c, a version, a postcode
    return readings


def _punctuated(text: str, *, is_bracketed: bool) -> list[float]:
    values = []
    if _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text):
        values.append(float(text.replace(",", "").replace("'", "").replace("’", "")))
    if _CONTINENTAL.fullmatch(text):
        values.append(float(text.replace(".", "").replace(",", ".")))
    if "," in text and (is_bracketed or not values):
        values += [float(item) for item in text.split(",") if _PLAIN.fullmatch(item)]  # a list without spaces
    return values
