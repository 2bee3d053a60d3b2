"""A kept session retold in order, with each verdict beside the step or handoff that it is about."""

from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter

from msgspec import Struct

from seamwatch.config.patterns import names_field
from seamwatch.grading.step_quotes import MODEL
from seamwatch.lineage.activity import TurnActivity
from seamwatch.lineage.crossings import Crossing, Followed
from seamwatch.lineage.follow import follow
from seamwatch.lineage.state import Lineage
from seamwatch.model.fact import Fate
from seamwatch.model.judge import JUDGE
from seamwatch.model.observation import Handoff, HandoffKind, ModelCall, ToolCall, Visit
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
    """A tool call, a model call that raised, or with no `tool` an agent's last word."""

    agent: str
    span_id: str
    tool: str = ""
    arguments: str | None = None
    outcome: str | None = None
    error: str | None = None
    is_answered_later: bool = False
    """It is a call to another agent, whose answer is a handoff of its own."""


class ExplainedEvent(Struct):
    """A step or a handoff, with the verdicts on it."""

    subject: ExplainedStep | ExplainedHandoff
    time: int
    visit: str
    verdicts: list[Verdict] = []


class ExplainedTurn(Struct, kw_only=True):
    trace_id: str
    start: datetime
    events: list[ExplainedEvent]
    """In the order in which they happened."""
    request: str | None = None
    """What the user said."""
    unfounded: dict[str, list[str]] = {}
    """By the span of a step, the values in it that have no origin in the session."""

    @property
    def handoffs(self) -> list[ExplainedHandoff]:
        return [event.subject for event in self.events if isinstance(event.subject, ExplainedHandoff)]

    @property
    def steps(self) -> list[ExplainedStep]:
        return [event.subject for event in self.events if isinstance(event.subject, ExplainedStep)]


class Explanation(Struct, kw_only=True):
    session_id: str
    pipeline: str
    turns: list[ExplainedTurn]
    other_verdicts: list[Verdict]
    """Those on the whole session, or on a turn that was not kept."""


def explain(sample: Sample) -> Explanation:
    lineage, unplaced = Lineage(), list(sample.verdicts)
    turns = [_turn(turn, lineage, unplaced) for turn in sample.session.turns]
    session = sample.session
    return Explanation(session_id=session.id, pipeline=session.pipeline.name, turns=turns, other_verdicts=unplaced)


def _turn(turn: Turn, lineage: Lineage, unplaced: list[Verdict]) -> ExplainedTurn:
    trim_readings()
    activity = follow(lineage, turn)
    crossings = activity.crossings
    handoffs = [_handoff(crossing, unplaced) for crossing in crossings]
    steps = sorted(_steps(turn, [crossing.handoff for crossing in crossings]), key=attrgetter("time"))
    _place_at_steps(unplaced, steps, turn)
    return ExplainedTurn(
        trace_id=turn.trace_id,
        start=as_datetime(turn.start),
        events=sorted([*steps, *handoffs], key=attrgetter("time")),
        request=activity.request,
        unfounded=_unfounded(activity),
    )


def _unfounded(activity: TurnActivity) -> dict[str, list[str]]:
    uses = [(said.speaker.span_id, said.values) for said in activity.utterances]
    found: dict[str, dict[str, None]] = {}
    for span_id, values in uses + [(action.call.span_id, action.values) for action in activity.actions]:
        if invented := [value.written for value in values if value.source == "invented"]:
            found.setdefault(span_id, {}).update(dict.fromkeys(invented))
    return {span_id: list(values) for span_id, values in found.items()}


