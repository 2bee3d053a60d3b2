"""Home-made instrumentation: the `seamwatch.*` attributes, and the rules in the config's `mapping`."""

import re
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from seamwatch.config.mapping import SpanRule
from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.messages import all_words, last_words, read_system, set_inputs
from seamwatch.dialects.results import result_text
from seamwatch.dialects.transcript import Transcript
from seamwatch.dialects.tree import DECLARED, HANDOFF, MODEL, STATED, TOOL, Node
from seamwatch.model.observation import ModelCall, ToolCall, Visit

PIPELINE = "seamwatch.pipeline"
_PLACEHOLDER = re.compile(r"\$\{([^{}]+)\}")
_ROLES = {"model": MODEL, "tool": TOOL, "handoff": HANDOFF}


class Marks(Dialect):
    """Reads the `seamwatch.*` attributes. Its switches work anywhere, and are the fallback for every framework."""

    name = "seamwatch attributes"
    keys = ("seamwatch.agent", "seamwatch.handoff.to")
    session_keys: ClassVar = {"seamwatch.session": 0, "session.id": 2}
    switches: ClassVar = {
        Gap.CONTENT: "set `seamwatch.input` and `seamwatch.output` on each span that has `seamwatch.agent`",
        Gap.WHOLE_CONTENT: "unset `OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT` and set `OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=4096`",
        Gap.PROVIDER_HISTORY: "record `gen_ai.request.previous_response.id` on each model call, and give every trace "
        "of a conversation the same session id",
        Gap.COMPACTED: "repeat what the next agent needs in the handoff itself, where it can be checked",
        Gap.UPLOADED: "set `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only`, so that content is sent as "
        "well as uploaded",
        Gap.MODEL_CALLS: "instrument the model client too, such as with `opentelemetry-instrumentation-openai-v2`",
        Gap.SYSTEM_PROMPT: "record `gen_ai.system_instructions` on each model call",
        Gap.RESPONSE_MODEL: "instrument the model client too, or pin a dated model so that the request names it",
        Gap.SESSION: "set `session.id` on any one span of each trace, to a value of that conversation's own. Behind a "
        "scrubber, exempt that attribute",
        Gap.AGENT_NAMES: "set `seamwatch.agent` on the span around each agent's work, or add a `mapping`",
        Gap.VERSION: "add `service.version=<release>` to `OTEL_RESOURCE_ATTRIBUTES`",
        Gap.WHOLE_TRACES: "use a `parentbased_*` sampler, export from every service, raise `OTEL_BSP_MAX_QUEUE_SIZE`, "
        "and call the tracer provider's `shutdown()` before exit",
        Gap.WHOLE_SESSIONS: "set `OTEL_TRACES_SAMPLER=parentbased_always_on`, or open one span around the whole run so "
        "that it is sampled as one trace",
    }

    def classify(self, node: Node) -> None:
        if name := node.word("seamwatch.agent"):
            node.name_agent(name, DECLARED)
            node.piece = node.role is not None
        node.target = node.word("seamwatch.handoff.to") or node.target

    def read_input(self, node: Node) -> str | None:
        return node.text(node.attributes.get("seamwatch.input"))

    def read_output(self, node: Node, visit: Visit) -> None:
        if (output := node.text(node.attributes.get("seamwatch.output"))) is not None:
            visit.output = output


class Mapped(Dialect):
    """Reads spans by one rule of the config's `mapping`."""

    name = "a mapping"
    switches: ClassVar = {
        Gap.CONTENT: "give its rules `input` and `output`",
        Gap.WHOLE_CONTENT: "record all that the model is sent, name it in the rule's `input`, and remove `partial`",
        Gap.SYSTEM_PROMPT: "give the rule for model calls `system`",
        Gap.SESSION: "name the attribute in `mapping.session`",
    }

    def __init__(self, rule: SpanRule) -> None:
        self.rule = rule

    def fits(self, node: Node) -> bool:
        return _matches(node.span.name, self.rule.named) and all(
            key in node.attributes and _matches(values.text(node.attributes[key]) or "", values.text(pattern) or "")
            for key, pattern in self.rule.having.items()
        )

    def classify(self, node: Node) -> None:
        node.role = _ROLES.get(self.rule.kind)
        name = values.text(_fill(self.rule.agent, node)) or ""
        if node.role is HANDOFF:
            node.target, name = name, ""
        node.name_agent(name, DECLARED if node.role else STATED)
        node.piece = node.role is not None

    def read_model(self, node: Node, call: ModelCall) -> None:
        call.request_model = values.text(_fill(self.rule.name, node)) or call.request_model
        call.system = read_system(node, _fill(self.rule.system, node)) or call.system
        call.partial |= self.rule.partial
        if self.rule.input:
            set_inputs(node, call, _transcript(node, self.rule.input, "user"))
        if self.rule.output:
            call.outputs = _transcript(node, self.rule.output, "assistant").recorded

    def read_tool(self, node: Node, call: ToolCall) -> None:
        call.tool = values.text(_fill(self.rule.name, node)) or call.tool
        call.partial |= self.rule.partial
        if self.rule.input:
            call.arguments = node.text(_fill(self.rule.input, node))
        if self.rule.output:
            call.result = node.text(result_text(_fill(self.rule.output, node)))

    def read_input(self, node: Node) -> str | None:
        node.cut |= self.rule.partial
        return all_words(_transcript(node, self.rule.input, "user").recorded)

    def read_output(self, node: Node, visit: Visit) -> None:
        visit.output = last_words(_transcript(node, self.rule.output, "assistant").recorded) or visit.output


def _matches(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


def _transcript(node: Node, template: str, role: str) -> Transcript:
    """The messages that a template yields. Attributes cannot hold objects, so each may be a JSON text."""
    value = _fill(template, node)
    return Transcript([node.data(item) for item in value] if isinstance(value, list) else node.data(value), role)


def _fill(template: str, node: Node) -> Any:
    """Fill in a template's `${...}`. A lone placeholder keeps its value's type. None if every one is absent."""
    found = {key: _look_up(key, node) for key in _PLACEHOLDER.findall(template)}
    if not template or (found and all(value is None for value in found.values())):
        return None
    if lone := _PLACEHOLDER.fullmatch(template):
        return found[lone[1]]
    return _PLACEHOLDER.sub(lambda match: node.text(found[match[1]]) or "", template)


def _look_up(alternatives: str, node: Node) -> Any:
    holders = (node.attributes, *(event.attributes for event in node.events))
    found = (_at(key.strip(), held) for key in alternatives.split("|") for held in holders)
    return next((value for value in found if value is not None), None)


def _at(path: str, held: Any) -> Any:
    """The value at a dotted path, which may lead into JSON text. Keys have dots too, so the longest is tried first."""
    held = values.parse(held) if isinstance(held, str) else held
    if isinstance(held, list):
        held = {str(index): item for index, item in enumerate(held)}
    key = path
    while key and isinstance(held, dict):
        if key in held:
            return held[key] if key == path else _at(path[len(key) + 1 :], held[key])
        key = key.rpartition(".")[0]
    return None
