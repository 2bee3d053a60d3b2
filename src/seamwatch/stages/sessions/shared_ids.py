"""Telling a session id that everyone shares, such as a constant, from one conversation's."""

from seamwatch.lineage.state import Lineage
from seamwatch.model.observation import Handoff, ModelCall, Visit
from seamwatch.model.session import Turn

FRESH_STARTS = 10
"""A chat that loses its history starts afresh too, and that is a fault to be graded. So it takes this many."""


def starts_afresh(turn: Turn, handoffs: list[Handoff], lineage: Lineage) -> bool:
    """Whether a later turn is a run from its start, and shows nothing of the turns before it."""
    visits = turn.all(Visit)
    if not (lineage.visits and visits) or turn.late or visits[0].links:
        return False
    entry = visits[0]
    is_handed_to = any(handoff.receiver_visit == entry.span_id and handoff.kind != "return" for handoff in handoffs)
    if len(visits) == 1 and (is_handed_to or entry.agent != lineage.visits[0].agent):
        return False  # a run may give each of its agents a trace
    first = next((call for call in turn.all(ModelCall) if call.visit == entry.span_id), None)
    if not first or first.inputs is None or first.partial:
        return entry.start < lineage.visits[-1].end  # with no history to go by: one user waits for the answer
    texts = [message.text for message in first.inputs]
    if any(message.role == "user" and message.text in lineage.requests for message in first.inputs[:-1]):
        return False
    shown = "\n".join([first.system or "", *texts])
    return not any(visit.output and visit.output in shown for visit in lineage.visits)
