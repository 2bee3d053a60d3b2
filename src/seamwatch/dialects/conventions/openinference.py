"""OpenInference, which flattens each message into numbered attributes."""

import re
from typing import Any, ClassVar

from seamwatch.dialects import requests, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import ROLES, Transcript, all_words, last_words, result_text, set_inputs
from seamwatch.dialects.tree import Claim, Node, Role
from seamwatch.model.observation import ModelCall, ToolCall, Visit

KIND = "openinference.span.kind"
_ROLES = {"LLM": Role.MODEL, "TOOL": Role.TOOL}
_METHOD = re.compile(r"\.(a?run|a?execute|a?invoke|kickoff)(_\w+)?$")
_COUNTER = re.compile(r"(\.\w+)-\d+$")
_RESPONSE_ID = re.compile(r"""["'](chatcmpl-[\w-]+|resp_\w+)["']""")
_RESPONSE_MODEL = re.compile(r'"model": ?"([^"\\]+)"')


class OpenInference(Dialect):
    name = "OpenInference"
    keys = (KIND, "llm.model_name")
    scopes = ("openinference.",)
    switches: ClassVar = {
        Gap.CONTENT: "unset the `OPENINFERENCE_HIDE_*` variables and the `hide_*` options of `TraceConfig`",
        Gap.MODEL_CALLS: "instrument the model client too, such as with `openinference-instrumentation-openai`",
        Gap.RESPONSE_MODEL: "instrument the model client too, such as with `openinference-instrumentation-openai`",
        Gap.SESSION: "run the agents inside `with openinference.instrumentation.using_session(id):`",
        Gap.AGENT_NAMES: "set `agent.name` on a span of kind `AGENT` around each agent's work",
    }

    def classify(self, node: Node) -> None:
        """Its own kind outranks a GenAI operation, which the Collector may have derived from it too freely."""
        kind = node.word(KIND).upper()
        if not kind:
            if node.role is None and not node.claim and any(key.startswith("llm.output_m") for key in node.attributes):
                node.role = Role.MODEL
            return
        if node.role is not Role.HANDOFF:
            node.role = _ROLES.get(kind)
        name = node.word("agent.name", "gen_ai.agent.name")
        if kind != "AGENT":
            node.name_agent(name if node.role else "", Claim.MEMBER)
        elif name:
            node.name_agent(name, Claim.STATED)
        else:
            node.name_agent(node.word("graph.node.name") or _name_in_title(node), Claim.GUESS)

    def read_model(self, node: Node, call: ModelCall) -> None:
        attributes, dropped = node.attributes, node.span.dropped_attributes > 0
        if call.inputs is None:
            _read_inputs(node, call)
        if call.outputs is None:
            call.outputs = _messages(node, "llm.output_messages.", "assistant").recorded
        if call.outputs is None:
            call.outputs = Transcript(node.data(attributes.get("output.value")), "assistant").recorded
        if call.tools is None and not dropped:
            schemas = _numbered(attributes, "llm.tools.", ".tool.json_schema")
            call.tools = requests.tool_definitions(schemas or attributes.get("llm.tools"))
        call.input_tokens = call.input_tokens or node.count("llm.token_count.prompt")
        call.output_tokens = call.output_tokens or node.count("llm.token_count.completion")
        _read_request(node, call)

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.tool = call.tool or node.word("tool.name")
        call.call_id = call.call_id or node.word("tool.id", "tool_call.id")
        if call.arguments is None:
            call.arguments = node.text(node.attributes.get("input.value"))
        if call.result is None:
            call.result = node.text(result_text(node.attributes.get("output.value")))

    def read_input(self, node: Node) -> str | None:
        return all_words(Transcript(node.data(node.attributes.get("input.value"))).recorded)

    def read_output(self, node: Node, visit: Visit) -> None:
        if visit.output is None:
            visit.output = last_words(Transcript(node.data(node.attributes.get("output.value")), "assistant").recorded)


def _name_in_title(node: Node) -> str:
    """A span is named `<agent>.<method>`. `graph.node.id` is sometimes the agent, and sometimes a hash."""
    title, node_id = node.span.name.removeprefix("invoke_agent "), node.word("graph.node.id")
    if node_id and title.startswith(node_id + "."):
        return node_id
    outer = next((above.agent for above in node.ancestors() if above.claim > Claim.MEMBER), "")
    if outer and title.startswith(outer + "."):  # one of its phases
        return outer
    return _COUNTER.sub(r"\1", _METHOD.sub("", title))


