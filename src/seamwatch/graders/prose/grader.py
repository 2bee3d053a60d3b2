"""Prose: did a condition, a warning or a caveat go on, where such statements normally do?

users who say "leave it with a neighbour" have always had "next door" or "neighbour" in the courier's task
one says so, and the task has neither, nor any other unusual word     fail: `user.statements`, statement_dropped
the task says "adjacent flat", which is new                           unknown, until that is learned
a user says "lovely weather", which never goes on                     not checked
"""

import math
from collections.abc import Iterable, Iterator
from typing import ClassVar, get_args
from zlib import crc32

from msgspec import Struct, field

from seamwatch.graders.prose.episodes import Conversation, Episode, episodes
from seamwatch.graders.prose.hearing import ClauseFate, ClauseResult, Hearing
from seamwatch.graders.prose.occurrences import MEMORY
from seamwatch.graders.prose.witnesses import Witnesses
from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Habit
from seamwatch.grading.verdicts import failed, passed, unknown, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.problems import STATEMENTS
from seamwatch.model.verdict import DOUBTFUL, LEARNING, Comparison, Quote, Verdict
from seamwatch.primitives.bounded import keep_latest
from seamwatch.primitives.codec import pack

_GRAVITY = get_args(ClauseFate)
_REGRESSED, _SUREST = 4.0, 12.0
_UNMISTAKABLE = 24
"""In words. A shorter episode may come again by chance."""


class GapRate(Struct, array_like=True):
    """Tells a stray gap, which may show that a statement is optional, from a run of them, which must not be learned."""

    episodes: int = 0
    gaps: int = 0
    surprise: float = 0.0
    """The log likelihood ratio that gaps have become several times as common."""

    def is_regression(self, has_gap: bool) -> bool:
        usual = (self.gaps + 1) / (self.episodes + 20)
        raised = min(0.95, 2 * usual + 0.08)
        step = math.log(raised / usual if has_gap else (1 - raised) / (1 - usual))
        self.surprise = min(max(0.0, self.surprise + step), _SUREST)
        if self.surprise < _REGRESSED:
            self.episodes, self.gaps = self.episodes + 1, self.gaps + has_gap
        return has_gap and self.surprise >= _REGRESSED


class EdgeProse(Struct, array_like=True):
    witnesses: Witnesses = field(default_factory=Witnesses)
    gaps: GapRate = field(default_factory=GapRate)
    habits: dict[str, Habit] = {}
    """By source."""
    digests: dict[int, None] = {}

    def is_replay(self, episode: Episode) -> bool:
        """A probe or a test that comes again would make its every word vouch for all the others."""
        if sum(len(heard.words) for heard in episode.heard) + sum(map(len, episode.said)) < _UNMISTAKABLE:
            return False
        digest = crc32(pack(([(heard.words, heard.figures) for heard in episode.heard], episode.said, episode.figures)))
        is_known = digest in self.digests
        self.digests[digest] = self.digests.pop(digest, None)
        keep_latest(self.digests, MEMORY)
        return is_known


class LearnedProse(Struct):
    edges: dict[tuple[str, str], EdgeProse] = {}


class ProseGrader(Grader[list[Episode], Conversation, LearnedProse]):
    name = "prose"
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {"statement_dropped": "such a statement is normally passed on, and this message lacks it"}
    heuristic = frozenset(reasons)

    def observe(self, view: TurnView, memory: Conversation) -> list[Episode] | None:
        return episodes(view, memory) or None

    def conclude(self, view: TurnView, memory: Conversation) -> list[Episode] | None:
        return list(memory.waiting.values()) or None

    def decide(self, evidence: list[Episode], learned: LearnedProse, context: DecideContext) -> Iterable[Verdict]:
        return worst_of_each(verdict for episode in evidence for verdict in _decide(episode, learned, context))


def _decide(episode: Episode, learned: LearnedProse, context: DecideContext) -> Iterator[Verdict]:
    key = episode.at.agent, episode.listener
    if not context.has_place(learned.edges, key, "wordings_per_pipeline", context.rules.limits.wordings_per_pipeline):
        return
    edge = learned.edges.get(key) or learned.edges.setdefault(key, EdgeProse())
    hearing = Hearing(episode, edge.witnesses)
    teaches = not edge.is_replay(episode)
    if edge.witnesses.given.episodes < context.enough:
        if teaches:
            hearing.learn()
        return
    results = sorted(hearing.results(), key=lambda result: (_GRAVITY.index(result.fate), result.weight))
    for source, gravest in {result.heard.source: result for result in results}.items():
        habit = context.habit(edge.habits, source)
        yield _verdict(episode, gravest, is_the_rule=habit.is_firm)
        if teaches and gravest.fate != "reworded":
            habit.note(gravest.fate != "lost", context, faults=2)  # a statement may be dropped or turned round
    has_gap = any(result.is_missed for result in results)
    if teaches and (not edge.gaps.is_regression(has_gap) or hearing.has_new_words):
        hearing.learn(has_gap=has_gap)


def _verdict(episode: Episode, result: ClauseResult, *, is_the_rule: bool) -> Verdict:
    heard, at = result.heard, episode.at
    check = PAYLOAD.check(sender=at.agent, receiver=episode.listener, field=heard.source + STATEMENTS)
    evidence = Comparison(Quote(heard.text, heard.source, heard.span_id), episode.quote)
    if result.fate == "reworded":
        return unknown(check, at, reason=LEARNING, evidence=evidence)
    if result.fate == "arrived":
        return passed(check, at, evidence=evidence)
    if result.fate == "lost" and is_the_rule:
        return failed(check, at, reason="statement_dropped", evidence=evidence)
    return unknown(check, at, reason=DOUBTFUL, evidence=evidence)
