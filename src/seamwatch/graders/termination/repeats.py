"""Repeats: was the same call made again, to no purpose or to the user's cost?

    renew_loan(book=B-207) works, and is called again with the same arguments    fail: `renew_loan`, done_twice
    two researchers of one lead fetch the same page and nothing else             fail: `researcher`, same_work
    search(q) gives the same result four times                                   fail: `search`, loop
    get_job(7) says "running" five times, and then "done"                        pass: it is waiting

A tool or a delegate for which such repeats are normal is not held to this.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby
from typing import ClassVar

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Habit
from seamwatch.grading.tool_use import ResultSigns, ToolProfile, signs_of
from seamwatch.grading.verdicts import Moment, Place, failed, passed, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Utterance
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import TERMINATION
from seamwatch.model.limits import LONG_SESSION, LONG_TURN
from seamwatch.model.verdict import Comparison, Quote, Verdict
from seamwatch.primitives.bounded import keep_latest
from seamwatch.primitives.digest import digest
from seamwatch.text.english import content_words, only_reads
from seamwatch.text.parsed import read

_IN_VAIN, _LOOP, _ENDLESS = 3, 4, 5
"""So many like failures that never work, like results, and like failures even if the call then works."""
_MOST_KEPT, _MOST_SIBLINGS = 32, 16
_ALIKE = 0.8
_SERIAL = 4
"""A number with this many digits may be a serial one."""


class Repetition(Struct, array_like=True):
    """Whether one agent repeated itself with one tool, or with one delegate."""

    subject: str
    at: Place
    evidence: Comparison
    reason: str | None = None
    signs: ResultSigns | None = None
    is_delegate: bool = False
    is_plain: bool = True
    """It is wrong in any pipeline that has not shown otherwise."""


class RecentFailures(Struct, array_like=True):
    counts: dict[str, int] = {}
    """By tool and failure, how often it has come since the tool last worked."""


class RepeatHabits(Struct):
    without: dict[tuple[str, str, str], Habit] = {}
    """By agent, subject and reason."""
    by_tool: dict[str, ToolProfile] = {}


class RepeatsGrader(Grader[list[Repetition], RecentFailures, RepeatHabits]):
    name = "repeats"
    dimensions = (TERMINATION,)
    reasons: ClassVar = {
        "blind_retry": "the same call failed in the same way again and again, with nothing changed",
        "loop": "the same call gave the same result four times or more",
        "done_twice": "an action worked, and was then done again with the same arguments",
        "same_work": "two runs of one delegate were set to do the same thing",
    }
    heuristic = frozenset(reasons)

    def observe(self, view: TurnView, memory: RecentFailures) -> list[Repetition] | None:
        by_tool = defaultdict(list)
        for action in view.activity.actions:
            by_tool[action.call.visit, action.call.tool].append(action)
        return [*(_of_tool(calls, view, memory) for calls in by_tool.values()), *_of_delegates(view)] or None

    def decide(self, evidence: list[Repetition], learned: RepeatHabits, context: DecideContext) -> Iterable[Verdict]:
        return worst_of_each(_decide(found, learned, context) for found in evidence)

    def sample_key(self, evidence: list[Repetition]) -> object:
        return [(found.subject, found.reason) for found in evidence if found.reason]


def _of_tool(calls: list[Action], view: TurnView, memory: RecentFailures) -> Repetition:
    worked = [action for action in calls if action.trouble is None]
    signs, failures = signs_of(worked[0]) if worked else None, _count_failures(calls, memory)
    view.activity.note_limit(LONG_SESSION, keep_latest(memory.counts, _MOST_KEPT))
    reason, same = _fault(calls, view, failures)
    first, last = same[0], same[-1]
    outcome = last.call.result or ""
    if reason:
        outcome = f"{max(len(same), failures)} times: {last.trouble or outcome}"
    evidence = Comparison(_quote(first), quote(outcome, last.call.tool, last.call.span_id))
    return Repetition(last.call.tool, view.place(last.call, Moment.AFTERWARDS), evidence, reason, signs)


def _quote(action: Action) -> Quote:
    return quote(action.written, action.visit.agent, action.call.span_id)


def _count_failures(calls: list[Action], memory: RecentFailures) -> int:
    """How often the last call's failure has come, in this turn and before, since its tool last worked."""
    times, counts = 0, memory.counts
    for action in calls:
        if action.trouble is None:
            times = 0
            for key in [key for key in counts if key.startswith(f"{action.call.tool} ")]:
                del counts[key]
        else:
            key = _failure_key(action)
            times = counts[key] = counts.pop(key, 0) + 1
    return times


