"""A model of what Langfuse stores of an OpenTelemetry span.

It follows `OtelIngestionProcessor.ts`, `ObservationTypeMapper.ts` and the tool normalisation in langfuse/langfuse:
commit 8e7bf1b for today's behaviour, and f9c373f, of version 3, for `early`. The branches for LiveKit, Genkit, Flue
and Semantic Kernel's old events are left out, as are costs and cached tokens. Log records, links, exception events and
the count of dropped attributes have no place in an observation.
"""

import re
from datetime import UTC, datetime

from tests.support.vendors.api import loaded, nested, text

_ADK = "gcp.vertex.agent."
_DELETED = {
    *("langfuse.observation.input", "langfuse.observation.output", "langfuse.trace.input", "langfuse.trace.output"),
    *("ai.prompt", "ai.prompt.messages", "ai.toolCall.args", "ai.toolCall.result"),
    *(f"ai.{side}.{part}" for side in ("response", "result") for part in ("text", "object", "toolCalls")),
    *(_ADK + key for key in ("llm_request", "llm_response", "tool_call_args", "tool_response")),
    *("prompt", "all_messages_events", "events", "final_result", "pydantic_ai.all_messages", "input", "output"),
    *("mlflow.spanInputs", "mlflow.spanOutputs", "traceloop.entity.input", "traceloop.entity.output"),
    *("input.value", "output.value", "gen_ai.input.messages", "gen_ai.output.messages"),
    *("gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
}
_DELETED_FAMILIES = ("gen_ai.prompt", "gen_ai.completion", "llm.input_messages", "llm.output_messages")
_DELETED_TODAY = ("gen_ai.system_instructions", "ai.telemetry.metadata", "langfuse.observation.metadata")
_KINDS = {"LLM": "GENERATION"} | {kind: kind for kind in ("CHAIN", "RETRIEVER", "EMBEDDING", "AGENT", "TOOL")}
_OPERATIONS = {
    **dict.fromkeys(("chat", "completion", "text_completion", "generate_content", "generate"), "GENERATION"),
    **{"invoke_agent": "AGENT", "create_agent": "AGENT", "execute_tool": "TOOL", "embeddings": "EMBEDDING"},
}
_MODELS = ("gen_ai.response.model", "ai.model.id", "gen_ai.request.model", "llm.model_name", "model")
_SESSIONS = ("langfuse.session.id", "session.id", "gen_ai.conversation.id", "ai.telemetry.metadata.sessionId")
_ENVIRONMENTS = ("langfuse.environment", "deployment.environment.name", "deployment.environment")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_NUMBERED_TOOL = re.compile(r"llm\.tools\.\d+\.tool\.json_schema")


def observation(span, early=False):
    given = span.attributes
    families = _DELETED_FAMILIES + (() if early else _DELETED_TODAY)
    kept = {key: text(value) for key, value in given.items() if key not in _DELETED and not key.startswith(families)}
    asked, answered = next((pair for pair in _contents(span, early) if any(pair)), (None, None))
    metadata = {
        key.removeprefix(prefix): value
        for prefix in ("langfuse.observation.metadata.", "ai.telemetry.metadata.")
        for key, value in given.items()
        if key.startswith(prefix) and key != "ai.telemetry.metadata.sessionId"
    }
    if not early:
        asked, kept = _with_tools(asked, kept)
    elif "ai.prompt.tools" in given:
        metadata["tools"] = given["ai.prompt.tools"]
    if not span.scope.startswith("langfuse-sdk"):
        metadata["attributes"] = kept
    usage = {
        "input": _first(given, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
        "output": _first(
            given, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"
        ),
    }
    return {
        "id": span.span_id,
        "traceId": span.trace_id,
        "parentObservationId": span.parent_id or None,
        "type": _type(given),
        "name": _name(span),
        "startTime": _iso(span.start),
        "endTime": _iso(span.end),
        "updatedAt": _iso(span.end),
        "level": "ERROR" if span.failed else "DEFAULT",
        "statusMessage": span.status_message or None,
        "environment": _first(span.resource | given, *_ENVIRONMENTS) or "default",
        "version": span.resource.get("service.version"),
        "release": _first(span.resource | given, "langfuse.release"),
        "sessionId": _first(given, *_SESSIONS),
        "model": _first(given, "langfuse.observation.model.name", *_MODELS),
        "modelParameters": _parameters(given),
        "usageDetails": {side: count for side, count in usage.items() if count},
        "input": text(asked),
        "output": text(answered),
        "metadata": metadata | {"resourceAttributes": span.resource, "scope": {"name": span.scope, "attributes": {}}},
    }


def _contents(span, early):
    """Each place that input and output may come from. The first with either is taken, and the rest are lost."""
    given = span.attributes

    def pair(asked, answered):
        return given.get(asked), given.get(answered)

    yield pair("langfuse.observation.input", "langfuse.observation.output")
    if span.scope == "ai":
        yield _of_ai_sdk(given, (None, None) if early else _of_gen_ai(given, early))
        return
    for event in () if early else span.events:
        if event.name == "gen_ai.client.inference.operation.details":
            yield _of_gen_ai(event.attributes, early)
    said = [{"role": m[1]} | e.attributes for e in span.events if (m := _MESSAGE_EVENT.fullmatch(e.name))]
    choices = [event.attributes for event in span.events if event.name == "gen_ai.choice"]
    yield said or None, choices[0] if len(choices) == 1 else choices or None
    yield tuple(
        given.get(_ADK + (of_tool if given.get(_ADK + of_model, "{}") == "{}" else of_model))
        for of_model, of_tool in (("llm_request", "tool_call_args"), ("llm_response", "tool_response"))
    )
    yield pair("prompt", "all_messages_events")
    events = loaded(given.get("events", []))
    choice = next((event for event in events if event.get("event.name") == "gen_ai.choice"), None)
    yield [event for event in events if event.get("event.name") != "gen_ai.choice"] or None, choice
    yield pair("mlflow.spanInputs", "mlflow.spanOutputs")
    yield pair("traceloop.entity.input", "traceloop.entity.output")
    yield pair("input.value", "output.value")
    yield pair("input", "output")
    if span.scope == "pydantic-ai":
        yield _with_system(given.get("pydantic_ai.all_messages"), given, early), given.get("final_result")
    yield pair("tool_arguments", "tool_response")
    yield nested(given, "gen_ai.prompt"), nested(given, "gen_ai.completion")
    yield nested(given, "llm.input_messages"), nested(given, "llm.output_messages")
    yield _of_gen_ai(given, early)


def _of_ai_sdk(given, otherwise):
    asked = _first(given, "ai.prompt.messages", "ai.prompt", "ai.toolCall.args")
    answered = _first(given, "ai.response.text", "ai.toolCall.result", "ai.response.object", "ai.response.toolCalls")
    if "ai.response.text" in given and "ai.response.toolCalls" in given:
        answered = {"role": "assistant", "content": given["ai.response.text"]}
        answered["tool_calls"] = given["ai.response.toolCalls"]
    return asked or otherwise[0], answered or otherwise[1]


def _of_gen_ai(given, early):
    messages = _with_system(given.get("gen_ai.input.messages"), given, early), given.get("gen_ai.output.messages")
    of_tool = given.get("gen_ai.tool.call.arguments"), given.get("gen_ai.tool.call.result")
    return messages if any(messages) else of_tool


def _with_system(asked, given, early):
    messages, system = loaded(asked), loaded(given.get("gen_ai.system_instructions"))
    if early or not system or not isinstance(messages, list) or any(m.get("role") == "system" for m in messages):
        return asked
    if isinstance(system, list):
        system = "\n".join(
            part if isinstance(part, str) else part.get("content") or "[object Object]" for part in system
        )
    return [{"role": "system", "content": system}, *messages]


def _with_tools(asked, attributes):
    """The input with the tool definitions moved into it, and the attributes that are left."""
    left, tools = dict(attributes), []
    for key in attributes:
        if key in ("ai.prompt.tools", "gen_ai.tool.definitions") and (listed := _definitions(left[key])):
            tools += listed
            del left[key]
    request = loaded(left.get("model_request_parameters"))
    if isinstance(request, dict) and (listed := _definitions(request.get("function_tools"))):
        tools += listed
        left["model_request_parameters"] = text({key: v for key, v in request.items() if key != "function_tools"})
    for key in filter(_NUMBERED_TOOL.fullmatch, attributes):
        if _tool_name(loaded(left[key])):
            tools.append(loaded(left.pop(key)))
    value = loaded(asked)
    if not tools or isinstance(value, int | float):
        return asked, attributes
    if not isinstance(value, dict):
        value = {} if value is None else {"messages" if isinstance(value, list) else "prompt": value}
    unique = {}
    for tool in [*(value.get("tools") or ()), *tools]:
        unique.setdefault(_tool_name(tool) or len(unique), tool)
    return value | {"tools": list(unique.values())}, left


def _definitions(value):
    tools = list(map(loaded, value)) if isinstance(value := loaded(value), list) else []
    return tools if all(map(_tool_name, tools)) else []


def _tool_name(tool):
    return isinstance(tool, dict) and (tool.get("function") or tool).get("name")


def _type(given):
    stated = str(given.get("langfuse.observation.type", "")).upper()
    operation = given.get("ai.operationId", "")
    if kind := stated or _KINDS.get(given.get("openinference.span.kind")):
        return kind
    if kind := _OPERATIONS.get(given.get("gen_ai.operation.name")):
        return kind
    if operation == "ai.toolCall" or _first(given, "gen_ai.tool.name", "gen_ai.tool.call.id"):
        return "TOOL"
    models = _MODELS if operation.endswith((".doGenerate", ".doStream")) else set(_MODELS) - {"ai.model.id"}
    return "GENERATION" if _first(given, *models) else "SPAN"


def _name(span):
    given = span.attributes
    if name := _first(given, "gen_ai.tool.name", "logfire.msg", "ai.toolCall.name"):
        return name
    if "ai.operationId" in given:
        return ":".join(filter(None, map(given.get, ("ai.telemetry.functionId", "ai.operationId"))))
    return span.name


def _parameters(given):
    stated = loaded(_first(given, "langfuse.observation.model.parameters", "llm.invocation_parameters"))
    if not isinstance(stated, dict):
        asked = {key: value for key, value in given.items() if key.startswith("gen_ai.request.")}
        stated = {key.removeprefix("gen_ai.request."): v for key, v in asked.items() if key != "gen_ai.request.model"}
    return {key: value if type(value) in (int, float) else text(value) for key, value in stated.items()}


def _first(given, *keys):
    return next(filter(None, map(given.get, keys)), None)


def _iso(time):
    moment = datetime.fromtimestamp(time // 10**9, UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S}.{time // 10**6 % 1000:03}Z"
