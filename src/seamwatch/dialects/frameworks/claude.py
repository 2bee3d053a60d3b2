"""What Claude Code's own spans and OpenInference's spans of the Claude Agent SDK have in common."""

from seamwatch.dialects import values
from seamwatch.dialects.results import result_text
from seamwatch.dialects.tree import DECLARED, MEMBER, TOOL, Node
from seamwatch.model.observation import ToolCall

DELEGATING_TOOLS = ("Agent", "Task")
UNNAMED = "subagent"


def name_lead(node: Node) -> None:
    """The main agent has no name. It is the agent whose span is around it, or else is named after the service."""
    around = next((outer for outer in node.ancestors() if outer.claim > MEMBER or outer.role is TOOL), None)
    name = around.agent if around and around.claim > MEMBER else node.service
    node.name_agent(name, DECLARED)


def callee(arguments: str | None) -> str:
    return values.agent_name(str(values.record(arguments).get("subagent_type") or "")) or UNNAMED


def task(node: Node) -> str | None:
    """The prompt in a call of the `Agent` tool."""
    call = node.call if isinstance(node.call, ToolCall) else None
    request = values.record(node.data(call and call.arguments))
    # A fork starts with all that its caller knew.
    node.cut |= bool(request) and request.get("subagent_type") in (None, "fork")
    return values.text(request.get("prompt"))


def unwrap_report(node: Node, call: ToolCall, raw: object) -> None:
    """Keep the sub-agent's report, and leave out the echo of its prompt and its statistics."""
    if isinstance(returned := node.data(raw), dict):
        call.result = result_text(returned.get("content") or None)
        call.control = True


def is_launch(raw: object) -> bool:
    return values.record(raw).get("status") == "async_launched"
