"""The Claude Agent SDK with OpenInference, which records tools and no model calls, and names no agent."""

from typing import ClassVar

from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.frameworks import claude
from seamwatch.dialects.frameworks.claude_code import ClaudeCode
from seamwatch.dialects.tree import DECLARED, MEMBER, UNCLAIMED, Node
from seamwatch.model.observation import ToolCall, Visit

_DETACHED = "ClaudeAgentSDK.Subagent"
"""A sub-agent whose tool call had ended before its first message."""
_SUB_AGENTS = (_DETACHED, *(f"ClaudeAgentSDK.{tool}" for tool in claude.DELEGATING_TOOLS))
_REQUEST = "seamwatch.launched_with"
_OWN_SPANS = "export Claude Code's own spans too: set `CLAUDE_CODE_ENABLE_TELEMETRY=1`, "
_OWN_SPANS += "`CLAUDE_CODE_ENHANCED_TELEMETRY_BETA=1` and `OTEL_TRACES_EXPORTER=otlp`"


class ClaudeAgentSDK(Dialect):
    name = "Claude Agent SDK"
    scopes = ("openinference.instrumentation.claude_agent_sdk",)
    switches: ClassVar = {
        Gap.MODEL_CALLS: _OWN_SPANS,
        Gap.SESSION: "pass `resume=` in the options, or keep one `ClaudeSDKClient` for the conversation",
    }

    def classify(self, node: Node) -> None:
        if node.span.name in _SUB_AGENTS:
            # It is named after the tool, and lasts until the whole query ends. The tool call tells both better.
            node.name_agent("", UNCLAIMED)
        elif node.claim > MEMBER and "agent.name" not in node.attributes:
            claude.name_lead(node)

    def read_tool(self, node: Node, call: ToolCall) -> None:
        if call.tool in claude.DELEGATING_TOOLS:
            node.callee = claude.callee(node.word("input.value"))
            claude.unwrap_report(node, call, node.attributes.get("output.value"))

    def relate(self, nodes: list[Node]) -> None:
        own = [node for node in nodes if self in node.dialects]
        tools = {node: node.call for node in own if isinstance(node.call, ToolCall)}
        _drop_server_spans(nodes, {call.tool.rpartition("__")[2] for call in tools.values()})
        if not _merge_into_own_spans(nodes, tools):
            _name_detached(own)

    def read_input(self, node: Node) -> str | None:
        return claude.task(node) if node.callee else node.text(node.attributes.get(_REQUEST))

    def read_output(self, node: Node, visit: Visit) -> None:
        if node.callee and isinstance(node.call, ToolCall):
            visit.output = node.call.result


def _drop_server_spans(nodes: list[Node], called: set[str]) -> None:
    """An MCP server in the same process records each call again, beside the agents rather than in the call."""
    for node in nodes:
        if isinstance(node.call, ToolCall) and "mcp.method.name" in node.attributes and node.call.tool in called:
            node.call = None


def _merge_into_own_spans(nodes: list[Node], tools: dict[Node, ToolCall]) -> bool:
    """Where Claude Code recorded the same calls, keep its spans, which hold the model calls, and add the content."""
    twins = {
        node.call.call_id: node
        for node in nodes
        if isinstance(node.call, ToolCall) and node.call.call_id and node.span.scope.startswith(ClaudeCode.scopes)
    }
    for node, call in tools.items():
        if (twin := twins.get(call.call_id)) and isinstance(kept := twin.call, ToolCall):
            kept.arguments, kept.result = call.arguments or kept.arguments, call.result or kept.result
            kept.partial = twin.cut = call.partial or (kept.partial and not call.arguments)
            if twin.callee == claude.UNNAMED:
                twin.callee = node.callee
            node.call, node.callee = None, ""
    return bool(twins)


def _name_detached(own: list[Node]) -> None:
    """A sub-agent in the background has a span that does not say which call launched it. A sole launch tells."""
    if not (detached := [node for node in own if node.span.name == _DETACHED]):
        return
    launches = [node for node in own if node.callee and claude.is_launch(node.attributes.get("output.value"))]
    names = {node.callee for node in launches}
    for node in detached:
        node.name_agent(min(names) if len(names) == 1 else claude.UNNAMED, DECLARED)
        if len(launches) == len(detached) == 1:
            node.attributes = node.attributes | {_REQUEST: claude.task(launches[0])}
            node.cut = launches[0].cut
    for node in launches:
        node.callee = ""
