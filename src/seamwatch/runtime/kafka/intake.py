"""The receiver's side: spans, ticks and rules into the first topic."""

import asyncio
import logging
import time

from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.kafka.client import OutgoingRecord
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.connection import TROUBLE, describe
from seamwatch.runtime.kafka.framing import wrap
from seamwatch.runtime.kafka.split import split
from seamwatch.runtime.overload import LagWatch
from seamwatch.runtime.protocol import tick_every
from seamwatch.stages.core.records import Configure, Message, Overload, Record, Tick

_WRITE_SECONDS = 20
_OVERDUE_SECONDS = 3
_QUICK_BYTES = 2**20

log = logging.getLogger(__name__)


class KafkaIntake:
    """The `Intake` on Kafka: divides each export among the partitions of the spans topic."""

    def __init__(self, cluster: Cluster, rules: Rules) -> None:
        self._cluster, self._rules = cluster, rules
        self._topic, self._partitions = cluster.topics.inputs["turns"], cluster.topics.partitions
        self._issued = 0.0
        self._overload = LagWatch(cluster.settings.retention / 2)
        self._configured = False
        self._failing: str | None = None
        self._writing: list[float] = []
        """When each write that is under way began."""

    def why_closed(self) -> str | None:
        starting = None if self._configured else "connecting to Kafka"
        return self._cluster.unreachable or starting or self._obstacle() or self._failing

    def _obstacle(self) -> str | None:
        return self._cluster.topics.faults.get(self._topic) or self._cluster.behind

    async def append(self, export: Export) -> None:
        if reason := self.why_closed():
            raise Unavailable(reason)
        # Refuse early: a silent broker takes longer to be found unreachable, and requests would pile up in memory.
        if self._writing and (waited := time.monotonic() - self._writing[0]) > _OVERDUE_SECONDS:
            raise Unavailable(f"Kafka has not answered a write for {waited:.0f} s")
        quick = len(export.body) <= _QUICK_BYTES
        await self._write(
            self._outgoing_records(export) if quick else await asyncio.to_thread(self._outgoing_records, export)
        )

    async def configure(self, rules: Rules) -> None:
        """Send the rules to every partition. A receiver may have no config, so its rules lose to any worker's."""
        if self._cluster.settings.role != "receiver":
            self._issued = max(time.time(), self._issued + 0.001)
        await self._broadcast(Configure(self._issued, rules.model_dump_json()))
        self._rules, self._configured = rules, True

    async def tick(self) -> None:
        """Write ticks for ever, but only while spans are being taken, so that an outage does not look like quiet."""
        while True:
            await asyncio.sleep(tick_every(self._rules.sessions))
            if not (self._cluster.unreachable or self._obstacle()):
                try:
                    await self._broadcast(self._next_tick())
                    self._failing = None
                except Unavailable as error:
                    self._failing = str(error)

    def _next_tick(self) -> Tick | Overload:
        if reached := self._cluster.slowest:
            was_on, now = self._overload.is_on, time.time()
            self._overload.note(now, reached, self._rules.sessions)
            if self._overload.is_on and not was_on:  # the workers say so only when they get here, maybe hours later
                log.warning("the workers are %.0f s behind: the busiest pipeline is sampled from now on", now - reached)
            elif was_on and not self._overload.is_on:
                log.info("new sessions are no longer sampled")
        return Overload() if self._overload.is_on else Tick()

    def _outgoing_records(self, export: Export) -> list[OutgoingRecord]:
        return [
            OutgoingRecord(self._topic, partition, value)
            for partition, body in split(export.signal, export.body, self._partitions).items()
            for value in wrap([Record(0, structs.replace(export, body=body))])
        ]

    async def _broadcast(self, message: Message) -> None:
        values = wrap([Record(0, message)])
        await self._write([OutgoingRecord(self._topic, n, value) for n in range(self._partitions) for value in values])

    async def _write(self, outgoing_records: list[OutgoingRecord]) -> None:
        self._writing.append(began := time.monotonic())
        try:
            async with asyncio.timeout(_WRITE_SECONDS):
                await self._cluster.client.write(outgoing_records)
        except TROUBLE as error:
            raise Unavailable(f"Kafka did not take a write to {self._topic}: {describe(error)}") from error
        finally:
            self._writing.remove(began)
