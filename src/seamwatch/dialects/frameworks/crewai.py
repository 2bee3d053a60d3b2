"""CrewAI with OpenInference: one agent span for each task, named after the task."""

import re
from typing import ClassVar

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.results import flagged_failure
from seamwatch.dialects.tree import MEMBER, STATED, TOOL, Node
from seamwatch.model.observation import ToolCall, Visit

# Depending on the release, these are in JSON, in a repr, or in JSON within JSON.
_ROLE = re.compile(r"""\brole\\?["']?(?:=|: ?)\\?["']([^"'\\]+)""")
_COWORKER = re.compile(r"""\bcoworker\\?["']: ?\\?["']([^"'\\]+)""")
_NO_SUCH_COWORKER = "Error executing tool. coworker mentioned not found"


class CrewAI(Dialect):
    name = "CrewAI"
    keys = ("crew_key", "task_key")
    scopes = ("openinference.instrumentation.crewai",)
    switches: ClassVar = {
        Gap.MODEL_CALLS: "add the instrumentor of the model client, such as `openinference-instrumentation-openai`",
    }

    def classify(self, node: Node) -> None:
        if node.claim > MEMBER:
            role = node.word("graph.node.id", "agent.role") or _quoted(_ROLE, node)
            node.name_agent(role or node.agent.partition(".")[0], STATED)
        elif node.role is TOOL and "coworker" in node.word("tool.name"):
            node.callee = values.agent_name(_quoted(_COWORKER, node))

    def read_tool(self, node: Node, call: ToolCall) -> None:
        if node.callee and call.failure is None and _NO_SUCH_COWORKER in (call.result or "")[:80]:
            call.failure = flagged_failure(call.result)

    def read_input(self, node: Node) -> str | None:
        """A coworker's request, or else the earlier tasks' outputs, which are only a part of the input."""
        if node.callee:
            request = _request(node)
            return "\n".join(str(request[key]) for key in ("task", "question", "context") if key in request) or None
        if task := _task(node):
            node.cut = True
            return values.text(task.get("context")) or ""
        return None

    def read_output(self, node: Node, visit: Visit) -> None:
        output = node.attributes.get("output.value")
        if isinstance(raw := values.record(output).get("raw"), str):
            visit.output = raw


def _quoted(pattern: re.Pattern[str], node: Node) -> str:
    return found[1] if (found := pattern.search(node.word("input.value"))) else ""


def _task(node: Node) -> dict[str, object]:
    given = values.record(node.attributes.get("input.value"))
    return given if "agent" in given else {}


def _request(node: Node) -> dict[str, object]:
    """The arguments of a manager's call to a coworker."""
    given = values.record(node.attributes.get("input.value"))
    return values.record(given.get("kwargs")) or given
