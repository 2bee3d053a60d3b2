"""Regularities that are learned from sessions, and that a later session can break."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any, Protocol
from zlib import crc32

from msgspec import Struct, field

from seamwatch.primitives.bounded import keep_latest

_MEMORY = 1_000
_PROBATION = 9
_BACKGROUND = 0.008
_LONG_RUN, _BY_CHANCE = 3, 1e-4
_FEWEST, _USUALLY, _SELDOM = 4, 0.85, 0.1
_MOST_WORDS, _MOST_OUTCOMES, _MOST_DIGESTS = 1_500, 64, 512
_WORDS_PER_TEXT = 120


def is_surely(hits: int, trials: int, rate: float) -> bool:
    """Whether the true rate is at least this, at 95% confidence."""
    return hits >= rate * trials and _at_least(hits, trials) >= rate


def _at_least(hits: int, trials: int, z: float = 1.64) -> float:
    """The lower end of Wilson's interval for a rate."""
    if not trials:
        return 0.0
    rate = hits / trials
    spread = z * math.sqrt(rate * (1 - rate) / trials + (z / trials / 2) ** 2)
    return (rate + z * z / trials / 2 - spread) / (1 + z * z / trials)


class Pace(Protocol):
    enough: int
    sessions: int


class Places(Protocol):
    def has_place(self, table: dict[str, Any], key: str, limit: str, most: int, scope: object = None) -> bool: ...


class Habit(Struct, array_like=True):
    """Something that has held `enough` times, and is broken no more often than real faults come on a healthy day.

    That is reckoned by the session, since a session meets dozens of habits and each false failure costs the same.
    """

    asked: int = 0
    held: int = 0
    is_firm: bool = False
    since: int = 0
    """How many sessions the pipeline had had when this was first asked."""
    run: int = 0
    longest_run: int = 0
    """How many times in a row it has held."""
    has_regressed: bool = False

    @property
    def is_unbroken(self) -> bool:
        return self.held == self.asked

    @property
    def is_seldom_broken(self) -> bool:
        return self.asked - self.held <= _SELDOM * self.asked

    @property
    def is_usual(self) -> bool:
        return self.is_firm or (self.asked >= _FEWEST and self.held >= _USUALLY * self.asked)

    def is_settled(self, pace: Pace) -> bool:
        """A habit that came of early luck is dropped. One that has lasted never is, or a regression would end it."""
        return self.has_regressed or (self.is_firm and self._age(pace) >= _PROBATION * pace.enough)

    def _shows_a_change(self, pace: Pace) -> bool:
        """At one steady rate, this many breaches would hardly have left so long a run without any."""
        if not _LONG_RUN * pace.enough <= self.longest_run < self.asked:
            return False
        breaches = self.asked - self.held
        return (breaches + 1) * (1 - self.longest_run / self.asked) ** breaches < _BY_CHANCE

    def _age(self, pace: Pace) -> int:
        return max(pace.sessions - self.since, self.asked)

    def note(self, held: bool, pace: Pace, *, faults: int = 1) -> None:
        """`faults` is how many kinds of real fault break it."""
        if self.is_settled(pace):
            self.asked, self.held = self.asked + held, self.held + held
            return
        self.since = self.since if self.asked else pace.sessions
        age = self._age(pace)
        self.asked += 1
        self.held += held
        self.run = self.run + 1 if held else 0
        self.longest_run = max(self.longest_run, self.run)
        self.has_regressed = not held and self._shows_a_change(pace)
        allowed = min(age * _BACKGROUND * faults, self.asked * _SELDOM / 2)
        self.is_firm = self.has_regressed or (self.asked >= pace.enough and self.asked - self.held <= allowed)
        if age >= max(_MEMORY, 2 * _PROBATION * pace.enough) and self.asked >= 2 * pace.enough:
            self.asked, self.held, self.since = self.asked // 2, self.held // 2, self.since + age // 2
            self.run = self.longest_run = 0


def marks(words: Iterable[bytes]) -> list[int]:
    """Words as small numbers, each of which stands for many words. They can be counted, and not read back."""
    return sorted({1 + crc32(word) % 0xFFFFF for word in islice(dict.fromkeys(words), _WORDS_PER_TEXT)})


class Tally(Struct, array_like=True):
    texts: int = 0
    words: dict[int, int] = {}

    def add(self, words: Iterable[int]) -> None:
        self.texts += 1
        Counter.update(self.words, words)  # type: ignore[call-overload]  # counts in C; a Counter cannot be stored

    def rarest(self, count: int) -> list[int]:
        return sorted(self.words, key=self.words.__getitem__)[:count]


class Cues(Struct):
    """Which words go with which outcomes, such as "step-free" with a tool's `accessible` argument."""

    overall: Tally = field(default_factory=Tally)
    outcomes: dict[str, Tally] = {}
    digests: dict[int, None] = {}

    def learn(self, digest: int, words: list[int], outcomes: Iterable[str], places: Places, owner: object) -> None:
        """A text that was seen lately teaches nothing: a replayed test would make a cue of its every word."""
        is_known = digest in self.digests
        self.digests.pop(digest, None)
        self.digests[digest] = None
        if is_known:
            return
        keep_latest(self.digests, _MOST_DIGESTS)
        self.overall.add(words)
        for outcome in outcomes:
            if places.has_place(self.outcomes, outcome, "learned_outcomes", _MOST_OUTCOMES, owner):
                (self.outcomes.get(outcome) or self.outcomes.setdefault(outcome, Tally())).add(words)
        if len(self.overall.words) > _MOST_WORDS:
            self._forget_rare_words()

    def has_no_room_for(self, outcome: str) -> bool:
        return outcome not in self.outcomes and len(self.outcomes) >= _MOST_OUTCOMES

    def _forget_rare_words(self) -> None:
        for word in self.overall.rarest(_MOST_WORDS // 3):
            for tally in (self.overall, *self.outcomes.values()):
                tally.words.pop(word, None)

    def share(self, outcome: str, word: int | None = None) -> float:
        """How often the outcome comes: in all, or with a word."""
        if word is None:
            return self.outcomes[outcome].texts / self.overall.texts
        return self.outcomes[outcome].words.get(word, 0) / self.overall.words.get(word, 1)

    def support(self, words: Iterable[int], outcome: str, tolerance: float) -> dict[int, int]:
        """The words that the outcome has nearly always come with, and how often."""
        hits, trials, share = self.outcomes[outcome].words, self.overall.words, 1 - tolerance
        return {word: hits[word] for word in words if word in hits and hits[word] >= share * trials[word]}

    def chance(self, word: int, outcome: str, usual: float) -> float:
        """How likely a word with `support` is to have it by luck alone, given the outcome's `usual` share."""
        hits, trials = self.outcomes[outcome].words[word], self.overall.words[word]
        ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
        return math.exp(min(0.0, ways + hits * math.log(usual)))
