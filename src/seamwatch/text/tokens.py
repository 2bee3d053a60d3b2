"""Finding ids, numbers and dates in text. One pass serves JSON, repr, markdown and prose alike."""

import re
from typing import Literal

from msgspec import Struct

from seamwatch.text import dates
from seamwatch.text.addresses import find_addresses
from seamwatch.text.locales import LOCALES, UNSPACED, WORD

_SUFFIX_SCALES = {"k": 1e3, "m": 1e6}
_MONEY_SCALES = _SUFFIX_SCALES | {"mm": 1e6, "b": 1e9, "t": 1e12}
_SHORTEST_HASH = 7
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "min": 60, "s": 1, "ms": 0.001}
_CODES = "|".join(code for code, meanings in LOCALES.currency_names.items() if [code] == meanings[:1])

_TOKEN = re.compile(
    r"(?<!\w)(?=\d|[a-z][a-z_.+\xe0-\xff-]{0,64}+(?:\d| (?:the )?\d))(?:"
    r"(?P<iso>\d{4}[-/]\d\d[-/]\d\d)(?!\d)(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)?"
    rf"|(?P<numeric>(?=\d{{1,4}}+[-/. 年년月월])(?:{dates.NUMERIC}))|(?P<named>{dates.MONTH_FIRST})"
    r"|(?P<clock>\d\d?(?::\d\d){0,2} ?[ap]\.?m\b|\d\d?:\d\d(?::\d\d)?\b)"
    r"|(?P<uuid>[\da-f]{8}+(?:-[\da-f]{4}){3}-[\da-f]{12})"
    r"|(?P<version>(?:v\d++(?:\.\d++)++|(?!\d{1,3}(?:\.\d{3})++(?!\.?\d))\d++(?:\.\d++){2,}+)"
    r"(?:[-+.]?(?:a|b|rc|alpha|beta|dev|post)\.?\d*+\b)?)"
    r"|(?P<elapsed>(?:\d{1,4}(?:d|h|min|m)){1,3}\d{1,4}(?:\.\d{1,9})?(?:h|min|ms|m|s)\b(?![-_]\w))"
    r"|(?:usd|eur|gbp)?(?P<number>\d+(?:[.,'’]\d+)*+(?:e[+-]\d\d?)?)(?:(?P<suffix>[a-z]{1,12}+)\b(?![-_]\d)|(?!\w))"
    r"|(?P<id>(?:[a-z]{1,24}+[-_]){0,6}[a-z]*+\d[a-z\d]*+(?:_[a-z\d]++|-[a-z]*+\d[a-z\d]*+|-[a-z]\b)*+)"
    r")",
    re.ASCII,
)
_ANCHOR = re.compile("[0-9]")
_LONGEST_LEAD = len("september. the")
"""Every token has an anchor, in its first word or, in a date, at most this far after its start."""
_UNSPACED_SCALES = "|".join(sorted(word for word in LOCALES.scales if re.match(f"[{UNSPACED}]", word)))
_SCALE = re.compile(rf"[ \xa0]?({_UNSPACED_SCALES}|{WORD})")
_SIMPLE = re.compile(r"""(?:[1-9]\d{0,14}|\d{1,9}\.(?:\d\d?|\d{4,20}))[,"'}\])%\n]""")
"""Most numbers: those with one reading, and nothing after them that could make them more."""
_NEXT_WORD = re.compile(rf"\s?({WORD}|\S)")
_LESSER_PART = re.compile(rf"(\d{{1,4}})(?![\d.,])({_UNSPACED_SCALES})?")
_AFTER_MONEY = re.compile(rf"(?:[$€£¥₹]|\b(?:{_CODES})) ?\Z")
_ELAPSED_PART = re.compile(r"([\d.]+)([a-z]+)")
_ESCAPE = re.compile(r"""\\(?<!\\\\)\\*+(u[\da-fA-F]{4}|[nrt"'/_*$])""")
_DIGITS = re.compile(r"\d+")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,'’]\d{3})+(?:\.\d+)?|\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?")
_CONTINENTAL = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|\d+,\d\d?|0,\d+")
_PLAIN = re.compile(r"\d+(?:\.\d+)?(?:e[+-]\d+)?")
_SPACED_GROUPS = re.compile(r"(?:[ \xa0\u202f]\d{3}(?!\d)){1,5}(?:[.,]\d\d?(?!\d))?")


class Token(Struct, frozen=True, gc=False):
    kind: Literal["id", "number", "date"]
    readings: tuple[str, ...]
    """Canonical spellings, the likeliest first: `1.234` and `03/04/2026` have two. A date may lack its year."""
    start: int
    end: int


def flatten_text(text: str) -> str:
    """Tokens are found in this form."""
    return tidy(text).lower()


def tidy(text: str) -> str:
    """In its own case, with each character where `flatten_text` has it."""
    text = unescape(text)
    if text.isascii():
        return text
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text).replace("İ", "I")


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


def find_tokens(flat: str) -> list[Token]:
    tokens: list[Token] = []
    position = 0
    for start, end, readings in find_addresses(flat):
        if _ANCHOR.search(flat, position, start):
            _find_between(flat, position, start, tokens)
        if readings:
            tokens.append(Token("id", readings, start, end))
        position = end
    _find_between(flat, position, len(flat), tokens)
    return tokens


