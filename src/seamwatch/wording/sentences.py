"""Incidents and verdicts as sentences, the same in the terminal, the log and the pages."""

from seamwatch.model.incident import Cause, Incident, Shift, SideEffect
from seamwatch.model.verdict import Check, Outcome, Verdict
from seamwatch.primitives.phrases import percent

REASONS = {
    "missing": "it usually arrives here",
    "missing_at_source": "it usually arrives here, and is no longer in its source's result",
    "altered": "another value stands in its place",
    "left_out": "it often arrives here, but nothing shows that it was needed, so only its rate is watched",
    "not_passed_on": "the user asked for it and the tool normally gets it, but the task left it out",
    "invented": "a value has no origin in the session and follows from none",
    "placeholder": "a placeholder was left unfilled",
    "contradicted": "it differs from what was settled earlier, and the user has not changed it",
    "stale": "the user has since changed it, and this is the old value",
    "refuted": "the user was quoted an amount that the tool then refused as wrong",
    "charged_otherwise": "the user was quoted one amount, and the tool then charged another",
    "claimed_over_failure": "it reports success, although a call failed and was never made good",
    "never_done": "it reports success, although the tool that such a report normally follows never worked",
    "blind_retry": "the same call failed in the same way three times or more, and never worked",
    "bouncing": "the same message went back and forth with nothing done in between",
    "unanswered": "the session ended with no answer, at a point where this agent normally goes on",
    "ending_unseen": "how the session ended was not captured",
    "unreconciled": "two agents gave different values for one thing, and the run went on without a word about it",
    "undeclared_route": "the contract does not let this request go to that agent",
    "unexpected_route": "the work did not go to the agent that the span names as expected",
    "senders_tool": "it called a tool that only the agent before it has",
    "unlisted_tool": "it called a tool that it was not offered",
    "bad_arguments": "a call's arguments break the tool's schema",
    "rate_limited": "its last attempt hit a rate limit or a quota",
    "context_overflow": "its input no longer fits the model's context",
    "timed_out": "its last attempt timed out",
    "cascading_timeout": "it timed out while waiting for an agent that was held up",
    "learning": "too few sessions yet to know whether it should arrive",
    "no_content": "the receiver's input was not captured",
    "input_incomplete": "part of the receiver's input was cut or not recorded",
    "raised": "its last attempt raised an error",
    "failed": "the evaluator failed it",
    "past_threshold": "the score is past its declared threshold",
    "numeric": "a number with no declared threshold, which is watched for drift",
    "unread_label": "its label is not one known to pass or fail: list those that do under `scores`",
    "no_opinion": "the evaluator failed, or could not tell",
    "outside_vocabulary": "its value is not among the declared ones",
    "not_stated": "the message gives no value for it",
    "not_structured": "a schema is declared, and the message is prose",
    "rule_false": "the declared expression is false",
    "rule_error": "the declared rule could not be evaluated, as when a key is absent",
    "content_missing": "content that it needs was cut or not captured",
    "out_of_order": "the step that must come first had not succeeded",
    "forbidden": "this step is forbidden",
    "after_refusal": "it went ahead after a refusal",
    "not_retrieved": "no earlier result of its source holds this argument's value",
    "second_value": "a field that must have one value has a second",
    "never_happened": "the session ended without the required step",
    "start_unseen": "the session began before what was seen of it",
    "spans_missing": "some of the session's spans never came",
    "session_too_long": "the session outgrew what is remembered of it",
    "no_usage": "a model call reported no tokens",
    "pinned": "a review pinned it, and it did not arrive",
    "waived": "a review accepted this as expected",
    "no_price": "a model has no entry under `prices`",
}
"""What a verdict's `reason` means."""

_PAYLOAD_TROUBLE = {
    "missing": "is missing from",
    "missing_at_source": "is missing at its source for",
    "altered": "arrives altered in",
    "left_out": "is missing from",
    "pinned": "is missing from",
    "invented": "is replaced by a value with no origin in",
    "placeholder": "is replaced by an unfilled placeholder in",
}


def pipeline_title(name: str, environment: str) -> str:
    return f"{name} ({environment})" if environment else name


def place(check: Check) -> str:
    return " → ".join(filter(None, (check.sender, check.receiver))) or "the whole run"


def finding(incident: Incident) -> str:
    now, where = percent(incident.after.rate), place(incident.check)
    if incident.dimension == "payload" and incident.field:
        trouble = _PAYLOAD_TROUBLE.get(incident.reason or "", f"fails ({incident.reason}) in")
        what = f"`{incident.field}` {trouble} {now} of {where} handoffs"
    elif incident.dimension == "coverage":
        what = f"the content of {now} of {where} handoffs cannot be seen"
    elif incident.worse_than is not None:
        what = f"{subject(incident)} is worse than {incident.worse_than:.3g} in {now} of sessions"
    else:
        what = f"{subject(incident)} fails in {now} of sessions"
    pipeline = pipeline_title(incident.pipeline, incident.environment)
    if incident.dimension == "assertion":
        broken = (
            f"the assertion `{incident.field}` is broken in {incident.after.failed:,} of {incident.after.sessions:,}"
        )
        demand = f" {incident.description}" if incident.description else ""
        return f"{pipeline}: {broken} sessions since {incident.onset:%b %d %H:%M} UTC, first by {where}.{demand}"
    return f"{pipeline}: {what} (was {percent(incident.before.rate)}) since {incident.onset:%b %d %H:%M} UTC."


def cause_line(cause: Cause) -> str:
    if not cause.suspects:
        return "Cause unknown: no recorded change explains it."
    return f"Cause ({cause.confidence}): " + "; or ".join(suspect.change.summary for suspect in cause.suspects) + "."


def symptom_line(shift: Shift) -> str:
    return f"{subject(shift)} ({percent(shift.before.rate)} → {percent(shift.after.rate)} failing)"


def context_line(context: SideEffect) -> str:
    if context.measure in ("seconds", "tokens"):
        places = 1 if context.measure == "seconds" else 0
        return (
            f"{context.subject} takes {context.after:,.{places}f} {context.measure} (was {context.before:,.{places}f})"
        )
    verb = "is taken by" if context.measure == "edge_share" else "raises in"
    return f"{context.subject} {verb} {percent(context.after)} of sessions (was {percent(context.before)})"


def why(reason: str | None) -> str:
    return REASONS.get(reason or "", (reason or "").replace("_", " "))


def grounds(verdict: Verdict) -> str:
    reason = why(verdict.reason or "arrived")
    return f"{reason}, after an earlier failure" if verdict.inherited else reason


def verdict_line(check: Check, outcome: Outcome, reason: str | None) -> str:
    verbs = {"pass": "passed", "fail": "failed", "unknown": "was left undecided"}
    verb = "is missing" if reason == "missing" else verbs[outcome]
    return f"{subject(check)} {verb}{f': {why(reason)}' if reason else ''}."


def subject(shift: Shift | Check) -> str:
    where = place(shift if isinstance(shift, Check) else shift.check)
    if shift.dimension == "error":
        return f"{where}'s call to `{shift.field}`" if shift.field else f"the agent {where}"
    if shift.dimension == "payload" and shift.field:
        return f"`{shift.field}` on {where}"
    name = f"the `{shift.field}` {shift.dimension}" if shift.field else shift.dimension
    return f"{name} {'on' if shift.sender else 'of'} {where}"
