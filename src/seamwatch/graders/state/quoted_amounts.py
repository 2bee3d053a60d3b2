"""Quoted amounts: did a sum that an agent told the user hold up when a tool acted on it?

the agent says "It is $255 in all"
pay answers "Error: the total is 305, but 255 was paid"           fail: `quoted_amount`, refuted
swap, which normally charges what was quoted, charges 261         fail: `quoted_amount`, charged_otherwise
"""

from collections.abc import Iterator
from typing import ClassVar, Literal

from msgspec import Struct, convert

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.verdicts import Moment, Place, failed, passed
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Utterance
from seamwatch.lineage.quotes import quote, quote_value
from seamwatch.model.dimension import STATE
from seamwatch.model.fact import USER, Fact, Value
from seamwatch.model.limits import LONG_SESSION
from seamwatch.model.verdict import Comparison, Quote, Verdict
from seamwatch.primitives.bounded import keep_latest
from seamwatch.text.english import names_a_charge, only_reads
from seamwatch.text.parsed import read

FIELD = "quoted_amount"
_BARE = "result"
"""The path of a result with no fields. It is a calculator's, and only as good as the sum that it was given."""
_MOST_QUOTES = 100
_LONGEST_LEAD = 100
_LARGEST = 1e13
_FARTHEST = 10
"""An amount that is this many times another is about something else."""

QuoteFate = Literal["held", "refuted", "charged_otherwise"]


class QuotedAmounts(Struct, array_like=True):
    quoted: dict[int, Quote] = {}
    """By amount in cents, the words in which the user was told it."""
    awaiting: list[int] = []
    """The amounts of the last quote that an agent worked out itself."""


class Charge(Struct, array_like=True):
    tool: str
    at: Place
    fate: QuoteFate
    evidence: Comparison


class ChargingTools(Struct):
    leads: dict[str, int] = {}
    """Above 0 for a tool that often charges just what was quoted. One that adds tax never does."""


class QuotedAmountsGrader(Grader[list[Charge], QuotedAmounts, ChargingTools]):
    name = "quotes"
    version = 2
    dimensions = (STATE,)
    reasons: ClassVar = {
        "refuted": "the user was quoted an amount that the tool then refused as wrong",
        "charged_otherwise": "the user was quoted one amount, and the tool then charged another",
    }
    heuristic = frozenset({"charged_otherwise"})

    def observe(self, view: TurnView, memory: QuotedAmounts) -> list[Charge] | None:
        charges = _charges(view, memory) if memory.quoted else []
        for said in view.activity.utterances:
            if said.listener == USER:
                _note_quotes(said, memory, view)
        return charges or None

    def decide(self, evidence: list[Charge], learned: ChargingTools, context: DecideContext) -> Iterator[Verdict]:
        for charge in evidence:
            lead = context.entry(learned.leads, charge.tool, int)
            check = STATE.check(receiver=charge.at.agent, field=FIELD)
            if charge.fate == "held":
                yield passed(check, charge.at, evidence=charge.evidence)
            elif charge.fate == "refuted" or lead > 0:
                yield failed(check, charge.at, reason=charge.fate, evidence=charge.evidence)
            if charge.fate != "refuted" and charge.tool in learned.leads and lead < _LONGEST_LEAD:
                learned.leads[charge.tool] = max(-_LONGEST_LEAD, lead + (3 if charge.fate == "held" else -1))

    def sample_key(self, evidence: list[Charge]) -> object:
        return [(charge.tool, charge.fate) for charge in evidence if charge.fate != "held"]

    def migrate(self, version: int, stored: object) -> ChargingTools:
        return convert(stored, ChargingTools)


def _cents(reading: str) -> int | None:
    """Amounts are compared in hundredths, which are exact."""
    try:
        number = float(reading)
    except ValueError:
        return None
    return round(number * 100) if 0 < number < _LARGEST else None


def _charges(view: TurnView, memory: QuotedAmounts) -> list[Charge]:
    actions = [action for action in view.activity.actions if not only_reads(action.call.tool, action.call.read_only)]
    new, charges = _new_charges(view) if actions else {}, []
    for action in actions:
        call = action.call
        if action.trouble is None:
            found = _charge(action, new.get(call.span_id, []), memory, view)
        else:
            found = _refusal(action.trouble, memory)
        if found and (quoted := memory.quoted.get(found[0])):
            amount = f"{(new.get(call.span_id) or [found[0]])[0] / 100:g}"
            outcome = quote(action.trouble or call.result or "", call.tool, call.span_id, around=amount)
            at = Place(quoted.source, call.span_id, view.position(call.start, Moment.CHOOSING_A_TOOL))
            charges.append(Charge(call.tool, at, found[1], Comparison(quoted, outcome)))
    return charges


def _note_quotes(said: Utterance, memory: QuotedAmounts, view: TurnView) -> None:
    if not (
        sums := {amount: value for value in said.values if value.sort == "money" and (amount := _cents(value.key))}
    ):
        return
    own = {value.key: amount for amount, value in sums.items() if value.source not in (USER, "context")}
    looked_up = {fact.value.canonical for fact in _looked_up(set(own), view)}
    memory.awaiting = [amount for key, amount in own.items() if key not in looked_up]
    for amount, value in sums.items():
        memory.quoted[amount] = quote_value(said.text.text, value, said.speaker.agent, said.speaker.span_id)
    view.activity.note_limit(LONG_SESSION, keep_latest(memory.quoted, _MOST_QUOTES))


def _refusal(trouble: str, memory: QuotedAmounts) -> tuple[int, QuoteFate] | None:
    """The tool refuses the call, and names a quoted amount beside another of about its size."""
    tokens = read(trouble).mentions.tokens
    named = [amount for token in tokens if token.kind == "number" and (amount := _cents(token.readings[0]))]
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
        if len(finders[charge.value]) == 1 and (amount := _cents(charge.value.canonical)):
            by_call.setdefault(charge.span_id, []).append(amount)
    return by_call


def _charge(action: Action, charges: list[int], memory: QuotedAmounts, view: TurnView) -> tuple[int, QuoteFate] | None:
    """The tool works, and its result has a charge that is new to the session."""
    if action.call.partial:
        return None
    given = [_cents(value.key) for value in action.values if value.quantities]
    new = [amount for amount in charges if amount not in given]
    if held := next((amount for amount in (*given, *new) if amount in memory.quoted), None):
        return held, "held"
    # A tool that was used before the quote is what prices things.
    if not (new and memory.awaiting) or any(
        f.source == action.call.tool
        and f.turn < view.lineage.turns
        and names_a_charge(f.name)
        and _cents(f.value.canonical) in memory.quoted
        for f in view.lineage.facts
    ):
        return None
    news = (
        s.value for s in view.lineage.statements if s.speaker == USER and s.is_news and s.turn == view.lineage.turns
    )
    if any(value.sort in ("date", "count", "number", "duration") for value in news):
        return None  # the quote was for something else
    # A price for each may have been quoted, and that for all charged.
    if all(amount % quote for amount in new for quote in memory.awaiting):
        return memory.awaiting[-1], "charged_otherwise"
    return None
