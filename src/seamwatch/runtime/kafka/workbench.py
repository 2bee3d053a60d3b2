"""What all of a worker's partitions share: one thread for the stages, and one budget of memory."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from seamwatch.metrics.health import Health
from seamwatch.runtime.memory import DiskShelf, Share

_T = TypeVar("_T")

_SLICE_SECONDS = 0.05
"""How long a stage works before the other partitions get their turn."""
_LEAST_FETCH, _MOST_FETCH = 2**16, 2**20
_READER_BYTES = 2 * _MOST_FETCH
"""A reader holds one answer while it waits for the next."""


class Workbench:
    """Stages run on its thread alone, since one may spill another's traces, and they share the cache of texts."""

    def __init__(self, memory: int, stage_partitions: int) -> None:
        self.memory, self.shelf, self.chunks = memory, DiskShelf(memory), DiskShelf(memory, "chunks")
        self.mailboxes, self.outboxes = Share(memory, "mailboxes"), Share(memory, "outboxes")
        self.fetches, self.sessions = Share(memory, "fetches"), Share(memory, "sessions")
        # Half for the group's consumer, and half for the readers that restore and catch up.
        self.fetch_bytes = min(max(self.fetches.room // 2 // stage_partitions, _LEAST_FETCH), _MOST_FETCH)
        self._readers = asyncio.Semaphore(max(1, self.fetches.room // 2 // _READER_BYTES))
        self.waiting_readers = 0
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="stages")

    async def run(self, work: Callable[..., _T], *arguments: Any) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def run_in_slices(self, steps: Iterator[None]) -> None:
        while await self.run(_has_more_after_a_slice, steps):
            pass

    def run_later(self, work: Callable[[], None]) -> None:
        """After whatever was handed over before, which may still be running although its task was cancelled."""
        self._thread.submit(work)

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[None]:
        """Room for one reader. Whoever has it must not wait for another partition."""
        self.fetches.pushbacks += self._readers.locked()
        self.waiting_readers += 1
        try:
            await self._readers.acquire()
        finally:
            self.waiting_readers -= 1
        self.fetches.note(reader := object(), _READER_BYTES)
        try:
            yield
        finally:
            self.fetches.note(reader, 0)
            self._readers.release()

    def report(self, health: Health) -> None:
        for holder in (self.shelf, self.chunks, self.mailboxes, self.outboxes, self.fetches, self.sessions):
            holder.report(health)

    def close(self) -> None:
        self.run_later(self.shelf.close)
        self.run_later(self.chunks.close)
        self._thread.shutdown(wait=False)


def _has_more_after_a_slice(steps: Iterator[None]) -> bool:
    until = time.monotonic() + _SLICE_SECONDS
    return any(time.monotonic() > until for _ in steps)
