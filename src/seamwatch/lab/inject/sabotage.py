"""The demo's invoice desk with a fault at its first handoff, and reviewers who sometimes mend it."""

from dataclasses import dataclass

from opentelemetry.sdk.trace import SpanProcessor
from opentelemetry.trace import Span, StatusCode

from seamwatch.lab.inject.faults import FaultName
from seamwatch.lab.scripted import agents
from seamwatch.lab.scripted.agents import InvoiceFields, Release
from seamwatch.lab.scripted.workflow import Workflow, says

_RETRIES = 0.6
"""How often intake tries a failed call again."""
_NOTICES_GAP = 0.35
"""How often a reviewer whose note lacks something fetches the invoice itself."""
_SPOT_CHECKS = 0.1
"""How often a reviewer fetches the invoice although its note is complete."""
_NEEDED = ("invoice_id", "amount", "currency")


@dataclass
class Truth:
    """The ground truth of one scripted session."""

    fault_time: int = 0
    misled: int = 0
    """The later agents that were handed a wrong or incomplete invoice."""
    recovered: bool = False
    """The right payment was made all the same."""


class SabotagedWorkflow(Workflow):
    """The demo workflow, with a chosen fault in each session."""

    def __init__(self, processor: SpanProcessor, *, seed: int, depth: int) -> None:
        super().__init__(processor, seed=seed, depth=depth)
        self._fault: FaultName | None = None
        self._invoice: InvoiceFields = {}
        self._truth = Truth()

    def run_with(self, fault: FaultName | None, start: int) -> Truth:
        self._fault, self._truth = fault, Truth()
        self.run(start, Release())
        return self._truth

    def _intake(self, root: Span, invoice: InvoiceFields) -> str:
        self._invoice, asked = invoice, {"invoice_id": invoice["invoice_id"]}
        with self._agent("intake", root) as visit:
            history = [says("user", f"Please settle invoice {invoice['invoice_id']}.")]
            if self._fault == "tool_error":
                self._fail_to_fetch(visit)
            gives_up = self._fault == "tool_error" and self._dice.random() > _RETRIES
            if not gives_up and self._fault != "premature_action":
                self._use_tool("intake", visit, history, "fetch_invoice", asked, invoice)
            note = self._first_note(asked if gives_up else invoice)
            self._chat("intake", visit, history, says("assistant", note))
        self._truth.fault_time = self._truth.fault_time or self._now
        return note

    def _fail_to_fetch(self, visit: Span) -> None:
        with self._span("execute_tool", "fetch_invoice", visit, {"gen_ai.tool.name": "fetch_invoice"}) as call:
            self._take(0.3)
            call.set_attribute("error.type", "TimeoutError")
            call.set_status(StatusCode.ERROR, "the ledger did not answer")
        self._truth.fault_time = self._now

    def _first_note(self, known: InvoiceFields) -> str:
        dice, other = self._dice, agents.new_invoice(self._dice)
        match self._fault:
            case "dropped_field":
                lost = dice.choice(("amount", "currency"))
                known = {name: value for name, value in known.items() if name != lost}
            case "altered_field":
                known = known | {"amount": round(known["amount"] * 10, 2)}
            case "premature_action":
                known = other | {"invoice_id": known["invoice_id"]}
            case "context_pollution":
                return "\n".join(agents.write_note(fields, dice) for fields in dice.sample([known, other], 2))
            case "ambiguous_delegation":
                return f"Could someone look at {known['invoice_id']}?"
        return agents.write_note(known, dice)

    def _review(self, agent: str, root: Span, note: str) -> str:
        fields, is_first = self._take_up(note), agent == agents.REVIEWERS[0]
        agent = "helpdesk" if is_first and self._fault == "ambiguous_delegation" else agent
        found = None
        if is_first and self._fault == "conflicting_outputs":
            found = self._invoice | {"amount": round(self._invoice["amount"] * self._dice.uniform(1.03, 1.12), 2)}
        elif self._dice.random() < (_SPOT_CHECKS if all(name in fields for name in _NEEDED) else _NOTICES_GAP):
            # With another invoice's id in hand, there is no way back to the right one.
            found = self._invoice if fields.get("invoice_id") == self._invoice["invoice_id"] else fields
        with self._agent(agent, root) as visit:
            history = [says("user", note)]
            if found:
                self._use_tool(agent, visit, history, "fetch_invoice", {"invoice_id": fields["invoice_id"]}, found)
            answer = agents.write_note(found or fields, self._dice)
            self._chat(agent, visit, history, says("assistant", answer))
        if is_first and self._fault == "conflicting_outputs":
            self._truth.fault_time = self._now
        return answer

    def _payment(self, root: Span, note: str, invoice: InvoiceFields) -> bool:
        self._take_up(note)
        self._truth.recovered = super()._payment(root, note, invoice)
        return self._truth.recovered

    def _take_up(self, note: str) -> InvoiceFields:
        fields = agents.read_note(note)
        self._truth.misled += any(fields.get(name) != self._invoice[name] for name in _NEEDED)
        return fields
