"""smolagents with OpenInference: its wrapped arguments, its prompt frames and its `final_answer` tool."""

import re
from typing import ClassVar

from seamwatch.dialects import finish_reasons, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.tree import GUESS, MEMBER, STATED, Node
from seamwatch.model.observation import Message, ModelCall, ToolCall, Visit

_TASK = re.compile(r"(?:New task:\n)?(?:You're a helpful agent named .{0,300}?\n---\nTask:\n)?", re.DOTALL)
_NAMED = re.compile(r"(?:New task:\n)?You're a helpful agent named '([^']+)'")
_TASK_END = "\n---\nYou're helping your manager"
_OBSERVATION = re.compile(
    r"(?:Call id: (\S+)\n)?(?:Observation:\n)?(?:Here is the final answer from your managed agent '([^']*)':\n)?"
)
_RESPONSE_MODEL = re.compile(r"\bmodel='([^']+)'")
_FINISH_REASON = re.compile(r"\bChoice\(finish_reason='(\w+)'")


class Smolagents(Dialect):
    name = "smolagents"
    keys = ("smolagents.max_steps",)
    scopes = ("openinference.instrumentation.smolagents",)
    step_limits = ("AgentMaxStepsError",)
    switches: ClassVar = {Gap.AGENT_NAMES: "pass `name=` to each agent"}

    def classify(self, node: Node) -> None:
        if node.claim is GUESS:
            node.claim = STATED
        # An agent that raises never exports its span, but its task still names it.
        if named := _NAMED.match(node.word("llm.input_messages.1.message.contents.0.message_content.text")):
            node.name_agent(named[1], MEMBER)

    def read_model(self, node: Node, call: ModelCall) -> None:
        call.inputs = call.inputs and [_unframed(message) for message in call.inputs]
        if answered := _RESPONSE_MODEL.search(node.word("output.value")):
            call.response_model = answered[1]
        finish_reasons.note(call, _FINISH_REASON.findall(node.word("output.value")))

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.control = call.tool == "final_answer"
        if "sanitize_inputs_outputs" in (given := values.record(call.arguments)):
            call.arguments = values.text(given.get("kwargs") or given.get("args") or {})

    def read_input(self, node: Node) -> str | None:
        """The task in `input.value`. `smolagents.task` is no use: it holds the previous run's task."""
        task = values.record(node.attributes.get("input.value")).get("task")
        return _task(task) if isinstance(task, str) else None

    def read_output(self, node: Node, visit: Visit) -> None:
        if (answer := node.text(node.attributes.get("output.value"))) is not None:
            visit.output = answer


def _task(text: str) -> str:
    return _TASK.sub("", text, count=1).partition(_TASK_END)[0]


def _unframed(message: Message) -> Message:
    if message.role == "user":
        return Message("user", _task(message.text))
    if message.role == "tool" and (frame := _OBSERVATION.match(message.text)):
        return Message("tool", message.text[frame.end() :], "result", frame[2] or "", frame[1] or "")
    return message
