"""Find the handoffs of a turn, also those that reach it from the session's earlier traces."""

from collections.abc import Sequence

from seamwatch.dialects.order import latest_before, precedes
from seamwatch.dialects.values import slug
from seamwatch.model.observation import Handoff, HandoffKind, ModelCall, Visit
from seamwatch.model.session import Turn

_TELLING = 20
"""The length from which an answer does not turn up in a user's message by chance."""


def find_handoffs(earlier: Sequence[Visit], turn: Turn) -> list[Handoff]:
    """In order of start. `earlier` holds visits of the session's previous turns, oldest first, from its very first."""
    visits = turn.all(Visit)
    by_id = {visit.span_id: visit for visit in visits}
    followed = {span_id for visit in visits for span_id in visit.follows}
    handoffs = []
    for visit in visits:
        caller = by_id.get(visit.caller)
        senders = [by_id[span_id] for span_id in visit.follows if span_id in by_id]
        if not senders and not caller:
            caller = _earlier_caller(earlier, visit)
            senders = [] if caller else _earlier_senders(earlier, visit, turn)
        handoffs += [_handoff("transfer", sender, visit, visit.start) for sender in senders if _is_sure(sender, visit)]
        if caller and not senders:
            handoffs.append(_handoff("delegate", caller, visit, visit.start))
        # What a caller in an earlier turn got back has been graded with that turn, as a tool's result.
        if caller and visit.caller and visit.span_id not in followed and not visit.paused:
            handoffs.append(_handoff("return", visit, caller, visit.end))
    handoffs.sort(key=lambda handoff: handoff.start)
    return [handoff for handoff in handoffs if slug(handoff.sender) != slug(handoff.receiver)]


def _is_sure(sender: Visit, receiver: Visit) -> bool:
    return not (sender.is_adrift or receiver.is_adrift) or slug(receiver.agent) in map(slug, sender.hands_to)


def _earlier_caller(earlier: Sequence[Visit], visit: Visit) -> Visit | None:
    """The innermost visit that ran all the while, and is related to it or was waiting on a tool."""
    related = {visit.trace_id, *(link.trace_id for link in visit.links)} - {""}
    callers = [
        other
        for other in earlier
        if other.start < visit.start
        and not (other.is_adrift or visit.is_adrift)
        and visit.end < other.end
        and (other.trace_id in related or any(start <= visit.start and visit.end <= end for start, end in other.waits))
    ]
    return max(callers, key=lambda other: other.start, default=None)


def _earlier_senders(earlier: Sequence[Visit], visit: Visit, turn: Turn) -> list[Visit]:
    tops = sorted((other for other in earlier if not other.caller), key=lambda other: other.start)
    if linked := _linked(earlier, tops, visit):
        return linked
    last = latest_before(tops, visit)
    if asking := [other for other in last or tops[-1:] if slug(visit.agent) in map(slug, other.hands_to)]:
        return asking
    if same_trace := [other for other in last if other.trace_id == visit.trace_id != ""]:
        return same_trace
    if any(other.agent == visit.agent for other in last):
        return []
    if last and visit.agent == tops[0].agent:
        # The user's next message, unless it is another agent's answer coming round again.
        request = _request(visit, turn)
        return [other for other in last if len(other.output or "") >= _TELLING and str(other.output).strip() in request]
    return last


def _request(visit: Visit, turn: Turn) -> str:
    """The newest thing that a visit was told. What is before that may be a chat's history."""
    first = next((call for call in turn.all(ModelCall) if call.visit == visit.span_id), None)
    return first.inputs[-1].text if first and first.inputs else ""


def _linked(earlier: Sequence[Visit], tops: list[Visit], visit: Visit) -> list[Visit]:
    """A link names a span. If that is no visit's own, the sender is whoever finished that trace."""
    found: dict[str, Visit] = {}
    for link in visit.links:
        senders = [other for other in earlier if other.span_id == link.span_id]
        if not senders:
            trace = [other for other in tops if other.trace_id == link.trace_id]
            senders = [other for other in trace if other is trace[-1] or not precedes(other, trace[-1])]
        found |= {sender.span_id: sender for sender in senders}
    return list(found.values())


def _handoff(kind: HandoffKind, sender: Visit, receiver: Visit, time: int) -> Handoff:
    return Handoff(
        span_id=sender.span_id if kind == "return" else receiver.span_id,
        start=time,
        end=time,
        kind=kind,
        sender=sender.agent,
        receiver=receiver.agent,
        sender_visit=sender.span_id,
        receiver_visit=receiver.span_id,
    )
