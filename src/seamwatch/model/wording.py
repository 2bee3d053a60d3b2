"""Incidents and verdicts as sentences, the same in the terminal, the log and the pages."""

import re

from seamwatch.model.incident import Cause, Incident, Shift
from seamwatch.model.verdict import Check

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

REASONS = {
    "missing": "it usually arrives here",
    "missing_at_source": "it usually arrives here, and is no longer in its source's result",
    "altered": "another value stands in its place",
    "learning": "too few sessions yet to know whether it should arrive",
    "no_content": "the receiver's input was not captured",
    "input_incomplete": "part of the receiver's input was cut or not recorded",
    "raised": "its last attempt raised an error",
    "failed": "the evaluator failed it",
}
"""What a verdict's `reason` means."""

_PAYLOAD_TROUBLE = {
    "missing": "is missing from",
    "missing_at_source": "is missing at its source for",
    "altered": "arrives altered in",
}


def printable(text: str) -> str:
    """Text from spans must not move the cursor or forge a line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def percent(rate: float) -> str:
    return f"{rate:.1%}" if 0 < rate < 0.01 else f"{rate:.0%}"


def place(check: Check) -> str:
    return " → ".join(filter(None, (check.sender, check.receiver))) or "the whole run"


def finding(incident: Incident) -> str:
    now, where = percent(incident.after.rate), place(incident.check)
    if incident.dimension == "payload" and incident.field:
        trouble = _PAYLOAD_TROUBLE.get(incident.reason or "", f"fails ({incident.reason}) in")
        what = f"`{incident.field}` {trouble} {now} of {where} handoffs"
    elif incident.dimension == "coverage":
        what = f"the content of {now} of {where} handoffs cannot be seen"
    else:
        what = f"{_subject(incident)} fails in {now} of sessions"
    pipeline = incident.pipeline + (f" ({incident.environment})" if incident.environment else "")
    return f"{pipeline}: {what} (was {percent(incident.before.rate)}) since {incident.onset:%b %d %H:%M} UTC."


def cause_line(cause: Cause) -> str:
    if not cause.suspects:
        return "Cause unknown: no recorded change explains it."
    return f"Cause ({cause.confidence}): " + "; or ".join(suspect.change.summary for suspect in cause.suspects) + "."


def symptom_line(shift: Shift) -> str:
    return f"{_subject(shift)} ({percent(shift.before.rate)} → {percent(shift.after.rate)} failing)"


def _subject(shift: Shift) -> str:
    where = place(shift.check)
    if shift.dimension == "error":
        return f"{where}'s call to `{shift.field}`" if shift.field else f"the agent {where}"
    if shift.dimension == "payload" and shift.field:
        return f"`{shift.field}` on {where}"
    name = f"the `{shift.field}` {shift.dimension}" if shift.field else shift.dimension
    return f"{name} {'on' if shift.sender else 'of'} {where}"
