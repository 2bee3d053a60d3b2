"""Quoting what a step was asked and how it ended."""

from msgspec import structs

from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.model.fact import USER
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Comparison, Quote

MODEL = "model"


def quote_call(tool: str, arguments: str | None, agent: str, span_id: str, *, around: str = "") -> Quote:
    quoted = quote(arguments or "", agent, span_id, around=around)
    return structs.replace(quoted, text=f"{tool} {quoted.text}".rstrip())


def attempt(step: Visit | ModelCall | ToolCall, view: TurnView, *, around: str = "") -> Comparison | None:
    """What a step was asked, and the error that it raised or the tool's result. None if it has neither."""
    if step.failure:
        ending = ": ".join(filter(None, (step.failure.type, step.failure.message)))
    elif isinstance(step, ToolCall) and step.result is not None:
        ending = step.result
    else:
        return None
    source = step.tool if isinstance(step, ToolCall) else step.agent if isinstance(step, Visit) else MODEL
    return Comparison(_request(step, view), quote(ending, source, step.span_id, around=around))


def _request(step: Visit | ModelCall | ToolCall, view: TurnView) -> Quote:
    """Where the text was not captured, the name of what was called stands for it."""
    if isinstance(step, ToolCall):
        return quote_call(step.tool, step.arguments, view.visits[step.visit].agent, step.span_id)
    if isinstance(step, ModelCall):
        text = step.inputs[-1].text if step.inputs else step.request_model or MODEL
        return quote(text, view.visits[step.visit].agent, step.span_id)
    briefing = view.activity.briefings.get(step.span_id)
    told = briefing.messages[-1] if briefing and briefing.messages else None if briefing else view.activity.request
    return quote(told or step.input or step.agent, briefing.handoff.sender if briefing else USER, step.span_id)
