"""Noticing that a topic has been deleted, or created again, while this process runs."""

import logging
from collections import Counter

from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.protocol.metadata import MetadataRequest

from seamwatch.metrics.catalogue import TOPIC_USABLE
from seamwatch.metrics.health import Health
from seamwatch.runtime.kafka.topics import Topics

log = logging.getLogger(__name__)


class TopicWatch:
    """Keeps `Topics.faults` current."""

    def __init__(self, topics: Topics, health: Health) -> None:
        self._topics, self._health = topics, health
        self.changes: Counter[str] = Counter()
        """How often each topic has gone, come back or begun anew. Whoever holds offsets in it must then check them."""
        self.former_ends: dict[TopicPartition, int] = {}
        """The last end that was seen of each partition before its topic changed."""
        self._ends: dict[TopicPartition, int] = {}
        self._absent: set[str] = set()

    async def look(self, admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer) -> dict[TopicPartition, int]:
        """The end offsets of the topics that are whole."""
        topics, wanted = self._topics, self._topics.sizes()
        found = await _sizes(admin, list(wanted))
        whole = [name for name in wanted if found.get(name, 0) >= wanted[name]]
        partitions = [TopicPartition(name, number) for name in whole for number in range(wanted[name])]
        ends: dict[TopicPartition, int] = dict(await consumer.end_offsets(partitions)) if partitions else {}
        shrunk = {where.topic for where, end in ends.items() if end < self._ends.get(where, 0)}
        # A broker may create a topic by itself, with its own defaults, as soon as anyone asks for it.
        doubted = {name: found[name] for name in found if name not in whole or name in shrunk or name in topics.faults}
        faults = await topics.misfits(admin, doubted) if doubted else {}
        # Only at the second look, since a starting broker may list no topics.
        absent = wanted.keys() - found.keys()
        faults |= {name: f"the Kafka topic {name} does not exist" for name in absent if self._was_amiss(name)}
        for name in wanted:
            self._note(name, faults.get(name), name in shrunk)
        topics.faults, self._absent = faults, absent
        self._ends |= ends
        return ends

    def _was_amiss(self, name: str) -> bool:
        return name in self._absent or name in self._topics.faults

    def _note(self, name: str, fault: str | None, has_shrunk: bool) -> None:
        self._health.set(TOPIC_USABLE, name, to=not fault)
        if fault == self._topics.faults.get(name) and not has_shrunk:
            return
        self.changes[name] += 1
        self.former_ends |= {where: end for where, end in self._ends.items() if where.topic == name}
        if has_shrunk:
            log.error("the Kafka topic %s has been created again or cut short, and has lost what it held", name)
        if fault:
            effect = "Grading goes on without writing to it" if name in self._topics.outputs else "Grading waits"
            log.error("%s. %s. Any process creates a missing topic as it starts", fault, effect)
        elif name in self._topics.faults:
            log.info("the Kafka topic %s is usable again", name)


async def _sizes(admin: AIOKafkaAdminClient, names: list[str]) -> dict[str, int]:
    """The number of partitions of those that exist. `describe_topics` would let the broker create the others."""
    answer = await admin._send_request(MetadataRequest(names, allow_auto_topic_creation=False))
    sizes = {}
    for code, name, *_, partitions in answer.topics:
        if (error := errors.for_code(code)) is errors.NoError:
            sizes[name] = len(partitions)
        elif error is not errors.UnknownTopicOrPartitionError:
            raise error(name)
    return sizes
