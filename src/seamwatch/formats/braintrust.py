"""Braintrust: one row of a project's logs or of an experiment, from the UI, the fetch API or BTQL."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats.restoring import restore
from seamwatch.formats.steps import Kind, VendorStep, record, score
from seamwatch.formats.values import SPAN_BYTES, TRACE_BYTES, foreign_id, nanoseconds
from seamwatch.model.span import Span, Telemetry

NAME = "Braintrust"

_KINDS: dict[str, Kind] = {"llm": "LLM", "tool": "TOOL"}
_REVIEWS = ("score", "classifier", "facet", "preprocessor", "automation", "review")
_DEEPEST = 64
_AGENT_RUN = re.compile(r"agent_run\w* \[(.+)\]")
_REQUEST = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "max_output_tokens", "reasoning_effort")


def recognises(row: dict[str, Any]) -> bool:
    return "root_span_id" in row and "span_id" in row


def read(row: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    if _type(row) == "log":  # an event of a span, which has a row of its own
        return
    span, reviews = _span(row), _is_review(row)
    if not reviews:
        yield span
    for name, value in record(row.get("scores")).items():
        if value is not None:
            span_id = span.parent_id if reviews else span.span_id  # a scorer's scores are about the span above it
            yield score(name, value, trace_id=span.trace_id, span_id=span_id, time=span.end, more={})


def with_reviews_marked(rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The rows of whole traces. What ran under a review is marked as one, and hung on the reviewed span."""
    by_id = {str(row.get("span_id")): row for row in rows if _type(row) != "log"}
    for row in rows:
        above, outermost = row, None
        for _ in range(_DEEPEST):
            parents = above.get("span_parents")
            if not (isinstance(parents, list) and parents and str(parents[0]) in by_id):
                break
            above = by_id[str(parents[0])]
            outermost = above if _is_review(above) else outermost
        if outermost:
            about = record(row.get("span_attributes")) | {"purpose": "scorer"}
            yield row | {"span_attributes": about, "span_parents": outermost.get("span_parents")}
        else:
            yield row


def _is_review(row: dict[str, Any]) -> bool:
    """Whether the span is Braintrust's work on a trace, and no part of the agents' own."""
    return _type(row) in _REVIEWS or record(row.get("span_attributes")).get("purpose") == "scorer"


def _type(row: dict[str, Any]) -> str:
    return str(record(row.get("span_attributes")).get("type"))


def _span(row: dict[str, Any]) -> Span:
    if not (row["root_span_id"] and row["span_id"]):
        raise ValueError("the row has no span id or no root span id")
    metrics, step = record(row.get("metrics")), _step(row)
    events = restore(step, scope="")
    start = _time(metrics.get("start")) or nanoseconds(row.get("created"))
    parent_id = foreign_id((row.get("span_parents") or [None])[0], SPAN_BYTES)
    project = str(step.original.get("braintrust.parent", "")).partition("project_name:")[2]
    return Span(
        trace_id=foreign_id(row["root_span_id"], TRACE_BYTES),
        span_id=foreign_id(row["span_id"], SPAN_BYTES),
        parent_id=parent_id,
        remote_parent=bool(parent_id and row.get("is_root")),
        name=step.name,
        start=start,
        end=_time(metrics.get("end")) or start,
        attributes=step.attributes(),
        dropped_attributes=int(step.partial),
        events=events,
        failed=bool(row.get("error")),
        status_message=str(row.get("error") or ""),
        resource={"service.name": str(step.original.get("service.name") or project or "braintrust")},
    )


def _step(row: dict[str, Any]) -> VendorStep:
    about, metrics, metadata = (record(row.get(key)) for key in ("span_attributes", "metrics", "metadata"))
    step = VendorStep(
        kind=_KINDS.get(_type(row), "CHAIN"),
        name=str(about.get("name") or ""),
        input=row.get("input"),
        output=row.get("output"),
        model=metadata.get("model"),
        parameters={key: metadata[key] for key in _REQUEST if key in metadata},
        tools=metadata.get("tools"),
        input_tokens=metrics.get("prompt_tokens"),
        output_tokens=metrics.get("completion_tokens"),
        # OpenTelemetry's attributes land in the metadata, and LangChain's metadata one level down.
        original={key: value for key, value in metadata.items() if "." in key},
        metadata={key: value for key, value in metadata.items() if "." not in key} | record(metadata.get("metadata")),
    )
    if "gen_ai.operation.name" in step.original:  # from OpenTelemetry, so the keys without a dot are attributes too
        undotted = {key: value for key, value in metadata.items() if key not in ("model", "tools", "metadata")}
        step.original = {f"gen_ai.request.{key}": value for key, value in step.parameters.items()} | undotted
    # Braintrust has no type for agents. These are the marks that its integrations leave on them.
    run = _AGENT_RUN.fullmatch(step.name)
    if run or (step.kind == "CHAIN" and "handoffs" in metadata):
        step.kind = "AGENT"
        step.original.setdefault("agent.name", run[1] if run else step.name)
    elif "to_agent" in metadata:
        step.original |= {"gen_ai.operation.name": "agent_handoff", "gen_ai.handoff.to_agent": metadata["to_agent"]}
    elif step.kind == "LLM" and metadata.get("instructions") and step.input:
        messages = step.input if isinstance(step.input, list) else [{"role": "user", "content": step.input}]
        step.input = [{"role": "system", "content": step.metadata.pop("instructions")}, *messages]
    return step


def _time(seconds: Any) -> int:
    return nanoseconds(round(float(seconds or 0) * 10**6) * 1000)
