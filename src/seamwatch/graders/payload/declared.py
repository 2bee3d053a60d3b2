"""Contract: does what was handed over keep the edge's declared vocabularies, schema and rules?

    the contract says `vocabularies: {decision: [approve, deny]}` for policy → payout
    policy hands over {"decision": "approved"}              fail: `vocabulary.decision`, outside_vocabulary

The fields that an edge needs are graded in `fields`, and declared routes in `routing`.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from seamwatch.config.contracts import EdgeContract
from seamwatch.config.expressions import Bindings
from seamwatch.config.patterns import names_field
from seamwatch.config.schemas import first_breach
from seamwatch.contracts.declared import fact_values
from seamwatch.contracts.message import HandedMessage, handed
from seamwatch.graders import first_release
from seamwatch.grading.api import StatelessGrader
from seamwatch.grading.verdicts import failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.observation import Handoff
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.text.mentions import Mentions
from seamwatch.text.structures import leaves
from seamwatch.text.words import words_of

_Result = tuple[Outcome, str | None]
_PASS: _Result = ("pass", None)


class ContractGrader(StatelessGrader):
    name = "contract"
    version = 2
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {
        "outside_vocabulary": "its value is not among the declared ones",
        "not_stated": "the message gives no value for it",
        "not_structured": "a schema is declared, and the message is prose",
        "rule_false": "the declared expression is false",
        "rule_error": "the declared rule could not be evaluated, as when a key is absent",
    }

    def grade(self, view: TurnView) -> Iterator[Verdict]:
        for crossing in view.crossings if view.declared.contracts else ():
            handoff = crossing.handoff
            edge = view.declared.edge(handoff.sender, handoff.receiver)
            if not (edge and (edge.vocabularies or edge.rules or edge.json_schema is not None)):
                continue
            for name, (outcome, reason) in _results(edge, handoff, view):
                check = PAYLOAD.check(sender=handoff.sender, receiver=handoff.receiver, field=name)
                at = view.place_of(crossing)
                if not reason:
                    yield passed(check, at)
                elif outcome == "fail":
                    yield failed(check, at, reason=reason)
                else:
                    # A rule that cannot be evaluated says nothing about how much of the edge can be seen.
                    yield unknown(check, at, reason=reason, provisional=True)

    def migrate_evidence(self, version: int, stored: Any) -> list[Verdict] | None:
        return [first_release.contract(*row) for row in stored] if version == 1 else None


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
