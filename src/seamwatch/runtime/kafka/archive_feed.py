"""Filling this process's own copy of the archive from the `sessions` topic."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from aiokafka import TopicPartition

from seamwatch.archive.writer import ArchiveWriter
from seamwatch.config.rules import Retention
from seamwatch.metrics.catalogue import UNARCHIVED
from seamwatch.model.kept import Kept, Pinned
from seamwatch.runtime.kafka.client import IncomingRecord
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.framing import Unreadable, Unwrapper
from seamwatch.runtime.kafka.topics import SESSION_LANES

_REST = 9
"""Seconds of rest for each of work, while nobody is looking. Every process reads all pipelines' sessions."""
_HURRY = 600
_AT_ONCE, _GLANCE = 20, 0.2


class ArchiveFeed:
    def __init__(self, cluster: Cluster, writer: ArchiveWriter, retention: Callable[[], Retention]) -> None:
        self._cluster, self._writer, self._retention = cluster, writer, retention
        self._lanes = [TopicPartition(cluster.topics.sessions, lane) for lane in range(SESSION_LANES)]
        self._positions = dict.fromkeys(self._lanes, 0)
        self._unwrappers = {lane: Unwrapper() for lane in self._lanes}
        self._hurry_until = 0.0
        self._changes = 0

    async def run(self) -> None:
        database = self._writer.database
        database.is_behind = True
        # A receiver may be one of hundreds of sidecars, whose pages nobody opens.
        while self._cluster.settings.role == "receiver" and not (database.is_wanted.is_set() or self._hurry_until):
            await asyncio.sleep(_GLANCE)
        topic, changes = self._cluster.topics.sessions, self._cluster.watch.changes
        if topic in self._cluster.topics.faults:
            database.is_behind = False
            return
        if self._changes != changes[topic]:
            self._changes, self._positions = changes[topic], dict.fromkeys(self._lanes, 0)
        async with self._cluster.client.consumer(fetch_max_wait_ms=1_000) as consumer:
            consumer.assign(self._lanes)
            for lane, position in self._positions.items():
                consumer.seek(lane, position)
            while self._changes == changes[topic]:
                fetched = await consumer.getmany(timeout_ms=2_000, max_records=_AT_ONCE)
                worked = await asyncio.to_thread(self._file, fetched)
                behind = ((consumer.highwater(lane) or 0) > self._positions[lane] for lane in fetched)
                database.is_behind = any(behind)
                self._cluster.health.count_up_to(UNARCHIVED, self._writer.lost)
                await self._rest(_REST * worked)

    def _file(self, fetched: dict[TopicPartition, list[object]]) -> float:
        """Gives the seconds of CPU that it took."""
        began, retention = time.thread_time(), self._retention()
        for lane, records in fetched.items():
            for incoming in map(IncomingRecord.of, records):
                with suppress(Unreadable):
                    batch = self._unwrappers[lane].take(incoming)
                    for record in batch.records if batch else ():
                        if isinstance(record.message, Kept | Pinned):
                            self._writer.take(record.message, record.sequence, record.time, retention)
                self._positions[lane] = incoming.offset + 1
        self._writer.flush(retention, time.time())
        return time.thread_time() - began

    async def _rest(self, seconds: float) -> None:
        until, is_wanted = time.monotonic() + seconds, self._writer.database.is_wanted
        while (now := time.monotonic()) < until and now > self._hurry_until:
            if is_wanted.is_set():
                is_wanted.clear()
                self._hurry_until = now + _HURRY
            else:
                await asyncio.sleep(min(until - now, _GLANCE))
