"""Mastra follows GenAI, but its model calls hold a preview of the request, and their step holds the response."""

import re
from typing import ClassVar

from msgspec.structs import replace

from seamwatch.dialects import cut_marks, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import set_outputs
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import Node
from seamwatch.model.observation import Message, ModelCall, ToolCall, Visit

_TYPE = "mastra.span.type"
_CALL = re.compile(r" ?\[(?:tool: [^\]\n]{1,200}|reasoning)\]")
_RESULT = re.compile(r"\[tool-result: ([^\]\n]{1,200})\]")


class Mastra(Dialect):
    name = "Mastra"
    keys = (_TYPE,)
    switches: ClassVar = {
        Gap.CONTENT: "leave `hideInput` and `hideOutput` out of `tracingOptions`",
        Gap.WHOLE_CONTENT: "raise the limits in `serializationOptions`; it records no tool results of earlier turns",
        Gap.SESSION: "pass `memory: {thread, resource}` to `generate` or `stream`",
    }

    def read_model(self, node: Node, call: ModelCall) -> None:
        if cut_marks.is_marked(node.word("gen_ai.input.messages")):
            call.system = None if cut_marks.is_marked(call.system) else call.system
            call.inputs = call.inputs and [replace(m, text=cut_marks.unmarked(node, m.text)) for m in call.inputs]
        if call.outputs is None and node.parent and not call.failure:
            step = values.record(node.data(cut_marks.unmarked(node, node.parent.word("mastra.model_step.output"))))
            reply = {"role": "assistant", "content": step.get("text"), "tool_calls": step.get("toolCalls")}
            set_outputs(node, call, Transcript(reply if step else None))

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.arguments = call.arguments and cut_marks.unmarked(node, call.arguments)
        call.result = call.result and cut_marks.unmarked(node, call.result)
        if "subAgentThreadId" in (call.result or "") and "text" in (answer := values.record(call.result)):
            call.result = values.text(answer["text"])

    def relate(self, nodes: list[Node]) -> None:
        for node in nodes:
            if node.attributes.get(_TYPE) == "model_generation":
                _restore_results(node.children)

    def read_output(self, node: Node, visit: Visit) -> None:
        if visit.output is None:
            output = cut_marks.unmarked(node, node.word("mastra.agent_run.output"))
            visit.output = node.text(values.record(output).get("text"))


def _restore_results(steps: list[Node]) -> None:
    """Put the results of each step's tools in the place of their stand-ins in the next step's request."""
    previews: list[Message] = []
    restored: list[Message] = []
    ran: dict[str, list[ToolCall]] = {}
    is_whole = True
    for step in steps:
        calls = [child.call for child in step.children if child.call]
        for call in calls:
            if isinstance(call, ModelCall) and (inputs := call.inputs) is not None:
                if inputs[: len(previews)] != previews:
                    previews, restored, is_whole = [], [], True
                news = [each for message in inputs[len(previews) :] for each in _restored(message, ran)]
                is_whole &= None not in news
                previews, restored = inputs, [*restored, *filter(None, news)]
                call.inputs, call.partial, ran = restored, call.partial or not is_whole, {}
        for call in calls:
            if isinstance(call, ToolCall):
                ran.setdefault(call.tool, []).append(call)


def _restored(message: Message, ran: dict[str, list[ToolCall]]) -> list[Message | None]:
    """None stands for content that is lost."""
    if message.role == "assistant" and message.kind == "text":
        return [Message("assistant", text)] if (text := _CALL.sub("", message.text)) else []
    if message.role != "tool" or not (tools := _RESULT.findall(message.text)):
        return [message]
    found: list[Message | None] = [Message("tool", rest, "result")] if (rest := _RESULT.sub("", message.text)) else []
    for tool in tools:
        call = ran[tool].pop(0) if ran.get(tool) else None
        if call and call.result is not None:
            found.append(Message("tool", call.result, "result", tool, call.call_id))
        if not call or call.result is None or call.partial:
            found.append(None)
    return found
