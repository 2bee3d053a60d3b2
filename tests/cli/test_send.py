import asyncio

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.clients import remote
from seamwatch.primitives.errors import Unavailable
from tests.support import exports
from tests.support.collector import collector_binary, running_collector
from tests.support.receiver import running_receiver
from tests.support.services import free_address, until
from tests.support.telemetry import as_json, record, span


async def send(documents, endpoint):
    arguments = ["send", "-", "--endpoint", endpoint]
    return await asyncio.to_thread(CliRunner().invoke, main, arguments, exports.lines(documents))


async def test_any_format_arrives_as_otlp_even_if_the_endpoint_stumbles():
    async with running_receiver() as receiver:
        receiver.intake.troubles.append(Unavailable("busy"))
        endpoint = f"http://{receiver.bound.http}"
        result = await send([*exports.jaeger(), as_json(record())], f"{endpoint}/v1/traces")
    assert (result.exit_code, result.output) == (0, f"Sent 7 spans and 1 log record to {endpoint}\n")
    assert receiver.intake.items == [*exports.spans(), record()]


async def test_large_spans_go_in_smaller_requests():
    spans = [span(n, name="x" * 2**20) for n in range(6)]
    async with running_receiver(max_request_bytes=4 * 2**20) as receiver:
        await send([as_json(*spans)], f"http://{receiver.bound.http}")
    assert receiver.intake.items == spans


async def test_a_refusal_is_shown_with_its_reason():
    async with running_receiver(max_request_bytes=100) as receiver:
        result = await send(exports.otlp(), f"http://{receiver.bound.http}")
    assert result.exit_code == 2
    assert "answered 413: 'the request is over 100 bytes" in result.output


async def test_the_grpc_port_by_mistake_gets_a_hint(monkeypatch):
    monkeypatch.setattr(remote, "RETRY", remote.RETRY.new(total=0))
    async with running_receiver() as receiver:
        result = await send(exports.otlp(), f"http://user:secret@{receiver.bound.grpc}")
    assert result.exit_code == 1
    assert "its HTTP port" in result.output
    assert "secret" not in result.output


@pytest.mark.parametrize("endpoint", ["localhost:4318", "http://", "http://localhost:port"])
async def test_an_endpoint_must_be_a_url(endpoint):
    result = await send(exports.otlp(), endpoint)
    assert (result.exit_code, "http:// or https://" in result.output) == (2, True)


async def test_a_real_collector_takes_what_we_send_and_we_take_what_it_forwards(tmp_path):
    collector_binary()
    address = free_address()
    async with running_receiver() as receiver:
        exporters = {
            "otlp_grpc": {"endpoint": str(receiver.bound.grpc), "tls": {"insecure": True}},
            "otlp_http": {"endpoint": f"http://{receiver.bound.http}", "encoding": "json"},
        }
        pipeline = {"receivers": ["otlp"], "exporters": list(exporters)}
        config = {
            "receivers": {"otlp": {"protocols": {"http": {"endpoint": address}}}},
            "exporters": exporters,
            "service": {"pipelines": {"traces": pipeline, "logs": pipeline}},
        }
        with running_collector(config, tmp_path):
            await asyncio.to_thread(until, lambda: "ready" in (tmp_path / "otelcol.log").read_text(), "the Collector")
            result = await send([*exports.otlp(), as_json(record())], f"http://{address}")
            assert result.exit_code == 0, result.output
            await asyncio.to_thread(until, lambda: len(receiver.intake.exports) == 4, "both signals on both routes")
    assert sorted(receiver.intake.items, key=repr) == sorted([*exports.spans(), record()] * 2, key=repr)
