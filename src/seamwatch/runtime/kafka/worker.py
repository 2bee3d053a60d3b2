"""The worker's side: the partitions that the group has assigned to this process."""

import asyncio
import logging
from functools import partial

from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.kafka.client import IncomingRecord
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.connection import describe
from seamwatch.runtime.kafka.faust_app import FaustApp
from seamwatch.runtime.kafka.mailbox import Mailbox
from seamwatch.runtime.kafka.partition_loop import PartitionLoop
from seamwatch.runtime.kafka.topics import StagePartition
from seamwatch.runtime.protocol import STALLED_SECONDS
from seamwatch.runtime.published_state import PublishedState

_SUPERVISE_EVERY = 2
_LEAVING_SECONDS = 10

log = logging.getLogger(__name__)


class KafkaWorker:
    """Runs a `PartitionLoop` for each assigned partition, and commits their positions."""

    def __init__(self, cluster: Cluster, own_published: PublishedState) -> None:
        self._cluster, self._published = cluster, own_published
        self._faust = FaustApp(cluster, self._assign, self._deliver)
        self._working: dict[StagePartition, tuple[PartitionLoop, asyncio.Task[None]]] = {}
        self._leaving = False

    def why_not_healthy(self) -> str | None:
        for stage_partition, (partition, _) in self._working.items():
            if (stalled := partition.stalled_for()) > STALLED_SECONDS and not self._cluster.unreachable:
                return f"the input of {stage_partition} has waited for {stalled:.0f} s"
        return None

    async def run(self) -> None:
        """Work as a group member until Faust stops, which raises `Unavailable`, or a partition raises a fatal error."""
        if self._cluster.unreachable:
            return
        async with self._faust.member() as faust:
            try:
                while not faust.done():
                    await self._supervise()
                    await asyncio.wait([faust], timeout=min(_SUPERVISE_EVERY, self._cluster.settings.checkpoint_every))
            finally:
                self._assign(set())
            cause = None if faust.cancelled() else faust.exception()
            raise Unavailable(f"Faust has stopped ({describe(cause) if cause else 'it crashed'})")

    async def leave(self) -> None:
        """Save every partition, so that whoever comes next repeats nothing."""
        self._leaving = True
        if self._working and not self._cluster.unreachable:
            for partition, _ in self._working.values():
                partition.leave()
            await asyncio.wait([task for _, task in self._working.values()], timeout=_LEAVING_SECONDS)
            await self._commit()

    async def _supervise(self) -> None:
        for partition, task in self._working.values():
            if task.done():
                task.result()
            if self._cluster.unreachable:
                partition.excuse()
        await self._commit()

    async def _commit(self) -> None:
        offsets = {
            self._cluster.topics.input_of(stage_partition): partition.saved_position
            for stage_partition, (partition, _) in self._working.items()
            if partition.saved_position is not None
        }
        if offsets:
            await self._faust.commit(offsets)

    def _assign(self, stage_partitions: set[StagePartition]) -> None:
        """Start and cancel loops to match. A kept partition is not reloaded: its next save detects any other writer."""
        if stage_partitions and stage_partitions != self._working.keys():
            in_order = sorted(stage_partitions, key=self._cluster.topics.stage_partitions.index)
            log.info("working on %s", ", ".join(map(str, in_order)))
        for stage_partition in self._working.keys() - stage_partitions:
            _, task = self._working.pop(stage_partition)
            task.cancel()
            self._published.withdraw(*stage_partition)
        for stage_partition in () if self._leaving else stage_partitions - self._working.keys():
            partition = PartitionLoop(
                self._cluster,
                stage_partition,
                Mailbox(partial(self._faust.set_paused, stage_partition)),
                self._published,
            )
            self._working[stage_partition] = (partition, asyncio.create_task(partition.run()))

    def _deliver(self, stage_partition: StagePartition, incoming: IncomingRecord) -> None:
        if stage_partition in self._working:
            self._working[stage_partition][0].mailbox.put(incoming)
