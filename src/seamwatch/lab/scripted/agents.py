"""An invoice desk of scripted agents. No model runs: each follows its prompt, and knows only the note that it got."""

import re
from dataclasses import dataclass
from random import Random
from typing import Any

InvoiceFields = dict[str, Any]
"""An invoice, or as much of it as a note or a tool call has."""

REVIEWERS = ("approval", "compliance", "budget", "audit", "treasury")
MAX_DEPTH = len(REVIEWERS) + 2

_SUPPLIERS = ("Alder Paper", "Basalt Freight", "Cobalt Print", "Dune Catering", "Ember Tools", "Fjord Energy")
_CURRENCIES = ("EUR", "GBP", "CHF", "CAD", "AUD")
_NOTES = (
    "Invoice {invoice_id} from {supplier} is for {amount} {currency}, due {due_date}.",
    "Please handle {invoice_id}: {currency} {amount} to {supplier} by {due_date}.",
    "- **Invoice:** {invoice_id}\n- **Supplier:** {supplier}\n- **Amount:** {amount} {currency}\n- **Due:** {due_date}",
)
_READINGS = {
    "invoice_id": r"INV-\d+",
    "supplier": "|".join(_SUPPLIERS),
    "amount": r"[\d,]+\.\d\d",
    "currency": "|".join(_CURRENCIES),
    "due_date": r"\d{4}-\d\d-\d\d",
}
_SLIPS = 0.03
"""How often intake leaves the currency out although its prompt asks for it."""
_UNASKED = 0.6
"""How often it passes the currency on although its prompt does not."""
_ROUNDS = 0.4


@dataclass(frozen=True)
class Release:
    """The deployed version of the invoice desk, and which scripted changes it has."""

    version: str = "1.0.0"
    brief_intake: bool = False
    """Intake's prompt no longer asks for the currency."""
    rounding_model: bool = False
    """The first reviewer is answered by a snapshot that often rounds the amount."""
    cents_from_tool: bool = False
    """Intake's tool gives `amount_cents` in place of `amount`."""
    new_intake_model: bool = False
    """Intake is answered by a newer model, which changes nothing."""
    reworded_reviewer: bool = False
    """The reviewers' prompts are reworded, which changes nothing."""


def names(depth: int) -> list[str]:
    return ["intake", *REVIEWERS[: depth - 2], "payment"]


def prompt(agent: str, release: Release) -> str:
    if agent == "intake":
        fields = "amount and due date" if release.brief_intake else "amount, currency and due date"
        task = f"Fetch the invoice, and pass on its id, supplier, {fields}."
    elif agent == "payment":
        task = "Pay the invoice."
    else:
        task = f"Check the invoice{' with care' if release.reworded_reviewer else ''}, and pass on all its details."
    return f"You are the {agent} agent of an invoice desk. {task}"


def model(agent: str, release: Release) -> str:
    is_new = {"intake": release.new_intake_model, REVIEWERS[0]: release.rounding_model}.get(agent)
    return "scripted-2026-09" if is_new else "scripted-2026-03"


def new_invoice(dice: Random) -> InvoiceFields:
    return {
        "invoice_id": f"INV-{dice.randrange(10**5, 10**6)}",
        "supplier": dice.choice(_SUPPLIERS),
        "amount": dice.randrange(50, 9000) + dice.randrange(5, 96) / 100,
        "currency": dice.choice(_CURRENCIES),
        "due_date": f"2027-{dice.randrange(1, 13):02}-{dice.randrange(1, 29):02}",
        "cost_centre": f"CC-{dice.randrange(100, 1000)}",
    }


def fetch_invoice(invoice: InvoiceFields, release: Release) -> InvoiceFields:
    if not release.cents_from_tool:
        return invoice
    rest = {name: value for name, value in invoice.items() if name != "amount"}
    return rest | {"amount_cents": round(invoice["amount"] * 100)}


def intake(record: InvoiceFields, release: Release, dice: Random) -> str:
    fields = record | {"amount": record.get("amount") or record["amount_cents"]}
    if dice.random() > (_UNASKED if "currency" not in prompt("intake", release) else 1 - _SLIPS):
        del fields["currency"]
    return write_note(fields, dice)


def review(agent: str, note: str, release: Release, dice: Random) -> str:
    fields = read_note(note)
    if agent == REVIEWERS[0] and release.rounding_model and "amount" in fields and dice.random() < _ROUNDS:
        fields["amount"] = round(fields["amount"])
    return write_note(fields, dice)


def payment_order(note: str) -> InvoiceFields:
    """The payment tool's arguments. Like a real model, it guesses a currency that the note lacks."""
    fields = {"currency": "USD"} | read_note(note)
    return {name: fields.get(name) for name in ("invoice_id", "amount", "currency")}


def write_note(fields: InvoiceFields, dice: Random) -> str:
    words = {name: fields.get(name, "") for name in _READINGS}
    if "amount" in fields:
        words["amount"] = f"{fields['amount']:,.2f}"
    return re.sub(r" +(?=[ ,\n])", "", dice.choice(_NOTES).format(**words))


def read_note(note: str) -> InvoiceFields:
    fields: InvoiceFields = {
        name: found[0] for name, pattern in _READINGS.items() if (found := re.search(pattern, note))
    }
    return fields | ({"amount": float(fields["amount"].replace(",", ""))} if "amount" in fields else {})
