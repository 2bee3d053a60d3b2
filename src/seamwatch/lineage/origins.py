"""Where each value of a session first came from, and what the user has said in which turn."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from seamwatch.lineage.derivation import cents, days_between, gaps
from seamwatch.model.fact import Value
from seamwatch.primitives.bounded import keep_latest
from seamwatch.text.mentions import Mentions, Sort
from seamwatch.text.tokens import Token, day_of

Source = Literal["user", "tool", "context", "derived", "invented"]
"""`context` is anything else that a model was shown, such as its prompt."""

_MOST_ORIGINS, _MOST_AMOUNTS, _MOST_STATEMENTS, _MOST_WORDS = 1_000, 200, 100, 300
_FARTHEST_CHANGE = 10
_MOST_AGENTS = 16
_RECENT_DATES = 6
_DAYS_IN = {"night": 1, "day": 1, "week": 7}
_SORTS_OF_KIND: dict[str, tuple[Sort, ...]] = {
    "number": ("money", "number", "id", "duration"),
    "id": ("id", "time", "number"),
    "date": ("date",),
}


class Statement(Struct, array_like=True, gc=False):
    """A value that the user gave."""

    sort: Sort
    key: str
    first: int
    last: int
    """The turns in which it was first and last said."""
    is_news: bool
    """It was not in the session before. A user who repeats a quoted price changes nothing."""

    def could_change(self, key: str) -> bool:
        """A phone number is no new number of seats."""
        old, new = cents(key), cents(self.key)
        return self.sort != "number" or not (old and new) or new <= _FARTHEST_CHANGE * old


def key_of(kind: str, reading: str) -> str:
    """People leave out the year, so a date is known by its day."""
    return day_of(reading) if kind == "date" else reading


def keys_of(token: Token) -> tuple[str, ...]:
    return tuple(map(day_of, token.readings)) if token.kind == "date" else token.readings


def mentions_key(text: Mentions, key: str) -> bool:
    return key in text.readings or key in text.days or text.spells_out(key) or text.says(key)


class Provenance(Struct):
    sources: dict[str, Source] = {}
    inventors: dict[str, str] = {}
    """By invented value, the visit that first used it."""
    amounts: dict[int, None] = {}
    """In cents, those that anybody has said."""
    found: dict[str, dict[int, None]] = {}
    """By agent, those that its own tools returned."""
    statements: dict[str, Statement] = {}
    words: dict[str, int] = {}
    """The user's, each with the last turn that had it."""
    durations: list[int] = []
    """In days."""
    vague_turn: int = 0
    """The last turn in which the user gave a date by words such as "next week"."""

    def add(self, key: str, source: Source) -> None:
        self.sources.setdefault(key, source)

    def note_amount(self, key: str, finder: str | None = None) -> None:
        if amount := cents(key):
            amounts = self.found.setdefault(finder, {}) if finder else self.amounts
            amounts.pop(amount, None)
            amounts[amount] = None

    def hear(self, text: Mentions, turn: int) -> None:
        for token in (*text.tokens, *text.spelled)[:_MOST_STATEMENTS]:
            if sort := text.sort(token):
                self._note_statement(sort, token, text.spelling(token), turn)
            if (days := _DAYS_IN.get(unit := text.unit_of_time(token))) and token.readings[0].isdigit():
                # Three days from Monday may end on Wednesday or on Thursday.
                days *= int(token.readings[0])
                self.durations += [days, days - 1] if unit == "day" else [days]
            for key in keys_of(token):
                self.add(key, "user")
                if sort in ("money", "number"):
                    self.note_amount(key)
        # In the order in which they were last said.
        said = dict.fromkeys(reversed(dict.fromkeys(reversed(text.words))), turn)
        self.words = {word: last for word, last in self.words.items() if word not in said} | said
        if "relative time" in text.signs:
            self.vague_turn = turn

    def _note_statement(self, sort: Sort, token: Token, spelling: str, turn: int) -> None:
        for index, key in enumerate(keys_of(token)):
            # Any session has met most small numbers somewhere, and "one" is seldom a number at all.
            is_unheard = key not in self.sources or (sort != "money" and len(key) <= 2)
            is_news = is_unheard and index == 0 and spelling != "one"
            self.statements.setdefault(f"{sort} {key}", Statement(sort, key, turn, turn, is_news)).last = turn

    def statement(self, value: Value) -> Statement | None:
        key = key_of(value.kind, value.canonical)
        for sort in _SORTS_OF_KIND.get(value.kind, ()):
            if found := self.statements.get(f"{sort} {key}"):
                return found
        return None

    def has_said(self, kind: str) -> bool:
        return any(statement.sort in _SORTS_OF_KIND[kind] for statement in self.statements.values())

    def turn_of_words(self, words: str) -> int:
        """The turn by which the user had said them all, or 0."""
        turns = [self.words.get(word, 0) for word in words.split()]
        return max(turns) if all(turns) else 0

    def news_since(self, turn: int, sorts: Iterable[str] | None = None) -> list[Statement]:
        said = self.statements.values()
        return [s for s in said if s.is_news and s.first > turn and (sorts is None or s.sort in sorts)]

    def counts(self) -> set[int]:
        """What an amount may be multiplied by: the user's own counts, and the days between their dates."""
        said = self.statements.values()
        return {int(s.key) for s in said if s.sort in ("number", "duration") and s.key.isdigit()} | gaps(self._days())

    def implies_day(self, day: str) -> bool:
        """Whether it follows from the user's dates, as the end of a stay follows from its start and length."""
        days = self._days()
        spans = {*self.durations, *gaps(days)}
        return bool(self.vague_turn) or any(days_between(start, day) in spans for start in days)

    def _days(self) -> list[str]:
        return [statement.key for statement in self.statements.values() if statement.sort == "date"][-_RECENT_DATES:]

    def trim(self) -> None:
        """A forgotten value is still found in the input of the model that uses it."""
        keep_latest(self.sources, _MOST_ORIGINS)
        keep_latest(self.inventors, _MOST_STATEMENTS)
        keep_latest(self.found, _MOST_AGENTS)
        for amounts in (self.amounts, *self.found.values()):
            keep_latest(amounts, _MOST_AMOUNTS)
        keep_latest(self.statements, _MOST_STATEMENTS)
        keep_latest(self.words, _MOST_WORDS)
        del self.durations[:-_RECENT_DATES]
