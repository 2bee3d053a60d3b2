"""The records that Faust has delivered for one partition."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from seamwatch.runtime.kafka.client import IncomingRecord

_MAX_BYTES = 8 * 2**20
_LEAST_CHARGE = 512


class Mailbox:
    """A queue that pauses its partition when full. It cannot block, since one Faust agent serves many partitions."""

    def __init__(self, set_paused: Callable[[bool], None]) -> None:
        self._set_paused = set_paused
        self._entries: deque[IncomingRecord] = deque()
        self._size = 0
        self._paused = False
        self._filled = asyncio.Event()

    def put(self, entry: IncomingRecord) -> None:
        self._entries.append(entry)
        self._size += _charge(entry)
        self._filled.set()
        if self._size > _MAX_BYTES:
            self._paused = True
            self._set_paused(True)

    async def get(self, within: float) -> IncomingRecord | None:
        if not self._entries:
            self._filled.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(within):
                    await self._filled.wait()
            if not self._entries:
                return None
        self._size -= _charge(entry := self._entries.popleft())
        if self._paused and self._size < _MAX_BYTES // 2:
            self._paused = False
            self._set_paused(False)
        return entry


def _charge(entry: IncomingRecord) -> int:
    return _LEAST_CHARGE + len(entry.value or b"")
