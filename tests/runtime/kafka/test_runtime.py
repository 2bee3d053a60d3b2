"""What is particular to Kafka: backlogs, retention, bad records, and a broker that is away."""

import asyncio
import base64
import subprocess
import sys
from contextlib import aclosing
from random import Random
from urllib.error import HTTPError
from urllib.request import Request

import pytest
from msgspec import structs

from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.runtime.kafka import checkpoints, intake, mailbox, worker
from seamwatch.runtime.kafka.client import Client, OutgoingRecord
from seamwatch.runtime.kafka.framing import wrap
from seamwatch.runtime.kafka.partition_state import PartitionState
from seamwatch.runtime.kafka.runtime import on_kafka
from seamwatch.stages.core.records import Record, Tick
from seamwatch.stages.turns.stage import Turns
from tests.support import traffic
from tests.support.kafka import COMPACT_AT_ONCE, PARTITIONS
from tests.support.live import eventually, send, settled
from tests.support.server import HTTP
from tests.support.services import until
from tests.support.span_trees import agent

RECEIVER, WORKER = {"role": "receiver"}, {"role": "worker"}


def healthy(sessions, seed=1):
    return traffic.spans([traffic.HEALTHY] * sessions, seed=seed)


async def test_a_backlog_keeps_the_quiet_between_sessions_and_its_partitions_abreast(broker, prefix, monkeypatch):
    monkeypatch.setattr(mailbox, "_MAX_BYTES", 8_192)  # so that Faust is paused, and drops what it had fetched

    def turn(number):
        spans = agent("first", 0, 1, attributes={"gen_ai.conversation.id": f"session-{number % 10}"})
        return [structs.replace(span, trace_id=f"{number:032x}") for span in spans]

    rules = {"sessions": {"turn_grace": "200ms", "max_step": "200ms"}, "limits": {"waiting_records": 60}}
    async with on_kafka(broker.settings(prefix, RECEIVER, **rules), Health()) as receiver:
        await send(receiver, [span for number in range(1, 21) for span in turn(number)])
        sent = await broker.client().end(f"{prefix}.spans", 0)

        async def has_been_quiet():
            return await broker.client().end(f"{prefix}.spans", 0) > sent + 40

        await eventually(has_been_quiet, "forty ticks")
        await send(receiver, [span for number in range(21, 41) for span in turn(number)])
        async with on_kafka(broker.settings(prefix, WORKER, **rules), Health()) as late_worker:
            report = await settled(late_worker)
    assert (report.totals.spans, report.totals.sessions, report.limit_hits) == (80, 20, {})


async def test_findings_are_published_and_outlast_compaction_of_the_state(broker, prefix, monkeypatch):
    monkeypatch.setattr(checkpoints, "_MAX_CHAIN", 3)
    for topic in ("state", "status"):
        await broker.create_topic(f"{prefix}.{topic}", 3 * PARTITIONS, **COMPACT_AT_ONCE)
    spans = traffic.prompt_edit()

    async def is_compacted():
        return any(entry.offset > place for place, entry in enumerate(await broker.entries(f"{prefix}.state")))

    async with on_kafka(broker.settings(prefix), Health()) as runtime:
        await send(runtime, spans[: 11 * 200 + 5])
        await eventually(is_compacted, "compaction")
    async with on_kafka(broker.settings(prefix), Health()) as runtime:
        await send(runtime, spans[11 * 200 + 5 :])
        report = await settled(runtime)
    assert structs.astuple(report.totals) == (len(spans), 400, 800)
    turns = [record["turn"] for record in await broker.published(f"{prefix}.verdicts", PARTITIONS)]
    assert sum(len(turn["verdicts"]) for turn in turns) == sum(tally.count for tally in report.pipelines[0].verdicts)
    latest = (await broker.published(f"{prefix}.incidents", PARTITIONS))[-1]["incident"]
    assert (latest["id"], latest["cause"]["kind"]) == (report.incidents[0].id, "prompt")


