"""How the most used languages write dates, units, currencies and numbers. `cldr/generate.py` writes the table."""

import re
from importlib.resources import files

from msgspec import Struct, json

UNSPACED = "\u0e00-\u0e7f\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""The scripts in which a word may touch the next: Thai, Korean, Japanese and Chinese."""

WORD = r"[^\W\d_](?:[^\W\d_]|[\u0900-\u0963\u0e31-\u0e4e]){0,24}+"
"""With the vowel marks of Hindi and Thai, which are not letters to `re`."""

_ENGLISH = re.compile(r"\b(?:the|and|with|you|your|this|that|please|are|from|it|is|by|has|was|will)\b")


class Unit(Struct, frozen=True, array_like=True):
    dimension: str
    factor: float
    offset: float
    symbols: frozenset[str]
    """In their own case, which tells `MB` from `Mb`."""


class Locales(Struct, frozen=True):
    """Spellings are in lower case. A foreign one may be an everyday English word, such as `once`, `pies` or `time`."""

    months: dict[str, int]
    short_months: dict[str, int]
    leading_months: list[str]
    """Those that are written before the day."""
    date_links: list[str]
    units: dict[str, Unit]
    unit_names: dict[str, list[str]]
    foreign_unit_names: dict[str, list[str]]
    currency_names: dict[str, list[str]]
    foreign_currency_names: dict[str, list[str]]
    scales: dict[str, float]
    numbers: dict[str, int]
    foreign_numbers: dict[str, int]


LOCALES = json.decode(files(__package__).joinpath("locales.json").read_bytes(), type=Locales)


def looks_english(flat: str) -> bool:
    """In such a text, a word that could be English is."""
    return bool(_ENGLISH.search(flat))