def _handoff(crossing: Crossing, unplaced: list[Verdict]) -> ExplainedEvent:
    handoff = crossing.handoff
    here = (handoff.sender, handoff.receiver, crossing.position)
    verdicts = [v for v in unplaced if (v.sender, v.receiver, v.position) == here]
    unplaced[:] = [verdict for verdict in unplaced if verdict not in verdicts]
    subject = ExplainedHandoff(
        kind=handoff.kind,
        sender=handoff.sender,
        receiver=handoff.receiver,
        span_id=crossing.span_id,
        received=crossing.received,
        fields=_fields(
            crossing, [verdict for verdict in verdicts if verdict.dimension == "payload" and verdict.field != JUDGE]
        ),
    )
    return ExplainedEvent(subject, handoff.start, handoff.sender_visit, verdicts)


def _fields(crossing: Crossing, verdicts: list[Verdict]) -> list[ExplainedField]:
    """For the pages' table of all that was available to a handoff."""
    fields = []
    for followed in crossing.followed:
        fact = followed.fact
        if verdict := next((v for v in verdicts if _is_about(v, followed)), None):
            verdicts.remove(verdict)
        fate, instead = followed.fate, followed.written
        fields.append(ExplainedField(field=fact.field, value=fact.shown, fate=fate, instead=instead, verdict=verdict))
    fields += [ExplainedField(field=verdict.field or "", verdict=verdict) for verdict in verdicts]
    return sorted(fields, key=lambda field: field.verdict is None)


def _is_about(verdict: Verdict, followed: Followed) -> bool:
    """A declared field may be named by its end alone, and then one of its namesakes decided the verdict."""
    decided = (verdict.outcome == "pass") == (followed.fate == "arrived")
    return verdict.field == followed.fact.field or (decided and names_field(verdict.field or "", followed.fact.field))


def _steps(turn: Turn, handoffs: list[Handoff]) -> Iterator[ExplainedEvent]:
    """Calls before replies, which may end at the same time. A reply is no later than the handoff that carries it."""
    agents = {visit.span_id: visit.agent for visit in turn.all(Visit)}
    for call in turn.all(ToolCall):
        is_answered_later = call.control and any(
            h.kind == "return" and h.receiver_visit == call.visit and h.start >= call.start for h in handoffs
        )
        step = ExplainedStep(
            agent=agents.get(call.visit, ""),
            span_id=call.span_id,
            tool=call.tool,
            arguments=call.arguments,
            outcome=call.result,
            error=_error(call),
            is_answered_later=is_answered_later,
        )
        yield ExplainedEvent(step, call.start if call.control else call.end, call.visit)
    for model in turn.all(ModelCall):
        if error := _error(model):
            step = ExplainedStep(agent=agents.get(model.visit, ""), span_id=model.span_id, tool=MODEL, error=error)
            yield ExplainedEvent(step, model.end, model.visit)
    for visit in turn.all(Visit):
        onward = (h.start for h in handoffs if h.sender_visit == visit.span_id and h.kind != "delegate")
        step = ExplainedStep(agent=visit.agent, span_id=visit.span_id, outcome=visit.output, error=_error(visit))
        yield ExplainedEvent(step, min([visit.end, *onward]), visit.span_id)


def _error(step: Visit | ModelCall | ToolCall) -> str | None:
    return f"{step.failure.type}: {step.failure.message}" if step.failure else None


def _place_at_steps(unplaced: list[Verdict], steps: list[ExplainedEvent], turn: Turn) -> None:
    """A verdict on a model call goes to what the call led to: its agent's next step."""
    models, rest = {call.span_id: call for call in turn.all(ModelCall)}, []
    for verdict in unplaced:
        fitting = [event for event in steps if event.subject.span_id == verdict.span_id]
        if not fitting and (model := models.get(verdict.span_id)):
            fitting = [event for event in steps if event.visit == model.visit and event.time >= model.start]
        # Calls that only a model's messages show share its span.
        named = [e for e in fitting if isinstance(e.subject, ExplainedStep) and e.subject.tool == verdict.field]
        if fitting:
            (named or fitting)[0].verdicts.append(verdict)
        else:
            rest.append(verdict)
    unplaced[:] = rest
