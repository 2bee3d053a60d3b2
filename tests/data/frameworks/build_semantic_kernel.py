"""Spans of Semantic Kernel for .NET. They are NOT a capture: the framework was not run.

They are built to match ModelDiagnostics.cs and KernelFunction.cs in its repository.
python build_semantic_kernel.py | xz > semantic_kernel-from_source/healthy.jsonl.xz
"""

import json
from itertools import count

from capture import DONE, FIND, NOTE, RENEW, RULING

RESULTS = {
    "find_loan": {"loan_id": "LN-48213", "due": "2027-03-14", "fine": 12.5, "currency": "EUR"},
    "renew_loan": {"loan_id": "LN-48213", "charged": 12.5, "status": "renewed"},
}
DIAGNOSTICS = "Microsoft.SemanticKernel.Diagnostics"
IDS, CLOCK = count(1), count(1_798_000_000 * 10**9, 10**8)
SPANS = {}


def pairs(attributes):
    return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]


def start(scope, operation, subject, parent, attributes):
    span = {"traceId": "5e" * 16, "spanId": f"{next(IDS):016x}", "parentSpanId": parent, "events": []}
    span |= {"name": f"{operation} {subject}", "startTimeUnixNano": str(next(CLOCK))}
    span["attributes"] = pairs({"gen_ai.operation.name": operation} | attributes if scope != "app" else {})
    SPANS.setdefault(scope, []).append(span)
    return span


def end(span):
    span["endTimeUnixNano"] = str(next(CLOCK))


def message(role, content, name=None, calls=()):
    return {"role": role, "name": name, "content": content, "tool_calls": list(calls)}


def chat(parent, history, reply):
    span = start(DIAGNOSTICS, "chat.completions", "gpt-4o", parent, {"gen_ai.request.model": "gpt-4o"})
    reason = "ToolCalls" if reply["tool_calls"] else "Stop"
    span["attributes"] += pairs({"gen_ai.system": "openai", "gen_ai.response.finish_reason": f'["{reason}"]'})
    choice = {"index": 0, "message": reply, "tool_calls": reply["tool_calls"], "finish_reason": reason}
    for name, content in [*((f"gen_ai.{each['role']}.message", each) for each in history), ("gen_ai.choice", choice)]:
        attributes = pairs({"gen_ai.event.content": json.dumps(content, separators=(",", ":"))})
        span["events"].append({"name": name, "timeUnixNano": str(next(CLOCK)), "attributes": attributes})
    end(span)
    history.append(reply)


def agent(parent, name, task, use, answer):
    span = start(DIAGNOSTICS, "invoke_agent", name, parent, {"gen_ai.agent.name": name})
    history = [message("system", f"You are the {name} agent of a library.", name), message("user", task)]
    if use:
        tool, arguments = use
        call = {"id": f"call_{next(IDS)}", "function": {"name": tool, "arguments": arguments}, "type": "function"}
        chat(span["spanId"], history, message("assistant", None, calls=[call]))
        end(start("Microsoft.SemanticKernel", "execute_tool", tool, span["spanId"], {"gen_ai.tool.name": tool}))
        history.append(message("tool", json.dumps(RESULTS[tool])))
    chat(span["spanId"], history, message("assistant", answer))
    end(span)


if __name__ == "__main__":
    root = start("app", "POST", "/renewals", "", {})
    agent(root["spanId"], "desk", "Please renew loan LN-48213.", FIND, NOTE)
    agent(root["spanId"], "rules", NOTE, None, RULING)
    agent(root["spanId"], "ledger", RULING, RENEW, DONE)
    end(root)
    scopes = [{"scope": {"name": scope}, "spans": spans} for scope, spans in SPANS.items()]
    resource = {"attributes": pairs({"service.name": "library-desk", "fixture.origin": "built from source, not run"})}
    print(json.dumps({"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]}))
