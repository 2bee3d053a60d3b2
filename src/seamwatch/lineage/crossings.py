"""What the receiver of a handoff got."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from operator import attrgetter

from msgspec import Struct

from seamwatch.model.fact import Fact, Fate
from seamwatch.model.observation import Handoff, ModelCall, Visit
from seamwatch.primitives.lazy import lazy
from seamwatch.text.mentions import Mentions, joined
from seamwatch.text.parsed import read

_FEW_ANSWERS = 16


class Followed(Struct, gc=False):
    """One field at one handoff. A field with many values, such as a list of offers, arrives if any of them does."""

    fact: Fact
    fate: Fate
    instead: str | None = None
    """What stands in its place, in a normal form."""
    inherited: bool = False
    """The sender never had it."""
    alternatives: int = 1
    written: str | None = None
    """`instead` as the handoff has it."""


class Crossing(Struct, dict=True):
    """A handoff, with what its receiver got and what became of each field."""

    handoff: Handoff
    position: int
    span_id: str
    """The span that shows what the receiver got."""
    messages: list[str] | None
    """What the receiver got, or None if that was not captured."""
    partial: bool = False
    prompt: str = ""
    """The receiver's, since some apps hand over by filling it in."""
    sources: list[str] = []
    followed: list[Followed] = []

    @property
    def received(self) -> str | None:
        return None if self.messages is None else "\n".join(self.messages)

    @lazy
    def mentions(self) -> Mentions:
        return joined([read(message).mentions for message in self.messages or ()])


def receipt(
    handoff: Handoff, position: int, calls: Sequence[ModelCall], visits: Mapping[str, Visit], *, is_whole: bool
) -> Crossing:
    """What the receiver got is the input of the next of its model `calls`."""
    returns = handoff.kind == "return"
    index = bisect_left(calls, handoff.start, key=attrgetter("start")) if returns else 0
    call = calls[index] if index < len(calls) else None
    prompt = (call.system or "") if call and not returns else ""
    if call and call.inputs is not None:
        messages, is_all = [message.text for message in call.inputs], True
        if returns and len(messages) > _FEW_ANSWERS and (sender := visits.get(handoff.sender_visit)):
            messages, is_all = _without_other_answers(messages, sender, visits)
        return Crossing(handoff, position, call.span_id, messages, call.partial or not is_all, prompt)
    if call and returns:
        return Crossing(handoff, position, call.span_id, None)
    # No model's input shows it, so the agents' own spans are all there is.
    if not (visit := visits.get(handoff.sender_visit if returns else handoff.receiver_visit)):
        return Crossing(handoff, position, handoff.span_id, None)
    text = visit.output if returns else visit.input
    partial = visit.partial or not is_whole or bool(call and (call.unseen or call.continues))
    return Crossing(handoff, position, visit.span_id, None if text is None else [text], partial, prompt)


def _without_other_answers(messages: list[str], sender: Visit, visits: Mapping[str, Visit]) -> tuple[list[str], bool]:
    """Where many delegates answer at once, each would be held against all. False if more than answers was left out."""
    others = {visit.output for visit in visits.values() if visit.caller == sender.caller} - {sender.output}
    rest = [message for message in messages if message not in others]
    if len(messages) - len(rest) < _FEW_ANSWERS or sender.output not in rest:
        return messages, True
    return (rest, True) if len(rest) <= _FEW_ANSWERS else ([sender.output or ""], False)