def _find_between(flat: str, end: int, limit: int, tokens: list[Token]) -> None:
    # Skipping to the next anchor is ten times quicker than trying for a token at every word.
    while anchor := _ANCHOR.search(flat, end, limit):
        earliest = flat.rfind(" ", end, anchor.start()) - _LONGEST_LEAD
        if not (match := _TOKEN.search(flat, earliest if earliest > end else end, limit)):
            break
        group, (start, end) = match.lastgroup, match.span()
        if group not in ("number", "suffix"):
            tokens += _other_tokens(match)
        elif group == "number" and _SIMPLE.fullmatch(flat, start, end + 1):
            tokens.append(Token("number", (canonical_number(float(match[0])),), start, end))
        elif (day := dates.DAY_FIRST.match(flat, start, limit)) and (days := dates.read_day_first(day)):
            end = day.end()
            tokens += [Token("date", (reading,), start, end) for reading in days]
        else:
            tokens.append(token := _number(match, limit))
            end = token.end


def _other_tokens(match: re.Match[str]) -> list[Token]:
    text, (start, end) = match[0], match.span()
    match match.lastgroup:
        case "id" | "uuid":
            return [Token("id", (canonical_id(text),), start, end)]
        case "iso":
            return [Token("date", (match["iso"].replace("/", "-"),), start, end)]
        case "clock":
            return [Token("id", (_time_of_day(text),), start, end)]
        case "version":
            return [Token("id", (text.removeprefix("v"),), start, end)]
        case "elapsed":
            seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in _ELAPSED_PART.findall(text))
            return [Token("number", (canonical_number(seconds), canonical_id(text)), start, end)]
        case "numeric":
            return [Token("date", readings, start, end)] if (readings := dates.read_numeric(text)) else []
    return [Token("date", (reading,), start, end) for reading in dates.read_month_first(text)]


def _time_of_day(text: str) -> str:
    hour, minute = [*map(int, _DIGITS.findall(text)), 0][:2]
    if text.endswith("m"):
        hour = hour % 12 + 12 * ("p" in text)
    return f"{hour:02}:{minute:02}"


def _number(match: re.Match[str], limit: int) -> Token:
    flat, (start, end), (text, suffix) = match.string, match.span(), match.group("number", "suffix")
    if suffix and _is_part_of_an_id(suffix, text):
        return Token("id", (canonical_id(match[0]),), start, end)
    if not text.isdigit():
        values = _punctuated(text, is_bracketed=flat[start - 1 : start] == "[")
    elif len(text) > 15:
        return Token("number", (text,), start, end)
    elif len(text) <= 3 and (rest := _SPACED_GROUPS.match(flat, end)):
        values = [float(text), float(text + "".join(rest[0].split()).replace(",", "."))]
        # Two numbers may stand side by side, but not so.
        if " " not in rest[0] or ((unit := _NEXT_WORD.match(flat, rest.end())) and unit[1] in LOCALES.currency_names):
            return Token("number", (canonical_number(values[1]),), start, rest.end())
    else:
        values = [float(text)]
    if values and (word := _SCALE.match(flat, match.end("number"), limit)):
        values, end = _scaled(values, word, start, end)
    readings = tuple(map(canonical_number, values))
    if suffix or not readings or (text[0] == "0" and text.isdigit()):
        readings += (canonical_id(match[0]),)  # a seat such as 14c, a postcode
    if len(text) <= 5 and flat.startswith((".", "/"), end):
        readings += dates.possible_days(flat, start)
    return Token("number", readings, start, end)


def _is_part_of_an_id(suffix: str, digits: str) -> bool:
    if len(suffix) > 3:
        return suffix not in LOCALES.unit_names and suffix not in LOCALES.scales
    return len(digits) + len(suffix) >= _SHORTEST_HASH and digits.isdigit() and not suffix.strip("abcdef")


def _scaled(values: list[float], word: re.Match[str], start: int, end: int) -> tuple[list[float], int]:
    """The values with the scale that follows them, such as `k`, `Mio.` or `万`, and where that ends."""
    flat, name, is_joined = word.string, word[1], word.start() == word.start(1)
    if factor := LOCALES.scales.get(name):
        scaled = [value * factor for value in values]
        if len(name) == 3 and name.isascii() and not flat.startswith(".", word.end()) and values[0].is_integer():
            return values + scaled, end  # "3 mil" may be 3,000, or miles, or millions
        end = word.end()
        if len(name) <= 4 and flat.startswith(". ", end) and (unit := _NEXT_WORD.match(flat, end + 1)):
            end += unit[1] in LOCALES.currency_names  # "Mio. Euro"
        while (part := _LESSER_PART.match(flat, end)) and (lesser := LOCALES.scales.get(part[2], 1)) < factor:
            scaled, end, factor = [scaled[0] + int(part[1]) * lesser], part.end(), lesser
        return scaled, end
    if name in _MONEY_SCALES and _AFTER_MONEY.search(flat, max(0, start - 4), start):
        return [value * _MONEY_SCALES[name] for value in values], word.end()
    if is_joined and name in _SUFFIX_SCALES:
        return [value * _SUFFIX_SCALES[name] for value in values] + values, end
    return values, end


def _punctuated(text: str, *, is_bracketed: bool) -> list[float]:
    values = []
    if _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text):
        values.append(float(text.replace(",", "").replace("'", "").replace("’", "")))
    if _CONTINENTAL.fullmatch(text):
        values.insert(0 if text[:2] == "0," else len(values), float(text.replace(".", "").replace(",", ".")))
    if "," in text and (is_bracketed or not values):
        values += [float(item) for item in text.split(",") if _PLAIN.fullmatch(item)]  # a list without spaces
    return values
