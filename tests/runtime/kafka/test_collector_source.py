"""A real Collector in front, with the example configurations."""

import asyncio
from contextlib import aclosing
from pathlib import Path
from urllib.request import Request

import pytest
import yaml

from seamwatch.cli.wiring.server import running
from seamwatch.formats import otlp
from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.runtime.kafka.client import OutgoingRecord
from seamwatch.runtime.kafka.framing import Unwrapper
from seamwatch.runtime.kafka.runtime import on_kafka
from tests.support import traffic
from tests.support.collector import running_collector
from tests.support.kafka import PARTITIONS
from tests.support.live import eventually, settled
from tests.support.server import HTTP
from tests.support.services import free_address, until
from tests.support.telemetry import protobuf, record, span

EXAMPLES = Path(__file__).parents[3] / "config"
ANY_PORTS = {"receiver": {"grpc": "127.0.0.1:0", "http": "127.0.0.1:0"}, "web": {"address": "127.0.0.1:0"}}


def post(address, signal, body):
    request = Request(f"http://{address}/v1/{signal}", body, {"Content-Type": "application/x-protobuf"})
    until(lambda: HTTP.open(request, timeout=60).status == 200, "the Collector")


@pytest.mark.parametrize("route", ["otlp", "kafka", "kafka, keyed"])
async def test_no_span_is_lost_behind_a_collector(route, broker, prefix, tmp_path, monkeypatch):
    config = yaml.safe_load((EXAMPLES / f"collector-{route.removesuffix(', keyed')}.yaml").read_text())
    topics = {}
    if exporter := config["exporters"].get("kafka"):
        exporter["partition_traces_by_id"] = route.endswith("keyed")
        for signal in ("traces", "logs"):
            topics[f"collector_{signal}_topic"] = exporter[signal]["topic"] = f"{prefix}-{signal}"
            await broker.create_topic(f"{prefix}-{signal}", partitions=2)
    spans = traffic.spans([traffic.HEALTHY] * 200)
    requests = otlp.encode([*spans, record(trace_id="", span_id="")])
    assert len(requests[0][1]) > 1_200_000, "more than one Kafka record holds"
    async with running(broker.settings(prefix, topics, **ANY_PORTS)) as server:
        front = {"OTLP_GRPC": free_address(), "OTLP_HTTP": free_address()}
        for name, address in (front | {"RECEIVER_GRPC": server.grpc, "KAFKA_BROKER": broker.address}).items():
            monkeypatch.setenv(name, str(address))
        with running_collector(config, tmp_path):
            for signal, body in requests:
                await asyncio.to_thread(post, front["OTLP_HTTP"], signal, body)
            shown = server.runtime.published.report
            await eventually(lambda: shown().totals.spans == len(spans) and "unplaced" in shown().events, "everything")
        report = await settled(server.runtime)
    assert (report.totals.spans, report.events["unplaced"]) == (len(spans), 1)


async def test_privacy_settings_apply_to_what_is_read_from_a_collectors_topic(broker, prefix):
    await broker.create_topic(prefix)
    async with aclosing(broker.client()) as client:
        await client.write(
            [OutgoingRecord(prefix, 0, protobuf(span(attributes={"user.email": "a@example.com", "kept": 1})))]
        )
    relaying = {"collector_traces_topic": prefix, "role": "receiver"}

    async def logged():
        parcels = [Unwrapper().take(entry) for entry in await broker.entries(f"{prefix}.spans", PARTITIONS)]
        return [message for batch in parcels if isinstance(message := batch.records[0].message, Export)]

    async with running(broker.settings(prefix, relaying, privacy={"drop": ["user.email"]}, **ANY_PORTS)):
        [export] = await eventually(logged, "the span")
    assert [item.attributes for item in otlp.decode("traces", export.body)] == [{"kept": 1}]


async def test_a_collectors_record_in_another_encoding_is_a_dead_letter(broker, prefix):
    await broker.create_topic(prefix)
    [body] = traffic.bodies(traffic.spans([traffic.HEALTHY] * 3))
    async with aclosing(broker.client()) as client:
        await client.write([OutgoingRecord(prefix, 0, b'{"resourceSpans": []}'), OutgoingRecord(prefix, 0, body)])
    async with on_kafka(broker.settings(prefix, {"collector_traces_topic": prefix}), Health()) as runtime:
        await eventually(lambda: runtime.published.report().totals.sessions == 3, "the sound record's sessions")
    [dead] = await broker.published(f"{prefix}.dead-letters")
    assert (dead["step"], dead["key"]) == ("receiver", f"{prefix}/0@0")
    assert "must be otlp_proto" in dead["reason"]
