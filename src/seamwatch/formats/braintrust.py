"""Braintrust: one row of a project's logs or of an experiment, from the UI, the fetch API or BTQL."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats.steps import Kind, VendorStep, record, score
from seamwatch.formats.values import SPAN_BYTES, TRACE_BYTES, foreign_id, nanoseconds
from seamwatch.model.span import Span, Telemetry

NAME = "Braintrust"

_KINDS: dict[str, Kind] = {"llm": "LLM", "tool": "TOOL"}
_AGENT_RUN = re.compile(r"agent_run\w* \[(.+)\]")
_REQUEST = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "max_output_tokens", "reasoning_effort")


def recognises(row: dict[str, Any]) -> bool:
    return "root_span_id" in row and "span_id" in row


def read(row: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    span, about = _span(row), record(row.get("span_attributes"))
    # A scorer's own spans are no part of the agents' work. Its scores are about the span above it.
    scoring = about.get("type") == "score" or about.get("purpose") == "scorer"
    if not scoring:
        yield span
    for name, value in record(row.get("scores")).items():
        if value is not None:
            span_id = span.parent_id if scoring else span.span_id
            yield score(name, value, trace_id=span.trace_id, span_id=span_id, time=span.end, more={})


def _span(row: dict[str, Any]) -> Span:
    if not (row["root_span_id"] and row["span_id"]):
        raise ValueError("the row has no span id or no root span id")
    metrics, step = record(row.get("metrics")), _step(row)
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
        failed=bool(row.get("error")),
        status_message=str(row.get("error") or ""),
        resource={"service.name": str(step.original.get("service.name") or project or "braintrust")},
    )


def _step(row: dict[str, Any]) -> VendorStep:
    about, metrics, metadata = (record(row.get(key)) for key in ("span_attributes", "metrics", "metadata"))
    step = VendorStep(
        kind=_KINDS.get(str(about.get("type")), "CHAIN"),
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
