"""A grader has two halves, which run in different stages and perhaps on different machines."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic, TypeVar

from msgspec import Struct

from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import declared
from seamwatch.grading.learning import Habit
from seamwatch.lineage.activity import TurnActivity, read_activity
from seamwatch.lineage.follow import Crossing, Lineage
from seamwatch.lineage.origins import Provenance
from seamwatch.model.fact import Fact
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.model.verdict import Verdict
from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.lazy import lazy

Evidence = TypeVar("Evidence")
Learned = TypeVar("Learned")
_Key = TypeVar("_Key")
_Kept = TypeVar("_Kept")


@dataclass
class TurnView:
    """All that `observe` may look at. At a session's end the turn is empty."""

    rules: Rules
    pipeline: PipelineKey
    turn: Turn
    crossings: list[Crossing]
    lineage: Lineage
    """With this turn already in it."""
    owner: Callable[[str], str | None]
    """The agent behind a recent span id or response id of the session."""
    notes: dict[str, bytes]
    """What graders `keep` for the session's later turns."""

    def __post_init__(self) -> None:
        self.declared = declared(self.rules, self.pipeline.name)
        self._handoff_times = [crossing.handoff.start for crossing in self.crossings]
        self._first_position = self.lineage.handoffs - len(self.crossings) - 0.5

    @lazy
    def visits(self) -> dict[str, Visit]:
        """By span id, those of this turn and the session's recent ones."""
        return {visit.span_id: visit for visit in (*self.lineage.visits, *self.turn.all(Visit))}

    @lazy
    def activity(self) -> TurnActivity:
        """What was said and done in this turn, and where each value came from."""
        provenance = self.recall("provenance", Provenance)
        activity = read_activity(self.turn, self.crossings, self.lineage, provenance)
        self.keep("provenance", provenance)
        return activity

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

    def facts_since(self, turn: int) -> list[Fact]:
        """Those of that turn and later ones, oldest first."""
        facts = self.lineage.facts
        return facts[bisect_left(facts, turn, key=attrgetter("turn")) :] if turn > 1 else facts

    def position(self, time: int) -> float:
        """The `Verdict.position` of something that happened within an agent."""
        return self._first_position + bisect_right(self._handoff_times, time)

    def recall(self, name: str, kind: type[_Kept]) -> _Kept:
        """What an earlier turn kept under this name, or else a blank."""
        return unpack(self.notes[name], kind) if name in self.notes else kind()

    def keep(self, name: str, memory: object) -> None:
        """It must be bounded, since a session need not be."""
        self.notes[name] = pack(memory)


@dataclass
class DecideContext:
    """What `decide` has beside the evidence and what it has learned."""

    rules: Rules
    pipeline: PipelineKey
    limit_hits: Counter[str]

    def __post_init__(self) -> None:
        self.declared = declared(self.rules, self.pipeline.name)
        self.enough = self.rules.learning.sessions

    def entry(self, table: dict[_Key, _Kept], key: _Key, new: Callable[[], _Kept]) -> _Kept:
        """What is learned under a key. Past the limit it is a blank that is not kept, and so fails nothing."""
        if key not in table:
            if len(table) >= self.rules.limits.habits_per_table:
                self.limit_hits["habits_per_table"] += 1
                return new()
            table[key] = new()
        return table[key]

    def habit(self, table: dict[_Key, Habit], key: _Key) -> Habit:
        return table.get(key) or self.entry(table, key, Habit)


class NothingLearned(Struct):
    pass


@dataclass(frozen=True)
class Grader(Generic[Evidence, Learned]):
    name: str
    evidence: type[Evidence]
    """Stored between the halves. It holds no text from payloads."""
    learned: type[Learned]
    """A Struct with defaults, kept per pipeline."""
    observe: Callable[[TurnView], Evidence | None]
    """Sees a turn's text, in the sessions stage."""
    decide: Callable[[Evidence, Learned, DecideContext], Iterable[Verdict]]
    """Holds evidence against what is learned or declared, and learns from it, in the trends stage."""
    sample_key: Callable[[Evidence], object]
    """What is alike in sessions that went alike. Sessions with a rare gist are the ones kept as samples."""
    conclude: Callable[[TurnView], Evidence | None] | None = None
    """Like `observe`, at the session's end, for what must happen eventually."""
