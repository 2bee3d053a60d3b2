"""One session, handoff by handoff."""

from seamwatch.cli.output.terminal import say
from seamwatch.diagnostics.explain import ExplainedField, ExplainedHandoff, ExplainedTurn, explain
from seamwatch.model.verdict import LEARNING, LEFT_OUT, Sample
from seamwatch.primitives.phrases import many, some
from seamwatch.wording.sentences import grounds, place

_STYLES = {"pass": "green", "fail": "bold red", "unknown": "yellow"}
_HARMLESS = (LEARNING, LEFT_OUT)
_EXCERPT = 300
_UNGRADED_SHOWN = 8


def show_sample(sample: Sample) -> None:
    told = explain(sample)
    say((f"Session {told.session_id}", "bold"), f" of {told.pipeline}, {many(len(told.turns), 'turn')}")
    # A handoff's fields speak for themselves. Any other failure has to be checked against what was said and done.
    needs_steps = any(verdict.outcome == "fail" for verdict in told.other_verdicts)
    for turn in told.turns:
        say()
        say((f"Trace {turn.trace_id}, {turn.start:%Y-%m-%d %H:%M:%S} UTC", "dim"))
        if turn.request:
            say(("user ", "bold"), _excerpt(turn.request), indent=2)
        for handoff in turn.handoffs:
            _show_handoff(handoff)
        if needs_steps:
            _show_steps(turn)
    if not any(turn.handoffs for turn in told.turns):
        say("No handoffs.", indent=2)
    others = [verdict for verdict in told.other_verdicts if verdict.outcome != "pass"]
    passed = sorted({verdict.dimension for verdict in told.other_verdicts} - {verdict.dimension for verdict in others})
    if told.other_verdicts:
        say()
    for verdict in others:
        subject = " ".join(filter(None, (verdict.dimension, verdict.field, "at", place(verdict.check))))
        line = f"{subject}: {grounds(verdict)} (span {verdict.span_id})"
        say((f"{verdict.outcome:8}", _STYLES[verdict.outcome]), line)
    if passed:
        say(("pass    ", _STYLES["pass"]), ", ".join(passed))


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"


def _show_steps(turn: ExplainedTurn) -> None:
    say(("Steps", "bold"), indent=2)
    for step in turn.steps:
        did = f"called {step.tool} {_excerpt(step.arguments or '')} →" if step.tool else "said"
        outcome = f"raised {step.error}" if step.error else step.outcome
        seen = "(not captured)" if outcome is None else _excerpt(outcome)
        say((f"{step.span_id} ", "dim"), (step.agent, "bold"), f" {did} {seen}", indent=4)
        if values := turn.unfounded.get(step.span_id):
            say((f"no origin in the session: {', '.join(values)}", "yellow"), indent=6)


def _show_handoff(handoff: ExplainedHandoff) -> None:
    say((f"{handoff.sender} → {handoff.receiver}", "bold"), f" ({handoff.kind}), span {handoff.span_id}", indent=2)
    if handoff.received is not None:
        received = " ".join(handoff.received.split())
        say(("received ", "dim"), received if len(received) <= _EXCERPT else f"…{received[-_EXCERPT:]}", indent=4)
    width = max((len(field.field) for field in handoff.fields), default=0)
    for field in handoff.fields:
        if (verdict := field.verdict) and verdict.reason not in _HARMLESS:
            name = f"{field.field:{width}}  " if field.field else ""
            why = f": {grounds(verdict)}" if verdict.reason else ""
            line = _fate(field, width) + why if field.fate else name + grounds(verdict)
            say((f"{verdict.outcome:9}", _STYLES[verdict.outcome]), line, indent=4)
    for reason in _HARMLESS:
        absent = [field for field in handoff.fields if field.verdict and field.verdict.reason == reason]
        if absent and absent[0].verdict:
            line = f"{some([field.field for field in absent], _UNGRADED_SHOWN)} missing: {grounds(absent[0].verdict)}"
            say((f"{'unknown':9}", _STYLES["unknown"]), line, indent=4)
    ungraded = [field for field in handoff.fields if not field.verdict]
    for field in ungraded[:_UNGRADED_SHOWN]:
        say((f"{'':9}{_fate(field, width)}: not expected here", "dim"), indent=4)
    if len(ungraded) > _UNGRADED_SHOWN:
        say((f"{'':9}and {many(len(ungraded) - _UNGRADED_SHOWN, 'more field')} not expected here", "dim"), indent=4)


def _fate(field: ExplainedField, width: int) -> str:
    return f"{field.field:{width}}  {field.value} {f'became {field.instead}' if field.instead else field.fate}"
