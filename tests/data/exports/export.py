"""Put captures from ../frameworks through other tools' own code, and save what those tools' users would have.

pip install arize-phoenix pyarrow    # for phoenix, with `phoenix serve` running and empty
pip install langsmith opentelemetry-exporter-zipkin-json aws-opentelemetry-distro bedrock-agentcore \\
    bedrock-agentcore-starter-toolkit
python export.py TOOL OUTPUT_FOLDER CAPTURE...    # a capture is such as langgraph-openinference/tool_error
"""

import base64
import io
import json
import lzma
import os
import sys
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from google.protobuf.json_format import ParseDict
from opentelemetry.attributes import BoundedAttributes
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode

CAPTURES = Path(__file__).parents[1] / "frameworks"


def load(name):
    def with_base64_ids(holder):
        ids = holder.keys() & {"traceId", "spanId", "parentSpanId"}
        return holder | {key: base64.b64encode(bytes.fromhex(holder[key])).decode() for key in ids}

    request = TracesData()
    for line in lzma.decompress((CAPTURES / f"{name}.jsonl.xz").read_bytes()).splitlines():
        request.MergeFrom(ParseDict(json.loads(line, object_hook=with_base64_ids), TracesData(), True))
    return request


def sdk_spans(request):
    def value(held):
        kind = held.WhichOneof("value")
        return [*map(value, held.array_value.values)] if kind == "array_value" else kind and getattr(held, kind)

    def attributes(holder):
        return {pair.key: value(pair.value) for pair in holder.attributes}

    def bounded(span):
        kept = BoundedAttributes(attributes=attributes(span))
        kept.dropped = span.dropped_attributes_count
        return kept

    def context(span, span_id):
        return SpanContext(int.from_bytes(span.trace_id), int.from_bytes(span_id), False) if span_id else None

    return [
        ReadableSpan(
            span.name,
            context(span, span.span_id),
            context(span, span.parent_span_id),
            Resource(attributes(group.resource)),
            bounded(span),
            [Event(event.name, attributes(event), event.time_unix_nano) for event in span.events],
            kind=SpanKind(max(span.kind - 1, 0)),
            status=Status(StatusCode(span.status.code), span.status.message if span.status.code == 2 else None),
            start_time=span.start_time_unix_nano,
            end_time=span.end_time_unix_nano,
            instrumentation_scope=InstrumentationScope(scope.scope.name, scope.scope.version),
        )
        for group in request.resource_spans
        for scope in group.scope_spans
        for span in scope.spans
    ]


def phoenix(request):
    """Through a running server, and out by its REST API and its client."""
    import httpx
    from phoenix.client import Client

    url, project = f"http://127.0.0.1:{os.environ.get('PHOENIX_PORT', 6006)}", uuid.uuid4().hex
    for group in request.resource_spans:
        group.resource.attributes.add(key="openinference.project.name", value={"string_value": project})
    headers = {"content-type": "application/x-protobuf"}
    httpx.post(f"{url}/v1/traces", content=request.SerializeToString(), headers=headers).raise_for_status()
    route = f"{url}/v1/projects/{project}/spans"
    for _ in range(50):
        time.sleep(0.2)
        page = httpx.get(f"{route}?limit=1000")
        if page.is_success and len(page.json()["data"]) == len(sdk_spans(request)):
            break
    yield "api.json", page.raise_for_status().text
    yield "otlpv1.json", httpx.get(f"{route}/otlpv1?limit=1000").raise_for_status().text
    frame = Client(base_url=url).spans.get_spans_dataframe(project_name=project)
    yield "frame.jsonl", frame.to_json(orient="records", lines=True, date_format="iso", date_unit="us")
    yield "frame-ms.jsonl", frame.to_json(orient="records", lines=True)
    try:
        yield "frame.parquet", frame.to_parquet(compression="zstd")
    except (ValueError, TypeError, NotImplementedError):  # a column of mixed or empty objects fits no Parquet type
        as_text = frame.map(lambda cell: json.dumps(cell) if isinstance(cell, dict | list) else cell)
        yield "text.parquet", as_text.to_parquet(compression="zstd")


def zipkin(request):
    """What OpenTelemetry's exporter would post."""
    from opentelemetry.exporter.zipkin.json import ZipkinExporter

    exporter, spans = ZipkinExporter(), sdk_spans(request)
    exporter.local_node.service_name = spans[0].resource.attributes["service.name"]
    yield "v2.json", exporter.encoder.serialize(spans, exporter.local_node)


