"""Payload, by what receivers do with it: did a tool get what the user asked for, and only values with an origin?

A task is narrowed all the time. What shows that something was needed is the argument that it normally becomes.
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar
from zlib import crc32

from msgspec import Struct, field

from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.learning import Cues, Habit, marks
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Argument
from seamwatch.lineage.origins import Provenance, Statement, mentions_key
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.fact import USER
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.text.english import content_words
from seamwatch.text.mentions import Mentions
from seamwatch.text.tokens import Token

_LIKELY = 2e-3
"""How seldom luck may explain a cue."""
_TOLERANCE = 0.1
_SAID_BY_USERS = 2
_BEYOND_DOUBT = 50
"""A cue that users have said this often is no longer doubted, or a lasting regression would unlearn it."""


class Given(Struct, array_like=True, omit_defaults=True):
    sort: str
    """Empty unless the user gave the value."""
    founded: bool | None
    """None for a value that needs no origin, or whose origin could not be seen."""
    told: bool = False
    """It was in the agent's task. Looked up only where it could explain a failure."""
    inherited: bool = False


class Task(Struct, array_like=True):
    """The handoff that led to a call."""

    position: int
    span_id: str
    withheld: list[str]
    """The sorts of the user's values that it left out."""
    digest: int
    requested: list[int]
    """The marks of the user's words."""
    briefed: list[int]
    """And of its own."""


class Call(Struct, array_like=True):
    sender: str
    agent: str
    tool: str
    span_id: str
    position: float
    arguments: dict[str, Given]
    task: Task | None


class ToolHabits(Struct):
    founded: dict[str, Habit] = {}
    from_user: dict[str, Habit] = {}
    sorts: dict[str, str] = {}
    cues: Cues = field(default_factory=Cues)


class Habits(Struct):
    by_tool: dict[tuple[str, str], ToolHabits] = {}


def observe(view: TurnView) -> list[Call] | None:
    calls, seen = [], set()
    tasks: dict[str, Task | None] = {}
    for action in view.activity.actions:
        call = action.call
        if call.arguments is None or call.partial:
            continue
        if call.visit not in tasks:
            tasks[call.visit] = _task(action, view.activity.provenance)
        task = None if (call.visit, call.tool) in seen else tasks[call.visit]
        seen.add((call.visit, call.tool))
        sender = action.briefing.handoff.sender if action.briefing else USER
        position = view.position(call.start)
        calls.append(Call(sender, action.visit.agent, call.tool, call.span_id, position, _givens(action, task), task))
    return calls or None


def _givens(action: Action, task: Task | None) -> dict[str, Given]:
    givens: dict[str, Given] = {}
    for argument in action.arguments:
        is_unset = argument.value.kind == "flag" and argument.value.canonical == "false"
        if not is_unset and (argument.path not in givens or argument.source == "invented"):
            givens[argument.path] = _given(argument, action, task)
    return givens


def _given(argument: Argument, action: Action, task: Task | None) -> Given:
    is_users_day = argument.source == "derived" and argument.value.kind == "date"
    sort = argument.statement.sort if argument.statement else "date" if is_users_day else ""
    # A guess that the tool refused has done no harm.
    founded = None if argument.source is None or action.trouble is not None else argument.source != "invented"
    given = Given(sort, founded)
    if founded is False or (task and task.withheld and not sort):
        given.told = bool(action.brief and mentions_key(action.brief, argument.key))
    if founded is False:
        followed = action.briefing.followed if action.briefing else ()
        lost = (found.fact.name for found in followed if found.fate in ("missing", "altered"))
        given.inherited = argument.inherited or argument.name in lost
    return given


def _task(action: Action, provenance: Provenance) -> Task | None:
    crossing, brief = action.briefing, action.brief
    if not crossing or not brief or crossing.partial or not provenance.words:
        return None
    request = " ".join(provenance.words)
    return Task(
        crossing.position,
        crossing.handoff.sender_visit,
        _withheld(brief, provenance),
        crc32(request.encode(errors="replace")),
        marks(reversed(content_words(request))),
        marks(reversed(content_words(brief.flat))),
    )


def _withheld(brief: Mentions, provenance: Provenance) -> list[str]:
    withheld = set()
    for said in provenance.statements.values():
        if said.sort not in withheld and not _has_arrived(said, brief):
            withheld.add(said.sort)
    return sorted(withheld)


def _has_arrived(said: Statement, brief: Mentions) -> bool:
    """Two nights are not two guests, so a number arrives only as a duration or only as none."""

    def is_among(tokens: list[Token]) -> bool:
        for token in tokens:
            if said.key in token.readings and (brief.sort(token) == "duration") == (said.sort == "duration"):
                return True
        return False

    if said.key in brief.readings and is_among(brief.tokens):
        return True
    return said.key in brief.days or (brief.spells_out(said.key) and is_among(brief.spelled))


