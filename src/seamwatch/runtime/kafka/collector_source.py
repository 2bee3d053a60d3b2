"""Reading the topics that a Collector's Kafka exporter writes, as one more way into the receiver.

The spans are divided by trace anew, so it does not matter how the Collector keyed or partitioned them.
"""

import asyncio
import logging
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from seamwatch.formats.screening import Screened, screen_protobuf
from seamwatch.metrics.catalogue import ACCEPTED, COLLECTOR_LOST, REFUSED, REJECTED
from seamwatch.model.export import Export, Intake, Signal
from seamwatch.model.session import DEFAULT_TENANT
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.outbox import dead_letter

_TRANSPORT = "kafka"

log = logging.getLogger(__name__)


class CollectorSource:
    """Passes one of a Collector's topics on to the intake."""

    def __init__(self, cluster: Cluster, intake: Intake, signal: Signal, topic: str) -> None:
        self._cluster, self._intake, self._signal, self._topic = cluster, intake, signal, topic
        self._count = cluster.health.count
        self._count(COLLECTOR_LOST, signal, by=0)
        self._count(REFUSED, signal, _TRANSPORT, "malformed", by=0)
        for metric in (ACCEPTED, REJECTED):
            self._count(metric, signal, _TRANSPORT, by=0)

    async def run(self) -> None:
        """Consume for ever. An offset is committed once its spans are in our own topic; rereads are deduplicated."""
        await self._wait_for_topic()
        timeout = int(self._cluster.settings.session_timeout * 1000)
        group = f"{self._cluster.topics.receivers}.{self._signal}"
        options = {"group_id": group, "session_timeout_ms": timeout, "heartbeat_interval_ms": timeout // 5}
        async with self._cluster.client.consumer(**options) as consumer:
            consumer.subscribe([self._topic])
            while True:
                for where, records in (await consumer.getmany(timeout_ms=1_000)).items():
                    await self._pass_on(consumer, where, records)

    async def _wait_for_topic(self) -> None:
        async with self._cluster.client.admin() as admin:
            if self._topic not in await admin.list_topics():
                log.warning("the Collector's topic %s does not exist yet; waiting for it", self._topic)
            while self._topic not in await admin.list_topics():
                await asyncio.sleep(2)

    async def _pass_on(self, consumer: AIOKafkaConsumer, where: TopicPartition, records: list[Any]) -> None:
        usable = [screened for record in records if (screened := await self._screen(record))]
        # Concatenated protobuf requests are one valid request.
        if body := b"".join(screened.body for screened in usable if screened.accepted):
            await self._append(Export(DEFAULT_TENANT, self._signal, body))
        self._count(ACCEPTED, self._signal, _TRANSPORT, by=sum(screened.accepted for screened in usable))
        self._count(REJECTED, self._signal, _TRANSPORT, by=sum(screened.rejected for screened in usable))
        # If the partition has moved, its new reader starts from the last commit.
        with suppress(CommitFailedError, IllegalStateError):
            expected = await consumer.committed(where)
            await consumer.commit({where: records[-1].offset + 1})
            if expected is not None and records[0].offset > expected:
                starts = await consumer.beginning_offsets([where])
                self._note_gap(min(starts[where], records[0].offset) - expected)

    async def _screen(self, record: Any) -> Screened | None:
        try:
            return screen_protobuf(self._signal, record.value or b"")
        except UnusableInput as error:
            key = f"{self._topic}/{record.partition}@{record.offset}"
            reason = f"{error}. The Collector's encoding must be otlp_proto"
            log.error("the receiver set %s aside: %s", key, reason)
            self._count(REFUSED, self._signal, _TRANSPORT, "malformed")
            topics, time = self._cluster.topics, record.timestamp / 1000
            await self._cluster.client.write([dead_letter(topics, key, time, "receiver", key, reason, record.value)])
            return None

    async def _append(self, export: Export) -> None:
        while True:
            try:
                return await self._intake.append(export)
            except Unavailable:
                await asyncio.sleep(1)

    def _note_gap(self, records: int) -> None:
        if records > 0:
            self._count(COLLECTOR_LOST, self._signal, by=records)
            log.error("%d records of %s were deleted before they were read, and are skipped", records, self._topic)
