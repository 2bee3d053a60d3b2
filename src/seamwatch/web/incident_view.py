"""All that is shown of one incident or one queued verdict, on a page and in the API alike."""

from contextlib import suppress
from datetime import datetime
from itertools import chain

from msgspec import Struct, field

from seamwatch.archive.reader import Wanted
from seamwatch.diagnostics.explain import ExplainedHandoff, ExplainedStep, ExplainedTurn, explain
from seamwatch.model.change import Change
from seamwatch.model.ids import change_name
from seamwatch.model.incident import Incident
from seamwatch.model.judge import JUDGE
from seamwatch.model.kept import SessionList
from seamwatch.model.review import QueueItem, Reviewed
from seamwatch.model.status import PipelineStatus
from seamwatch.model.verdict import Check, Sample, Verdict
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.session_lists import of_incident
from seamwatch.wording.sentences import cause_line, finding

MAX_SAMPLES = 500
"""The most sessions that the API gives at once, and that a command takes from files."""

_STEPS, _LISTED, _TRIED = 8, 8, 20
_WORST_FIRST = {"fail": 0, "unknown": 1, "pass": 2}


class Exchange(Struct, kw_only=True):
    """What the user said in one turn, and the last that an agent did."""

    request: str | None
    agent: str | None
    reply: str | None


class SessionExcerpt(Struct, kw_only=True):
    """The part of a kept session that one check is about."""

    session_id: str
    trace_id: str
    span_id: str
    request: str | None
    verdict: Verdict | None
    unfounded: list[str]
    """The values at the verdict's span that have no origin in the session."""
    handoff: ExplainedHandoff | None
    steps: list[ExplainedStep]
    """The steps around the verdict, where the check is not about what a handoff carried."""
    at: datetime | None = None
    earlier: list[Exchange] = []
    """The turns before this one, in which a value may have been settled."""


class IncidentView(Struct, kw_only=True):
    """An incident with its wording, nearby changes, example sessions and reviews."""

    incident: Incident
    finding: str
    cause: str
    changes: list[Change]
    """The suspected changes, and any others within the trend's time span."""
    failing: SessionExcerpt | None
    passing: SessionExcerpt | None
    reviews: list[Reviewed]
    sessions: SessionList = field(default_factory=SessionList)
    """The latest that failed."""


def incident_view(incident: Incident, pipeline: PipelineStatus, published: PublishedState) -> IncidentView:
    blamed = [suspect.change for suspect in incident.cause.suspects]
    start = incident.trend[0].start if incident.trend else incident.onset
    others = [
        change
        for change in pipeline.changes
        if start <= change.first_seen <= (incident.resolved_at or change.first_seen)
        and change_name(change) not in map(change_name, blamed)
    ]
    check, listed = incident.graded, of_incident(published, incident, most=_LISTED)
    failing = [example.session_id for example in incident.examples if example.failed]
    failing += [hit.session_id for hit in (incident.affected or [])[::-1][:_TRIED]]
    passing = [example.session_id for example in incident.examples if not example.failed]
    sound = Wanted(
        pipeline=pipeline.key, place=(check.sender or "", check.receiver or ""), outcome="pass", has_text=True
    )

    def first_kept(names: list[str]) -> SessionExcerpt | None:
        kept = (published.text_of(pipeline.key, name, check) for name in names)
        return next((excerpt(sample, check) for sample in kept if sample), None)

    def another_that_passes() -> SessionExcerpt | None:
        entries = []
        with suppress(Unavailable):
            entries = published.archive.find(sound, 0, _TRIED).sessions
        archived = (published.text_of(pipeline.key, entry.id, check) for entry in entries)
        sampled = (sample for sample in published.samples(pipeline.name) if sample.session.pipeline == pipeline.key)
        return next((excerpt(s, check) for s in chain(archived, sampled) if s and _plainly_passes(s, incident)), None)

    return IncidentView(
        incident=incident,
        finding=finding(incident),
        cause=cause_line(incident.cause),
        changes=sorted(blamed + others, key=lambda change: change.first_seen),
        failing=first_kept(failing),
        passing=first_kept(passing) or another_that_passes(),
        reviews=[entry for entry in pipeline.reviews.log if entry.subject == incident.id],
        sessions=listed,
    )


def queued(item: QueueItem, pipeline: PipelineStatus, published: PublishedState) -> SessionExcerpt | None:
    sample = published.text_of(pipeline.key, item.session_id, item.check)
    return excerpt(sample, item.check) if sample else None


def excerpt(sample: Sample, check: Check) -> SessionExcerpt:
    meant = (verdict for verdict in sample.verdicts if verdict.check == check)
    verdict = min(meant, key=lambda verdict: (_WORST_FIRST[verdict.outcome], not verdict.reason), default=None)
    turns = explain(sample).turns
    edge = (check.sender, check.receiver)
    crossings = [(turn, h) for turn in turns for h in turn.handoffs if (h.sender, h.receiver) == edge]
    crossings.sort(key=lambda crossing: all(own.verdict != verdict for own in crossing[1].fields))
    if verdict and check.field == JUDGE:
        crossings.sort(key=lambda crossing: crossing[1].span_id != verdict.span_id)
    if crossings and check.dimension in ("payload", "coverage"):
        (turn, handoff), steps = crossings[0], []
        span_id = handoff.span_id
    else:
        span_id, handoff = verdict.span_id if verdict else "", None
        turn = next((turn for turn in turns if any(step.span_id == span_id for step in turn.steps)), turns[-1])
        at = next((at for at, step in enumerate(turn.steps) if step.span_id == span_id), len(turn.steps))
        steps = turn.steps[: max(at + 2, _STEPS)][-_STEPS:]
    return SessionExcerpt(
        session_id=sample.session.id,
        trace_id=turn.trace_id,
        span_id=span_id,
        request=turn.request,
        verdict=verdict,
        unfounded=turn.unfounded.get(verdict.span_id, []) if verdict and verdict.outcome != "pass" else [],
        handoff=handoff,
        steps=steps,
        at=turn.start,
        earlier=[_exchange(earlier) for earlier in turns if earlier.start < turn.start],
    )


def _exchange(turn: ExplainedTurn) -> Exchange:
    last = next((step for step in reversed(turn.steps) if step.outcome and not step.tool), None)
    return Exchange(request=turn.request, agent=last.agent if last else None, reply=last.outcome if last else None)


def _plainly_passes(sample: Sample, incident: Incident) -> bool:
    meant = [verdict for verdict in sample.verdicts if verdict.check == incident.graded]
    return bool(meant) and all(verdict.outcome == "pass" and verdict.reason != "waived" for verdict in meant)
