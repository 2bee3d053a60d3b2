"""Skipped steps: did an agent leave out what it nearly always does first?

inspector has always called fetch_photos before it calls sign_off
it calls sign_off, and has not fetched them                 fail: `usual_steps`, step_skipped
it calls fetch_images first, which is new                   not checked, and the new order is learned
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.habits import by_habit
from seamwatch.grading.learning import Habit
from seamwatch.grading.verdicts import Moment, Place, failed, passed, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import TERMINATION
from seamwatch.model.limits import LONG_SESSION
from seamwatch.model.observation import ModelCall
from seamwatch.model.verdict import Comparison, Quote, Verdict
from seamwatch.primitives.bounded import keep_latest
from seamwatch.text.english import gives_up, only_reads
from seamwatch.text.parsed import read
from seamwatch.text.words import asks_something

_ANSWER = "its answer"
_MOST_STEPS, _MOST_AGENTS = 24, 16
_OPENING = 200
_NEARLY_ALWAYS = 0.96


class Step(Struct, array_like=True):
    """The first time in a session that an agent acts with a tool, hands over to an agent, or answers one."""

    name: str
    at: Place
    quote: Quote
    earlier: list[str]


class StepsTaken(Struct, array_like=True):
    by_agent: dict[str, list[str]] = {}
    has_gaps: bool = False


class UsualOrder(Struct):
    by_step: dict[tuple[str, str], dict[str, Habit]] = {}
    """By agent and step, whether each other step comes first."""


class SkippedStepsGrader(Grader[list[Step], StepsTaken, UsualOrder]):
    name = "skipped_steps"
    dimensions = (TERMINATION,)
    reasons: ClassVar = {"step_skipped": "it left out a step that it nearly always takes first"}
    heuristic = frozenset(reasons)

    def observe(self, view: TurnView, memory: StepsTaken) -> list[Step] | None:
        memory.has_gaps |= not view.turn.whole or view.is_resumed or _began_unseen(view)
        steps = []
        for _, name, at, said in sorted(_steps(view), key=lambda step: step[0]):
            earlier = memory.by_agent.setdefault(at.agent, [])
            view.activity.note_limit(LONG_SESSION, is_full := len(earlier) >= _MOST_STEPS)
            memory.has_gaps |= is_full
            if name not in earlier and not memory.has_gaps:
                if said is not None:
                    before = [step for step in earlier if step != _ANSWER]
                    steps.append(Step(name, at, quote(said, at.agent, at.span_id), before))
                earlier.append(name)
        memory.has_gaps |= bool(keep_latest(memory.by_agent, _MOST_AGENTS))
        return steps or None

    def decide(self, evidence: list[Step], learned: UsualOrder, context: DecideContext) -> Iterable[Verdict]:
        return worst_of_each(verdict for step in evidence for verdict in _decide(step, learned, context))

    def sample_key(self, evidence: list[Step]) -> object:
        return sorted((step.at.agent, step.name, bool(step.earlier)) for step in evidence)


def _began_unseen(view: TurnView) -> bool:
    """Results in the session's very first request are from turns that we did not see."""
    calls = view.turn.all(ModelCall) if view.lineage.turns == 1 else []
    return any(message.kind == "result" for call in calls[:1] for message in call.inputs or ())


def _steps(view: TurnView) -> Iterator[tuple[int, str, Place, str | None]]:
    """Each with its time, and its words if it is one that others lead up to. Looking something up commits nobody."""
    troubled = {action.call.visit for action in view.activity.actions if action.looks_failed or _is_empty(action)}
    for action in view.activity.actions:
        call, at = action.call, view.place(action.call, Moment.CHOOSING_A_TOOL)
        commits = not only_reads(call.tool, call.read_only) and call.visit not in troubled
        yield call.start, call.tool, at, action.written if commits else None
    words = {said.crossing.position: said.text.text for said in view.activity.utterances if said.crossing}
    for crossing in view.crossings:
        handoff, said = crossing.handoff, words.get(crossing.position, "")
        name = _ANSWER if handoff.kind == "return" else f"→ {handoff.receiver}"
        commits = bool(said) and not (handoff.sender_visit in troubled or _is_held_up(said))
        yield handoff.start, name, view.place_of(crossing, Moment.CHOOSING_A_TOOL), said if commits else None
    for reply in view.activity.utterances:
        is_stopped = reply.speaker.paused or reply.speaker.span_id in troubled
        # The user may only have said hello, but work that an agent was handed is work.
        is_handed = reply.speaker.span_id in view.activity.briefings
        if is_handed and not (reply.crossing or is_stopped or _is_held_up(reply.text.text)):
            yield reply.time, _ANSWER, view.place_of_words(reply, Moment.CHOOSING_A_TOOL), reply.text.text


def _is_empty(action: Action) -> bool:
    """A search that finds nothing leaves nothing to go on with, and one that was not captured may have."""
    result = read(action.call.result or "")
    is_blank = result.structure is not None and not any(leaf for _, leaf, _ in result.leaves or ())
    return is_blank or action.call.result is None


def _is_held_up(said: str) -> bool:
    return asks_something(said) or gives_up(said[:_OPENING].lower())


def _decide(step: Step, learned: UsualOrder, context: DecideContext) -> Iterator[Verdict]:
    habits = context.entry(learned.by_step, (step.at.agent, step.name), dict)
    if any(name not in habits for name in step.earlier):
        # What is new may stand in for what is missing.
        for name in [name for name, habit in habits.items() if habit.is_usual and name not in step.earlier]:
            del habits[name]
    for name in step.earlier:
        if len(habits) < _MOST_STEPS:
            habits.setdefault(name, Habit())
    check = TERMINATION.check(receiver=step.at.agent, field="usual_steps")
    for name, habit in habits.items():
        evidence = Comparison(Quote(f"{name}, and then {step.name}", "earlier sessions", ""), step.quote)
        verdict = passed(check, step.at, evidence=evidence)
        if name not in step.earlier:
            verdict = failed(check, step.at, reason="step_skipped", evidence=evidence)
        is_known = habit.is_firm or (habit.asked >= context.enough and habit.held >= _NEARLY_ALWAYS * habit.asked)
        yield from (weighed for weighed in by_habit(verdict, habit, context) if is_known)
