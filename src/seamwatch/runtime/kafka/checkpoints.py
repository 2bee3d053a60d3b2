"""A map of named parts, kept in one partition of a compacted topic and changed by one writer at a time.

Kafka has no compare-and-swap, and its transactions need broker settings that small clusters lack. So each record
states the offset at which its writer expects it to land. If anyone else has written since that writer last read, it
lands elsewhere; readers then ignore it and the writer learns of it from the receipt. A worker that wakes from a
freeze therefore changes nothing.

A checkpoint holds the parts that changed. Once those outweigh the map, a full one is written and the keys of all
earlier records are deleted. No key is used twice, so compaction removes nothing else.
"""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing
from typing import NamedTuple

import msgspec
from msgspec import Struct

from seamwatch.model.squeezed import squeeze, unsqueeze
from seamwatch.model.stored import pack, unpack
from seamwatch.runtime.kafka.client import Client, Entry, Letter
from seamwatch.runtime.kafka.parcels import Piece, check_format, cut

Changes = dict[str, bytes | None]

_MAX_CHAIN = 500
_SLACK_BYTES = 8 * 2**20


class Superseded(Exception):
    """Someone else has written. What was read before is out of date."""


class _Claim(Struct, array_like=True):
    offset: int
    full: bool
    piece: Piece


class Checkpoint(NamedTuple):
    full: bool
    data: bytes

    def changes(self) -> Changes:
        return unpack(unsqueeze(self.data), Changes)


class Scanner:
    """Finds the checkpoints that count among a partition's records."""

    def __init__(self) -> None:
        self._pieces: list[Piece] = []

    def take(self, entry: Entry) -> Checkpoint | None:
        try:
            claim = unpack(entry.value or b"", _Claim)
        except msgspec.DecodeError:
            return None
        if claim.offset != entry.offset:
            return None
        check_format(piece := claim.piece)
        if not self._pieces or self._pieces[0].whole != piece.whole:
            self._pieces = []
        self._pieces.append(piece)
        if len(self._pieces) < piece.count:
            return None
        pieces, self._pieces = self._pieces, []
        return Checkpoint(claim.full, b"".join(piece.data for piece in pieces))


class Checkpoints:
    def __init__(self, client: Client, topic: str, partition: int) -> None:
        self._client, self._topic, self._partition = client, topic, partition
        self._end = 0
        self._chain: list[Checkpoint] = []
        """The last full one and those since."""
        self._keys: set[bytes] = set()

    async def load(self) -> dict[str, bytes]:
        self._end = await self._client.end(self._topic, self._partition)
        scanner = Scanner()
        async with aclosing(self._client.read(self._topic, self._partition, range(self._end))) as entries:
            async for entry in entries:
                if entry.key:
                    (self._keys.discard if entry.value is None else self._keys.add)(entry.key)
                if checkpoint := scanner.take(entry):
                    if checkpoint.full:
                        self._chain = [checkpoint]
                    elif self._chain:
                        self._chain.append(checkpoint)
        return await asyncio.to_thread(_merged, self._chain)

    async def save(self, changes: Changes) -> None:
        """All of the changes or none. After any error, this object must not be used again."""
        checkpoint = Checkpoint(False, squeeze(pack(changes)))
        sizes = [len(link.data) for link in self._chain]
        if not sizes or len(sizes) >= _MAX_CHAIN or sum(sizes) > 3 * sizes[0] + _SLACK_BYTES:
            await self.replace(await asyncio.to_thread(_merged, [*self._chain, checkpoint]))
        else:
            await self._append(checkpoint)
            self._chain.append(checkpoint)

    async def replace(self, parts: dict[str, bytes]) -> None:
        checkpoint = Checkpoint(True, await asyncio.to_thread(squeeze, pack(parts)))
        obsolete, self._keys = self._keys, set()
        await self._append(checkpoint)
        self._chain = [checkpoint]
        await self._write([(key, None) for key in obsolete])

    async def _append(self, checkpoint: Checkpoint) -> None:
        records = [
            (b"%s/%d" % (piece.whole.hex().encode(), n), pack(_Claim(self._end + n, checkpoint.full, piece)))
            for n, piece in enumerate(cut(checkpoint.data))
        ]
        self._keys.update(key for key, _ in records)
        await self._write(records)

    async def _write(self, records: Iterable[tuple[bytes, bytes | None]]) -> None:
        offsets = await self._client.write(Letter(self._topic, self._partition, value, key) for key, value in records)
        if offsets != list(range(self._end, self._end + len(offsets))):
            raise Superseded
        self._end += len(offsets)


def _merged(chain: list[Checkpoint]) -> dict[str, bytes]:
    parts: Changes = {}
    for checkpoint in chain:
        parts |= checkpoint.changes()
    return {name: part for name, part in parts.items() if part is not None}
