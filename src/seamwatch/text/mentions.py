"""Everything that one text mentions, ready to be asked about."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain
from operator import attrgetter, itemgetter
from typing import Literal

from msgspec.structs import replace

from seamwatch.model.quantity import Quantity
from seamwatch.primitives.lazy import lazy
from seamwatch.text.addresses import IdSort, sort_of_id
from seamwatch.text.blocks import Block, find_blocks, without_blocks
from seamwatch.text.currencies import MEANINGS, PRICED_MEANINGS, SIGNS
from seamwatch.text.english import Sign, signs
from seamwatch.text.figures import Figure, is_hedged, read_figure
from seamwatch.text.labels import label_before
from seamwatch.text.locales import UNSPACED, looks_english
from seamwatch.text.number_words import ENGLISH_WORDS, find_number_words
from seamwatch.text.quantities import FARTHEST_ROUNDING
from seamwatch.text.tokens import Token, day_of, find_tokens, tidy
from seamwatch.text.words import words_of

_STANDS_ALONE = re.compile(
    rf"[{SIGNS}]|(?<![^\W_])(?<!\w-)[^\W\d_]{{2,8}}(?![^\W_])|(?<=\d)[a-z]{{3}}\b|\b[a-z]{{3}}(?=[\d.,]+\b)"
)
"""A sign, a whole word, or a code against a number. Not three letters within an id."""
_LIST_MARK = re.compile(r"(?:^|\n)[ *#]*\d\d?[.)] ")
_DATE = re.compile(r"(?:\d{4}|-)-\d\d-\d\d")
_YEARS = range(1900, 2100)
_CURRENCY_WORDS = frozenset(MEANINGS)
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_SHORTEST_SURE_WORD = 6
_NEIGHBOURS, _MOST_PLACES = 16, 50

Sort = Literal[IdSort, "date", "money", "duration", "percent", "quantity", "number"]
"""What a value in prose is, as far as its spelling and its neighbours tell."""

_SORTS: dict[str, Sort] = {"money": "money", "time": "duration", "percent": "percent"}


class Mentions:
    def __init__(self, text: str) -> None:
        self.original = tidy(text)
        """`flat` in its own case."""
        self.flat = self.original.lower()
        self._figures: dict[int, Figure] = {}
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
        return [code for _, word in self._currency_words() for code in MEANINGS[word]]

    def _currency_words(self) -> list[tuple[int, str]]:
        return sorted((at, word) for word in self._money_words if (at := self._place(word)) >= 0)

    @lazy
    def _money_words(self) -> frozenset[str]:
        return _CURRENCY_WORDS.intersection(self.words)

    def currency_word(self, code: str) -> str | None:
        """The sign or word for one of `currencies`, in its own case."""
        found = (self.original[at : at + len(word)] for at, word in self._currency_words() if code in MEANINGS[word])
        return next(found, None)

    def has_currency(self, code: str) -> bool:
        if code in self.currencies or (self._place(code) >= 0 if code in MEANINGS else code.upper() in self.original):
            return True
        return any(code in PRICED_MEANINGS.get(self.currency(token), ()) for token in self.tokens)

    def _place(self, word: str) -> int:
        at = self.flat.find(word)
        while at >= 0 and not ((match := _STANDS_ALONE.match(self.flat, at)) and match[0] == word):
            at = self.flat.find(word, at + 1)
        return at

    @lazy
    def days(self) -> set[str]:
        """Its dates without their years."""
        return {day_of(reading) for reading in self.readings if _DATE.fullmatch(reading)}

    @lazy
    def _is_english(self) -> bool:
        return looks_english(self.flat)

    @lazy
    def number_words(self) -> list[Token]:
        """Every word that may be a number. Such a word can show that a value arrived."""
        if self._is_english and ENGLISH_WORDS.isdisjoint(self.words):
            return []
        return list(find_number_words(self.flat, is_english=self._is_english))

    @lazy
    def spelled(self) -> list[Token]:
        """Its numbers that are written as words, without those such as "once" and "sei" that are other words too."""
        return [
            token
            for token in self.number_words
            if self.spelling(token).replace("-", " ") in ENGLISH_WORDS
            or (token.readings[0] != "1" and (token.end - token.start >= _SHORTEST_SURE_WORD or self._unit(token)))
        ]

    @lazy
    def blocks(self) -> list[Block]:
        return find_blocks(self.original)

    @lazy
    def prose(self) -> str:
        """`flat` without its code, diffs, schemas, logs and tracebacks."""
        return without_blocks(self.flat, self.blocks) if self.blocks else self.flat

    @lazy
    def wording(self) -> str:
        """`prose` without its ids and links, whose letters would pass for words."""
        ids = [token for token in self.tokens if token.kind == "id" and not self.is_code(token)]
        cuts = [Block(token.start, token.end, "code") for token in ids]
        return without_blocks(self.flat, sorted([*cuts, *self.blocks])) if ids else self.prose

    def is_code(self, token: Token) -> bool:
        """Whether it is in what `prose` leaves out. A span of `inline code` is not: models put values in those."""
        index = bisect_right(self.blocks, token.start, key=attrgetter("start"))
        return bool(index) and token.start < self.blocks[index - 1].end

    def says(self, words: str) -> bool:
        """`words` are as `words_of` gives them, joined by spaces."""
        if not words.isascii() and _IS_UNSPACED.search(words):
            return words.replace(" ", "") in self.squashed
        return f" {words} " in self._spaced

    def sort(self, token: Token) -> Sort | None:
        """None for what only looks like a value: a year, or the number of a list's item."""
        if token.kind != "number":
            return "date" if token.kind == "date" else sort_of_id(token.readings[0])
        if (quantity := self.quantity(token)) and quantity.dimension:
            return _SORTS.get(quantity.dimension, "quantity")
        spelling = self.spelling(token)
        if not spelling.isdigit():
            return "number"
        if len(spelling) >= 6:
            return "id"
        mark = _LIST_MARK.search(self.flat, max(0, token.start - 6), token.end + 2)
        return None if int(spelling) in _YEARS or (mark and mark.end() == token.end + 2) else "number"

    def figure(self, token: Token) -> Figure:
        """The token with what is written beside it."""
        if token.kind != "number" or not token.end:
            return Figure((), token.start, token.end)
        if (found := self._figures.get(token.start)) is None:
            found = self._figures[token.start] = read_figure(self.flat, self.original, token, self._is_english)
        return found

    def quantity(self, token: Token) -> Quantity | None:
        """The likeliest meaning of a number."""
        return next(iter(self.figure(token).meanings), None)

    def numbers_near(self, size: float) -> list[Token]:
        """The few that are nearest to this size, as written or in base units, and near enough to be a rounding."""
        (sizes, tokens), reach = self._by_size, size * FARTHEST_ROUNDING
        start = end = at = bisect_left(sizes, size)
        while start and at - start < _NEIGHBOURS and size - sizes[start - 1] <= reach:
            start -= 1
        while end < len(sizes) and end - at < _NEIGHBOURS and sizes[end] - size <= reach:
            end += 1
        return tokens[start:end]

    def tokens_after(self, word: str) -> list[Token]:
        """The next token after each of the last places that have the word."""
        found: dict[Token, None] = {}
        at = len(self.flat)
        for _ in range(_MOST_PLACES):
            if (at := self.flat.rfind(word, 0, at)) < 0:
                break
            index = bisect_left(self.tokens, at + len(word), key=attrgetter("start"))
            found |= dict.fromkeys(self.tokens[index : index + 1])
        return list(found)

    @lazy
    def _by_size(self) -> tuple[list[float], list[Token]]:
        sizes = [
            (size, token)
            for token in (*self.tokens, *self.number_words)
            for size in {abs(size) for meant in self.figure(token).meanings for size in (meant.amount, meant.base)}
        ]
        sizes.sort(key=itemgetter(0))
        return [size for size, _ in sizes], [token for _, token in sizes]

    @lazy
    def by_reading(self) -> dict[str, list[Token]]:
        found: dict[str, list[Token]] = {}
        for token in self.tokens:
            for reading in token.readings:
                found.setdefault(reading, []).append(token)
        return found

    def _unit(self, token: Token, dimension: str = "") -> str:
        quantity = self.quantity(token)
        return quantity.unit if quantity and dimension in ("", quantity.dimension) else ""

    def label(self, token: Token) -> str:
        """The key that the token is the value of, as in `"due_date": ...` or `**Due date:** ...`."""
        label = label_before(self.flat, self.figure(token).start)
        return label.words if label.is_key else ""

    def currency(self, token: Token) -> str:
        """The sign or word for a currency that stands beside the token."""
        return unit if (unit := self._unit(token, "money")) != "cent" else ""

    def is_hedged(self, token: Token) -> bool:
        return is_hedged(self.flat, token.start, self.figure(token).end)

    def spelling(self, token: Token) -> str:
        return self.flat[token.start : token.end]

    def written(self, token: Token) -> str:
        """In its own case, with its sign and its unit or currency."""
        figure = self.figure(token)
        return self.original[figure.start : figure.end]


