"""A stage's outputs, from when it emits them until they are in a checkpoint."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec
from msgspec import structs

from seamwatch.model.incident import Incident
from seamwatch.model.kept import Kept, Pinned
from seamwatch.model.verdict import Judged
from seamwatch.primitives.codec import pack
from seamwatch.runtime.kafka.client import MAX_VALUE_BYTES, OutgoingRecord
from seamwatch.runtime.kafka.framing import wrap
from seamwatch.runtime.kafka.topics import StagePartition, Topics
from seamwatch.stages.core.records import Output, SetAside

_QUOTED_BYTES = 512 * 2**10


class Outbox:
    """Holds one stage partition's outputs, and encodes them as Kafka records."""

    def __init__(self, topics: Topics, stage_partition: StagePartition) -> None:
        self._topics, self._stage_partition = topics, stage_partition
        self._onward: defaultdict[tuple[str, int], list[msgspec.Raw]] = defaultdict(list)
        self._kept: defaultdict[tuple[str, int], list[msgspec.Raw]] = defaultdict(list)
        self._public: list[OutgoingRecord] = []
        self.size = 0
        self.findings: list[Output] = []
        """The outputs that no further stage reads: verdicts, incidents and what was set aside."""

    @property
    def longest_run(self) -> int:
        """The most records that it has for one partition of the next stage."""
        return max(map(len, self._onward.values()), default=0)

    def add(self, output: Output, unread: bytes | None = None) -> None:
        """Hold one output. `unread` is the raw record that a `SetAside` is about, if it could not be decoded."""
        if output.outlet in self._topics.inputs:
            self._hold(self._onward[self._topics.inputs[output.outlet], output.partition], output)
            return
        if isinstance(kept := output.record.message, Kept | Pinned):
            if self._topics.keeps_sessions:
                self._hold(self._kept[self._topics.sessions, int(isinstance(kept, Pinned) or kept.is_notable)], output)
            return
        self.findings.append(output)
        for outgoing in self._announce(output, unread):
            self._public.append(outgoing)
            self.size += len(outgoing.value or b"")

    def outgoing_records(self) -> list[OutgoingRecord]:
        """The records to write: one batch per partition, so that none is delivered without those before it."""
        batches = (self._onward | self._kept).items()
        return [OutgoingRecord(*where, value) for where, records in batches for value in wrap(records)] + self._public

    def _hold(self, batch: list[msgspec.Raw], output: Output) -> None:
        batch.append(msgspec.Raw(packed := pack(output.record)))
        self.size += len(packed)

    def _announce(self, output: Output, unread: bytes | None) -> Iterator[OutgoingRecord]:
        topics, (_, partition, record) = self._topics, output
        name = f"{self._stage_partition.stage}-{record.source}-{record.sequence}"
        match message := record.message:
            case Judged():
                for value in _verdicts(name, record.time, message):
                    yield OutgoingRecord(topics.verdicts, partition, value, message.session_id[:256].encode())
            case Incident():
                yield OutgoingRecord(
                    topics.incidents, partition, _incident(name, record.time, message), message.id.encode()
                )
            case SetAside():
                yield dead_letter(topics, name, record.time, message.stage, message.key, message.reason, unread)


def dead_letter(
    topics: Topics, name: str, time: float, step: str, key: str, reason: str, data: bytes | None
) -> OutgoingRecord:
    value = _json(name, time, step=step, key=key[:1_000], reason=reason, record=data and data[:_QUOTED_BYTES])
    return OutgoingRecord(topics.dead_letters, 0, value)


def _verdicts(name: str, time: float, judged: Judged) -> Iterator[bytes]:
    """A turn's verdicts as JSON, split over several values if they do not fit in one record."""
    value = _json(name, time, turn=judged)
    if len(value) <= MAX_VALUE_BYTES:
        yield value
    elif len(judged.verdicts) + len(judged.handoffs) <= 2:
        yield _json(name, time, turn=None)
    else:
        verdicts, handoffs = len(judged.verdicts) // 2, len(judged.handoffs) // 2
        first = structs.replace(judged, verdicts=judged.verdicts[:verdicts], handoffs=judged.handoffs[:handoffs])
        rest = structs.replace(judged, verdicts=judged.verdicts[verdicts:], handoffs=judged.handoffs[handoffs:])
        yield from _verdicts(f"{name}a", time, structs.replace(first, final=False))
        yield from _verdicts(f"{name}b", time, structs.replace(rest, opens=False))


def _incident(name: str, time: float, incident: Incident) -> bytes:
    """An incident as JSON. One that is too large goes without its details, which the report still has."""
    brief = structs.replace(incident, symptoms=[], examples=[], cause=structs.replace(incident.cause, suspects=[]))
    values = (_json(name, time, incident=version) for version in (incident, brief, None))
    return next(value for value in values if len(value) <= MAX_VALUE_BYTES)


def _json(name: str, time: float, **content: object) -> bytes:
    return msgspec.json.encode({"schema": 1, "id": name, "time": datetime.fromtimestamp(time, UTC), **content})
