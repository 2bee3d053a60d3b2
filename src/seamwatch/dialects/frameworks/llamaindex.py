"""LlamaIndex with OpenInference marks no agents. Each step of its agent loop prints whose turn it is."""

import re
from bisect import bisect_left
from typing import ClassVar

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.results import set_result
from seamwatch.dialects.tree import MODEL, STATED, Node
from seamwatch.model.observation import Failure, ToolCall, Visit

_NAME = re.compile(r"""current_agent_name(?:=|": ?)\\?['"]([^'"\\]+)""")
_HANDOFF = re.compile(r"ToolCall\(tool_name='handoff', tool_kwargs=(?:(?!ToolCall\().)*?'to_agent': '([^']+)'")
_LOOKBACK = 32


class LlamaIndex(Dialect):
    name = "LlamaIndex"
    scopes = ("openinference.instrumentation.llama_index",)
    step_limits = ("WorkflowRuntimeError: Max iterations of", "Reached max iterations")
    switches: ClassVar = {
        Gap.AGENT_NAMES: "pass `name=` to each agent and leave inputs visible: the name is recorded nowhere else",
    }

    def classify(self, node: Node) -> None:
        method = node.span.name.rpartition(".")[2]
        if node.role is MODEL and method.startswith("_prepare"):  # it only builds the request
            node.role = None
        elif method in ("run_agent_step", "call_tool") and not node.role:
            node.name_agent(_speaker(node), STATED)
            node.piece = True

    def read_output(self, node: Node, visit: Visit) -> None:
        """Discard an output that was taken from a step's own span, which is only a shortened repr of an event."""
        if node.piece and visit.output == node.attributes.get("output.value"):
            visit.output = None

    def read_tool(self, node: Node, call: ToolCall) -> None:
        if (given := values.record(call.arguments)) and given.keys() <= {"args", "kwargs"}:
            arguments = values.record(given.get("kwargs"))
            call.arguments = values.text({key: value for key, value in arguments.items() if key != "ctx"} or given)
        if call.result and call.result.startswith(('{"blocks"', '{"content"')):
            output = values.record(node.data(node.attributes.get("output.value")))
            set_result(node, call, output.get("raw_output", output.get("blocks", output.get("content"))))
            if output.get("is_error"):
                call.failure = call.failure or Failure("error", call.result or "")


def _speaker(node: Node) -> str:
    """The agent of a step: named at the end of its input or output, or else taken from the steps before it."""
    siblings = node.parent.children if node.parent else []
    index = bisect_left(siblings, node.span.start, key=lambda sibling: sibling.span.start)
    for step in (node, *reversed(siblings[max(index - _LOOKBACK, 0) : index])):
        if step is not node and step.claim is STATED:
            handed = _HANDOFF.search(step.word("input.value")) if node.span.name.endswith("step") else None
            return handed[1] if handed else step.agent
        if names := _NAME.findall(step.word("input.value")[-300:] + step.word("output.value")[-300:]):
            return str(names[-1])
    return ""
