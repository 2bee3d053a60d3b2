"""The base class of the three stages. Each is a function of one partition's records: no clock, I/O or randomness."""

import traceback
import zlib
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import PurePath
from typing import Any, ClassVar, TypeVar

from msgspec import Struct

from seamwatch.config.rules import Rules
from seamwatch.graders.registry import graders
from seamwatch.grading.runner import GraderRunner
from seamwatch.model.status import GRADER_ERRORS, StageName, StageStatus
from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.errors import UnusableInput
from seamwatch.redaction import redact
from seamwatch.stages.core.records import (
    FORMAT,
    STATUS,
    UNPARTITIONED,
    Configure,
    Layout,
    Message,
    Outlet,
    Output,
    Record,
    SetAside,
    Snapshot,
    Tick,
)
from seamwatch.stages.core.shelf import Shelf

SIDE_BY_SIDE = 32
_CORE, _FINISHED = "core", object()
_Result = TypeVar("_Result")

Steps = Iterator[None]
"""The work on one trace or session, as a generator that yields wherever other work may be interleaved."""


class _Versioned(Struct):
    """Only a snapshot's format number, which can be read whatever the format."""

    format: int


class _Core(_Versioned):
    """The part of a snapshot that every stage has."""

    time: float
    age: float
    configured: Configure | None
    sequences: dict[str, int]
    counts: dict[str, int]
    limit_hits: dict[str, int]


def partition_of(key: str, partitions: int) -> int:
    return zlib.crc32(key.encode(errors="replace")) % partitions


