"""The invoice desk, traced with the OpenTelemetry SDK in the GenAI conventions, on a clock of its own."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, Tracer, set_span_in_context

from seamwatch.lab.scripted import agents
from seamwatch.lab.scripted.agents import InvoiceFields, Release
from seamwatch.model.span import SECOND

PIPELINE = "invoice-desk"

_BANK_DECLINES = 0.04
"""How often a right payment still does not settle."""

_Json = dict[str, Any]


class _SeededIds(IdGenerator):
    """Trace and span ids that a seed makes repeatable."""

    def __init__(self, dice: Random) -> None:
        self._dice = dice

    def generate_span_id(self) -> int:
        return self._dice.randrange(1, 2**64)

    def generate_trace_id(self) -> int:
        return self._dice.randrange(1, 2**128)


class Workflow:
    """Runs scripted sessions through a chain of `depth` agents, and emits their spans."""

    def __init__(self, processor: SpanProcessor, *, seed: int = 1, depth: int = 3, service: str = PIPELINE) -> None:
        self._processor, self._depth, self._service = processor, depth, service
        self._dice = Random(seed)
        self._tracers: dict[str, Tracer] = {}
        self._release = Release()
        self._now = 0

    def run(self, start: int, release: Release) -> None:
        """Run one session, whose spans begin at `start`."""
        self._release, self._now = release, start
        dice = self._dice
        invoice = agents.new_invoice(dice)
        session = {"gen_ai.conversation.id": f"session-{dice.getrandbits(48):012x}"}
        with self._span("invoke_workflow", self._service, None, session) as root:
            note = self._intake(root, invoice)
            for agent in agents.names(self._depth)[1:-1]:
                note = self._review(agent, root, note)
            paid_right = self._payment(root, note, invoice)
            self._score(root, "invoice_settled", paid_right and dice.random() > _BANK_DECLINES)

    def _intake(self, root: Span, invoice: InvoiceFields) -> str:
        with self._agent("intake", root) as visit:
            history = [says("user", f"Please settle invoice {invoice['invoice_id']}.")]
            record = agents.fetch_invoice(invoice, self._release)
            self._use_tool("intake", visit, history, "fetch_invoice", {"invoice_id": invoice["invoice_id"]}, record)
            note = agents.intake(record, self._release, self._dice)
            self._chat("intake", visit, history, says("assistant", note))
        return note

    def _review(self, agent: str, root: Span, note: str) -> str:
        with self._agent(agent, root) as visit:
            answer = agents.review(agent, note, self._release, self._dice)
            self._chat(agent, visit, [says("user", note)], says("assistant", answer))
        return answer

    def _payment(self, root: Span, note: str, invoice: InvoiceFields) -> bool:
        with self._agent("payment", root) as visit:
            history = [says("user", note)]
            order = agents.payment_order(note)
            receipt = {"payment_id": f"PAY-{self._dice.randrange(10**5, 10**6)}", "status": "sent"}
            self._use_tool("payment", visit, history, "send_payment", order, receipt)
            answer = f"Invoice {order['invoice_id']} is paid, with reference {receipt['payment_id']}."
            self._chat("payment", visit, history, says("assistant", answer))
            right = all(invoice[name] == value for name, value in order.items())
            self._score(visit, "payment_correct", right)
        return right

    def _use_tool(
        self, agent: str, visit: Span, history: list[_Json], tool: str, arguments: InvoiceFields, result: InvoiceFields
    ) -> None:
        call_id = f"call_{self._dice.getrandbits(48):012x}"
        call = {
            "role": "assistant",
            "parts": [{"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments}],
        }
        self._chat(agent, visit, history, call)
        details = {
            "gen_ai.tool.name": tool,
            "gen_ai.tool.call.id": call_id,
            "gen_ai.tool.call.arguments": json.dumps(arguments),
            "gen_ai.tool.call.result": json.dumps(result),
        }
        with self._span("execute_tool", tool, visit, details):
            self._take(0.3)
        history += [
            call,
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": result}]},
        ]

    def _chat(self, agent: str, visit: Span, history: list[_Json], answer: _Json) -> None:
        system = json.dumps([{"type": "text", "content": agents.prompt(agent, self._release)}])
        sent, answered = json.dumps(history), json.dumps([answer])
        details = {
            "gen_ai.request.model": "scripted",
            "gen_ai.response.model": agents.model(agent, self._release),
            "gen_ai.system_instructions": system,
            "gen_ai.input.messages": sent,
            "gen_ai.output.messages": answered,
            "gen_ai.usage.input_tokens": len(system + sent) // 4,
            "gen_ai.usage.output_tokens": len(answered) // 4,
        }
        with self._span("chat", "scripted", visit, details):
            self._take(1.5)

    def _score(self, span: Span, name: str, passed: bool) -> None:
        details = {"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.label": "pass" if passed else "fail"}
        span.add_event("gen_ai.evaluation.result", details, self._now)

    def _take(self, seconds: float) -> None:
        self._now += int(seconds * self._dice.lognormvariate(0, 0.3) * SECOND)

    @contextmanager
    def _agent(self, agent: str, root: Span) -> Iterator[Span]:
        with self._span("invoke_agent", agent, root, {"gen_ai.agent.name": agent}) as visit:
            yield visit

    @contextmanager
    def _span(self, operation: str, subject: str, parent: Span | None, details: _Json) -> Iterator[Span]:
        context = set_span_in_context(parent) if parent else Context()
        attributes = {"gen_ai.operation.name": operation} | details
        self._take(0.001)
        span = self._tracer().start_span(f"{operation} {subject}", context, attributes=attributes, start_time=self._now)
        yield span
        span.end(self._now)

    def _tracer(self) -> Tracer:
        if (version := self._release.version) not in self._tracers:
            resource = Resource({"service.name": self._service, "service.version": version})
            provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, id_generator=_SeededIds(self._dice))
            provider.add_span_processor(self._processor)
            self._tracers[version] = provider.get_tracer("seamwatch.demo")
        return self._tracers[version]


def says(role: str, text: str) -> _Json:
    return {"role": role, "parts": [{"type": "text", "content": text}]}
