"""OTLP export requests in protobuf, to and from the model. Every span that is served passes through `decode`."""

from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from seamwatch.formats import wire
from seamwatch.formats.values import IS_REMOTE, KNOWS_REMOTE, LATEST, SPAN_BYTES, TRACE_BYTES, TooDeep, is_remote
from seamwatch.model.export import Signal
from seamwatch.model.span import Attributes, Event, Link, LogRecord, Span, Telemetry
from seamwatch.primitives.errors import UnusableInput

_ERROR = trace_pb2.Status.STATUS_CODE_ERROR
_NO_TRACE, _NO_SPAN = bytes(TRACE_BYTES), bytes(SPAN_BYTES)


def decode(signal: Signal, body: bytes, *, keeps_long_texts: bool = False) -> list[Telemetry]:
    """The request's spans or log records, without the spans for which `fault` gives a reason.

    The result is plain Python data, and does not keep the parsed request alive. Items share their resource and
    attribute values, so copy one before changing it. Text that is not UTF-8 is refused, so no string holds a lone
    surrogate. With `keeps_long_texts`, a span's long values are left as `LongText`.
    """
    try:
        if signal == "traces":
            return _spans(
                wire.Traces.FromString(body), wire.LongTextReader() if keeps_long_texts else wire.AttributeReader()
            )
        return list(_logs(wire.Logs.FromString(body)))
    except (DecodeError, UnicodeDecodeError) as error:
        raise UnusableInput(f"not an OTLP {signal} request in protobuf: {error}") from error


def fault(span: trace_pb2.Span) -> str:
    """Why the span's ids are unusable, or "" if they are sound."""
    return _fault(span.trace_id, span.span_id, span.parent_span_id)


def _fault(trace_id: bytes, span_id: bytes, parent_id: bytes) -> str:
    if len(trace_id) != TRACE_BYTES or trace_id == _NO_TRACE:
        return f"the trace id must be {TRACE_BYTES} bytes and not zero"
    if len(span_id) != SPAN_BYTES or span_id == _NO_SPAN:
        return f"the span id must be {SPAN_BYTES} bytes and not zero"
    if parent_id and len(parent_id) != SPAN_BYTES:
        return f"the parent span id must be {SPAN_BYTES} bytes or absent"
    return ""


def _spans(request: trace_pb2.TracesData, reader: wire.AttributeReader) -> list[Telemetry]:
    spans: list[Telemetry] = []
    resource = Attributes()
    # A slice is a list, which is much quicker to go through than protobuf's own sequence.
    for by_resource in request.resource_spans[:]:
        if (stated := dict(reader.read(by_resource.resource)[0])) != resource:
            resource = stated
        for by_scope in by_resource.scope_spans[:]:
            scope = by_scope.scope.name
            spans += filter(None, [_span(span, resource, scope, reader) for span in by_scope.spans[:]])
    return spans


def _span(given: trace_pb2.Span, resource: Attributes, scope: str, reader: wire.AttributeReader) -> Span | None:
    trace_id, span_id, parent_id = given.trace_id, given.span_id, given.parent_span_id
    if _fault(trace_id, span_id, parent_id):
        return None
    attributes, dropped = reader.read(given)
    start, end, status = given.start_time_unix_nano, given.end_time_unix_nano, given.status
    span = Span(
        trace_id=trace_id.hex(),
        span_id=span_id.hex(),
        name=given.name,
        start=start if start < LATEST else LATEST,
        end=end if end < LATEST else LATEST,
        attributes=attributes,
        dropped_attributes=given.dropped_attributes_count + dropped,
        failed=status.code == _ERROR,
        status_message=status.message,
        resource=resource,
        scope=scope,
    )
    if parent_id and parent_id != _NO_SPAN:
        span.parent_id, span.remote_parent = parent_id.hex(), is_remote(given.flags, given.kind)
    if given.events or given.links:
        _add_details(span, given, reader)
    return span


def _add_details(span: Span, given: trace_pb2.Span, reader: wire.AttributeReader) -> None:
    for event in given.events[:]:
        details, dropped = reader.read(event)
        span.events.append(Event(event.name, min(event.time_unix_nano, LATEST), details))
        span.dropped_attributes += dropped
    for link in given.links[:]:
        if (linked_trace := _id(link.trace_id, _NO_TRACE)) and (linked_span := _id(link.span_id, _NO_SPAN)):
            span.links.append(Link(linked_trace, linked_span))


