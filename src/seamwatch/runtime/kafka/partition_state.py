"""One stage partition in memory, from loading its checkpoint until anything goes wrong."""

import logging
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import aclosing, suppress

from msgspec import structs

from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.errors import UnusableInput
from seamwatch.redaction import redact
from seamwatch.runtime.kafka.alignment import Alignment
from seamwatch.runtime.kafka.bookmark import Bookmark, is_the_same_log
from seamwatch.runtime.kafka.checkpoints import Changes, Checkpoints, Superseded
from seamwatch.runtime.kafka.client import Client, IncomingRecord, OutgoingRecord
from seamwatch.runtime.kafka.connection import TROUBLE
from seamwatch.runtime.kafka.deaths import MemoryDeaths
from seamwatch.runtime.kafka.framing import RecordBatch, Unreadable, Unwrapper
from seamwatch.runtime.kafka.outbox import Outbox
from seamwatch.runtime.kafka.progress import AFRESH, COPIED, Progress, position_in_new_log
from seamwatch.runtime.kafka.topics import StagePartition, Topics
from seamwatch.runtime.kafka.workbench import Workbench
from seamwatch.runtime.output_log import log_first_hits, log_output
from seamwatch.runtime.published_state import PublishedState
from seamwatch.stages.core.records import PUBLIC, Layout, Record, SetAside
from seamwatch.stages.core.stage import Stage
from seamwatch.stages.sessions.stage import Sessions
from seamwatch.stages.trends.stage import Trends
from seamwatch.stages.turns.stage import Turns

_STAGES: dict[str, type[Stage]] = {"turns": Turns, "sessions": Sessions, "trends": Trends}
_PROGRESS, _DEATHS = "kafka/progress", "kafka/deaths"
_DOUBTFUL_GAP_SECONDS = 15
"""In a longer gap between two records, the topic may have been replaced and refilled unseen."""

Poison = dict[tuple[int, int], str]
"""Why a record made its stage raise, by its offset and its index in the batch."""

log = logging.getLogger(__name__)


class Unsound(Exception):
    """The stage raised, so its state may be half changed and must be loaded again."""


class Replaced(Exception):
    """The input is no longer the log that was being read, so the state must be loaded again."""


