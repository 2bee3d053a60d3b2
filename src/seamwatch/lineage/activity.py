"""What was handed over, said and done in one turn."""

from msgspec import Struct

from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.values import TracedValue
from seamwatch.model.fact import USER
from seamwatch.model.observation import ToolCall, Visit
from seamwatch.text.english import only_reads, speaks_of_trouble
from seamwatch.text.parsed import Text, read

_LONGEST_REFUSAL, _MOST_IN_REFUSAL = 300, 3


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
    def looks_failed(self) -> bool:
        """It failed, or its short result has an English word of trouble or a flag that is false."""
        result = read(self.call.result or "")
        if self.trouble is not None or len(result.text) > _LONGEST_REFUSAL:
            return self.trouble is not None
        if only_reads(self.call.tool, self.call.read_only):
            return speaks_of_trouble(result.mentions.flat) and len(result.cells) <= _MOST_IN_REFUSAL
        given = {cell.value for cell in read(self.call.arguments or "").cells}
        news = [cell for cell in result.cells if cell.value not in given]
        is_denied = any(cell.value.canonical == "false" for cell in news) and all(c.value.kind != "id" for c in news)
        return is_denied or speaks_of_trouble(result.mentions.flat)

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
