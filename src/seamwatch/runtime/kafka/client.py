"""Writing records to Kafka, and reading a range of a partition."""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from seamwatch.runtime.kafka.connection import TROUBLE, Connection

MAX_VALUE_BYTES = 900_000
"""With its key and framing, a record stays under Kafka's default limit."""

_CLOSING_SECONDS = 2


class OutgoingRecord(NamedTuple):
    """A record on its way to Kafka."""

    topic: str
    partition: int
    value: bytes | None
    key: bytes | None = None


class IncomingRecord(NamedTuple):
    """A record that has been read."""

    offset: int
    time: float
    value: bytes | None
    key: bytes | None = None

    @classmethod
    def of(cls, record: Any) -> "IncomingRecord":
        return cls(record.offset, record.timestamp / 1000, record.value, record.key)


class Client:
    """One shared producer, and short-lived consumers and admin clients."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._producer: AIOKafkaProducer | None = None
        self._starting = asyncio.Lock()
        self._asked: list[TopicPartition] = []

    async def write(self, outgoing_records: Iterable[OutgoingRecord]) -> list[int]:
        """Write records, and return their offsets once all in-sync replicas have them. On error, any may be lost."""
        producer = await self._started()
        deliveries = []
        try:
            for topic, partition, value, key in outgoing_records:
                deliveries.append(await producer.send(topic, value, key, partition))
            return [receipt.offset for receipt in await asyncio.gather(*deliveries)]
        except TROUBLE:
            # One failed batch leaves a hole in an idempotent producer's numbers, and brokers refuse all that follows.
            if self._producer is producer:
                await self.aclose()
            raise
        finally:
            for delivery in deliveries:
                delivery.cancel()

    async def aclose(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await _abandon(producer)

    async def _started(self) -> AIOKafkaProducer:
        async with self._starting:
            if not self._producer:
                producer = AIOKafkaProducer(**self.connection.options, enable_idempotence=True, max_batch_size=2**18)
                try:
                    await producer.start()
                except BaseException:
                    await _abandon(producer)
                    raise
                self._producer = producer
            return self._producer

    @asynccontextmanager
    async def consumer(self, **options: Any) -> AsyncIterator[AIOKafkaConsumer]:
        options |= {"enable_auto_commit": False, "auto_offset_reset": "earliest"}
        consumer = AIOKafkaConsumer(**self.connection.options, **options)
        try:
            await consumer.start()
            yield consumer
        finally:
            await _briefly(consumer.stop())

    @asynccontextmanager
    async def admin(self) -> AsyncIterator[AIOKafkaAdminClient]:
        admin = AIOKafkaAdminClient(**self.connection.options, request_timeout_ms=15_000)
        try:
            await admin.start()
            yield admin
        finally:
            await _briefly(admin.close())

    async def end(self, topic: str, partition: int) -> int:
        """The offset that the next record will get."""
        # Partitions that are assigned together ask together, and share a connection.
        if not self._asked:
            self._answer = asyncio.create_task(self._ends())
            self._answer.add_done_callback(disregard)
        self._asked.append(where := TopicPartition(topic, partition))
        return (await asyncio.shield(self._answer))[where]

    async def _ends(self) -> dict[TopicPartition, int]:
        asked, self._asked = self._asked, []
        async with self.consumer() as consumer:
            return dict(await consumer.end_offsets(asked))

    async def end_of_older(self, topic: str, partition: int, time: float) -> int:
        """The offset after the records that are older than `time`, or 0 if it holds none."""
        where = TopicPartition(topic, partition)
        async with self.consumer() as consumer:
            start, end = (
                (await consumer.beginning_offsets([where]))[where],
                (await consumer.end_offsets([where]))[where],
            )
            newer = (await consumer.offsets_for_times({where: max(0, int(time * 1000))}))[where]
        offset: int = newer.offset if newer else end
        return offset if offset > start else 0

    async def read(self, topic: str, partition: int, offsets: Sequence[int]) -> AsyncGenerator[IncomingRecord, None]:
        """The records at these offsets, except deleted ones. The offsets must ascend, and lie before the end."""
        async with aclosing(self.fetch(topic, partition, offsets)) as fetches:
            async for records in fetches:
                for incoming in records:
                    yield incoming

    async def fetch(
        self, topic: str, partition: int, offsets: Sequence[int]
    ) -> AsyncGenerator[list[IncomingRecord], None]:
        """Like `read`, in the portions in which they arrive."""
        if not offsets:
            return
        where = TopicPartition(topic, partition)
        wanted = offsets if isinstance(offsets, range) else set(offsets)
        async with self.consumer(fetch_max_wait_ms=100) as consumer:
            consumer.assign([where])
            position = offsets[0]
            consumer.seek(where, position)
            while position <= offsets[-1]:
                fetched = (await consumer.getmany(timeout_ms=200)).get(where, ())
                if records := [IncomingRecord.of(record) for record in fetched if record.offset in wanted]:
                    yield records
                position = await consumer.position(where)
                if position < offsets[-1] and position not in wanted:
                    consumer.seek(where, offsets[bisect_left(offsets, position)])


async def _abandon(producer: AIOKafkaProducer) -> None:
    """Stop a producer and fail its pending writes. `stop` alone would wait as long as the broker is away."""
    producer._message_accumulator.fail_all(ConnectionAbortedError("an earlier write to Kafka failed"))
    await _briefly(producer._sender.close())
    await _briefly(producer.stop())


async def _briefly(closing: Any) -> None:
    """Await a close briefly and ignore its errors: it must not hang on a dead broker, or hide the original error."""
    task = asyncio.ensure_future(closing)
    await asyncio.wait([task], timeout=_CLOSING_SECONDS)
    task.cancel()
    task.add_done_callback(disregard)


def disregard(done: asyncio.Future[Any]) -> None:
    """Keeps asyncio from logging an error that nobody waits for."""
    if not done.cancelled():
        done.exception()
