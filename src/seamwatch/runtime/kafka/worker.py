"""The worker's side: the partitions that the group has assigned to this process."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.kafka.client import IncomingRecord
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.connection import describe
from seamwatch.runtime.kafka.faust_app import FaustApp
from seamwatch.runtime.kafka.mailbox import Mailbox
from seamwatch.runtime.kafka.partition_loop import PartitionLoop
from seamwatch.runtime.kafka.topics import StagePartition
from seamwatch.runtime.kafka.workbench import Workbench
from seamwatch.runtime.protocol import STALLED_SECONDS
from seamwatch.runtime.published_state import PublishedState

_SUPERVISE_EVERY = 2
_LEAVING_SECONDS = 10
_SURVEY_SECONDS = 5
_JOINING = "this worker holds no partition, and has yet to join the workers' group"

log = logging.getLogger(__name__)


class KafkaWorker:
    """Runs a `PartitionLoop` for each assigned partition, and commits their positions."""

    def __init__(self, cluster: Cluster, own_published: PublishedState, memory: int) -> None:
        self._cluster, self._published = cluster, own_published
        self._bench = Workbench(memory, len(cluster.topics.stage_partitions))
        self._bench.report(cluster.health)
        self._faust = FaustApp(cluster, self._on_assigned, self._deliver, self._bench.fetch_bytes)
        self._working: dict[StagePartition, tuple[PartitionLoop, asyncio.Task[None]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        """Also the cancelled ones, until they have ended."""
        self._leaving = self._is_member = False
        self._unassigned = cluster.topics.stage_partitions

    def why_not_ready(self) -> str | None:
        if faults := self._cluster.topics.faults:
            return "; ".join(sorted(faults.values()))
        if self._working or (self._is_member and not self._unassigned):
            return None
        if not self._is_member:
            return _JOINING
        return f"this worker holds no partition, and no worker holds {', '.join(map(str, self._unassigned))}"

    def why_not_healthy(self) -> str | None:
        for stage_partition, (partition, _) in self._working.items():
            if (stalled := partition.stalled_for()) > STALLED_SECONDS and not self._cluster.unreachable:
                return f"the input of {stage_partition} has waited for {stalled:.0f} s"
        return None

    async def run(self) -> None:
        """Work as a group member until a topic changes, Faust stops or a partition raises a fatal error.

        Every partition is then loaded again, and so checks that its input is still the same log.
        """
        cluster = self._cluster
        with suppress(TimeoutError):
            await asyncio.wait_for(cluster.surveyed.wait(), _SURVEY_SECONDS)
        if cluster.unreachable or cluster.topics.faults.keys() - cluster.topics.outputs:
            return
        changes = cluster.watch.changes.total()
        async with self._faust.member() as faust:
            try:
                while not faust.done():
                    if changes != cluster.watch.changes.total():
                        return
                    await self._supervise()
                    await asyncio.wait([faust], timeout=min(_SUPERVISE_EVERY, cluster.settings.checkpoint_every))
            finally:
                self._is_member = False
                self._assign(set())
            cause = None if faust.cancelled() else faust.exception()
            raise Unavailable(f"Faust has stopped ({describe(cause) if cause else 'it crashed'})")

    async def watch_group(self) -> None:
        """While this worker has no partition, find out whether it is a spare."""
        while self._is_member and not self._working:
            async with self._cluster.client.admin() as admin:
                self._unassigned = await self._cluster.unassigned(admin)
            await asyncio.sleep(_SUPERVISE_EVERY)

    async def close(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._bench.close()

    async def leave(self) -> None:
        """Save every partition, so that whoever comes next repeats nothing."""
        self._leaving = True
        if self._working and not self._cluster.unreachable:
            for partition, _ in self._working.values():
                partition.leave()
            await asyncio.wait([task for _, task in self._working.values()], timeout=_LEAVING_SECONDS)
            await self._commit()

    async def _supervise(self) -> None:
        self._bench.report(self._cluster.health)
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

    def _on_assigned(self, stage_partitions: set[StagePartition]) -> None:
        self._is_member = True
        self._assign(stage_partitions)

    def _assign(self, stage_partitions: set[StagePartition]) -> None:
        """Start and cancel loops to match. A kept partition is not reloaded: its next save detects any other writer."""
        if stage_partitions and stage_partitions != self._working.keys():
            in_order = sorted(stage_partitions, key=self._cluster.topics.stage_partitions.index)
            log.info("working on %s", ", ".join(map(str, in_order)))
        for stage_partition in self._working.keys() - stage_partitions:
            partition, task = self._working.pop(stage_partition)
            task.cancel()
            partition.mailbox.clear()
            self._published.withdraw(*stage_partition)
        for stage_partition in () if self._leaving else stage_partitions - self._working.keys():
            mailbox = Mailbox(partial(self._faust.set_paused, stage_partition), self._bench.mailboxes)
            partition = PartitionLoop(self._cluster, stage_partition, mailbox, self._published, self._bench)
            self._working[stage_partition] = (partition, task := asyncio.create_task(partition.run()))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        for partition, _ in self._working.values():
            partition.mailbox.among = len(self._working)
        self._bench.fetches.note(self, len(self._working) * self._bench.fetch_bytes)
        self._bench.report(self._cluster.health)

    def _deliver(self, stage_partition: StagePartition, incoming: IncomingRecord) -> None:
        if stage_partition in self._working:
            self._working[stage_partition][0].mailbox.put(incoming)
