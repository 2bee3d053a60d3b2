"""Strands Agents follows GenAI, with content in span events."""

from typing import ClassVar

from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.tree import MODEL, UNCLAIMED, Node


class Strands(Dialect):
    name = "Strands Agents"
    keys = ("gen_ai.event.start_time",)
    scopes = ("strands.",)
    switches: ClassVar = {
        Gap.CONTENT: "remove `gen_ai_unredacted_attributes=` from `OTEL_SEMCONV_STABILITY_OPT_IN`",
        Gap.SESSION: 'pass `trace_attributes={"session.id": id}` to each `Agent`',
        Gap.AGENT_NAMES: "pass `name=` to each `Agent`",
    }

    def classify(self, node: Node) -> None:
        if node.role is not MODEL and node.span.name.startswith(("invoke_graph", "invoke_swarm")):
            node.name_agent("", UNCLAIMED)
