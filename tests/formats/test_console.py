import io
import json

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import ConsoleLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from seamwatch.formats import otlp
from tests.support import exports
from tests.support.telemetry import NOON, TRACE


def test_the_real_console_exporter_says_what_otlp_says(read, warnings):
    printed = io.StringIO()
    traces, logs = TracerProvider(shutdown_on_exit=False), LoggerProvider(shutdown_on_exit=False)
    traces.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=printed)))
    logs.add_log_record_processor(SimpleLogRecordProcessor(ConsoleLogRecordExporter(out=printed)))
    tracer = traces.get_tracer("test")
    root = tracer.start_span("root", start_time=NOON, attributes={"odd": float("nan"), "list": [1, 2]})
    inside = trace.set_span_in_context(root)
    child = tracer.start_span("child", inside, start_time=NOON, links=[trace.Link(root.get_span_context())])
    child.add_event("said", {"text": "Zoë"}, NOON)
    child.set_status(trace.StatusCode.ERROR, "no")
    logs.get_logger("test").emit(body={"content": "hi"}, event_name="gen_ai.user.message", context=inside)
    child.end(NOON + 5000)
    root.end(NOON + 9000)

    record, *spans = read(printed.getvalue())
    expected = otlp.decode("traces", encode_spans([child, root]).SerializeToString())
    for span in expected:
        span.scope = ""  # which is not printed
    assert spans == expected
    assert (record.span_id, record.event_name, record.body) == (
        spans[1].span_id,
        "gen_ai.user.message",
        {"content": "hi"},
    )
    assert warnings == []


def test_ids_written_as_integers_keep_every_digit(read):
    span = exports.console()[-1] | {"context": {"trace_id": int(TRACE, 16), "span_id": 7}}
    [read_back] = read(json.dumps({"spans": [span]}))
    assert (read_back.trace_id, read_back.span_id) == (TRACE, "0000000000000007")
