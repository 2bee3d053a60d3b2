import asyncio
import base64
import gc
import gzip
import json
import tracemalloc
import zlib

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult

from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.receiver import handler
from tests.support.receiver import JSON, PROTOBUF, running_receiver
from tests.support.telemetry import as_json, protobuf, record, span

MIB = 2**20
BOTH = pytest.mark.parametrize("transport", ["grpc", "http"])


@pytest.fixture
async def receiver():
    async with running_receiver() as running:
        yield running


async def export(receiver, transport, body):
    """An export response or a `google.rpc.Status`, whichever came back."""
    if transport == "http":
        response = await receiver.post(body)
        return (ExportTraceServiceResponse if response.ok else status_pb2.Status).FromString(response.body)
    try:
        return ExportTraceServiceResponse.FromString(await receiver.call(body))
    except grpc.aio.AioRpcError as error:
        return status_pb2.Status.FromString(error.trailing_metadata()["grpc-status-details-bin"])


def asks_for_retry(status):
    return status.code == 14 and status.details[0].Is(error_details_pb2.RetryInfo.DESCRIPTOR)


async def through_the_sdk(receiver, transport, compression=None):
    made = TracerProvider(shutdown_on_exit=False).get_tracer("test").start_span("greet", attributes={"to": "Zoë"})
    made.end()
    if transport == "grpc":
        exporter = GrpcExporter(str(receiver.bound.grpc), insecure=True, compression=compression, timeout=60)
    else:
        exporter = HttpExporter(f"http://{receiver.bound.http}/v1/traces", compression=compression, timeout=60)
    result = await asyncio.to_thread(exporter.export, [made])
    exporter.shutdown()
    return result


@pytest.mark.parametrize(
    ("transport", "compression"),
    [("grpc", None), ("grpc", grpc.Compression.Gzip)]
    + [("http", compression) for compression in (None, Compression.Gzip, Compression.Deflate)],
)
async def test_the_sdks_exporters_are_understood(receiver, transport, compression):
    assert await through_the_sdk(receiver, transport, compression) == SpanExportResult.SUCCESS
    assert [(item.name, item.attributes) for item in receiver.intake.items] == [("greet", {"to": "Zoë"})]
    assert receiver.counted("accepted", transport) == 1


@BOTH
@pytest.mark.parametrize("trouble", [Unavailable("the disk is full"), KeyError("a bug")])
async def test_the_sdks_exporters_retry_after_trouble_and_lose_nothing(receiver, transport, trouble):
    receiver.intake.troubles.append(trouble)
    assert await through_the_sdk(receiver, transport) == SpanExportResult.SUCCESS
    assert len(receiver.intake.items) == receiver.counted("accepted", transport) == 1
    assert receiver.counted("refused_requests", transport, reason="unavailable") == 1


async def test_a_repeated_bug_is_logged_once_and_its_text_is_not_sent(receiver, caplog):
    receiver.intake.troubles += [KeyError("secret")] * 3
    for _ in range(3):
        response = await receiver.post(protobuf(span()))
        assert (response.status, response.headers["Retry-After"]) == (503, "1")
        assert b"secret" not in response.body
    assert len([entry for entry in caplog.records if entry.exc_info]) == 1


@BOTH
async def test_a_sound_request_is_logged_as_it_came(receiver, transport):
    body = protobuf(span(1), span(2)) + b"\x78\x01"  # a field from a later version
    assert not (await export(receiver, transport, body)).HasField("partial_success")
    assert [logged.body for logged in receiver.intake.exports] == [body]


async def test_logs_are_taken_on_every_route(receiver):
    await receiver.call(protobuf(record(1)), "logs")
    await receiver.post(protobuf(record(2)), path="/v1/logs")
    await receiver.post(gzip.compress(json.dumps(as_json(record(3))).encode()), JSON, path="/v1/logs", encoding="gzip")
    assert receiver.intake.items == [record(1), record(2), record(3)]
    assert receiver.counted("accepted", "http", "logs") == 2


@BOTH
async def test_an_empty_request_succeeds_and_is_not_logged(receiver, transport):
    assert await export(receiver, transport, b"") == ExportTraceServiceResponse()
    assert receiver.intake.exports == []