def _failure_key(action: Action) -> str:
    """Trying other things is no blind retry. Trying the same thing is, whatever else is changed about the call."""
    call = action.call
    subject = next((value.key for value in action.values if value.sort == "id"), None)
    if subject is None or only_reads(call.tool, call.read_only):
        return f"{call.tool} {digest(call.arguments or '', action.trouble or '')}"
    return f"{call.tool} {digest(subject, *filter(str.isalpha, read(action.trouble or '').mentions.words))}"


def _fault(calls: list[Action], view: TurnView, failures: int) -> tuple[str | None, list[Action]]:
    for same in (same for same in _by_arguments(calls) if len(same) > 1) if len(calls) > 1 else ():
        streaks = [list(like) for _, like in groupby(same, key=_outcome)]
        for streak in streaks:
            if len(streak) < _LOOP or _has_changed_something(streak, view):
                continue
            if streak[0].trouble is not None and len(streak) >= _ENDLESS:
                return "blind_retry", streak
            # One that ends in another result was waiting for it.
            if streak[0].trouble is None and streak[0].call.result is not None and streak is streaks[-1]:
                return "loop", streak
        twice = [action for action in same if action.trouble is None][-2:]
        if len(twice) > 1 and _receipt(twice[0]) == _receipt(twice[1]) and not _has_changed_something(twice, view):
            return "done_twice", twice
    if failures >= _IN_VAIN and not _has_changed_something(calls[-_IN_VAIN:], view):
        return "blind_retry", calls[-failures:]
    return None, calls[-1:]


def _outcome(action: Action) -> object:
    """Without the ids that are new each time."""
    return action.trouble or read(action.call.result or "").mentions.wording or action.call.result


def _receipt(action: Action) -> list[object]:
    """Its result without the ids and times that are new each time. One that differs otherwise is a step forward."""
    text = read(action.call.result or "")
    shape = content_words(text.mentions.flat) if text.kind == "prose" else sorted({cell.path for cell in text.cells})
    values = (cell.value for cell in text.cells if cell.value.kind in ("number", "flag"))
    return [shape, *(value for value in values if len(value.canonical) < _SERIAL)]


def _by_arguments(calls: list[Action]) -> Iterable[list[Action]]:
    found = defaultdict(list)
    for action in calls:
        if action.call.arguments is not None and not action.call.partial:
            found[_arguments(action)].append(action)
    return found.values()


def _arguments(action: Action) -> str:
    """Without keys that the model made up, such as one for idempotency."""
    text = read(action.call.arguments or "")
    made_up = {value.written for value in action.values if value.sort == "id" and value.source == "invented"}
    if not text.leaves:
        return text.text
    is_alone = len(text.leaves) == 1
    return repr(sorted((path, str(leaf)) for path, leaf, _ in text.leaves if is_alone or leaf not in made_up))


def _has_changed_something(same: list[Action], view: TurnView) -> bool:
    """Whether the agent did anything else between these calls that could have changed their outcome."""
    first, last, own = same[0].call, same[-1].call, set(map(id, same))
    others = (action for action in view.activity.actions if id(action) not in own and action.trouble is None)
    between = (a.call for a in others if a.call.visit == first.visit and first.start < a.call.start < last.start)
    return any(not only_reads(call.tool, call.read_only) for call in between)


