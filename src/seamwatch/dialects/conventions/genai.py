"""OpenTelemetry's GenAI conventions, with content in attributes, span events or log records."""

from typing import Any, ClassVar

from seamwatch.dialects import finish_reasons, requests
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import all_words, last_words, read_history, read_system, set_inputs, set_outputs
from seamwatch.dialects.results import set_result
from seamwatch.dialects.transcript import ROLES, Transcript
from seamwatch.dialects.tree import GUESS, HANDOFF, MEMBER, MODEL, STATED, TOOL, Node
from seamwatch.model.long_text import encoded_if_long
from seamwatch.model.observation import Failure, ModelCall, ToolCall, Visit

_ROLES = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "call_llm"), MODEL),
    **dict.fromkeys(("agent_handoff", "handoff"), HANDOFF),
    "execute_tool": TOOL,
}
_TARGETS = ("gen_ai.handoff.to_agent", "gen_ai.agent.handoff.target.name", "gen_ai.transfer.target.name")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": ROLES[role] for role in ("system", "user", "assistant", "tool")}


class GenAI(Dialect):
    name = "OpenTelemetry GenAI"
    keys = ("gen_ai.operation.name", "gen_ai.request.model", "gen_ai.agent.name", "gen_ai.tool.name", *_TARGETS)
    session_keys: ClassVar = {"gen_ai.conversation.id": 3, "gen_ai.session.id": 3, "langfuse.session.id": 2}
    switches: ClassVar = {
        Gap.CONTENT: "set `OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental` and "
        "`OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only`, "
        "or export log records too if it writes messages there",
        Gap.AGENT_NAMES: "set `gen_ai.agent.name` on an `invoke_agent` span around each agent's work",
    }

    def classify(self, node: Node) -> None:
        attributes, title = node.attributes, node.span.name
        operation = node.word("gen_ai.operation.name") or _implied_operation(node)
        node.role = _ROLES.get(operation)
        if not attributes.keys().isdisjoint(_TARGETS) and attributes.get("gen_ai.transfer.mode") != "return_to_caller":
            node.target = next(filter(None, map(node.word, _TARGETS)), "")
        name = node.word("gen_ai.agent.name")
        if operation == "invoke_agent":
            # The Collector's normaliser gives this operation to plain chain steps too, and leaves their span names.
            titled = title.startswith("invoke_agent ")
            if not name and titled and title[13:] != attributes.get("gen_ai.request.model"):
                name = title[13:]
            stated = titled or "gen_ai.input.messages" in attributes or "gen_ai.output.messages" in attributes
            node.name_agent(name, STATED if stated else GUESS)
        elif node.role is MODEL or node.role is TOOL:
            node.name_agent(name, MEMBER)

    def read_model(self, node: Node, call: ModelCall) -> None:
        call.request_model = node.word("gen_ai.request.model")
        call.response_model = node.word("gen_ai.response.model")
        call.response_id = node.word("gen_ai.response.id")
        call.input_tokens = node.count("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
        call.output_tokens = node.count("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
        if not node.span.dropped_attributes:
            call.parameters = requests.settings(node.attributes, "gen_ai.request.")
        call.tools = requests.tool_definitions(_find(node, "gen_ai.tool.definitions"))
        system = _find(node, "gen_ai.system_instructions")
        set_inputs(node, call, _inputs(node))
        if system is not None:
            call.system = read_system(node, system)
        set_outputs(node, call, _outputs(node))
        finish_reasons.note(call, _find(node, "gen_ai.response.finish_reasons") or _find(node, "finish_reason"))
        finish_reasons.note_in_response(call, _find(node, "gen_ai.output.messages") or _find(node, "gen_ai.completion"))

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.tool = node.word("gen_ai.tool.name")
        call.call_id = node.word("gen_ai.tool.call.id")
        call.arguments = node.text(_find(node, "gen_ai.tool.call.arguments"))
        set_result(node, call, _find(node, "gen_ai.tool.call.result"))
        for event in node.events:
            if event.name == "gen_ai.tool.message" and call.arguments is None:
                call.arguments = node.text(event.attributes.get("content"))
            elif event.name == "gen_ai.choice" and call.result is None:
                set_result(node, call, event.attributes.get("message"))
        if node.attributes.get("gen_ai.tool.status") == "error":
            call.failure = call.failure or Failure("error", call.result or "")

    def read_input(self, node: Node) -> str | None:
        return all_words(_inputs(node).recorded)

    def read_output(self, node: Node, visit: Visit) -> None:
        if visit.output is None:
            visit.output = last_words(_outputs(node).recorded)


def _implied_operation(node: Node) -> str:
    """Guess `gen_ai.operation.name`. Older instrumentors leave it out, and an SDK's attribute limit drops it first."""
    attributes, (word, _, _) = node.attributes, node.span.name.partition(" ")
    if word in _ROLES or word in ("invoke_agent", "create_agent", "embeddings"):
        return word
    if "gen_ai.tool.name" in attributes:
        return "execute_tool"
    if not attributes.keys().isdisjoint(_TARGETS):
        return "handoff"
    if "gen_ai.request.model" in attributes:
        return "" if "embed" in f"{node.span.name} {attributes['gen_ai.request.model']}".lower() else "chat"
    return "invoke_agent" if "gen_ai.agent.name" in attributes else ""


def _find(node: Node, key: str) -> Any:
    """The value of `key` among the span's attributes, or else among those of its events."""
    if key in node.attributes:
        return node.attributes[key]
    for event in node.events:
        if key in event.attributes:
            return event.attributes[key]
    return None


def _inputs(node: Node) -> Transcript:
    messages = encoded_if_long(node.attributes, "gen_ai.input.messages") or _find(node, "gen_ai.input.messages")
    if (messages := messages or _find(node, "gen_ai.prompt")) is not None:
        return read_history(node, messages)
    transcript = Transcript()
    for event in node.events:
        if role := _MESSAGE_EVENTS.get(event.name):
            given = event.attributes.get("content")
            if role == "system" and isinstance(given, str) and node.is_cut(given):
                node.cut = True
            else:
                transcript.add(event.attributes | {"role": role, "content": _content(node, given)}, role)
    return transcript


def _outputs(node: Node) -> Transcript:
    if (messages := _find(node, "gen_ai.output.messages") or _find(node, "gen_ai.completion")) is not None:
        return Transcript(node.data(messages), "assistant")
    choice = next((event.attributes for event in node.events if event.name == "gen_ai.choice"), {})
    message = choice.get("message")
    if isinstance(message, dict):
        return Transcript(message | {"role": "assistant"}, "assistant")
    return Transcript(_content(node, message), "assistant")


def _content(node: Node, given: object) -> object:
    """An event's content, parsed if it is a JSON list of parts. Other JSON is the message's own text."""
    if not isinstance(given, str):
        return given
    return node.data(given) if given.startswith("[{") else node.text(given) or given
