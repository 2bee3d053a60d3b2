"""Termination, in how a run goes: did it go round in circles, or stop without an answer?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import ClassVar

from msgspec import Struct, structs

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Habit
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action
from seamwatch.lineage.follow import Crossing
from seamwatch.model.dimension import TERMINATION
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.primitives.digest import digest
from seamwatch.text.english import only_reads
from seamwatch.text.parsed import read
from seamwatch.text.structures import is_identifier

RETRIES, REPEATS, ANSWER = "retries", "repeated_handoffs", "answer"
_TOO_MANY = 3
_ALIKE = 0.95
_NEW_WORDS = 4
"""A message with no more new words than this, and no new value, says the same again."""
_MOST_KEPT = 32


class Finding(Struct, array_like=True, omit_defaults=True):
    field: str
    sender: str | None
    agent: str
    span_id: str
    position: float
    outcome: Outcome = "pass"
    reason: str | None = None
    last_step: str = ""
    """For an ending, the tool that was called last, if any. Some runs are meant to end on one."""
    went_on_after: list[str] = []
    """And the steps after which the agent did not stop, in the whole session."""


class Memory(Struct, array_like=True):
    failures: dict[str, int] = {}
    """By tool and failure, how often it has come since the tool last worked."""
    went_on_after: dict[str, list[str]] = {}
    ending: Finding | None = None


class Endings(Struct):
    by_last_step: dict[tuple[str, str], Habit] = {}


def observe(view: TurnView, memory: Memory) -> list[Finding] | None:
    memory.ending = _ending(view, memory) or memory.ending
    findings = _retries(view, memory.failures) + _repeats(view)
    return findings or None


def conclude(view: TurnView, memory: Memory) -> list[Finding] | None:
    """Until now, another trace might have carried on."""
    ending = memory.ending
    return [ending] if ending else None


def _retries(view: TurnView, failures: dict[str, int]) -> list[Finding]:
    """The same failure again and again, which the turn's last attempt still had."""
    last: dict[tuple[str, str], tuple[ToolCall, int]] = {}
    for action in view.activity.actions:
        call, times = action.call, 0
        if action.trouble is not None:
            key = _failure_key(action, action.trouble)
            times = failures[key] = failures.pop(key, 0) + 1
        elif failures:
            for known in [known for known in failures if known.startswith(f"{call.tool} ")]:
                del failures[known]
        last[action.visit.agent, call.tool] = call, times
    for key in list(failures)[:-_MOST_KEPT]:
        del failures[key]
    findings: dict[str, Finding] = {}
    for (agent, _), (call, times) in last.items():
        if times >= _TOO_MANY or agent not in findings:
            found = findings[agent] = Finding(RETRIES, None, agent, call.span_id, view.position(call.start) + 0.15)
            if times >= _TOO_MANY:
                found.outcome, found.reason = "fail", "blind_retry"
    return list(findings.values())


def _failure_key(action: Action, trouble: str) -> str:
    """Trying other things is no blind retry. Trying the same thing is, whatever else is changed about the call."""
    call = action.call
    subject = next((a.key for a in action.arguments if is_identifier(a.path, a.value)), None)
    if subject is None or only_reads(call.tool):
        return f"{call.tool} {digest(call.arguments or trouble)}"
    words = (word for word in read(trouble).mentions.words if word.isalpha())
    return f"{call.tool} {digest(subject, *words)}"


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


def _repeats(view: TurnView) -> list[Finding]:
    """A finding for each edge: of its first handoff, or of the first that shows it to be stuck."""
    firsts: dict[tuple[str, str], Crossing] = {}
    times: dict[tuple[str, str], int] = {}
    for crossing in view.crossings:
        if crossing.messages is not None:
            edge = (crossing.handoff.sender, crossing.handoff.receiver)
            times[edge] = times.get(edge, 0) + 1
            if crossing.handoff.kind != "return":
                firsts.setdefault(edge, crossing)
    stuck = _stuck(view) if times and max(times.values()) >= _TOO_MANY else {}
    findings = []
    for edge, crossing in (firsts | stuck).items():
        findings.append(Finding(REPEATS, edge[0], edge[1], crossing.handoff.sender_visit, crossing.position + 0.3))
        if edge in stuck:
            findings[-1].outcome, findings[-1].reason = "fail", "bouncing"
    return findings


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


def _ending(view: TurnView, memory: Memory) -> Finding | None:
    """How the turn ended, should it be the session's last."""
    visits = view.turn.all(Visit)
    if not (tops := [visit for visit in visits if not visit.caller]):
        return None
    visit = max(tops, key=attrgetter("end"))
    found = Finding(ANSWER, None, visit.agent, visit.span_id, view.position(visit.end) + 0.3)
    if any(map(attrgetter("paused"), visits)):
        return found
    calls = [call for call in view.turn.all(ModelCall) if call.visit == visit.span_id]
    if visit.failure or not view.turn.whole or not calls or calls[-1].outputs is None or calls[-1].partial:
        return found if visit.output else structs.replace(found, outcome="unknown", reason="ending_unseen")
    tools = [call for call in view.turn.all(ToolCall) if call.visit == visit.span_id]
    ends_on_call = "call" in [message.kind for message in calls[-1].outputs]
    is_final_answer = bool(tools) and tools[-1].control and not visit.hands_to
    steps = ["", *[call.tool for call in tools]]
    found.went_on_after = memory.went_on_after.get(visit.agent, [])
    if (visit.output or "").strip() and (is_final_answer or not ends_on_call):
        found.went_on_after = list(dict.fromkeys(found.went_on_after + steps))[-_MOST_KEPT:]
        memory.went_on_after = {visit.agent: found.went_on_after}
        return found
    return structs.replace(found, outcome="fail", reason="unanswered", last_step=steps[-1] if ends_on_call else "")


def decide(findings: list[Finding], endings: Endings, context: DecideContext) -> Iterator[Verdict]:
    for found in findings:
        sender, agent, is_meant = found.sender, found.agent, False
        if found.reason == "unanswered":
            habit = context.habit(endings.by_last_step, (agent, found.last_step))
            is_meant = not habit.is_firm
            habit.note(False, context.enough)
        for step in found.went_on_after:
            context.habit(endings.by_last_step, (agent, step)).note(True, context.enough)
        if not is_meant:
            culprit, span_id, at = sender or agent, found.span_id, found.position
            yield Verdict("termination", sender, agent, found.field, found.outcome, found.reason, culprit, span_id, at)


def _sample_key(findings: list[Finding]) -> object:
    return [(found.agent, found.reason) for found in findings if found.outcome == "fail"]


class ProgressGrader(Grader[list[Finding], Memory, Endings]):
    name = "progress"
    dimensions = (TERMINATION,)
    reasons: ClassVar = {
        "blind_retry": "the same call failed in the same way three times or more, and never worked",
        "bouncing": "the same message went back and forth with nothing done in between",
        "unanswered": "the session ended with no answer, at a point where this agent normally goes on",
        "ending_unseen": "how the session ended was not captured",
    }

    def observe(self, view: TurnView, memory: Memory) -> list[Finding] | None:
        return observe(view, memory)

    def decide(self, evidence: list[Finding], learned: Endings, context: DecideContext) -> Iterable[Verdict]:
        return decide(evidence, learned, context)

    def sample_key(self, evidence: list[Finding]) -> object:
        return _sample_key(evidence)

    def conclude(self, view: TurnView, memory: Memory) -> list[Finding] | None:
        return conclude(view, memory)
