"""OTLP export requests in protobuf, to and from the model. Every span that is served passes through `decode`."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from seamwatch.formats.values import (
    IS_REMOTE,
    KNOWS_REMOTE,
    LATEST,
    MAX_DEPTH,
    SPAN_BYTES,
    TRACE_BYTES,
    TooDeep,
    finite,
    is_remote,
)
from seamwatch.model.errors import UnusableInput
from seamwatch.model.export import Signal
from seamwatch.model.span import Attributes, Event, Link, LogRecord, Span, Telemetry

_ERROR = trace_pb2.Status.STATUS_CODE_ERROR
_NO_TRACE, _NO_SPAN = bytes(TRACE_BYTES), bytes(SPAN_BYTES)


def decode(signal: Signal, body: bytes) -> list[Telemetry]:
    """The request's spans or log records, without the spans for which `fault` gives a reason.

    The result is plain Python data, and does not keep the parsed request alive. Protobuf's parser refuses text that
    is not UTF-8, so no string holds a lone surrogate.
    """
    # TracesData and LogsData are the export requests' twins on the wire.
    try:
        if signal == "traces":
            return list(_spans(trace_pb2.TracesData.FromString(body)))
        return list(_logs(logs_pb2.LogsData.FromString(body)))
    except DecodeError as error:
        raise UnusableInput(f"not an OTLP {signal} request in protobuf: {error}") from error


def fault(span: trace_pb2.Span) -> str:
    """Why the span has no place in any trace, or nothing if it has one."""
    trace_id, span_id = span.trace_id, span.span_id
    if len(trace_id) != TRACE_BYTES or trace_id == _NO_TRACE:
        return f"the trace id must be {TRACE_BYTES} bytes and not zero"
    if len(span_id) != SPAN_BYTES or span_id == _NO_SPAN:
        return f"the span id must be {SPAN_BYTES} bytes and not zero"
    if len(span.parent_span_id) not in (0, SPAN_BYTES):
        return f"the parent span id must be {SPAN_BYTES} bytes or absent"
    return ""


def _spans(request: trace_pb2.TracesData) -> Iterator[Span]:
    for by_resource in request.resource_spans:
        resource, _ = _attributes(by_resource.resource.attributes)
        for by_scope in by_resource.scope_spans:
            scope = by_scope.scope.name
            for span in by_scope.spans:
                if not fault(span):
                    yield _span(span, resource, scope)


def _span(span: trace_pb2.Span, resource: Attributes, scope: str) -> Span:
    attributes, dropped = _attributes(span.attributes)
    parent_id, status = _id(span.parent_span_id, _NO_SPAN), span.status
    events = []
    for event in span.events:
        details, lost = _attributes(event.attributes)
        events.append(Event(event.name, min(event.time_unix_nano, LATEST), details))
        dropped += lost
    links = []
    for link in span.links:
        if (trace_id := _id(link.trace_id, _NO_TRACE)) and (span_id := _id(link.span_id, _NO_SPAN)):
            links.append(Link(trace_id, span_id))
    return Span(
        trace_id=span.trace_id.hex(),
        span_id=span.span_id.hex(),
        parent_id=parent_id,
        remote_parent=bool(parent_id) and is_remote(span.flags, span.kind),
        name=span.name,
        start=min(span.start_time_unix_nano, LATEST),
        end=min(span.end_time_unix_nano, LATEST),
        attributes=attributes,
        dropped_attributes=span.dropped_attributes_count + dropped,
        events=events,
        links=links,
        failed=status.code == _ERROR,
        status_message=status.message,
        resource=resource,
        scope=scope,
    )


def _logs(request: logs_pb2.LogsData) -> Iterator[LogRecord]:
    for by_resource in request.resource_logs:
        resource, _ = _attributes(by_resource.resource.attributes)
        for by_scope in by_resource.scope_logs:
            for record in by_scope.log_records:
                attributes, _ = _attributes(record.attributes)
                try:
                    body = _value(record.body, MAX_DEPTH)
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


def _attributes(pairs: Iterable[KeyValue]) -> tuple[Attributes, int]:
    """The attributes that have a value, and how many were too deep to keep."""
    attributes, dropped = {}, 0
    for pair in pairs:
        value = pair.value
        # Most values are text, and asking for it costs less than asking which kind is set.
        if text := value.string_value:
            attributes[pair.key] = text
            continue
        try:
            if (other := _value(value, MAX_DEPTH)) is not None:
                attributes[pair.key] = other
        except TooDeep:
            dropped += 1
    return attributes, dropped


def _value(value: AnyValue, room: int) -> Any:
    kind = value.WhichOneof("value")
    if kind in ("int_value", "string_value", "bool_value"):
        return getattr(value, kind)
    if kind == "double_value":
        return finite(value.double_value)
    if kind == "bytes_value":
        return base64.b64encode(value.bytes_value).decode()
    if kind not in ("array_value", "kvlist_value"):
        return None
    if not room:
        raise TooDeep
    if kind == "array_value":
        return [_value(item, room - 1) for item in value.array_value.values]
    return {pair.key: _value(pair.value, room - 1) for pair in value.kvlist_value.values}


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
