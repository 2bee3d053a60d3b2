"""Topics that are deleted, created again or mirrored, and workers that are given no partition."""

import asyncio
import time
from contextlib import aclosing

import pytest
from aiokafka import TopicPartition
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment

from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka import cluster, worker
from seamwatch.runtime.kafka.bookmark import Bookmark
from seamwatch.runtime.kafka.client import OutgoingRecord
from seamwatch.runtime.kafka.progress import Progress, position_in_new_log
from seamwatch.runtime.kafka.runtime import on_kafka
from seamwatch.runtime.kafka.topics import Topics
from tests.support import traffic
from tests.support.kafka import new_prefix
from tests.support.live import eventually, send, settled

QUICK = {"turn_grace": "300ms", "idle": "300ms"}


@pytest.fixture(autouse=True)
def watchful(monkeypatch):
    monkeypatch.setattr(cluster, "_SURVEY_EVERY", 0.2)
    monkeypatch.setattr(worker, "_SUPERVISE_EVERY", 0.2)


def small(broker, prefix, role="all"):
    kafka = {"partitions": 1, "role": role, "checkpoint_every": "100ms"}
    return broker.settings(prefix, kafka, sessions=QUICK)


def healthy(sessions, seed):
    return traffic.spans([traffic.HEALTHY] * sessions, seed=seed)


async def create_missing(broker, prefix):
    async with broker.client().admin() as admin:
        await Topics(small(broker, prefix).kafka).ensure(admin)


async def refusal(settings):
    with pytest.raises(UnusableInput) as raised:
        async with on_kafka(settings, Health()) as runtime:
            raise await asyncio.wait_for(runtime.failure(), 60)
    return str(raised.value)


async def test_inputs_that_were_created_again_and_have_passed_the_old_position_are_read_whole(broker, prefix, caplog):
    async with on_kafka(small(broker, prefix), Health()) as runtime:
        await send(runtime, healthy(3, seed=1))
        await settled(runtime)
    old_end = await broker.client().end(f"{prefix}.spans", 0)
    await broker.delete_topics(f"{prefix}.spans", f"{prefix}.gradings")
    async with on_kafka(small(broker, prefix, "receiver"), Health()) as receiver:
        await send(receiver, *traffic.sessions([traffic.HEALTHY] * (old_end + 5), seed=2))
    async with on_kafka(small(broker, prefix), Health()) as runtime:
        report = await settled(runtime)
    assert (report.totals.sessions, report.events["recreated_inputs"]) == (3 + old_end + 5, 2)
    assert f"{prefix}.spans/0 was created again" in caplog.text


async def test_deleted_topics_are_named_and_only_an_input_stops_grading_until_it_is_back(broker, prefix, caplog):
    spans, verdicts = f"{prefix}.spans", f"{prefix}.verdicts"
    async with on_kafka(small(broker, prefix), health := Health()) as runtime:

        def usable():
            gauge = "seamwatch_kafka_topic_usable"
            return [health.registry.get_sample_value(gauge, {"topic": topic}) for topic in (spans, verdicts)]

        async def not_ready_for(text):
            await eventually(lambda: text in (runtime.why_not_ready() or ""), text)
            assert text in caplog.text

        await eventually(lambda: not runtime.why_not_ready(), "the worker")
        await broker.delete_topics(verdicts)
        await not_ready_for(f"{verdicts} does not exist")
        assert usable() == [1, 0]
        await send(runtime, healthy(3, seed=1))
        report = await settled(runtime)
        assert report.totals.sessions == 3 <= report.events["unpublished_records"]

        rootless = [span for span in healthy(1, seed=2) if span.parent_id]
        await send(runtime, rootless)
        await eventually(lambda: runtime.published.report().totals.spans > report.totals.spans, "an open trace")
        await broker.delete_topics(spans)
        await not_ready_for(f"{spans} does not exist")
        with pytest.raises(Unavailable, match=spans):
            await runtime.append(Export("default", "traces", traffic.bodies(rootless)[0]))

        await broker.create_topic(spans)  # as a broker would by itself
        await not_ready_for(f"{spans} has message.timestamp.type=CreateTime")
        await broker.delete_topics(spans)
        await create_missing(broker, prefix)
        await send(runtime, healthy(2, seed=3))
        await eventually(lambda: runtime.published.report().totals.sessions == 5, "the new sessions")
        events = runtime.published.report().events
        assert events["recreated_inputs"] == 1 <= events["lost_records"]
        assert (usable(), runtime.why_not_ready()) == ([1, 1], None)
        assert await broker.published(verdicts)


