"""One episode held against its edge's earlier ones: which clauses lack the witnesses that they normally have?"""

from collections import Counter
from typing import Literal, NamedTuple

from msgspec import Struct

from seamwatch.graders.prose.episodes import Episode, Heard, mark
from seamwatch.graders.prose.occurrences import count, count_shared
from seamwatch.graders.prose.witnesses import Witnesses, strength
from seamwatch.text.clauses import LINK_WORD

_REPEATED, _ARRIVED = 0.75, 0.46
"""A clause has arrived with this share of its own words, or with this share of its usual evidence."""
_STRONG, _FAINT = 0.6, 0.01
_FEWEST, _FEWEST_TO_BE_SURE = 4, 7
"""Sightings of a word before it can be missed."""
_KNOWN = 0.85
"""The share of a clause's words that must have been seen, to be sure of it."""
_DOUBTFUL_GAP, _SURE_GAP, _LONE_GAP = 0.2, 0.17, 0.3
"""How far under its low evidence one word must be; and how far under their worst two words, or one alone."""
_COMPANY = 0.4
"""The commoner a word, the more of its witnesses are mere company, and the wider its gap must be."""
_STAPLE, _FEWEST_FOR_A_STAPLE = 0.95, 50
_LATELY, _LAPSES = 32, 3
"""A staple that has been left out more often than this of late has been reworded."""

_SELDOM, _FAMILIAR, _EXPLAINED = 0.08, 20, 0.5
"""A stray is a said word under both this share and this number of episodes, and a weaker witness than this."""
_NEW = 3
_FREE_WORDING = 4
"""With more strays than this, in an episode or on average, a paraphrase cannot be ruled out."""
_BRANCH = 0.25
_LINK = mark(LINK_WORD)

ClauseFate = Literal["arrived", "reworded", "doubtful", "lost"]
"""In order of gravity. `reworded` means that it may have arrived in words that are not known yet."""


class ClauseResult(NamedTuple):
    heard: Heard
    fate: ClauseFate
    weight: float
    """Of those with one fate, the weightiest is quoted."""

    @property
    def is_missed(self) -> bool:
        return self.fate in ("doubtful", "lost")


class _Word(Struct, gc=False):
    """A word of a source, as earlier episodes and this one show it."""

    key: int
    sightings: int
    evidence: float


