"""Taking a value out of a text, or putting a wrong one in its place, however the text spells it."""

import re
from collections.abc import Callable
from random import Random

from seamwatch.model.fact import Value
from seamwatch.text import currencies
from seamwatch.text.tokens import day_of, find_tokens

Rewrite = Callable[[str], str]

_AFTER_A_KEY = re.compile(r"""["']: ?$""")
_ESCAPE = re.compile(r"\\[nrt]")
_DIGIT = re.compile(r"\d")
_DAY = re.compile(r"(?<=\d{4}-\d\d-)\d\d|(?<![\d-])\d\d?(?!\d)")


def without(value: Value) -> Rewrite:
    """A rewrite that removes the value. After a JSON key it leaves `null`, so that JSON stays valid."""
    return lambda text: _replace(text, value, lambda _, before: "null" if _AFTER_A_KEY.search(before) else "")


def with_another(value: Value, others: list[Value], dice: Random) -> Rewrite | None:
    """A rewrite to a wrong value: a name or currency becomes one of `others`, and a digit changes in the rest."""
    if value.kind in ("name", "currency"):
        rivals = [other.shown for other in others if other.kind == value.kind and other != value]
        rival = dice.choice(rivals) if rivals else None
        return (lambda text: _replace(text, value, lambda *_: rival)) if rival else None
    step = dice.randrange(1, 8)
    return lambda text: _replace(text, value, lambda spelling, _: _slipped(spelling, value, step))


def _slipped(spelling: str, value: Value, step: int) -> str:
    if value.kind == "date":
        return _DAY.sub(lambda day: f"{(int(day[0]) + step - 1) % 28 + 1:0{len(day[0])}}", spelling, count=1)
    return _DIGIT.sub(lambda digit: str((int(digit[0]) + step - 1) % 9 + 1), spelling, count=1)


def _replace(text: str, value: Value, by: Callable[[str, str], str]) -> str:
    for start, end in reversed(_places(text, value)):
        text = text[:start] + by(text[start:end], text[max(0, start - 3) : start]) + text[end:]
    return text


def _places(text: str, value: Value) -> list[tuple[int, int]]:
    flat = _ESCAPE.sub("  ", "".join(char.lower()[0] for char in text))
    if value.kind == "currency":
        words = [word for word, codes in currencies.MEANINGS.items() if value.canonical in codes]
        pattern = "|".join(rf"(?<![a-z]){word}(?![a-z])" if word.isalpha() else re.escape(word) for word in words)
    elif value.kind == "name":
        pattern = r"\b{}\b".format(r"[\W_]{0,3}".join(map(re.escape, value.canonical.split())))
    else:
        tokens = (token for token in find_tokens(flat) if any(_is_same(value, reading) for reading in token.readings))
        return sorted({(token.start, token.end) for token in tokens})
    return [match.span() for match in re.finditer(pattern, flat)] if pattern else []


def _is_same(value: Value, reading: str) -> bool:
    """Whether a token's reading is the value. A date may be written without its year."""
    return day_of(reading) == day_of(value.canonical) if value.kind == "date" else reading == value.canonical
