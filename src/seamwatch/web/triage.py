"""The pipelines in the order in which they need attention."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, get_args

from seamwatch.model.assertion import Severity
from seamwatch.model.incident import Incident
from seamwatch.model.status import PipelineStatus
from seamwatch.web.graph import Graph, graph

State = Literal["broken", "failing", "standing", "silent", "unseen", "learning", "steady"]

_SILENT_AFTER, _MISSED_SESSIONS = timedelta(hours=1), 100
_JUST_NOW = timedelta(minutes=2)
_SOON, _NOW_AND_THEN = 5, 60


@dataclass
class Triaged:
    status: PipelineStatus
    state: State
    incidents: list[Incident]
    """The open ones, the gravest first."""
    graph: Graph
    quiet_for: timedelta | None


def triage(pipelines: list[PipelineStatus], now: datetime | None) -> list[Triaged]:
    """With no `now`, as in a file, none is silent."""

    def urgency(each: Triaged) -> tuple[int, int, int]:
        return get_args(State).index(each.state), min(map(_gravity, each.incidents), default=0), -each.status.begun

    return sorted((_triaged(pipeline, now) for pipeline in pipelines), key=urgency)


def refresh_after(pipelines: list[Triaged]) -> int:
    """In seconds. It is soon while somebody may be watching their first traces arrive."""
    young = (each.quiet_for for each in pipelines if not each.status.watched)
    return _SOON if not pipelines or any(quiet is None or quiet < _JUST_NOW for quiet in young) else _NOW_AND_THEN


def _triaged(pipeline: PipelineStatus, now: datetime | None) -> Triaged:
    incidents = sorted((incident for incident in pipeline.incidents[::-1] if not incident.resolved_at), key=_gravity)
    drawn, last = graph(pipeline), pipeline.last_received or pipeline.last_trace
    quiet_for = now - last if now and last else None
    healths = {edge.health for edge in drawn.edges}
    findings = {finding.state for finding in pipeline.standing}
    patience = max(_SILENT_AFTER, timedelta(seconds=_MISSED_SESSIONS * pipeline.usual_gap))
    applies: dict[State, bool] = {
        "broken": bool(incidents),
        "silent": quiet_for is not None and quiet_for > patience,
        "failing": "failing" in healths or "confirmed" in findings,
        "standing": "open" in findings,
        "unseen": "unseen" in healths,
        "learning": not pipeline.watched,
        "steady": True,
    }
    state = next(state for state, does in applies.items() if does)
    return Triaged(pipeline, state, incidents, drawn, quiet_for)


def _gravity(incident: Incident) -> int:
    return -get_args(Severity).index(incident.severity)
