"""Termination, in how a run goes: did it go round in circles, or stop without an answer?"""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct

from seamwatch.contracts.habits import Habit
from seamwatch.facts.extract import is_identifier
from seamwatch.facts.language import only_reads
from seamwatch.facts.text import read
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.stored import digest
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.sessions.account import Action

RETRIES, REPEATS, ANSWER = "retries", "repeated_handoffs", "answer"
_TOO_MANY = 3
_ALIKE = 0.95
_NEW_WORDS = 4
"""A message with no more new words than this, and no new value, says the same again."""
_MOST_KEPT = 32


class Finding(Struct, array_like=True):
    field: str
    sender: str | None
    agent: str
    span_id: str
    position: float
    outcome: Outcome
    reason: str | None = None
    last_step: str = ""
    """For an ending, the tool that was called last, if any. Some runs are meant to end on one."""
    went_on_after: list[str] = []
    """And the steps after which the agent did not stop, in the whole session."""


class Memory(Struct):
    failures: dict[str, int] = {}
    """By tool and failure, how often it has come since the tool last worked."""
    went_on_after: dict[str, list[str]] = {}
    ending: Finding | None = None


class Endings(Struct):
    by_last_step: dict[tuple[str, str], Habit] = {}


def observe(scene: Scene) -> list[Finding] | None:
    with scene.memory("progress", Memory) as memory:
        memory.ending = _ending(scene, memory) or memory.ending
        return [*_retries(scene, memory.failures), *_bounces(scene)] or None


def conclude(scene: Scene) -> list[Finding] | None:
    """Until now, another trace might have carried on."""
    with scene.memory("progress", Memory) as memory:
        return [memory.ending] if memory.ending else None


def _retries(scene: Scene, failures: dict[str, int]) -> list[Finding]:
    """The same failure again and again, which the turn's last attempt still had."""
    last: dict[tuple[str, str], tuple[Action, int]] = {}
    for action in scene.account.actions:
        tool, key = action.call.tool, _failure_key(action)
        if key:
            failures[key] = failures.pop(key, 0) + 1
        else:
            for known in [known for known in failures if known.startswith(f"{tool} ")]:
                del failures[known]
        last[action.visit.agent, tool] = action, failures.get(key, 0)
    for key in list(failures)[:-_MOST_KEPT]:
        del failures[key]
    findings: dict[str, Finding] = {}
    for (agent, _), (action, times) in last.items():
        where = (RETRIES, None, agent, action.call.span_id, scene.position(action.call.start) + 0.15)
        if times >= _TOO_MANY:
            findings[agent] = Finding(*where, "fail", "blind_retry")
        findings.setdefault(agent, Finding(*where, "pass"))
    return list(findings.values())


def _failure_key(action: Action) -> str:
    """Trying other things is no blind retry. Trying the same thing is, whatever else is changed about the call."""
    if action.trouble is None:
        return ""
    call = action.call
    subject = next((a.key for a in action.arguments if is_identifier(a.path, a.value)), None)
    if subject is None or only_reads(call.tool):
        return f"{call.tool} {digest(call.arguments or action.trouble)}"
    words = (word for word in read(action.trouble).mentions.words if word.isalpha())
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


def _bounces(scene: Scene) -> list[Finding]:
    said = {id(u.crossing.handoff): u.text.mentions for u in scene.account.utterances if u.crossing}
    worked = {id(action.call) for action in scene.account.actions if action.trouble is None}
    crossings = {id(crossing.handoff): crossing for crossing in scene.crossings}
    rallies: dict[tuple[str, str], _Rally] = {}
    findings: dict[tuple[str, str], Finding] = {}
    done = set()
    for step in scene.turn.observations:
        if isinstance(step, ToolCall) and id(step) in worked:
            if (work := (step.tool, step.arguments, step.result)) not in done or step.result is None:
                rallies.clear()
            done.add(work)
        elif isinstance(step, Handoff) and (crossing := crossings[id(step)]).messages is not None:
            edge, text = (step.sender, step.receiver), said.get(id(step))
            rally = _hit(rallies, edge, set(text.words if text else ()), text.readings if text else set())
            if step.kind != "return":
                where = (REPEATS, *edge, step.sender_visit, crossing.position + 0.3)
                findings.setdefault(edge, Finding(*where, "pass"))
                if rally.is_stuck(rallies.get(edge[::-1])) and findings[edge].outcome == "pass":
                    findings[edge] = Finding(*where, "fail", "bouncing")
    return list(findings.values())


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


def _ending(scene: Scene, memory: Memory) -> Finding | None:
    """How the turn ended, should it be the session's last."""
    visit = max((v for v in scene.turn.all(Visit) if not v.caller), key=lambda v: v.end, default=None)
    if not visit:
        return None
    calls = [call for call in scene.turn.all(ModelCall) if call.visit == visit.span_id]
    tools = [call for call in scene.turn.all(ToolCall) if call.visit == visit.span_id]
    where = (ANSWER, None, visit.agent, visit.span_id, scene.position(visit.end) + 0.3)
    if any(other.paused for other in scene.turn.all(Visit)):
        return Finding(*where, "pass")
    if visit.failure or not scene.turn.whole or not calls or calls[-1].outputs is None or calls[-1].partial:
        return Finding(*where, "pass") if visit.output else Finding(*where, "unknown", "ending_unseen")
    ends_on_call = any(message.kind == "call" for message in calls[-1].outputs)
    is_final_answer = bool(tools) and tools[-1].control and not visit.hands_to
    steps = ["", *(call.tool for call in tools)]
    if (visit.output or "").strip() and (is_final_answer or not ends_on_call):
        went_on = [*memory.went_on_after.pop(visit.agent, ()), *steps]
        memory.went_on_after = {visit.agent: list(dict.fromkeys(went_on))[-_MOST_KEPT:]}
        return Finding(*where, "pass", went_on_after=memory.went_on_after[visit.agent])
    earlier = memory.went_on_after.get(visit.agent, [])
    return Finding(*where, "fail", "unanswered", steps[-1] if ends_on_call else "", earlier)


def decide(findings: list[Finding], endings: Endings, bench: Bench) -> Iterator[Verdict]:
    enough = bench.rules.learning.sessions
    for found in findings:
        is_meant = False
        if found.reason == "unanswered":
            habit = bench.habit(endings.by_last_step, (found.agent, found.last_step))
            is_meant = not habit.is_firm
            habit.note(False, enough)
        for step in found.went_on_after:
            bench.habit(endings.by_last_step, (found.agent, step)).note(True, enough)
        if not is_meant:
            where = (found.sender or found.agent, found.span_id, found.position)
            yield Verdict("termination", found.sender, found.agent, found.field, found.outcome, found.reason, *where)


def _gist(findings: list[Finding]) -> object:
    return [(found.agent, found.reason) for found in findings if found.outcome == "fail"]


GRADER = Grader("progress", list[Finding], Endings, observe, decide, _gist, conclude)
