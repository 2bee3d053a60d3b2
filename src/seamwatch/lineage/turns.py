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
    visits = (visit for visit in turn.all(Visit) if visit.span_id not in receivers and not visit.caller)
    return [visit for visit in visits if not visit.follows or _goes_on_talking(visit, turn)]


def _goes_on_talking(visit: Visit, turn: Turn) -> bool:
    """An agent that runs again in one trace has its task from the application, unless the trace holds a chat."""
    first = next((call for call in turn.all(ModelCall) if call.visit == visit.span_id), None)
    return any(message.role == "assistant" for message in (first and first.inputs) or ())


def calls_by_visit(turn: Turn) -> defaultdict[str, list[ModelCall]]:
    calls = defaultdict(list)
    for call in turn.all(ModelCall):
        calls[call.visit].append(call)
    return calls
