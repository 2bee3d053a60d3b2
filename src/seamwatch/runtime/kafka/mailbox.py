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
        self._records: deque[IncomingRecord] = deque()
        self._size = 0
        self._paused = False
        self._filled = asyncio.Event()

    def put(self, incoming: IncomingRecord) -> None:
        self._records.append(incoming)
        self._size += _charge(incoming)
        self._filled.set()
        if self._size > _MAX_BYTES:
            self._paused = True
            self._set_paused(True)

    async def get(self, within: float) -> IncomingRecord | None:
        if not self._records:
            self._filled.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(within):
                    await self._filled.wait()
            if not self._records:
                return None
        self._size -= _charge(incoming := self._records.popleft())
        if self._paused and self._size < _MAX_BYTES // 2:
            self._paused = False
            self._set_paused(False)
        return incoming


def _charge(incoming: IncomingRecord) -> int:
    return _LEAST_CHARGE + len(incoming.value or b"")