@BOTH
async def test_a_bad_span_costs_the_others_nothing(receiver, transport):
    answer = await export(receiver, transport, protobuf(span(1), span(2, trace_id="00" * 16), span(3)))
    assert answer.partial_success.rejected_spans == 1
    assert "trace id" in answer.partial_success.error_message
    assert receiver.intake.items == [span(1), span(3)]
    assert (receiver.counted("accepted", transport), receiver.counted("rejected", transport)) == (2, 1)


@BOTH
async def test_a_malformed_request_is_refused_for_good_with_the_reason(receiver, transport):
    status = await export(receiver, transport, b"\xff\xff\xff")
    assert status.code == 3
    assert "not an OTLP traces request" in status.message
    assert status.details[0].Is(error_details_pb2.BadRequest.DESCRIPTOR)
    assert receiver.counted("refused_requests", transport, reason="malformed") == 1


async def test_json_in_any_spelling_and_protobuf_make_one_trace(receiver):
    spans = [span(1), *(span(n, parent_id=span(1).span_id) for n in (2, 3))]

    async def chunked():
        text = json.dumps(as_json(spans[0], spell=lambda raw: raw.hex().title()) | {"later": 1}).encode()
        for at in range(0, len(text), 50):
            yield text[at : at + 50]

    first = await receiver.post(chunked(), "application/json; charset=utf-8")
    await receiver.post(json.dumps(as_json(spans[1], spell=lambda raw: base64.b64encode(raw).decode())).encode(), JSON)
    await receiver.post(protobuf(spans[2]))
    assert (first.status, first.content_type, first.body) == (200, JSON, b"{}")
    assert receiver.intake.items == spans


async def test_a_partial_success_in_json_is_spelled_as_otlp_asks(receiver):
    response = await receiver.post(json.dumps(as_json(span(1), span(2, span_id="abcd"))).encode(), JSON)
    assert json.loads(response.body)["partialSuccess"]["rejectedSpans"] == "1"


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        ({"body": b"{nope"}, 400, "not JSON"),
        ({"body": b"[1]"}, 400, "not an OTLP request"),
        ({"body": b"{}", "encoding": "gzip"}, 400, "not valid gzip"),
        ({"body": gzip.compress(b"{}")[:-6], "encoding": "gzip"}, 400, "not valid gzip"),
        ({"body": zlib.compress(b"{}")[:-2], "encoding": "deflate"}, 400, "not valid deflate"),
        ({"body": b"{}", "encoding": "br"}, 415, "must be gzip"),
        ({"body": b"{}", "path": "/v1/metrics"}, 404, "/v1/traces"),
        ({"body": b"{}", "method": "PUT"}, 405, "POST"),
    ],
)
async def test_every_http_error_is_a_status_in_the_requests_type(receiver, request_, status, words):
    response = await receiver.post(content_type=JSON, **request_)
    assert (response.status, response.content_type) == (status, JSON)
    assert words in json.loads(response.body)["message"]


async def test_an_unknown_content_type_is_told_the_known_ones(receiver):
    response = await receiver.post(b"hello", "text/plain")
    assert response.status == 415
    assert PROTOBUF in status_pb2.Status.FromString(response.body).message


