"""Semantic Kernel for .NET: operation names of its own, and each message as JSON in an event."""

from collections import deque
from typing import ClassVar

from seamwatch.dialects import finish_reasons, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import set_inputs, set_outputs
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import MODEL, Node
from seamwatch.model.observation import ModelCall

_CONTENT = "gen_ai.event.content"
_SENSITIVE = "set `SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE=true`"


class SemanticKernel(Dialect):
    name = "Semantic Kernel"
    scopes = ("Microsoft.SemanticKernel",)
    switches: ClassVar = {
        Gap.CONTENT: _SENSITIVE,
        Gap.MODEL_CALLS: _SENSITIVE + ", and add the source `Microsoft.SemanticKernel*`",
        Gap.AGENT_NAMES: "set `Name` on each agent",
    }

    def classify(self, node: Node) -> None:
        if node.attributes.get("gen_ai.operation.name") in ("chat.completions", "text.completions"):
            node.role = MODEL

    def read_model(self, node: Node, call: ModelCall) -> None:
        events = [event for event in node.events if _CONTENT in event.attributes]
        if not events:
            return
        inputs, unanswered = Transcript(), deque[object]()
        for event in events:
            raw = event.attributes[_CONTENT]
            if event.name == "gen_ai.choice":
                if call.outputs is None:
                    set_outputs(node, call, Transcript(values.record(node.data(raw)).get("message"), "assistant"))
                    finish_reasons.note_in_response(call, raw)
            elif event.name == "gen_ai.system.message" and node.is_cut(str(raw)):
                node.cut = True
            else:
                inputs.add(_with_call_id(node.data(raw), unanswered), "user")
        set_inputs(node, call, inputs)


def _with_call_id(message: object, unanswered: deque[object]) -> object:
    """A result does not name its call. Results follow their calls, in the same order."""
    if not isinstance(message, dict):
        return message
    if calls := values.items(message.get("tool_calls")):
        unanswered.clear()
        unanswered.extend(values.record(call).get("id") for call in calls)
    elif message.get("role") == "tool" and unanswered:
        return {"tool_call_id": unanswered.popleft()} | message
    return message
