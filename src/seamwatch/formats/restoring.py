"""Putting back what Langfuse and Braintrust move out of an OpenTelemetry span.

Both keep one input and one output, and delete the attributes and events that these came from. Which those were is told
from the attributes that are left, and from the shape of the content.
"""

from collections.abc import Iterator
from typing import Any

from seamwatch.formats import printed
from seamwatch.formats.steps import KIND, VendorStep, flat, parsed, record
from seamwatch.model.span import Event

_ADK = "gcp.vertex.agent."
_EVENT_BODY = "gen_ai.event.content"
_EVENT_ROLES = ("system", "user", "assistant", "tool")


def restore(step: VendorStep, scope: str) -> list[Event]:
    """Move the step's input and output to where its instrumentor had them. Returns the span events among those."""
    kept, asked = step.original, parsed(step.input)
    if KIND in kept:
        _restore_openinference(step, asked)
    elif "ai.operationId" in kept:
        _restore_ai_sdk(step)
    elif "langsmith.span.kind" in kept:
        _move(step, "gen_ai.prompt", "gen_ai.completion")
    elif step.kind == "LLM" and _is_gemini_request(asked) and _ADK + "invocation_id" in kept:
        _move(step, _ADK + "llm_request", _ADK + "llm_response")
    elif step.kind == "TOOL" and _ADK + "event_id" in kept:
        _move(step, _ADK + "tool_call_args", _ADK + "tool_response")
    elif step.kind != "LLM" and "traceloop.span.kind" in kept:
        _move(step, "traceloop.entity.input", "traceloop.entity.output")
    elif step.kind in ("AGENT", "CHAIN") and (scope == "pydantic-ai" or "agent_name" in kept):
        _move(step, "pydantic_ai.all_messages", "final_result")
    elif "gen_ai.operation.name" in kept:
        return _restore_gen_ai(step, asked)
    return []


def _move(step: VendorStep, input_key: str, output_key: str) -> None:
    step.original = {input_key: step.input, output_key: step.output} | step.original
    step.input = step.output = None


def _is_gemini_request(asked: Any) -> bool:
    return isinstance(asked, dict) and "contents" in asked and "config" in asked


def _restore_openinference(step: VendorStep, asked: Any) -> None:
    if step.kind == "LLM":
        _restore_request(step, asked)
        _restore_response(step)
    elif step.kind == "TOOL" and record(step.output).keys() == {"id", "name", "response"}:  # Gemini's wrapping
        step.output = record(step.output)["response"]


def _restore_request(step: VendorStep, asked: Any) -> None:
    """OpenInference's numbered messages give way to `input.value`, which holds whatever the framework was given."""
    request, response = record(asked), record(step.output)
    listed = request.get("messages", asked)
    if messages := _numbered_messages(listed):
        step.original = dict(_flattened("llm.input_messages", messages)) | step.original
        # Holes are all that shows of the attributes that an SDK's limit dropped.
        step.partial = not all(message and record(message["message"]).get("role") for message in messages)
    elif _is_gemini_request(asked):
        step.input = {"system": record(request["config"]).get("system_instruction")} | request
    elif "input" in request and "model" in request:  # to the Responses API
        step.input = {"messages": _as_list(request["input"])} | request
    elif response.get("object") == "response":  # from that API, which repeats the system prompt
        if response.get("instructions") and isinstance(asked, list | str):
            step.input = [{"role": "system", "content": response["instructions"]}, *_as_list(asked)]
    elif isinstance(listed, str | list) and any(isinstance(item, str) for item in _as_list(listed)):
        # The last prompt without its history, or messages in a print that cannot be read.
        step.partial = asked != "__REDACTED__"
    if parts := record(step.original.get("model_request_parameters")).get("instruction_parts"):  # Pydantic AI's
        system = "\n\n".join(str(record(part).get("content", "")) for part in _as_list(parts))
        step.original.setdefault("gen_ai.system_instructions", system)


