"""A span in Zipkin's v2 JSON, as exporters post it and as its API and UI return it."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats.steps import record
from seamwatch.formats.values import (
    SPAN_BYTES,
    TRACE_BYTES,
    dropped_count,
    nanoseconds,
    optional_id,
    plain_attributes,
    required_id,
)
from seamwatch.model.span import Event, Span, Telemetry

NAME = "Zipkin v2 JSON"

_RESOURCE = ("service.", "deployment.", "vcs.", "host.", "process.", "telemetry.", "cloud.", "k8s.", "container.")
"""Zipkin has no resource, so exporters put its attributes among the tags."""
_EVENT = re.compile(r'"?([^"{|]+?)"?(?:: ?|\|)(\{.*\})(?:\|\d+)?', re.DOTALL)
"""An event with attributes, as the Java and Go exporters and the Collector write it."""


def recognises(span: dict[str, Any]) -> bool:
    return "traceId" in span and "id" in span and ("localEndpoint" in span or span.keys() >= {"timestamp", "duration"})


def read(span: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    tags, too_deep = plain_attributes(span.get("tags"))
    resource = {key: tags.pop(key) for key in list(tags) if key.startswith(_RESOURCE)}
    if service := (span.get("localEndpoint") or {}).get("serviceName"):
        resource.setdefault("service.name", str(service))
    otel = {key.removeprefix("otel."): tags.pop(key) for key in list(tags) if key.startswith("otel.")}
    error = tags.pop("error", "false")
    parent_id = optional_id(span.get("parentId"), SPAN_BYTES, "the parent span id")
    start = int(span["timestamp"])
    yield Span(
        trace_id=required_id(span["traceId"].zfill(2 * TRACE_BYTES), TRACE_BYTES, "the trace id"),
        span_id=required_id(span["id"], SPAN_BYTES, "the span id"),
        parent_id=parent_id,
        remote_parent=bool(parent_id) and str(span.get("kind")).upper() in ("SERVER", "CONSUMER"),
        name=str(span.get("name") or ""),
        start=nanoseconds(start * 1000),
        end=nanoseconds((start + int(span.get("duration") or 0)) * 1000),
        attributes={key: _typed(key, value) for key, value in tags.items()},
        dropped_attributes=dropped_count(int(otel.get("dropped_attributes_count", 0)) + too_deep),
        events=[_event(annotation) for annotation in span.get("annotations") or ()],
        failed=error != "false" or str(otel.get("status_code")).upper().endswith("ERROR"),
        status_message=str(otel.get("status_description") or ("" if error in ("true", "false") else error)),
        resource=resource,
        scope=str(otel.get("scope.name") or otel.get("library.name") or ""),
    )


def _typed(key: str, text: Any) -> Any:
    """Every tag is text. The dialects read numbers and lists from text, but for a graph's step."""
    return int(text) if key.endswith(".langgraph_step") and re.fullmatch(r"\d{1,9}", str(text)) else text


def _event(annotation: dict[str, Any]) -> Event:
    name = str(annotation.get("value") or "")
    details: Any = None
    if len(whole := record(name)) == 1:  # the Python exporter's
        [(name, details)] = whole.items()
    elif found := _EVENT.fullmatch(name):
        name, details = found.groups()
    return Event(name, nanoseconds(int(annotation.get("timestamp") or 0) * 1000), plain_attributes(record(details))[0])
