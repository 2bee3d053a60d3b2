"""One session in order, with each verdict and its evidence under the step or handoff that it is about."""

from collections import Counter

from seamwatch.cli.output.terminal import Piece, say
from seamwatch.diagnostics.explain import ExplainedHandoff, ExplainedStep, explain
from seamwatch.graders.registry import traits
from seamwatch.model.verdict import LEARNING, WATCHED, Comparison, Outcome, Quote, Sample, Verdict
from seamwatch.primitives.phrases import many, some
from seamwatch.wording.sentences import grounds, place, why

_STYLES: dict[Outcome, str] = {"fail": "bold red", "unknown": "yellow", "pass": "green"}
_HARMLESS = (LEARNING, *WATCHED)
_EXCERPT = 300
_NAMES = 8
_OUTCOME_WIDTH = 9
_ONE_LINE = 80
"""A pass whose two quotes are no longer than this together is printed on one line."""


def show_sample(sample: Sample) -> None:
    told, tally = explain(sample), Counter(verdict.outcome for verdict in sample.verdicts)
    outcomes = ", ".join(f"{tally[outcome]:,} {outcome}" for outcome in _STYLES)
    say((f"Session {told.session_id}", "bold"), f" of {told.pipeline}, {many(len(told.turns), 'turn')}: {outcomes}")
    plain: list[Verdict] = []
    for turn in told.turns:
        say()
        say((f"Trace {turn.trace_id}, {turn.start:%Y-%m-%d %H:%M:%S} UTC", "dim"))
        if turn.request:
            say(("user", "bold"), f" said {_excerpt(turn.request)}", indent=2)
        for event in turn.events:
            if isinstance(event.subject, ExplainedHandoff):
                _show_handoff(event.subject)
            else:
                _show_step(event.subject)
            plain += _show_verdicts(event.verdicts, event.subject)
    say()
    if not any(turn.handoffs for turn in told.turns):
        say("No handoffs.")
    plain += _show_verdicts(told.other_verdicts, None)
    if plain:
        names = sorted({verdict.dimension for verdict in plain})
        say(_label(plain[0]), f"{many(len(plain), 'more check')} with nothing to quote: {', '.join(names)}")


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"


def _captured(text: str | None) -> Piece:
    return ("(not captured)", "dim") if text is None else _excerpt(text) or ("(nothing)", "dim")


def _show_step(step: ExplainedStep) -> None:
    agent, span = (step.agent, "bold"), (f"  [{step.span_id}]", "dim")
    if step.tool:
        say(agent, f" called {step.tool} {_excerpt(step.arguments or '')}".rstrip(), span, indent=2)
        if step.error:
            say(("raised ", "red"), _excerpt(step.error), indent=4)
        elif not step.is_answered_later:
            say(("result ", "dim"), _captured(step.outcome), indent=4)
    elif step.error:
        say(agent, (" raised ", "red"), _excerpt(step.error), span, indent=2)
    else:
        say(agent, " said ", _captured(step.outcome), span, indent=2)


def _show_handoff(handoff: ExplainedHandoff) -> None:
    arrow = f"{handoff.sender} → {handoff.receiver}"
    say((arrow, "bold cyan"), f" ({handoff.kind})", (f"  [{handoff.span_id}]", "dim"), indent=2)
    # The newest message is last, after any history.
    received = handoff.received and " ".join(handoff.received.split())
    shown = f"…{received[-_EXCERPT:]}" if received and len(received) > _EXCERPT else _captured(received)
    say(("received ", "dim"), shown, indent=4)


def _show_verdicts(verdicts: list[Verdict], under: ExplainedStep | ExplainedHandoff | None) -> list[Verdict]:
    """Failures first. Returns the passes that have nothing to show, which are counted at the end."""
    plain, indent = [], 4 if under else 0
    for verdict in sorted(verdicts, key=lambda verdict: list(_STYLES).index(verdict.outcome)):
        is_delivery = isinstance(under, ExplainedHandoff) and traits(verdict.dimension).is_about_delivery
        if verdict.outcome == "pass" and not (verdict.evidence or verdict.reason or is_delivery):
            plain.append(verdict)
        elif verdict.evidence or verdict.reason not in _HARMLESS:
            _show_verdict(verdict, under, indent)
    for reason in _HARMLESS:
        if alike := [verdict for verdict in verdicts if verdict.reason == reason and not verdict.evidence]:
            names = some([_title(verdict, under) for verdict in alike], _NAMES)
            say(_label(alike[0]), f"{names}: {why(reason)}", indent=indent)
    return plain


def _show_verdict(verdict: Verdict, under: ExplainedStep | ExplainedHandoff | None, indent: int) -> None:
    line = _title(verdict, under)
    if verdict.reason:
        # What became of a field is in its reason's name, which the reason's meaning takes for granted.
        is_fate = verdict.outcome == "fail" and traits(verdict.dimension).is_about_delivery
        line += f" {verdict.reason.replace('_', ' ')}: {grounds(verdict)}" if is_fate else f": {grounds(verdict)}"
    evidence = verdict.evidence
    if not evidence:
        say(_label(verdict), line, indent=indent)
    elif _repeats_the_call(verdict, evidence, under):
        say(_label(verdict), f"{verdict.dimension}: {grounds(verdict) if verdict.reason else 'none'}", indent=indent)
    elif verdict.outcome != "fail" and len(evidence.expected.text + evidence.found.text) <= _ONE_LINE:
        say(_label(verdict), f"{line}  ", *_quoted(evidence.expected), " → ", *_quoted(evidence.found), indent=indent)
    else:
        say(_label(verdict), line, indent=indent)
        sides = ("asked", "got") if traits(verdict.dimension).is_sign_of_failure else ("expected", "found")
        for side, quote in zip(sides, (evidence.expected, evidence.found), strict=True):
            say((f"{side:{_OUTCOME_WIDTH}}", "dim"), *_quoted(quote), indent=indent + _OUTCOME_WIDTH)


def _repeats_the_call(verdict: Verdict, evidence: Comparison, under: ExplainedStep | ExplainedHandoff | None) -> bool:
    """Its two sides are the call and the outcome that were printed just above."""
    is_call = isinstance(under, ExplainedStep) and under.tool == evidence.found.source
    return is_call and traits(verdict.dimension).repeats_spans


def _title(verdict: Verdict, under: ExplainedStep | ExplainedHandoff | None) -> str:
    if isinstance(under, ExplainedHandoff) and traits(verdict.dimension).is_about_delivery and verdict.field:
        return verdict.field
    name = " ".join(filter(None, (verdict.dimension, verdict.field)))
    if under:
        return name
    return f"{name} at {place(verdict.check)}" + (f" [{verdict.span_id}]" if verdict.span_id else "")


def _label(verdict: Verdict) -> Piece:
    return f"{verdict.outcome:{_OUTCOME_WIDTH}}", _STYLES[verdict.outcome]


def _quoted(quote: Quote) -> list[Piece]:
    return [f"“{quote.text}”" if quote.text else ("nothing", "italic"), (f" ({quote.source})", "dim")]
