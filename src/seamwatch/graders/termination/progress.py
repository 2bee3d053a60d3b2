"""Progress: did agents pass the same message back and forth, or stop where they normally go on?

lead asks booking "Send it to the depot" three times, and is asked "Which depot?" each time    fail: bouncing
front calls send_parcel and the session ends, although it always answers after that call       fail: unanswered
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import ClassVar

from msgspec import Struct, convert

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Habit
from seamwatch.grading.verdicts import Moment, failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import TERMINATION
from seamwatch.model.fact import USER
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Comparison, Quote, Verdict

_TOO_MANY = 3
_ALIKE = 0.95
_NEW_WORDS = 4
"""A message with no more new words than this, and no new value, says the same again."""
_MOST_KEPT = 32


class ProgressFinding(Struct, array_like=True):
    verdict: Verdict
    last_tool: str = ""
    """The tool on whose call a session ended. Some runs are meant to end on one."""
    went_on_after: list[str] = []
    """The tools after which the agent did not stop, in the whole session."""


class LastEnding(Struct, array_like=True):
    went_on_after: dict[str, list[str]] = {}
    ending: ProgressFinding | None = None


class Endings(Struct):
    by_last_step: dict[tuple[str, str], Habit] = {}


class ProgressGrader(Grader[list[ProgressFinding], LastEnding, Endings]):
    name = "progress"
    version = 2
    dimensions = (TERMINATION,)
    reasons: ClassVar = {
        "bouncing": "the same message went back and forth with nothing done in between",
        "unanswered": "the session ended with no answer, at a point where this agent normally goes on",
        "ending_unseen": "how the session ended was not captured",
    }
    heuristic = frozenset({"bouncing", "unanswered"})

    def observe(self, view: TurnView, memory: LastEnding) -> list[ProgressFinding] | None:
        memory.ending = _ending(view, memory) or memory.ending
        return [ProgressFinding(verdict) for verdict in _repeats(view)] or None

    def conclude(self, view: TurnView, memory: LastEnding) -> list[ProgressFinding] | None:
        """Until now, another trace might have carried on."""
        return [memory.ending] if memory.ending else None

    def decide(self, evidence: list[ProgressFinding], learned: Endings, context: DecideContext) -> Iterable[Verdict]:
        for found in evidence:
            agent, is_meant = found.verdict.agent, False
            if found.last_tool:
                habit = context.habit(learned.by_last_step, (agent, found.last_tool))
                is_meant = not habit.is_firm
                habit.note(False, context)
            for tool in found.went_on_after:
                context.habit(learned.by_last_step, (agent, tool)).note(True, context)
            if not is_meant:
                yield found.verdict

    def sample_key(self, evidence: list[ProgressFinding]) -> object:
        return [(found.verdict.agent, found.verdict.reason) for found in evidence if found.verdict.outcome == "fail"]

    def migrate(self, version: int, stored: object) -> Endings:
        return convert(stored, Endings)


@dataclass
class _Rally:
    """The like messages on one edge since anybody last got anywhere."""

    words: set[str]
    values: set[str]
    times: int = 1
    verbatim: int = 1
    is_answered: bool = False

    def is_like(self, words: set[str], values: set[str]) -> bool:
        """With the same values, or with none and mostly the same words."""
        return values == self.values and (bool(values) or len(words & self.words) >= _ALIKE * len(self.words))

    def is_stuck(self, back: "_Rally | None") -> bool:
        return self.verbatim > _TOO_MANY or (self.times >= _TOO_MANY and back is not None and back.verbatim > 1)


def _repeats(view: TurnView) -> Iterator[Verdict]:
    """A verdict for each edge: on its first handoff, or on the first that shows it to be stuck."""
    readable = [crossing for crossing in view.crossings if crossing.messages is not None]
    firsts = {_edge(crossing): crossing for crossing in reversed(readable) if crossing.handoff.kind != "return"}
    stuck = _stuck(view) if max(Counter(map(_edge, readable)).values(), default=0) >= _TOO_MANY else {}
    for (sender, receiver), first in firsts.items():
        check = TERMINATION.check(sender=sender, receiver=receiver, field="repeated_handoffs")
        last = stuck.get((sender, receiver)) or next(c for c in reversed(readable) if _edge(c) == _edge(first))
        evidence = Comparison(_newest(first), _newest(last))
        if (sender, receiver) in stuck:
            yield failed(check, view.place_of(last, Moment.AFTERWARDS), reason="bouncing", evidence=evidence)
        else:
            yield passed(check, view.place_of(first, Moment.AFTERWARDS), evidence=evidence)


def _edge(crossing: Crossing) -> tuple[str, str]:
    return crossing.handoff.sender, crossing.handoff.receiver


def _newest(crossing: Crossing) -> Quote:
    return quote((crossing.messages or [""])[-1], crossing.handoff.sender, crossing.span_id)


def _stuck(view: TurnView) -> dict[tuple[str, str], Crossing]:
    said = {u.crossing.position: u.text.mentions for u in view.activity.utterances if u.crossing}
    worked = {id(action.call) for action in view.activity.actions if action.trouble is None}
    crossings = iter(view.crossings)
    rallies: dict[tuple[str, str], _Rally] = {}
    stuck: dict[tuple[str, str], Crossing] = {}
    done = set()
    for step in view.turn.observations:
        if isinstance(step, ToolCall) and id(step) in worked:
            if (work := (step.tool, step.arguments, step.result)) not in done or step.result is None:
                rallies.clear()
            done.add(work)
        elif isinstance(step, Handoff) and (crossing := next(crossings)).messages is not None:
            edge, text = (step.sender, step.receiver), said.get(crossing.position)
            rally = _hit(rallies, edge, set(text.words if text else ()), text.readings if text else set())
            if step.kind != "return" and rally.is_stuck(rallies.get(edge[::-1])):
                stuck.setdefault(edge, crossing)
    return stuck


def _hit(rallies: dict[tuple[str, str], _Rally], edge: tuple[str, str], words: set[str], values: set[str]) -> _Rally:
    rally = rallies.get(edge)
    if rally and rally.is_like(words, values):
        # The same task given to several runs at once is a vote.
        rally.times += rally.is_answered
        rally.verbatim += rally.is_answered and len(words - rally.words) <= min(_NEW_WORDS, len(words) // 4)
        rally.is_answered = False
    else:
        rally = rallies[edge] = _Rally(words, values)
    for (_, receiver), other in rallies.items():
        other.is_answered |= receiver == edge[0]
    return rally


def _ending(view: TurnView, memory: LastEnding) -> ProgressFinding | None:
    """How the turn ended, should it be the session's last. An empty answer is the results grader's."""
    visits = view.turn.all(Visit)
    if not (tops := [visit for visit in visits if not visit.caller]):
        return None
    visit = max(tops, key=attrgetter("end"))
    check, at = TERMINATION.check(receiver=visit.agent, field="answer"), view.place(visit, Moment.AFTERWARDS)
    request = quote(view.activity.request or "", USER, visit.span_id)
    answered = passed(check, at, evidence=Comparison(request, quote(visit.output or "", visit.agent, visit.span_id)))
    if any(map(attrgetter("paused"), visits)):
        return ProgressFinding(answered)
    calls = [call for call in view.turn.all(ModelCall) if call.visit == visit.span_id]
    if visit.failure or not view.turn.whole or not calls or calls[-1].outputs is None or calls[-1].partial:
        return ProgressFinding(answered if visit.output else unknown(check, at, reason="ending_unseen"))
    tools = [call for call in view.turn.all(ToolCall) if call.visit == visit.span_id]
    before, is_final_answer = memory.went_on_after.get(visit.agent, []), bool(tools) and tools[-1].control
    if (
        tools
        and "call" in [message.kind for message in calls[-1].outputs]
        and not (is_final_answer and visit.output and not visit.hands_to)
    ):
        last = quote(f"{tools[-1].tool}({tools[-1].arguments or ''})", visit.agent, tools[-1].span_id)
        return ProgressFinding(
            failed(check, at, reason="unanswered", evidence=Comparison(request, last)), tools[-1].tool, before
        )
    memory.went_on_after = {visit.agent: list(dict.fromkeys(before + [call.tool for call in tools]))[-_MOST_KEPT:]}
    verdict = answered if (visit.output or "").strip() else unknown(check, at, reason="ending_unseen")
    return ProgressFinding(verdict, "", memory.went_on_after[visit.agent])
