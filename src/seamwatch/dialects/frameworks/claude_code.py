"""Claude Code's own spans. A sub-agent has none: its calls are inside the tool call that names it.

Content is spread over attributes, span events and log records, each behind a switch of its own.
"""

import re
from typing import Any, ClassVar

from seamwatch.dialects import cut_marks, finish_reasons, values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.frameworks import claude
from seamwatch.dialects.results import result_text, set_result
from seamwatch.dialects.tree import MODEL, TOOL, UNCLAIMED, Node
from seamwatch.model.observation import Message, ModelCall, ToolCall, Visit
from seamwatch.model.span import Event

_ROLES = {"claude_code.llm_request": MODEL, "claude_code.tool": TOOL}
_HEADING = re.compile(r"\A\[TOOL (?:INPUT|RESULT): [^\]\n]*\]\n")
_RESULT = re.compile(r"(?:\A|\n\n---\n\n)\[TOOL RESULT: ([\w-]+)\]\n")
_HARNESS = re.compile(r"<system-reminder>|\nagentId: ")
"""Where Claude Code's own additions to a result begin."""
_HAND_BACK = "[Subagent hand-back]"
"""It opens the line of warning above a sub-agent's report."""
_PER_RUN = re.compile(r"\Ax-anthropic-billing-header:.*\n*|\n\n<total_tokens>.*")
_DETAILED = "`ENABLE_BETA_TRACING_DETAILED=1` with `BETA_TRACING_ENDPOINT`"


class ClaudeCode(Dialect):
    name = "Claude Code"
    scopes = ("com.anthropic.claude_code",)
    switches: ClassVar = {
        Gap.CONTENT: "set `OTEL_LOG_USER_PROMPTS=1`, `OTEL_LOG_TOOL_DETAILS=1`, `OTEL_LOG_TOOL_CONTENT=1` and "
        "`OTEL_LOGS_EXPORTER=otlp`",
        Gap.WHOLE_CONTENT: f"set {_DETAILED} for whole tasks; it never records a whole model request",
        Gap.SYSTEM_PROMPT: f"set {_DETAILED}",
        Gap.AGENT_NAMES: "set `OTEL_LOG_TOOL_DETAILS=1` for sub-agents; `OTEL_SERVICE_NAME` names the main agent",
    }

    def classify(self, node: Node) -> None:
        node.role = _ROLES.get(f"claude_code.{node.word('span.type')}") or _ROLES.get(node.span.name)  # stores rename
        node.name_agent("", UNCLAIMED)
        if node.span.name == "claude_code.interaction":
            claude.name_lead(node)
        elif node.role is TOOL and (execution := _execution(node)):  # a call that was denied has none
            if node.word("tool_name") in claude.DELEGATING_TOOLS:
                node.callee = values.agent_name(node.word("subagent_type")) or claude.UNNAMED
            _note_failure(node, execution)
        elif node.role is MODEL:
            _note_failure(node, node)

    def read_model(self, node: Node, call: ModelCall) -> None:
        call.input_tokens = call.input_tokens or node.count("input_tokens")
        call.output_tokens = call.output_tokens or node.count("output_tokens")
        finish_reasons.note(call, node.attributes.get("stop_reason"))
        if (system := node.word("user_system_prompt")) and not _is_cut(node, system):
            call.system = _content(node, system)
        # Beside a tool call, which is not recorded here, the text would pass for the whole response.
        if call.finish_reason != "tool_call" and (said := _content(node, node.attributes.get("response.model_output"))):
            call.outputs = [Message("assistant", said)]
        _, *results = _RESULT.split(node.word("new_context"))
        if results:
            call.inputs = [_result(node, *pair) for pair in zip(results[::2], results[1::2], strict=True)]
            call.partial = True

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.tool = call.tool or node.word("tool_name")
        call.call_id = call.call_id or node.word("tool_use_id")
        call.arguments = _content(node, _HEADING.sub("", node.word("tool_input")) or node.word("full_command") or None)
        output = next((event.attributes for event in node.events if event.name == "tool.output"), {})
        given = _HEADING.sub("", node.word("new_context")) or output.get("output", output.get("content"))
        set_result(node, call, result := _content(node, given))
        if node.callee:
            claude.unwrap_report(node, call, result)

    def relate(self, nodes: list[Node]) -> None:
        """Add what only log records hold. They hang on the span that was current, and name their subject by id."""
        events = [event for node in nodes if self in node.dialects for event in node.events]
        inputs = _by(events, "tool_result", "tool_use_id", "tool_input")
        prompts = _by(events, "system_prompt", "system_prompt_hash", "system_prompt")
        for node in nodes if inputs or prompts else ():
            if isinstance(call := node.call, ToolCall) and call.arguments is None:
                call.arguments = _content(node, inputs.get(call.call_id))
                call.partial |= node.cut
            # The main agent's whole prompt tells of its machine and its day, so only the user's part is read.
            elif isinstance(call, ModelCall) and "agent_id" in node.attributes:
                prompt = str(prompts.get(node.word("system_prompt_hash")) or "")
                call.system = _PER_RUN.sub("", prompt) if prompt and not _is_cut(node, prompt) else None

    def read_input(self, node: Node) -> str | None:
        return claude.task(node) if node.callee else _content(node, node.attributes.get("user_prompt"))

    def read_output(self, node: Node, visit: Visit) -> None:
        if visit.output is None and isinstance(node.call, ToolCall):
            visit.output = node.call.result
        if visit.output is None:
            said = [event for event in (_execution(node) or node).events if event.name == "assistant_response"]
            visit.output = _content(node, said[-1].attributes.get("response")) if said else None


def _execution(node: Node) -> Node | None:
    return next((child for child in node.children if child.span.name == "claude_code.tool.execution"), None)


def _note_failure(node: Node, source: Node) -> None:
    """Put a failure where the conventions have it. That of a tool is on the span inside the call's own."""
    if source.span.failed or str(source.attributes.get("success")).lower() == "false":
        kind = source.word("error_class", "error.type") or "error"
        raised = {"exception.type": kind, "exception.message": source.word("error") or source.span.status_message}
        node.attributes = node.attributes | {"error.type": kind}
        node.events = [*node.events, Event("exception", source.end, raised)]


def _by(events: list[Event], name: str, key: str, field: str) -> dict[str, Any]:
    return {str(event.attributes.get(key)): event.attributes.get(field) for event in events if event.name == name}


def _is_cut(node: Node, text: str) -> bool:
    return node.is_cut(text) or cut_marks.is_marked(text)


def _content(node: Node, value: object) -> str | None:
    if value == "<REDACTED>":
        return None
    return node.text(cut_marks.unmarked(node, value) if isinstance(value, str) else value)


def _result(node: Node, call_id: str, raw: str) -> Message:
    text = result_text(_content(node, raw)) or ""
    if (framed := text.find(_HAND_BACK)) >= 0:
        text = text[framed:].partition("\n")[2].lstrip(" ")
    return Message("tool", _HARNESS.split(text, maxsplit=1)[0].rstrip(), "result", call_id=call_id)
