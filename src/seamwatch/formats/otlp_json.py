"""OTLP export requests in JSON. Read straight into the model: protobuf's own JSON parser is twenty times slower."""

from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats.values import (
    LATEST,
    MAX_DEPTH,
    MISSHAPEN,
    SPAN_BYTES,
    TRACE_BYTES,
    TooDeep,
    bounded,
    camel_case,
    finite,
    is_remote,
    optional_id,
    required_id,
    why,
)
from seamwatch.model.span import Attributes, Event, Link, LogRecord, Span, Telemetry

NAME = "OTLP JSON"

_KEYS = ("resourceSpans", "resourceLogs", "resourceMetrics", "batches")
_PROTO_KEYS = ("resource_spans", "resource_logs", "resource_metrics")
"""As protobuf's printers write them when told to keep the schema's names."""
_KINDS = {2: 2, "2": 2, "SPAN_KIND_SERVER": 2, 5: 5, "5": 5, "SPAN_KIND_CONSUMER": 5}
_ERROR = (2, "2", "STATUS_CODE_ERROR")
_NOTHING: dict[str, Any] = {}


def recognises(request: dict[str, Any]) -> bool:
    return not request.keys().isdisjoint(_KEYS + _PROTO_KEYS)


def read(request: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    if request.keys().isdisjoint(_KEYS):
        request = _in_camel_case(request)
    yield from spans(request, skip)
    yield from logs(request, skip)


def spans(request: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    # `batches` and `instrumentationLibrary` are the names from before OTLP 1.0, which Tempo still writes.
    for by_resource in request.get("resourceSpans") or request.get("batches") or ():
        resource, _ = _attributes(by_resource.get("resource") or _NOTHING)
        for by_scope in by_resource.get("scopeSpans") or by_resource.get("instrumentationLibrarySpans") or ():
            scope = str((by_scope.get("scope") or by_scope.get("instrumentationLibrary") or _NOTHING).get("name") or "")
            for span in by_scope.get("spans") or ():
                try:
                    yield _span(span, resource, scope)
                except MISSHAPEN as error:
                    skip(why(error))


def logs(request: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    for by_resource in request.get("resourceLogs") or ():
        resource, _ = _attributes(by_resource.get("resource") or _NOTHING)
        for by_scope in by_resource.get("scopeLogs") or ():
            for record in by_scope.get("logRecords") or ():
                try:
                    yield _record(record, resource)
                except MISSHAPEN as error:
                    skip(why(error))


def _in_camel_case(value: Any) -> Any:
    if isinstance(value, dict):
        return {camel_case(key): _in_camel_case(member) for key, member in value.items()}
    return [_in_camel_case(member) for member in value] if isinstance(value, list) else value


def _span(span: dict[str, Any], resource: Attributes, scope: str) -> Span:
    get = span.get
    attributes, dropped = _attributes(span)
    parent_id = optional_id(get("parentSpanId"), SPAN_BYTES, "the parent span id")
    status = get("status") or _NOTHING
    events = []
    for event in get("events") or ():
        details, lost = _attributes(event)
        events.append(Event(str(event.get("name") or ""), _time(event.get("timeUnixNano")), details))
        dropped += lost
    return Span(
        trace_id=required_id(get("traceId"), TRACE_BYTES, "the trace id"),
        span_id=required_id(get("spanId"), SPAN_BYTES, "the span id"),
        parent_id=parent_id,
        remote_parent=bool(parent_id) and is_remote(int(get("flags") or 0), _KINDS.get(get("kind", 0), 0)),
        name=str(get("name") or ""),
        start=_time(get("startTimeUnixNano")),
        end=_time(get("endTimeUnixNano")),
        attributes=attributes,
        dropped_attributes=_time(get("droppedAttributesCount")) + dropped,
        events=events,
        links=[Link(*ids) for link in get("links") or () if all(ids := _ids(link))],
        failed=status.get("code") in _ERROR,
        status_message=str(status.get("message") or ""),
        resource=resource,
        scope=scope,
    )


def _record(record: dict[str, Any], resource: Attributes) -> LogRecord:
    attributes, _ = _attributes(record)
    trace_id, span_id = _ids(record)
    try:
        body = _value(record.get("body"), MAX_DEPTH)
    except TooDeep:
        body = None
    return LogRecord(
        trace_id=trace_id,
        span_id=span_id,
        time=_time(record.get("timeUnixNano")) or _time(record.get("observedTimeUnixNano")),
        event_name=str(record.get("eventName") or attributes.get("event.name", "")),
        body=body,
        attributes=attributes,
        resource=resource,
    )


def _ids(holder: dict[str, Any]) -> tuple[str, str]:
    """The span that a link or log record points at. By the specification, a bad id there only means none."""
    try:
        return optional_id(holder.get("traceId"), TRACE_BYTES, ""), optional_id(holder.get("spanId"), SPAN_BYTES, "")
    except ValueError:
        return "", ""


def _time(written: Any) -> int:
    number = int(written or 0)
    if number < 0:
        raise ValueError(f"a time or count is negative: {number}")
    return min(number, LATEST)


def _attributes(holder: dict[str, Any]) -> tuple[Attributes, int]:
    """The attributes that have a value, and how many could not be read."""
    attributes: Attributes = {}
    dropped = 0
    for pair in holder.get("attributes") or ():
        key, value = pair.get("key", ""), pair.get("value")
        try:
            if value and type(text := value.get("stringValue")) is str and type(key) is str:
                attributes[key] = text
            elif (other := _value(value, MAX_DEPTH)) is not None:
                attributes[str(key)] = other
        except MISSHAPEN:
            dropped += 1
    return attributes, dropped


def _value(value: dict[str, Any] | None, room: int) -> Any:
    for kind, held in (value or _NOTHING).items():
        if held is None:
            continue
        if kind in ("stringValue", "bytesValue"):
            return str(held)
        if kind == "intValue":
            return bounded(int(held))
        if kind == "doubleValue":
            return finite(float(held))
        if kind == "boolValue":
            return held in (True, "true")
        if kind in ("arrayValue", "kvlistValue"):
            return _collection(kind, held.get("values") or [], room)
    return None


def _collection(kind: str, members: list[Any], room: int) -> Any:
    if not room:
        raise TooDeep
    if kind == "arrayValue":
        return [_value(member, room - 1) for member in members]
    return {str(pair.get("key", "")): _value(pair.get("value"), room - 1) for pair in members}
