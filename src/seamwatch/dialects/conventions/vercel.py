"""The Vercel AI SDK's own `ai.*` attributes. Its newer integration writes GenAI spans."""

from typing import ClassVar

from seamwatch.dialects import finish_reasons, requests
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import all_words, read_history, set_inputs, set_outputs
from seamwatch.dialects.results import set_result
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import MEMBER, MODEL, STATED, TOOL, Node
from seamwatch.model.long_text import encoded_if_long
from seamwatch.model.observation import ModelCall, ToolCall, Visit

_RUNS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_SESSION_WORDS = ("sessionId", "session_id", "conversationId", "threadId", "chatId")


class VercelAI(Dialect):
    name = "Vercel AI SDK"
    keys = ("ai.operationId",)
    scopes = ("gen_ai",)
    session_keys: ClassVar = {
        f"ai.{place}.{word}": 2 for place in ("settings.context", "telemetry.metadata") for word in _SESSION_WORDS
    }
    switches: ClassVar = {
        Gap.CONTENT: "leave `recordInputs` and `recordOutputs` on in each agent's `telemetry`",
        Gap.SESSION: "pass `runtimeContext: { sessionId }`, and `includeRuntimeContext: { sessionId: true }` in "
        "`telemetry`",
        Gap.AGENT_NAMES: "set `functionId` in each agent's `telemetry`",
    }

    def classify(self, node: Node) -> None:
        if not (operation := node.word("ai.operationId")):
            return
        node.role = None
        if operation == "ai.toolCall":
            node.role = TOOL
        elif operation.endswith((".doGenerate", ".doStream")):
            node.role = MODEL
        claim = STATED if operation in _RUNS else MEMBER
        node.name_agent(node.word("ai.telemetry.functionId") if node.role or operation in _RUNS else "", claim)

    def read_model(self, node: Node, call: ModelCall) -> None:
        attributes = node.attributes
        call.request_model = call.request_model or node.word("ai.model.id")
        call.response_model = call.response_model or node.word("ai.response.model")
        call.response_id = call.response_id or node.word("ai.response.id")
        call.input_tokens = call.input_tokens or node.count("ai.usage.inputTokens", "ai.usage.promptTokens")
        call.output_tokens = call.output_tokens or node.count("ai.usage.outputTokens", "ai.usage.completionTokens")
        call.tools = call.tools or requests.tool_definitions(attributes.get("ai.prompt.tools"))
        if call.inputs is None:
            set_inputs(node, call, read_history(node, encoded_if_long(attributes, "ai.prompt.messages")))
        if call.outputs is None:
            answer = {"content": _answer(node), "tool_calls": node.data(attributes.get("ai.response.toolCalls"))}
            set_outputs(node, call, Transcript(answer | {"role": "assistant"}))
        finish_reasons.note(call, node.word("ai.response.finishReason", "ai.finishReason"))

    def read_tool(self, node: Node, call: ToolCall) -> None:
        attributes = node.attributes
        call.tool = call.tool or node.word("ai.toolCall.name")
        call.call_id = call.call_id or node.word("ai.toolCall.id")
        if call.arguments is None:
            call.arguments = node.text(attributes.get("ai.toolCall.args", attributes.get("ai.toolCall.input")))
        if call.result is None:
            set_result(node, call, attributes.get("ai.toolCall.result", attributes.get("ai.toolCall.output")))

    def read_input(self, node: Node) -> str | None:
        return all_words(Transcript(node.data(node.attributes.get("ai.prompt"))).recorded)

    def read_output(self, node: Node, visit: Visit) -> None:
        if visit.output is None:
            visit.output = _answer(node)


def _answer(node: Node) -> str | None:
    return node.text(node.attributes.get("ai.response.object", node.attributes.get("ai.response.text")))
