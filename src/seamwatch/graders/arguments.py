"""Payload, by what receivers do with it: did a tool get what the user asked for, and only values with an origin?

A task is narrowed all the time. What shows that something was needed is the argument that it normally becomes.
"""

from collections.abc import Iterator
from zlib import crc32

from msgspec import Struct, field

from seamwatch.contracts.declared import declared
from seamwatch.contracts.habits import Cues, Habit, marks
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.fact import USER
from seamwatch.model.verdict import Check, Outcome, Verdict
from seamwatch.sessions.account import Action, Argument
from seamwatch.sessions.provenance import mentions_key

_LIKELY = 2e-3
"""How seldom luck may explain a cue."""
_TOLERANCE = 0.1
_SAID_BY_USERS = 2
_BEYOND_DOUBT = 50
"""A cue that users have said this often is no longer doubted, or a lasting regression would unlearn it."""


class Given(Struct, array_like=True):
    sort: str
    """Empty unless the user gave the value."""
    founded: bool | None
    """None for a value that needs no origin, or whose origin could not be seen."""
    told: bool
    """It was in the agent's task."""
    inherited: bool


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


def observe(scene: Scene) -> list[Call] | None:
    calls, seen = [], set()
    for action in scene.account.actions:
        if action.call.arguments is not None and not action.call.partial:
            is_first = (action.call.visit, action.call.tool) not in seen
            seen.add((action.call.visit, action.call.tool))
            calls.append(_call(action, _task(action, scene) if is_first else None, scene))
    return calls or None


def _call(action: Action, task: Task | None, scene: Scene) -> Call:
    arguments: dict[str, Given] = {}
    for argument in action.arguments:
        is_unset = argument.value.kind == "flag" and argument.value.canonical == "false"
        if not is_unset and (argument.path not in arguments or argument.source == "invented"):
            arguments[argument.path] = _given(argument, action)
    sender = action.briefing.handoff.sender if action.briefing else USER
    call = action.call
    return Call(sender, action.visit.agent, call.tool, call.span_id, scene.position(call.start), arguments, task)


def _given(argument: Argument, action: Action) -> Given:
    is_users_day = argument.value.kind == "date" and argument.source == "derived"
    sort = argument.statement.sort if argument.statement else "date" if is_users_day else ""
    # A guess that the tool refused has done no harm.
    founded = None if argument.source is None or action.trouble is not None else argument.source != "invented"
    told = bool(action.brief and mentions_key(action.brief, argument.key))
    was_lost = founded is False and any(
        found.fate in ("missing", "altered") and found.fact.name == argument.name
        for found in (action.briefing.followed if action.briefing else ())
    )
    return Given(sort, founded, told, argument.inherited or was_lost)


def _task(action: Action, scene: Scene) -> Task | None:
    crossing, brief, provenance = action.briefing, action.brief, scene.account.provenance
    if not crossing or not brief or crossing.partial or not provenance.words:
        return None
    arrived = {
        (brief.sort(token) == "duration", reading)
        for token in (*brief.tokens, *brief.spelled)
        for reading in token.readings
    }
    withheld = {
        said.sort
        for said in provenance.statements.values()
        if said.key not in brief.days and (said.sort == "duration", said.key) not in arrived
    }
    return Task(
        crossing.position,
        crossing.handoff.sender_visit,
        sorted(withheld),
        crc32(" ".join(provenance.words).encode(errors="replace")),
        marks(reversed(provenance.words)),
        marks(reversed(brief.words)),
    )


def decide(calls: list[Call], habits: Habits, bench: Bench) -> Iterator[Verdict]:
    verdicts: dict[tuple[Check, Outcome], Verdict] = {}
    for call in calls:
        tool = bench.entry(habits.by_tool, (call.agent, call.tool), ToolHabits)
        found = {verdict.field: verdict for verdict in _origins(call, tool, bench)}
        if call.task and declared(bench.rules, bench.pipeline.name).needs(call.sender, call.agent) is None:
            for verdict in (*_users_values(call, call.task, tool, bench), *_users_wishes(call, call.task, tool)):
                found[verdict.field] = verdict if verdict.outcome == "fail" else found.get(verdict.field, verdict)
        for verdict in found.values():
            verdicts.setdefault((verdict.check, verdict.outcome), verdict)
    return iter(verdicts.values())


def _origins(call: Call, tool: ToolHabits, bench: Bench) -> Iterator[Verdict]:
    for path, given in call.arguments.items():
        if given.founded is not None:
            habit = bench.habit(tool.founded, path)
            if habit.is_firm:
                yield _verdict(
                    call, path, None if given.founded else "invented", inherited=given.inherited, told=given.told
                )
            habit.note(given.founded, bench.rules.learning.sessions)


def _users_values(call: Call, task: Task, tool: ToolHabits, bench: Bench) -> Iterator[Verdict]:
    """An argument that normally takes a value from the user is absent or guessed, and the task left one out."""
    for path, argument in call.arguments.items():
        # A count may equal a duration by chance, so that sort gives way to any other.
        if argument.sort and bench.entry(tool.sorts, path, str) in ("", "duration") and path in tool.sorts:
            tool.sorts[path] = argument.sort
    for path, sort in tool.sorts.items():
        given, habit = call.arguments.get(path), bench.habit(tool.from_user, path)
        arrived = bool(given and given.sort)
        if arrived or sort in task.withheld:
            if habit.is_firm and (arrived or not (given and given.told)):
                yield _verdict(call, path, None if arrived else "not_passed_on", task)
            habit.note(arrived, bench.rules.learning.sessions)


def _users_wishes(call: Call, task: Task, tool: ToolHabits) -> Iterator[Verdict]:
    """The same for a wish in words. Which words ask for an optional argument is learned from requests and tasks."""
    cues, is_telling = tool.cues, False
    for path in cues.outcomes:
        if cues.share(path) > 1 - _TOLERANCE:
            continue
        said = (word for word in task.requested if cues.support(-word, path, _TOLERANCE) >= _SAID_BY_USERS)
        if asked := [word for word in said if cues.chance(word, path, _TOLERANCE) <= _LIKELY]:
            arrived = path in call.arguments or any(cues.chance(w, path, _TOLERANCE) <= _LIKELY for w in task.briefed)
            is_telling |= not arrived and any(cues.support(-word, path, _TOLERANCE) >= _BEYOND_DOUBT for word in asked)
            yield _verdict(call, path, None if arrived else "not_passed_on", task)
    if not is_telling:
        # Negated, a word counts only where the user said it.
        words = [*{*task.requested, *task.briefed}, *(-word for word in task.requested)]
        cues.learn(task.digest, sorted(words), call.arguments)


def _verdict(
    call: Call, path: str, reason: str | None, task: Task | None = None, *, inherited: bool = False, told: bool = False
) -> Verdict:
    check = (call.sender, call.agent, f"{call.tool}.{path}")
    if not reason:
        return Verdict("payload", *check, "pass", None, call.agent, call.span_id, call.position)
    if task:
        return Verdict("payload", *check, "fail", reason, call.sender, task.span_id, task.position + 0.25)
    return Verdict(
        "payload", *check, "fail", reason, call.sender if told else call.agent, call.span_id, call.position, inherited
    )


def _gist(calls: list[Call]) -> object:
    return sorted(
        {(call.tool, path, given.founded is False) for call in calls for path, given in call.arguments.items()}
    )


GRADER = Grader("arguments", list[Call], Habits, observe, decide, _gist)
