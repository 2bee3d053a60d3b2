"""Google's Agent Development Kit: its own content attributes, and the way it quotes other agents."""

import re
from typing import ClassVar

from seamwatch.dialects import finish_reasons, requests, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import read_system, set_inputs, set_outputs
from seamwatch.dialects.results import set_result
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import MODEL, STATED, Node
from seamwatch.model.observation import Message, ModelCall, ToolCall

_KEY = "gcp.vertex.agent."
_QUOTE = re.compile(
    r"\[(?P<author>[^\]\n]+)\] (?:said|(?P<thought>thought)|called tool `(?P<call>[^`]+)` with parameters"
    r"|`(?P<result>[^`]+)` tool returned result):\s*(?:<<<BEGIN_QUOTED_AGENT_CONTENT>>>\n)?"
)
_OLD_AGENT = re.compile(r"agent_run \[(.+)\]")


class GoogleADK(Dialect):
    name = "Google ADK"
    keys = (_KEY + "invocation_id", _KEY + "event_id", _KEY + "llm_request")
    scopes = ("gcp.vertex.agent", "openinference.instrumentation.google_adk")
    session_keys: ClassVar = {_KEY + "session_id": 3}
    step_limits = ("LlmCallsLimitExceededError",)
    switches: ClassVar = {
        Gap.CONTENT: "set `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY`, and unset "
        "`ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=false`",
        Gap.SESSION: "pass the same `session_id` to each `Runner.run_async`",
    }

    def classify(self, node: Node) -> None:
        title = node.span.name
        if title == "call_llm":
            node.role = MODEL
        elif title.startswith("execute_tool (merged"):  # a summary of parallel calls that have spans of their own
            node.role = None
        elif title.startswith("agent_run") and (old := _OLD_AGENT.fullmatch(title)):
            node.name_agent(old[1], STATED)

    def read_model(self, node: Node, call: ModelCall) -> None:
        if call.inputs is None and (request := values.record(node.data(node.attributes.get(_KEY + "llm_request")))):
            config = values.record(request.get("config"))
            if not node.cut or "contents" in request:
                call.system = read_system(node, config.get("system_instruction"))
                call.tools = requests.tool_definitions(config.get("tools"))
                call.parameters = requests.settings(config)
            set_inputs(node, call, Transcript(request.get("contents")))
        if call.outputs is None:
            response = values.record(node.data(node.attributes.get(_KEY + "llm_response")))
            set_outputs(node, call, Transcript(response.get("content"), "assistant"))
            call.response_model = call.response_model or str(response.get("model_version") or "")
        finish_reasons.note_in_response(call, node.attributes.get(_KEY + "llm_response"))
        if call.inputs:
            call.inputs = _unquoted(call.inputs)

    def read_tool(self, node: Node, call: ToolCall) -> None:
        """Fill in a tool call, unless content capture is off, in which case both attributes are `{}`."""
        result = node.attributes.get(_KEY + "tool_response", "{}")
        if result != "{}":
            call.arguments = call.arguments or node.text(node.attributes.get(_KEY + "tool_call_args"))
            if not call.result:
                set_result(node, call, result)


def _unquoted(messages: list[Message]) -> list[Message]:
    """Restore other agents' messages, which ADK quotes to the model as user messages after a preamble."""
    found = []
    for message in messages:
        if message.role != "user":
            found.append(message)
        elif quote := _QUOTE.match(message.text):
            found.append(_quoted(message, quote))
        elif message.text != "For context:" and not message.text.startswith("For context: below is a transcript"):
            found.append(message)
    return found


def _quoted(message: Message, quote: re.Match[str]) -> Message:
    body = message.text[quote.end() :].removesuffix("\n<<<END_QUOTED_AGENT_CONTENT>>>")
    if quote["result"]:
        return Message("tool", body, "result", quote["result"], author=quote["author"])
    if quote["call"]:
        return Message("assistant", body, "call", quote["call"], author=quote["author"])
    return Message("assistant", body, "reasoning" if quote["thought"] else "text", author=quote["author"])
