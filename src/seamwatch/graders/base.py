"""A grader has two halves, which run in different stages and perhaps on different machines."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from msgspec import Struct

from seamwatch.config.rules import Rules
from seamwatch.model.observation import Handoff, Visit
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.model.stored import unpack
from seamwatch.model.verdict import Verdict
from seamwatch.sessions.lineage import Crossing, Lineage

Evidence = TypeVar("Evidence")
Learned = TypeVar("Learned")


@dataclass
class Scene:
    """All that `observe` may look at. At a session's end the turn is empty."""

    rules: Rules
    pipeline: PipelineKey
    turn: Turn
    crossings: list[Crossing]
    lineage: Lineage
    """With this turn already in it."""
    owners: dict[str, str]
    """The agent of each recent span of the session, by span id."""
    packed_earlier: list[bytes]
    notes: dict[str, bytes]
    """A grader may keep something bounded here, under its name, for the session's later turns."""

    @cached_property
    def earlier(self) -> list[Turn]:
        """The session's previous turns, as many as `limits.sample_bytes` holds."""
        return [unpack(turn, Turn) for turn in self.packed_earlier]

    @cached_property
    def visits(self) -> dict[str, Visit]:
        return {visit.span_id: visit for visit in (*self.lineage.visits, *self.turn.all(Visit))}

    def position(self, time: int) -> float:
        """The `Verdict.position` of something that happened within an agent."""
        return self.lineage.handoffs - sum(handoff.start > time for handoff in self.turn.all(Handoff)) - 0.5


@dataclass
class Bench:
    """What `decide` has beside the evidence and what it has learned."""

    rules: Rules
    pipeline: PipelineKey
    limit_hits: Counter[str]


class NothingLearned(Struct):
    pass


@dataclass(frozen=True)
class Grader(Generic[Evidence, Learned]):
    name: str
    evidence: type[Evidence]
    """Stored between the halves. It holds no text from payloads."""
    learned: type[Learned]
    """A Struct with defaults, kept per pipeline."""
    observe: Callable[[Scene], Evidence | None]
    """Sees a turn's text, in the sessions stage."""
    decide: Callable[[Evidence, Learned, Bench], Iterable[Verdict]]
    """Holds evidence against what is learned or declared, and learns from it, in the trends stage."""
    gist: Callable[[Evidence], object]
    """What is alike in sessions that went alike. Sessions with a rare gist are the ones kept as samples."""
    conclude: Callable[[Scene], Evidence | None] | None = None
    """Like `observe`, at the session's end, for what must happen eventually."""
