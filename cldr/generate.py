"""Writes `seamwatch/text/locales.json` from CLDR, so that the product needs neither Babel nor Pint to start."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any

from babel import Locale
from babel.dates import format_skeleton
from babel.numbers import get_currency_name, get_territory_currencies
from pint import UnitRegistry
from unicode_rbnf import RbnfEngine

TARGET = Path(__file__).parents[1] / "src/seamwatch/text/locales.json"

_LANGUAGES = (
    "en_US zh_CN es_ES hi_IN ar_SA pt_BR ru_RU ja_JP de_DE fr_FR ko_KR it_IT tr_TR vi_VN id_ID pl_PL uk_UA nl_NL "
    "th_TH sv_SE cs_CZ ro_RO el_GR hu_HU he_IL da_DK fi_FI nb_NO zh_Hant_TW"
)
_REGIONS = "en_GB en_CA en_AU en_NZ en_SG en_HK en_IN en_ZA en_NG en_KE en_MY es_MX de_CH ar_AE"
_OTHERS = [Locale.parse(name) for name in _LANGUAGES.split()[1:]]
_ENGLISH = Locale.parse("en_US")
_EVERY = [_ENGLISH, *_OTHERS, *map(Locale.parse, _REGIONS.split())]
_TODAY = date(2026, 1, 1)

# By dimension: its base unit, CLDR's category, and the units. A spelling that several share is likeliest the first.
_DIMENSIONS = {
    "length": ("meter", "length", "meter kilometer centimeter millimeter mile yard foot inch"),
    "time": ("second", "duration", "second minute hour day night week month year millisecond microsecond nanosecond"),
    "mass": ("gram", "mass", "gram kilogram milligram microgram tonne pound ounce"),
    "data": ("byte", "digital", "byte kilobyte megabyte gigabyte terabyte petabyte bit kilobit megabit gigabit"),
    "volume": ("liter", "volume", "liter milliliter deciliter cubic-meter gallon fluid-ounce"),
    "area": ("meter**2", "area", "square-meter square-kilometer square-foot square-mile hectare acre"),
    "speed": ("meter/second", "speed", "kilometer-per-hour mile-per-hour meter-per-second"),
    "power": ("watt", "power", "watt kilowatt megawatt gigawatt milliwatt"),
    "energy": ("joule", "energy", "kilowatt-hour kilojoule kilocalorie"),
    "frequency": ("hertz", "frequency", "hertz kilohertz megahertz gigahertz"),
    "pressure": ("pascal", "pressure", "kilopascal hectopascal megapascal bar millibar"),
    "voltage": ("volt", "electric", "volt"),
    "current": ("ampere", "electric", "ampere milliampere"),
    "temperature": ("celsius", "temperature", "celsius fahrenheit"),
    "percent": ("dimensionless", "concentr", "percent permille"),
}
_BINARY = ["kibibyte", "mebibyte", "gibibyte", "tebibyte", "pebibyte"]
# In everyday use, and not in CLDR.
_INFORMAL_UNITS = {"microgram": "mcg ug µg", "millisecond": "millis", "percent": "pct", "minute": "分", "week": "周"}
_INFORMAL_CURRENCIES = {"rmb": ["cny"], "renminbi": ["cny"], "元": ["cny", "twd"], "sterling": ["gbp"]}
_INFORMAL_SCALES = {"bn": 1e9, "mn": 1e6, "mil": 1e3, "lakh": 1e5, "crore": 1e7, "millions": 1e6}
_ALSO_ENGLISH = {"try", "rub", "ron", "real", "won", "dong", "lei", "leu"}
_NOT_SCALES = {"bill", "bin", "bio", "mia", "mill", "tri"}  # far more often English words


def _plain(text: str) -> str:
    return " ".join(re.sub("[\u200e\u200f']", "", text.replace("İ", "I")).split()).strip(".")


def _months(locale: Locale, width: str) -> Iterator[tuple[str, int]]:
    for month in range(1, 13):
        names = [locale.months[context][width][month] for context in ("format", "stand-alone")]
        if width == "wide":  # some languages join a preposition to the name
            names.append(format_skeleton("MMMMd", date(2026, month, 28), locale=locale).split()[-1])
        yield from ((_plain(name).lower(), month) for name in names if re.match(r"\D{3}", _plain(name)))


def _unambiguous(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    meanings = defaultdict(set)
    for spelling, meaning in pairs:
        meanings[spelling].add(meaning)
    return {spelling: found.pop() for spelling, found in meanings.items() if len(found) == 1}


def _dates() -> dict[str, Any]:
    english = dict([*_months(_ENGLISH, "wide"), *_months(_ENGLISH, "abbreviated"), ("sept", 9)])
    wide = _unambiguous(pair for locale in _OTHERS for pair in _months(locale, "wide"))
    short = _unambiguous(pair for locale in _OTHERS for pair in _months(locale, "abbreviated"))
    patterns = {locale: locale.date_formats["long"].pattern for locale in _OTHERS}
    year_first = [locale for locale, pattern in patterns.items() if re.match(r"y\W+MMMM", pattern)]
    return {
        "months": wide | english,
        "short_months": {name: month for name, month in short.items() if name not in wide | english},
        "leading_months": sorted({*english, *(name for locale in year_first for name, _ in _months(locale, "wide"))}),
        "date_links": sorted({link for pattern in patterns.values() for link in re.findall(r"'(\w+)' M", pattern)}),
    }


def _unit_spellings(locale: Locale, unit: str) -> Iterator[str]:
    for length, forms in locale._data["unit_patterns"].get(unit, {}).items():
        # Narrow forms abroad are single letters, which would mean everything.
        if locale.language == "en" or length != "narrow":
            patterns = [pattern for pattern in forms.values() if isinstance(pattern, str) and pattern.startswith("{0}")]
            yield from (_plain(pattern[3:]) for pattern in patterns)


def _units() -> dict[str, Any]:
    pint: Any = UnitRegistry()
    pint.define("night = day")
    units, english, foreign = {}, defaultdict(list), defaultdict(list)
    for dimension, (base, category, names) in _DIMENSIONS.items():
        for name in names.split() + (_BINARY if dimension == "data" else []):
            known_as = name.replace("-per-", "/").replace("square-", "square ").replace("cubic-", "cubic ")
            one, zero = (pint.Quantity(amount, known_as.replace("-", "_")) for amount in (1, 0))
            offset = zero.to(base).magnitude
            ours = {s for at in _EVERY if at.language == "en" for s in _unit_spellings(at, f"{category}-{name}")}
            ours |= {f"{one.units:~}", name, f"{name}s"} if name in _BINARY else set()
            ours = {s for s in ours | {*_INFORMAL_UNITS.get(name, "").split()} if re.match(r"[^\W\d]|[%‰]|°.", s)}
            factor = one.to(base).magnitude - offset
            symbols = sorted(s for s in ours if len(s) <= 3)
            units[name] = [dimension, float(f"{factor:.12g}"), round(offset, 9), symbols]
            theirs = {s.lower() for at in _OTHERS for s in _unit_spellings(at, f"{category}-{name}")}
            for spelling in {s.lower() for s in ours}:
                english[spelling].append(name)
            for spelling in theirs:
                if re.match(r"[^\W\d]", spelling) and (len(spelling) > 2 or not spelling.isascii()):
                    foreign[spelling].append(name)
    others = {spelling: names for spelling, names in foreign.items() if spelling not in english}
    return {"units": units, "unit_names": english, "foreign_unit_names": others}


def _currency_names(locale: Locale, codes: list[str]) -> Iterator[tuple[str, str]]:
    """A currency is called by its noun, which stands where the names of the dollars agree."""

    def names(code: str) -> list[str]:
        found = [get_currency_name(code, count, locale) for count in (None, 1, 2, 5)]
        return [_plain(name).lower().replace("-", " ") for name in found]

    ours, theirs = names("CAD")[0], names("AUD")[0]
    noun = 0 if ours.split()[0] == theirs.split()[0] else -1
    ending = ""
    if " " not in ours and not ours.isascii():
        ending = next(ours[at:] for at in range(len(ours) + 1) if theirs.endswith(ours[at:]))
    for code in codes:
        for name in names(code):
            yield name.split()[noun], code.lower()
            if ending and name.endswith(ending):
                yield ending, code.lower()


def _currencies() -> dict[str, Any]:
    homes = [(at, get_territory_currencies(at.territory or "", _TODAY)[0]) for at in _EVERY]
    codes = list(dict.fromkeys(code for _, code in homes))
    english, foreign = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for name, code in [*_currency_names(_ENGLISH, codes), *((code.lower(), code.lower()) for code in codes)]:
        (foreign if name in _ALSO_ENGLISH else english)[name].add(code)
    for locale, code in [*homes, *((_ENGLISH, code) for code in codes)]:
        symbol = _plain(locale.currency_symbols.get(code, code)).lower()
        if not symbol[-1].isalpha():
            english[symbol[-1]].add(code.lower())
        elif symbol.isalpha() and len(symbol) == 2:
            (english if symbol == "kr" or not symbol.isascii() else foreign)[symbol].add(code.lower())
    for name, code in (pair for locale in _OTHERS for pair in _currency_names(locale, codes)):
        if name not in english and (len(name) > 2 or not name.isascii()):
            foreign[name].add(code)
    order = [code.lower() for code in codes]
    return {
        "currency_names": {name: sorted(of, key=order.index) for name, of in english.items()} | _INFORMAL_CURRENCIES,
        "foreign_currency_names": {name: sorted(of, key=order.index) for name, of in foreign.items()},
    }


def _scale_words(locale: Locale) -> Iterator[tuple[str, float]]:
    for forms in locale.compact_decimal_formats.values():
        for size, pattern in (pair for patterns in forms.values() for pair in patterns.items()):
            if (match := re.fullmatch(r"(0+)(\D+)", pattern.pattern)) and int(size) < 10**15:
                word = _plain(match[2]).lower()
                if " " not in word and word not in _NOT_SCALES and (len(word) > 2 or ord(word[0]) > 0x2E80):
                    yield word, int(size) / 10 ** (len(match[1]) - 1)


def _number_words(language: str) -> Iterator[tuple[str, int]]:
    engine = RbnfEngine.for_language({"nb": "no"}.get(language, language))
    for number in range(100):
        for ruleset, words in engine.format_number(number).text_by_ruleset.items():
            if re.fullmatch(r"spellout-(?:numbering|cardinal)(?:-masculine|-feminine|-neuter|-native)?", ruleset):
                yield _plain(words).lower().replace("\xad", "").replace("-", " "), number


def table() -> str:
    english = dict(_scale_words(_ENGLISH)) | _INFORMAL_SCALES
    numbers = dict(_number_words("en")) | {"dozen": 12}
    foreign = _unambiguous(pair for locale in _OTHERS for pair in _number_words(locale.language))
    found = {
        "notice": "Generated by cldr/generate.py. From Unicode CLDR, (c) Unicode, Inc., under the Unicode License v3.",
        **_dates(),
        **_units(),
        **_currencies(),
        "scales": _unambiguous(pair for locale in _OTHERS for pair in _scale_words(locale)) | english,
        "numbers": numbers,
        "foreign_numbers": {words: number for words, number in foreign.items() if words not in numbers},
    }
    lines = (
        f'"{name}":{json.dumps(part, ensure_ascii=False, sort_keys=True, separators=(",", ":"))}'
        for name, part in found.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    TARGET.write_text(table(), encoding="utf-8")
