"""Incidents, standing findings and verdicts as sentences, the same in the terminal, the log and the pages."""

from seamwatch.model.change import Effect, SideEffect
from seamwatch.model.incident import Cause, Incident, Shift
from seamwatch.model.judge import JUDGE, KINDS, UNDECIDED
from seamwatch.model.problems import in_tense, problem
from seamwatch.model.review import Tolerated
from seamwatch.model.standing import NEVER_ARRIVES, StandingFinding
from seamwatch.model.status import Uncounted
from seamwatch.model.verdict import Check, Outcome, Verdict
from seamwatch.primitives.phrases import many, percent

_SHARED_REASONS = {
    "left_out": "it often arrives here, but nothing shows that it was needed, so only its rate is watched",
    "doubtful": "it is unusual here, but not so rare that it must be wrong, so only its rate is watched",
    "learning": "too few sessions yet to know whether it should arrive",
    "no_content": "the receiver's input was not captured",
    "input_incomplete": "part of the receiver's input was cut or not recorded",
    "content_missing": "content that it needs was cut or not captured",
    "spans_missing": "some of the session's spans never came",
    "standing": "it has been so since the check began, and is part of a standing finding that nobody has confirmed",
    "handoffs_stopped": "sessions keep coming, and none has a handoff any more",
    "pinned": "a review pinned it, and it did not arrive",
    "waived": "a review accepted this as expected",
    **{reason: kind.meaning for reason, kind in KINDS.items()},
    **UNDECIDED,
}
"""What the reasons mean that no one grader owns."""

_NEARLY_NORMAL = 0.03
_PAYLOAD_TROUBLE = {
    "missing": "[is|was] missing from",
    "missing_at_source": "[is|was] missing at its source for",
    "altered": "[arrives|arrived] altered in",
    "left_out": "[is|was] missing from",
    "not_passed_on": "[is|was] missing from",
    "pinned": "[is|was] missing from",
    "doubtful": "[is|was] in doubt in",
    "invented": "[is|was] replaced by a value with no origin in",
    "placeholder": "[is|was] replaced by an unfilled placeholder in",
}


def pipeline_title(name: str, environment: str) -> str:
    return f"{name} ({environment})" if environment else name


def place(check: Check) -> str:
    return " → ".join(filter(None, (check.sender, check.receiver))) or "the whole run"


def finding(incident: Incident) -> str:
    """An open incident gives its present rate. A resolved one speaks in the past, with its end."""
    pipeline, end = pipeline_title(incident.pipeline, incident.environment), incident.ended_at or incident.resolved_at
    start = f"{incident.onset:%b %d %H:%M}"
    if end:
        when = f"from {start} to {end:{'%H:%M' if end.date() == incident.onset.date() else '%b %d %H:%M'}} UTC"
    else:
        when = f"since {start} UTC"
    if incident.dimension == "assertion":
        counts = f"{incident.after.failed:,} of {incident.after.sessions:,} sessions"
        broken = f"the assertion `{incident.field}` {'was' if end else 'is'} broken in {counts}"
        demand = f" {incident.description}" if incident.description else ""
        return f"{pipeline}: {broken} {when}, first by {place(incident.check)}.{demand}"
    usual = f"{'normally' if end else 'was'} {percent(incident.before.rate)}"
    rate, latest = incident.present.rate, ""
    if incident.latest and incident.latest.rate <= incident.before.rate + _NEARLY_NORMAL:
        rate = (incident.after - incident.latest).rate
        latest = f" It seems to be over: the latest {incident.latest.sessions:,} look normal."
    elif incident.latest:
        latest = f" That is the rate of the latest {incident.latest.sessions:,}."
    trouble, reason = _trouble(incident, percent(rate), bool(end))
    return f"{pipeline}: {trouble} ({usual}) {when}{f': {why(reason)}' if reason else ''}.{latest}"


def _trouble(incident: Incident, rate: str, is_past: bool) -> tuple[str, str | None]:
    """With the reason, if those words do not give it."""
    where = place(incident.check)
    if wrong := problem(incident, is_past=is_past):
        return f"{wrong} in {rate} of sessions", None
    if incident.dimension == "payload" and incident.field and (trouble := _PAYLOAD_TROUBLE.get(incident.reason or "")):
        return f"`{incident.field}` {in_tense(trouble, is_past)} {rate} of {where} handoffs", None
    if incident.dimension == "coverage":
        return f"the content of {rate} of {where} handoffs {in_tense('[cannot|could not]', is_past)} be seen", None
    if incident.worse_than is not None:
        worse = f"{in_tense('[is|was]', is_past)} worse than {incident.worse_than:.3g}"
        return f"{subject(incident)} {worse} in {rate} of sessions", None
    reason = None if incident.dimension == "score" else incident.reason
    return f"{subject(incident)} {in_tense('[fails|failed]', is_past)} in {rate} of sessions", reason


