"""Telling a session id that everyone shares, such as a constant, from one conversation's."""

from seamwatch.lineage.state import Lineage
from seamwatch.model.observation import Handoff, ModelCall, Visit
from seamwatch.model.session import Turn

FRESH_STARTS = 10
"""A chat that loses its history starts afresh too, and that is a fault to be graded. So it takes this many."""


def starts_afresh(turn: Turn, handoffs: list[Handoff], lineage: Lineage) -> bool:
    """Whether a later turn enters where the session did, and shows nothing of the turns before it."""
    if not lineage.visits or turn.late or not (entry := next(iter(turn.all(Visit)), None)):
        return False
    if entry.agent != lineage.visits[0].agent or any(
        h.receiver_visit == entry.span_id and h.kind != "return" for h in handoffs
    ):
        return False
    first = next((call for call in turn.all(ModelCall) if call.visit == entry.span_id), None)
    if not first or first.inputs is None or first.partial:
        return entry.start < lineage.visits[-1].end  # with no history to go by: one user waits for the answer
    if any(message.role != "user" for message in first.inputs):
        return False
    shown = "\n".join([first.system or "", *(message.text for message in first.inputs)])
    return not any(visit.output and visit.output in shown for visit in lineage.visits)
