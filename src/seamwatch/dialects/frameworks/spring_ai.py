"""Spring AI follows GenAI for model calls, without their content, and has its own attributes for tools."""

from contextlib import suppress
from typing import ClassVar

import orjson

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.results import set_result
from seamwatch.dialects.tree import TOOL, Node
from seamwatch.model.observation import ModelCall, ToolCall, ToolDefinition

_OFFERED = "spring.ai.model.request.tool.names"


class SpringAI(Dialect):
    name = "Spring AI"
    keys = ("spring.ai.kind", _OFFERED)
    session_keys: ClassVar = {"spring.ai.chat.client.conversation.id": 3}
    switches: ClassVar = {
        Gap.CONTENT: "set `spring.ai.tools.observations.include-content=true` for tools; its spans hold no messages, "
        "so set `seamwatch.input` and `seamwatch.output` beside `seamwatch.agent`",
        Gap.SESSION: "pass `ChatMemory.CONVERSATION_ID` as an advisor parameter",
    }

    def classify(self, node: Node) -> None:
        if node.attributes.get("spring.ai.kind") == "tool_call":
            node.role = TOOL

    def read_model(self, node: Node, call: ModelCall) -> None:
        if call.tools is None and (names := values.items(node.attributes.get(_OFFERED))):
            call.tools = [ToolDefinition(name) for name in sorted(map(str, names))]

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.tool = node.word("spring.ai.tool.definition.name") or call.tool
        call.call_id = call.call_id or node.word("spring.ai.tool.call.id")
        call.arguments = call.arguments or node.text(node.attributes.get("spring.ai.tool.call.arguments"))
        if call.result is None:
            result = node.attributes.get("spring.ai.tool.call.result")
            if isinstance(result, str) and result.startswith('"'):  # it writes a string as JSON too
                with suppress(orjson.JSONDecodeError):
                    result = orjson.loads(result)
            set_result(node, call, result)