def _logs(request: logs_pb2.LogsData) -> Iterator[LogRecord]:
    reader = wire.AttributeReader()
    for by_resource in request.resource_logs:
        resource, _ = reader.read(by_resource.resource)
        for by_scope in by_resource.scope_logs:
            for record in by_scope.log_records:
                attributes, _ = reader.read(record)
                try:
                    body = wire.plain_value(record.body)
                except TooDeep:
                    body = None
                yield LogRecord(
                    trace_id=_id(record.trace_id, _NO_TRACE),
                    span_id=_id(record.span_id, _NO_SPAN),
                    time=min(record.time_unix_nano or record.observed_time_unix_nano, LATEST),
                    event_name=record.event_name or str(attributes.get("event.name", "")),
                    body=body,
                    attributes=attributes,
                    resource=resource,
                )


def _id(raw: bytes, zero: bytes) -> str:
    return raw.hex() if len(raw) == len(zero) and raw != zero else ""


def encode(items: Iterable[Telemetry]) -> list[tuple[Signal, bytes]]:
    """At most one request of spans and one of log records, from which `decode` gives the same items in their order."""
    traces, logs = trace_pb2.TracesData(), logs_pb2.LogsData()
    last_span: Span | None = None
    last_record: LogRecord | None = None
    for item in items:
        if isinstance(item, Span):
            if new_resource := last_span is None or last_span.resource != item.resource:
                by_resource = traces.resource_spans.add()
                _put_attributes(by_resource.resource.attributes, item.resource)
            if new_resource or last_span is None or last_span.scope != item.scope:
                by_scope = by_resource.scope_spans.add()
                by_scope.scope.name = item.scope
            _put_span(by_scope.spans.add(), item)
            last_span = item
        else:
            if last_record is None or last_record.resource != item.resource:
                source = logs.resource_logs.add()
                _put_attributes(source.resource.attributes, item.resource)
                records = source.scope_logs.add().log_records
            _put_record(records.add(), item)
            last_record = item
    requests: list[tuple[Signal, bytes]] = [("traces", traces.SerializeToString()), ("logs", logs.SerializeToString())]
    return [(signal, body) for signal, body in requests if body]


def _put_span(target: trace_pb2.Span, span: Span) -> None:
    target.trace_id = bytes.fromhex(span.trace_id)
    target.span_id = bytes.fromhex(span.span_id)
    target.parent_span_id = bytes.fromhex(span.parent_id)
    target.flags = KNOWS_REMOTE | (IS_REMOTE if span.remote_parent else 0)
    target.name = span.name
    target.start_time_unix_nano = span.start
    target.end_time_unix_nano = span.end
    target.dropped_attributes_count = min(span.dropped_attributes, 2**32 - 1)
    _put_attributes(target.attributes, span.attributes)
    for event in span.events:
        _put_attributes(target.events.add(name=event.name, time_unix_nano=event.time).attributes, event.attributes)
    for link in span.links:
        target.links.add(trace_id=bytes.fromhex(link.trace_id), span_id=bytes.fromhex(link.span_id))
    if span.failed:
        target.status.code = _ERROR
    if span.status_message:
        target.status.message = span.status_message


def _put_record(target: logs_pb2.LogRecord, record: LogRecord) -> None:
    target.trace_id = bytes.fromhex(record.trace_id)
    target.span_id = bytes.fromhex(record.span_id)
    target.time_unix_nano = record.time
    target.event_name = record.event_name
    _put_value(target.body, record.body)
    _put_attributes(target.attributes, record.attributes)


def _put_attributes(pairs: Any, attributes: Attributes) -> None:
    for key, value in attributes.items():
        _put_value(pairs.add(key=key).value, value)


def _put_value(target: AnyValue, value: Any) -> None:
    match value:
        case str():
            target.string_value = value
        case bool():
            target.bool_value = value
        case int():
            target.int_value = value
        case float():
            target.double_value = value
        case dict():
            target.kvlist_value.SetInParent()
            _put_attributes(target.kvlist_value.values, value)
        case list() | tuple():
            target.array_value.SetInParent()
            for item in value:
                _put_value(target.array_value.values.add(), item)
