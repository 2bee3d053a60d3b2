"""Questions about a turn's visits."""

from collections import defaultdict

from seamwatch.model.observation import Handoff, ModelCall, Visit
from seamwatch.model.session import Turn


def user_text(visit: Visit, first: ModelCall | None) -> str:
    """What a visit was newly told. Earlier messages in its first model call are a chat's history."""
    if not first or first.inputs is None:
        return visit.input or ""
    newest = []
    for message in reversed(first.inputs):
        if message.role != "user" or message.kind != "text":
            break
        newest.append(message.text)
    return "\n".join(reversed(newest))


def entries(turn: Turn) -> list[Visit]:
    """The visits that the user, and no agent, set going."""
    receivers = {handoff.receiver_visit for handoff in turn.all(Handoff) if handoff.kind != "return"}
    return [visit for visit in turn.all(Visit) if visit.span_id not in receivers and not visit.caller]


def calls_by_visit(turn: Turn) -> defaultdict[str, list[ModelCall]]:
    calls = defaultdict(list)
    for call in turn.all(ModelCall):
        calls[call.visit].append(call)
    return calls
