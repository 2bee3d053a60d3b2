"""State, in what the user is told: did a sum that an agent quoted hold up when a tool acted on it?"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from seamwatch.facts.arithmetic import cents
from seamwatch.facts.language import names_a_charge, only_reads
from seamwatch.facts.text import read
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.fact import USER
from seamwatch.model.lazy import lazy
from seamwatch.model.verdict import Verdict
from seamwatch.sessions.account import Action, Claim

FIELD = "quoted_amount"
_BARE = "result"
"""The path of a result with no fields. It is a calculator's, and only as good as the sum that it was given."""
_MOST_QUOTES = 100
_LONGEST_LEAD = 100
_FARTHEST = 10
"""An amount that is this many times another is about something else."""

Fate = Literal["held", "refuted", "charged_otherwise"]


class Memory(Struct, array_like=True):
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
    memory, trials = scene.recall("quotes", Memory), []
    if memory.quoted:
        ledger = _Ledger(scene)
        for action in scene.account.actions:
            call = action.call
            if only_reads(call.tool):
                continue
            if found := _charge(action, memory, ledger) if action.trouble is None else _refusal(action.trouble, memory):
                agent = memory.quoted.get(found[0], action.visit.agent)
                trials.append(Trial(agent, call.tool, call.span_id, scene.position(call.start) - 0.1, found[1]))
    for said in scene.account.utterances:
        if said.listener == USER and (claims := [claim for claim in said.claims if claim.sort == "money"]):
            _note_quotes(claims, said.speaker.agent, memory, scene)
    return trials or None


def _note_quotes(claims: list[Claim], agent: str, memory: Memory, scene: Scene) -> None:
    own = dict.fromkeys(claim.key for claim in reversed(claims) if claim.source not in (USER, "context"))
    for fact in reversed(scene.lineage.facts):
        if not own:
            break
        if fact.path != _BARE:
            own.pop(fact.value.canonical, None)
    memory.awaiting = [amount for key in reversed(own) if (amount := cents(key))]
    memory.quoted |= {amount: agent for claim in claims if (amount := cents(claim.key))}
    if len(memory.quoted) > _MOST_QUOTES:
        memory.quoted = dict(list(memory.quoted.items())[-_MOST_QUOTES:])
    scene.keep("quotes", memory)


def _refusal(trouble: str, memory: Memory) -> tuple[int, Fate] | None:
    """The tool refuses the call, and names a quoted amount beside another of about its size."""
    tokens = read(trouble).mentions.tokens
    named = [amount for token in tokens if token.kind == "number" and (amount := cents(token.readings[0]))]
    others = [amount for amount in named if amount not in memory.quoted]
    for amount in named:
        if amount in memory.quoted and any(1 / _FARTHEST < other / amount < _FARTHEST for other in others):
            return amount, "refuted"
    return None


class _Ledger:
    """The amounts that tools returned, by the span of the call."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    @lazy
    def charges(self) -> dict[str, list[int]]:
        """In this turn."""
        found: dict[str, list[int]] = {}
        for fact in self.scene.facts_since(self.scene.lineage.turns):
            if fact.value.kind == "number" and names_a_charge(fact.name) and (amount := cents(fact.value.canonical)):
                found.setdefault(fact.span_id, []).append(amount)
        return found

    @lazy
    def finders(self) -> dict[int | None, set[str]]:
        """By amount, in the whole session."""
        found: dict[int | None, set[str]] = {}
        for fact in self.scene.lineage.facts:
            if fact.value.kind == "number" and fact.path != _BARE:
                found.setdefault(cents(fact.value.canonical), set()).add(fact.span_id)
        return found


def _charge(action: Action, memory: Memory, ledger: _Ledger) -> tuple[int, Fate] | None:
    """The tool works, and its result has a charge that is new to the session."""
    call, scene = action.call, ledger.scene
    if call.partial:
        return None
    given = [cents(argument.key) for argument in action.arguments if argument.value.kind == "number"]
    if held := next((amount for amount in given if amount in memory.quoted), None):
        return held, "held"
    charges = ledger.charges.get(call.span_id, ())
    if not (new := [amount for amount in charges if amount not in given and len(ledger.finders[amount]) == 1]):
        return None
    if held := next((amount for amount in new if amount in memory.quoted), None):
        return held, "held"
    if scene.account.provenance.news_since(scene.lineage.turns - 1, ("date", "number", "duration")):
        return None  # the quote was for something else
    # A price for each may have been quoted, and that for all charged.
    if memory.awaiting and all(amount % quote for amount in new for quote in memory.awaiting):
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
