"""The run of `exports`, as Zipkin, Phoenix, LangSmith and CloudWatch would give it."""

from tests.support.exports import RUN, iso
from tests.support.telemetry import TRACE


def zipkin():
    return [
        {
            "traceId": TRACE,
            "id": step.id,
            "parentId": step.parent_id,
            "name": step.name,
            "timestamp": step.start // 1000,
            "duration": (step.end - step.start) // 1000,
            "localEndpoint": {"serviceName": "shop"},
            "tags": step.attributes | ({"error": ""} if step.failed else {}),
        }
        for step in RUN
    ]


def phoenix():
    return [
        {
            "name": step.name,
            "span_kind": step.kind,
            "parent_id": step.parent_id,
            "start_time": iso(step.start),
            "end_time": iso(step.end),
            "status_code": "ERROR" if step.failed else "OK",
            "events": [],
            "context.span_id": step.id,
            "context.trace_id": TRACE,
        }
        | {f"attributes.{key}": value for key, value in step.attributes.items()}
        for step in RUN
    ]


def langsmith():
    agents = {step.number: step.name for step in RUN if step.kind == "AGENT"}
    runs = [
        {
            "id": step.id,
            "trace_id": TRACE,
            "parent_run_id": step.parent_id,
            "name": step.name,
            "run_type": {"LLM": "llm", "TOOL": "tool"}.get(step.kind, "chain"),
            "start_time": iso(step.start),
            "end_time": iso(step.end),
            "inputs": {"messages": step.input} if step.kind == "LLM" else step.input,
            "outputs": step.output and {"output": step.output},
            "error": "no road" if step.failed else None,
            "extra": {"metadata": {"langgraph_node": agents.get(step.number) or agents.get(step.parent)}},
        }
        for step in RUN
    ]
    return [{"runs": runs, "cursors": {"next": None}}]


def cloudwatch():
    return [
        {
            "resource": {"attributes": {"service.name": "shop"}},
            "scope": {"name": "shop"},
            "traceId": TRACE,
            "spanId": step.id,
            "parentSpanId": step.parent_id,
            "name": step.name,
            "kind": "INTERNAL",
            "startTimeUnixNano": step.start,
            "endTimeUnixNano": step.end,
            "attributes": step.attributes,
            "status": {"code": "ERROR" if step.failed else "UNSET"},
        }
        for step in RUN
    ]