async def test_a_log_that_only_lost_its_end_is_not_read_again_from_its_start(broker, prefix):
    await broker.create_topic(prefix)
    async with aclosing(broker.client()) as client:
        producer, now = await client._started(), time.time()
        for age in (3_000, 2_000, 0):
            await producer.send_and_wait(prefix, b"%d" % age, partition=0, timestamp_ms=int((now - age) * 1_000))
        progress = Progress(position=9, bookmark=Bookmark(8, now - 1_000, b"gone"))
        assert await position_in_new_log(client, TopicPartition(prefix, 0), progress, 0, is_first_stage=True) == 2


async def test_a_mirror_is_refused_and_so_is_a_start_with_both_state_and_status_gone(broker, prefix):
    async with on_kafka(small(broker, prefix), Health()) as runtime:
        await send(runtime, healthy(2, seed=1))
        await settled(runtime)

    async def mirror(*shifted):
        await create_missing(broker, copy := new_prefix())
        async with aclosing(broker.client()) as client:
            for name, partitions in {"spans": 1, "turns": 1, "gradings": 1, "state": 3, "status": 3}.items():
                for partition in range(partitions):
                    end = await client.end(f"{prefix}.{name}", partition)
                    entries = [entry async for entry in client.read(f"{prefix}.{name}", partition, range(end))]
                    kept = entries[1:] if name in shifted else entries
                    await client.write(OutgoingRecord(f"{copy}.{name}", partition, e.value, e.key) for e in kept)
        return small(broker, copy, "worker")

    assert "at other offsets than it was written to, as in a mirror" in await refusal(await mirror("state", "status"))
    assert "spans has its records at other offsets" in await refusal(await mirror("spans"))
    await broker.delete_topics(f"{prefix}.state", f"{prefix}.status")
    assert f"{prefix}.state has lost the state of" in await refusal(small(broker, prefix, "worker"))


async def test_a_worker_without_a_partition_is_ready_only_if_all_have_a_worker(broker, prefix):
    settings = small(broker, prefix, "worker")
    topics, joining = Topics(settings.kafka), asyncio.Event()
    await create_missing(broker, prefix)

    class Selfish(RoundRobinPartitionAssignor):
        """As the group's leader, it gives itself what is `taken`, and the others nothing."""

        @classmethod
        def assign(cls, cluster, members):
            joining.set()
            own = ConsumerProtocolMemberAssignment(0, [(topic, [0]) for topic in taken], b"")
            nothing = ConsumerProtocolMemberAssignment(0, [], b"")
            return {name: own if prefix in member.subscription else nothing for name, member in members.items()}

    taken = [f"{prefix}.spans"]
    options = {"group_id": topics.workers, "partition_assignment_strategy": [Selfish], "heartbeat_interval_ms": 200}
    async with broker.client().consumer(**options) as leader:
        leader.subscribe([prefix, *topics.inputs.values()])
        await joining.wait()
        async with on_kafka(settings, Health()) as spare:
            reason = "this worker holds no partition, and no worker holds sessions/0, trends/0"
            await eventually(lambda: spare.why_not_ready() == reason, "the reason")
            taken = list(topics.inputs.values())
            leader.subscribe([prefix, *topics.inputs.values(), topics.state])  # which makes it assign anew
            await eventually(lambda: not spare.why_not_ready(), "the spare to be ready")
            assert not spare.own_published.stages()