def _read_inputs(node: Node, call: ModelCall) -> None:
    """The SDK's limit of 128 attributes takes messages from a long history. The raw request may still have them."""
    transcript = _messages(node, "llm.input_messages.", "user")
    if transcript.recorded is None or node.span.dropped_attributes:
        raw = Transcript(node.data(node.attributes.get("input.value") or node.attributes.get("llm.prompts")))
        if len(raw.messages) > len(transcript.messages):
            raw.system = raw.system or transcript.system
            transcript = raw
    set_inputs(node, call, transcript)


def _read_request(node: Node, call: ModelCall) -> None:
    """`llm.model_name` is the model that answered if the request names one itself, and otherwise the one asked for."""
    stated = node.word("llm.invocation_parameters")
    request = values.record(node.attributes.get("llm.invocation_parameters"))
    if request or stated == "{}":
        call.parameters = requests.settings(request) | (call.parameters or {})
    named, asked = node.word("llm.model_name"), str(request.get("model") or request.get("model_name") or "")
    response = node.word("output.value")
    if "created_at" in request:  # an echo of the response, not the request
        asked, answered = "", named
    elif asked and asked != named:
        answered = named
    elif not request and (node.span.dropped_attributes or len(stated) == node.limit > 0):
        answered = ""  # without the request, there is no telling which it is
    else:
        asked, answered = named, found[1] if (found := _RESPONSE_MODEL.search(response)) else ""
    call.request_model = call.request_model or node.word("llm.request.model_name") or asked
    call.response_model = call.response_model or node.word("llm.response.model_name") or answered
    if not call.response_id and (found := _RESPONSE_ID.search(response)):
        call.response_id = found[1]


def _messages(node: Node, prefix: str, default: str) -> Transcript:
    messages: dict[str, dict[str, Any]] = {}
    skip = len(prefix)
    for key, value in node.attributes.items():
        if key.startswith(prefix):
            number, _, field = key[skip:].partition(".")
            messages.setdefault(number, {})[field.removeprefix("message.")] = value
    transcript = Transcript()
    for number in sorted(messages, key=lambda number: (len(number), number)):
        _add(node, transcript, messages[number], default)
    if "" in transcript.system or (node.span.dropped_attributes and "0" not in messages):
        transcript.system.clear()
    return transcript


def _add(node: Node, transcript: Transcript, fields: dict[str, Any], default: str) -> None:
    role = ROLES.get(str(fields.get("role")), default)
    texts = [fields["content"]] if "content" in fields else _parts(fields)
    for given in texts:
        text = node.text(given)
        if role == "system" and (text is None or values.is_cut(str(given), node.limit)):
            transcript.hidden = True
            transcript.system.append("")  # spoils the rest of the system prompt
        elif role == "tool":
            transcript.result(fields.get("name"), fields.get("tool_call_id"), text)
        else:
            transcript.say(text, role, str(fields.get("name", "")))
    index = 0
    while (name := fields.get(f"tool_calls.{index}.tool_call.function.name")) is not None:
        arguments = node.text(fields.get(f"tool_calls.{index}.tool_call.function.arguments", "{}"))
        transcript.call(name, fields.get(f"tool_calls.{index}.tool_call.id"), arguments)
        index += 1
    if name := fields.get("function_call_name"):
        transcript.call(name, "", node.text(fields.get("function_call_arguments_json", "{}")))
    elif results := _numbered(fields, "function.", ""):
        for result in map(values.record, results):
            transcript.result(result.get("name"), result.get("call_id"), result.get("content"))
    elif not texts and not index and role != "assistant":
        transcript.hidden = True


def _parts(fields: dict[str, Any]) -> list[Any]:
    """The texts among a message's parts, which may have images between them."""
    keys = [key for key in fields if key.endswith(".message_content.text")]
    return [fields[key] for key in sorted(keys, key=lambda key: (len(key), key))]


def _numbered(attributes: dict[str, Any], prefix: str, suffix: str) -> list[Any]:
    found: list[Any] = []
    while (value := attributes.get(f"{prefix}{len(found)}{suffix}")) is not None:
        found.append(value)
    return found
