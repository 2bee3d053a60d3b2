"""What a grader is shown of one turn."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import declared
from seamwatch.grading.verdicts import Moment, Place
from seamwatch.lineage.activity import TurnActivity, Utterance
from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.state import Lineage
from seamwatch.model.fact import Fact
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.primitives.lazy import lazy
from seamwatch.text.parsed import Text, read


@dataclass
class TurnView:
    """One turn of a session, with its text. At the session's end the turn is empty."""

    rules: Rules
    pipeline: PipelineKey
    turn: Turn
    activity: TurnActivity
    """What was handed over, said and done, and where each value came from."""
    lineage: Lineage
    """With this turn already in it."""
    owner: Callable[[str], str | None]
    """The agent behind a recent span id or response id of the session."""
    is_resumed: bool = False
    """The session had ended before, so its earlier turns are not in the lineage."""

    def __post_init__(self) -> None:
        self.declared = declared(self.rules, self.pipeline.name)
        self.crossings = self.activity.crossings
        self._handoff_times = [crossing.handoff.start for crossing in self.crossings]
        self._first_position = self.lineage.handoffs - len(self.crossings) - 0.5

    @lazy
    def visits(self) -> dict[str, Visit]:
        """By span id, those of this turn and the session's recent ones."""
        return {visit.span_id: visit for visit in (*self.lineage.visits, *self.turn.all(Visit))}

    @lazy
    def last_attempts(self) -> dict[tuple[str, str | None], Visit | ModelCall | ToolCall]:
        """By agent and subject: a tool's name, `model`, or None for its own run. A retry that works is no fault."""
        last: dict[tuple[str, str | None], Visit | ModelCall | ToolCall] = {}
        visits = self.visits
        for step in self.turn.observations:
            if type(step) is Visit:
                last[step.agent, None] = step
            elif type(step) is ModelCall and step.visit in visits:
                last[visits[step.visit].agent, "model"] = step
            elif type(step) is ToolCall and step.visit in visits and not step.control:
                last[visits[step.visit].agent, step.tool] = step
        return last

    def as_delivered(self, said: Utterance) -> Text:
        """An agent's words, or what is left of them if code between the two agents passed on less."""
        crossing, arrived = said.crossing, None
        if crossing and not crossing.partial and crossing.handoff.kind == "return":
            arrived = self._whole_results.get(said.speaker.through)
        elif crossing and not crossing.partial and len(crossing.messages or ()) == 1:
            arrived = None if said.text.text in crossing.prompt else crossing.received
        return read(arrived) if arrived and len(arrived) < len(said.text.text.strip()) else said.text

    @lazy
    def _whole_results(self) -> dict[str, str | None]:
        return {call.span_id: call.result for call in self.turn.all(ToolCall) if not call.partial}

    def facts_since(self, turn: int) -> list[Fact]:
        """Those of that turn and later ones, oldest first."""
        facts = self.lineage.facts
        return facts[bisect_left(facts, turn, key=attrgetter("turn")) :] if turn > 1 else facts

    def position(self, time: int, moment: Moment = Moment.DURING) -> float:
        """The `Verdict.position` of something that happened within an agent."""
        return self._first_position + bisect_right(self._handoff_times, time) + moment

    def place(self, step: Visit | ModelCall | ToolCall, moment: Moment = Moment.DURING) -> Place:
        """For a verdict on a call, or on how a visit ended."""
        if isinstance(step, Visit):
            return Place(step.agent, step.span_id, self.position(step.end - 1, moment))
        return Place(self.visits[step.visit].agent, step.span_id, self.position(step.start, moment))

    def place_of_words(self, said: Utterance, moment: Moment = Moment.AFTERWARDS) -> Place:
        position = said.crossing.position + moment if said.crossing else self.position(said.time, moment)
        return Place(said.speaker.agent, said.speaker.span_id, position)

    def place_of(self, crossing: Crossing, moment: Moment = Moment.DURING) -> Place:
        """For a verdict on a handoff, which its sender answers for."""
        return Place(crossing.handoff.sender, crossing.handoff.sender_visit, crossing.position + moment)
