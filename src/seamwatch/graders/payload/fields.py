"""Payload: did what normally crosses this edge arrive, unchanged?

Every field that usually arrives is watched. Its absence fails a session only when something shows that it was
needed, since sound handoffs narrow and summarise all the time.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import ClassVar

from msgspec import Struct

from seamwatch.config.patterns import names_field
from seamwatch.config.rules import Rules
from seamwatch.graders.payload.learned_fields import EdgeHabits, FieldHabit, LearnedContract
from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.view import TurnView
from seamwatch.lineage.follow import Crossing
from seamwatch.lineage.origins import key_of, mentions_key
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.fact import USER, Fate
from seamwatch.model.observation import ModelCall
from seamwatch.model.status import EdgeStatus
from seamwatch.model.verdict import LEARNING, LEFT_OUT, OTHER, Outcome, Verdict
from seamwatch.text.mentions import Mentions
from seamwatch.text.parsed import read
from seamwatch.text.words import phrase, squash

_HABITUALLY = 0.2
"""A field that is altered this often on healthy days is being derived, not copied."""
_STEM = 5
_CHAIN = 8
_BEST_FIRST = ("arrived", "altered", "unseen", "missing")
_TOO_MANY_EDGES = Verdict("payload", OTHER, OTHER, None, "unknown", "too_many_edges", OTHER, "", 0, provisional=True)


class FieldFate(Struct, array_like=True, omit_defaults=True):
    fate: Fate
    asked_for: bool = False
    """The sender is to pass it on, going by a prompt along the chain of transfers."""
    inherited: bool = False
    wanted: bool = False
    """A later tool call takes an argument of its name, with a value that this handoff did not give."""
    matches: str = ""
    """For a value from the user, the argument that has the same value."""
    source: str = ""
    """Only if it has a dot. Otherwise it is the first part of the field."""


class Delivery(Struct, array_like=True):
    sender: str
    receiver: str
    position: int
    sender_span: str
    receiver_span: str
    is_transfer: bool
    partial: bool
    sources: list[str]
    fields: dict[str, FieldFate] | None
    """None when the receiver's input was not captured."""
    named: list[str]
    """The declared fields for which the receiver's input has a key."""


def observe(view: TurnView) -> list[Delivery] | None:
    return _Survey(view).run() if view.crossings else None


class _Survey:
    def __init__(self, view: TurnView) -> None:
        self.view = view
        self.prompts = {call.visit: call.system for call in view.turn.all(ModelCall) if call.system}
        self.names: dict[str, str] = {}
        """By value, the last argument that took it."""
        self.uses: dict[str, dict[str, int]] = {}
        """By an argument's name, its values, each with the last time that it was taken."""
        for action in view.activity.actions:
            for argument in action.arguments:
                self.names[argument.key] = argument.name
                self.uses.setdefault(squash(argument.name), {})[argument.key] = action.call.start
        self.claims = {said.crossing.position: said.claims for said in view.activity.utterances if said.crossing}

    def run(self) -> list[Delivery]:
        deliveries = []
        for index, crossing in enumerate(self.view.crossings):
            handoff, fields = crossing.handoff, None
            if crossing.messages is not None:
                fields = self._fates(crossing, self._asked_for(index))
            needs = self.view.declared.needs(handoff.sender, handoff.receiver)
            delivery = Delivery(
                handoff.sender,
                handoff.receiver,
                crossing.position,
                handoff.sender_visit,
                crossing.span_id,
                handoff.kind == "transfer",
                crossing.partial,
                crossing.sources,
                fields,
                [entry for entry in needs if _has_key(crossing.mentions, entry.rpartition(".")[2])] if needs else [],
            )
            deliveries.append(delivery)
        return deliveries

    def _asked_for(self, index: int) -> frozenset[str]:
        """The stems of the words in the prompts along the chain of transfers that ends with this crossing."""
        chain = self.view.crossings[max(0, index + 1 - _CHAIN) : index + 1]
        # A caller's prompt speaks of all that it ever hands out, and a callee answers only what it was asked.
        if chain[-1].handoff.kind != "transfer":
            return frozenset()
        senders = [self.prompts.get(link.handoff.sender_visit) for link in chain if link.handoff.kind == "transfer"]
        return _stems_of_prompts(self.prompts.get(chain[-1].handoff.receiver_visit), *senders)

    def _fates(self, crossing: Crossing, stems: frozenset[str]) -> dict[str, FieldFate]:
        fates = {}
        for followed in crossing.followed:
            fact = followed.fact
            found = fates[fact.field] = FieldFate(followed.fate, False, followed.inherited)
            if fact.source == USER:
                found.matches = self.names.get(key_of(fact.value.kind, fact.value.canonical), "")
            elif stems and (words := _stems_of_name(fact.path)):
                found.asked_for = words <= stems
            if "." in fact.source:
                found.source = fact.source
            if followed.instead and self._is_worked_out(followed.instead, crossing):
                found.fate = "missing"
            if found.fate == "missing" and (uses := self.uses.get(squash(fact.name))):
                later = (key for key, time in reversed(uses.items()) if time >= crossing.handoff.start)
                found.wanted = not all(mentions_key(crossing.mentions, key) for key in later)
        return fates

    def _is_worked_out(self, spelling: str, crossing: Crossing) -> bool:
        """In a task or an answer, a total is no wrong copy of one of its parts."""
        claims = self.claims.get(crossing.position, ()) if crossing.handoff.kind != "transfer" else ()
        return any(claim.spelling == spelling and claim.source == "derived" for claim in claims)


