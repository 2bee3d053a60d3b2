"""The ways that people write a currency."""

from seamwatch.text.locales import LOCALES

MEANINGS = LOCALES.currency_names
"""From a lower-case word or sign to the codes that it may stand for."""

PRICED_MEANINGS = LOCALES.foreign_currency_names | MEANINGS
"""With the words that mean a currency only beside a number."""

CODES = frozenset(code for codes in MEANINGS.values() for code in codes)

SIGNS = "".join(spelling for spelling in MEANINGS if not spelling.isalpha())
