"""One session with a known bad handoff, and how to tell that a server has found it."""

import json
from secrets import token_hex

from seamwatch.contracts.canary import FIELD, PIPELINE, RECEIVER, SENDER
from seamwatch.model.report import Report
from seamwatch.model.span import SECOND, Attributes, Span

_STEP = SECOND // 100
_NOTE = "Please pay invoice INV-40417, for 1,250.75."


def bad_session(now: int) -> list[Span]:
    """The sender looks up an invoice and leaves its currency out of the note. Each call gives a new trace."""
    trace_id = token_hex(16)

    def span(operation: str, parent: Span | None, first: int, last: int, details: Attributes) -> Span:
        return Span(
            trace_id=trace_id,
            span_id=token_hex(8),
            parent_id=parent.span_id if parent else "",
            name=operation,
            start=now - SECOND + first * _STEP,
            end=now - SECOND + last * _STEP,
            attributes={"gen_ai.operation.name": operation} | details,
            resource={"service.name": PIPELINE},
        )

    invoice = {"invoice_id": "INV-40417", "amount": 1250.75, FIELD: "CHF"}
    lookup = {"gen_ai.tool.name": "fetch_invoice", "gen_ai.tool.call.result": json.dumps(invoice)}
    root = span("invoke_workflow", None, 0, 11, {})
    sender = span("invoke_agent", root, 1, 6, {"gen_ai.agent.name": SENDER})
    receiver = span("invoke_agent", root, 7, 10, {"gen_ai.agent.name": RECEIVER})
    return [
        span("execute_tool", sender, 2, 3, lookup),
        span("chat", sender, 4, 5, _chat("Settle the next invoice.", _NOTE)),
        sender,
        span("chat", receiver, 8, 9, _chat(_NOTE, "The invoice is queued for payment.")),
        receiver,
        root,
    ]


def times_found(report: Report) -> int:
    return sum(
        tally.count
        for pipeline in report.pipelines
        if pipeline.name == PIPELINE
        for tally in pipeline.verdicts
        if (tally.dimension, tally.sender, tally.receiver, tally.outcome) == ("payload", SENDER, RECEIVER, "fail")
    )


def _chat(question: str, answer: str) -> Attributes:
    def message(role: str, text: str) -> str:
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    return {"gen_ai.input.messages": message("user", question), "gen_ai.output.messages": message("assistant", answer)}
