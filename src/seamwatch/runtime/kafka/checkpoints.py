"""A map of named parts, kept in one partition of a compacted topic and changed by one writer at a time.

Kafka has no compare-and-swap, and its transactions need broker settings that small clusters lack. So each record
states the offset at which its writer expects it to land. If anyone else has written since that writer last read, it
lands elsewhere; readers then ignore it and the writer learns of it from the receipt. A worker that wakes from a
freeze therefore changes nothing.

A checkpoint holds the parts that changed. Once those outweigh the map, a full one is written and the keys of all
earlier records are deleted. No key is used twice, so compaction removes nothing else.
"""

import asyncio
from collections import deque
from collections.abc import Iterable
from contextlib import aclosing
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from seamwatch.primitives.codec import compress, decompress, pack, unpack
from seamwatch.runtime.kafka.client import Client, IncomingRecord, OutgoingRecord
from seamwatch.runtime.kafka.framing import Chunk, check_format, cut

Changes = dict[str, bytes | None]

_MAX_CHAIN = 500
_SLACK_BYTES = 8 * 2**20
_QUICK_BYTES = 2**20
_RIVALS = 64


class Superseded(Exception):
    """Another worker has written a checkpoint, so this one's state is out of date."""


class _PlacedChunk(Struct, array_like=True):
    """A chunk of a checkpoint, with the offset at which its writer expected it to land."""

    offset: int
    full: bool
    chunk: Chunk = field(name="piece")
    previous: bytes = b""
    """The id of its writer's checkpoint before it, which had landed where it was expected."""


class Checkpoint(NamedTuple):
    """A compressed set of parts: the whole map if `full`, or else the changes since the previous checkpoint."""

    full: bool
    data: bytes

    def changes(self) -> Changes:
        return unpack(decompress(self.data), Changes)


class Scanner:
    """Reassembles checkpoints from a partition's records, ignoring any that landed at an unexpected offset."""

    def __init__(self) -> None:
        self._chunks: list[Chunk] = []
        self._misplaced: deque[bytes] = deque(maxlen=_RIVALS)
        self._has_placed = self._has_moved = False

    @property
    def is_displaced(self) -> bool:
        """Whether records lie elsewhere than they were written, which no race between writers explains."""
        return self._has_moved or (bool(self._misplaced) and not self._has_placed)

    def take(self, incoming: IncomingRecord) -> Checkpoint | None:
        try:
            placed = unpack(incoming.value or b"", _PlacedChunk)
        except msgspec.DecodeError:
            return None
        if placed.offset != incoming.offset:
            self._has_moved |= placed.previous in self._misplaced
            self._misplaced.append(placed.chunk.whole)
            return None
        self._has_placed = True
        check_format(chunk := placed.chunk)
        if not self._chunks or self._chunks[0].whole != chunk.whole:
            self._chunks = []
        self._chunks.append(chunk)
        if len(self._chunks) < chunk.count:
            return None
        chunks, self._chunks = self._chunks, []
        self._has_moved &= not placed.full
        return Checkpoint(placed.full, b"".join(chunk.data for chunk in chunks))


class Checkpoints:
    """Loads and saves the map in one partition."""

    def __init__(self, client: Client, topic: str, partition: int) -> None:
        self._client, self._topic, self._partition = client, topic, partition
        self._end = 0
        self._parts: dict[str, bytes] = {}
        """The map as saved. Its large values are the very objects that the stage holds, so it costs little memory."""
        self._sizes: list[int] = []
        """The sizes of the last full checkpoint and of those since."""
        self._keys: set[bytes] = set()
        self._previous = b""
        self.is_displaced = False
        """Whether `load` met checkpoints that had counted, and do not at their present offsets."""

    async def load(self) -> dict[str, bytes]:
        self._end = await self._client.end(self._topic, self._partition)
        scanner, chain = Scanner(), []
        async with aclosing(self._client.read(self._topic, self._partition, range(self._end))) as records:
            async for incoming in records:
                if incoming.key:
                    (self._keys.discard if incoming.value is None else self._keys.add)(incoming.key)
                if checkpoint := scanner.take(incoming):
                    if checkpoint.full:
                        chain = [checkpoint]
                    elif chain:
                        chain.append(checkpoint)
        self.is_displaced = scanner.is_displaced
        self._sizes, self._parts = [len(link.data) for link in chain], await asyncio.to_thread(_merged, chain)
        return dict(self._parts)

    async def save(self, changes: Changes) -> None:
        """Save all of the changes or none. After any error, this object must not be used again."""
        sizes = self._sizes
        _apply(changes, self._parts)
        if not sizes or len(sizes) >= _MAX_CHAIN or sum(sizes) > 3 * sizes[0] + _SLACK_BYTES:
            await self.replace(self._parts)
        else:
            packed = pack(changes)
            data = compress(packed) if len(packed) <= _QUICK_BYTES else await asyncio.to_thread(compress, packed)
            await self._append(Checkpoint(False, data))
            sizes.append(len(data))

    async def replace(self, parts: dict[str, bytes]) -> None:
        checkpoint = Checkpoint(True, await asyncio.to_thread(compress, pack(parts)))
        obsolete, self._keys = self._keys, set()
        await self._append(checkpoint)
        self._sizes, self._parts = [len(checkpoint.data)], dict(parts)
        await self._write([(key, None) for key in obsolete])

    async def _append(self, checkpoint: Checkpoint) -> None:
        chunks = cut(checkpoint.data)
        whole, previous = chunks[0].whole, self._previous
        records = [
            (b"%s/%d" % (whole.hex().encode(), n), pack(_PlacedChunk(self._end + n, checkpoint.full, chunk, previous)))
            for n, chunk in enumerate(chunks)
        ]
        self._keys.update(key for key, _ in records)
        await self._write(records)
        self._previous = whole

    async def _write(self, records: Iterable[tuple[bytes, bytes | None]]) -> None:
        offsets = await self._client.write(
            OutgoingRecord(self._topic, self._partition, value, key) for key, value in records
        )
        if offsets != list(range(self._end, self._end + len(offsets))):
            raise Superseded
        self._end += len(offsets)


def _merged(chain: list[Checkpoint]) -> dict[str, bytes]:
    parts: dict[str, bytes] = {}
    for checkpoint in chain:
        _apply(checkpoint.changes(), parts)
    return parts


def _apply(changes: Changes, parts: dict[str, bytes]) -> None:
    for name, part in changes.items():
        if part is None:
            parts.pop(name, None)
        else:
            parts[name] = part
