"""A grader has two halves, which run in different stages and perhaps on different machines."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from msgspec import Struct

from seamwatch.config.rules import Rules
from seamwatch.contracts.habits import Habit
from seamwatch.model.observation import Handoff, Visit
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.model.stored import pack, unpack
from seamwatch.model.verdict import Verdict
from seamwatch.sessions.account import Account, account_for
from seamwatch.sessions.lineage import Crossing, Lineage
from seamwatch.sessions.provenance import Provenance

Evidence = TypeVar("Evidence")
Learned = TypeVar("Learned")
_Key = TypeVar("_Key")
_Kept = TypeVar("_Kept")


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

    @cached_property
    def account(self) -> Account:
        """What was said and done in this turn, and where each value came from."""
        with self.memory("provenance", Provenance) as provenance:
            return account_for(self.turn, self.crossings, self.lineage, provenance)

    @contextmanager
    def memory(self, name: str, kind: type[_Kept]) -> Iterator[_Kept]:
        """One of `notes` as a Struct with defaults. It is stored again afterwards."""
        kept = unpack(self.notes[name], kind) if name in self.notes else kind()
        yield kept
        self.notes[name] = pack(kept)

    def position(self, time: int) -> float:
        """The `Verdict.position` of something that happened within an agent."""
        return self.lineage.handoffs - len(self._handoff_times) + bisect_right(self._handoff_times, time) - 0.5

    @cached_property
    def _handoff_times(self) -> list[int]:
        return sorted(handoff.start for handoff in self.turn.all(Handoff))


@dataclass
class Bench:
    """What `decide` has beside the evidence and what it has learned."""

    rules: Rules
    pipeline: PipelineKey
    limit_hits: Counter[str]

    def entry(self, table: dict[_Key, _Kept], key: _Key, new: Callable[[], _Kept]) -> _Kept:
        """What is learned under a key. Past the limit it is a blank that is not kept, and so fails nothing."""
        if key not in table:
            if len(table) >= self.rules.limits.habits_per_table:
                self.limit_hits["habits_per_table"] += 1
                return new()
            table[key] = new()
        return table[key]

    def habit(self, table: dict[_Key, Habit], key: _Key) -> Habit:
        return self.entry(table, key, Habit)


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
