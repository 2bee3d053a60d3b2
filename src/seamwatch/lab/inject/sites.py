"""The handoffs of recorded sessions, as places to put a fault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import structs

from seamwatch.lab.inject.rewriting import Rewrite
from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.follow import follow
from seamwatch.model.fact import Fact
from seamwatch.model.observation import Handoff, Message, ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.primitives.codec import pack, unpack
from seamwatch.stages.sessions.open_session import OpenSession


@dataclass
class Site:
    """One handoff of a recorded session, with ways to tamper with it."""

    turns: list[Turn]
    at: int
    """The index of the turn that has the handoff."""
    crossing: Crossing

    def copy(self) -> "Site":
        """A deep copy of the turns, whose observations may be changed."""
        return Site(unpack(pack(self.turns), list[Turn]), self.at, self.crossing)

    @property
    def turn(self) -> Turn:
        return self.turns[self.at]

    @property
    def handoff(self) -> Handoff:
        return self.crossing.handoff

    @property
    def arrived(self) -> list[Fact]:
        facts = (followed.fact for followed in self.crossing.followed if followed.fate == "arrived")
        return [fact for fact in facts if fact.value.kind != "flag"]

    def visit(self, span_id: str) -> Visit | None:
        return next((visit for turn in self.turns for visit in turn.all(Visit) if visit.span_id == span_id), None)

    @cached_property
    def receipt(self) -> ModelCall | None:
        """The model call in which the receiver read what it was handed."""
        return next((call for call in self.turn.all(ModelCall) if call.span_id == self.crossing.span_id), None)

    @property
    def received(self) -> str:
        if self.receipt:
            texts = [self.receipt.system, *(message.text for message in self.receipt.inputs or ())]
            return "\n".join(filter(None, texts))
        if not (shown := self.visit(self.crossing.span_id)):
            return ""
        return (shown.output if self.handoff.kind == "return" else shown.input) or ""

    def rewrite(self, change: Rewrite) -> None:
        """Change what was handed over everywhere that it was recorded, on the sender's side and the receiver's."""
        self._rewrite_sent(change)
        if self.receipt:
            self.receipt.inputs = _rewritten(self.receipt.inputs, change)
            self.receipt.system = self.receipt.system and change(self.receipt.system)
        if self.handoff.kind != "return" and (receiver := self.visit(self.handoff.receiver_visit)):
            receiver.input = receiver.input and change(receiver.input)

    def _rewrite_sent(self, change: Rewrite) -> None:
        handoff = self.handoff
        if handoff.kind != "delegate" and (sender := self.visit(handoff.sender_visit)):
            sender.output = sender.output and change(sender.output)
        calls = (call for turn in self.turns for call in turn.all(ModelCall) if call.visit == handoff.sender_visit)
        if spoken := [call for call in calls if call.start <= handoff.start]:
            spoken[-1].outputs = _rewritten(spoken[-1].outputs, change)
        for tool in self.turn.all(ToolCall):
            if not (tool.control and tool.start <= handoff.start <= tool.end):
                continue
            if handoff.kind == "return" and tool.visit == handoff.receiver_visit:
                tool.result = tool.result and change(tool.result)
            elif tool.visit == handoff.sender_visit:
                tool.arguments = tool.arguments and change(tool.arguments)

    @property
    def work(self) -> list[ToolCall]:
        """The sender's tool calls before the handoff, and the receiver's if nobody takes over from it."""
        handoff = self.handoff
        is_last = all(other.sender_visit != handoff.receiver_visit for other in self.turn.all(Handoff))
        return [
            call
            for call in self.turn.all(ToolCall)
            if not (call.control or call.failure)
            and (
                (call.visit == handoff.sender_visit and call.start <= handoff.start)
                or (call.visit == handoff.receiver_visit and is_last and handoff.kind != "return")
            )
        ]

    def rewrite_call(self, call: ToolCall, result: str | None) -> None:
        """Make the agent's own messages show this result of the call or, with None, no such call at all."""

        def is_of_call(message: Message) -> bool:
            same = message.call_id == call.call_id if message.call_id and call.call_id else message.tool == call.tool
            return same and message.kind in (("call", "result") if result is None else ("result",))

        def mended(messages: list[Message] | None) -> list[Message] | None:
            if result is None:
                return messages and [message for message in messages if not is_of_call(message)]
            return messages and [structs.replace(m, text=result) if is_of_call(m) else m for m in messages]

        for model in self.turn.all(ModelCall):
            model.inputs, model.outputs = mended(model.inputs), mended(model.outputs)


def _rewritten(messages: list[Message] | None, change: Rewrite) -> list[Message] | None:
    return messages and [structs.replace(message, text=change(message.text)) for message in messages]


def sites_of(turns: Sequence[Turn]) -> Iterator[Site]:
    session = OpenSession(tenant=turns[0].tenant, id=turns[0].session_id, opened=0)
    joined: list[Turn] = []
    for at, turn in enumerate(turns):
        joined.append(session.join(turn))
        # Every site shares the list, so it has the later turns by the time that it is used.
        yield from (Site(joined, at, crossing) for crossing in follow(session.lineage, joined[-1]).crossings)
