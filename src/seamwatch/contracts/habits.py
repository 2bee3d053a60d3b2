"""Regularities that are learned from sessions, and that a later session can break."""

import math
from collections.abc import Iterable
from zlib import crc32

from msgspec import Struct, field

from seamwatch.facts.language import is_content_word

_MEMORY = 1_000
_PROBATION = 5
_MOST_WORDS, _MOST_OUTCOMES, _MOST_DIGESTS = 1_500, 24, 512
_WORDS_PER_TEXT = 120


def at_least(hits: int, trials: int, z: float = 1.64) -> float:
    """The lower end of Wilson's interval for a rate."""
    if not trials:
        return 0.0
    rate = hits / trials
    spread = z * math.sqrt(rate * (1 - rate) / trials + (z / trials / 2) ** 2)
    return (rate + z * z / trials / 2 - spread) / (1 + z * z / trials)


class Habit(Struct, array_like=True):
    """Something that holds nearly always, as surely as if it had held `enough` times without fail."""

    asked: int = 0
    held: int = 0
    is_firm: bool = False

    def note(self, held: bool, enough: int) -> None:
        """A habit that came of early luck is dropped. One that has lasted never is, or a regression would end it."""
        if self.is_firm and self.asked >= _PROBATION * enough:
            return
        self.asked += 1
        self.held += held
        sure = at_least(self.held, self.asked) >= at_least(enough, enough) or (self.is_firm and held)
        self.is_firm = sure or (self.is_firm and self.held / self.asked >= (1 + at_least(enough, enough)) / 2)
        if self.asked >= max(_MEMORY, 2 * _PROBATION * enough):
            self.asked, self.held = self.asked // 2, self.held // 2


def marks(words: Iterable[str]) -> list[int]:
    """Words as small numbers, each of which stands for many words. They can be counted, and not read back."""
    distinct = [word for word in dict.fromkeys(words) if is_content_word(word)][:_WORDS_PER_TEXT]
    return sorted({1 + crc32(word.encode()) % 0xFFFFF for word in distinct})


class Tally(Struct, array_like=True):
    texts: int = 0
    words: dict[int, int] = {}

    def add(self, words: Iterable[int]) -> None:
        self.texts += 1
        for word in words:
            self.words[word] = self.words.get(word, 0) + 1


class Cues(Struct):
    """Which words go with which outcomes, such as "step-free" with a tool's `accessible` argument."""

    overall: Tally = field(default_factory=Tally)
    outcomes: dict[str, Tally] = {}
    digests: dict[int, None] = {}

    def learn(self, digest: int, words: list[int], outcomes: Iterable[str]) -> None:
        """A text that was seen lately teaches nothing: a replayed test would make a cue of its every word."""
        is_known = digest in self.digests
        self.digests.pop(digest, None)
        self.digests[digest] = None
        if is_known:
            return
        if len(self.digests) > _MOST_DIGESTS:
            del self.digests[next(iter(self.digests))]
        self.overall.add(words)
        for outcome in outcomes:
            if outcome in self.outcomes or len(self.outcomes) < _MOST_OUTCOMES:
                self.outcomes.setdefault(outcome, Tally()).add(words)
        if len(self.overall.words) > _MOST_WORDS:
            self._forget_rare_words()

    def _forget_rare_words(self) -> None:
        for word in sorted(self.overall.words, key=self.overall.words.__getitem__)[: _MOST_WORDS // 3]:
            for tally in (self.overall, *self.outcomes.values()):
                tally.words.pop(word, None)

    def share(self, outcome: str, word: int | None = None) -> float:
        """How often the outcome comes: in all, or with a word."""
        if word is None:
            return self.outcomes[outcome].texts / self.overall.texts
        return self.outcomes[outcome].words.get(word, 0) / self.overall.words.get(word, 1)

    def support(self, word: int, outcome: str, tolerance: float) -> int:
        """How often the outcome came with the word, or 0 if too often it did not."""
        hits = self.outcomes[outcome].words.get(word, 0)
        return hits if hits and hits >= (1 - tolerance) * self.overall.words[word] else 0

    def chance(self, word: int, outcome: str, tolerance: float, usual: float | None = None) -> float:
        """How likely the word is to go so well with the outcome by luck alone, given the outcome's `usual` share."""
        if not (hits := self.support(word, outcome, tolerance)):
            return 1.0
        trials, usual = self.overall.words[word], usual or self.share(outcome)
        ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
        return math.exp(min(0.0, ways + hits * math.log(usual)))
