"""Usual routes: did a task go to the agent that tasks worded like it normally go to?

    triage's notes with "invoice", "charge" and "refund" have always gone to billing
    such a note goes to technical                                 fail: `usual_route`, misrouted

Declared routes are graded in `routing`.
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar
from zlib import crc32

from msgspec import Struct, field

from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.learning import Cues, Habit, marks
from seamwatch.grading.verdicts import Moment, Place, failed, passed, unknown, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import ROUTING
from seamwatch.model.verdict import DOUBTFUL, Comparison, Quote, Verdict
from seamwatch.text.english import content_words

_FEWEST_USES = 5
_LOYAL = 0.9
"""A word speaks for the agent that it has gone to this often."""
_MARGIN, _ODDS = 4, 3


class RoutedTask(Struct, array_like=True):
    receiver: str
    at: Place
    quote: Quote
    digest: int
    words: list[int]


class SenderRoutes(Struct, array_like=True):
    cues: Cues = field(default_factory=Cues)
    habit: Habit = field(default_factory=Habit)


class UsualRoutes(Struct):
    by_sender: dict[str, SenderRoutes] = {}
    tasks: dict[str, int] = {}
    """By agent, how many it has been given, up to `learning.sessions`. A new one is no wrong one."""


class UsualRoutesGrader(Grader[list[RoutedTask], Nothing, UsualRoutes]):
    name = "usual_routes"
    dimensions = (ROUTING,)
    reasons: ClassVar = {"misrouted": "tasks that are worded like this one normally go to another agent"}
    heuristic = frozenset(reasons)

    def observe(self, view: TurnView, memory: Nothing) -> list[RoutedTask] | None:
        tasks = []
        for said in view.activity.utterances:
            if said.crossing and said.crossing.handoff.kind != "return":
                text, speaker = said.text.mentions.wording, said.speaker
                at = view.place_of_words(said, Moment.CHOOSING_AN_AGENT)
                quoted = quote(said.text.text, speaker.agent, speaker.span_id)
                digest, words = crc32(text.encode(errors="replace")), marks(content_words(text))
                tasks.append(RoutedTask(said.listener, at, quoted, digest, words))
        return tasks or None

    def decide(self, evidence: list[RoutedTask], learned: UsualRoutes, context: DecideContext) -> Iterable[Verdict]:
        return worst_of_each(verdict for task in evidence for verdict in _decide(task, learned, context))

    def sample_key(self, evidence: list[RoutedTask]) -> object:
        return sorted({(task.at.agent, task.receiver) for task in evidence})


def _decide(task: RoutedTask, learned: UsualRoutes, context: DecideContext) -> Iterator[Verdict]:
    sender = context.entry(learned.by_sender, task.at.agent, SenderRoutes)
    given = context.entry(learned.tasks, task.receiver, int)
    has_a_choice = len(sender.cues.outcomes.keys() | {task.receiver}) > 1
    is_known = given >= context.enough and not sender.cues.has_no_room_for(task.receiver)
    if has_a_choice and is_known and (votes := _votes(task.words, sender.cues)):
        usual = max(votes, key=votes.__getitem__)
        is_astray = votes[usual] >= _MARGIN + _ODDS * votes.get(task.receiver, 0)
        check = ROUTING.check(receiver=task.at.agent, field="usual_route")
        chosen = usual if is_astray else task.receiver
        sent = Quote(f"→ {task.receiver}: {task.quote.text}", task.quote.source, task.quote.span_id)
        evidence = Comparison(Quote(f"→ {chosen}", "earlier sessions", ""), sent)
        if sender.habit.is_usual and not is_astray:
            yield passed(check, task.at, evidence=evidence)
        elif sender.habit.is_firm:
            yield failed(check, task.at, reason="misrouted", evidence=evidence)
            sender.habit.note(False, context)
            return
        elif sender.habit.is_usual:
            yield unknown(check, task.at, reason=DOUBTFUL, evidence=evidence)
        sender.habit.note(not is_astray, context)
    sender.cues.learn(task.digest, task.words, [task.receiver], context, ("route", task.at.agent))
    if task.receiver in learned.tasks:
        learned.tasks[task.receiver] = min(given + 1, context.enough)


def _votes(words: list[int], cues: Cues) -> dict[str, int]:
    """By agent, the number of the words that speak for it."""
    known = [word for word in words if cues.overall.words.get(word, 0) >= _FEWEST_USES]
    votes = {agent: len(cues.support(known, agent, 1 - _LOYAL)) for agent in cues.outcomes}
    return {agent: count for agent, count in votes.items() if count}