@lru_cache(maxsize=64)
def _stems_of_prompts(*prompts: str | None) -> frozenset[str]:
    return frozenset().union(*map(_stems_of_prompt, filter(None, prompts)))


@lru_cache(maxsize=64)
def _stems_of_prompt(prompt: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in read(prompt).mentions.words)


@lru_cache(maxsize=4_096)
def _stems_of_name(path: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in phrase(path.rpartition(".")[2]).split() if len(word) > 2)


def _has_key(text: Mentions, name: str) -> bool:
    return text.says(phrase(name)) or text.says(squash(name))


def decide(deliveries: list[Delivery], contract: LearnedContract, context: DecideContext) -> list[Verdict]:
    verdicts = []
    for delivery in deliveries:
        key = (delivery.sender, delivery.receiver)
        if key not in contract.edges:
            if len(contract.edges) >= context.rules.limits.edges_per_pipeline:
                context.limit_hits["edges_per_pipeline"] += 1
                verdicts.append(_TOO_MANY_EDGES)
                continue
            contract.edges[key] = EdgeHabits(*key)
        edge = contract.edges[key]
        edge.handoffs += 1
        if (fields := delivery.fields) is None:
            verdicts.append(_verdict(delivery, None, "unknown", "no_content"))
            continue
        edge.readable += 1
        learned = _decide_learned(delivery, fields, edge, context)
        needs = context.declared.needs(delivery.sender, delivery.receiver)
        verdicts += learned if needs is None else _decide_declared(delivery, fields, edge, needs)
    return verdicts


def _decide_declared(
    delivery: Delivery, fields: dict[str, FieldFate], edge: EdgeHabits, needs: tuple[str, ...]
) -> Iterator[Verdict]:
    titles = {name: _title(name, found, edge) for name, found in fields.items()}
    for entry in needs:
        fits = [name for name in fields if names_field(entry, name) or names_field(entry, titles[name])]
        # Under the entry's own spelling, so that it is one series whichever source had it.
        best = min((fields[name] for name in fits), key=lambda found: _BEST_FIRST.index(found.fate), default=None)
        source = entry.partition(".")[0] if "." in entry else None
        if (best and best.fate == "arrived") or (not best and entry in delivery.named):
            yield _verdict(delivery, entry, "pass", None)
        elif best.fate == "unseen" if best else delivery.partial:
            yield _verdict(delivery, entry, "unknown", "input_incomplete")
        elif best:
            yield _verdict(delivery, entry, "fail", best.fate, best.inherited)
        elif source is None or source in delivery.sources:
            yield _verdict(delivery, entry, "fail", "missing_at_source")