@pytest.mark.parametrize("written", [False, True], ids=["lost", "unconfirmed"])
async def test_any_write_may_fail_although_a_replay_emits_other_records(broker, prefix, monkeypatch, written):
    """As when a worker is killed at that step and a later version takes over."""
    dice, write, expire = Random(1), Client.write, Turns._expire
    to_fail = {f"{prefix}.{topic}": 3 for topic in ("state", "turns", "gradings", "verdicts", "status")}

    async def write_or_fail(self, outgoing_records):
        outgoing_records = list(outgoing_records)
        telling = [
            outgoing
            for outgoing in outgoing_records
            if len(outgoing.value or b"") > 400 and to_fail.get(outgoing.topic)
        ]
        if not telling:
            return await write(self, outgoing_records)
        to_fail[telling[0].topic] -= 1
        await write(self, outgoing_records if written else outgoing_records[: outgoing_records.index(telling[0])])
        raise ConnectionResetError

    def expire_and_chatter(self):
        for _ in range(dice.randrange(3)):
            self._broadcast(Tick())
        expire(self)

    monkeypatch.setattr(Client, "write", write_or_fail)
    monkeypatch.setattr(Turns, "_expire", expire_and_chatter)
    async with on_kafka(broker.settings(prefix), Health()) as runtime:
        await eventually(lambda: len(runtime.own_published.stages()) == 3 * PARTITIONS, "every partition to start")
        await send(runtime, healthy(40))
        report = await settled(runtime)
    assert max(to_fail.values()) < 3
    assert structs.astuple(report.totals) == (440, 40, 80)
    assert sum(record["turn"]["final"] for record in await broker.published(f"{prefix}.verdicts", PARTITIONS)) == 40


async def test_bad_records_go_to_the_dead_letters_and_block_nothing(broker, prefix):
    [from_nowhere] = wrap([Record(1, Tick(), source=99, sequence=1)])
    async with on_kafka(broker.settings(prefix), Health()) as runtime, aclosing(broker.client()) as client:
        outgoing_records = [
            OutgoingRecord(f"{prefix}.spans", 0, b"not a parcel"),
            OutgoingRecord(f"{prefix}.turns", 1, from_nowhere),
        ]
        offsets = await client.write(outgoing_records)
        await send(runtime, healthy(10))
        report = await settled(runtime)
    assert (report.totals.sessions, report.events["set_aside"]) == (10, 2)
    dead = {record["step"]: record for record in await broker.published(f"{prefix}.dead-letters")}
    assert dead["turns"]["key"] == f"{prefix}.spans/0@{offsets[0]}"
    assert dead["turns"]["reason"].startswith("unreadable record")
    assert base64.b64decode(dead["turns"]["record"]) == b"not a parcel"
    assert dead["sessions"]["key"] == f"{prefix}.turns/1@{offsets[1]}"
    assert dead["sessions"]["reason"].startswith("IndexError")


async def test_receivers_push_back_before_retention_and_a_gap_is_counted_and_skipped(broker, prefix):
    brief, topic = {"retention": "10s"}, f"{prefix}.spans"
    async with on_kafka(broker.settings(prefix, RECEIVER | brief), health := Health()) as receiver:
        await send(receiver, healthy(5))
        await eventually(lambda: "behind" in (receiver.why_not_ready() or ""), "the receiver to push back")
        with pytest.raises(Unavailable, match=r"more than half of kafka\.retention behind"):
            await receiver.append(Export("default", "traces", traffic.bodies(healthy(1))[0]))
        assert health.registry.get_sample_value("seamwatch_kafka_lag_records", {"step": "turns", "partition": "0"}) > 0

    async def is_empty():
        return not await broker.entries(topic, PARTITIONS)

    await eventually(is_empty, "retention")
    deleted = sum([await broker.client().end(topic, partition) for partition in range(PARTITIONS)])
    async with on_kafka(broker.settings(prefix, brief), Health()) as runtime:
        await send(runtime, healthy(3, seed=2))
        report = await settled(runtime)
    assert (report.totals.sessions, report.events["lost_records"]) == (3, deleted)