def standing_line(standing: StandingFinding) -> str:
    if standing.reason == NEVER_ARRIVES:
        missed = f"`{standing.field}` has arrived in 0 of {standing.checked:,} {place(standing.check)} handoffs"
        return f"{missed}, although a later tool call takes it as an argument."
    share = f"{percent(standing.rate)} of sessions ({standing.failed:,} of {standing.checked:,})"
    line = f"{subject(standing.check)} has looked wrong from the start, in {share}: {why(standing.reason)}."
    return f"T{line[1:]}" if line.startswith("the ") else line


def cause_line(cause: Cause) -> str:
    if not cause.suspects:
        return "Cause unknown: no recorded change explains it."
    return closed(f"Cause ({cause.confidence}): " + "; or ".join(suspect.change.summary for suspect in cause.suspects))


def closed(sentence: str) -> str:
    """With a full stop, unless it ends in a quote that has one."""
    return sentence if sentence.endswith('."') else f"{sentence}."


def effect_line(effect: Effect) -> str:
    if effect.verdict == "harm":
        return f"It did harm: see incident {effect.incident}."
    if effect.check:
        return f"{many(effect.sessions, 'session')} do not prove harm, but {subject(effect.check)} looks worse in them."
    if effect.verdict == "suspected":
        return f"It is one of the suspects of incident {effect.incident}."
    if effect.could_hide is None:
        return (
            f"Too few sessions to tell whether it did harm: {effect.sessions:,} with it, {effect.controls:,} without."
        )
    hidden = f"A drop of up to {max(1, round(100 * effect.could_hide))} in 100 could still hide."
    rest = f" That leaves out {many(effect.left_out, 'check')} in an incident or loosened." if effect.left_out else ""
    return f"No harm is visible in {many(effect.sessions, 'session')}. {hidden}{rest}"


def tolerated_line(tolerated: Tolerated) -> str:
    alerts = f"alerts only above {percent(tolerated.up_to)}" if tolerated.up_to < 1 else "does not alert"
    marked = "marked a false alarm" if tolerated.ruling == "false_alarm" else "marked expected"
    because = f"incident {tolerated.incident} was {marked}" if tolerated.incident else "of a review"
    return f"The check of {subject(tolerated.check)} {alerts} until its rate recovers, because {because}."


def uncounted_lines(uncounted: Uncounted) -> list[str]:
    lines = {
        "sessions were graded and left out of the rates, since they were much older than the latest.": uncounted.old,
        "scores or other verdicts came too late to count towards a rate.": uncounted.late,
        "sessions were left ungraded by sampling, since seamwatch was overloaded.": uncounted.sampled_out,
    }
    return [f"{count:,} {line}" for line, count in lines.items() if count]


def symptom_line(shift: Shift) -> str:
    return f"{subject(shift)} ({percent(shift.before.rate)} → {percent(shift.after.rate)} failing)"


def context_line(context: SideEffect) -> str:
    if context.measure in ("seconds", "tokens"):
        places = 1 if context.measure == "seconds" else 0
        return (
            f"{context.subject} takes {context.after:,.{places}f} {context.measure} (was {context.before:,.{places}f})"
        )
    verb = {"edge_share": "is taken by", "error_rate": "raises in", "failure_rate": "fails in"}[context.measure]
    return f"{context.subject} {verb} {percent(context.after)} of sessions (was {percent(context.before)})"


def why(reason: str | None) -> str:
    return meaning(reason or "") or (reason or "").replace("_", " ")


def meaning(reason: str) -> str | None:
    # Imported here, since a receiver loads this module and may never need the graders.
    from seamwatch.graders.registry import meaning_of

    return _SHARED_REASONS.get(reason) or meaning_of(reason)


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
    if shift.field == JUDGE:
        return f"{shift.dimension} {'on' if shift.sender else 'of'} {where} (by the judge)"
    if shift.dimension == "payload" and shift.field:
        return f"`{shift.field}` on {where}"
    name = f"the `{shift.field}` {shift.dimension}" if shift.field else shift.dimension
    return f"{name} {'on' if shift.sender else 'of'} {where}"
