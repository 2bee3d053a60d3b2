"""The Kafka runtime's entry point, which starts the receiver role, the worker role or both."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from seamwatch.archive.database import Database
from seamwatch.archive.writer import ArchiveWriter
from seamwatch.config.rules import Rules
from seamwatch.config.settings import Settings
from seamwatch.metrics.health import Health
from seamwatch.model.export import Export, Intake, Signal
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.kafka.archive_feed import ArchiveFeed
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.collector_source import CollectorSource
from seamwatch.runtime.kafka.intake import KafkaIntake
from seamwatch.runtime.memory import budget
from seamwatch.runtime.published_state import PublishedState

if TYPE_CHECKING:
    from seamwatch.runtime.kafka.worker import KafkaWorker

Gate = Callable[[Intake], Intake]
"""Wraps the intake, so that spans from a Collector's topic go through the same steps as those from the ports."""

_QUICK_START_SECONDS = 10


class OnKafka:
    """The `Runtime` on Kafka."""

    def __init__(self, settings: Settings, health: Health, gate: Gate) -> None:
        self._settings, self._rules = settings.kafka, settings.rules
        self._archive = ArchiveWriter(Database())
        self._cluster = Cluster(settings.kafka, health, settings.retention, self._archive.database)
        self._intake = KafkaIntake(self._cluster, settings.rules)
        self._gated = gate(self._intake)
        self.published, self.own_published = self._cluster.published, PublishedState()
        self._worker: KafkaWorker | None = None
        if self._settings.role != "receiver":
            # Imported here, because Faust and the stages take seconds and much memory to import.
            from seamwatch.runtime.kafka import worker

            self._worker = worker.KafkaWorker(self._cluster, self.own_published, budget(settings.memory.limit_bytes))
        self._tasks: list[asyncio.Task[None]] = []
        self._failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()

    async def append(self, export: Export) -> None:
        await self._intake.append(export)

    async def configure(self, rules: Rules) -> None:
        await self._intake.configure(rules)
        self._rules = rules

    def why_not_ready(self) -> str | None:
        # A receiver stays in service while its own topic takes spans, since they are safe there.
        idle = self._worker.why_not_ready() if self._worker and not self._cluster.unreachable else None
        return idle or self._why_not_connected()

    def _why_not_connected(self) -> str | None:
        closed = self._cluster.unreachable if self._settings.role == "worker" else self._intake.why_closed()
        return closed or (None if self._cluster.published_is_current else "reading the workers' status from Kafka")

    def why_not_healthy(self) -> str | None:
        return self._worker.why_not_healthy() if self._worker else None

    async def failure(self) -> BaseException:
        return await asyncio.shield(self._failure)

    async def start(self) -> None:
        """Connect, and raise if the settings prove wrong. If Kafka is unreachable, keep trying in the background."""
        self._spawn(self._connect())
        for _ in range(_QUICK_START_SECONDS * 20):
            if self._failure.done():
                raise self._failure.result()
            if not self._why_not_connected() or self._cluster.unreachable or self._cluster.behind:
                return
            await asyncio.sleep(0.05)

    async def stop(self) -> None:
        if self._worker and not self._failure.done():
            await self._worker.leave()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._worker:
            await self._worker.close()
        await self._cluster.client.aclose()
        await asyncio.to_thread(self._archive.database.close)

    async def _connect(self) -> None:
        cluster, settings = self._cluster, self._settings
        while True:
            try:
                await cluster.prepare()
                await self.configure(self._rules)
                break
            except Unavailable as error:
                cluster.note(str(error))
                await asyncio.sleep(1)
        cluster.note(None)
        jobs = [cluster.survey, cluster.follow]
        if cluster.topics.keeps_sessions:
            jobs.append(ArchiveFeed(cluster, self._archive, lambda: self._rules.retention).run)
        if self._worker:
            jobs += [self._worker.run, self._worker.watch_group]
        if settings.role != "worker":
            topics: dict[Signal, str] = {
                "traces": settings.collector_traces_topic,
                "logs": settings.collector_logs_topic,
            }
            jobs += [
                CollectorSource(cluster, self._gated, signal, topic).run for signal, topic in topics.items() if topic
            ]
            jobs.append(self._intake.tick)
        for job in jobs:
            self._spawn(cluster.persist(job))

    def _spawn(self, job: Coroutine[Any, Any, None]) -> None:
        def on_done(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()) and not self._failure.done():
                self._failure.set_result(error)

        self._tasks.append(asyncio.create_task(job))
        self._tasks[-1].add_done_callback(on_done)


@asynccontextmanager
async def on_kafka(settings: Settings, health: Health, gate: Gate = lambda intake: intake) -> AsyncIterator[OnKafka]:
    runtime = OnKafka(settings, health, gate)
    try:
        await runtime.start()
        yield runtime
    finally:
        await runtime.stop()
