"""All that is shown of one session, on its page and in the API alike."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from seamwatch.diagnostics.explain import ExplainedEvent, ExplainedHandoff, ExplainedStep, ExplainedTurn, explain
from seamwatch.model.change import VersionStatus
from seamwatch.model.fact import USER
from seamwatch.model.kept import KeptSession, SessionEntry
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.problems import ORIGINS
from seamwatch.model.session import Turn
from seamwatch.model.status import PipelineStatus
from seamwatch.model.verdict import Verdict
from seamwatch.web.marks import Marks, Piece, is_against, marked, of_handoff

_LATEST_SOURCES = 4


class Passage(Struct):
    source: str
    pieces: list[Piece]


class StepView(Struct, kw_only=True, tag="step"):
    """A tool call or, with no `tool`, an agent's reply."""

    agent: str
    span_id: str
    tool: str
    arguments: list[Piece]
    outcome: list[Piece]
    error: str | None
    verdicts: list[Verdict]


class HandoffView(Struct, kw_only=True, tag="handoff"):
    kind: str
    sender: str
    receiver: str
    span_id: str
    had: list[Passage]
    """The latest that the sender had been told, and whatever earlier has a mark."""
    not_shown: int
    got: list[Piece] | None
    """None if it was not captured."""
    verdicts: list[Verdict]


class TurnView(Struct, kw_only=True):
    trace_id: str
    start: datetime
    request: list[Piece]
    events: list[StepView | HandoffView]


class Met(Struct, kw_only=True):
    """A version that the session met."""

    agent: str
    aspect: str
    text: str
    """For a prompt, as this session had it, if its text is kept."""
    is_a_prompt: bool
    since: datetime
    change: str | None


class SessionView(Struct, kw_only=True):
    session: SessionEntry
    route: list[list[str]]
    """The agents in the order of the handoffs. A new stretch begins where one does not follow on from the last."""
    turns: list[TurnView]
    other_verdicts: list[Verdict]
    """Those on the whole session, or all if its text is not kept."""
    versions: list[Met]
    incidents: list[str]
    """The ids of those that list it."""


def session_view(kept: KeptSession, pipeline: PipelineStatus | None) -> SessionView:
    """A kept session outlasts a pipeline that has lost its place."""
    versions, incidents = (pipeline.versions, pipeline.incidents) if pipeline else ([], [])
    turns: list[TurnView] = []
    others: list[Verdict] = []
    for sample in kept.samples:
        explained = explain(sample)
        turns += map(_turn, explained.turns, sample.session.turns)
        others += explained.other_verdicts
    prompts = _prompts([turn for sample in kept.samples for turn in sample.session.turns])
    return SessionView(
        session=kept.entry,
        route=_route(turns),
        turns=turns,
        other_verdicts=others,
        versions=[_met(version, prompts) for version in versions if set(version.ids) & set(kept.versions)],
        incidents=[i.id for i in incidents if any(hit.session_id == kept.entry.id for hit in i.affected or ())],
    )


def _route(turns: list[TurnView]) -> list[list[str]]:
    route: list[list[str]] = []
    for event in (event for turn in turns for event in turn.events):
        first, *rest = (event.sender, event.receiver) if isinstance(event, HandoffView) else (event.agent,)
        if not route or (rest and route[-1][-1] != first):
            route.append([first])
        route[-1] += rest
    return route


def _turn(explained: ExplainedTurn, turn: Turn) -> TurnView:
    verdicts = (verdict for event in explained.events for verdict in event.verdicts)
    accused = " ".join(v.evidence.found.text for v in verdicts if v.evidence and is_against(v) and _is_on_origins(v))
    events: list[StepView | HandoffView] = []
    for event in _without_echoes(explained):
        subject = event.subject
        unfounded = explained.unfounded.get(
            event.visit if isinstance(subject, ExplainedHandoff) else subject.span_id, []
        )
        invented: Marks = {value: "invented" for value in unfounded if value in accused}
        if isinstance(subject, ExplainedHandoff):
            events.append(_handoff(subject, event, turn, invented))
        else:
            events.append(_step(subject, event, invented))
    request = marked(explained.request or "", {})
    return TurnView(trace_id=explained.trace_id, start=explained.start, request=request, events=events)