def langsmith(request):
    """The runs that the SDK had turned into these spans, in its own model."""
    from langsmith.schemas import Run

    def run_id(context):
        return context and uuid.UUID(int=context.span_id << 64)

    runs, prefix = [], "langsmith.metadata."
    for span in sdk_spans(request):
        held = span.attributes
        extra = {
            "metadata": {key.removeprefix(prefix): value for key, value in held.items() if key.startswith(prefix)},
            "invocation_params": {"tools": json.loads(held.get("gen_ai.tool.definitions", "[]"))},
            "tool_call_id": held.get("gen_ai.tool.call.id"),
        }
        run = Run(
            id=run_id(span.context),
            parent_run_id=run_id(span.parent),
            trace_id=uuid.UUID(int=span.context.trace_id),
            name=span.name,
            run_type=held["langsmith.span.kind"],
            start_time=datetime.fromtimestamp(span.start_time / 1e9, UTC),
            end_time=datetime.fromtimestamp(span.end_time / 1e9, UTC),
            inputs=json.loads(held.get("gen_ai.prompt", "{}")),
            outputs=json.loads(held.get("gen_ai.completion", "null")),
            prompt_tokens=held.get("gen_ai.usage.input_tokens"),
            completion_tokens=held.get("gen_ai.usage.output_tokens"),
            extra=extra,
        )
        runs.append(run)
    yield "runs.jsonl", "".join(run.model_dump_json() + "\n" for run in runs)
    for run in runs:
        run.child_runs = [child for child in runs if child.parent_run_id == run.id]
    yield "tree.json", json.dumps([run.model_dump() for run in runs if not run.parent_run_id], default=str)


def aws(request):
    """Split by AWS's distro into spans and content records. AgentCore's SDK writes the spans as CloudWatch does."""
    from amazon.opentelemetry.distro.exporter.console.logs import compact_console_log_exporter as console
    from amazon.opentelemetry.distro.llo_handler import LLOHandler
    from bedrock_agentcore.evaluation.span_to_adot_serializer import convert_strands_to_adot
    from bedrock_agentcore_starter_toolkit.operations.observability import builders, telemetry, trace_processor
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import SimpleLogRecordProcessor

    spans, printed = sdk_spans(request), io.StringIO()
    if any(event.name == "gen_ai.choice" for span in spans for event in span.events):
        yield "converted.json", json.dumps({"sessionSpans": convert_strands_to_adot(spans)})
    provider = LoggerProvider(spans[0].resource)
    provider.add_log_record_processor(SimpleLogRecordProcessor(console.CompactConsoleLogRecordExporter(printed)))
    documents = []
    for span in LLOHandler(provider).process_spans(spans):
        events = [{"name": e.name, "timeUnixNano": e.timestamp, "attributes": dict(e.attributes)} for e in span.events]
        documents.append(convert_strands_to_adot([span])[0] | {"events": events})
    records = [json.loads(line) for line in printed.getvalue().splitlines()]
    yield "split.json", json.dumps(documents + records)

    def row(document):
        """As Logs Insights would answer the toolkit's query."""
        fields = document | {
            "@message": json.dumps(document),
            "@timestamp": "",
            "spanName": document.get("name"),
            "statusCode": document.get("status", {}).get("code"),
            "events": json.dumps(document.get("events")),
        }
        return [{"field": field, "value": value} for field, value in fields.items()]

    builder = builders.CloudWatchResultBuilder
    session = telemetry.TraceData(
        spans=[builder.build_span(row(document)) for document in documents],
        runtime_logs=[builder.build_runtime_log(row(record)) for record in records],
    )
    trace_processor.TraceProcessor.group_spans_by_trace(session)
    yield "obs.json", json.dumps(trace_processor.TraceProcessor.to_dict(session), indent=2)


if __name__ == "__main__":
    tool, folder, *names = sys.argv[1:]
    export = {export.__name__: export for export in (phoenix, zipkin, langsmith, aws)}[tool]
    for name in names:
        for shape, content in export(load(name)):
            path = Path(folder, tool, f"{name.replace('/', '@')}@{shape}")
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path, content = Path(f"{path}.xz"), lzma.compress(content.encode())
            path.write_bytes(content)
