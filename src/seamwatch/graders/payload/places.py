"""Which edges and fields are learned, when there are more than the limits allow."""

from functools import partial

from seamwatch.graders.payload.deliveries import FieldFate
from seamwatch.graders.payload.learned_fields import EdgeHabits, FieldHabit, LearnedContract
from seamwatch.grading.api import DecideContext
from seamwatch.model.dimension import PAYLOAD
from seamwatch.primitives.room import Table, is_roomy


def edge_of(contract: LearnedContract, sender: str, receiver: str, context: DecideContext) -> EdgeHabits | None:
    edges, key, most = contract.edges, (sender, receiver), context.rules.limits.edges_per_pipeline
    if not is_roomy(edges, most):
        table = Table("edges_per_pipeline", most, edges, partial(_put_out_edge, contract, context))
        if not context.door.admits(table, key):
            return None
    return edges.get(key) or edges.setdefault(key, EdgeHabits(*key))


def field_of(edge: EdgeHabits, name: str, found: FieldFate, context: DecideContext) -> FieldHabit | None:
    fields = edge.fields
    if not (is_roomy(fields, context.rules.limits.fields_per_edge) or _has_place(edge, name, found, context)):
        return None
    return fields.get(name) or fields.setdefault(name, FieldHabit(found.source or name.partition(".")[0]))


def _has_place(edge: EdgeHabits, name: str, found: FieldFate, context: DecideContext) -> bool:
    """Most of a large result never crosses an edge. Such fields take no other's place, and give theirs up at once."""
    table = _fields(edge, context)
    if name not in edge.fields and len(edge.fields) >= table.most:
        if found.fate != "arrived":
            context.limit_hits[table.limit] += 1
            return False
        if gone := next(filter(table.put_out, edge.least_useful()), None):
            context.limit_hits[table.limit] += 1
            context.door.forget(table, [gone])
    return context.door.admits(table, name)


def _fields(edge: EdgeHabits, context: DecideContext) -> Table:
    most, put_out = context.rules.limits.fields_per_edge, partial(_put_out_field, edge, context)
    return Table("fields_per_edge", most, edge.fields, put_out, (edge.sender, edge.receiver))


def _put_out_edge(contract: LearnedContract, context: DecideContext, key: tuple[str, str]) -> bool:
    if any(key == (check.sender, check.receiver) for check in context.kept()):
        return False
    edge = contract.edges.pop(key)
    context.door.forget(_fields(edge, context), edge.fields)
    return True


def _put_out_field(edge: EdgeHabits, context: DecideContext, name: str) -> bool:
    if PAYLOAD.check(sender=edge.sender, receiver=edge.receiver, field=edge.fields[name].title(name)) in context.kept():
        return False
    del edge.fields[name]
    return True
