"""Telling whether a partition is still the log that a saved offset refers to.

A topic that is deleted and created again counts from 0, and soon has other records at the same offsets. Every value
that seamwatch writes begins with a random id, so the last one that was read identifies the log.
"""

from contextlib import aclosing
from hashlib import blake2b

from aiokafka import TopicPartition
from msgspec import Struct

from seamwatch.runtime.kafka.client import Client, IncomingRecord

_MARKED_BYTES = 64


class Bookmark(Struct, array_like=True):
    """The last record that a stage partition has taken."""

    offset: int
    time: float
    mark: bytes

    @classmethod
    def at(cls, incoming: IncomingRecord) -> "Bookmark":
        mark = blake2b((incoming.value or b"")[:_MARKED_BYTES], digest_size=12).digest()
        return cls(incoming.offset, incoming.time, mark)


async def is_the_same_log(client: Client, where: TopicPartition, position: int, bookmark: Bookmark | None) -> bool:
    """If retention has deleted the marked record, all that is left comes after `position`, whichever log it is."""
    if await client.end(*where) < position:
        return False
    if not bookmark:
        return True
    marks = [
        Bookmark.at(incoming).mark async for incoming in client.read(where.topic, where.partition, [bookmark.offset])
    ]
    return marks in ([], [bookmark.mark])


async def has_moved(client: Client, where: TopicPartition, start: int, bookmark: Bookmark) -> bool:
    """Whether the marked record is at some other offset from `start` on, as in a copy of the topic."""
    offsets = range(start, await client.end(*where))
    async with aclosing(client.read(where.topic, where.partition, offsets)) as records:
        async for incoming in records:
            if Bookmark.at(incoming).mark == bookmark.mark:
                return True
    return False
