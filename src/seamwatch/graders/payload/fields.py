"""Fields: did what normally crosses this edge arrive, unchanged?

    fetch_invoice returns {"amount": 120.5, "currency": "EUR"}, and intake has always passed both to approval
    its note says "1205 EUR"          fail: `fetch_invoice.amount`, altered
    its note says "120.50"            fail: `fetch_invoice.currency`, missing

Every field that usually arrives is watched. Its absence fails a session only when something shows that it was
needed, since sound handoffs narrow and summarise all the time.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, ClassVar

from msgspec import convert

from seamwatch.config.patterns import names_field
from seamwatch.config.rules import Rules
from seamwatch.graders.payload.deliveries import Delivery, FieldFate, deliveries
from seamwatch.graders.payload.learned_fields import EdgeHabits, FieldHabit, LearnedContract
from seamwatch.graders.payload.places import edge_of, field_of
from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.verdicts import Place, failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.fact import USER
from seamwatch.model.status import EdgeStatus
from seamwatch.model.verdict import DOUBTFUL, LEARNING, LEFT_OUT, NOTHING_FOLLOWED, OTHER, Comparison, Quote, Verdict

_HABITUALLY = 0.2
"""A field that is altered this often on healthy days is being derived, not copied."""
_BEST_FIRST = ("arrived", "altered", "unseen", "missing")
_TOO_MANY_EDGES = unknown(
    PAYLOAD.check(sender=OTHER, receiver=OTHER), Place(OTHER, "", 0), reason="too_many_edges", provisional=True
)


class FieldsGrader(Grader[list[Delivery], Nothing, LearnedContract]):
    name = "payload"
    version = 2
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {
        "missing": "it usually arrives here",
        "missing_at_source": "it usually arrives here, and is no longer in its source's result",
        "altered": "another value stands in its place",
        NOTHING_FOLLOWED: "the session has no field that could be followed across this handoff",
    }

    def observe(self, view: TurnView, memory: Nothing) -> list[Delivery] | None:
        return deliveries(view) if view.crossings else None

    def decide(self, evidence: list[Delivery], learned: LearnedContract, context: DecideContext) -> Iterable[Verdict]:
        return [verdict for delivery in evidence for verdict in _decide(delivery, learned, context)]

    def sample_key(self, evidence: list[Delivery]) -> object:
        return [(d.sender, d.receiver, [(name, f.fate) for name, f in (d.fields or {}).items()]) for d in evidence]

    def edges(self, learned: LearnedContract, rules: Rules) -> list[EdgeStatus]:
        return [edge.status(rules.learning.sessions) for edge in learned.edges.values()]

    def migrate(self, version: int, stored: Any) -> LearnedContract:
        learned = convert(stored, LearnedContract)
        for edge in learned.edges.values():
            for habit in edge.fields.values():
                habit.is_demanded = habit.asked_for and habit.expected
        return learned

    def migrate_evidence(self, version: int, stored: Any) -> list[Delivery]:
        return convert(stored, list[Delivery])


class _Verdicts:
    """Makes the verdicts on one delivery."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._check = partial(PAYLOAD.check, sender=delivery.sender, receiver=delivery.receiver)
        self._received = Place(delivery.sender, delivery.receiver_span, delivery.position)

    def passed(self, field: str, found: FieldFate | Quote, *, provisional: bool = False) -> Verdict:
        return passed(self._check(field=field), self._received, evidence=self._evidence(found), provisional=provisional)

    def failed(self, field: str, reason: str, found: FieldFate | Quote, *, provisional: bool = False) -> Verdict:
        at = Place(self._delivery.sender, self._delivery.sender_span, self._delivery.position)
        inherited, evidence = isinstance(found, FieldFate) and found.inherited, self._evidence(found)
        return failed(
            self._check(field=field), at, reason=reason, evidence=evidence, inherited=inherited, provisional=provisional
        )

    def unknown(
        self, field: str | None, reason: str, found: FieldFate | Quote | None = None, *, provisional: bool = False
    ) -> Verdict:
        evidence = self._evidence(found) if found else None
        return unknown(
            self._check(field=field), self._received, reason=reason, evidence=evidence, provisional=provisional
        )

    def source(self, name: str) -> Quote:
        return self._delivery.results.get(name) or Quote("", name, self._delivery.sender_span)

    def _evidence(self, found: FieldFate | Quote) -> Comparison | None:
        expected, there = (found, None) if isinstance(found, Quote) else (found.expected, found.found)
        there = there or self._delivery.message
        return Comparison(expected, there) if expected and there else None


def _decide(delivery: Delivery, contract: LearnedContract, context: DecideContext) -> list[Verdict]:
    make, needs = _Verdicts(delivery), context.declared.needs(delivery.sender, delivery.receiver)
    if not (edge := edge_of(contract, delivery.sender, delivery.receiver, context)):
        if needs is None or delivery.fields is None:
            return [_TOO_MANY_EDGES]
        return list(_declared(delivery, delivery.fields, EdgeHabits(delivery.sender, delivery.receiver), needs))
    edge.handoffs += 1
    if (fields := delivery.fields) is None:
        return [make.unknown(None, "no_content")]
    edge.readable += 1
    learned = [*_lost_at_source(delivery, fields, edge, context), *_learned(delivery, fields, edge, context)]
    verdicts = learned if needs is None else list(_declared(delivery, fields, edge, needs))
    return verdicts or [make.unknown(None, NOTHING_FOLLOWED, provisional=True)]


