"""The records that Faust has delivered for one partition."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from seamwatch.runtime.kafka.client import IncomingRecord
from seamwatch.runtime.memory import Share

_MAX_BYTES = 8 * 2**20
_LEAST_CHARGE = 512


class Mailbox:
    """A queue that pauses its partition when full. It cannot block, since one Faust agent serves many partitions."""

    def __init__(self, set_paused: Callable[[bool], None], share: Share) -> None:
        self._set_paused, self._share = set_paused, share
        self.among = 1
        """How many mailboxes divide the share."""
        self.end = 0
        """The offset after the last record that was delivered, even if it was left out."""
        self._records: deque[IncomingRecord] = deque()
        self._size = 0
        self._paused = False
        self._filled = asyncio.Event()

    def put(self, incoming: IncomingRecord) -> None:
        """A record that the share has no room for is left out, and read from Kafka again when its turn comes."""
        self.end = incoming.offset + 1
        if fits := _charge(incoming) <= self._share.free:
            self._records.append(incoming)
            self._resize(_charge(incoming))
        self._filled.set()
        if not fits or self._size > self._room:
            self._share.pushbacks += not self._paused
            self._paused = True
            self._set_paused(True)

    async def next_from(self, position: int, within: float) -> list[IncomingRecord]:
        """Drop the records before `position`, and give the first unbroken run of the others, which stay in it."""
        while self._records and self._records[0].offset < position:
            self._resize(-_charge(self._records.popleft()))
        if self._paused and self._size <= self._room // 2:
            self._paused = False
            self._set_paused(False)
        if not self._records and self.end <= position:
            self._filled.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(within):
                    await self._filled.wait()
        run: list[IncomingRecord] = []
        for incoming in self._records:
            if run and incoming.offset != run[-1].offset + 1:
                break
            run.append(incoming)
        return run

    def clear(self) -> None:
        self.end = 0
        self._records.clear()
        self._resize(-self._size)

    @property
    def _room(self) -> int:
        return min(_MAX_BYTES, self._share.room // self.among)

    def _resize(self, by: int) -> None:
        self._size += by
        self._share.note(self, self._size)


def _charge(incoming: IncomingRecord) -> int:
    return _LEAST_CHARGE + len(incoming.value or b"")