class Hearing:
    def __init__(self, episode: Episode, witnesses: Witnesses) -> None:
        self._episode, self._witnesses, self._total = episode, witnesses, max(1, witnesses.given.remembered)
        # The same word counts apart for each source, and in its failures.
        sources = {heard.source for heard in episode.heard}
        salts = self._salts = {source: (2 * mark(source) + episode.is_troubled) << 20 for source in sources}
        keys = {salts[heard.source] | word: word for heard in episode.heard for word in heard.words}
        self._given = list(keys)
        self._said = list({word: None for clause in episode.said for word in clause})
        self._is_said = set(self._said)
        had = witnesses.given.of(self._given)
        now = witnesses.comparable(witnesses.said.of(self._said), is_troubled=episode.is_troubled)
        sightings, self._uses = count(had), count(now)
        strengths = strength(count_shared(had, now), self._uses, sightings[:, None] / self._total)
        evidence = strengths.max(axis=1, initial=0).tolist()
        self._words = dict(zip(keys, map(_Word, self._given, sightings.tolist(), evidence), strict=True))

        seldom = (self._uses < min(_SELDOM * self._total, _FAMILIAR)).nonzero()[0]
        places = seldom[strengths[:, seldom].max(axis=0, initial=0) < _EXPLAINED].tolist() if len(seldom) else []
        heard = set(keys.values())
        self._strays = {self._said[at]: int(self._uses[at]) for at in places if self._said[at] not in heard}
        """Each with its uses."""
        figures = Counter([figure for clause in episode.heard for figure in clause.figures])
        self._own_figures = {figure for figure in episode.figures if figures.get(figure) == 1}

    @property
    def has_new_words(self) -> bool:
        return any(uses < _NEW for uses in self._strays.values())

    def results(self) -> list[ClauseResult]:
        """Only of the clauses of which something is known. Most are never passed on, and rightly."""
        found = [result for heard in self._episode.heard if heard.text and (result := self._follow(heard))]
        if any(result.is_missed for result in found) and (milder := self._benefit_of_doubt(found)):
            return [result._replace(fate=milder) if result.is_missed else result for result in found]
        return found

    def learn(self, *, has_gap: bool = False) -> None:
        strays, is_troubled = len(self._strays), self._episode.is_troubled
        self._witnesses.learn(self._given, self._said, strays=strays, has_gap=has_gap, is_troubled=is_troubled)

    def _follow(self, heard: Heard) -> ClauseResult | None:
        words = {word: self._words[self._salts[heard.source] | word] for word in heard.words}
        if _LINK in words and _LINK not in self._is_said and self._are_staples({_LINK: words[_LINK]}):
            return ClauseResult(heard, "lost", 1.0)
        # A value, or what is said in every session, makes the poorest example.
        commonness = min(word.sightings for word in words.values()) / self._total
        arrived = ClauseResult(heard, "arrived", -len(heard.figures) - commonness)
        repeated = len(self._is_said.intersection(words))
        if repeated >= _REPEATED * len(words) or not self._own_figures.isdisjoint(heard.figures):
            return arrived
        if not repeated and self._are_staples(words):
            return ClauseResult(heard, "lost", 1.0)
        return self._weigh(words, arrived)

    def _weigh(self, words: dict[int, _Word], arrived: ClauseResult) -> ClauseResult | None:
        if not (known := sorted(word.sightings for word in words.values() if word.sightings >= _FEWEST)):
            return None
        # Common words go with anything, so the rarer half speaks for the clause.
        telling = {w: word for w, word in words.items() if _FEWEST <= word.sightings <= known[(len(known) - 1) // 2]}
        if all(word.evidence >= _STRONG or w in self._is_said for w, word in telling.items()):
            return arrived if any(word.evidence >= _STRONG for word in telling.values()) else None
        got = owed = gap = 0.0
        sure_gaps = [0.0, 0.0]
        for w, word in telling.items():
            usual, share = self._witnesses.usual(word.key, word.sightings), word.sightings / self._total
            has = max(word.evidence, usual.median) if w in self._is_said else word.evidence
            weight = usual.low**2 * (1 - share)
            got, owed, gap = got + weight * has, owed + weight * usual.median, max(gap, usual.low - has)
            if word.sightings >= _FEWEST_TO_BE_SURE:
                sure_gaps.append(usual.worst - has - _COMPANY * share)
        if got >= _ARRIVED * owed or gap < _DOUBTFUL_GAP:
            return arrived if got >= _ARRIVED * owed > _FAINT else None
        *_, second, widest = sorted(sure_gaps)
        # One word alone may be a name or a date that has changed.
        is_wide = second >= _SURE_GAP or (widest >= _LONE_GAP and not arrived.heard.figures)
        return ClauseResult(arrived.heard, "lost" if is_wide and len(known) >= _KNOWN * len(words) else "doubtful", gap)

    def _are_staples(self, words: dict[int, _Word]) -> bool:
        """A word that most episodes have can have no witness. It is missed if it is nearly always repeated."""
        least, needed = max(_FEWEST_FOR_A_STAPLE, self._total / 2), max(min(2, len(words)), len(words) / 2)
        common = {w: word.key for w, word in words.items() if word.sightings >= least}
        if len(common) < needed:
            return False
        return sum(self._is_repeated(word, key) for word, key in common.items()) >= needed

    def _is_repeated(self, word: int, key: int) -> bool:
        given = self._witnesses.given
        missed = (had := given.row(key)) & ~self._witnesses.said.row(word)
        is_usual = missed.bit_count() <= (1 - _STAPLE) * had.bit_count()
        return is_usual and (missed & given.latest(_LATELY)).bit_count() <= _LAPSES

    def _benefit_of_doubt(self, results: list[ClauseResult]) -> ClauseFate | None:
        """A stray may be what is missed, put anew."""
        strays, usual = self._strays, self._witnesses.strays
        if len(strays) > 1.5 * usual + 2 or (self.has_new_words and usual < 1):
            return "reworded"
        stray_clauses = sum(2 * len(strays.keys() & clause) >= len(clause) > 0 for clause in self._episode.said)
        is_new = stray_clauses > 1 or self.has_new_words
        is_free = max(len(strays), usual) > _FREE_WORDING
        return "doubtful" if is_new or is_free or self._is_another_matter(results) else None

    def _is_another_matter(self, results: list[ClauseResult]) -> bool:
        """It leaves out what several sources said, or has words that often come with gaps, as a refusal does."""
        gaps = self._witnesses.gaps_with(self._said)
        sources = {result.heard.source for result in results if result.is_missed}
        return len(sources) > 1 or bool(((gaps > 1) & (gaps >= _BRANCH * self._uses)).any())
