"""A kept session retold handoff by handoff, with each verdict beside the fact that it is about."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from seamwatch.config.patterns import names_field
from seamwatch.lineage.activity import read_activity
from seamwatch.lineage.crossings import Crossing, Followed
from seamwatch.lineage.follow import follow
from seamwatch.lineage.origins import Provenance
from seamwatch.lineage.state import Lineage
from seamwatch.model.fact import Fate
from seamwatch.model.observation import HandoffKind, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.model.span import as_datetime
from seamwatch.model.verdict import Sample, Verdict
from seamwatch.text.parsed import trim_readings


class ExplainedField(Struct, kw_only=True):
    field: str
    value: str | None = None
    """What was available. None when only a verdict names the field."""
    fate: Fate | None = None
    instead: str | None = None
    verdict: Verdict | None = None
    """None when nothing is expected of it here."""


class ExplainedHandoff(Struct, kw_only=True):
    kind: HandoffKind
    sender: str
    receiver: str
    span_id: str
    received: str | None
    fields: list[ExplainedField]


class ExplainedStep(Struct, kw_only=True):
    """A tool call, or with no `tool` an agent's last word."""

    agent: str
    span_id: str
    tool: str = ""
    arguments: str | None = None
    outcome: str | None = None
    error: str | None = None


class ExplainedTurn(Struct, kw_only=True):
    trace_id: str
    start: datetime
    handoffs: list[ExplainedHandoff]
    steps: list[ExplainedStep]
    request: str | None = None
    """What the user said."""
    unfounded: dict[str, list[str]] = {}
    """By the span of a step, the values in it that have no origin in the session."""


class Explanation(Struct, kw_only=True):
    session_id: str
    pipeline: str
    turns: list[ExplainedTurn]
    other_verdicts: list[Verdict]
    """Those that are not about one handoff's payload."""


def explain(sample: Sample) -> Explanation:
    lineage, provenance, unplaced = Lineage(), Provenance(), list(sample.verdicts)
    turns = [_turn(turn, lineage, provenance, unplaced) for turn in sample.session.turns]
    session = sample.session
    return Explanation(session_id=session.id, pipeline=session.pipeline.name, turns=turns, other_verdicts=unplaced)


def _turn(turn: Turn, lineage: Lineage, provenance: Provenance, unplaced: list[Verdict]) -> ExplainedTurn:
    trim_readings()
    crossings = follow(lineage, turn)
    activity = read_activity(turn, crossings, lineage, provenance)
    return ExplainedTurn(
        trace_id=turn.trace_id,
        start=as_datetime(turn.start),
        handoffs=[_handoff(crossing, unplaced) for crossing in crossings],
        steps=list(_steps(turn)),
        request=activity.request,
        unfounded=activity.unfounded(),
    )


def _handoff(crossing: Crossing, unplaced: list[Verdict]) -> ExplainedHandoff:
    handoff = crossing.handoff
    here = ("payload", handoff.sender, handoff.receiver, crossing.position)
    verdicts = [v for v in unplaced if (v.dimension, v.sender, v.receiver, v.position) == here]
    unplaced[:] = [verdict for verdict in unplaced if verdict not in verdicts]
    fields = []
    for followed in crossing.followed:
        fact = followed.fact
        if verdict := next((v for v in verdicts if _is_about(v, followed)), None):
            verdicts.remove(verdict)
        fate, instead = followed.fate, followed.instead
        fields.append(
            ExplainedField(field=fact.field, value=fact.value.shown, fate=fate, instead=instead, verdict=verdict)
        )
    fields += [ExplainedField(field=verdict.field or "", verdict=verdict) for verdict in verdicts]
    return ExplainedHandoff(
        kind=handoff.kind,
        sender=handoff.sender,
        receiver=handoff.receiver,
        span_id=crossing.span_id,
        received=crossing.received,
        fields=sorted(fields, key=lambda field: field.verdict is None),
    )


def _is_about(verdict: Verdict, followed: Followed) -> bool:
    """A declared field may be named by its end alone, and then one of its namesakes decided the verdict."""
    decided = (verdict.outcome == "pass") == (followed.fate == "arrived")
    return verdict.field == followed.fact.field or (decided and names_field(verdict.field or "", followed.fact.field))


def _steps(turn: Turn) -> Iterator[ExplainedStep]:
    agents = {visit.span_id: visit.agent for visit in turn.all(Visit)}
    for done in sorted(turn.observations, key=lambda observation: (observation.end, isinstance(observation, Visit))):
        if isinstance(done, Visit | ToolCall):
            error = f"{done.failure.type}: {done.failure.message}" if done.failure else None
            if isinstance(done, Visit):
                yield ExplainedStep(agent=done.agent, span_id=done.span_id, outcome=done.output, error=error)
            else:
                yield ExplainedStep(
                    agent=agents.get(done.visit, ""),
                    span_id=done.span_id,
                    tool=done.tool,
                    arguments=done.arguments,
                    outcome=done.result,
                    error=error,
                )
