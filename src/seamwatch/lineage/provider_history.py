"""Putting back the history that a provider keeps, so that a visit's first call shows all that its model read."""

from msgspec import Struct, structs

from seamwatch.dialects.provider_side import UNSTATED, may_be_continued
from seamwatch.model.observation import Message, ModelCall
from seamwatch.model.session import Turn

_MOST_KEPT, _LONGEST_KEPT = 4, 2**17
"""Between turns: so many histories, of so many characters in all. A call that continues another is `partial`."""


class History(Struct, array_like=True):
    """All that the provider holds once a response has ended."""

    ids: list[str]
    messages: list[Message]
    is_whole: bool


class _Link(Struct):
    """One call's part of a history."""

    before: "_Link | None"
    own: History

    def joined(self) -> History:
        parts, link = [self.own], self.before
        while link:
            parts.append(link.own)
            link = link.before
        messages = [message for part in reversed(parts) for message in part.messages]
        return History(self.own.ids, messages, all(part.is_whole for part in parts))


def with_histories(turn: Turn, kept: list[History], *, is_first: bool) -> Turn:
    """Follow each call's chain through the turn and on into `kept`, which is then brought up to date."""
    if not any(call.continues or may_be_continued(call) for call in turn.all(ModelCall)):
        return turn
    by_id = {name: _Link(None, history) for history in kept for name in history.ids}
    latest: dict[str, _Link] = {}
    observations = turn.observations.copy()
    for at, call in enumerate(observations):
        if type(call) is not ModelCall:
            continue
        if call.continues == UNSTATED and is_first and not latest:
            observations[at] = call = structs.replace(call, continues="")
        previous = latest.pop(call.visit, None)
        before = by_id.get(call.continues) if call.continues else None if call.lacks_task else previous
        if call.continues and not previous:
            observations[at] = _restored(call, before.joined() if before else None)
        latest[call.visit] = link = _Link(before, _part_of(call))
        link.own.is_whole &= bool(before) or not call.continues
        by_id.update(dict.fromkeys(link.own.ids, link))
    kept += [link.joined() for link in list(latest.values())[-_MOST_KEPT:]]
    del kept[:-_MOST_KEPT]
    while sum(len(message.text) for history in kept for message in history.messages) > _LONGEST_KEPT:
        del kept[0]
    return structs.replace(turn, observations=observations)


def _part_of(call: ModelCall) -> History:
    outputs = call.outputs or ()
    ids = [call.response_id, call.conversation, *(message.call_id for message in outputs)]
    is_whole = not call.partial and call.inputs is not None and (call.outputs is not None or call.failure is not None)
    return History(list(filter(None, ids)), [*(call.inputs or ()), *outputs], is_whole)


def _restored(call: ModelCall, history: History | None) -> ModelCall:
    if not (history and history.is_whole):
        call = structs.replace(call, partial=True, unseen=call.unseen or "history")
    if not history or call.inputs is None:
        return call
    tools = {message.call_id: message.tool for message in history.messages if message.kind == "call"}
    own = [structs.replace(m, tool=m.tool or tools.get(m.call_id, "")) if m.call_id else m for m in call.inputs]
    return structs.replace(call, inputs=history.messages + own, continues="")
