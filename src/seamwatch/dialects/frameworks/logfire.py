"""The OpenAI Agents SDK through Logfire, which keeps the SDK's own span data under plain attribute names."""

from typing import ClassVar

from seamwatch.dialects import finish_reasons, requests, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import set_inputs, set_outputs
from seamwatch.dialects.results import set_result
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import HANDOFF, MODEL, STATED, TOOL, Node
from seamwatch.model.observation import ModelCall, ToolCall

_ROLES = {"Function:": TOOL, "Handoff:": HANDOFF, "Responses": MODEL, "Chat": MODEL}
"""By the first word of the span's name."""


class LogfireAgents(Dialect):
    name = "OpenAI Agents in Logfire"
    scopes = ("logfire.openai_agents",)
    session_keys: ClassVar = {"group_id": 3}
    plain_keys = ("group_id",)
    switches: ClassVar = {
        Gap.CONTENT: "leave `RunConfig.trace_include_sensitive_data` on",
        Gap.SESSION: "pass `RunConfig(group_id=id)`, with an id that Logfire does not scrub",
        Gap.RESPONSE_MODEL: "use the Responses API; on Chat Completions the SDK does not pass it on",
    }

    def classify(self, node: Node) -> None:
        title = node.span.name
        node.role = _ROLES.get(title.partition(" ")[0])
        if title.startswith("Agent run:"):
            node.name_agent(node.word("name"), STATED)
        elif node.role is HANDOFF and (target := node.word("to_agent")) != "null":
            node.target = target

    def read_model(self, node: Node, call: ModelCall) -> None:
        attributes = node.attributes
        if settings := values.record(attributes.get("model_settings") or attributes.get("model_config")):
            call.parameters = requests.settings(settings)
        if node.span.name.startswith("Responses"):
            _read_response(node, call)
        else:
            call.response_model = ""  # it repeats the model that was asked for
            call.tools = requests.tool_definitions(attributes.get("tools"))
            set_inputs(node, call, Transcript(node.data(_given(node, "input"))))
            set_outputs(node, call, Transcript(node.data(_given(node, "output")), "assistant"))

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.tool, call.arguments = node.word("name"), node.text(_given(node, "input"))
        set_result(node, call, _given(node, "output"))


def _read_response(node: Node, call: ModelCall) -> None:
    raw = node.attributes.get("response")
    response = values.record(node.data(raw))
    if not node.cut:
        call.system = "\n".join(Transcript(response.get("instructions"), "system").system) or None
        call.tools = requests.tool_definitions(response.get("tools"))
    call.response_id = call.response_id or str(response.get("id") or "")
    set_inputs(node, call, Transcript(node.data(_given(node, "raw_input"))))
    set_outputs(node, call, Transcript(response.get("output"), "assistant"))
    finish_reasons.note_in_response(call, raw)


def _given(node: Node, key: str) -> object:
    """Logfire writes None as JSON."""
    return None if (value := node.attributes.get(key)) == "null" else value
