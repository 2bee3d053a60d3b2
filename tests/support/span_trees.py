"""Write a trace as nested calls, with times in seconds, and read traces as the turns of one session."""

import json
from itertools import count

from seamwatch.config.mapping import Mapping
from seamwatch.dialects import read_trace
from seamwatch.lineage.handoffs import find_handoffs
from seamwatch.model.observation import Handoff, Visit
from seamwatch.model.session import Turn
from seamwatch.model.span import SECOND, Span

EPOCH = 1_790_000_000
NO_MAPPING = Mapping()
_ids = count(1)


def at(seconds):
    return EPOCH * SECOND + round(seconds * SECOND)


def step(name, start, end, *children, attributes=None, service="app", **fields):
    """A span and those below it, the span first."""
    span = Span(
        trace_id="1" * 32,
        span_id=f"{next(_ids):016x}",
        name=name,
        start=at(start),
        end=at(end),
        attributes=attributes or {},
        resource={"service.name": service},
        **fields,
    )
    for child in children:
        child[0].parent_id = span.span_id
    return [span, *(below for child in children for below in child)]


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def asked(tool, call_id="c1", **arguments):
    return {"role": "assistant", "parts": [{"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments}]}


def answered(text, call_id="c1"):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": text}]}


def chat(start, end, *children, sent="Hello.", reply="Done.", attributes=None, **fields):
    content = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([said("user", sent)] if isinstance(sent, str) else sent),
        "gen_ai.output.messages": json.dumps([said("assistant", reply) if isinstance(reply, str) else reply]),
    }
    return step("chat", start, end, *children, attributes=content | (attributes or {}), **fields)


def tool(name, start, end, *children, attributes=None, **fields):
    content = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name} | (attributes or {})
    return step(f"execute_tool {name}", start, end, *children, attributes=content, **fields)


def agent(name, start, end, *children, attributes=None, service="app", **fields):
    """With no children given, it makes one model call that fills its time."""
    content = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name} | (attributes or {})
    children = children or [chat(start, end, service=service)]
    return step(f"invoke_agent {name}", start, end, *children, attributes=content, service=service, **fields)


def in_trace(number, spans):
    for span in spans:
        span.trace_id = f"{number:032x}"
    return spans


def turns(telemetry, mapping=NO_MAPPING):
    """In the order in which the traces first appear."""
    traces = {}
    for item in telemetry:
        traces.setdefault(item.trace_id, ([], []))[not isinstance(item, Span)].append(item)
    found = []
    for trace_id, (spans, logs) in traces.items():
        turn = Turn(session_id="s", trace_id=trace_id, observations=read_trace(spans, logs, mapping))
        turn.observations += find_handoffs([visit for earlier in found for visit in earlier.all(Visit)], turn)
        found.append(turn)
    return found


def observed(kind, telemetry, mapping=NO_MAPPING):
    return [seen for turn in turns(telemetry, mapping) for seen in turn.observations if isinstance(seen, kind)]


def agents(telemetry, mapping=NO_MAPPING):
    return [visit.agent for visit in observed(Visit, telemetry, mapping)]


def edges(telemetry, mapping=NO_MAPPING):
    verbs = {"transfer": "->", "delegate": "asks", "return": "answers"}
    return [f"{h.sender} {verbs[h.kind]} {h.receiver}" for h in observed(Handoff, telemetry, mapping)]
