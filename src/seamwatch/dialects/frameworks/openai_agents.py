"""The OpenAI Agents SDK, through OpenInference or OpenTelemetry's own instrumentor."""

import re
from typing import ClassVar

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.tree import GUESS, HANDOFF, TOOL, UNCLAIMED, Node
from seamwatch.model.observation import Message, ModelCall

_PLACEHOLDER = "OpenAI Agent"
_PRINTED_CALL = re.compile(
    r"""ResponseFunctionToolCall\(arguments=('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"), call_id='([^']*)', name='([^']*)'"""
)
_USE_OPENINFERENCE = "use `openinference-instrumentation-openai-agents`, which records whole requests"


class OpenAIAgents(Dialect):
    name = "OpenAI Agents"
    scopes = ("openinference.instrumentation.openai_agents", "opentelemetry.instrumentation.openai_agents")
    step_limits = ("MaxTurnsExceeded", "Max turns exceeded")
    switches: ClassVar = {
        Gap.WHOLE_CONTENT: _USE_OPENINFERENCE + ", and set `OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=4096`",
        Gap.SYSTEM_PROMPT: _USE_OPENINFERENCE,
        Gap.RESPONSE_MODEL: "use the Responses API; on Chat Completions the SDK does not pass it on",
    }

    def classify(self, node: Node) -> None:
        title = node.span.name
        if node.role is TOOL and title.startswith("handoff") and "tool.name" not in node.attributes:
            node.role, node.target = HANDOFF, title.partition(" to ")[2]
        is_workflow = node.claim is GUESS and node.parent is None and "graph.node.id" not in node.attributes
        if node.agent == _PLACEHOLDER or is_workflow:
            node.name_agent("", UNCLAIMED)

    def read_model(self, node: Node, call: ModelCall) -> None:
        if node.attributes.get("gen_ai.agent.name") == _PLACEHOLDER and call.response_id.startswith("resp_"):
            # On the Responses API this instrumentor leaves out tool calls and results, and never saw the request.
            call.partial, call.request_model = True, ""
            call.inputs = call.inputs and [_parsed(message) for message in call.inputs]
            call.outputs = call.outputs and [_parsed(message) for message in call.outputs]


def _parsed(message: Message) -> Message:
    """The message with any printed SDK object in its text parsed back into a tool call or plain text."""
    if printed := _PRINTED_CALL.match(message.text):
        return Message("assistant", _encodable(str(values.literal(printed[1]) or "")), "call", printed[3], printed[2])
    if message.role == "assistant" and "'output_text'" in message.text:
        part = values.literal(message.text)
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            return Message("assistant", _encodable(part["text"]))
    return message


def _encodable(text: str) -> str:
    """Replace any half of a surrogate pair, which a repr can spell but which cannot be stored."""
    return text.encode(errors="replace").decode()
