"""Pydantic AI follows GenAI, and adds the validated result and the conversation that a delegate works for."""

from typing import ClassVar

from seamwatch.dialects import finish_reasons, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import set_inputs, set_outputs
from seamwatch.dialects.results import set_result
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import STATED, Node
from seamwatch.model.observation import ModelCall, ToolCall, Visit


class PydanticAI(Dialect):
    name = "Pydantic AI"
    keys = ("pydantic_ai.all_messages", "all_messages_events", "model_request_parameters")
    scopes = ("pydantic-ai",)
    session_keys: ClassVar = {"pydantic_ai.root_conversation_id": 3}
    pauses = ("ApprovalRequired", "CallDeferred")
    step_limits = ("would exceed the request_limit", "would exceed the tool_calls_limit")
    switches: ClassVar = {
        Gap.CONTENT: "call `Agent.instrument_all(InstrumentationSettings(include_content=True))`",
        Gap.SESSION: "pass `conversation_id=` to each `run`",
        Gap.AGENT_NAMES: "pass `name=` to each `Agent`",
    }

    def classify(self, node: Node) -> None:
        if node.role is None and (name := node.word("agent_name")):  # before version 3 of its format: `agent run`
            node.name_agent(name, STATED)

    def read_model(self, node: Node, call: ModelCall) -> None:
        """Read version 1 of Pydantic AI's format, which keeps the message events in one attribute."""
        if call.inputs is None and (events := values.items(node.data(node.attributes.get("events")))):
            records = [values.record(event) for event in events]
            set_inputs(node, call, Transcript([event for event in records if "role" in event]))
            set_outputs(node, call, Transcript([event.get("message") for event in records], "assistant"))
            finish_reasons.note(call, records[-1].get("finish_reason"))

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.arguments = call.arguments or node.text(node.attributes.get("tool_arguments"))
        if not call.result and "tool_response" in node.attributes:
            set_result(node, call, node.attributes["tool_response"])

    def read_output(self, node: Node, visit: Visit) -> None:
        if (result := node.text(node.attributes.get("final_result"))) is not None:
            visit.output = result