@BOTH
@pytest.mark.parametrize("size", [5, 20])
async def test_large_exports_are_accepted(receiver, transport, size):
    body = protobuf(*(span(n, attributes={"text": "x" * (MIB // 16)}) for n in range(16 * size)))
    assert await export(receiver, transport, body) == ExportTraceServiceResponse()
    assert receiver.counted("accepted", transport) == 16 * size


async def test_too_large_is_refused_for_good_also_after_inflating():
    body = protobuf(span(attributes={"text": "x" * 2 * MIB}))

    async def chunked():
        yield body

    async with running_receiver(max_request_bytes=MIB) as receiver:
        # Inflating all of it would meet the missing end, and give 400.
        for sent, encoding in [(body, None), (chunked(), None), (gzip.compress(body)[:-20], "gzip")]:
            response = await receiver.post(sent, encoding=encoding)
            assert (response.status, response.headers.get("Retry-After")) == (413, None)
        for compression in (None, grpc.Compression.Gzip):
            with pytest.raises(grpc.aio.AioRpcError) as refused:
                await receiver.call(body, compression=compression)
            assert refused.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
            assert not list(refused.value.trailing_metadata())
        assert receiver.counted("refused_requests", "http", reason="too_large") == 3
        assert receiver.intake.exports == []
    assert receiver.counted("refused_requests", "grpc", reason="unavailable") == 0


@BOTH
@pytest.mark.parametrize("bound", [{"max_pending_bytes": 1}, {"memory": 128 * MIB}], ids=["stated", "budget"])
async def test_overload_asks_for_a_retry_and_passes(transport, bound):
    async with running_receiver(**bound) as receiver:
        receiver.intake.flowing.clear()
        first = asyncio.create_task(export(receiver, transport, protobuf(span(1))))
        await receiver.intake.waiting.acquire()
        assert asks_for_retry(await export(receiver, transport, protobuf(span(2, name="x" * 5 * MIB))))
        assert not first.done(), "acknowledged before it was logged"
        receiver.intake.flowing.set()
        await first
        await export(receiver, transport, protobuf(span(2)))
        assert receiver.intake.items == [span(1), span(2)]
        assert receiver.counted("refused_requests", transport, reason="overloaded") == 1
        sample, requests = receiver.health.registry.get_sample_value, {"holder": "requests"}
        assert sample("seamwatch_memory_pushbacks_total", requests) == 1
        assert sample("seamwatch_memory_held_bytes", requests) == 0


@BOTH
@pytest.mark.parametrize("is_sound", [True, False])
async def test_refused_requests_are_let_go_without_waiting_for_the_garbage_collector(receiver, transport, is_sound):
    body = protobuf(span(attributes={"text": "x" * 3 * MIB})) + (b"" if is_sound else b"\xff")
    receiver.intake.troubles = [Unavailable] * 20
    gc.disable()
    tracemalloc.start()
    try:
        for _ in range(20):
            assert (await export(receiver, transport, body)).code
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held < 5 * len(body)


@BOTH
async def test_a_log_that_hangs_gives_a_retry(receiver, transport, monkeypatch):
    monkeypatch.setattr(handler, "PATIENCE", 0.05)
    receiver.intake.flowing.clear()
    assert asks_for_retry(await export(receiver, transport, protobuf(span())))
    assert receiver.counted("accepted", transport) == 0


async def test_a_sender_that_leaves_halfway_frees_its_place():
    async with running_receiver(max_pending_bytes=1) as receiver:
        _, writer = await asyncio.open_connection(*receiver.bound.http)
        writer.write(b"POST /v1/traces HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n")
        writer.write(b"Content-Length: 99\r\n\r\n{")
        async with asyncio.timeout(20):
            while (await receiver.post(b"")).ok:
                await asyncio.sleep(0.01)
            writer.close()
            while not (await receiver.post(protobuf(span()))).ok:
                await asyncio.sleep(0.01)
        assert receiver.intake.items == [span()]


@BOTH
async def test_stopping_finishes_what_is_in_flight_and_takes_nothing_new(transport):
    context = running_receiver()
    receiver = await context.__aenter__()
    async with grpc.aio.insecure_channel(str(receiver.bound.grpc)) as channel:
        states = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert (await states.read()).status == health_pb2.HealthCheckResponse.SERVING
        receiver.intake.flowing.clear()
        first = asyncio.create_task(export(receiver, transport, protobuf(span(1))))
        await receiver.intake.waiting.acquire()
        stopping = asyncio.create_task(context.__aexit__(None, None, None))
        assert (await states.read()).status == health_pb2.HealthCheckResponse.NOT_SERVING
    assert asks_for_retry(await export(receiver, transport, protobuf(span(2))))
    receiver.intake.flowing.set()
    assert await first == ExportTraceServiceResponse()
    await stopping
    assert receiver.intake.items == [span(1)]


@BOTH
async def test_a_port_in_use_is_named(receiver, transport):
    taken = str(getattr(receiver.bound, transport))
    with pytest.raises(UnusableInput, match=f"{taken}: address already in use"):
        async with running_receiver(**{transport: taken}):
            pass
