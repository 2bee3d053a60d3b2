"""CrewAI with OpenInference: one agent span for each task, named after the task."""

from typing import ClassVar

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.tree import Claim, Node
from seamwatch.model.observation import Visit


class CrewAI(Dialect):
    name = "CrewAI"
    keys = ("crew_key", "task_key")
    scopes = ("openinference.instrumentation.crewai",)
    switches: ClassVar = {
        Gap.MODEL_CALLS: "add the instrumentor of the model client, such as `openinference-instrumentation-openai`",
    }

    def classify(self, node: Node) -> None:
        if node.claim > Claim.MEMBER:
            role = node.word("graph.node.id", "agent.role") or values.record(_task(node).get("agent")).get("role")
            node.name_agent(role or node.agent.partition(".")[0], Claim.STATED)

    def read_input(self, node: Node) -> str | None:
        """The earlier tasks' outputs. The task's own description is not beside them."""
        if task := _task(node):
            node.cut = True
            return values.text(task.get("context")) or ""
        return None

    def read_output(self, node: Node, visit: Visit) -> None:
        output = node.attributes.get("output.value")
        if isinstance(raw := values.record(output).get("raw"), str):
            visit.output = raw


def _task(node: Node) -> dict[str, object]:
    given = values.record(node.attributes.get("input.value"))
    return given if "agent" in given else {}
