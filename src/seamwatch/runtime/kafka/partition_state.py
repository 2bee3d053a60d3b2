"""One stage partition in memory, from loading its checkpoint until anything goes wrong."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import aclosing, suppress

from msgspec import Struct, field, structs

from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.errors import UnusableInput
from seamwatch.redaction import redact
from seamwatch.runtime.kafka.alignment import Alignment
from seamwatch.runtime.kafka.checkpoints import Checkpoints, Superseded
from seamwatch.runtime.kafka.client import Client, IncomingRecord, OutgoingRecord
from seamwatch.runtime.kafka.connection import TROUBLE
from seamwatch.runtime.kafka.deaths import MemoryDeaths
from seamwatch.runtime.kafka.framing import RecordBatch, Unreadable, Unwrapper
from seamwatch.runtime.kafka.outbox import Outbox
from seamwatch.runtime.kafka.topics import StagePartition, Topics
from seamwatch.runtime.output_log import log_first_hits, log_output
from seamwatch.runtime.published_state import PublishedState
from seamwatch.stages.core.records import PUBLIC, Layout, Record, SetAside
from seamwatch.stages.core.stage import Stage
from seamwatch.stages.sessions.stage import Sessions
from seamwatch.stages.trends.stage import Trends
from seamwatch.stages.turns.stage import Turns

_STAGES: dict[str, type[Stage]] = {"turns": Turns, "sessions": Sessions, "trends": Trends}
_PROGRESS, _DEATHS = "kafka/progress", "kafka/deaths"
_SLICE_SECONDS = 0.003
"""How long a stage works before the other partitions and the ports get their turn."""
_AFRESH = "Restore the topics, or start afresh under another kafka.prefix."

Poison = dict[tuple[int, int], str]
"""Why a record made its stage raise, by its offset and its index in the batch."""

log = logging.getLogger(__name__)


class Unsound(Exception):
    """The stage raised, so its state may be half changed and must be loaded again."""


class _Progress(Struct):
    """The runtime's own part of a checkpoint: the input position, and the outputs to send."""

    position: int = 0
    """The offset of the next input record."""
    needs: list[int] = []
    """The offsets of the records that the stage must be given again on restore."""
    unfinished: list[int] = []
    outgoing_records: list[OutgoingRecord] = field(default_factory=list, name="letters")


