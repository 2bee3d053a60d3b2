"""Stage records as Kafka values: many to a batch, compressed, and cut into chunks if the batch is too large."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec import Struct

from seamwatch.primitives.codec import compress, decompress, pack, unpack
from seamwatch.primitives.errors import UnusableInput
from seamwatch.runtime.kafka.client import MAX_VALUE_BYTES, IncomingRecord
from seamwatch.stages.core.records import FORMAT, Record
from seamwatch.stages.core.shelf import Shelf

_ABANDONED_AFTER_SECONDS, _ABANDONED_AFTER_RECORDS = 600, 1_000
"""An unfinished batch is dropped after both: an outage passes time, and a burst records, while its writer lives."""
_MAX_UNFINISHED_BYTES = 512 * 2**20


class Chunk(Struct, array_like=True):
    """One Kafka value: part `index` of the `count` that make up a batch or a checkpoint."""

    format: int
    whole: bytes
    """A random id that the chunks of one batch or checkpoint share."""
    index: int
    count: int
    data: bytes


class Unreadable(Exception):
    """A Kafka record is damaged or foreign, so retrying cannot help."""


def cut(data: bytes) -> list[Chunk]:
    whole, starts = os.urandom(12), range(0, len(data), MAX_VALUE_BYTES)
    return [Chunk(FORMAT, whole, n, len(starts), data[at : at + MAX_VALUE_BYTES]) for n, at in enumerate(starts)]


def wrap(records: list[Record] | list[msgspec.Raw]) -> list[bytes]:
    return [pack(chunk) for chunk in cut(compress(pack(records)))]


def check_format(chunk: Chunk) -> None:
    if chunk.format > FORMAT:
        raise UnusableInput(f"Kafka holds records of format {chunk.format}, and this seamwatch reads {FORMAT}: upgrade")


class RecordBatch(NamedTuple):
    """Stage records that were written together, reassembled from their chunks."""

    records: list[Record]
    offsets: list[int]
    """The Kafka offsets of its chunks."""


@dataclass(eq=False)
class _Unfinished:
    """A batch of which only some chunks have been read."""

    began: IncomingRecord
    offsets: dict[int, int] = field(default_factory=dict)
    data: dict[int, bytes] = field(default_factory=dict)
    """Both by the chunk's index. What is on the shelf is not here."""

    def spill(self) -> bytes:
        data, self.data = self.data, {}
        return pack(data)


class Unwrapper:
    """Reassembles batches. Several writers' chunks interleave, and a writer that dies leaves its batch unfinished."""

    def __init__(self, shelf: Shelf | None = None) -> None:
        self._shelf = shelf or Shelf()
        self._unfinished: dict[bytes, _Unfinished] = {}
        self.overflows = 0

    def take(self, incoming: IncomingRecord) -> RecordBatch | None:
        """Add one Kafka record. Returns the batch that it completes, if any."""
        self._forget(incoming)
        try:
            chunk = unpack(incoming.value or b"", Chunk)
            check_format(chunk)
            if not 0 <= chunk.index < chunk.count:
                raise Unreadable(f"it claims to be piece {chunk.index + 1} of {chunk.count}")
            batch = self._unfinished.setdefault(chunk.whole, _Unfinished(incoming._replace(value=None)))
            batch.offsets[chunk.index], batch.data[chunk.index] = incoming.offset, chunk.data
            if len(batch.offsets) < chunk.count:
                self._shelf.note(batch, sum(map(len, batch.data.values())))
                return None
            for spilled in self._shelf.take_back(self._unfinished.pop(chunk.whole)):
                batch.data |= unpack(spilled, dict[int, bytes])
            indexes = sorted(batch.offsets)
            records = unpack(decompress(b"".join([batch.data.pop(index) for index in indexes])), list[Record])
            return RecordBatch(records, [batch.offsets[index] for index in indexes])
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Unreadable(f"seamwatch did not write it, or it is damaged: {error}") from error

    def needs(self) -> list[int]:
        """The offsets of the chunks of unfinished batches, which must be read again after a restore."""
        return [offset for batch in self._unfinished.values() for offset in batch.offsets.values()]

    def release(self) -> None:
        while self._unfinished:
            self._shelf.take_back(self._unfinished.popitem()[1])

    def _forget(self, now: IncomingRecord) -> None:
        for whole, batch in list(self._unfinished.items()):
            seconds, records = now.time - batch.began.time, now.offset - batch.began.offset
            if seconds < _ABANDONED_AFTER_SECONDS or records < _ABANDONED_AFTER_RECORDS:
                if len(self.needs()) * MAX_VALUE_BYTES <= _MAX_UNFINISHED_BYTES:
                    return
                self.overflows += 1
            self._shelf.take_back(self._unfinished.pop(whole))