def _title(name: str, found: FieldFate, edge: EdgeHabits) -> str:
    if found.matches:
        return f"{USER}.{found.matches}"
    return edge.fields[name].title(name) if name in edge.fields else name


def _decide_learned(
    delivery: Delivery, fields: dict[str, FieldFate], edge: EdgeHabits, context: DecideContext
) -> list[Verdict]:
    verdicts, enough = [], context.enough
    for name, habit in edge.fields.items():
        if name not in fields and habit.source in delivery.sources:
            if habit.expected and habit.dependable:
                if habit.asked_for or (habit.invariable and delivery.is_transfer):
                    verdicts.append(_verdict(delivery, habit.title(name), "fail", "missing_at_source"))
                else:
                    verdicts.append(_verdict(delivery, habit.title(name), "unknown", LEFT_OUT))
            habit.note(None, enough)
    for name, found in fields.items():
        if known := edge.fields.get(name) or _admit(name, found, edge, context):
            known.asked_for |= found.asked_for
            is_altered = found.fate == "altered" and known.altered < _HABITUALLY * known.seen
            if known.expected or known.seen < enough or is_altered:
                verdicts.append(_decide_field(delivery, known.title(name), found, known))
            if found.matches:
                known.vote_for(found.matches)
            if found.fate != "unseen":
                known.wanted += found.wanted
                known.note(found.fate, enough)
    return verdicts


def _admit(name: str, found: FieldFate, edge: EdgeHabits, context: DecideContext) -> FieldHabit | None:
    if len(edge.fields) >= context.rules.limits.fields_per_edge:
        context.limit_hits["fields_per_edge"] += 1
        if found.fate != "arrived" or not edge.make_room():
            return None
    return edge.fields.setdefault(name, FieldHabit(found.source or name.partition(".")[0]))


def _decide_field(delivery: Delivery, name: str, found: FieldFate, habit: FieldHabit) -> Verdict:
    provisional = not habit.expected
    if found.fate == "arrived":
        return _verdict(delivery, name, "pass", None, False, provisional)
    if found.fate == "altered":
        return _verdict(delivery, name, "fail", "altered", found.inherited, provisional)
    if found.fate == "unseen":
        return _verdict(delivery, name, "unknown", "input_incomplete", False, provisional)
    if provisional:
        return _verdict(delivery, name, "unknown", LEARNING, False, provisional)
    if found.wanted or habit.asked_for or (habit.invariable and delivery.is_transfer and habit.source != USER):
        return _verdict(delivery, name, "fail", "missing", found.inherited)
    return _verdict(delivery, name, "unknown", LEFT_OUT)


def _verdict(
    delivery: Delivery,
    field: str | None,
    outcome: Outcome,
    reason: str | None,
    inherited: bool = False,
    provisional: bool = False,
) -> Verdict:
    sender, receiver, position = delivery.sender, delivery.receiver, delivery.position
    span = delivery.sender_span if outcome == "fail" else delivery.receiver_span
    return Verdict("payload", sender, receiver, field, outcome, reason, sender, span, position, inherited, provisional)


def _sample_key(deliveries: list[Delivery]) -> object:
    return [
        (d.sender, d.receiver, [(name, found.fate) for name, found in (d.fields or {}).items()]) for d in deliveries
    ]


class FieldsGrader(Grader[list[Delivery], Nothing, LearnedContract]):
    name = "payload"
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {
        "missing": "it usually arrives here",
        "missing_at_source": "it usually arrives here, and is no longer in its source's result",
        "altered": "another value stands in its place",
    }

    def observe(self, view: TurnView, memory: Nothing) -> list[Delivery] | None:
        return observe(view)

    def decide(self, evidence: list[Delivery], learned: LearnedContract, context: DecideContext) -> Iterable[Verdict]:
        return decide(evidence, learned, context)

    def sample_key(self, evidence: list[Delivery]) -> object:
        return _sample_key(evidence)

    def edges(self, learned: LearnedContract, rules: Rules) -> list[EdgeStatus]:
        return [edge.status(rules.learning.sessions) for edge in learned.edges.values()]
