"""What every process knows of Kafka: whether it answers, how far the workers are, and what they have published."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment

from seamwatch.archive.database import Database
from seamwatch.config.kafka import KafkaSettings
from seamwatch.config.rules import Retention
from seamwatch.metrics.catalogue import KAFKA_LAG, KAFKA_UP
from seamwatch.metrics.health import Health
from seamwatch.model.status import StageStatus
from seamwatch.primitives.codec import unpack
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka.checkpoints import Checkpoint, Scanner
from seamwatch.runtime.kafka.client import Client, IncomingRecord
from seamwatch.runtime.kafka.connection import TROUBLE, Connection, describe
from seamwatch.runtime.kafka.topic_watch import TopicWatch
from seamwatch.runtime.kafka.topics import StagePartition, Topics
from seamwatch.runtime.published_state import PublishedState
from seamwatch.stages.core.records import STATUS

_SURVEY_EVERY = 2
_SURVEY_SECONDS = 15
_FAILS_AGAIN_SECONDS = 60

log = logging.getLogger(__name__)


class Cluster:
    """This process's client, and its view of the brokers and workers, which `survey` and `follow` keep current."""

    def __init__(
        self,
        settings: KafkaSettings,
        health: Health,
        retention: Retention | None = None,
        archive: Database | None = None,
    ) -> None:
        self.settings, self.health = settings, health
        self.client = Client(Connection(settings))
        self.topics = Topics(settings, retention)
        self.watch = TopicWatch(self.topics, health)
        self.surveyed = asyncio.Event()
        self.committed: set[StagePartition] = set()
        """Those for which the workers' group has an offset, so that a checkpoint was once saved."""
        self.published = PublishedState(archive)
        self.published_is_current = False
        self.unreachable: str | None = None
        self.behind: str | None = None
        """Why spans are refused, while the workers are so far behind that retention may delete unread ones."""
        self.ends: dict[StagePartition, int] = {}
        """The end offset of each stage partition's input, at the last survey."""
        self._shown: dict[StagePartition, set[str]] = {
            stage_partition: set() for stage_partition in self.topics.stage_partitions
        }
        self._times = dict.fromkeys(self.topics.stage_partitions, 0.0)
        self._lags = dict.fromkeys(self.topics.stage_partitions, 1)
        self._scanners = [Scanner() for _ in self.topics.stage_partitions]
        self._followed = [0] * len(self.topics.stage_partitions)
        self._status_changes = 0
        health.set(KAFKA_UP, to=0)

    async def prepare(self) -> None:
        """Log in, and create or check the topics."""
        await self.client.connection.probe()
        try:
            async with self.client.admin() as admin:
                await self.topics.ensure(admin)
        except Unavailable:
            raise
        except TROUBLE as error:
            doubt = "are the addresses that the brokers advertise within reach?"
            raise Unavailable(f"Kafka answers, but checking its topics failed ({describe(error)}): {doubt}") from error

    def note(self, unreachable: str | None) -> None:
        if unreachable and unreachable != self.unreachable:
            log.error("%s; trying again", unreachable)
        elif self.unreachable and not unreachable:
            log.info("Kafka answers")
        self.unreachable = unreachable
        self.health.set(KAFKA_UP, to=not unreachable)

    @property
    def slowest(self) -> float:
        """The least log time that any partition has saved. Zero until each has."""
        return min(self._times.values())

    def slowest_beside(self, stage_partition: StagePartition) -> float:
        """The least log time among the stage's other partitions. One with nothing to read is not waited for."""
        others = (
            other
            for other, lag in self._lags.items()
            if lag and other.stage == stage_partition.stage and other != stage_partition
        )
        return min((self._times[other] for other in others), default=math.inf)

    async def persist(self, job: Callable[[], Awaitable[None]]) -> None:
        """Run an endless job, and restart it whenever a Kafka error stops it."""
        failed_at = -math.inf
        while True:
            try:
                await job()
            except TROUBLE as error:
                await self._check_reach()
                # One failure is usual while a broker starts or a leader moves.
                if not self.unreachable and time.monotonic() - failed_at < _FAILS_AGAIN_SECONDS:
                    log.warning("a call to Kafka keeps failing: %s", describe(error))
                failed_at = time.monotonic()
            await asyncio.sleep(1)

    async def survey(self) -> None:
        async with self.client.admin() as admin, self.client.consumer() as consumer:
            while True:
                async with asyncio.timeout(_SURVEY_SECONDS):
                    await self._measure(admin, consumer)
                self.note(None)
                self.surveyed.set()
                await asyncio.sleep(_SURVEY_EVERY)

    async def unassigned(self, admin: AIOKafkaAdminClient) -> list[StagePartition]:
        """The stage partitions that no member of the workers' group has."""
        [answer] = await admin.describe_consumer_groups([self.topics.workers])
        [group], assigned = answer.to_object()["groups"], set()
        for member in group["members"]:
            if member["member_assignment"]:
                assigned.update(ConsumerProtocolMemberAssignment.decode(member["member_assignment"]).partitions())
        return [each for each in self.topics.stage_partitions if self.topics.input_of(each) not in assigned]

    async def follow(self) -> None:
        """Read the status topic until it is replaced, to keep `published` as the workers last saved it."""
        if self.topics.status in self.topics.faults:
            return
        if self._status_changes != (changes := self.watch.changes[self.topics.status]):
            self._status_changes, self._followed = changes, [0] * len(self._followed)
        partitions = [TopicPartition(self.topics.status, number) for number in range(len(self.topics.stage_partitions))]
        async with self.client.consumer(fetch_max_wait_ms=2_000) as consumer:
            ends = await consumer.end_offsets(partitions)
            consumer.assign(partitions)
            for where in partitions:
                consumer.seek(where, self._followed[where.partition])
            while changes == self.watch.changes[self.topics.status]:
                self.published_is_current |= all(self._followed[where.partition] >= end for where, end in ends.items())
                for where, records in (await consumer.getmany(timeout_ms=2_000)).items():
                    for record in records:
                        if checkpoint := self._scanners[where.partition].take(IncomingRecord.of(record)):
                            self._show(self.topics.stage_partitions[where.partition], checkpoint)
                        self._followed[where.partition] = record.offset + 1

    def _show(self, stage_partition: StagePartition, checkpoint: Checkpoint) -> None:
        changes = checkpoint.changes()
        if checkpoint.full:
            changes = dict.fromkeys(self._shown[stage_partition]) | changes
            self._shown[stage_partition] = set()
        self._shown[stage_partition].update(name for name, part in changes.items() if part is not None)
        self.published.post(*stage_partition, changes)
        if status := changes.get(STATUS):
            self._times[stage_partition] = unpack(status, StageStatus).time

    async def _check_reach(self) -> None:
        try:
            await self.client.connection.probe()
        except (Unavailable, UnusableInput) as error:
            self.note(str(error))
        else:
            self.note(None)

    async def _measure(self, admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer) -> None:
        topics, changes = self.topics, self.watch.changes.total()
        committed = await admin.list_consumer_group_offsets(topics.workers)
        ends = await self.watch.look(admin, consumer)
        inputs = {where: each for each in topics.stage_partitions if (where := topics.input_of(each)) in ends}
        self.ends = {each: ends[where] for where, each in inputs.items()}
        self.committed = {each for where, each in inputs.items() if where in committed and committed[where].offset > 0}
        if changes != self.watch.changes.total():
            await self.client.aclose()  # or its writes to a topic that is gone would wait for most of a minute
        if not inputs:
            return
        starts = await consumer.beginning_offsets(list(inputs))
        half_gone = int((time.time() - self.settings.retention / 2) * 1000)
        recent = await consumer.offsets_for_times(dict.fromkeys(inputs, max(half_gone, 0)))
        behind = None
        for where, stage_partition in inputs.items():
            unread = max(starts[where], committed[where].offset if where in committed else 0)
            self._lags[stage_partition] = max(0, ends[where] - unread)
            self.health.set(
                KAFKA_LAG, stage_partition.stage, str(stage_partition.partition), to=self._lags[stage_partition]
            )
            if unread < (recent[where].offset if recent[where] else ends[where]):
                behind = behind or f"the workers are more than half of kafka.retention behind on {where.topic}"
        self.behind = behind
