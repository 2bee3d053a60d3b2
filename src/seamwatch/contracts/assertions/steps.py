"""A turn as the steps that assertions speak of: runs of agents, tool calls and model calls."""

from dataclasses import dataclass
from itertools import islice, product
from typing import Any, Literal

from seamwatch.config.assertions import Steps
from seamwatch.config.expressions import Bindings
from seamwatch.config.patterns import is_among, names_field
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.primitives.digest import digest
from seamwatch.primitives.lazy import lazy
from seamwatch.text.structures import MAX_LEAVES, as_value, leaves, parse_structure


@dataclass(kw_only=True)
class Step:
    """A run of an agent, a tool call or a model call, in the form that assertions are checked against."""

    kind: Literal["agent", "tool", "model"]
    source: Visit | ToolCall | ModelCall
    agent: str
    within: list[str]
    """The ids of the visits that wait for it, innermost first."""
    settled: int
    """When it ended or, for an agent, passed control on."""
    input: str | None
    output: str | None
    """This and `input` are each None when not captured whole."""
    ran: bool = True
    """False for a call that a model asked for, and of which there is neither a span nor a result."""

    @property
    def tool(self) -> str:
        return self.source.tool if isinstance(self.source, ToolCall) else ""

    @property
    def failed(self) -> bool:
        return self.source.failure is not None

    @property
    def is_control(self) -> bool:
        return isinstance(self.source, ToolCall) and self.source.control

    def fits(self, picked: Steps) -> bool | None:
        """Whether the step matches a selector. None when the traces cannot tell."""
        if self.kind != ("tool" if picked.tool else "agent"):
            return False
        if picked.agent and not is_among(self.agent, picked.agent):
            return False
        # A transfer or a final answer is a tool call only in form, so "any tool" leaves it out.
        if picked.tool and not is_among(self.tool, (n for n in picked.tool if n != "*" or not self.is_control)):
            return False
        return picked.where is None or self._bindings.holds(picked.where)

    def achieves(self, picked: Steps) -> bool | None:
        """Like `fits`, but the step must also have run and succeeded."""
        if self.failed or (fits := self.fits(picked)) is False:
            return False
        return fits if self.ran else None

    @property
    def doubt(self) -> str:
        """The reason to give when `fits` or `achieves` could not tell."""
        return "content_missing" if self.input is None or self.output is None else "rule_error"

    def keys(self, fields: tuple[str, ...]) -> list[str]:
        """A digest of each combination of these fields' values in its arguments or result. Empty if one is absent."""
        found = [values_of(self.arguments, (field,)) or values_of(self.results, (field,)) for field in fields]
        return [digest(*values) for values in islice(product(*map(dict.fromkeys, found)), MAX_LEAVES)]

    @lazy
    def arguments(self) -> list[tuple[str, Any]]:
        return leaves(self.input or "") or []

    @lazy
    def results(self) -> list[tuple[str, Any]]:
        return leaves(self.output or "") or []

    @lazy
    def variables(self) -> dict[str, Any]:
        """The variables that a CEL expression can read of the step."""
        known = {"tool": self.tool, "agent": self.agent, "failed": self.failed}
        for text_name, data_name, text in (("input", "args", self.input), ("output", "result", self.output)):
            if text is not None:
                structure = parse_structure(text)
                known |= {text_name: text, data_name: text if structure is None else structure}
        return known

    @lazy
    def _bindings(self) -> Bindings:
        return Bindings("step", self.variables)


def values_of(pairs: list[tuple[str, Any]], fields: tuple[str, ...], prefix: str = "") -> list[str]:
    """The values of those fields, spelled so that `"120.50"` and `120.5` are one."""
    named = (leaf for path, leaf in pairs if any(names_field(field, prefix + path) for field in fields))
    return [_spelling(leaf) for leaf in named if leaf not in (None, "")]


def _spelling(leaf: Any) -> str:
    if not (value := as_value(leaf)):
        return str(leaf)
    return f"-{value.canonical.lstrip('-')}" if str(leaf).startswith("-") else value.canonical


def steps_of(turn: Turn, visits: dict[str, Visit]) -> list[Step]:
    """The turn's steps, in order of start."""
    passed_on = {h.sender_visit: h.start for h in reversed(turn.all(Handoff)) if h.kind == "transfer"}
    models = turn.all(ModelCall)
    model_spans = {call.span_id for call in models}
    requests = {call.visit: _request(call) for call in reversed(models)}
    steps = []
    for seen in turn.observations:
        if isinstance(seen, Visit):
            kind, visit = "agent", seen.caller
            texts = (requests.get(seen.span_id) or _whole(seen.input, seen), _whole(seen.output, seen))
        elif isinstance(seen, ToolCall):
            kind, visit = "tool", seen.visit
            result = seen.failure.message if seen.failure and seen.result is None else seen.result
            texts = (_whole(seen.arguments, seen), _whole(result, seen))
        elif isinstance(seen, ModelCall):
            kind, visit = "model", seen.visit
            said = [message.text for message in seen.outputs or () if message.kind == "text"]
            texts = ("", None if seen.outputs is None and not seen.failure else "\n".join(said))
        else:
            continue
        owner = seen if isinstance(seen, Visit) else visits.get(visit)
        steps.append(
            Step(
                kind=kind,  # type: ignore[arg-type]
                source=seen,
                agent=owner.agent if owner else "",
                within=_callers(visit, visits),
                settled=min(seen.end, passed_on.get(seen.span_id, seen.end)),
                input=texts[0],
                output=texts[1],
                ran=not (isinstance(seen, ToolCall) and seen.span_id in model_spans and seen.result is None),
            )
        )
    return steps


def _whole(text: str | None, seen: Visit | ToolCall) -> str | None:
    """The text, or None if it may be cut. In a partial tool call, text in closed brackets counts as whole."""
    is_closed = text is not None and isinstance(seen, ToolCall) and text[:1] + text[-1:] in ("{}", "[]")
    return text if is_closed or not seen.partial else None


def _request(call: ModelCall) -> str | None:
    return next((m.text for m in reversed(call.inputs or ()) if m.role == "user" and m.kind == "text"), None)


def _callers(span_id: str, visits: dict[str, Visit]) -> list[str]:
    chain: list[str] = []
    while span_id in visits and span_id not in chain:
        chain.append(span_id)
        span_id = visits[span_id].caller
    return chain
