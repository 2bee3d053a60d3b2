"""What was handed over, said and done in one turn."""

from msgspec import Struct

from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.values import TracedValue, ValueSet
from seamwatch.model.fact import USER
from seamwatch.model.observation import Handoff, ToolCall, Visit
from seamwatch.primitives.lazy import lazy
from seamwatch.text.english import only_reads, speaks_of_trouble
from seamwatch.text.parsed import Text, read

_LONGEST_REFUSAL, _MOST_IN_REFUSAL = 300, 3


class Utterance(Struct, dict=True):
    """An agent's own words to another agent or to the user."""

    speaker: Visit
    listener: str
    crossing: Crossing | None
    """None for a reply to the user."""
    time: int
    text: Text
    values: list[TracedValue]

    @lazy
    def index(self) -> ValueSet:
        """Ask once the turn is read."""
        return ValueSet(self.values)

    @property
    def is_task(self) -> bool:
        return self.crossing is not None and self.crossing.handoff.kind == "delegate"


class Action(Struct, dict=True):
    """A call of a tool that does more than move control."""

    call: ToolCall
    visit: Visit
    briefing: Crossing | None
    """The handoff that set its agent going."""
    trouble: str | None
    """How it failed, if it did."""
    values: list[TracedValue]
    """Those of its arguments."""
    is_skimmed: bool = False

    @property
    def findings(self) -> Text:
        """As much of its result as is followed onward."""
        result = read(self.call.result or "")
        return result.skimmed if self.is_skimmed else result

    @lazy
    def index(self) -> ValueSet:
        return ValueSet(self.values)

    @lazy
    def ids(self) -> dict[str, TracedValue]:
        return {value.key: value for value in self.values if value.sort == "id"}

    @lazy
    def argument_words(self) -> set[str]:
        """Without those of their keys."""
        text = read(self.call.arguments or "")
        keys = (word for path, _, _ in text.leaves or () for word in read(path).mentions.words)
        return set(text.mentions.words).difference(keys)

    @property
    def asker(self) -> str:
        return self.briefing.handoff.sender if self.briefing else USER

    @lazy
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


class TurnActivity(Struct, dict=True):
    request: str | None = None
    """What the user said in this turn."""
    crossings: list[Crossing] = []
    utterances: list[Utterance] = []
    actions: list[Action] = []
    briefings: dict[str, Crossing] = {}
    """By visit, the handoff that set it going."""
    limit_hits: list[str] = []

    def note_limit(self, limit: str, is_reached: bool | int) -> None:
        if is_reached and limit not in self.limit_hits:
            self.limit_hits.append(limit)

    def upstream(self, visit: str) -> set[str]:
        """The visit, those that answered it, and those that handed over to any of them. Ask once the turn is read."""
        if visit not in self._upstreams:
            found = self._upstreams[visit] = {visit}
            for handoff in self._onward if visit in self._receivers else ():
                if handoff.receiver_visit in found:
                    found.add(handoff.sender_visit)
        return self._upstreams[visit]

    def is_troubled(self, visit: str) -> bool:
        """Whether a call seems to have failed in it or upstream of it."""
        return not self._troubled.isdisjoint(self.upstream(visit))

    @lazy
    def _upstreams(self) -> dict[str, set[str]]:
        return {}

    @lazy
    def _onward(self) -> list[Handoff]:
        return [crossing.handoff for crossing in reversed(self.crossings) if crossing.handoff.kind != "delegate"]

    @lazy
    def _receivers(self) -> set[str]:
        return {handoff.receiver_visit for handoff in self._onward}

    @lazy
    def _troubled(self) -> set[str]:
        return {action.call.visit for action in self.actions if action.looks_failed}
