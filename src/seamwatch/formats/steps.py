"""Converting the steps of Langfuse, Braintrust and MLflow into span attributes that the dialects read."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from seamwatch.formats import json_text
from seamwatch.formats.values import finite, plain_attributes
from seamwatch.model.span import Attributes, LogRecord

Kind = Literal["AGENT", "LLM", "TOOL", "CHAIN"]

KIND = "openinference.span.kind"
_CONVENTIONS = (
    "gen_ai.operation.name",
    "gen_ai.agent.name",
    "gen_ai.tool.name",
    "ai.operationId",
    "agent_name",
    "traceloop.span.kind",
)
_CONTENT: dict[Kind, tuple[str, str]] = {
    "LLM": ("gen_ai.input.messages", "gen_ai.output.messages"),
    "TOOL": ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
}
_SESSION_KEYS = ("session_id", "sessionId", "conversation_id", "thread_id")


@dataclass(kw_only=True)
class VendorStep:
    """One step of a trace, as a vendor's tool stores it."""

    kind: Kind
    name: str
    input: Any = None
    output: Any = None
    session: Any = None
    model: Any = None
    parameters: Any = None
    tools: Any = None
    input_tokens: Any = None
    output_tokens: Any = None
    metadata: dict[str, Any] = field(default_factory=dict)
    original: dict[str, Any] = field(default_factory=dict)
    """What the tool kept of the attributes of a span that reached it through OpenTelemetry."""
    partial: bool = False
    """The tool kept only some of the input, so that an absence proves nothing."""

    def attributes(self) -> Attributes:
        """The original attributes, with whatever the tool moved out of them put back in their own convention."""
        keeps_convention = KIND not in self.original and any(key in self.original for key in _CONVENTIONS)
        made = self._as_gen_ai() if keeps_convention else self._as_openinference()
        made["session.id"] = self.session or next(filter(None, map(self.metadata.get, _SESSION_KEYS)), None)
        made |= {key: value for key, value in self.metadata.items() if key.startswith("seamwatch.")}
        # Where LangChain's own OpenTelemetry export puts it, which marks the span as one of a graph.
        made["langsmith.metadata.langgraph_node"] = self.metadata.get("langgraph_node")
        made["metadata"] = self.metadata or None
        if self.kind == "LLM" and (keeps_convention or "gen_ai.operation.name" in self.original):
            made["gen_ai.request.model"] = self.model
            made["gen_ai.tool.definitions"] = self.tools or None
        return flat(made) | flat(self.original)

    def _as_gen_ai(self) -> dict[str, Any]:
        made: dict[str, Any] = {}
        if keys := _CONTENT.get(self.kind):
            made |= zip(keys, (self.input, self.output), strict=True)
        if self.kind == "TOOL" and "gen_ai.operation.name" in self.original:  # the others name it in their own way
            made["gen_ai.tool.name"] = self.name
        elif self.kind == "LLM":
            made["gen_ai.usage.input_tokens"] = self.input_tokens
            made["gen_ai.usage.output_tokens"] = self.output_tokens
        return made

    def _as_openinference(self) -> dict[str, Any]:
        made = {KIND: self.kind, "input.value": self.input, "output.value": self.output}
        is_own = KIND in self.original  # then what it lacks, it never had
        if self.kind == "TOOL" and not is_own:
            made["tool.name"] = self.name
        elif self.kind == "LLM":
            made["llm.model_name"] = self.model
            made["llm.invocation_parameters"] = (self.parameters or None) if is_own else self.parameters
            made["llm.tools"] = self.tools or None
            made["llm.token_count.prompt"] = self.input_tokens
            made["llm.token_count.completion"] = self.output_tokens
        return made


def flat(given: dict[str, Any]) -> Attributes:
    """The values as attributes, with objects and lists turned back into JSON text, which these tools parse."""
    texts = {key: msgspec.json.encode(value).decode() for key, value in given.items() if isinstance(value, dict | list)}
    return plain_attributes(given | texts)[0]


def parsed(value: Any) -> Any:
    """An object or list, whether it came as one or as JSON in a string. Anything else is left as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return json_text.parse(value)
        except ValueError:
            return value
    return value


def record(value: Any) -> dict[str, Any]:
    return found if isinstance(found := parsed(value), dict) else {}


def score(name: Any, value: Any, *, trace_id: str, span_id: str, time: int, more: dict[str, Any]) -> LogRecord:
    """An evaluation log record for a score. `value` is a number, a boolean or a label."""
    made = {"gen_ai.evaluation.name": str(name), **more}
    if isinstance(value, bool):
        made["gen_ai.evaluation.score.label"] = "true" if value else "false"
    if isinstance(value, int | float):
        made["gen_ai.evaluation.score.value"] = finite(float(value))
    else:
        made["gen_ai.evaluation.score.label"] = value
    return LogRecord(
        trace_id=trace_id, span_id=span_id, time=time, event_name="gen_ai.evaluation.result", attributes=flat(made)
    )