def _without_echoes(turn: ExplainedTurn) -> Iterator[ExplainedEvent]:
    """A step that only makes a handoff is shown as that handoff, which takes over its verdicts."""
    for at, event in enumerate(turn.events):
        if isinstance(step := event.subject, ExplainedStep) and not step.error:
            later = (other for other in turn.events[at + 1 :] if other.visit == event.visit)
            if carrier := next((other for other in later if _carries(other.subject, step)), None):
                carrier.verdicts += event.verdicts
                continue
            if not (step.tool or step.outcome or event.verdicts):
                continue
        yield event


def _carries(handoff: ExplainedHandoff | ExplainedStep, step: ExplainedStep) -> bool:
    if not isinstance(handoff, ExplainedHandoff):
        return False
    if step.tool:
        return step.is_answered_later and handoff.kind == "delegate"
    return handoff.kind != "delegate" and (step.outcome or "") in (handoff.received or "")


def _is_on_origins(verdict: Verdict) -> bool:
    return verdict.reason in ("invented", "placeholder") or (verdict.field or "").startswith(ORIGINS)


def _step(step: ExplainedStep, event: ExplainedEvent, invented: Marks) -> StepView:
    return StepView(
        agent=step.agent,
        span_id=step.span_id,
        tool=step.tool,
        arguments=marked(step.arguments or "", invented),
        outcome=[] if step.is_answered_later else marked(step.outcome or "", {} if step.tool else invented),
        error=step.error,
        verdicts=event.verdicts,
    )


def _handoff(handoff: ExplainedHandoff, event: ExplainedEvent, turn: Turn, invented: Marks) -> HandoffView:
    in_sources, in_message = of_handoff(handoff, event.verdicts)
    sources = [Passage(source, marked(text, in_sources)) for source, text in _sources(turn, event.visit, event.time)]
    had = [
        passage
        for at, passage in enumerate(sources, 1 - len(sources))
        if at > -_LATEST_SOURCES or any(piece.mark not in (None, "cut") for piece in passage.pieces)
    ]
    return HandoffView(
        kind=handoff.kind,
        sender=handoff.sender,
        receiver=handoff.receiver,
        span_id=handoff.span_id,
        had=had,
        not_shown=len(sources) - len(had),
        got=None if handoff.received is None else marked(handoff.received, {**invented, **in_message}),
        verdicts=event.verdicts,
    )


def _sources(turn: Turn, visit_id: str, until: int) -> list[tuple[str, str]]:
    """What an agent's model had been sent by then, and what its tools had found."""
    visit = next((visit for visit in turn.all(Visit) if visit.span_id == visit_id), None)
    is_first = not any(h.receiver_visit == visit_id and h.kind != "return" for h in turn.all(Handoff))
    found: dict[str, str] = {}
    for step in turn.observations:
        if isinstance(step, ModelCall) and step.visit == visit_id and step.start <= until:
            for message in step.inputs or ():
                if message.kind == "result":
                    found.setdefault(message.text, message.tool or "a tool")
                elif message.kind == "text":
                    told = USER if is_first else "its task"
                    found.setdefault(
                        message.text, message.author or (told if message.role == "user" else "earlier reply")
                    )
        elif isinstance(step, ToolCall) and step.visit == visit_id and step.end <= until and step.result:
            found[step.result] = step.tool
    if visit and visit.input and not found:
        found[visit.input] = USER if is_first else "its task"
    # A framework may space a tool's result anew for the model.
    distinct = {"".join(text.split()): (source, text) for text, source in found.items()}
    return [source for key, source in distinct.items() if key]


def _prompts(turns: list[Turn]) -> dict[str, str]:
    agents = {visit.span_id: visit.agent for turn in turns for visit in turn.all(Visit)}
    calls = (call for turn in reversed(turns) for call in reversed(turn.all(ModelCall)))
    return {agents[call.visit]: call.system for call in calls if call.system and call.visit in agents}


def _met(version: VersionStatus, prompts: dict[str, str]) -> Met:
    part, is_a_prompt = version.part, version.part.kind == "prompt"
    return Met(
        agent=part.subject or part.agent,
        aspect=part.aspect,
        text=prompts.get(part.agent, "") if is_a_prompt else version.text,
        is_a_prompt=is_a_prompt,
        since=version.first_seen,
        change=version.change,
    )
