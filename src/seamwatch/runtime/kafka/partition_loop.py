"""The task that works on one assigned partition, and starts again from its checkpoint whenever it must."""

import asyncio
import logging
import time
from contextlib import aclosing, closing

from seamwatch.runtime.kafka.checkpoints import Superseded
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.connection import TROUBLE, describe
from seamwatch.runtime.kafka.mailbox import Mailbox
from seamwatch.runtime.kafka.partition_state import PartitionState, Poison, Replaced, Unsound
from seamwatch.runtime.kafka.topics import STAGES, StagePartition
from seamwatch.runtime.kafka.workbench import Workbench
from seamwatch.runtime.published_state import PublishedState

_GLANCE_SECONDS = 1
_PACE_SECONDS = 0.2
_SILENCE_SECONDS = 5
_PHASES = 5
_WORK_PER_SAVE, _MAX_BREATHER_SECONDS = 4, 10

log = logging.getLogger(__name__)


class PartitionLoop:
    """Feeds one stage partition from its mailbox, and decides when to save a checkpoint."""

    def __init__(
        self,
        cluster: Cluster,
        stage_partition: StagePartition,
        mailbox: Mailbox,
        own_published: PublishedState,
        bench: Workbench,
    ) -> None:
        self.stage_partition, self.mailbox = stage_partition, mailbox
        self.saved_position: int | None = None
        self._cluster, self._published, self._bench = cluster, own_published, bench
        self._poison: Poison = {}
        self._save_at = self._heard_at = self._excused_at = time.monotonic()
        self._leaving = False

    def leave(self) -> None:
        """Make `run` save what it has and return."""
        self._leaving = True

    def stalled_for(self) -> float:
        """Seconds without progress, not counting time spent idle or waiting for Kafka or for other partitions."""
        return time.monotonic() - self._excused_at

    def excuse(self) -> None:
        self._excused_at = time.monotonic()

    async def run(self) -> None:
        cluster = self._cluster
        while not self._leaving:
            try:
                with closing(self._new_state()) as state:
                    await self._work(state)
                return
            except Unsound as error:
                log.error(
                    "%s raised %s; going back to its checkpoint to set that record aside", self.stage_partition, error
                )
                continue
            except Replaced:
                log.info("the input of %s has been replaced; loading its checkpoint again", self.stage_partition)
            except Superseded:
                log.info("another worker has written to %s; loading its checkpoint again", self.stage_partition)
            except TROUBLE as error:
                if not cluster.unreachable:
                    log.warning("%s goes back to its checkpoint: %s", self.stage_partition, describe(error))
            self._published.withdraw(*self.stage_partition)
            await asyncio.sleep(1)

    def _new_state(self) -> PartitionState:
        client, topics = self._cluster.client, self._cluster.topics
        return PartitionState(client, topics, self.stage_partition, self._published, self._poison, self._bench)

    async def _work(self, state: PartitionState) -> None:
        cluster = self._cluster
        former_end = cluster.watch.former_ends.get(cluster.topics.input_of(self.stage_partition), 0)
        if not await state.begin(was_saved=self.stage_partition in cluster.committed, former_end=former_end):
            self.mailbox.clear()
        self.saved_position = state.saved_position
        self._heard_at = time.monotonic()
        while not self._leaving:
            await self._advance(state)
            await self._save_if_due(state)
            while self._is_ahead(state) and not self._leaving:
                self.excuse()
                await asyncio.sleep(_PACE_SECONDS)
        # The second checkpoint has no outputs, so the next owner does not send the first one's again.
        await self._save(state)
        await self._save(state)

    async def _advance(self, state: PartitionState) -> None:
        # Faust drops records when it pauses or rebalances, so its deliveries are only the quick way to get them.
        within = min(_GLANCE_SECONDS, self._save_at - time.monotonic())
        records = await self.mailbox.next_from(state.position, within)
        end = self._cluster.ends.get(self.stage_partition, 0)
        if records:
            self._heard_at = time.monotonic()
            if records[0].offset == state.position:
                await state.take(records, until=self._save_at)
            else:
                await self._catch_up(state, records[0].offset)
        elif self.mailbox.end > state.position:
            await self._catch_up(state, self.mailbox.end)
        elif end <= state.position:
            self.excuse()
        elif time.monotonic() - self._heard_at > _SILENCE_SECONDS:
            await self._catch_up(state, end)

    async def _catch_up(self, state: PartitionState, end: int) -> None:
        """Read on towards `end`. It stops short when this partition must wait, or another needs the room to read."""
        if end <= state.position:
            return
        topic, partition = self._cluster.topics.input_of(self.stage_partition)
        fetches = self._cluster.client.fetch(topic, partition, range(state.position, end))
        async with self._bench.reading(), aclosing(fetches):
            async for records in fetches:
                while records:
                    await state.take(records, until=self._save_at)
                    records = [incoming for incoming in records if incoming.offset >= state.position]
                    has_saved = await self._save_if_due(state)
                    if self._leaving or (has_saved and (self._bench.waiting_readers or self._is_ahead(state))):
                        return
        state.skip_to(end)

    def _is_ahead(self, state: PartitionState) -> bool:
        return state.is_ahead_of(self._cluster.slowest_beside(self.stage_partition))

    async def _save_if_due(self, state: PartitionState) -> bool:
        began = time.monotonic()
        if began < self._save_at and not state.is_full:
            return False
        if state.position > state.saved_position:
            await self._save(state)
        # A worker that is short of CPU must spend it on its backlog, not on saving.
        breather = min(_WORK_PER_SAVE * (time.monotonic() - began), _MAX_BREATHER_SECONDS)
        self._save_at = self._beat_after(time.monotonic() + breather)
        return True

    def _beat_after(self, moment: float) -> float:
        """The next time to save. A stage's partitions save together, to share requests, just after the stage before."""
        period = self._cluster.settings.checkpoint_every
        phase = period * STAGES.index(self.stage_partition.stage) / _PHASES
        return moment + period - (moment - phase) % period

    async def _save(self, state: PartitionState) -> None:
        await state.checkpoint()
        self.saved_position = state.saved_position
        for saved in [place for place in self._poison if place[0] < state.saved_position]:
            del self._poison[saved]
        self.excuse()