def _restore_response(step: VendorStep) -> None:
    match answer := parsed(step.output):
        case list() if messages := _numbered_messages(answer):
            step.original = dict(_flattened("llm.output_messages", messages)) | step.original
        case {"content": [{"name": _, "arguments": _}, *_] as calls}:  # AutoGen's
            step.output = answer | {"role": "assistant", "content": answer.get("thought"), "tool_calls": calls}
        case {"content": str(), "finish_reason": _}:
            step.output = {"role": "assistant"} | answer
        case str() if answer.startswith("assistant: "):  # as LlamaIndex prints it, without its tool calls
            step.output = answer.removeprefix("assistant: ") or None
        case str() if answer.startswith('"') and isinstance(quoted := parsed(f"[{answer}]"), list):
            step.output = quoted[0] if len(quoted) == 1 else answer


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _numbered_messages(listed: Any) -> list[dict[str, Any] | None]:
    """Messages in OpenInference's own shape, if all of them are printed, or were nested by Langfuse."""
    if not (isinstance(listed, list) and any(listed)):
        return []
    if all(item is None or (isinstance(item, dict) and item.keys() == {"message"}) for item in listed):
        return listed
    found = list(map(printed.message, listed))
    return [{"message": message} for message in found] if all(found) else []


def _flattened(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and not key.endswith((".arguments", ".content")):
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{key}.{name}", member)
    else:
        yield key, value


def _restore_ai_sdk(step: VendorStep) -> None:
    answer = parsed(step.output)
    if step.kind == "TOOL":
        _move(step, "ai.toolCall.args", "ai.toolCall.result")
        return
    if isinstance(answer, dict) and answer.keys() == {"role", "content", "tool_calls"}:
        step.output = answer["content"]
        step.original.setdefault("ai.response.toolCalls", answer["tool_calls"])
    elif isinstance(answer, list) and answer and all("toolName" in record(call) for call in answer):
        step.output = None
        step.original.setdefault("ai.response.toolCalls", answer)
    elif isinstance(answer, list) and answer and all("role" in record(message) for message in answer):
        return  # already messages: GenAI's, or Braintrust's
    _move(step, "ai.prompt.messages" if step.kind == "LLM" else "ai.prompt", "ai.response.text")


def _restore_gen_ai(step: VendorStep, asked: Any) -> list[Event]:
    choice = record(step.output)
    if _are_events(asked, choice, step.kind):
        step.input = step.output = None
        events = [Event(f"gen_ai.{message['role']}.message", attributes=flat(message)) for message in asked]
        return [*events, Event("gen_ai.choice", attributes=flat(choice))] if choice else events
    if step.kind == "TOOL":
        step.input = _in_only_part(step.input, "tool_call", "arguments")
        step.output = _in_only_part(step.output, "tool_call_response", "response")
    elif step.original["gen_ai.operation.name"] == "invoke_agent" and isinstance(parsed(step.output), list | None):
        _move(step, "gen_ai.input.messages", "gen_ai.output.messages")
    return []


def _are_events(asked: Any, choice: dict[str, Any], kind: str) -> bool:
    """Whether these are the attributes of message events. A call that failed has no choice to tell them by."""
    if not (isinstance(asked, list) and asked):
        return False
    if not all(isinstance(item, dict) and item.get("role") in _EVENT_ROLES for item in asked):
        return False
    if all(_EVENT_BODY in item for item in asked):
        return True
    if not all("content" in item for item in asked):
        return False
    if choice:
        return "message" in choice and "role" not in choice
    contents = [item["content"] for item in asked]
    return kind == "TOOL" or any(isinstance(content, str) and content.startswith("[{") for content in contents)


def _in_only_part(content: Any, kind: str, field: str) -> Any:
    """A tool's arguments or result, if they are wrapped as one message of one part."""
    match parsed(content):
        case [{"role": _, "parts": [{"type": stated} as part]}] if stated == kind and field in part:
            return part[field]
    return content
