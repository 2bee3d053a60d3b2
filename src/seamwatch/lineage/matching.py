"""Whether a text carries a value, or a wrong one in its place."""

import re
from collections.abc import Callable
from functools import lru_cache

from seamwatch.model.fact import Fact, Value
from seamwatch.text.mentions import Mentions
from seamwatch.text.tokens import Token, canonical_number, day_of
from seamwatch.text.words import phrase, squash

_MINOR_UNITS = re.compile(r"\b(?:cents?|pence|minor)\b")
_DECIMAL = re.compile(r"\d+(?:\.\d+)?(?:e[+-]\d+)?")
_RESCALINGS = (100, 1000, 0.01, 0.001)
_ROUNDING_REACH = 0.25
_MOST_SUSPECTS = 1_000

Explained = Callable[[Token], bool]
"""Whether a token has some other origin in the session, and so stands in for nothing."""


def carries(text: Mentions, fact: Fact) -> bool:
    value = fact.value
    match value.kind:
        case "id":
            return value.canonical in text.readings or text.says(phrase(value.canonical))
        case "date":
            day = day_of(value.canonical)
            return value.canonical in text.readings or day in (text.days if day == value.canonical else text.readings)
        case "currency":
            return text.has_currency(value.canonical)
        case "name":
            return text.says(value.canonical)
        case "flag":
            return _names(text, fact) and not _says_opposite(text, fact)
        case "number":
            return _carries_number(text, fact)


def _carries_number(text: Mentions, fact: Fact) -> bool:
    number = fact.value.canonical
    if number in text.readings or text.spells_out(number):
        # Nearly any text has a 0 or a 1 in it somewhere.
        return _names(text, fact) if number in ("0", "1") else not _minor_units_as_major(text, fact)
    if not _DECIMAL.fullmatch(number):
        return False
    if _is_in_minor_units(fact.path):
        return canonical_number(float(number) / 100) in text.readings
    return float(number) < 1 and f"{canonical_number(float(number) * 100)}%" in text.flat


def _names(text: Mentions, fact: Fact) -> bool:
    name = phrase(fact.name).removeprefix("is ").removeprefix("has ")
    return text.says(name) or text.says(squash(name)) or text.says(name.removesuffix("s"))


def _says_opposite(text: Mentions, fact: Fact) -> bool:
    opposite = "false" if fact.value.canonical == "true" else "true"
    return text.says(f"{phrase(fact.name)} {opposite}")


@lru_cache(maxsize=4_096)
def _is_in_minor_units(path: str) -> bool:
    return bool(_MINOR_UNITS.search(phrase(path.rpartition(".")[2])))


def _minor_units_as_major(text: Mentions, fact: Fact) -> Token | None:
    if _is_in_minor_units(fact.path) and "cent" not in text.flat:
        return next((t for t in text.tokens if fact.value.canonical in t.readings and text.currency(t)), None)
    return None


def stand_in(text: Mentions, facts: list[Fact], explained: Explained) -> str | None:
    """The wrong value that a text has in place of a field whose own values, `facts`, it lacks."""
    fact = facts[-1]
    match fact.value.kind:
        case "name":
            return None
        case "flag":
            return "the opposite" if _says_opposite(text, fact) else None
        case "currency":
            others = [code for code in text.currencies if not explained(Token("id", (code,), 0, 0))]
            if not others or len(others) < len(text.currencies):
                return None
            is_priced = text.says(phrase(fact.name)) or any(map(text.currency, text.tokens))
            return others[0].upper() if is_priced else None
    if mistaken := _minor_units_as_major(text, fact):
        return f"{text.spelling(mistaken)} {text.currency(mistaken)}"
    name = squash(fact.name)
    is_named = name in text.squashed
    for token in text.tokens[-_MOST_SUSPECTS:]:
        if token.kind == fact.value.kind and not explained(token):
            # Among many values of one field, something always looks alike.
            resembles = len(facts) == 1 and _resembles(fact.value, token.readings[0]) and not text.is_hedged(token)
            if resembles or (is_named and squash(text.label(token)) == name):
                return text.spelling(token)
    return None


def _resembles(value: Value, reading: str) -> bool:
    """Whether `reading` looks like the value mistyped, rescaled or rounded."""
    if value.kind == "id":
        wrong = sum(ours != theirs for ours, theirs in zip(value.canonical, reading, strict=False))
        return len(reading) == len(value.canonical) >= 6 and wrong <= 2
    if value.kind != "number" or not (_DECIMAL.fullmatch(reading) and _DECIMAL.fullmatch(value.canonical)):
        return False
    true, said = float(value.canonical), float(reading)
    if true < 10 or not said or not reading.replace(".", "").isdigit():
        return False
    if len(value.canonical.strip("0.")) > 1 and any(canonical_number(true * by) == reading for by in _RESCALINGS):
        return True
    whole, _, decimals = reading.partition(".")
    step = 10.0 ** (-len(decimals) if decimals else len(whole) - len(whole.rstrip("0")))
    return abs(true - said) < min(
        step * (2.5 if whole.rstrip("0").endswith("5") and step > 1 else 1), true * _ROUNDING_REACH
    )