def decide(calls: list[Call], habits: Habits, context: DecideContext) -> list[Verdict]:
    verdicts: dict[tuple[str, str, str | None, Outcome], Verdict] = {}
    for call in calls:
        tool = context.entry(habits.by_tool, (call.agent, call.tool), ToolHabits)
        found = _origins(call, tool, context)
        if (task := call.task) and context.declared.needs(call.sender, call.agent) is None:
            for path, arrived in (*_users_values(call, task, tool, context), *_users_wishes(call, task, tool)):
                if not arrived:
                    found[path] = _failure(call, path, "not_passed_on", call.sender, task.span_id, task.position + 0.25)
                elif path not in found:
                    found[path] = _pass(call, path)
        for verdict in found.values():
            verdicts.setdefault((call.sender, call.agent, verdict.field, verdict.outcome), verdict)
    return list(verdicts.values())


def _origins(call: Call, tool: ToolHabits, context: DecideContext) -> dict[str, Verdict]:
    found = {}
    for path, given in call.arguments.items():
        if given.founded is not None:
            habit = context.habit(tool.founded, path)
            if habit.is_firm and given.founded:
                found[path] = _pass(call, path)
            elif habit.is_firm:
                culprit = call.sender if given.told else call.agent
                found[path] = _failure(call, path, "invented", culprit, call.span_id, call.position, given.inherited)
            habit.note(given.founded, context.enough)
    return found


def _users_values(call: Call, task: Task, tool: ToolHabits, context: DecideContext) -> Iterator[tuple[str, bool]]:
    """The arguments that normally take a value from the user: each has one, or lacks one that the task left out."""
    for path, argument in call.arguments.items():
        # A count may equal a duration by chance, so that sort gives way to any other.
        if argument.sort and context.entry(tool.sorts, path, str) in ("", "duration") and path in tool.sorts:
            tool.sorts[path] = argument.sort
    for path, sort in tool.sorts.items():
        given, habit = call.arguments.get(path), context.habit(tool.from_user, path)
        arrived = bool(given and given.sort)
        if arrived or sort in task.withheld:
            if habit.is_firm and (arrived or not (given and given.told)):
                yield path, arrived
            habit.note(arrived, context.enough)


def _users_wishes(call: Call, task: Task, tool: ToolHabits) -> Iterator[tuple[str, bool]]:
    """The same for a wish in words. Which words ask for an optional argument is learned from requests and tasks."""
    cues, is_telling = tool.cues, False
    # Negated, a word counts only where the user said it.
    said = [-word for word in task.requested]
    for path in cues.outcomes:
        if cues.share(path) > 1 - _TOLERANCE:
            continue
        support = cues.support(said, path, _TOLERANCE)
        if asked := _telling([-word for word, times in support.items() if times >= _SAID_BY_USERS], path, cues):
            arrived = path in call.arguments or bool(_telling(task.briefed, path, cues))
            is_telling |= not arrived and any(support[-word] >= _BEYOND_DOUBT for word in asked)
            yield path, arrived
    if not is_telling:
        cues.learn(task.digest, sorted({*said, *task.requested, *task.briefed}), call.arguments)


def _telling(words: list[int], path: str, cues: Cues) -> list[int]:
    usual = cues.share(path)
    return [word for word in cues.support(words, path, _TOLERANCE) if cues.chance(word, path, usual) <= _LIKELY]


def _pass(call: Call, path: str) -> Verdict:
    agent, name = call.agent, f"{call.tool}.{path}"
    return Verdict("payload", call.sender, agent, name, "pass", None, agent, call.span_id, call.position)


def _failure(
    call: Call, path: str, reason: str, culprit: str, span_id: str, position: float, inherited: bool = False
) -> Verdict:
    name = f"{call.tool}.{path}"
    return Verdict("payload", call.sender, call.agent, name, "fail", reason, culprit, span_id, position, inherited)


def _sample_key(calls: list[Call]) -> object:
    return sorted(
        {(call.tool, path, given.founded is False) for call in calls for path, given in call.arguments.items()}
    )


class ArgumentsGrader(Grader[list[Call], Nothing, Habits]):
    name = "arguments"
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {
        "not_passed_on": "the user asked for it and the tool normally gets it, but the task left it out",
    }

    def observe(self, view: TurnView, memory: Nothing) -> list[Call] | None:
        return observe(view)

    def decide(self, evidence: list[Call], learned: Habits, context: DecideContext) -> Iterable[Verdict]:
        return decide(evidence, learned, context)

    def sample_key(self, evidence: list[Call]) -> object:
        return _sample_key(evidence)
