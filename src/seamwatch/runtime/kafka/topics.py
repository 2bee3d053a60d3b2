"""The names and required settings of the Kafka topics, and creating and checking them."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, get_args

from aiokafka import TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from seamwatch.config.kafka import KafkaSettings
from seamwatch.config.rules import Retention
from seamwatch.model.status import StageName
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka.creation import Order, create

STAGES: tuple[StageName, ...] = get_args(StageName)
SESSION_LANES = 2
"""Sessions with a failure have a partition of their own, so that sound ones cannot push them out."""
_RECORD_BYTES = 1_000_000
_SMALLEST_SEGMENT = 2**21

# Small segments that are compacted soon limit how much a worker must read to take over a partition.
_COMPACT_SOON = {
    "segment.bytes": 2**26,
    "segment.ms": 600_000,
    "min.cleanable.dirty.ratio": 0.1,
    "min.compaction.lag.ms": 60_000,
    "delete.retention.ms": 600_000,
}

log = logging.getLogger(__name__)


class StagePartition(NamedTuple):
    """One partition of one stage."""

    stage: StageName
    partition: int

    def __str__(self) -> str:
        return f"{self.stage}/{self.partition}"


class _Need(NamedTuple):
    """A topic setting that is required, with how to check it and how to word it in an error."""

    setting: str
    value: object
    is_met_by: Callable[[str], bool]
    wording: str


def _exactly(setting: str, value: object) -> _Need:
    return _Need(setting, value, lambda found: found == str(value), str(value))


def _at_least(setting: str, value: int) -> _Need:
    return _Need(setting, value, lambda found: int(found) >= value or int(found) < 0, f"at least {value}")


class _Plan(NamedTuple):
    """How to create a topic. Only `partitions` and `needs` are checked on one that exists."""

    partitions: int
    needs: list[_Need]
    preferences: dict[str, Any]


class Topics:
    """The topics and consumer groups under one `kafka.prefix`."""

    def __init__(self, settings: KafkaSettings, retention: Retention | None = None) -> None:
        self._settings, self._retention = settings, retention or Retention()
        prefix, self.partitions = settings.prefix, settings.partitions
        self.inputs = {"turns": f"{prefix}.spans", "sessions": f"{prefix}.turns", "trends": f"{prefix}.gradings"}
        """Each stage's input topic."""
        self.state, self.status = f"{prefix}.state", f"{prefix}.status"
        self.verdicts, self.incidents = f"{prefix}.verdicts", f"{prefix}.incidents"
        self.dead_letters, self.sessions = f"{prefix}.dead-letters", f"{prefix}.sessions"
        self.outputs = {self.verdicts, self.incidents, self.dead_letters, self.sessions}
        """Those that grading can do without."""
        self.keeps_sessions = True
        self.faults: dict[str, str] = {}
        """Why a topic that was fine at the start cannot be used now."""
        self.workers, self.receivers = f"{prefix}.workers", f"{prefix}.receivers"
        """Consumer groups."""
        self.stage_partitions = [
            StagePartition(stage, partition) for stage in STAGES for partition in range(self.partitions)
        ]
        """Every stage partition. Its index here is its partition in the `state` and `status` topics."""

    def input_of(self, stage_partition: StagePartition) -> TopicPartition:
        return TopicPartition(self.inputs[stage_partition.stage], stage_partition.partition)

    def sizes(self) -> dict[str, int]:
        """The number of partitions of each topic in use."""
        plans = self._plans().items()
        return {name: plan.partitions for name, plan in plans if self.keeps_sessions or name != self.sessions}

    async def misfits(self, admin: AIOKafkaAdminClient, partitions: dict[str, int]) -> dict[str, str]:
        """What is wrong with those of these topics that do not fit."""
        plans, configs = self._plans(), await _configs(admin, list(partitions))
        faults = {name: list(_mismatches(name, plans[name], size, configs[name])) for name, size in partitions.items()}
        return {name: f"the Kafka topic {', and '.join(found)}" for name, found in faults.items() if found}

    async def ensure(self, admin: AIOKafkaAdminClient) -> None:
        """Create those that are missing, and check them all."""
        plans = self._plans()
        # Asking for a topic by name would make some brokers create it, with their own defaults.
        missing = plans.keys() - set(await admin.list_topics())
        if needed := {name: plan for name, plan in plans.items() if name in missing and name != self.sessions}:
            await self._create(admin, needed)
            if needed.keys() != plans.keys() - {self.sessions}:
                log.warning("created %s beside topics that exist. A deleted one's records are lost", ", ".join(needed))
        try:
            if self.sessions in missing:
                await self._create(admin, {self.sessions: plans[self.sessions]})
        except UnusableInput as refusal:
            # Whoever creates the topics by hand may have those of the first release alone.
            log.warning("%s. Only a few sessions are kept as examples until it exists", refusal)
            self.keeps_sessions = False
            del plans[self.sessions]
        partitions = await _partitions(admin, list(plans))
        configs = await _configs(admin, list(plans))
        faults = [fault for name in plans for fault in _mismatches(name, plans[name], partitions[name], configs[name])]
        if faults:
            advice = "Change the topics or the settings under `kafka`, or start afresh under another kafka.prefix."
            raise UnusableInput("\n  ".join(["the Kafka topics do not fit:", *faults]) + f"\n{advice}")

    def _plans(self) -> dict[str, _Plan]:
        size = _at_least("max.message.bytes", _RECORD_BYTES)
        retention = int(self._settings.retention * 1000)
        # Kafka deletes only closed segments, and by default keeps a quiet one open for a week.
        kept = {"retention.ms": retention, "segment.ms": max(1, retention // 12)}
        inputs = [size, _exactly("cleanup.policy", "delete"), _at_least("retention.ms", retention)]
        inputs += [_exactly("retention.bytes", -1), _exactly("message.timestamp.type", "LogAppendTime")]
        compacted = _Plan(len(self.stage_partitions), [size, _exactly("cleanup.policy", "compact")], _COMPACT_SOON)
        return {
            **dict.fromkeys(self.inputs.values(), _Plan(self.partitions, inputs, kept)),
            **dict.fromkeys((self.state, self.status), compacted),
            **dict.fromkeys((self.verdicts, self.incidents), _Plan(self.partitions, [size], kept)),
            self.dead_letters: _Plan(1, [size], kept),
            self.sessions: _Plan(SESSION_LANES, [size], self._session_limits()),
        }

    def _session_limits(self) -> dict[str, int]:
        """A partition can be one segment over its limit."""
        time, room = int(self._retention.samples * 1000), self._retention.session_bytes // SESSION_LANES
        segment = min(max(room // 8, _SMALLEST_SEGMENT), 2**30)
        limits = {"retention.bytes": max(room - segment, segment), "segment.bytes": segment}
        return limits | {"retention.ms": time, "segment.ms": max(1, time // 12)}

    async def _create(self, admin: AIOKafkaAdminClient, plans: dict[str, _Plan]) -> None:
        replicas = self._settings.replicas or min(3, len((await admin.describe_cluster())["brokers"]))
        in_sync = {"min.insync.replicas": 2 if replicas >= 3 else 1}
        orders = []
        for name, plan in plans.items():
            needs = {need.setting: need.value for need in plan.needs}
            orders.append(Order(name, plan.partitions, replicas, needs, in_sync | plan.preferences))
        await create(admin, orders)


async def _partitions(admin: AIOKafkaAdminClient, names: list[str]) -> dict[str, int]:
    """Each topic's number of partitions. It retries, since brokers learn of a new topic a moment late."""
    for _ in range(50):
        partitions = {topic["topic"]: len(topic["partitions"]) for topic in await admin.describe_topics()}
        if not (unseen := [name for name in names if not partitions.get(name)]):
            return partitions
        await asyncio.sleep(0.2)
    raise Unavailable(f"Kafka does not list the topic {unseen[0]}")


async def _configs(admin: AIOKafkaAdminClient, names: list[str]) -> dict[str, dict[str, str]]:
    configs = {}
    for response in await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name) for name in names]):
        for code, reason, _, name, settings in response.resources:
            if (error := errors.for_code(code)) is not errors.NoError:
                trouble = UnusableInput if error is errors.TopicAuthorizationFailedError else Unavailable
                raise trouble(f"Kafka would not describe the topic {name}: {reason or error.__name__}")
            configs[name] = {setting: value for setting, value, *_ in settings}
    return configs


def _mismatches(name: str, plan: _Plan, partitions: int, config: dict[str, str]) -> Iterator[str]:
    if partitions != plan.partitions:
        yield f"{name} has {partitions} partitions and needs {plan.partitions} (kafka.partitions)"
    for need in plan.needs:
        # Services that only speak Kafka's protocol do not report every setting.
        if (found := config.get(need.setting)) is not None and not need.is_met_by(found):
            yield f"{name} has {need.setting}={found} and needs {need.wording}"
