"""State, in what the user is told: did a sum that an agent quoted hold up when a tool acted on it?"""

from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Claim
from seamwatch.lineage.derivation import cents
from seamwatch.model.dimension import STATE
from seamwatch.model.fact import USER, Fact, Value
from seamwatch.model.verdict import Verdict
from seamwatch.text.english import names_a_charge, only_reads
from seamwatch.text.parsed import read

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


def observe(view: TurnView, memory: Memory) -> list[Trial] | None:
    trials = _trials(view, memory) if memory.quoted else []
    for said in view.activity.utterances:
        if said.listener == USER and (claims := [claim for claim in said.claims if claim.sort == "money"]):
            _note_quotes(claims, said.speaker.agent, memory, view)
    return trials or None


def _trials(view: TurnView, memory: Memory) -> list[Trial]:
    actions = [action for action in view.activity.actions if not only_reads(action.call.tool)]
    charges, trials = _new_charges(view) if actions else {}, []
    for action in actions:
        call = action.call
        if action.trouble is None:
            found = _charge(action, charges.get(call.span_id, []), memory, view)
        else:
            found = _refusal(action.trouble, memory)
        if found:
            agent = memory.quoted.get(found[0], action.visit.agent)
            trials.append(Trial(agent, call.tool, call.span_id, view.position(call.start) - 0.1, found[1]))
    return trials


def _note_quotes(claims: list[Claim], agent: str, memory: Memory, view: TurnView) -> None:
    own = [claim.key for claim in claims if claim.source not in (USER, "context")]
    looked_up = {fact.value.canonical for fact in _looked_up(set(own), view)}
    memory.awaiting = [amount for key in own if key not in looked_up and (amount := cents(key))]
    memory.quoted |= {amount: agent for claim in claims if (amount := cents(claim.key))}
    if len(memory.quoted) > _MOST_QUOTES:
        memory.quoted = dict(list(memory.quoted.items())[-_MOST_QUOTES:])


def _refusal(trouble: str, memory: Memory) -> tuple[int, Fate] | None:
    """The tool refuses the call, and names a quoted amount beside another of about its size."""
    tokens = read(trouble).mentions.tokens
    named = [amount for token in tokens if token.kind == "number" and (amount := cents(token.readings[0]))]
    others = [amount for amount in named if amount not in memory.quoted]
    for amount in named:
        if amount in memory.quoted and any(1 / _FARTHEST < other / amount < _FARTHEST for other in others):
            return amount, "refuted"
    return None


def _looked_up(values: set[str], view: TurnView) -> list[Fact]:
    facts = view.lineage.facts if values else ()
    return [fact for fact in facts if fact.value.canonical in values and fact.path != _BARE]


def _new_charges(view: TurnView) -> dict[str, list[int]]:
    """By call of this turn, the charges in its result that nothing else in the session has."""
    facts = view.facts_since(view.lineage.turns)
    charges = [fact for fact in facts if fact.value.kind == "number" and names_a_charge(fact.name)]
    finders: dict[Value, set[str]] = {}
    for fact in _looked_up({charge.value.canonical for charge in charges}, view):
        finders.setdefault(fact.value, set()).add(fact.span_id)
    by_call: dict[str, list[int]] = {}
    for charge in charges:
        if len(finders[charge.value]) == 1 and (amount := cents(charge.value.canonical)):
            by_call.setdefault(charge.span_id, []).append(amount)
    return by_call


def _charge(action: Action, charges: list[int], memory: Memory, view: TurnView) -> tuple[int, Fate] | None:
    """The tool works, and its result has a charge that is new to the session."""
    if action.call.partial:
        return None
    given = [cents(argument.key) for argument in action.arguments if argument.value.kind == "number"]
    new = [amount for amount in charges if amount not in given]
    if held := next((amount for amount in (*given, *new) if amount in memory.quoted), None):
        return held, "held"
    if not (new and memory.awaiting):
        return None
    if view.activity.provenance.news_since(view.lineage.turns - 1, ("date", "number", "duration")):
        return None  # the quote was for something else
    # A price for each may have been quoted, and that for all charged.
    if all(amount % quote for amount in new for quote in memory.awaiting):
        return memory.awaiting[-1], "charged_otherwise"
    return None


def decide(trials: list[Trial], tools: Tools, context: DecideContext) -> Iterator[Verdict]:
    for trial in trials:
        lead, where = context.entry(tools.leads, trial.tool, int), (trial.agent, trial.span_id, trial.position)
        if trial.fate == "held":
            yield Verdict("state", None, trial.agent, FIELD, "pass", None, *where)
        elif trial.fate == "refuted" or lead > 0:
            yield Verdict("state", None, trial.agent, FIELD, "fail", trial.fate, *where)
        if trial.fate != "refuted" and trial.tool in tools.leads and lead < _LONGEST_LEAD:
            tools.leads[trial.tool] = max(-_LONGEST_LEAD, lead + (3 if trial.fate == "held" else -1))


def _sample_key(trials: list[Trial]) -> object:
    return [(trial.tool, trial.fate) for trial in trials if trial.fate != "held"]


class QuotedAmountsGrader(Grader[list[Trial], Memory, Tools]):
    name = "quotes"
    dimensions = (STATE,)
    reasons: ClassVar = {
        "refuted": "the user was quoted an amount that the tool then refused as wrong",
        "charged_otherwise": "the user was quoted one amount, and the tool then charged another",
    }

    def observe(self, view: TurnView, memory: Memory) -> list[Trial] | None:
        return observe(view, memory)

    def decide(self, evidence: list[Trial], learned: Tools, context: DecideContext) -> Iterable[Verdict]:
        return decide(evidence, learned, context)

    def sample_key(self, evidence: list[Trial]) -> object:
        return _sample_key(evidence)
