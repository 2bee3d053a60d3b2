"""One session, handoff by handoff."""

from seamwatch.cli._terminal import many, say
from seamwatch.model.stored import as_datetime
from seamwatch.model.verdict import Sample, Verdict
from seamwatch.model.wording import REASONS, place
from seamwatch.sessions.lineage import Crossing, Followed, Lineage, follow

_STYLES = {"pass": "green", "fail": "bold red", "unknown": "yellow"}
_EXCERPT = 300
_UNGRADED_SHOWN = 8


def show_sample(sample: Sample) -> None:
    session = sample.session
    say((f"Session {session.id}", "bold"), f" of {session.pipeline.name}, {many(len(session.turns), 'turn')}")
    lineage, unshown = Lineage(), list(sample.verdicts)
    for turn in session.turns:
        say()
        say((f"Trace {turn.trace_id}, {as_datetime(turn.start):%Y-%m-%d %H:%M:%S} UTC", "dim"))
        for crossing in follow(lineage, turn):
            _show_crossing(crossing, unshown)
    if not lineage.handoffs:
        say("No handoffs.", indent=2)
    others = [verdict for verdict in unshown if verdict.outcome != "pass"]
    passed = sorted({verdict.dimension for verdict in unshown} - {verdict.dimension for verdict in others})
    if unshown:
        say()
    for verdict in others:
        subject = " ".join(filter(None, (verdict.dimension, verdict.field, "at", place(verdict.check))))
        say((f"{verdict.outcome:8}", _STYLES[verdict.outcome]), f"{subject}: {_why(verdict)} (span {verdict.span_id})")
    if passed:
        say(("pass    ", _STYLES["pass"]), ", ".join(passed))


def _show_crossing(crossing: Crossing, unshown: list[Verdict]) -> None:
    handoff = crossing.handoff
    here = ("payload", handoff.sender, handoff.receiver, crossing.position)
    verdicts = [v for v in unshown if (v.dimension, v.sender, v.receiver, v.position) == here]
    unshown[:] = [verdict for verdict in unshown if verdict not in verdicts]
    say((f"{handoff.sender} → {handoff.receiver}", "bold"), f" ({handoff.kind}), span {crossing.span_id}", indent=2)
    if crossing.received is not None:
        received = " ".join(crossing.received.split())
        say(("received ", "dim"), received if len(received) <= _EXCERPT else f"…{received[-_EXCERPT:]}", indent=4)
    width = max((len(followed.fact.field) for followed in crossing.followed), default=0)
    ungraded = []
    for followed in crossing.followed:
        if verdict := next((v for v in verdicts if v.field == followed.fact.field), None):
            verdicts.remove(verdict)
            why = f": {_why(verdict)}" if verdict.reason else ""
            say((f"{verdict.outcome:9}", _STYLES[verdict.outcome]), _fate(followed, width), why, indent=4)
        else:
            ungraded.append(followed)
    for verdict in verdicts:
        field = f"{verdict.field:{width}}  " if verdict.field else ""
        say((f"{verdict.outcome:9}", _STYLES[verdict.outcome]), field, _why(verdict), indent=4)
    for followed in ungraded[:_UNGRADED_SHOWN]:
        say((f"{'':9}{_fate(followed, width)}: not expected here", "dim"), indent=4)
    if len(ungraded) > _UNGRADED_SHOWN:
        say((f"{'':9}and {many(len(ungraded) - _UNGRADED_SHOWN, 'more field')} not expected here", "dim"), indent=4)


def _fate(followed: Followed, width: int) -> str:
    fate = f"became {followed.instead}" if followed.instead else followed.fate
    return f"{followed.fact.field:{width}}  {followed.fact.value.shown} {fate}"


def _why(verdict: Verdict) -> str:
    reason = REASONS.get(verdict.reason or "", (verdict.reason or "arrived").replace("_", " "))
    return f"{reason}, after an earlier failure" if verdict.inherited else reason
