"""Everything that one text mentions, ready to be asked about."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Literal, Self

from seamwatch.facts import currencies
from seamwatch.facts.tokens import NUMBER_WORDS, Token, day_of, find_spelled_numbers, find_tokens, flatten_text

_WORD = re.compile(r"[^\W\d_]+|\d+|[$€£¥₹₩₪]")
_ACCENT = re.compile("[\u0300-\u036f]")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LABEL = re.compile(r"""([a-z][a-z_ -]{0,40}?)["'*` ]*[:=|]["'*`\[ ]*(?:[$€£¥₹#-]|[a-z]{3} )?$""")
_CURRENCY_BEFORE = re.compile(rf"({currencies.ANY}) ?$")
_CURRENCY_AFTER = re.compile(rf" ?({currencies.ANY})(?! ?\d)")
_CURRENCY_WORD = re.compile(
    r"[$€£¥₹₩₪]|(?<![^\W_])(?<!\w-)[^\W\d_]{2,8}(?![^\W_])|(?<=\d)[a-z]{3}\b|\b[a-z]{3}(?=[\d.,]+\b)"
)
_CURRENCY_WITHIN = re.compile(r"(usd|eur|gbp)")
_HEDGE = re.compile(r"(?:about|around|roughly|approx\w*\.?|nearly|almost|under|over|than|some|up to|[~≈])\W{0,3}$")
_SPAN_OF_TIME = re.compile(r"[ -](?:(?:more|extra|full|business|working) )?(night|day|week|month|year|hour|minute)s?\b")
_LIST_MARK = re.compile(r"(?:^|\n)[ *#]*\d\d?[.)] ")
_PERCENTAGE = re.compile(r"(?<![\d.])(\d{1,3}(?:\.\d{1,4})?) ?%", re.ASCII)
_YEARS = range(1900, 2100)

Sort = Literal["id", "date", "time", "money", "duration", "number"]
"""What a value in prose is, as far as its spelling and its neighbours tell."""


def words_of(text: str) -> list[str]:
    """Lower-case words without accents, so that `Malmö` is `malmo` and `due_date` is `due date`."""
    return _WORD.findall(
        text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text.lower()))
    )


@lru_cache(maxsize=4_096)
def squash(name: str) -> str:
    """One spelling for `dueDate`, `due_date` and `Due date`."""
    return "".join(words_of(name))


@lru_cache(maxsize=4_096)
def phrase(name: str) -> str:
    """A name, never a whole text, as lower-case words."""
    return " ".join(words_of(_CAMEL.sub(" ", name)))


class Mentions:
    def __init__(self, text: str) -> None:
        self.flat = flatten_text(text)
        self.tokens = list(find_tokens(self.flat))
        self.readings = {reading for token in self.tokens for reading in token.readings}
        self._parts: Sequence[Mentions] = ()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Several texts as one, without reading any of them again."""
        if len(parts) == 1:
            return parts[0]
        whole, offset = cls(""), 0
        whole.flat, whole._parts = "\n".join(part.flat for part in parts), parts
        for part in parts:
            whole.tokens += [Token(t.kind, t.readings, t.start + offset, t.end + offset) for t in part.tokens]
            whole.readings |= part.readings
            offset += len(part.flat) + 1
        return whole

    @cached_property
    def words(self) -> list[str]:
        return [word for part in self._parts for word in part.words] if self._parts else words_of(self.flat)

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(self.words)} "

    @cached_property
    def currencies(self) -> list[str]:
        """Every code that a sign, a word or the code itself may stand for."""
        return [code for word in _CURRENCY_WORD.findall(self.flat) for code in currencies.MEANINGS.get(word, ())]

    @cached_property
    def days(self) -> set[str]:
        """Its dates without their years."""
        return {day_of(reading) for token in self.tokens if token.kind == "date" for reading in token.readings}

    @cached_property
    def spelled(self) -> list[Token]:
        """Its numbers that are written as words."""
        return [] if NUMBER_WORDS.keys().isdisjoint(self.words) else list(find_spelled_numbers(self.flat))

    def says(self, words: str) -> bool:
        """`words` are as `words_of` gives them, joined by spaces."""
        return f" {words} " in self._spaced

    def spells_out(self, number: str) -> bool:
        return len(number) <= 2 and number in self._spelled_readings

    @cached_property
    def _spelled_readings(self) -> set[str]:
        return {token.readings[0] for token in self.spelled}

    def sort(self, token: Token) -> Sort | None:
        """None for what only looks like a value: a year, or the number of a list's item."""
        spelling = self.spelling(token)
        if token.kind != "number":
            return "time" if ":" in token.readings[0] else token.kind
        if self.currency(token):
            return "money"
        if self.unit_of_time(token):
            return "duration"
        if not spelling.isdigit():
            return "number"
        if len(spelling) >= 6:
            return "id"
        mark = _LIST_MARK.search(self.flat, max(0, token.start - 6), token.end + 2)
        return None if int(spelling) in _YEARS or (mark and mark.end() == token.end + 2) else "number"

    def unit_of_time(self, token: Token) -> str:
        match = _SPAN_OF_TIME.match(self.flat, token.end)
        return match[1] if match else ""

    def label(self, token: Token) -> str:
        """The key that the token is the value of, as in `"due_date": ...` or `**Due date:** ...`."""
        match = _LABEL.search(self.flat, max(0, token.start - 56), token.start)
        return match[1].strip(" -") if match else ""

    def currency(self, token: Token) -> str:
        """The sign or word for a currency that stands beside the token."""
        before = _CURRENCY_BEFORE.search(self.flat, max(0, token.start - 5), token.start)
        match = before or _CURRENCY_AFTER.match(self.flat, token.end) or _CURRENCY_WITHIN.match(self.flat, token.start)
        return match[1] if match else ""

    def percentages(self) -> list[float]:
        return [float(number) / 100 for number in _PERCENTAGE.findall(self.flat)] if "%" in self.flat else []

    def is_hedged(self, token: Token) -> bool:
        return bool(_HEDGE.search(self.flat, max(0, token.start - 20), token.start))

    def spelling(self, token: Token) -> str:
        return self.flat[token.start : token.end]
