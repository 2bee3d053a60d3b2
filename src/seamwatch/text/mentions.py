"""Everything that one text mentions, ready to be asked about."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Literal

from seamwatch.primitives.lazy import lazy
from seamwatch.text.currencies import MEANINGS, SIGNS
from seamwatch.text.english import Sign, signs
from seamwatch.text.tokens import NUMBER_WORDS, Token, day_of, find_spelled_numbers, find_tokens, flatten_text
from seamwatch.text.words import words_of

_LABEL = re.compile(r"""([a-z][a-z_ -]{0,40}?)["'*` ]*[:=|]["'*`\[ ]*(?:[$€£¥₹#-]|[a-z]{3} )?$""")
_UNIT = rf"((?<![a-z])[a-zł]++|[{SIGNS}])"
_UNIT_BEFORE, _UNIT_AFTER = re.compile(rf"{_UNIT} ?$"), re.compile(rf" ?{_UNIT}(?! ?\d)")
_STANDS_ALONE = re.compile(
    rf"[{SIGNS}]|(?<![^\W_])(?<!\w-)[^\W\d_]{{2,8}}(?![^\W_])|(?<=\d)[a-z]{{3}}\b|\b[a-z]{{3}}(?=[\d.,]+\b)"
)
"""A sign, a whole word, or a code against a number. Not three letters within an id."""
_WITHIN = ("usd", "eur", "gbp")
_HEDGE = re.compile(r"(?:about|around|roughly|approx\w*\.?|nearly|almost|under|over|than|some|up to|[~≈])\W{0,3}$")
_SPAN_OF_TIME = re.compile(r"[ -](?:(?:more|extra|full|business|working) )?(night|day|week|month|year|hour|minute)s?\b")
_LIST_MARK = re.compile(r"(?:^|\n)[ *#]*\d\d?[.)] ")
_PERCENTAGE = re.compile(r"(?<![\d.])(\d{1,3}(?:\.\d{1,4})?) ?%", re.ASCII)
_YEARS = range(1900, 2100)
_NUMBER_WORDS, _CURRENCY_WORDS = frozenset(NUMBER_WORDS), frozenset(MEANINGS)

Sort = Literal["id", "date", "time", "money", "duration", "number"]
"""What a value in prose is, as far as its spelling and its neighbours tell."""


class Mentions:
    def __init__(self, text: str) -> None:
        self.flat = flatten_text(text)
        self.tokens = find_tokens(self.flat)
        self.readings = {reading for token in self.tokens for reading in token.readings}

    @lazy
    def words(self) -> list[str]:
        return words_of(self.flat)

    @lazy
    def signs(self) -> list[Sign]:
        return signs(self.flat)

    @lazy
    def _spaced(self) -> str:
        return f" {' '.join(self.words)} "

    @lazy
    def squashed(self) -> str:
        return "".join(self.words)

    @lazy
    def currencies(self) -> list[str]:
        """Every code that a sign, a word or the code itself may stand for."""
        found = [(at, word) for word in _CURRENCY_WORDS.intersection(self.words) if (at := self._place(word)) >= 0]
        return [code for _, word in sorted(found) for code in MEANINGS[word]]

    def has_currency(self, code: str) -> bool:
        return self._place(code) >= 0 or code in self.currencies

    def _place(self, word: str) -> int:
        at = self.flat.find(word)
        while at >= 0 and not ((match := _STANDS_ALONE.match(self.flat, at)) and match[0] == word):
            at = self.flat.find(word, at + 1)
        return at

    @lazy
    def days(self) -> set[str]:
        """Its dates without their years."""
        return {day_of(reading) for token in self.tokens if token.kind == "date" for reading in token.readings}

    @lazy
    def spelled(self) -> list[Token]:
        """Its numbers that are written as words."""
        return [] if _NUMBER_WORDS.isdisjoint(self.words) else list(find_spelled_numbers(self.flat))

    def says(self, words: str) -> bool:
        """`words` are as `words_of` gives them, joined by spaces."""
        return f" {words} " in self._spaced

    def spells_out(self, number: str) -> bool:
        return len(number) <= 2 and number in self._spelled_readings

    @lazy
    def _spelled_readings(self) -> set[str]:
        return {token.readings[0] for token in self.spelled}

    def sort(self, token: Token) -> Sort | None:
        """None for what only looks like a value: a year, or the number of a list's item."""
        if token.kind != "number":
            return "time" if ":" in token.readings[0] else token.kind
        if self.currency(token):
            return "money"
        if self.unit_of_time(token):
            return "duration"
        spelling = self.spelling(token)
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
        if (match := _UNIT_BEFORE.search(self.flat, max(0, token.start - 5), token.start)) and match[1] in MEANINGS:
            return match[1]
        if (match := _UNIT_AFTER.match(self.flat, token.end)) and match[1] in MEANINGS:
            return match[1]
        return self.flat[token.start : token.start + 3] if self.flat.startswith(_WITHIN, token.start) else ""

    @lazy
    def percentages(self) -> list[float]:
        found = dict.fromkeys(_PERCENTAGE.findall(self.flat) if "%" in self.flat else ())
        return [float(number) / 100 for number in found]

    def is_hedged(self, token: Token) -> bool:
        return bool(_HEDGE.search(self.flat, max(0, token.start - 20), token.start))

    def spelling(self, token: Token) -> str:
        return self.flat[token.start : token.end]


class _Joined(Mentions):
    def __init__(self, parts: Sequence[Mentions]) -> None:
        self._parts = parts
        self.flat = "\n".join([part.flat for part in parts])
        self.readings = set().union(*[part.readings for part in parts])

    @lazy
    def tokens(self) -> list[Token]:
        tokens, offset = [], 0
        for part in self._parts:
            tokens += [Token(t.kind, t.readings, t.start + offset, t.end + offset) for t in part.tokens]
            offset += len(part.flat) + 1
        return tokens

    @lazy
    def words(self) -> list[str]:
        return list(chain.from_iterable(part.words for part in self._parts))

    @lazy
    def _spaced(self) -> str:
        return " " + "".join([part._spaced[1:] for part in self._parts if part.words])

    @lazy
    def days(self) -> set[str]:
        return set().union(*[part.days for part in self._parts])


def joined(parts: Sequence[Mentions]) -> Mentions:
    """Several texts as one, without reading any of them again."""
    return parts[0] if len(parts) == 1 else _Joined(parts)
