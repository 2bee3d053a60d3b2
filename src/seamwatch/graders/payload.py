"""Payload: did what normally crosses this edge arrive, unchanged?"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.contracts.learned import EdgeHabits, FieldHabit, LearnedContract
from seamwatch.facts.extract import leaves, typed_values
from seamwatch.facts.mentions import squash
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.fact import USER, Fate, Value
from seamwatch.model.observation import ToolCall
from seamwatch.model.verdict import LEARNING, OTHER, Outcome, Verdict
from seamwatch.sessions.lineage import Crossing

_HABITUALLY = 0.2
"""A field that is altered this often on healthy days is being derived, not copied."""


class FieldFate(Struct, array_like=True):
    source: str
    fate: Fate
    inherited: bool
    wanted: bool
    """A later tool call takes an argument of its name."""
    matches: str
    """For a value from the user, the argument that has the same value."""


class Delivery(Struct, array_like=True):
    sender: str
    receiver: str
    position: int
    sender_span: str
    receiver_span: str
    sources: list[str]
    fields: dict[str, FieldFate] | None
    """None when the receiver's input was not captured."""


def observe(scene: Scene) -> list[Delivery] | None:
    if not scene.crossings:
        return None
    arguments = [
        (call.start, path.rpartition(".")[2], value)
        for call in scene.turn.all(ToolCall)
        if call.arguments and not call.control
        for path, value in typed_values(leaves(call.arguments) or [])
    ]
    return [_delivery(crossing, arguments) for crossing in scene.crossings]


def _delivery(crossing: Crossing, arguments: list[tuple[int, str, Value]]) -> Delivery:
    handoff = crossing.handoff
    later = {squash(name) for start, name, _ in arguments if start >= handoff.start}
    names = {value: name for _, name, value in arguments}
    fields = {
        followed.fact.field: FieldFate(
            followed.fact.source,
            followed.fate,
            followed.inherited,
            wanted=followed.fate == "missing" and squash(followed.fact.name) in later,
            matches=names.get(followed.fact.value, "") if followed.fact.source == USER else "",
        )
        for followed in crossing.followed
    }
    return Delivery(
        handoff.sender,
        handoff.receiver,
        crossing.position,
        handoff.sender_visit,
        crossing.span_id,
        crossing.sources,
        None if crossing.received is None else fields,
    )


def decide(deliveries: list[Delivery], contract: LearnedContract, bench: Bench) -> Iterator[Verdict]:
    for delivery in deliveries:
        key = (delivery.sender, delivery.receiver)
        if key not in contract.edges and len(contract.edges) >= bench.rules.limits.edges_per_pipeline:
            bench.limit_hits["edges_per_pipeline"] += 1
            yield Verdict("payload", OTHER, OTHER, None, "unknown", "too_many_edges", OTHER, "", 0, provisional=True)
            continue
        edge = contract.edges.setdefault(key, EdgeHabits(*key))
        edge.handoffs += 1
        if delivery.fields is None:
            yield _verdict(delivery, None, "unknown", "no_content")
        else:
            edge.readable += 1
            yield from _decide_fields(delivery, delivery.fields, edge, bench)


def _decide_fields(
    delivery: Delivery, fields: dict[str, FieldFate], edge: EdgeHabits, bench: Bench
) -> Iterator[Verdict]:
    enough = bench.rules.learning.sessions
    for name, habit in edge.fields.items():
        if name not in fields and habit.source in delivery.sources:
            if habit.expected and habit.dependable:
                yield _verdict(delivery, habit.title(name), "fail", "missing_at_source")
            habit.note(None, enough)
    for name, found in fields.items():
        if known := edge.fields.get(name) or _admit(name, found, edge, bench):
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
    if habit.expected:
        return _verdict(delivery, name, "fail", "missing", found.inherited)
    return _verdict(delivery, name, "unknown", LEARNING, provisional=True)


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
