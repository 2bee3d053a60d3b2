"""OpenLLMetry, from Traceloop: its entity spans, and the numbered prompts that it wrote before GenAI had messages."""

from typing import Any, ClassVar

from seamwatch.dialects import finish_reasons, requests, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import all_words, last_words, set_inputs, set_outputs
from seamwatch.dialects.results import set_result
from seamwatch.dialects.transcript import ROLES, Transcript
from seamwatch.dialects.tree import HANDOFF, MODEL, STATED, TOOL, UNCLAIMED, Node
from seamwatch.model.observation import ModelCall, ToolCall, Visit

PROPERTY = "traceloop.association.properties."


class Traceloop(Dialect):
    name = "OpenLLMetry"
    keys = (
        *("traceloop.span.kind", "traceloop.workflow.name", "llm.request.type"),
        *("gen_ai.prompt.0.content", "gen_ai.prompt.0.role"),
    )
    session_keys: ClassVar = {PROPERTY + key: 2 for key in ("session_id", "thread_id", "conversation_id")}
    switches: ClassVar = {
        Gap.CONTENT: "set `TRACELOOP_TRACE_CONTENT=true`",
        Gap.SESSION: 'call `Traceloop.set_association_properties({"session_id": id})`',
        Gap.AGENT_NAMES: "decorate each agent's function with `@agent(name=...)`",
    }

    def classify(self, node: Node) -> None:
        kind, name = node.word("traceloop.span.kind"), node.word("traceloop.entity.name")
        if kind == "agent":
            node.name_agent(node.word("gen_ai.agent.name") or name or node.span.name.removesuffix(".agent"), STATED)
        elif kind == "tool":
            node.role = TOOL
        elif kind == "handoff":
            node.role = HANDOFF
        elif kind in ("workflow", "task") and node.role is None:
            node.name_agent("", UNCLAIMED)
        elif node.role is None and node.word("llm.request.type") in ("chat", "completion"):
            node.role = MODEL

    def read_model(self, node: Node, call: ModelCall) -> None:
        if call.inputs is None:
            set_inputs(node, call, _messages(node, "gen_ai.prompt", "user"))
        if call.outputs is None:
            set_outputs(node, call, _messages(node, "gen_ai.completion", "assistant"))
        finish_reasons.note(call, node.word("gen_ai.completion.0.finish_reason", "llm.response.finish_reason"))
        if call.parameters is not None:
            call.parameters = requests.settings(node.attributes, "llm.request.") | call.parameters
        if call.tools is None and not node.span.dropped_attributes:
            functions = _numbered(node.attributes, "llm.request.functions.")
            whole = not any(isinstance(v, str) and node.is_at_limit(v) for f in functions for v in f.values())
            call.tools = requests.tool_definitions(functions) if functions and whole else None

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.tool = call.tool or node.word("traceloop.entity.name")
        if (arguments := call.arguments or node.text(node.attributes.get("traceloop.entity.input"))) is not None:
            given = values.record(arguments)
            if "input_str" in given:
                arguments = values.text(given.get("inputs") or given["input_str"])
            elif given.keys() == {"args", "kwargs"}:
                arguments = values.text(given["kwargs"] or given["args"])
            call.arguments = None if node.cut and "input_str" in (arguments or "") else arguments
        if (result := call.result or node.text(node.attributes.get("traceloop.entity.output"))) is not None:
            given = values.record(node.data(result)) if result.startswith('{"output"') else {}
            set_result(node, call, given["output"] if given and given.keys() <= {"output", "kwargs"} else result)

    def read_input(self, node: Node) -> str | None:
        return all_words(_entity(node, "input", "user").recorded)

    def read_output(self, node: Node, visit: Visit) -> None:
        if visit.output is None:
            visit.output = last_words(_entity(node, "output", "assistant").recorded)


def _entity(node: Node, side: str, role: str) -> Transcript:
    value = node.data(node.attributes.get(f"traceloop.entity.{side}"))
    return Transcript(value.get(f"{side}s", value) if isinstance(value, dict) else value, role)


def _messages(node: Node, key: str, default: str) -> Transcript:
    transcript = Transcript()
    for fields in _numbered(node.attributes, key + "."):
        role, given = ROLES.get(str(fields.get("role")), default), fields.get("content")
        content = node.data(given) if isinstance(given, str) and given.startswith('[{"type"') else node.text(given)
        if role == "system" and node.cut:
            continue
        calls = [
            {"id": call.get("id"), "name": call.get("name"), "arguments": node.text(call.get("arguments", "{}"))}
            for call in _numbered(fields, "tool_calls.")
        ]
        message = {"role": role, "content": content, "tool_calls": calls, "tool_call_id": fields.get("tool_call_id")}
        transcript.add(message, role)
    return transcript


def _numbered(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    found = values.numbered(attributes, prefix, "function.")
    return [{name: attributes[key] for name, key in fields.items()} for fields in found.values()]
