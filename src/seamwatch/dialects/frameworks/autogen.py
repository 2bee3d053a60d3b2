"""AutoGen records no content on its agent and tool spans. The messages on its bus have it."""

from bisect import bisect_right
from operator import itemgetter
from typing import Any, ClassVar

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.tree import Node
from seamwatch.model.observation import Failure, ModelCall, ToolCall

_MOST_HEARD = 100
"""The most chat messages in a visit's input. Each input repeats the chat, so a long one needs a bound."""
_TIME = itemgetter(0)
_INSTRUMENT_CLIENT = (
    "add `opentelemetry-instrumentation-openai-v2`, with `OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental` "
    "and `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only`"
)


class AutoGen(Dialect):
    name = "AutoGen"
    keys = ("recipient_agent_type",)
    scopes = ("autogen",)
    switches: ClassVar = {
        Gap.MODEL_CALLS: _INSTRUMENT_CLIENT,
        Gap.SYSTEM_PROMPT: _INSTRUMENT_CLIENT,
        Gap.CONTENT: "give the team a `SingleThreadedAgentRuntime(tracer_provider=...)`, or " + _INSTRUMENT_CLIENT,
    }

    def finish(self, nodes: list[Node]) -> None:
        bus = [node for node in nodes if self in node.dialects and isinstance(node.attributes.get("message"), str)]
        sent: dict[str, int] = {}
        for node in sorted(bus, key=lambda node: node.start):
            sent.setdefault(node.attributes["message"], node.start)
        tools = {node.call.call_id: node.call for node in nodes if isinstance(node.call, ToolCall)}
        chat: list[tuple[int, str, str]] = []
        for raw, time in sent.items():
            envelope = values.record(raw)
            _fill_tools(values.record(envelope.get("message")), tools)
            response = values.record(envelope.get("response") or envelope.get("agent_response"))
            # A response's `inner_messages` are delivered too, but no other agent's model is shown them.
            for message in map(values.record, [*values.items(envelope.get("messages")), response.get("chat_message")]):
                if message:
                    chat.append((time, values.agent_name(str(message.get("source"))), _words(message)))
        _fill_visits(nodes, chat)


def _fill_tools(event: dict[str, Any], tools: dict[str, ToolCall]) -> None:
    for entry in map(values.record, values.items(event.get("content"))):
        if not (call := tools.get(str(entry.get("call_id") or entry.get("id")))):
            continue
        if event.get("type") == "ToolCallRequestEvent":
            call.arguments = call.arguments or values.text(entry.get("arguments"))
        elif entry.get("is_error"):
            call.failure = call.failure or Failure("error", str(entry.get("content")))
        else:
            call.result = call.result or values.text(entry.get("content"))


def _words(message: dict[str, Any]) -> str:
    """The text of a chat message. A handoff's content is a stock phrase, so its context is used instead."""
    context = [values.record(entry).get("content") for entry in values.items(message.get("context"))]
    return "\n".join(filter(None, map(values.text, context or [message.get("content")])))


def _fill_visits(nodes: list[Node], chat: list[tuple[int, str, str]]) -> None:
    visits = {node.visit.span_id: node.visit for node in nodes if node.visit and node.agent}
    seen = {node.call.visit for node in nodes if isinstance(node.call, ModelCall) and node.call.inputs is not None}
    said: dict[str, list[tuple[int, str, str]]] = {}
    for message in chat:
        said.setdefault(message[1], []).append(message)
    for visit in visits.values():
        heard = bisect_right(chat, visit.start, key=_TIME)
        if visit.input is None and visit.span_id not in seen and heard:
            visit.input = "\n\n".join(words for _, _, words in chat[max(heard - _MOST_HEARD, 0) : heard])
            visit.partial |= heard > _MOST_HEARD
        own = said.get(visit.agent, [])
        if not visit.output and visit.failure is None and (at := bisect_right(own, visit.start, key=_TIME)) < len(own):
            visit.output = own[at][2]