def _declared(
    delivery: Delivery, fields: dict[str, FieldFate], edge: EdgeHabits, needs: tuple[str, ...]
) -> Iterator[Verdict]:
    make, titles = _Verdicts(delivery), {name: _title(name, found, edge) for name, found in fields.items()}
    for entry in needs:
        fits = [name for name in fields if names_field(entry, name) or names_field(entry, titles[name])]
        # Under the entry's own spelling, so that it is one series whichever source had it.
        best = min((fields[name] for name in fits), key=lambda found: _BEST_FIRST.index(found.fate), default=None)
        source, demand = entry.partition(".")[0] if "." in entry else None, Quote(f"needs {entry}", "contract", "")
        if (best and best.fate == "arrived") or (not best and entry in delivery.named):
            yield make.passed(entry, best or demand)
        elif best.fate == "unseen" if best else delivery.partial or _may_be_unread(source, delivery):
            yield make.unknown(entry, "input_incomplete", best)
        elif best:
            yield make.failed(entry, best.fate, best)
        elif source is None or source in delivery.sources:
            yield make.failed(entry, "missing_at_source", make.source(source) if source else demand)


def _may_be_unread(source: str | None, delivery: Delivery) -> bool:
    return any(source in (None, name, name.partition(".")[0]) for name in delivery.unread)


def _title(name: str, found: FieldFate, edge: EdgeHabits) -> str:
    if found.matches:
        return f"{USER}.{found.matches}"
    return edge.fields[name].title(name) if name in edge.fields else name


def _lost_at_source(
    delivery: Delivery, fields: dict[str, FieldFate], edge: EdgeHabits, context: DecideContext
) -> Iterator[Verdict]:
    make = _Verdicts(delivery)
    for name, habit in edge.fields.items():
        if name not in fields and habit.source in delivery.sources:
            if habit.expected and habit.dependable:
                is_needed = habit.is_demanded or (habit.invariable and delivery.is_transfer)
                if is_needed and not habit.is_mention:
                    yield make.failed(habit.title(name), "missing_at_source", make.source(habit.source))
                else:
                    yield make.unknown(habit.title(name), LEFT_OUT, make.source(habit.source))
            habit.note(None, context.enough)


def _learned(
    delivery: Delivery, fields: dict[str, FieldFate], edge: EdgeHabits, context: DecideContext
) -> Iterator[Verdict]:
    enough = context.enough
    for name, found in fields.items():
        if known := field_of(edge, name, found, context):
            known.asked_for |= found.asked_for
            known.is_mention, known.is_list = found.is_mention, known.is_list or found.is_one_of_many
            is_altered = found.fate == "altered" and known.altered < _HABITUALLY * known.seen
            # The carried-values grader follows what the user says in free text.
            is_graded = not (known.source == USER and found.is_mention)
            if is_graded and (known.expected or known.seen < enough or is_altered or found.wanted):
                yield _field(delivery, known.title(name), found, known, enough)
            if found.matches:
                known.vote_for(found.matches)
            if found.fate != "unseen":
                known.wanted += found.wanted
                known.intact.note(found.fate != "altered", context)
                known.note(found.fate, enough)
                if not (found.inherited or delivery.is_troubled or found.fate == "altered"):
                    known.arrival.note(found.fate == "arrived", context)


def _is_needed(habit: FieldHabit, found: FieldFate, delivery: Delivery) -> bool:
    if found.is_mention or delivery.is_troubled:
        return False
    is_the_rule = habit.arrival.is_firm and not (habit.is_list or found.goes_without_saying or found.inherited)
    return is_the_rule or habit.is_demanded or (habit.invariable and delivery.is_transfer)


def _field(delivery: Delivery, name: str, found: FieldFate, habit: FieldHabit, enough: int) -> Verdict:
    make, provisional = _Verdicts(delivery), not habit.expected
    if found.fate == "arrived":
        return make.passed(name, found, provisional=provisional)
    if found.fate == "altered" and not (habit.intact.is_firm or (habit.intact.is_unbroken and not found.is_mention)):
        return make.unknown(name, DOUBTFUL, found, provisional=provisional)
    if found.fate == "altered":
        return make.failed(name, "altered", found, provisional=provisional)
    if found.fate == "unseen":
        return make.unknown(name, "input_incomplete", found, provisional=provisional)
    if provisional:
        return make.unknown(name, LEARNING if habit.seen < enough else LEFT_OUT, found, provisional=True)
    if found.wanted or _is_needed(habit, found, delivery):
        return make.failed(name, "missing", found)
    return make.unknown(name, LEFT_OUT, found)
