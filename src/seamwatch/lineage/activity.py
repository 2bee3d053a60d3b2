"""What was handed over, said and done in one turn."""

from msgspec import Struct

from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.values import TracedValue
from seamwatch.model.fact import USER
from seamwatch.model.observation import ToolCall, Visit
from seamwatch.text.parsed import Text


class Utterance(Struct):
    """An agent's own words to another agent or to the user."""

    speaker: Visit
    listener: str
    crossing: Crossing | None
    """None for a reply to the user."""
    time: int
    text: Text
    values: list[TracedValue]

    @property
    def is_task(self) -> bool:
        return self.crossing is not None and self.crossing.handoff.kind == "delegate"


class Action(Struct):
    """A call of a tool that does more than move control."""

    call: ToolCall
    visit: Visit
    briefing: Crossing | None
    """The handoff that set its agent going."""
    trouble: str | None
    """How it failed, if it did."""
    values: list[TracedValue]
    """Those of its arguments."""

    @property
    def asker(self) -> str:
        return self.briefing.handoff.sender if self.briefing else USER

    @property
    def written(self) -> str:
        return f"{self.call.tool}({self.call.arguments or ''})"


class TurnActivity(Struct):
    request: str | None = None
    """What the user said in this turn."""
    crossings: list[Crossing] = []
    utterances: list[Utterance] = []
    actions: list[Action] = []
    briefings: dict[str, Crossing] = {}
    """By visit, the handoff that set it going."""

    def upstream(self, visit: str) -> set[str]:
        """The visit, those that answered it, and those that handed over to any of them."""
        found = {visit}
        for crossing in reversed(self.crossings):
            if crossing.handoff.kind != "delegate" and crossing.handoff.receiver_visit in found:
                found.add(crossing.handoff.sender_visit)
        return found