async def test_requests_do_not_pile_up_behind_a_write_that_kafka_leaves_unanswered(broker, prefix, monkeypatch):
    export = Export("default", "traces", traffic.bodies(healthy(1))[0])
    async with on_kafka(broker.settings(prefix, RECEIVER), Health()) as receiver:
        await send(receiver, healthy(1))
        with broker.frozen(), monkeypatch.context() as patch:
            waiting = asyncio.create_task(receiver.append(export))
            await asyncio.sleep(0)
            patch.setattr(intake, "_OVERDUE_SECONDS", 0)
            with pytest.raises(Unavailable, match="Kafka has not answered a write"):
                await receiver.append(export)
        await waiting
        await send(receiver, healthy(1))


async def test_a_receiver_that_starts_later_leaves_the_workers_rules_in_force(broker, prefix):
    async with (
        on_kafka(broker.settings(prefix, WORKER, limits={"spans_per_trace": 5}), Health()) as strict,
        on_kafka(broker.settings(prefix, RECEIVER), Health()) as receiver,
    ):
        await send(receiver, healthy(1))
        assert await eventually(lambda: strict.published.report().totals.spans, "the spans") == 5


async def test_a_worker_is_unhealthy_only_while_its_own_input_waits(broker, prefix, monkeypatch):
    monkeypatch.setattr(worker, "STALLED_SECONDS", 3)
    flowing, take = asyncio.Event(), PartitionState.take

    async def take_when_flowing(self, records, until):
        await flowing.wait()
        await take(self, records, until)

    monkeypatch.setattr(PartitionState, "take", take_when_flowing)
    async with on_kafka(broker.settings(prefix, WORKER), Health()) as runtime:
        assert "the input of turns/" in await eventually(runtime.why_not_healthy, "the stall to show")
        flowing.set()
        await eventually(lambda: len(runtime.published.stages()) == 3 * PARTITIONS, "the rules to reach every stage")
        await asyncio.sleep(4)  # with no receiver, nothing more comes
        assert runtime.why_not_healthy() is None


async def test_a_worker_refuses_to_start_over_when_its_state_is_gone(broker, prefix):
    async with on_kafka(broker.settings(prefix), Health()) as runtime:
        await eventually(runtime.published.stages, "a checkpoint")
    await broker.delete_topics(f"{prefix}.state")
    with pytest.raises(UnusableInput, match=f"{prefix}.state has lost the state of"):
        async with on_kafka(broker.settings(prefix), Health()) as runtime:
            raise await asyncio.wait_for(runtime.failure(), 60)


def test_without_the_broker_nothing_is_acknowledged_and_all_recovers_by_itself(broker, prefix):
    before, during = (traffic.bodies(healthy(5, seed))[0] for seed in (1, 2))

    def refusal(address, route, body=None):
        try:
            HTTP.open(Request(f"http://{address}{route}", body, {"Content-Type": "application/x-protobuf"}), timeout=60)
        except HTTPError as error:
            return error.code, error.read()

    with broker.server(prefix) as server:
        server.send(before)
        broker.kill()
        try:
            until(lambda: b"cannot reach Kafka" in (refusal(server.web, "/readyz") or (0, b""))[1], "the reason")
            assert refusal(server.http, "/v1/traces", during)[0] == 503
            assert server.get("/healthz") == "ok\n"
            assert "seamwatch_kafka_up 0.0" in server.get("/metrics")
            assert server.stop() == 0
            server.process = subprocess.Popen(server.command, env=server.env)
            assert until(lambda: refusal(server.http, "/v1/traces", during), "a start without Kafka")[0] == 503
        finally:
            broker.start()
        server.send(during)
        assert server.report_after(10)["totals"] == {"spans": 110, "sessions": 10, "handoffs": 20}


def test_a_receiver_imports_neither_faust_nor_the_stages(broker, prefix):
    script = f"""
import asyncio, sys
from seamwatch.cli.wiring.server import running
from seamwatch.config.settings import load_settings

async def main():
    ports = dict.fromkeys(("receiver.grpc", "receiver.http", "web.address"), "127.0.0.1:0")
    kafka = {{"kafka.brokers": "{broker.address}", "kafka.prefix": "{prefix}", "kafka.role": "receiver"}}
    async with running(load_settings(None, ports | kafka)):
        print(*sys.modules)

asyncio.run(main())
"""
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, text=True).stdout.split()
    assert "aiokafka" in modules
    assert not {"faust", "river", "seamwatch.stages.core.stage", "seamwatch.graders"} & set(modules)
