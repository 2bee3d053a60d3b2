"""What a grader is. It has two halves, which run in different stages and perhaps on different machines."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar, get_args

from msgspec import Struct, structs

from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import declared
from seamwatch.grading.learning import Habit
from seamwatch.grading.view import TurnView
from seamwatch.model.dimension import Dimension
from seamwatch.model.session import PipelineKey
from seamwatch.model.status import EdgeStatus
from seamwatch.model.verdict import Check, Verdict
from seamwatch.primitives.room import Door, Room, Table, is_roomy, putting_out_of, roomy_below

Evidence = TypeVar("Evidence")
Memory = TypeVar("Memory")
Learned = TypeVar("Learned")
_Key = TypeVar("_Key")
_Kept = TypeVar("_Kept")


class Nothing(Struct):
    """For a grader that remembers nothing, learns nothing or takes no options."""


@dataclass
class DecideContext:
    """What `decide` has beside the evidence and what it has learned."""

    rules: Rules
    pipeline: PipelineKey
    limit_hits: Counter[str]
    sessions: int = 0
    """How many the pipeline has had."""
    door: Door = field(default_factory=lambda: Door(Room(), Counter()))
    kept: Callable[[], Collection[Check]] = frozenset
    """The checks with an incident or a review. What they rest on keeps its place."""
    grader: str = ""
    """The one that is deciding."""

    def __post_init__(self) -> None:
        self.door.limit_hits = self.limit_hits
        self._roomy_below = roomy_below(self.rules.limits.habits_per_table)
        self.declared = declared(self.rules, self.pipeline.name)
        self.enough = self.rules.learning.sessions
        """How often something must have held before it is taken to be the rule."""

    def entry(self, table: dict[_Key, _Kept], key: _Key, new: Callable[[], _Kept]) -> _Kept:
        """What is learned under a key. One that finds no place gets a blank that is not kept, and is no rule."""
        if len(table) >= self._roomy_below:
            most, kind = self.rules.limits.habits_per_table, (self.grader, getattr(new, "__name__", ""))
            if not self.has_place(table, key, "habits_per_table", most, kind):
                return _untrusted(new())
        if key not in table:
            table[key] = new()
        return table[key]

    def habit(self, table: dict[_Key, Habit], key: _Key) -> Habit:
        return (len(table) < self._roomy_below and table.get(key)) or self.entry(table, key, Habit)

    def has_place(self, table: dict[_Key, Any], key: _Key, limit: str, most: int, scope: object = None) -> bool:
        """Whether the key is in the table or may be added, for which an idle or seldom seen one may have gone."""
        return is_roomy(table, most) or self.door.admits(Table(limit, most, table, putting_out_of(table), scope), key)


def _untrusted(blank: _Kept) -> _Kept:
    """A habit that was never broken can fail a session. One that is not kept would never learn better."""
    for part in (blank, *structs.astuple(blank)) if isinstance(blank, Struct) else ():
        if isinstance(part, Habit):
            part.asked = 1
    return blank


class Grader(ABC, Generic[Evidence, Memory, Learned]):
    """Asks one question of every turn. Its three type arguments are what it stores, as MessagePack.

    - `Evidence` goes from `observe` to `decide`.
    - `Memory` is kept for one session, between its turns.
    - `Learned` is kept for one pipeline.

    The last two start as `Memory()` and `Learned()`, and must stay bounded. A grader keeps nothing on `self`, reads no
    clock and does no I/O, so that a replay gives the same verdicts.
    """

    name: ClassVar[str]
    """What it is stored and configured under. It never changes."""
    version: ClassVar[int] = 1
    """Raise it when a stored type changes, or when the same traffic would fail more often."""
    dimensions: ClassVar[tuple[Dimension, ...]]
    reasons: ClassVar[Mapping[str, str]]
    """Each reason that it gives, with what that means in words."""
    heuristic: ClassVar[frozenset[str]] = frozenset()
    """The reasons that rest on a guess. A check that often fails for one from the start is a standing finding."""
    Options: ClassVar[type[Struct]] = Nothing
    """What `graders.NAME.options` may hold. Every field has a default."""

    evidence_type: ClassVar[Any]
    memory_type: ClassVar[Any]
    learned_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for base in vars(cls).get("__orig_bases__", ()):
            cls.evidence_type, cls.memory_type, cls.learned_type = get_args(base)

    def __init__(self, options: Any = None) -> None:
        self.options = options or self.Options()

    @abstractmethod
    def observe(self, view: TurnView, memory: Memory) -> Evidence | None:
        """Sees a turn's text, in the sessions stage."""

    def conclude(self, view: TurnView, memory: Memory) -> Evidence | None:
        """Like `observe`, at the session's end, for what must happen eventually."""
        return None

    @abstractmethod
    def decide(self, evidence: Evidence, learned: Learned, context: DecideContext) -> Iterable[Verdict]:
        """Holds evidence against what is learned or declared, and learns from it, in the trends stage."""

    def sample_key(self, evidence: Evidence) -> object:
        """What is alike in sessions that went alike. Sessions with a rare key are the ones kept as samples."""
        return None

    def needs_sample(self, evidence: Evidence) -> bool:
        """Whether what `conclude` found is worth keeping the session for."""
        return False

    def edges(self, learned: Learned, rules: Rules) -> list[EdgeStatus]:
        """What it has learned of each edge, for the report."""
        return []

    def migrate(self, version: int, stored: Any) -> Learned | None:
        """What another version learned, given as plain lists and dicts. With None it is learned again."""
        return None

    def migrate_evidence(self, version: int, stored: Any) -> Evidence | None:
        """The same for evidence that was under way at an upgrade. With None it is dropped, and counted."""
        return None


class StatelessGrader(Grader[list[Verdict], Nothing, Nothing]):
    """A grader that needs nothing but the turn in hand."""

    @abstractmethod
    def grade(self, view: TurnView) -> Iterable[Verdict]:
        """Give passes as well as failures, since it is the rate that is watched."""

    def observe(self, view: TurnView, memory: Nothing) -> list[Verdict] | None:
        return list(self.grade(view)) or None

    def decide(self, evidence: list[Verdict], learned: Nothing, context: DecideContext) -> list[Verdict]:
        return evidence

    def sample_key(self, evidence: list[Verdict]) -> object:
        return [(verdict.agent, verdict.field, verdict.reason) for verdict in evidence if verdict.outcome == "fail"]


AnyGrader = Grader[Any, Any, Any]