class PartitionState:
    """A stage with its checkpoints and unsent outputs. After any error it is discarded, and a new one is loaded."""

    def __init__(
        self,
        client: Client,
        topics: Topics,
        stage_partition: StagePartition,
        own_published: PublishedState,
        poison: Poison,
    ) -> None:
        self._client, self._topics, self._stage_partition = client, topics, stage_partition
        self._published, self._poison = own_published, poison
        self._topic = topics.inputs[stage_partition.stage]
        self._state = Checkpoints(client, topics.state, topics.stage_partitions.index(stage_partition))
        self._status = Checkpoints(client, topics.status, topics.stage_partitions.index(stage_partition))
        self._unwrapper, self._deaths = Unwrapper(), MemoryDeaths()
        self._chunks: dict[int, list[int]] = {}
        """For each batch, by the offset that completed it, the offsets of all its chunks."""
        self._outbox = Outbox(topics, stage_partition)
        self._alignment = Alignment(topics.partitions)
        self.stage = _STAGES[stage_partition.stage](stage_partition.partition, Layout(*[topics.partitions] * 3))
        self.position = self.saved_position = 0

    async def begin(self) -> None:
        # The status is loaded first, so that one written from an outdated state is always superseded.
        shown = await self._status.load()
        parts = await self._state.load()
        self._deaths = MemoryDeaths(parts.pop(_DEATHS, None))
        if shown and not parts:
            raise UnusableInput(f"{self._topics.state} has lost the state of {self._stage_partition}. {_AFRESH}")
        progress = unpack(parts[_PROGRESS], _Progress) if parts else _Progress()
        if await self._client.end(self._topic, self._stage_partition.partition) < progress.position:
            raise UnusableInput(f"{self._topic} has lost records that {self._stage_partition} has processed. {_AFRESH}")
        records, lost = await self._read_again(progress)
        await asyncio.to_thread(self.stage.restore, parts, records)
        self.stage.on_work = self._deaths.on_work
        self.position = self.saved_position = progress.position
        self._count_lost(lost)
        await self._client.write(progress.outgoing_records)
        if parts:
            await self._status.replace({name: part for name, part in parts.items() if name.startswith(PUBLIC)})
            self._published.post(*self._stage_partition, parts)

    async def take(self, incoming: IncomingRecord) -> None:
        """Apply the next Kafka record. Any offsets that it skips are counted as lost. `MemoryError` ends the worker."""
        self.skip_to(incoming.offset)
        try:
            batch = self._unwrap(incoming)
        except Unreadable as error:
            self._set_aside(incoming.offset, f"unreadable record: {error}", incoming.value)
            batch = None
        yielded_at = 0.0
        for place, record in enumerate(batch.records if batch else ()):
            try:
                self._apply(record, incoming.offset, place)
            except MemoryError:
                with suppress(Superseded, *TROUBLE):
                    await self._state.save({_DEATHS: self._deaths.with_this_one(self.saved_position)})
                raise
            if time.monotonic() - yielded_at > _SLICE_SECONDS:
                await asyncio.sleep(0)
                yielded_at = time.monotonic()
        self.position = incoming.offset + 1

    def skip_to(self, offset: int) -> None:
        self._count_lost(offset - self.position)
        self.position = offset

    @property
    def is_full(self) -> bool:
        return self._alignment.is_a_stride(self._outbox.longest_run, self._outbox.size, self._room)

    def is_ahead_of(self, slowest: float) -> bool:
        return self._alignment.must_wait(slowest, self._room)

    async def checkpoint(self) -> None:
        outbox, self._outbox = self._outbox, Outbox(self._topics, self._stage_partition)
        snapshot = self.stage.snapshot()
        self._chunks = {offset: self._chunks[offset] for offset in snapshot.needs if offset in self._chunks}
        needs = [chunk for chunks in self._chunks.values() for chunk in chunks]
        progress = _Progress(self.position, needs, self._unwrapper.needs(), outbox.outgoing_records())
        await self._state.save(snapshot.parts | {_PROGRESS: pack(progress)})
        for output in outbox.findings:
            log_output(output)
        log_first_hits(self.stage)
        await self._client.write(progress.outgoing_records)
        await self._status.save(public := _public(snapshot.parts))
        self._published.post(*self._stage_partition, public)
        self._alignment.sent(self.stage.time, outbox.longest_run, outbox.size)
        self.saved_position = progress.position

    @property
    def _room(self) -> int:
        return self.stage.rules.limits.waiting_records

    async def _read_again(self, progress: _Progress) -> tuple[list[tuple[int, Record]], int]:
        """The records that the stage needs, and how many of them are gone or damaged."""
        records, missing = [], set(progress.needs)
        offsets = sorted(progress.needs + progress.unfinished)
        async with aclosing(self._client.read(self._topic, self._stage_partition.partition, offsets)) as reader:
            async for incoming in reader:
                with suppress(Unreadable):
                    if batch := self._unwrap(incoming):
                        records += [(incoming.offset, record) for record in batch.records]
                    missing.discard(incoming.offset)
        return records, len(missing)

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
        aside = SetAside(
            self._stage_partition.stage, f"{self._topic}/{self._stage_partition.partition}@{offset}", reason
        )
        for output in self.stage.apply(Record(0, aside)):
            self._outbox.add(output, unread)

    def _count_lost(self, records: int) -> None:
        self.stage.counts["lost_records"] += records
        if records:
            where = f"{self._topic}/{self._stage_partition.partition}"
            log.error("%d records of %s were deleted before they were graded, and are skipped", records, where)


def _public(parts: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    return {name: part for name, part in parts.items() if name.startswith(PUBLIC)}
