"""OpenInference, which flattens each message into numbered attributes."""

import re
from collections.abc import Callable, Container
from itertools import count, starmap, takewhile
from typing import ClassVar, NamedTuple

from seamwatch.dialects import finish_reasons, requests, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.memo import memo
from seamwatch.dialects.messages import all_words, last_words, set_inputs, set_outputs
from seamwatch.dialects.results import set_result
from seamwatch.dialects.transcript import ROLES, THOUGHTS, Transcript
from seamwatch.dialects.tree import GUESS, HANDOFF, MEMBER, MODEL, STATED, TOOL, Node
from seamwatch.model.observation import ModelCall, ToolCall, Visit

KIND = "openinference.span.kind"
_ROLES = {"LLM": MODEL, "TOOL": TOOL}
_CALL_NAME = "tool_calls.{}.tool_call.function.name"
_METHOD = re.compile(r"\.(a?run|a?execute|a?invoke|kickoff)(_\w+)?$")
_COUNTER = re.compile(r"(\.\w+)-\d+$")
# Each starts with its literal, which a search skips to quickly, and only then looks back for the quote.
_RESPONSE_IDS = [
    re.compile(rf"""{prefix}(?<=["']{prefix}){rest}(?=["'])""")
    for prefix, rest in (("chatcmpl-", r"[\w-]+"), ("resp_", r"\w+"))
]
_RESPONSE_MODEL = re.compile(r'"model": ?"([^"\\]+)"')


class _MessageKeys(NamedTuple):
    """The attribute keys that hold one message."""

    number: str
    fields: dict[str, str]
    """The attribute key, by the field's name within the message."""
    texts: list[str]
    kinds: list[tuple[str, str]]
    """For each part, the keys of its type and its text."""
    calls: list[tuple[str, str, str]]
    """For each tool call, the keys of its name, id and arguments."""
    results: list[str]


class _Keys(NamedTuple):
    """A model span's attribute keys, grouped by the message or tool definition that they hold."""

    inputs: list[_MessageKeys]
    outputs: list[_MessageKeys]
    tools: list[str]


class _Request(NamedTuple):
    """What `llm.invocation_parameters` says of a model request."""

    settings: dict[str, str]
    model: str
    is_echo: bool
    """The attribute holds the response, rather than the request."""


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
        """Set the role from the span kind, overruling a GenAI operation that the Collector may have derived from it."""
        kind = node.word(KIND).upper()
        if not kind:
            if node.role is None and not node.claim and any(key.startswith("llm.output_m") for key in node.attributes):
                node.role = MODEL
            return
        if node.role is not HANDOFF:
            node.role = _ROLES.get(kind)
        name = node.word("agent.name", "gen_ai.agent.name")
        if kind != "AGENT":
            node.name_agent(name if node.role else "", MEMBER)
        elif name:
            node.name_agent(name, STATED)
        else:
            node.name_agent(node.word("graph.node.name") or _name_in_title(node), GUESS)

    def read_model(self, node: Node, call: ModelCall) -> None:
        attributes, dropped = node.attributes, node.span.dropped_attributes > 0
        keys = _keys(tuple(attributes))
        if call.inputs is None:
            _read_inputs(node, call, keys)
        if call.outputs is None:
            set_outputs(node, call, _messages(node, keys.outputs, "assistant"))
        if call.outputs is None:
            set_outputs(node, call, Transcript(node.data(attributes.get("output.value")), "assistant"))
        finish_reasons.note(call, attributes.get("llm.finish_reason") or attributes.get("stop_reason"))
        finish_reasons.note_in_response(call, attributes.get("output.value"))
        if call.tools is None and not dropped:
            schemas = [attributes[key] for key in keys.tools]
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
            set_result(node, call, node.attributes.get("output.value"))

    def read_input(self, node: Node) -> str | None:
        return all_words(Transcript(node.data(node.attributes.get("input.value"))).recorded)

    def read_output(self, node: Node, visit: Visit) -> None:
        if visit.output is None:
            visit.output = last_words(Transcript(node.data(node.attributes.get("output.value")), "assistant").recorded)


def _name_in_title(node: Node) -> str:
    """The agent in a span name of the form `<agent>.<method>`. `graph.node.id` helps only when it is no hash."""
    title, node_id = node.span.name.removeprefix("invoke_agent "), node.word("graph.node.id")
    if node_id and title.startswith(node_id + "."):
        return node_id
    if node.outer_agent and title.startswith(node.outer_agent + "."):  # one of its phases
        return node.outer_agent
    return _COUNTER.sub(r"\1", _METHOD.sub("", title))


def _read_inputs(node: Node, call: ModelCall, keys: _Keys) -> None:
    """Read the input messages, from the raw request if the SDK's limit of 128 attributes has dropped some."""
    transcript = _messages(node, keys.inputs, "user")
    if transcript.recorded is None or node.span.dropped_attributes:
        raw = Transcript(node.data(node.attributes.get("input.value") or node.attributes.get("llm.prompts")))
        if len(raw.messages) > len(transcript.messages):
            raw.system = raw.system or transcript.system
            transcript = raw
    set_inputs(node, call, transcript)