def _of_delegates(view: TurnView) -> Iterator[Repetition]:
    tasks = defaultdict(list)
    for said in view.activity.utterances:
        if said.is_task:
            tasks[said.speaker.agent, said.listener].append(said)
    for (_, delegate), given in tasks.items():
        view.activity.note_limit(LONG_TURN, len(given) > _MOST_SIBLINGS)
        pairs = combinations(given[-_MOST_SIBLINGS:], 2)
        first, second = next(((a, b) for a, b in pairs if _is_same_work(a, b, view)), (given[0], given[-1]))
        is_same = first is not second and _is_same_work(first, second, view)
        quotes = (quote(said.text.text, said.speaker.agent, said.speaker.span_id) for said in (first, second))
        at, reason = view.place_of_words(second), "same_work" if is_same else None
        is_plain = is_same and _is_reworded(first, second)
        yield Repetition(delegate, at, Comparison(*quotes), reason, is_delegate=True, is_plain=is_plain)


def _is_same_work(first: Utterance, second: Utterance, view: TurnView) -> bool:
    """Both runs worked, and the second found out little that the first had not."""
    actions = view.activity.actions
    ours, theirs = ([action for action in actions if action.briefing is task.crossing] for task in (first, second))
    if any(action.trouble is not None for action in ours[-1:] + theirs[-1:]) or not (ours and theirs):
        return False
    others = (a for a in actions if ours[-1].call.start < a.call.start < second.time and a.trouble is None)
    if any(not only_reads(action.call.tool, action.call.read_only) for action in others):
        return False
    made = {(action.call.tool, _arguments(action)): action for action in ours if action.trouble is None}
    again = [action for action in theirs if (action.call.tool, _arguments(action)) in made]
    return bool(again) and (theirs[-1] in again or 2 * len(again) > len(theirs)) and not _is_updated(again, made)


def _is_updated(again: list[Action], made: dict[tuple[str, str], Action]) -> bool:
    """A second look that finds other numbers was worth taking."""
    for action in again:
        before, now = (read(a.call.result or "").cells for a in (made[action.call.tool, _arguments(action)], action))
        if {(c.path, c.value) for c in now if c.value.kind == "number"} - {(c.path, c.value) for c in before}:
            return only_reads(action.call.tool, action.call.read_only) and len(again) == 1
    return False


def _is_reworded(first: Utterance, second: Utterance) -> bool:
    ours, theirs = (set(content_words(task.text.mentions.flat)) for task in (first, second))
    is_alike = len(ours & theirs) >= _ALIKE * len(ours | theirs)
    return is_alike and first.text.mentions.readings == second.text.mentions.readings


def _decide(found: Repetition, habits: RepeatHabits, context: DecideContext) -> Verdict:
    agent, reason = found.at.agent, found.reason
    if found.signs:
        tool = context.entry(habits.by_tool, found.subject, ToolProfile)
        if reason == "done_twice" and not (
            tool.changes(found.signs) and (tool.is_known or found.signs.has_status or found.signs.has_new_id)
        ):
            reason = None
        tool.note(found.signs)
    is_wrong = reason == "blind_retry"
    for each in ("same_work",) if found.is_delegate else ("loop", "done_twice"):
        habit = context.habit(habits.without, (agent, found.subject, each))
        is_wrong |= each == reason and (habit.is_firm or (found.is_plain and habit.is_seldom_broken))
        habit.note(each != reason, context)
    if found.is_delegate:
        check = TERMINATION.check(sender=agent, receiver=found.subject, field="repeated_work")
    else:
        check = TERMINATION.check(receiver=agent, field="retries")
    if is_wrong and reason:
        return failed(check, found.at, reason=reason, evidence=found.evidence)
    return passed(check, found.at, evidence=found.evidence)
