"""Payload: did what normally crosses this edge arrive, unchanged?

Every field that usually arrives is watched. Its absence fails a session only when something shows that it was
needed, since sound handoffs narrow and summarise all the time.
"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.config.patterns import names_field
from seamwatch.contracts.declared import declared
from seamwatch.contracts.learned import EdgeHabits, FieldHabit, LearnedContract
from seamwatch.facts.mentions import Mentions, phrase, squash
from seamwatch.facts.text import read
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.fact import USER, Fate
from seamwatch.model.observation import ModelCall
from seamwatch.model.verdict import LEARNING, LEFT_OUT, OTHER, Outcome, Verdict
from seamwatch.sessions.account import Argument
from seamwatch.sessions.lineage import Crossing, Followed
from seamwatch.sessions.provenance import key_of, mentions_key

_HABITUALLY = 0.2
"""A field that is altered this often on healthy days is being derived, not copied."""
_STEM = 5
_CHAIN = 8


class FieldFate(Struct, array_like=True):
    source: str
    fate: Fate
    inherited: bool
    wanted: bool
    """A later tool call takes an argument of its name, with a value that this handoff did not give."""
    asked_for: bool
    """The sender is to pass it on, going by a prompt along the chain of transfers."""
    matches: str
    """For a value from the user, the argument that has the same value."""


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


def observe(scene: Scene) -> list[Delivery] | None:
    arguments = [(action.call.start, argument) for action in scene.account.actions for argument in action.arguments]
    prompts = {call.visit: call.system for call in scene.turn.all(ModelCall) if call.system}
    return [_delivery(crossing, arguments, prompts, scene) for crossing in scene.crossings] or None


def _delivery(
    crossing: Crossing, arguments: list[tuple[int, Argument]], prompts: dict[str, str], scene: Scene
) -> Delivery:
    handoff, received = crossing.handoff, crossing.mentions
    untold = {
        squash(argument.name)
        for start, argument in arguments
        if start >= handoff.start and not mentions_key(received, argument.key)
    }
    names = {argument.key: argument.name for _, argument in arguments}
    # A caller's prompt speaks of all that it ever hands out, and a callee answers only what it was asked.
    upstream = scene.crossings[: crossing.position - scene.crossings[0].position + 1][-_CHAIN:]
    chain = [other.handoff for other in upstream if other.handoff.kind == "transfer"]
    ends = [*(link.sender_visit for link in chain), handoff.receiver_visit] if handoff.kind == "transfer" else []
    stems = {word[:_STEM] for end in ends for word in read(prompts.get(end, "")).mentions.words}
    said = (claim for u in scene.account.utterances if u.crossing is crossing for claim in u.claims)
    worked_out = {claim.spelling for claim in said if claim.source == "derived" and handoff.kind != "transfer"}

    def fate_of(followed: Followed) -> FieldFate:
        fact = followed.fact
        fate = "missing" if followed.instead in worked_out else followed.fate
        return FieldFate(
            fact.source,
            fate,
            followed.inherited,
            wanted=fate == "missing" and bool(untold) and squash(fact.name) in untold,
            asked_for=bool(stems) and fact.source != USER and _is_named_by(fact.name, stems),
            matches=names.get(key_of(fact.value.kind, fact.value.canonical), "") if fact.source == USER else "",
        )

    needs = declared(scene.rules, scene.pipeline.name).needs(handoff.sender, handoff.receiver) or ()
    return Delivery(
        handoff.sender,
        handoff.receiver,
        crossing.position,
        handoff.sender_visit,
        crossing.span_id,
        handoff.kind == "transfer",
        crossing.partial,
        crossing.sources,
        None if crossing.messages is None else {found.fact.field: fate_of(found) for found in crossing.followed},
        [entry for entry in needs if _has_key(received, entry.rpartition(".")[2])],
    )


def _is_named_by(name: str, stems: set[str]) -> bool:
    words = [word[:_STEM] for word in phrase(name).split() if len(word) > 2]
    return bool(words) and stems.issuperset(words)


def _has_key(text: Mentions, name: str) -> bool:
    return text.says(phrase(name)) or text.says(squash(name))


def decide(deliveries: list[Delivery], contract: LearnedContract, bench: Bench) -> Iterator[Verdict]:
    for delivery in deliveries:
        key = (delivery.sender, delivery.receiver)
        if key not in contract.edges and len(contract.edges) >= bench.rules.limits.edges_per_pipeline:
            bench.limit_hits["edges_per_pipeline"] += 1
            yield Verdict("payload", OTHER, OTHER, None, "unknown", "too_many_edges", OTHER, "", 0, provisional=True)
            continue
        edge = contract.edges.setdefault(key, EdgeHabits(*key))
        edge.handoffs += 1
        if (fields := delivery.fields) is None:
            yield _verdict(delivery, None, "unknown", "no_content")
            continue
        edge.readable += 1
        needs = declared(bench.rules, bench.pipeline.name).needs(*key)
        learned = list(_decide_learned(delivery, fields, edge, bench))
        yield from learned if needs is None else _decide_declared(delivery, fields, edge, needs)


def _decide_declared(
    delivery: Delivery, fields: dict[str, FieldFate], edge: EdgeHabits, needs: tuple[str, ...]
) -> Iterator[Verdict]:
    for entry in needs:
        titles = {name: _title(name, found, edge) for name, found in fields.items()}
        fits = [name for name in fields if names_field(entry, name) or names_field(entry, titles[name])]
        # Under the entry's own spelling, so that it is one series whichever source had it.
        best = min((fields[name] for name in fits), key=lambda found: _FATES.index(found.fate), default=None)
        source = entry.partition(".")[0] if "." in entry else None
        if (best and best.fate == "arrived") or (not best and entry in delivery.named):
            yield _verdict(delivery, entry, "pass", None)
        elif best.fate == "unseen" if best else delivery.partial:
            yield _verdict(delivery, entry, "unknown", "input_incomplete")
        elif best:
            yield _verdict(delivery, entry, "fail", best.fate, best.inherited)
        elif source is None or source in delivery.sources:
            yield _verdict(delivery, entry, "fail", "missing_at_source")


_FATES = ("arrived", "altered", "unseen", "missing")


def _title(name: str, found: FieldFate, edge: EdgeHabits) -> str:
    if found.matches:
        return f"{found.source}.{found.matches}"
    return edge.fields[name].title(name) if name in edge.fields else name


def _decide_learned(
    delivery: Delivery, fields: dict[str, FieldFate], edge: EdgeHabits, bench: Bench
) -> Iterator[Verdict]:
    enough = bench.rules.learning.sessions
    for name, habit in edge.fields.items():
        if name not in fields and habit.source in delivery.sources:
            if habit.expected and habit.dependable:
                is_needed = habit.asked_for or (habit.invariable and delivery.is_transfer)
                outcome: Outcome = "fail" if is_needed else "unknown"
                yield _verdict(delivery, habit.title(name), outcome, "missing_at_source" if is_needed else LEFT_OUT)
            habit.note(None, enough)
    for name, found in fields.items():
        if known := edge.fields.get(name) or _admit(name, found, edge, bench):
            known.asked_for |= found.asked_for
            if verdict := _decide_field(delivery, known.title(name), found, known, enough):
                yield verdict
            if found.matches:
                known.vote_for(found.matches)
            if found.fate != "unseen":
                known.wanted += found.wanted
                known.note(found.fate, enough)


def _admit(name: str, found: FieldFate, edge: EdgeHabits, bench: Bench) -> FieldHabit | None:
    if len(edge.fields) >= bench.rules.limits.fields_per_edge:
        bench.limit_hits["fields_per_edge"] += 1
        if found.fate != "arrived" or not edge.make_room():
            return None
    return edge.fields.setdefault(name, FieldHabit(found.source))


def _decide_field(delivery: Delivery, name: str, found: FieldFate, habit: FieldHabit, enough: int) -> Verdict | None:
    learning = habit.seen < enough
    if found.fate == "altered" and (habit.expected or learning or habit.altered < _HABITUALLY * habit.seen):
        return _verdict(delivery, name, "fail", "altered", found.inherited, not habit.expected)
    if not (habit.expected or learning):
        return None
    if found.fate == "arrived":
        return _verdict(delivery, name, "pass", None, provisional=not habit.expected)
    if found.fate == "unseen":
        return _verdict(delivery, name, "unknown", "input_incomplete", provisional=not habit.expected)
    if not habit.expected:
        return _verdict(delivery, name, "unknown", LEARNING, provisional=True)
    if found.wanted or habit.asked_for or (habit.invariable and delivery.is_transfer and found.source != USER):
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
    sender, span_id = delivery.sender, delivery.sender_span if outcome == "fail" else delivery.receiver_span
    where = (sender, span_id, delivery.position)
    return Verdict("payload", sender, delivery.receiver, field, outcome, reason, *where, inherited, provisional)


def _gist(deliveries: list[Delivery]) -> object:
    return [
        (d.sender, d.receiver, [(name, found.fate) for name, found in (d.fields or {}).items()]) for d in deliveries
    ]


GRADER = Grader("payload", list[Delivery], LearnedContract, observe, decide, _gist)
