"""Writes tests/data/stored/FORMAT: what both runtimes have stored part-way through the same traffic.

    python -m tests.runtime.stored.write

Run it once for a new format. What a release has written must never be written again. Log time is made up and lies in
the past, which a broker would not allow, so Kafka's records are collected in memory; the test gives them to a broker.
"""

import asyncio
import json
import lzma
import shutil
import tempfile
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from msgspec import msgpack, structs

from seamwatch.config.settings import Settings
from seamwatch.formats import otlp
from seamwatch.graders.registry import graders
from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.model.span import SECOND
from seamwatch.primitives import codec
from seamwatch.runtime.embedded.store import Store
from seamwatch.runtime.embedded.worker import Worker
from seamwatch.runtime.kafka import checkpoints
from seamwatch.runtime.kafka.client import IncomingRecord, OutgoingRecord
from seamwatch.runtime.kafka.cluster import Cluster
from seamwatch.runtime.kafka.intake import KafkaIntake
from seamwatch.runtime.kafka.partition_state import PartitionState
from seamwatch.runtime.kafka.workbench import Workbench
from seamwatch.runtime.published_state import PublishedState
from seamwatch.stages.core.records import FORMAT, Configure, Record, Tick
from tests.support import traffic
from tests.support.reviews import logged, review
from tests.support.shapes import shapes_within
from tests.support.span_trees import agent, chat, in_trace, step
from tests.support.telemetry import record

FOLDER = Path(__file__).parents[2] / "data" / "stored" / str(FORMAT)
RULES = {
    "sessions": {"turn_grace": "1s", "idle": "3s"},
    "retention": {"samples": "36500d", "history": "36500d"},
    "assertions": [{"id": "fetch-first", "order": {"first": {"tool": "fetch_invoice"}, "then": {"agent": "payment"}}}],
}
KAFKA = {"prefix": f"format-{FORMAT}", "partitions": 2}
_LONG_AGO = 1_700_000_000.0
_SETTLING = 8
_HEALTHY, _EDITED, _UNDER_WAY = 120, 80, 9


class OnDisk:
    def __init__(self, store, rules):
        self.now, self._store, self._worker = _LONG_AGO, store, Worker(store, checkpoint_every=1)
        self.published = self._worker.published
        store.append([Record(self.now, Configure(0, rules.model_dump_json()))])

    async def log(self, message):
        self._store.append([Record(self.now, message)])

    async def work(self):
        self._worker.stop(within=60)
        self._worker.run()


class InTopics:
    """Also stands in for the Kafka client."""

    def __init__(self, settings):
        self.now, self.published, self.entries = _LONG_AGO, PublishedState(), defaultdict(list)
        cluster = Cluster(settings.kafka, Health())
        cluster.client, self.topics = self, cluster.topics
        self.intake = KafkaIntake(cluster, settings.rules)
        self.states, self.bench = {}, Workbench(2**31, len(self.topics.stage_partitions))

    async def log(self, message):
        await (self.intake.append(message) if isinstance(message, Export) else self.intake._broadcast(message))

    async def work(self):
        """The last stage first, which leaves unread records in every topic."""
        for stage_partition in reversed(self.topics.stage_partitions):
            if stage_partition not in self.states:
                state = PartitionState(self, self.topics, stage_partition, self.published, {}, self.bench)
                await self.states.setdefault(stage_partition, state).begin()
            state = self.states[stage_partition]
            for entry in self.entries[self.topics.input_of(stage_partition)][state.position :]:
                await state.take([entry])
            await state.checkpoint()

    def outgoing_records(self):
        """Of the topics that are read back. What retention and compaction would delete is left blank, to save room."""
        inputs = self.topics.inputs.values()
        for (topic, partition), entries in sorted(self.entries.items()):
            deleted = {entry.key for entry in entries if entry.value is None}
            for entry in entries if topic in (*inputs, self.topics.state, self.topics.status) else ():
                is_gone = entry.time <= _LONG_AGO + _SETTLING if topic in inputs else entry.key in deleted
                yield OutgoingRecord(topic, partition, b"" if is_gone and entry.value else entry.value, entry.key)

    async def write(self, outgoing_records):
        offsets = []
        for topic, partition, value, key in outgoing_records:
            offsets.append(len(entries := self.entries[topic, partition]))
            entries.append(IncomingRecord(offsets[-1], self.now, value, key))
        return offsets

    async def end(self, topic, partition):
        return len(self.entries[topic, partition])

    async def read(self, topic, partition, offsets):
        for offset in offsets:
            yield self.entries[topic, partition][offset]

    async def fetch(self, topic, partition, offsets):
        yield [self.entries[topic, partition][offset] for offset in offsets]


def exports(items):
    return [Export("default", signal, body) for signal, body in otlp.encode(items)]


