"""The default runtime: one process, one SQLite file."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import cast

from seamwatch.config.rules import Rules
from seamwatch.config.settings import Settings
from seamwatch.metrics.catalogue import BACKLOG, UNARCHIVED
from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.embedded.store import Store
from seamwatch.runtime.embedded.worker import Worker
from seamwatch.runtime.memory import DiskShelf, Share, budget
from seamwatch.runtime.overload import BacklogWatch
from seamwatch.runtime.protocol import STALLED_SECONDS, tick_every
from seamwatch.stages.core.records import Configure, Message, Record, Tick
from seamwatch.stages.sessions.stage import Sessions

_DRAIN_SECONDS = 20
_REPORT_EVERY = 60

log = logging.getLogger(__name__)


class Embedded:
    """The embedded `Runtime`: writes exports, ticks and rules to the log, which a `Worker` thread processes."""

    def __init__(self, store: Store, worker: Worker, shelf: DiskShelf, settings: Settings, health: Health) -> None:
        self.published = self.own_published = worker.published
        self._store, self._worker, self._settings, self._health = store, worker, settings, health
        self._shelf, self._waits = shelf, settings.sessions
        self._sessions = Share(budget(settings.memory.limit_bytes), "sessions")
        self._reported = -math.inf
        current = worker.chain.stages["turns"].configured
        self._issued = current.issued if current else 0.0
        self._logged_bytes = worker.initial_backlog
        self._pending: list[tuple[Message, asyncio.Future[str | None]]] = []
        self._has_pending = asyncio.Event()
        self._trouble: str | None = None
        self._working = asyncio.create_task(asyncio.to_thread(worker.run))
        self._helpers = [asyncio.create_task(self._write()), asyncio.create_task(self._tick())]

    async def append(self, export: Export) -> None:
        if reason := self._why_full():
            raise Unavailable(reason)
        await self._log(export)

    async def configure(self, rules: Rules) -> None:
        # Later than the rules in force, even if the clock has been set back.
        self._issued = max(time.time(), self._issued + 1)
        await self._log(Configure(self._issued, rules.model_dump_json()))
        self._waits = rules.sessions

    async def _log(self, message: Message) -> None:
        written: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._pending.append((message, written))
        self._has_pending.set()
        if trouble := await written:
            raise Unavailable(trouble)

    def why_not_ready(self) -> str | None:
        return self._trouble or self._why_full()

    def why_not_healthy(self) -> str | None:
        stalled = time.monotonic() - self._worker.last_active
        return f"the stages have made no progress for {stalled:.0f} s" if stalled > STALLED_SECONDS else None

    async def failure(self) -> BaseException:
        stopped, _ = await asyncio.wait([self._working, *self._helpers], return_when=asyncio.FIRST_COMPLETED)
        return stopped.pop().exception() or RuntimeError("the stages have stopped")

    async def drain(self) -> None:
        for helper in self._helpers:
            helper.cancel()
        self._worker.stop(within=_DRAIN_SECONDS)
        await asyncio.wait([self._working, *self._helpers])

    def _why_full(self) -> str | None:
        backlog = self._logged_bytes - self._worker.processed_bytes
        self._health.set(BACKLOG, to=backlog)
        self._shelf.report(self._health)
        self._sessions.note(self, cast(Sessions, self._worker.chain.stages["sessions"]).held_bytes)
        self._sessions.report(self._health)
        self._health.count_up_to(UNARCHIVED, self._worker.archive.lost)
        if backlog > self._settings.embedded.max_backlog_bytes:
            return f"{backlog // 2**20} MiB of spans wait to be processed"
        return self._worker.trouble

    async def _write(self) -> None:
        """Write pending messages to the log for ever. Whatever arrives during one write shares the next."""
        while await self._has_pending.wait():
            self._has_pending.clear()
            batch, self._pending = self._pending, []
            records = [Record(time.time(), message) for message, _ in batch]
            try:
                self._logged_bytes += await asyncio.to_thread(self._store.append, records)
                self._trouble = None
            except Unavailable as error:
                self._trouble = str(error)
                if time.monotonic() - self._reported > _REPORT_EVERY:
                    self._reported = time.monotonic()
                    log.error("cannot take spans: %s", error)
            self._worker.wake()
            for _, written in batch:
                if not written.cancelled():
                    written.set_result(self._trouble)

    async def _tick(self) -> None:
        watch = BacklogWatch(self._settings.embedded.max_backlog_bytes)
        while True:
            await asyncio.sleep(tick_every(self._waits))
            self._why_full()
            watch.note(time.monotonic(), self._logged_bytes, self._worker.processed_bytes, self._waits)
            self._worker.is_overloaded = watch.is_on
            with suppress(Unavailable):
                await self._log(Tick())


@asynccontextmanager
async def embedded(settings: Settings, health: Health) -> AsyncIterator[Embedded]:
    memory = budget(settings.memory.limit_bytes)
    with closing(Store(settings.embedded.data_dir)) as store, closing(DiskShelf(memory)) as shelf:
        worker = Worker(store, settings.embedded.checkpoint_every, shelf)
        runtime = Embedded(store, worker, shelf, settings, health)
        try:
            await runtime.configure(settings.rules)
            yield runtime
        finally:
            await runtime.drain()
            worker.archive.database.close()
