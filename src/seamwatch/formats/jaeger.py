"""A trace as Jaeger's UI downloads it and its query API returns it."""

from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats.values import (
    MISSHAPEN,
    SPAN_BYTES,
    TRACE_BYTES,
    dropped_count,
    nanoseconds,
    plain_attributes,
    required_id,
    why,
)
from seamwatch.model.span import Attributes, Event, Link, Span, Telemetry

NAME = "Jaeger JSON"


def recognises(trace: dict[str, Any]) -> bool:
    return "traceID" in trace and "spans" in trace


def read(trace: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    resources = {name: _resource(process) for name, process in (trace.get("processes") or {}).items()}
    for span in trace["spans"]:
        try:
            yield _span(span, resources.get(span.get("processID")) or _resource(span.get("process") or {}))
        except MISSHAPEN as error:
            skip(why(error))


def _span(span: dict[str, Any], resource: Attributes) -> Span:
    own, tags = _ids(span), _tags(span.get("tags"))
    references = sorted(span.get("references") or (), key=lambda reference: reference.get("refType") != "CHILD_OF")
    links = [_ids(reference) for reference in references]
    # Jaeger stores OpenTelemetry's links as FOLLOWS_FROM, and so too a parent that handed over through a queue.
    parent = next((link for link in links if link.trace_id == own.trace_id), None)
    kind, status = tags.pop("span.kind", ""), tags.pop("otel.status_code", "")
    failed = tags.pop("error", False) in (True, "true") or status == "ERROR"
    start = int(span["startTime"])
    return Span(
        trace_id=own.trace_id,
        span_id=own.span_id,
        parent_id=parent.span_id if parent else "",
        remote_parent=parent is not None and kind in ("server", "consumer"),
        name=str(span.get("operationName") or ""),
        start=nanoseconds(start * 1000),
        end=nanoseconds((start + int(span.get("duration") or 0)) * 1000),
        dropped_attributes=dropped_count(int(tags.pop("otel.dropped_attributes_count", 0))),
        events=[_event(log) for log in span.get("logs") or ()],
        links=[link for link in links if link != parent],
        failed=failed,
        status_message=str(tags.pop("otel.status_description", "")),
        resource=resource,
        scope=str(tags.pop("otel.scope.name", "") or tags.pop("otel.library.name", "")),
        attributes=tags,
    )


def _ids(holder: dict[str, Any]) -> Link:
    """The trace and span ids, with the leading zeros that Jaeger leaves out."""
    return Link(
        required_id(holder["traceID"].zfill(2 * TRACE_BYTES), TRACE_BYTES, "the trace id"),
        required_id(holder["spanID"].zfill(2 * SPAN_BYTES), SPAN_BYTES, "the span id"),
    )


def _event(log: dict[str, Any]) -> Event:
    fields = _tags(log.get("fields"))
    return Event(str(fields.pop("event", "")), nanoseconds(int(log.get("timestamp") or 0) * 1000), fields)


def _resource(process: dict[str, Any]) -> Attributes:
    service = process.get("serviceName")
    return _tags(process.get("tags")) | ({"service.name": str(service)} if service else {})


def _tags(tags: list[dict[str, Any]] | None) -> Attributes:
    return plain_attributes({str(tag["key"]): tag.get("value") for tag in tags or ()})[0]
