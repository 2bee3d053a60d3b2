"""Langfuse: a trace with its observations and scores from the UI or the API, or one observation or score."""

from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.formats.steps import Kind, VendorStep, flat, parsed, record, score
from seamwatch.formats.values import MISSHAPEN, SPAN_BYTES, TRACE_BYTES, camel_case, foreign_id, nanoseconds, why
from seamwatch.model.span import Attributes, LogRecord, Span, Telemetry

NAME = "Langfuse"
CUT_AT = 200
"""The v2 API cuts each metadata value to this many characters, unless it is asked for by name."""

_KINDS: dict[str, Kind] = {"GENERATION": "LLM", "TOOL": "TOOL", "AGENT": "AGENT"}
_OTEL_SECTIONS = ("attributes", "resourceAttributes", "scope")


def recognises(document: dict[str, Any]) -> bool:
    if "observations" in document:
        return "trace" in document or "timestamp" in document
    if "dataType" in document or "data_type" in document:
        return "name" in document and "source" in document
    return "id" in document and "type" in document and ("traceId" in document or "trace_id" in document)


def read(document: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    row = _row(document)
    if "observations" in row:
        yield from _trace(_row(row.get("trace") or row), row, skip)
    elif "dataType" in row:
        yield from _score(row)
    else:
        yield _span(row, {})


def _row(given: dict[str, Any]) -> dict[str, Any]:
    """The row with camel-case keys. The Python SDK and the batch exports write snake case."""
    return {camel_case(key): value for key, value in given.items()}


def _trace(trace: dict[str, Any], download: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    if any(isinstance(observation, str) for observation in download["observations"]):
        raise ValueError("this Langfuse trace lists only the ids of its observations; export the observations")
    spans = []
    for observation in download["observations"]:
        try:
            spans.append(_span({"traceId": trace.get("id")} | _row(observation), trace))
        except MISSHAPEN as error:
            skip(why(error))
    yield from _rooted(spans, trace)
    for given in trace.get("scores") or download.get("scores") or ():
        try:
            # Dated with its trace, however much later it was given, so that the two are read together.
            yield from _score({"traceId": trace.get("id")} | _row(given), max((span.end for span in spans), default=0))
        except MISSHAPEN as error:
            skip(why(error))


def _rooted(spans: list[Span], trace: dict[str, Any]) -> list[Span]:
    """The spans, under a synthetic root if several have no parent. In older Langfuse the trace itself was the root."""
    tops = [span for span in spans if not span.parent_id]
    if len(tops) < 2:
        return spans
    times = {"startTime": min(span.start for span in spans), "endTime": max(span.end for span in spans)}
    root = _span(trace | times | {"id": f"t-{tops[0].trace_id}", "traceId": tops[0].trace_id, "type": "SPAN"}, trace)
    for span in tops:
        span.parent_id = root.span_id
    return [*spans, root]


def _span(row: dict[str, Any], trace: dict[str, Any]) -> Span:
    if not (row.get("traceId") and row.get("id")):
        raise ValueError("the observation has no id or no trace id")
    whole = {key: value for key, value in record(row.get("metadata")).items() if not is_cut(value)}
    sections, metadata = _sections(whole)
    usage = record(row.get("usageDetails") or row.get("usage"))
    step = VendorStep(
        kind=_KINDS.get(row["type"], "CHAIN"),
        name=str(row.get("name") or ""),
        input=row.get("input"),
        output=row.get("output"),
        session=row.get("sessionId") or trace.get("sessionId"),
        model=row.get("model") or row.get("providedModelName"),
        parameters=row.get("modelParameters"),
        input_tokens=usage.get("input"),
        output_tokens=usage.get("output"),
        metadata=metadata,
        original=sections["attributes"],
    )
    if step.kind == "LLM" and not step.original:
        _mend_langchain(step)
    parent_id = foreign_id(row.get("parentObservationId"), SPAN_BYTES)
    start = nanoseconds(row.get("startTime"))
    return Span(
        trace_id=foreign_id(row["traceId"], TRACE_BYTES),
        span_id=foreign_id(row["id"], SPAN_BYTES),
        parent_id=parent_id,
        remote_parent=bool(parent_id and row.get("isRootObservation")),
        name=step.name,
        start=start,
        end=nanoseconds(row.get("endTime") or start),
        attributes=step.attributes(),
        dropped_attributes=sum(key.startswith("attributes") for key in record(row.get("metadata")).keys() - whole),
        failed=row.get("level") == "ERROR",
        status_message=str(row.get("statusMessage") or ""),
        resource=_resource(row, trace) | flat(sections["resourceAttributes"]),
        scope=str(sections["scope"].get("name") or ""),
    )


def is_cut(value: object) -> bool:
    return isinstance(value, str) and len(value) == CUT_AT


def _sections(given: dict[str, Any]) -> tuple[dict[str, dict[str, Any]], dict[str, Any]]:
    """Split metadata into the sections that came from OpenTelemetry, nested or under dotted keys, and the rest."""
    sections: dict[str, dict[str, Any]] = {name: {} for name in _OTEL_SECTIONS}
    rest = {}
    for key, value in given.items():
        section, _, inner = key.partition(".")
        if section in sections:
            sections[section] |= {inner: value} if inner else record(value)
        else:
            rest[key] = value
    return sections, rest


def _resource(row: dict[str, Any], trace: dict[str, Any]) -> Attributes:
    environment = row.get("environment") or trace.get("environment")
    return flat(
        {
            "service.name": "langfuse",
            "service.version": row.get("release") or trace.get("release"),
            "deployment.environment.name": None if environment == "default" else environment,
        }
    )


def _mend_langchain(step: VendorStep) -> None:
    """Undo two quirks of Langfuse's LangChain handler: tools listed as messages, and tool calls one level down."""
    if isinstance(messages := parsed(step.input), list):
        step.tools = [message["content"] for message in messages if _is_definition(message)]
        step.input = [_with_calls(message) for message in messages if not _is_definition(message)]
    if isinstance(answer := parsed(step.output), dict) and "additional_kwargs" in answer:
        step.output = _with_calls(answer)


def _is_definition(message: Any) -> bool:
    if not isinstance(message, dict) or message.get("role") != "tool" or "tool_call_id" in message:
        return False
    return isinstance(content := message.get("content"), dict) and ("function" in content or "input_schema" in content)


def _with_calls(message: Any) -> Any:
    calls = isinstance(message, dict) and record(message.get("additional_kwargs")).get("tool_calls")
    return {"tool_calls": calls} | message if calls else message


def _score(row: dict[str, Any], time: int = 0) -> Iterator[LogRecord]:
    if row.get("dataType") in ("TEXT", "CORRECTION"):
        return
    subject = row.get("subject") or {}
    about = row | {f"{subject.get('kind')}Id": subject.get("id"), **_row(subject)}
    value = row.get("value")
    if row.get("dataType") == "BOOLEAN":
        value = bool(value)
    elif row.get("dataType") == "CATEGORICAL":
        value = row.get("stringValue") or value
    yield score(
        row["name"],
        value,
        trace_id=foreign_id(about.get("traceId"), TRACE_BYTES),
        span_id=foreign_id(about.get("observationId"), SPAN_BYTES),
        time=time or nanoseconds(row.get("timestamp")),
        more={"gen_ai.evaluation.explanation": row.get("comment"), "session.id": about.get("sessionId")},
    )
