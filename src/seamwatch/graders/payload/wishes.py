"""Wishes: did a request in words reach the agent whose tool has an argument for it?

"there is a piano" has always gone with `handling` in fleet's calls
office's task for fleet says "mind the piano", or fleet sets `handling`      pass
neither does                                                                 fail: `find_van.handling`, wish_dropped
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar
from zlib import crc32

from msgspec import Struct, field

from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.learning import Cues, Habit, marks
from seamwatch.grading.verdicts import Moment, Place, failed, passed, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.fact import USER
from seamwatch.model.limits import LONG_SESSION
from seamwatch.model.verdict import Comparison, Quote, Verdict
from seamwatch.text.english import content_words
from seamwatch.text.parsed import read
from seamwatch.text.words import sentences

_LIKELY = 1e-6
"""How seldom luck may explain a cue."""
_TOLERANCE = 0.1
_SAID_BY_USERS = 2
_BEYOND_DOUBT = 50
"""A cue that users have said this often is no longer doubted, or a lasting regression would unlearn it."""
_MOST_SENTENCES = 12
_OF_SENTENCE = 0.15
"""One cue in a long sentence is not what the sentence is about."""


class BriefedCall(Struct, array_like=True):
    """An agent's first call of a tool, with the task that led to it."""

    agent: str
    tool: str
    arguments: list[str]
    at: Place
    task: Quote
    briefed: list[int]
    """The marks of the task's words."""
    copied: list[str] = []
    """The arguments that hold an id or a number of the user's. Those are followed as values, and need no cues."""


class Wishes(Struct, array_like=True):
    digest: int
    sentences: list[tuple[Quote, list[int]]]
    """The user's, each with the marks of its words."""
    calls: list[BriefedCall]


class ToolWishes(Struct, array_like=True):
    cues: Cues = field(default_factory=Cues)
    when_expected: dict[str, Habit] = {}
    """By argument, whether the wishes that the cues foretold did arrive. Some words look like cues by luck."""


class WishCues(Struct):
    by_tool: dict[tuple[str, str], ToolWishes] = {}


class WishesGrader(Grader[Wishes, Nothing, WishCues]):
    name = "wishes"
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {
        "wish_dropped": "the user asked for it and the tool normally gets it, but the task left it out",
    }
    heuristic = frozenset(reasons)

    def observe(self, view: TurnView, memory: Nothing) -> Wishes | None:
        request, calls = "\n".join(view.lineage.requests), _calls(view)
        if not (request and calls):
            return None
        span_id = view.lineage.visits[0].span_id
        said = [part for part in sentences(read(request).quotable) if part.strip()]
        view.activity.note_limit(LONG_SESSION, len(said) > _MOST_SENTENCES)
        del said[:-_MOST_SENTENCES]
        quoted = [(quote(part, USER, span_id), marks(content_words(part.lower()))) for part in said]
        return Wishes(crc32(request.encode(errors="replace")), quoted, calls)

    def decide(self, evidence: Wishes, learned: WishCues, context: DecideContext) -> Iterable[Verdict]:
        return worst_of_each(
            verdict
            for call in evidence.calls
            if context.declared.needs(call.at.agent, call.agent) is None
            for verdict in _decide(
                call, evidence, context.entry(learned.by_tool, (call.agent, call.tool), ToolWishes), context
            )
        )

    def sample_key(self, evidence: Wishes) -> object:
        return sorted((call.tool, call.arguments) for call in evidence.calls)


def _calls(view: TurnView) -> list[BriefedCall]:
    calls: dict[tuple[str, str], BriefedCall] = {}
    for action in view.activity.actions:
        call, briefing = action.call, action.briefing
        if not (briefing and briefing.messages) or briefing.partial or call.arguments is None or call.partial:
            continue
        if (call.visit, call.tool) not in calls:
            given = sorted({path for path, leaf, _ in read(call.arguments).leaves or () if leaf})
            task = quote(briefing.messages[-1], briefing.handoff.sender, briefing.span_id)
            at = view.place_of(briefing, Moment.AFTERWARDS)
            briefed = marks(reversed(content_words(briefing.mentions.flat)))
            copied = [value.path for value in action.values if value.source == USER and value.sort in ("id", "number")]
            calls[call.visit, call.tool] = BriefedCall(action.visit.agent, call.tool, given, at, task, briefed, copied)
    return list(calls.values())


def _decide(call: BriefedCall, found: Wishes, tool: ToolWishes, context: DecideContext) -> Iterator[Verdict]:
    requested, is_fault = {word for _, words in found.sentences for word in words}, False
    cues = tool.cues
    # Negated, a word counts only where the user said it.
    said = [-word for word in requested]
    for path in cues.outcomes:
        if cues.share(path) > 1 - _TOLERANCE:
            continue
        support = cues.support(said, path, _TOLERANCE)
        if asked := _telling([-word for word, times in support.items() if times >= _SAID_BY_USERS], path, cues):
            check = PAYLOAD.check(sender=call.at.agent, receiver=call.agent, field=f"{call.tool}.{path}.wish")
            wish, words = max(found.sentences, key=lambda sentence: len(set(sentence[1]).intersection(asked)))
            if len(set(words).intersection(asked)) < _OF_SENTENCE * len(words):
                continue
            arrived = path in call.arguments or bool(_telling(call.briefed, path, cues))
            habit = tool.when_expected.setdefault(path, Habit())
            if habit.is_firm and arrived:
                yield passed(check, call.at, evidence=Comparison(wish, call.task))
            elif habit.is_firm:
                is_fault |= any(support[-word] >= _BEYOND_DOUBT for word in asked)
                yield failed(check, call.at, reason="wish_dropped", evidence=Comparison(wish, call.task))
            habit.note(arrived, context)
    if not is_fault:
        words = sorted({*said, *requested, *call.briefed})
        wished = [path for path in call.arguments if path not in call.copied]
        cues.learn(found.digest, words, wished, context, ("wish", call.agent, call.tool))
        for path in tool.when_expected.keys() - cues.outcomes.keys():
            del tool.when_expected[path]


def _telling(words: list[int], path: str, cues: Cues) -> list[int]:
    usual = cues.share(path)
    return [word for word in cues.support(words, path, _TOLERANCE) if cues.chance(word, path, usual) <= _LIKELY]
