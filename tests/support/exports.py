"""One small run, written out as each tool would export it.

A planner looks a parcel up and hands over to a courier, whose tool fails.
"""

import base64
import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

from seamwatch.model.span import SECOND
from tests.support.telemetry import NOON, TRACE, as_json, span

ASKED = [{"role": "system", "content": "Plan deliveries."}, {"role": "user", "content": "Where is parcel PX-7731?"}]
NOTE = {"role": "assistant", "content": "Parcel PX-7731 is in Zürich."}


class Step(NamedTuple):
    number: int
    parent: int
    kind: str
    name: str
    begins: int
    ends: int
    input: Any = None
    output: Any = None
    failed: bool = False

    @property
    def id(self):
        return span(self.number).span_id

    @property
    def parent_id(self):
        return span(self.parent).span_id if self.parent else None

    @property
    def start(self):
        return NOON + self.begins * SECOND

    @property
    def end(self):
        return NOON + self.ends * SECOND

    @property
    def attributes(self):
        content = {"input.value": self.input, "output.value": self.output}
        named = {"AGENT": {"agent.name": self.name}, "TOOL": {"tool.name": self.name}}.get(self.kind, {})
        return {"openinference.span.kind": self.kind} | named | {k: json.dumps(v) for k, v in content.items() if v}


RUN = [
    Step(3, 2, "TOOL", "locate", 1, 2, {"parcel": "PX-7731"}, {"city": "Zürich"}),
    Step(4, 2, "LLM", "chat", 2, 3, ASKED, NOTE),
    Step(2, 1, "AGENT", "planner", 1, 4),
    Step(6, 5, "LLM", "chat", 5, 6, [NOTE | {"role": "user"}], {"role": "assistant", "content": "On my way."}),
    Step(7, 5, "TOOL", "drive", 6, 7, {"to": "Zürich"}, failed=True),
    Step(5, 1, "AGENT", "courier", 5, 8),
    Step(1, 0, "CHAIN", "delivery", 0, 9),
]


def iso(time):
    return datetime.fromtimestamp(time // SECOND, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def spans():
    return [
        span(
            step.number,
            parent_id=step.parent_id or "",
            name=step.name,
            start=step.start,
            end=step.end,
            attributes=step.attributes,
            failed=step.failed,
        )
        for step in RUN
    ]


def otlp():
    return [as_json(one) for one in spans()]


def console():
    return [
        {
            "name": step.name,
            "context": {"trace_id": f"0x{TRACE}", "span_id": f"0x{step.id}", "trace_state": "[]"},
            "kind": "SpanKind.INTERNAL",
            "parent_id": step.parent_id and f"0x{step.parent_id}",
            "start_time": iso(step.start),
            "end_time": iso(step.end),
            "status": {"status_code": "ERROR" if step.failed else "UNSET"},
            "attributes": step.attributes,
            "events": [],
            "links": [],
            "resource": {"attributes": {"service.name": "shop"}, "schema_url": ""},
        }
        for step in RUN
    ]


def jaeger():
    made = [
        {
            "traceID": TRACE,
            "spanID": step.id,
            "operationName": step.name,
            "references": [{"refType": "CHILD_OF", "traceID": TRACE, "spanID": step.parent_id}] * bool(step.parent),
            "startTime": step.start // 1000,
            "duration": (step.end - step.start) // 1000,
            "tags": [{"key": k, "value": v} for k, v in (step.attributes | {"error": step.failed}).items()],
            "logs": [],
            "processID": "p1",
        }
        for step in RUN
    ]
    return [{"data": [{"traceID": TRACE, "spans": made, "processes": {"p1": {"serviceName": "shop", "tags": []}}}]}]


def langfuse_observation(step, **fields):
    return {
        "id": step.id,
        "traceId": TRACE,
        "parentObservationId": step.parent_id,
        "type": {"LLM": "GENERATION", "CHAIN": "SPAN"}.get(step.kind, step.kind),
        "name": step.name,
        "startTime": iso(step.start),
        "endTime": iso(step.end),
        "updatedAt": iso(step.end),
        "level": "ERROR" if step.failed else "DEFAULT",
        "environment": "default",
        "input": step.input and json.dumps(step.input),
        "output": step.output and json.dumps(step.output),
        "metadata": {},
    } | fields


def langfuse():
    trace = {"id": TRACE, "name": "delivery", "timestamp": iso(NOON), "scores": []}
    return [{"trace": trace, "observations": [langfuse_observation(step) for step in RUN]}]


def braintrust_row(step, **fields):
    return {
        "id": step.id,
        "span_id": step.id,
        "root_span_id": TRACE,
        "span_parents": step.parent_id and [step.parent_id],
        "span_attributes": {"name": step.name, "type": {"LLM": "llm", "TOOL": "tool"}.get(step.kind, "task")},
        "created": iso(step.start),
        "metrics": {"start": step.start / SECOND, "end": step.end / SECOND},
        "metadata": {"tools": [], "handoffs": [], "output_type": "str"} if step.kind == "AGENT" else None,
        "input": step.input,
        "output": step.output,
        "error": "no road" if step.failed else None,
        "scores": None,
    } | fields


def braintrust():
    return [{"events": [braintrust_row(step) for step in RUN], "cursor": "abc"}]


def mlflow():
    def packed(digits):
        return digits and base64.b64encode(bytes.fromhex(digits)).decode()

    made = [
        {
            "trace_id": packed(TRACE),
            "span_id": packed(step.id),
            "parent_span_id": packed(step.parent_id),
            "name": step.name,
            "start_time_unix_nano": step.start,
            "end_time_unix_nano": step.end,
            "status": {"code": "STATUS_CODE_ERROR" if step.failed else "STATUS_CODE_OK", "message": ""},
            "attributes": {
                "mlflow.spanType": json.dumps(step.kind),
                "mlflow.spanInputs": json.dumps(step.input),
                "mlflow.spanOutputs": json.dumps(step.output),
            },
        }
        for step in RUN
    ]
    return [{"info": {"trace_id": f"tr-{TRACE}"}, "data": {"spans": made}}]


def lines(documents):
    return "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in documents)