class PartitionState:
    """A stage with its checkpoints and unsent outputs. After any error it is closed, and a new one is loaded.

    Its coroutines run on the event loop, and hand whatever makes the stage work to the workbench's thread.
    """

    def __init__(
        self,
        client: Client,
        topics: Topics,
        stage_partition: StagePartition,
        own_published: PublishedState,
        poison: Poison,
        bench: Workbench,
    ) -> None:
        self._client, self._topics, self._stage_partition = client, topics, stage_partition
        self._published, self._poison, self._bench = own_published, poison, bench
        self._input = topics.input_of(stage_partition)
        self._state = Checkpoints(client, topics.state, topics.stage_partitions.index(stage_partition))
        self._status = Checkpoints(client, topics.status, topics.stage_partitions.index(stage_partition))
        self._unwrapper, self._deaths = Unwrapper(bench.chunks), MemoryDeaths()
        self._chunks: dict[int, list[int]] = {}
        """For each batch, by the offset that completed it, the offsets of all its chunks."""
        self._outbox = Outbox(topics, stage_partition)
        self._alignment = Alignment(topics.partitions, bench.outboxes.room)
        self.stage = _STAGES[stage_partition.stage](stage_partition.partition, Layout(*[topics.partitions] * 3))
        self.stage.shelf = bench.shelf
        self.position = self.saved_position = 0
        self._bookmark: Bookmark | None = None

    async def begin(self, was_saved: bool = False, former_end: int = 0) -> bool:
        """Load the checkpoint, of which there must be one if `was_saved`. Returns whether the input is the same log.

        `former_end` is how far an input that has been replaced is known to have gone.
        """
        async with self._bench.reading():
            parts = await self._load(was_saved)
            progress = unpack(parts[_PROGRESS], Progress) if parts else Progress()
            await self._bench.run(self.stage.restore, parts)
            self.stage.counts.update(recreated_inputs=0, unpublished_records=0)
            if is_same := await is_the_same_log(self._client, self._input, progress.position, progress.bookmark):
                self.position, self._bookmark = progress.position, progress.bookmark
                self._count_lost(await self._read_again(progress))
            else:
                await self._take_up_new_log(progress, former_end)
        self.stage.on_work, self.saved_position = self._deaths.on_work, self.position
        self._note_memory()
        await self._client.write(self._deliverable(progress.outgoing_records))
        if parts:
            await self._status.replace({name: part for name, part in parts.items() if name.startswith(PUBLIC)})
            self._published.post(*self._stage_partition, parts)
        if not is_same:
            await self.checkpoint({_DEATHS: None})
        return is_same

    def close(self) -> None:
        for share in (self._bench.outboxes, self._bench.sessions):
            share.note(self, 0)
        self._bench.run_later(self.stage.release)
        self._bench.run_later(self._unwrapper.release)

    async def take(self, records: list[IncomingRecord], until: float = math.inf) -> None:
        """Apply the next Kafka records: at least one, and more until a checkpoint is due by the clock or by size.

        Any offsets that they skip are counted as lost. `MemoryError` ends the worker.
        """
        is_doubtful = self._is_after_a_gap(records[0])
        if is_doubtful and not await is_the_same_log(self._client, self._input, self.position, self._bookmark):
            raise Replaced
        try:
            await self._bench.run_in_slices(self._steps(records, until))
        except MemoryError:
            with suppress(Superseded, *TROUBLE):
                await self._state.save({_DEATHS: self._deaths.with_this_one(self.saved_position)})
            raise
        self._note_memory()

    def skip_to(self, offset: int) -> None:
        self._count_lost(offset - self.position)
        self.position = offset

    @property
    def is_full(self) -> bool:
        outbox = self._outbox
        return self._is_crowded or self._alignment.is_a_stride(outbox.longest_run, outbox.size, self._room)

    def is_ahead_of(self, slowest: float) -> bool:
        return self._alignment.must_wait(slowest, self._room)

    async def checkpoint(self, also: Changes | None = None) -> None:
        self._bench.outboxes.pushbacks += self._is_crowded
        outbox, self._outbox = self._outbox, Outbox(self._topics, self._stage_partition)
        parts, progress = await self._bench.run(self._snapshot, outbox)
        await self._state.save(parts | (also or {}) | {_PROGRESS: pack(progress)})
        for output in outbox.findings:
            log_output(output)
        log_first_hits(self.stage)
        await self._client.write(progress.outgoing_records)
        await self._status.save(public := _public(parts))
        self._published.post(*self._stage_partition, public)
        self._alignment.sent(self.stage.time, outbox.longest_run, outbox.size)
        self.saved_position = progress.position
        self._note_memory()

    @property
    def _room(self) -> int:
        return self.stage.rules.limits.waiting_records

    @property
    def _is_crowded(self) -> bool:
        """Whether the outboxes of all partitions have filled their share, and saving this one would help."""
        share, size = self._bench.outboxes, self._outbox.size
        return size > 0 and size - share.held_by(self) > share.free

    def _note_memory(self) -> None:
        self._bench.outboxes.note(self, self._outbox.size)
        if isinstance(self.stage, Sessions):
            self._bench.sessions.note(self, self.stage.held_bytes)

    async def _load(self, was_saved: bool) -> dict[str, bytes]:
        # The status is loaded first, so that one written from an outdated state is always superseded.
        shown = await self._status.load()
        parts = await self._state.load()
        self._deaths, topic = MemoryDeaths(parts.pop(_DEATHS, None)), self._topics.state
        if self._state.is_displaced:
            fault = f"{topic} has the state of {self._stage_partition} at other offsets than it was written to"
            raise UnusableInput(f"{fault}, as in a mirror or a topic that was created again. {COPIED}")
        if (shown or was_saved) and not parts:
            raise UnusableInput(f"{topic} has lost the state of {self._stage_partition}. {AFRESH}")
        return parts

    async def _take_up_new_log(self, progress: Progress, former_end: int) -> None:
        self.position = await position_in_new_log(
            self._client, self._input, progress, self.stage.time, is_first_stage=isinstance(self.stage, Turns)
        )
        self.stage.counts["recreated_inputs"] += 1
        self._count_lost(len(progress.needs + progress.unfinished) + max(0, former_end - progress.position))
        self._deaths = MemoryDeaths()
        self._poison.clear()

    async def _read_again(self, progress: Progress) -> int:
        """Give the stage the records that it needs. Returns how many of them are gone or damaged."""
        missing, offsets = set(progress.needs), sorted(progress.needs + progress.unfinished)
        async with aclosing(self._client.fetch(self._input.topic, self._input.partition, offsets)) as fetches:
            async for records in fetches:
                await self._bench.run_in_slices(self._steps_again(records, missing))
        return len(missing)

    def _steps_again(self, records: list[IncomingRecord], missing: set[int]) -> Iterator[None]:
        for incoming in records:
            with suppress(Unreadable):
                batch = self._unwrap(incoming)
                for record in batch.records if batch else ():
                    self.stage.read_again(record, incoming.offset)
                missing.discard(incoming.offset)
            yield

    def _is_after_a_gap(self, incoming: IncomingRecord) -> bool:
        return self._bookmark is not None and incoming.time - self._bookmark.time > _DOUBTFUL_GAP_SECONDS

    def _steps(self, records: list[IncomingRecord], until: float) -> Iterator[None]:
        for number, incoming in enumerate(records):
            if number and (self.is_full or time.monotonic() > until or self._is_after_a_gap(incoming)):
                return
            self.skip_to(incoming.offset)
            try:
                batch = self._unwrap(incoming)
            except Unreadable as error:
                self._set_aside(incoming.offset, f"unreadable record: {error}", incoming.value)
                batch = None
            for place, record in enumerate(batch.records if batch else ()):
                self._apply(record, incoming.offset, place)
                yield
            self.position, self._bookmark = incoming.offset + 1, Bookmark.at(incoming)

    def _snapshot(self, outbox: Outbox) -> tuple[Changes, Progress]:
        outgoing_records = self._deliverable(outbox.outgoing_records())
        snapshot = self.stage.snapshot()
        self._chunks = {offset: self._chunks[offset] for offset in snapshot.needs if offset in self._chunks}
        needs = [chunk for chunks in self._chunks.values() for chunk in chunks]
        return snapshot.parts, Progress(self.position, needs, self._unwrapper.needs(), outgoing_records, self._bookmark)

    def _deliverable(self, outgoing_records: list[OutgoingRecord]) -> list[OutgoingRecord]:
        """Those for an output topic that is gone are counted and left out, so that grading goes on."""
        faults = self._topics.faults.keys()
        gone = faults if faults <= self._topics.outputs else ()
        deliverable = [outgoing for outgoing in outgoing_records if outgoing.topic not in gone]
        self.stage.counts["unpublished_records"] += len(outgoing_records) - len(deliverable)
        return deliverable

    def _unwrap(self, incoming: IncomingRecord) -> RecordBatch | None:
        batch = self._unwrapper.take(incoming)
        if overflows := self._unwrapper.overflows:
            self._unwrapper.overflows = 0
            self._count_lost(overflows)
        if not batch:
            return None
        self._chunks[incoming.offset] = batch.offsets
        if self._stage_partition.stage != "turns":
            return batch
        # The broker's clock is the only one that all receivers share.
        return batch._replace(records=[structs.replace(record, time=incoming.time) for record in batch.records])

    def _apply(self, record: Record, offset: int, place: int) -> None:
        if reason := self._deaths.begin(offset, place) or self._poison.get((offset, place)):
            self._set_aside(offset, reason)
            return
        try:
            for output in self.stage.apply(record, offset):
                self._outbox.add(output)
        except MemoryError:
            raise
        except Exception as error:
            self._poison[offset, place] = reason = redact(f"{type(error).__name__}: {error}")[:500]
            raise Unsound(reason) from error

    def _set_aside(self, offset: int, reason: str, unread: bytes | None = None) -> None:
        aside = SetAside(self._stage_partition.stage, f"{self._input.topic}/{self._input.partition}@{offset}", reason)
        for output in self.stage.apply(Record(0, aside)):
            self._outbox.add(output, unread)

    def _count_lost(self, records: int) -> None:
        self.stage.counts["lost_records"] += records
        if records:
            where = f"{self._input.topic}/{self._input.partition}"
            log.error("%d records of %s were deleted before they were graded, and are skipped", records, where)


def _public(parts: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    return {name: part for name, part in parts.items() if name.startswith(PUBLIC)}
