"""Spans and log records as the Python SDK's console exporter prints them, and the like that test tools save."""

from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats import phoenix
from seamwatch.formats.values import (
    SPAN_BYTES,
    TRACE_BYTES,
    nanoseconds,
    optional_id,
    plain,
    plain_attributes,
    required_id,
)
from seamwatch.model.span import Attributes, Event, Link, LogRecord, Span, Telemetry

NAME = "the Python SDK's console JSON"


def recognises(item: dict[str, Any]) -> bool:
    if "body" in item and "observed_timestamp" in item:
        return True
    if phoenix.recognises(item):
        return False
    return ("context" in item or "span_id" in item) and ("start_time" in item or "start_time_unix_nano" in item)


def read(item: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    yield _record(item) if "observed_timestamp" in item else span(item)


def span(item: dict[str, Any]) -> Span:
    own, parent = _ids(item), item.get("parent") or {}
    given_parent = item.get("parent_id") or item.get("parent_span_id") or parent.get("span_id")
    parent_id = optional_id(_digits(given_parent, SPAN_BYTES), SPAN_BYTES, "the parent span id")
    remote = parent.get("is_remote", str(item.get("kind")).upper().endswith(("SERVER", "CONSUMER")))
    attributes, dropped = plain_attributes(item.get("attributes"))
    status = item.get("status") or {}
    start = nanoseconds(item.get("start_time") or item.get("start_time_unix_nano"))
    return Span(
        trace_id=own.trace_id,
        span_id=own.span_id,
        parent_id=parent_id,
        remote_parent=bool(parent_id and remote),
        name=str(item.get("name") or item.get("span_name") or ""),
        start=start,
        end=nanoseconds(item.get("end_time") or item.get("end_time_unix_nano") or start),
        attributes=attributes,
        dropped_attributes=dropped,
        events=[_event(event) for event in item.get("events") or item.get("span_events") or ()],
        links=[_ids(link) for link in item.get("links") or ()],
        failed=str(status.get("status_code") or status.get("code")).upper().endswith("ERROR"),
        status_message=str(status.get("description") or status.get("message") or ""),
        resource=_resource(item),
        scope=str((item.get("scope") or {}).get("name") or ""),
    )


def _record(item: dict[str, Any]) -> LogRecord:
    attributes, _ = plain_attributes(item.get("attributes"))
    return LogRecord(
        trace_id=optional_id(_digits(item.get("trace_id"), TRACE_BYTES), TRACE_BYTES, "the trace id"),
        span_id=optional_id(_digits(item.get("span_id"), SPAN_BYTES), SPAN_BYTES, "the span id"),
        time=nanoseconds(item.get("timestamp") or item["observed_timestamp"]),
        event_name=str(item.get("event_name") or attributes.get("event.name", "")),
        body=plain(item["body"]),
        attributes=attributes,
        resource=_resource(item),
    )


def _event(event: dict[str, Any]) -> Event:
    time = nanoseconds(event.get("timestamp") or event.get("time_unix_nano") or 0)
    return Event(
        str(event.get("name") or event.get("event_name") or ""), time, plain_attributes(event.get("attributes"))[0]
    )


def _resource(item: dict[str, Any]) -> Attributes:
    resource = item.get("resource") or {}
    return plain_attributes(resource.get("attributes", resource))[0]


def _ids(holder: dict[str, Any]) -> Link:
    context = holder.get("context") or holder
    return Link(
        required_id(_digits(context.get("trace_id"), TRACE_BYTES), TRACE_BYTES, "the trace id"),
        required_id(_digits(context.get("span_id"), SPAN_BYTES), SPAN_BYTES, "the span id"),
    )


def _digits(given: Any, size: int) -> Any:
    if isinstance(given, int):
        return f"{given:0{2 * size}x}"
    return given[2:] if isinstance(given, str) and len(given) == 2 * size + 2 else given  # after `0x`
