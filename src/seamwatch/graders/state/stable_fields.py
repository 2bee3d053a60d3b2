"""Stable fields: does a field that a contract declares stable keep its value, until the user changes it?

the contract says `stable: [tier]`, and get_account returns {"tier": "gold"}
list_perks later returns {"tier": "silver"}           fail: `list_perks.tier`, contradicted
the same, after the user said "move me to silver"     pass
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.verdicts import Moment, failed, passed, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action
from seamwatch.lineage.quotes import quote_value
from seamwatch.lineage.values import TracedValue, find_in, values_in
from seamwatch.model.dimension import STATE
from seamwatch.model.fact import USER
from seamwatch.model.limits import LONG_SESSION
from seamwatch.model.verdict import Comparison, Quote, Verdict
from seamwatch.text.parsed import read

_MOST_FIELDS, _MOST_FORMER = 48, 8


class SettledField(Struct, array_like=True):
    key: str
    turn: int
    quote: Quote
    former: list[str] = []


class SettledFields(Struct, array_like=True):
    by_name: dict[str, SettledField] = {}


class StableFieldsGrader(Grader[list[Verdict], SettledFields, Nothing]):
    name = "stable"
    dimensions = (STATE,)
    reasons: ClassVar = {
        "contradicted": "it differs from what was settled earlier, and the user has not changed it",
        "stale": "the user has since changed it, and this is the old value",
    }

    def observe(self, view: TurnView, memory: SettledFields) -> list[Verdict] | None:
        if not any(contract.stable for contract in view.declared.contracts):
            return None
        return worst_of_each(v for action in view.activity.actions for v in _grade(action, view, memory)) or None

    def decide(self, evidence: list[Verdict], learned: Nothing, context: DecideContext) -> Iterable[Verdict]:
        return evidence

    def sample_key(self, evidence: list[Verdict]) -> object:
        return [verdict.field for verdict in evidence if verdict.outcome == "fail"]


def _grade(action: Action, view: TurnView, memory: SettledFields) -> Iterator[Verdict]:
    """A declared field is held against its last value under that name, in any tool's arguments or result."""
    call, agent, turn = action.call, action.visit.agent, view.lineage.turns
    result = (call.result or "") if action.trouble is None else ""
    uses = [(value, call.arguments or "", agent) for value in action.values]
    for value, text, writer in uses + [(value, result, call.tool) for value in values_in(read(result))]:
        field, name = f"{call.tool}.{value.path}", value.path.rpartition(".")[2]
        if not name or not (view.declared.is_stable(field) or view.declared.is_stable(f"{USER}.{name}")):
            continue
        check, found = STATE.check(receiver=agent, field=field), quote_value(text, value, writer, call.span_id)
        settled, at = memory.by_name.get(name), view.place(call)
        evidence = Comparison(settled.quote if settled else found, found)
        if settled and settled.key not in value.keys and not _may_have_changed(settled, value, view):
            if action.briefing and writer == agent and find_in(action.briefing.mentions, value):
                at = view.place_of(action.briefing, Moment.AFTERWARDS)
            yield failed(
                check, at, reason="stale" if value.key in settled.former else "contradicted", evidence=evidence
            )
        elif settled or len(memory.by_name) < _MOST_FIELDS:
            former = [key for key in (*settled.former, settled.key) if key != value.key] if settled else []
            memory.by_name[name] = SettledField(value.key, turn, found, former[-_MOST_FORMER:])
            view.activity.note_limit(LONG_SESSION, len(former) > _MOST_FORMER)
            yield passed(check, at, evidence=evidence)
        else:
            view.activity.note_limit(LONG_SESSION, True)


def _may_have_changed(settled: SettledField, value: TracedValue, view: TurnView) -> bool:
    """The user has since said this very value, or something that could shift the old one."""
    lineage = view.lineage
    if settled.turn == lineage.turns:
        return False
    if any(find_in(read(said).mentions, value) for said in lineage.requests[settled.turn - lineage.turns :]):
        return True
    news = [s.value for s in lineage.statements if s.speaker == USER and s.is_news and s.turn > settled.turn]
    if value.sort == "date":
        return lineage.vague_turn > settled.turn or any(new.sort in ("date", "duration") for new in news)
    return value.sort != "name" and any(new.is_like(value) for new in news)
