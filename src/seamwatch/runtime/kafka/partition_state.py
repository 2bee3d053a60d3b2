"""One stretch of work on one partition: from loading its checkpoint until anything goes wrong."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import aclosing, suppress

from msgspec import Struct, structs

from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.errors import UnusableInput
from seamwatch.redaction import redact
from seamwatch.runtime.kafka.alignment import Pace
from seamwatch.runtime.kafka.checkpoints import Checkpoints
from seamwatch.runtime.kafka.client import Client, Entry, Letter
from seamwatch.runtime.kafka.framing import Parcel, Unreadable, Unwrapper
from seamwatch.runtime.kafka.outbox import Outbox
from seamwatch.runtime.kafka.topics import Slot, Topics
from seamwatch.runtime.output_log import log_output
from seamwatch.runtime.published_state import Board
from seamwatch.stages.core.records import PUBLIC, Layout, Record, SetAside
from seamwatch.stages.core.stage import Stage
from seamwatch.stages.sessions.stage import Sessions
from seamwatch.stages.trends.stage import Trends
from seamwatch.stages.turns.stage import Turns

_STAGES: dict[str, type[Stage]] = {"turns": Turns, "sessions": Sessions, "trends": Trends}
_PROGRESS = "kafka/progress"
_SLICE_SECONDS = 0.003
"""How long a stage works before the other partitions and the ports get their turn."""
_AFRESH = "Restore the topics, or start afresh under another kafka.prefix."

Poison = dict[tuple[int, int], str]
"""By offset and place in the parcel, why a record made its stage raise."""

log = logging.getLogger(__name__)


class Unsound(Exception):
    """The stage raised, and may be half changed."""


class _Progress(Struct):
    position: int = 0
    """The offset of the next input record."""
    needs: list[int] = []
    """The records that the stage must be given again."""
    unfinished: list[int] = []
    letters: list[Letter] = []


class Tenure:
    def __init__(self, client: Client, topics: Topics, slot: Slot, own_board: Board, poison: Poison) -> None:
        self._client, self._topics, self._slot, self._board, self._poison = client, topics, slot, own_board, poison
        self._topic = topics.inputs[slot.stage]
        self._state = Checkpoints(client, topics.state, topics.slots.index(slot))
        self._status = Checkpoints(client, topics.status, topics.slots.index(slot))
        self._unwrapper = Unwrapper()
        self._pieces: dict[int, list[int]] = {}
        """By the offset that completed a parcel, those of all its pieces."""
        self._outbox = Outbox(topics, slot)
        self._pace = Pace(topics.partitions)
        self.stage = _STAGES[slot.stage](slot.partition, Layout(*[topics.partitions] * 3))
        self.position = self.saved_position = 0

    async def begin(self) -> None:
        # In this order, a status that is written from an outdated state cannot count.
        shown = await self._status.load()
        parts = await self._state.load()
        if shown and not parts:
            raise UnusableInput(f"{self._topics.state} has lost the state of {self._slot}. {_AFRESH}")
        progress = unpack(parts[_PROGRESS], _Progress) if parts else _Progress()
        if await self._client.end(self._topic, self._slot.partition) < progress.position:
            raise UnusableInput(f"{self._topic} has lost records that {self._slot} has processed. {_AFRESH}")
        records, lost = await self._read_again(progress)
        await asyncio.to_thread(self.stage.restore, parts, records)
        self.position = self.saved_position = progress.position
        self._count_lost(lost)
        await self._client.write(progress.letters)
        if parts:
            await self._status.replace({name: part for name, part in parts.items() if name.startswith(PUBLIC)})
            self._board.post(*self._slot, parts)

    async def take(self, entry: Entry) -> None:
        """The next record that still exists."""
        self.skip_to(entry.offset)
        try:
            parcel = self._unwrap(entry)
        except Unreadable as error:
            self._set_aside(entry.offset, f"unreadable record: {error}", entry.value)
            parcel = None
        yielded_at = 0.0
        for place, record in enumerate(parcel.records if parcel else ()):
            self._apply(record, entry.offset, place)
            if time.monotonic() - yielded_at > _SLICE_SECONDS:
                await asyncio.sleep(0)
                yielded_at = time.monotonic()
        self.position = entry.offset + 1

    def skip_to(self, offset: int) -> None:
        self._count_lost(offset - self.position)
        self.position = offset

    @property
    def is_full(self) -> bool:
        return self._pace.is_a_stride(self._outbox.longest_run, self._outbox.size, self._room)

    def is_ahead_of(self, slowest: float) -> bool:
        return self._pace.must_wait(slowest, self._room)

    async def checkpoint(self) -> None:
        outbox, self._outbox = self._outbox, Outbox(self._topics, self._slot)
        snapshot = self.stage.snapshot()
        self._pieces = {offset: self._pieces[offset] for offset in snapshot.needs if offset in self._pieces}
        needs = [piece for pieces in self._pieces.values() for piece in pieces]
        progress = _Progress(self.position, needs, self._unwrapper.needs(), outbox.letters())
        await self._state.save(snapshot.parts | {_PROGRESS: pack(progress)})
        for output in outbox.findings:
            log_output(output)
        await self._client.write(progress.letters)
        await self._status.save(public := _public(snapshot.parts))
        self._board.post(*self._slot, public)
        self._pace.sent(self.stage.time, outbox.longest_run, outbox.size)
        self.saved_position = progress.position

    @property
    def _room(self) -> int:
        return self.stage.rules.limits.waiting_records

    async def _read_again(self, progress: _Progress) -> tuple[list[tuple[int, Record]], int]:
        """The records that the stage needs, and how many of them are gone or damaged."""
        records, missing = [], set(progress.needs)
        offsets = sorted(progress.needs + progress.unfinished)
        async with aclosing(self._client.read(self._topic, self._slot.partition, offsets)) as entries:
            async for entry in entries:
                with suppress(Unreadable):
                    if parcel := self._unwrap(entry):
                        records += [(entry.offset, record) for record in parcel.records]
                    missing.discard(entry.offset)
        return records, len(missing)

    def _unwrap(self, entry: Entry) -> Parcel | None:
        parcel = self._unwrapper.take(entry)
        if overflows := self._unwrapper.overflows:
            self._unwrapper.overflows = 0
            self._count_lost(overflows)
        if not parcel:
            return None
        self._pieces[entry.offset] = parcel.offsets
        if self._slot.stage != "turns":
            return parcel
        # The broker's clock is the only one that all receivers share.
        return parcel._replace(records=[structs.replace(record, time=entry.time) for record in parcel.records])

    def _apply(self, record: Record, offset: int, place: int) -> None:
        if reason := self._poison.get((offset, place)):
            self._set_aside(offset, reason)
            return
        try:
            for output in self.stage.apply(record, offset):
                self._outbox.add(output)
        except Exception as error:
            self._poison[offset, place] = reason = redact(f"{type(error).__name__}: {error}")[:500]
            raise Unsound(reason) from error

    def _set_aside(self, offset: int, reason: str, unread: bytes | None = None) -> None:
        aside = SetAside(self._slot.stage, f"{self._topic}/{self._slot.partition}@{offset}", reason)
        for output in self.stage.apply(Record(0, aside)):
            self._outbox.add(output, unread)

    def _count_lost(self, records: int) -> None:
        self.stage.counts["lost_records"] += records
        if records:
            where = f"{self._topic}/{self._slot.partition}"
            log.error("%d records of %s were deleted before they were graded, and are skipped", records, where)


def _public(parts: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    return {name: part for name, part in parts.items() if name.startswith(PUBLIC)}
