"""Contract: does what was handed over keep the edge's declared vocabularies, schema and rules?

The fields that an edge needs are the payload grader's, and stable facts and routes are the state and routing graders'.
"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.config.contracts import EdgeContract
from seamwatch.config.expressions import Bindings
from seamwatch.config.patterns import names_field
from seamwatch.config.schemas import first_breach
from seamwatch.contracts.declared import fact_values
from seamwatch.contracts.message import HandedMessage, handed
from seamwatch.grading.api import DecideContext, Grader, NothingLearned, TurnView
from seamwatch.model.observation import Handoff
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.text.mentions import Mentions
from seamwatch.text.structures import leaves
from seamwatch.text.words import words_of

_Result = tuple[Outcome, str | None]
_PASS: _Result = ("pass", None)


class Clause(Struct, array_like=True):
    """One part of a contract, at one handoff."""

    sender: str
    receiver: str
    name: str
    outcome: Outcome
    reason: str | None
    span_id: str
    position: float


def observe(view: TurnView) -> list[Clause] | None:
    clauses = []
    for crossing in view.crossings if view.declared.contracts else ():
        handoff = crossing.handoff
        edge = view.declared.edge(handoff.sender, handoff.receiver)
        if edge and (edge.vocabularies or edge.rules or edge.json_schema is not None):
            clauses += [
                Clause(handoff.sender, handoff.receiver, name, *result, handoff.sender_visit, crossing.position)
                for name, result in _results(edge, handoff, view)
            ]
    return clauses or None


def _results(edge: EdgeContract, handoff: Handoff, view: TurnView) -> Iterator[tuple[str, _Result]]:
    message = handed(handoff, view.turn, view.visits)
    if not message or message.partial:
        names = [*(f"vocabulary.{field}" for field in edge.vocabularies), *(f"rule.{name}" for name in edge.rules)]
        names += ["json_schema"] if edge.json_schema is not None else []
        yield from ((name, ("unknown", "content_missing")) for name in names)
        return
    for field, allowed in edge.vocabularies.items():
        yield f"vocabulary.{field}", _vocabulary(field, allowed, message)
    if edge.rules:
        later = {seen.span_id for seen in view.turn.observations if seen.start >= handoff.start}
        facts = fact_values(fact for fact in view.lineage.facts if fact.span_id not in later)
        bindings = Bindings("handoff", {"payload": message.payload, "text": message.text, "facts": facts})
        for name, rule in edge.rules.items():
            holds = bindings.holds(rule)
            yield (
                f"rule.{name}",
                _PASS if holds else ("unknown", "rule_error") if holds is None else ("fail", "rule_false"),
            )
    if edge.json_schema is not None:
        yield "json_schema", _schema(edge.schema_text, message)


def _vocabulary(field: str, allowed: tuple[object, ...], message: HandedMessage) -> _Result:
    """Code reads a structure, so there the spelling must be exact. In prose, any allowed word will do."""
    values = [leaf for path, leaf in leaves(message.text) or () if names_field(field, path)]
    if values:
        spellings = {str(word) for word in allowed}
        is_kept = all(value in allowed or str(value) in spellings for value in values)
        return _PASS if is_kept else ("fail", "outside_vocabulary")
    if message.payload is None:
        mentions = Mentions(message.text)
        if any(mentions.says(" ".join(words_of(str(word)))) for word in allowed):
            return _PASS
    return "unknown", "not_stated"


def _schema(schema: str, message: HandedMessage) -> _Result:
    if message.payload is None:
        return "fail", "not_structured"
    breach = first_breach(schema, message.payload)
    return ("fail", f"schema_{breach.keyword}") if breach else _PASS


def decide(clauses: list[Clause], _: NothingLearned, context: DecideContext) -> Iterator[Verdict]:
    for clause in clauses:
        check = (clause.sender, clause.receiver, clause.name)
        where = (clause.sender, clause.span_id, clause.position)
        # A rule that cannot be evaluated says nothing about how much of the edge can be seen.
        yield Verdict("payload", *check, clause.outcome, clause.reason, *where, provisional=clause.outcome == "unknown")


def _sample_key(clauses: list[Clause]) -> object:
    return [(clause.name, clause.reason) for clause in clauses if clause.reason]


GRADER = Grader("contract", list[Clause], NothingLearned, observe, decide, _sample_key)