def _read_request(node: Node, call: ModelCall) -> None:
    """Read the parameters, models and response id.

    `llm.model_name` is the model that answered if the request names one itself, and otherwise the one asked for.
    """
    stated, response = node.attributes.get("llm.invocation_parameters"), node.word("output.value")
    request = _stated_request(stated) if isinstance(stated, str) else _request(stated)
    if request or stated == "{}":
        call.parameters = (request.settings if request else {}) | (call.parameters or {})
    named, asked = node.word("llm.model_name"), request.model if request else ""
    if request and request.is_echo:
        asked, answered = "", named
    elif asked and asked != named:
        answered = named
    elif not request and (node.span.dropped_attributes or node.is_at_limit(str(stated or ""))):
        answered = ""  # without the request, there is no telling which it is
    else:
        asked, answered = named, found[1] if (found := _RESPONSE_MODEL.search(response)) else ""
    call.request_model = call.request_model or node.word("llm.request.model_name") or asked
    call.response_model = call.response_model or node.word("llm.response.model_name") or answered
    if not call.response_id:
        ids = [(found.start(), found[0]) for pattern in _RESPONSE_IDS if (found := pattern.search(response))]
        call.response_id = min(ids)[1] if ids else ""


def _request(stated: object) -> _Request | None:
    if not (given := values.record(stated)):
        return None
    model = str(given.get("model") or given.get("model_name") or "")
    return _Request(requests.settings(given), model, "created_at" in given)


_stated_request: Callable[[str], _Request | None] = memo(_request)


def _messages(node: Node, messages: list[_MessageKeys], default: str) -> Transcript:
    transcript = Transcript()
    for keys in messages:
        _add(node, transcript, keys, default)
    if "" in transcript.system or (node.span.dropped_attributes and not (messages and messages[0].number == "0")):
        transcript.system.clear()
    return transcript


def _add(node: Node, transcript: Transcript, keys: _MessageKeys, default: str) -> None:
    attributes = node.attributes
    fields = {name: attributes[key] for name, key in keys.fields.items()}
    role = ROLES.get(str(fields.get("role")), default)
    thoughts = [text for kind, text in keys.kinds if str(attributes.get(kind)) in THOUGHTS]
    for key in keys.texts:
        text = node.text(given := attributes[key])
        if key in thoughts:
            transcript.think(text)
        elif role == "system" and (text is None or (node.cut and node.is_cut(str(given)))):
            transcript.hidden = True
            transcript.system.append("")  # marks the system prompt as incomplete, so that `_messages` discards it
        elif role == "tool":
            transcript.result(fields.get("name"), fields.get("tool_call_id"), text)
        else:
            transcript.blank |= text == ""
            transcript.say(text, role, str(fields.get("name", "")))
    for name, call_id, arguments in keys.calls:
        transcript.call(attributes[name], attributes.get(call_id), node.text(attributes.get(arguments, "{}")))
    if function := fields.get("function_call_name"):
        transcript.call(function, "", node.text(fields.get("function_call_arguments_json", "{}")))
    elif keys.results:
        for result in (values.record(attributes[key]) for key in keys.results):
            transcript.result(result.get("name"), result.get("call_id"), result.get("content"))
    elif not keys.texts and not keys.calls and role != "assistant":
        transcript.hidden = True


@memo
def _keys(keys: tuple[str, ...]) -> _Keys:
    """Group a span's attribute keys, once for all the spans that have the same ones."""
    inputs, outputs = (values.numbered(keys, f"llm.{side}_messages.", "message.") for side in ("input", "output"))
    return _Keys(
        [*starmap(_message_keys, inputs.items())],
        [*starmap(_message_keys, outputs.items())],
        _series(set(keys), "llm.tools.{}.tool.json_schema"),
    )


def _message_keys(number: str, fields: dict[str, str]) -> _MessageKeys:
    parts = [name for name in fields if name.endswith(".message_content.text")]  # images may be between them
    texts = ["content"] if "content" in fields else sorted(parts, key=lambda name: (len(name), name))
    calls = [fields[name].removesuffix("function.name") for name in _series(fields, _CALL_NAME)]
    return _MessageKeys(
        number,
        {name: key for name, key in fields.items() if "." not in name},
        [fields[name] for name in texts],
        [(fields[name].removesuffix("text") + "type", fields[name]) for name in parts],
        [(call + "function.name", call + "id", call + "function.arguments") for call in calls],
        [fields[name] for name in _series(fields, "function.{}")],
    )


def _series(keys: Container[str], pattern: str) -> list[str]:
    return list(takewhile(keys.__contains__, map(pattern.format, count())))