class Stage(ABC):
    """A deterministic state machine over one partition: `apply` records, `snapshot` the state, `restore` it."""

    name: ClassVar[StageName]
    feeds: ClassVar[Outlet | None] = None
    events: ClassVar[tuple[str, ...]] = ()
    """The names of its counters, so that each can be shown while it is still zero."""

    def __init__(self, partition: int = 0, layout: Layout = UNPARTITIONED) -> None:
        self.partition, self.layout = partition, layout
        self.rules = Rules()
        self.time = 0.0
        """The latest log time."""
        self.age = 0.0
        """Elapsed log time, with each gap capped at `sessions.max_step`. All waits are measured in this."""
        self.counts = Counter(dict.fromkeys(("set_aside", *self.events), 0))
        self.limit_hits: Counter[str] = Counter()
        self._told_limits: set[str] = set()
        self.configured: Configure | None = None
        self._sequences: Counter[str] = Counter()
        self._outputs: list[Output] = []
        self.on_work: Callable[[StageName, str], str | None] = lambda stage, key: None
        """Called with the trace or session about to be worked on. If it returns a reason, that one is set aside."""
        self.shelf = Shelf()
        """A runtime with a budget of memory sets its own, before `restore`."""
        self._working_on = ""
        self._runner: GraderRunner | None = None

    @property
    def runner(self) -> GraderRunner:
        """The graders, set up for the current rules."""
        if not self._runner or self._runner.rules is not self.rules:
            self._runner = GraderRunner(graders().values(), self.rules, self._note_grader_error)
        return self._runner

    @property
    def is_judged_by_file(self) -> bool:
        return bool(self.configured and self.configured.is_judged_by_file)

    @property
    def has_judge(self) -> bool:
        return bool(self.rules.judge.endpoint) or self.is_judged_by_file

    def apply(self, record: Record, offset: int = 0) -> list[Output]:
        """Process the partition's next record. Bad content is set aside; after an exception, discard the stage."""
        for ready in (record,) if type(record.message) is SetAside else self._admit(record):
            message = ready.message
            if ready.time > self.time or type(message) in (Tick, Configure):
                self._catch_up()
            if ready.time > self.time:
                self.age += min(ready.time - self.time, self.rules.sessions.max_step) if self.time else 0
                self.time = ready.time
                self._expire()
            if type(message) is Configure:
                self._configure(message)
            elif type(message) is Tick:
                self._broadcast(message)
            elif type(message) is SetAside:
                self._set_aside(message)
            else:
                self._handle(message, offset)
        outputs, self._outputs = self._outputs, []
        return outputs

    def snapshot(self) -> Snapshot:
        own = self._save()  # first, since it may count something
        counts, hits = dict(self.counts), dict(self.limit_hits)
        core = _Core(FORMAT, self.time, self.age, self.configured, self._sequences, counts, hits)
        status = StageStatus(
            stage=self.name, partition=self.partition, time=self.time, counts=counts, limit_hits=hits, open=len(self)
        )
        return Snapshot({_CORE: pack(core), STATUS: pack(status)} | own, self._needs())

    def restore(self, parts: Mapping[str, bytes], records: Iterable[tuple[int, Record]] = ()) -> None:
        """Bring a new stage to where a snapshot was taken, given all its parts and the records that it needs."""
        if not parts:
            return
        if (found := unpack(parts[_CORE], _Versioned).format) > FORMAT:
            raise UnusableInput(f"the saved state has format {found}, and this seamwatch reads {FORMAT}: upgrade it")
        core = unpack(parts[_CORE], _Core)
        self.time, self.age, self.configured = core.time, core.age, core.configured
        self.rules = Rules.from_stored(core.configured.rules) if core.configured else Rules()
        self._sequences.update(core.sequences)
        self.counts.update(core.counts)
        self.limit_hits.update(core.limit_hits)
        self.newly_hit()
        self._load(parts)
        for offset, record in records if self._needs() else ():
            self.read_again(record, offset)

    def newly_hit(self) -> list[str]:
        """The limits that have had their first hit since the last call. For a runtime's log, after a snapshot."""
        new = [limit for limit, hits in self.limit_hits.items() if hits and limit not in self._told_limits]
        self._told_limits.update(new)
        return new

    def read_again(self, record: Record, offset: int) -> None:  # noqa: B027
        """Take one of the records that the restored snapshot needs. They come in order, before any `apply`."""

    def _configure(self, message: Configure) -> None:
        if not self.configured or message.issued > self.configured.issued:
            self._attempt("rules", self._take_rules, message)

    def _take_rules(self, message: Configure) -> None:
        self.rules, self.configured = Rules.from_stored(message.rules), message
        self._broadcast(message)

    def _emit(self, outlet: Outlet, partition: int, message: Message) -> None:
        self._sequences[name := f"{outlet}/{partition}"] += 1
        record = Record(self.time, message, self.partition, self._sequences[name])
        self._outputs.append(Output(outlet, partition, record))

    def _forward(self, key: str, message: Message) -> None:
        assert self.feeds
        self._emit(self.feeds, partition_of(key, getattr(self.layout, self.feeds)), message)

    def _broadcast(self, message: Message) -> None:
        if self.feeds:
            for partition in range(getattr(self.layout, self.feeds)):
                self._emit(self.feeds, partition, message)

    def _attempt(self, key: str, work: Callable[..., _Result], *arguments: Any) -> _Result | None:
        """Do the work on one trace or session. If that raises, it is set aside, and the others go on."""
        outer, self._working_on, result = self._working_on, key, None
        if reason := self.on_work(self.name, key):
            self._set_aside(SetAside(self.name, redact(key), reason))
        else:
            result = self._guarded(key, work, arguments)
        self._working_on = outer
        self.on_work(self.name, outer)
        return result

    def _guarded(self, key: str, work: Callable[..., _Result], arguments: tuple[Any, ...]) -> _Result | None:
        try:
            return work(*arguments)
        except MemoryError:
            raise  # it may have left other state half changed, and this input may not be the cause
        except Exception as error:
            self._set_aside(SetAside(self.name, redact(key), _described(error)))
            return None

    def _side_by_side(self, jobs: Iterable[tuple[str, Steps]]) -> None:
        """Run several jobs through `_attempt`, interleaved a step at a time.

        That is a quarter quicker than one after the other, since a step's code stays in the processor's caches.
        """
        waiting = iter(jobs)
        while running := deque(islice(waiting, SIDE_BY_SIDE)):
            while running:
                key, steps = job = running.popleft()
                if self._attempt(key, _has_more, steps):
                    running.append(job)

    def _note_grader_error(self, grader: str, error: Exception) -> None:
        """Count a grader's error. Only the 1st, 2nd, 4th, 8th... is reported, as a broken one raises on every turn."""
        self.counts[GRADER_ERRORS + grader] += 1
        if self.counts[GRADER_ERRORS + grader].bit_count() == 1:
            self._emit("set_aside", 0, SetAside(self.name, f"the work of the grader {grader}", _described(error)))

    def _set_aside(self, aside: SetAside) -> None:
        self.counts["set_aside"] += 1
        self._emit("set_aside", 0, aside)

    def _set_aside_stray(self, message: Message, offset: int) -> None:
        reason = f"a {type(message).__name__} does not belong in the input of the {self.name} stage"
        self._set_aside(SetAside(self.name, f"offset {offset}", reason))

    def _admit(self, record: Record) -> Iterable[Record]:
        return (record,)

    def _catch_up(self) -> None:  # noqa: B027
        """Do any work that was put off, since the time or the rules are about to change."""

    def release(self) -> None:  # noqa: B027
        """Take its things off the shelf, before it is discarded."""

    def _needs(self) -> list[int]:
        return []

    @abstractmethod
    def __len__(self) -> int:
        """How many traces, sessions or gradings it holds."""

    @abstractmethod
    def _expire(self) -> None:
        """Close what has waited long enough."""

    @abstractmethod
    def _handle(self, message: Message, offset: int) -> None: ...

    @abstractmethod
    def _save(self) -> dict[str, bytes | None]: ...

    @abstractmethod
    def _load(self, parts: Mapping[str, bytes]) -> None: ...


def _has_more(steps: Steps) -> bool:
    return next(steps, _FINISHED) is not _FINISHED


def _described(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return redact(f"{type(error).__name__} in {PurePath(frame.filename).name}, {frame.name}: {error}")[:500]