class _Joined(Mentions):
    def __init__(self, parts: Sequence[Mentions]) -> None:
        self._parts = parts
        self.flat = "\n".join([part.flat for part in parts])
        self.readings = set().union(*[part.readings for part in parts])
        self._offsets = [0, *accumulate(len(part.flat) + 1 for part in parts)]

    def _gathered(self, name: str) -> list[Token]:
        return [
            Token(token.kind, token.readings, token.start + offset, token.end + offset)
            for part, offset in zip(self._parts, self._offsets, strict=False)
            for token in getattr(part, name)
        ]

    @lazy
    def original(self) -> str:
        return "\n".join([part.original for part in self._parts])

    @lazy
    def tokens(self) -> list[Token]:
        return self._gathered("tokens")

    @lazy
    def number_words(self) -> list[Token]:
        return self._gathered("number_words")

    @lazy
    def blocks(self) -> list[Block]:
        placed = zip(self._parts, self._offsets, strict=False)
        return [Block(start + at, end + at, kind) for part, at in placed for start, end, kind in part.blocks]

    def figure(self, token: Token) -> Figure:
        if token.kind != "number" or not token.end:
            return Figure((), token.start, token.end)
        index = bisect_right(self._offsets, token.start) - 1
        offset = self._offsets[index]
        found = self._parts[index].figure(Token("number", token.readings, token.start - offset, token.end - offset))
        return replace(found, start=found.start + offset, end=found.end + offset)

    @lazy
    def words(self) -> list[str]:
        return list(chain.from_iterable(part.words for part in self._parts))

    @lazy
    def squashed(self) -> str:
        return "".join([part.squashed for part in self._parts])

    @lazy
    def _money_words(self) -> frozenset[str]:
        return frozenset().union(*[part._money_words for part in self._parts])

    @lazy
    def _spaced(self) -> str:
        return " " + "".join([part._spaced[1:] for part in self._parts if part.words])

    @lazy
    def days(self) -> set[str]:
        return set().union(*[part.days for part in self._parts])


def joined(parts: Sequence[Mentions]) -> Mentions:
    """Several texts as one, without reading any of them again."""
    return parts[0] if len(parts) == 1 else _Joined(parts)