async def _after(runtime, messages, ticks, rounds):
    for message in messages:
        await runtime.log(message)
    for _ in range(ticks):
        runtime.now += 1
        await runtime.log(Tick())
    for _ in range(rounds):
        await runtime.work()


class Story:
    """An invoice desk whose prompt is edited, and beside it a chat that is in the middle of its second turn."""

    def __init__(self):
        releases = [traffic.HEALTHY] * _HEALTHY + [traffic.EDITED] * (_EDITED + _UNDER_WAY)
        # Before the log's time, or they would be taken for those of a host with a wrong clock.
        self.desk = traffic.sessions(releases, start=int(_LONG_AGO - 1_000) * SECOND)
        self.ended = in_trace(1, agent("alone", 0, 1, chat(0, 1, attributes={"gen_ai.response.id": "answer-1"})))
        named = {"gen_ai.conversation.id": "chat"}
        self.first_turn = in_trace(2, agent("greeter", 0, 1, attributes=named))
        self.root, *self.second_turn = in_trace(3, step("run", 2, 3, agent("helper", 2, 3, attributes=named)))

    async def tell(self, runtime):
        """Gives the incident as it stands at the end."""

        async def after(*traces, ticks=1, rounds=1):
            await _after(runtime, exports([span for trace in traces for span in trace]), ticks, rounds)

        await after(*self.desk[:-_UNDER_WAY], self.ended, ticks=_SETTLING, rounds=3)
        [incident] = runtime.published.report().incidents
        await _after(runtime, [logged(review(incident.id, "real", note="as it was stored"))], ticks=1, rounds=0)
        await after(self.first_turn, self.second_turn, ticks=3, rounds=3)
        await after(*self.desk[-9:-7])
        await after(*self.desk[-7:-5])
        await after(*self.desk[-5:-3], ticks=0)
        await after(*self.desk[-3:-1], ticks=0, rounds=0)
        return runtime.published.report().incidents[0]

    def sequel(self):
        """The chat's missing root, a new session, an old one again, and a late score on a response."""
        score = {"gen_ai.evaluation.name": "helpful", "gen_ai.evaluation.score.label": "fail"}
        score |= {"session.id": self.ended[0].trace_id, "gen_ai.response.id": "answer-1"}
        details = {"event_name": "gen_ai.evaluation.result", "attributes": score}
        return exports([self.root, *self.desk[-1], *self.desk[0], record(trace_id="", span_id="", **details)])

    def outcome(self):
        others = len(self.ended + self.first_turn + self.second_turn) + 1
        totals = [sum(map(len, self.desk)) + others, len(self.desk) + 2, 2 * len(self.desk) + 1]
        return {"totals": totals, "duplicates": len(self.desk[0])}


@contextmanager
def decoded_types():
    """Those that anything is read back as, meanwhile."""
    kinds = [kind for each in graders().values() for kind in (each.evidence_type, each.memory_type, each.learned_type)]
    decoder = codec._decoder
    with patch.object(codec, "_decoder", lambda kind: kinds.append(kind) or decoder(kind)):
        yield kinds


async def write(folder):
    story = Story()
    settings = Settings.model_validate(RULES | {"kafka": KAFKA | {"brokers": "unused:1", "role": "receiver"}})
    with decoded_types() as kinds, closing(Store(folder / "data-dir")) as store:
        incident = await story.tell(OnDisk(store, settings.rules))
        kafka = InTopics(settings)
        await kafka.intake.configure(settings.rules)
        with patch.object(checkpoints, "_MAX_CHAIN", 5):  # so that there are full checkpoints, changes and deletions
            assert (await story.tell(kafka)).id == incident.id
        outgoing_records = list(kafka.outgoing_records())
        # Going on from a restart shows the types that are only read back then.
        kafka.states.clear()
        await _after(kafka, story.sequel(), ticks=_SETTLING, rounds=3)
        list(kafka.published.samples())
        store._db.execute("VACUUM")
    sequel = [structs.astuple(export)[:3] for export in story.sequel()]
    (folder / "kafka.msgpack.xz").write_bytes(lzma.compress(msgpack.encode(outgoing_records)))
    (folder / "sequel.msgpack.xz").write_bytes(lzma.compress(msgpack.encode(sequel)))
    notes = {"rules": RULES, "kafka": KAFKA, **story.outcome(), "incident": incident.id}
    notes["failed"] = incident.after.failed
    for name, content in (("story", notes), ("shapes", shapes_within(set(kinds)))):
        (folder / f"{name}.json").write_text(json.dumps(content, indent=2) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as draft:  # so that a failure leaves the old files whole
        asyncio.run(write(Path(draft)))
        shutil.rmtree(FOLDER, ignore_errors=True)
        shutil.copytree(draft, FOLDER)
