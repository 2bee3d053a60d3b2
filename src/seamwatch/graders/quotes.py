"""State, in what the user is told: did a sum that an agent quoted hold up when a tool acted on it?"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from seamwatch.facts.arithmetic import cents
from seamwatch.facts.language import names_a_charge, only_reads
from seamwatch.facts.text import read
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.fact import USER
from seamwatch.model.verdict import Verdict
from seamwatch.sessions.account import Action

FIELD = "quoted_amount"
_MOST_QUOTES = 100
_LONGEST_LEAD = 100
_FARTHEST = 10
"""An amount that is this many times another is about something else."""

Fate = Literal["held", "refuted", "charged_otherwise"]


class Memory(Struct):
    quoted: dict[int, str] = {}
    """By amount in cents, the agent that told it to the user."""
    awaiting: list[int] = []
    """The amounts of the last quote that an agent worked out itself."""


class Trial(Struct, array_like=True):
    agent: str
    tool: str
    span_id: str
    position: float
    fate: Fate


class Tools(Struct):
    leads: dict[str, int] = {}
    """Above 0 for a tool that often charges just what was quoted. One that adds tax never does."""


def observe(scene: Scene) -> list[Trial] | None:
    trials = []
    with scene.memory("quotes", Memory) as memory:
        for action in scene.account.actions if memory.quoted else ():
            call = action.call
            if not only_reads(call.tool) and (found := _refusal(action, memory) or _charge(action, memory, scene)):
                agent = memory.quoted.get(found[0], action.visit.agent)
                trials.append(Trial(agent, call.tool, call.span_id, scene.position(call.start) - 0.1, found[1]))
        _note_quotes(scene, memory)
    return trials or None


def _note_quotes(scene: Scene, memory: Memory) -> None:
    for said in scene.account.utterances:
        claims = [claim for claim in said.claims if said.listener == USER and claim.sort == "money"]
        if claims:
            # A bare result is a calculator's, and only as good as the sum that it was given.
            looked_up = {fact.value.canonical for fact in scene.lineage.facts if fact.path != "result"}
            own = (claim for claim in claims if claim.source not in (USER, "context") and claim.key not in looked_up)
            memory.awaiting = [amount for claim in own if (amount := cents(claim.key))]
            memory.quoted |= {amount: said.speaker.agent for claim in claims if (amount := cents(claim.key))}
    memory.quoted = dict(list(memory.quoted.items())[-_MOST_QUOTES:])


def _refusal(action: Action, memory: Memory) -> tuple[int, Fate] | None:
    """The tool refuses the call, and names a quoted amount beside another of about its size."""
    tokens = read(action.trouble or "").mentions.tokens
    named = [amount for token in tokens if token.kind == "number" and (amount := cents(token.readings[0]))]
    others = [amount for amount in named if amount not in memory.quoted]
    for amount in named:
        if amount in memory.quoted and any(1 / _FARTHEST < other / amount < _FARTHEST for other in others):
            return amount, "refuted"
    return None


def _charge(action: Action, memory: Memory, scene: Scene) -> tuple[int, Fate] | None:
    """The tool works, and its result has a charge that is new to the session."""
    call = action.call
    if action.trouble is not None or call.partial:
        return None
    given = [cents(argument.key) for argument in action.arguments if argument.value.kind == "number"]
    if held := next((amount for amount in given if amount in memory.quoted), None):
        return held, "held"
    facts = [fact for fact in scene.lineage.facts if fact.value.kind == "number" and fact.path != "result"]
    known = {*given, *(cents(fact.value.canonical) for fact in facts if fact.span_id != call.span_id)}
    charges = [cents(f.value.canonical) for f in facts if f.span_id == call.span_id and names_a_charge(f.name)]
    new = [amount for amount in charges if amount and amount not in known]
    if held := next((amount for amount in new if amount in memory.quoted), None):
        return held, "held"
    if scene.account.provenance.news_since(scene.lineage.turns - 1, ("date", "number", "duration")):
        return None  # the quote was for something else
    # A price for each may have been quoted, and that for all charged.
    if new and memory.awaiting and all(amount % quote for amount in new for quote in memory.awaiting):
        return memory.awaiting[-1], "charged_otherwise"
    return None


def decide(trials: list[Trial], tools: Tools, bench: Bench) -> Iterator[Verdict]:
    for trial in trials:
        lead, where = bench.entry(tools.leads, trial.tool, int), (trial.agent, trial.span_id, trial.position)
        if trial.fate == "held":
            yield Verdict("state", None, trial.agent, FIELD, "pass", None, *where)
        elif trial.fate == "refuted" or lead > 0:
            yield Verdict("state", None, trial.agent, FIELD, "fail", trial.fate, *where)
        if trial.fate != "refuted" and trial.tool in tools.leads and lead < _LONGEST_LEAD:
            tools.leads[trial.tool] = max(-_LONGEST_LEAD, lead + (3 if trial.fate == "held" else -1))


def _gist(trials: list[Trial]) -> object:
    return [(trial.tool, trial.fate) for trial in trials if trial.fate != "held"]


GRADER = Grader("quotes", list[Trial], Tools, observe, decide, _gist)
