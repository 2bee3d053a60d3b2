"""LangSmith's OpenTelemetry export, which keeps each run's whole input and output as JSON."""

import re
from typing import ClassVar

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.results import set_result
from seamwatch.dialects.tree import MODEL, TOOL, Node
from seamwatch.model.observation import ModelCall, ToolCall

METADATA = "langsmith.metadata."
_ROLES = {"llm": MODEL, "tool": TOOL}
_RESPONSE_MODEL = re.compile(r'"model(?:_name)?": ?"([^"\\]+)"')


class LangSmith(Dialect):
    name = "LangSmith"
    keys = ("langsmith.span.kind",)
    session_keys: ClassVar = {METADATA + key: 2 for key in ("session_id", "thread_id", "conversation_id")}
    switches: ClassVar = {Gap.CONTENT: "unset `LANGSMITH_HIDE_INPUTS` and `LANGSMITH_HIDE_OUTPUTS`"}

    def classify(self, node: Node) -> None:
        node.role = _ROLES.get(node.word("langsmith.span.kind").lower(), node.role)

    def read_model(self, node: Node, call: ModelCall) -> None:
        if not call.response_model and (found := _RESPONSE_MODEL.search(node.word("gen_ai.completion"))):
            call.response_model = found[1]

    def read_tool(self, node: Node, call: ToolCall) -> None:
        """Fill in a tool call, unless content is hidden, in which case both attributes are `{}`."""
        if call.result is None and (output := node.data(node.attributes.get("gen_ai.completion"))):
            call.arguments = node.text(node.attributes.get("gen_ai.prompt"))
            set_result(node, call, values.record(output).get("output", output))
