"""Langfuse: a trace with its observations and scores from the UI or the API, or one observation or score."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from seamwatch.formats import json_text
from seamwatch.formats.restoring import restore
from seamwatch.formats.steps import KIND, Kind, VendorStep, flat, parsed, record, score
from seamwatch.formats.values import MISSHAPEN, SPAN_BYTES, TRACE_BYTES, camel_case, foreign_id, nanoseconds, why
from seamwatch.model.span import Attributes, LogRecord, Span, Telemetry

NAME = "Langfuse"
CUT_AT = 200
"""The v2 API cuts each metadata value to this many characters, unless it is asked for by name."""

_KINDS: dict[str, Kind] = {"GENERATION": "LLM", "TOOL": "TOOL", "AGENT": "AGENT"}
_WHOLE_NUMBER_OR_FLAG = re.compile(r"true|false|0|-?[1-9][0-9]{0,14}")
_CALL_SIGNS = frozenset({"gen_ai.request.model", "gen_ai.operation.name", "langfuse.observation.type", KIND})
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
        # Only the v2 API cuts metadata. The older one is known by `usage`, and the batch exports by their snake case.
        may_cut = "usage" not in row and ("traceId" in document or "is_root_observation" in document)
        yield observation(row, {}, cut=maybe_cut(row) if may_cut else ())


def _row(given: dict[str, Any]) -> dict[str, Any]:
    """The row with camel-case keys. The Python SDK and the batch exports write snake case."""
    return {camel_case(key): value for key, value in given.items()}


def _trace(trace: dict[str, Any], download: dict[str, Any], skip: Callable[[str], None]) -> Iterator[Telemetry]:
    if any(isinstance(given, str) for given in download["observations"]):
        raise ValueError("this Langfuse trace lists only the ids of its observations; export the observations")
    spans = []
    for given in download["observations"]:
        try:
            spans.append(observation({"traceId": trace.get("id")} | _row(given), trace))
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
    root = observation(
        trace | times | {"id": f"t-{tops[0].trace_id}", "traceId": tops[0].trace_id, "type": "SPAN"}, trace
    )
    for span in tops:
        span.parent_id = root.span_id
    return [*spans, root]


def observation(row: dict[str, Any], trace: dict[str, Any], cut: Collection[str] = ()) -> Span:
    """The span. `cut` names the keys of its metadata whose values are not known to be whole."""
    if not (row.get("traceId") and row.get("id")):
        raise ValueError("the observation has no id or no trace id")
    whole = {key: value for key, value in record(row.get("metadata")).items() if key not in cut}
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
        original={key: _typed(value) for key, value in sections["attributes"].items()},
    )
    if "gen_ai.response.model" in step.original:
        step.model = None  # Langfuse prefers this to the model that was asked for
        if _CALL_SIGNS.isdisjoint(step.original) and step.kind == "LLM" and not (step.input or step.output):
            step.kind = "CHAIN"  # and takes any span that names a model for a call, even a record of usage
    scope = str(sections["scope"].get("name") or "")
    if step.kind == "LLM" and not step.original:
        _mend_langchain(step)
    _take_out_tools(step)
    events = restore(step, scope)
    parent_id = foreign_id(row.get("parentObservationId"), SPAN_BYTES)
    start = nanoseconds(row.get("startTime"))
    return Span(
        trace_id=foreign_id(row["traceId"], TRACE_BYTES),
        span_id=foreign_id(row["id"], SPAN_BYTES),
        parent_id=parent_id,
        remote_parent=bool(parent_id and row.get("isRootObservation")),
        name=f"execute_tool {step.name}" if _is_renamed_tool(step) else step.name,
        start=start,
        end=nanoseconds(row.get("endTime") or start),
        attributes=step.attributes(),
        dropped_attributes=step.partial + sum(key.startswith("attributes") for key in cut),
        events=events,
        failed=row.get("level") == "ERROR",
        status_message=str(row.get("statusMessage") or ""),
        resource=_resource(row, trace) | flat(sections["resourceAttributes"]),
        scope=scope,
    )


def maybe_cut(row: dict[str, Any]) -> set[str]:
    """The metadata keys whose values are as long as the v2 API leaves them, unless they are complete JSON."""
    values = record(row.get("metadata")).items()
    return {key for key, value in values if isinstance(value, str) and len(value) == CUT_AT and parsed(value) is value}


def _typed(value: Any) -> Any:
    """Langfuse stores each attribute as text."""
    return json_text.parse(value) if isinstance(value, str) and _WHOLE_NUMBER_OR_FLAG.fullmatch(value) else value


def _is_renamed_tool(step: VendorStep) -> bool:
    """Langfuse names a tool's span after the tool, whatever it was called."""
    kept = step.original
    return kept.get("gen_ai.operation.name") == "execute_tool" and kept.get("gen_ai.tool.name") == step.name


def _take_out_tools(step: VendorStep) -> None:
    """Langfuse adds the tool definitions to the input, after it has wrapped a list or a text in an object."""
    asked = record(step.input) if step.kind in ("LLM", "AGENT") else {}
    if not isinstance(asked.get("tools"), list):
        return
    step.tools = asked["tools"]
    if asked.keys() <= {"tools", "messages"} or asked.keys() == {"tools", "prompt"}:
        step.input = asked.get("messages", asked.get("prompt"))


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
