"""Spans and log records as CloudWatch Logs stores them, bare or in the wrappings of its APIs and AgentCore's tools."""

from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats.scopes import likely_scope
from seamwatch.formats.steps import record
from seamwatch.formats.values import (
    MISSHAPEN,
    SPAN_BYTES,
    TRACE_BYTES,
    camel_case,
    dropped_count,
    is_remote,
    nanoseconds,
    optional_id,
    plain,
    plain_attributes,
    required_id,
    why,
)
from seamwatch.model.span import Attributes, Event, Link, LogRecord, Span, Telemetry

NAME = "CloudWatch and AgentCore"

_KINDS = {"SERVER": 2, "CONSUMER": 5}


def recognises(item: dict[str, Any]) -> bool:
    return _is_span(item) or _is_record(item) or _is_session(item) or _is_log_event(item)


def read(item: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    for document in _documents(item):
        try:
            if _is_span(document):
                yield _span(document)
            elif _is_record(document):  # a runtime's log group also holds whatever the agent printed
                yield _record(document)
        except MISSHAPEN as error:
            skip(why(error))


def _is_span(item: dict[str, Any]) -> bool:
    return "spanId" in item and "startTimeUnixNano" in item


def _is_record(item: dict[str, Any]) -> bool:
    return "timeUnixNano" in item and "body" in item


def _is_session(item: dict[str, Any]) -> bool:
    return "traces" in item and "runtime_logs" in item


def _is_log_event(item: dict[str, Any]) -> bool:
    """An event from the Logs API or a subscription, a row from Logs Insights' console, or its API's whole answer."""
    is_event = item.keys() >= {"message", "timestamp"} and not item.keys().isdisjoint(("ingestionTime", "eventId"))
    return is_event or "@message" in item or item.keys() >= {"results", "statistics"} or "logEvents" in item


def _documents(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if _is_session(item):
        for trace in item["traces"].values():
            yield from _exported(trace["root_spans"])
        yield from (record(log.get("raw_message")) for log in item["runtime_logs"])
    elif "results" in item:
        for row in item["results"]:
            yield record({cell["field"]: cell.get("value") for cell in row}["@message"])
    elif _is_log_event(item):
        yield from (record(event.get("@message") or event.get("message")) for event in item.get("logEvents", [item]))
    else:
        yield item


def _exported(spans: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The tree that `agentcore obs show --output` writes, as the documents that it was made from."""
    for span in spans:
        yield {camel_case(key): value for key, value in span.items()} | {
            "name": span.get("span_name"),
            "status": {"code": span.get("status_code"), "message": span.get("status_message")},
            "resource": {"attributes": span.get("resource_attributes")},
        }
        yield from _exported(span.get("children") or [])


def _span(span: dict[str, Any]) -> Span:
    attributes, too_deep = _attributes(span)
    parent_id = optional_id(span.get("parentSpanId"), SPAN_BYTES, "the parent span id")
    kind = _KINDS.get(str(span.get("kind")).upper().removeprefix("SPAN_KIND_"), 0)
    status, start = span.get("status") or {}, nanoseconds(span["startTimeUnixNano"])
    made = Span(
        trace_id=required_id(span.get("traceId"), TRACE_BYTES, "the trace id"),
        span_id=required_id(span["spanId"], SPAN_BYTES, "the span id"),
        parent_id=parent_id,
        remote_parent=bool(parent_id) and is_remote(int(span.get("flags") or 0), kind),
        name=str(span.get("name") or ""),
        start=start,
        end=nanoseconds(span.get("endTimeUnixNano") or start + int(span.get("durationNano") or 0)),
        attributes=attributes,
        dropped_attributes=dropped_count(int(span.get("droppedAttributesCount") or 0) + too_deep),
        events=[_event(event) for event in span.get("events") or ()],
        links=[Link(*ids) for link in span.get("links") or () if all(ids := _ids(link))],
        failed=str(status.get("code")).upper().endswith(("ERROR", "2")),
        status_message=str(status.get("message") or ""),
        resource=_attributes(span.get("resource") or {})[0],
        scope=str((span.get("scope") or {}).get("name") or ""),
    )
    made.scope = made.scope or likely_scope(made)
    return made


def _record(log: dict[str, Any]) -> LogRecord:
    (attributes, _), (trace_id, span_id) = _attributes(log), _ids(log)
    return LogRecord(
        trace_id=trace_id,
        span_id=span_id,
        time=nanoseconds(log["timeUnixNano"] or log.get("observedTimeUnixNano") or 0),
        event_name=str(log.get("eventName") or attributes.get("event.name", "")),
        body=plain(log["body"]),
        attributes=attributes,
        resource=_attributes(log.get("resource") or {})[0],
    )


def _event(event: dict[str, Any]) -> Event:
    return Event(str(event.get("name") or ""), nanoseconds(event.get("timeUnixNano") or 0), _attributes(event)[0])


def _ids(holder: dict[str, Any]) -> tuple[str, str]:
    return (
        optional_id(holder.get("traceId"), TRACE_BYTES, "the trace id"),
        optional_id(holder.get("spanId"), SPAN_BYTES, "the span id"),
    )


def _attributes(holder: dict[str, Any]) -> tuple[Attributes, int]:
    return plain_attributes(holder.get("attributes"))
