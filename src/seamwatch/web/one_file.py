"""What goes into the one-file report."""

from dataclasses import dataclass
from itertools import zip_longest

from seamwatch.archive.reader import Wanted
from seamwatch.model.session import PipelineKey
from seamwatch.model.status import PipelineStatus
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.incident_view import IncidentView, incident_view
from seamwatch.web.session_view import SessionView, session_view

_MOST_SESSIONS = 100


@dataclass
class Contents:
    incidents: list[IncidentView]
    sessions: dict[tuple[PipelineKey, str], SessionView]
    failed: int
    """How many sessions failed, of which `sessions` may hold only some."""


def contents(published: PublishedState, pipelines: list[PipelineStatus]) -> Contents:
    """The sessions that its incidents show come first, and then each pipeline's latest failures in turn."""
    incidents = [
        incident_view(incident, pipeline, published) for pipeline in pipelines for incident in pipeline.incidents
    ]
    named = [(view.incident.key, e.session_id) for view in incidents for e in view.incident.examples if e.failed]
    named += [(view.incident.key, view.failing.session_id) for view in incidents if view.failing]
    named += [(view.incident.key, entry.id) for view in incidents for entry in view.sessions.sessions]
    failed = [published.archive.find(Wanted(pipeline=p.key, outcome="fail"), 0, _MOST_SESSIONS) for p in pipelines]
    named += [(e.pipeline, e.id) for turn in zip_longest(*(each.sessions for each in failed)) for e in turn if e]
    by_key = {pipeline.key: pipeline for pipeline in pipelines}
    kept = ((name, published.session(*name)) for name in list(dict.fromkeys(named))[:_MOST_SESSIONS])
    sessions = {name: session_view(session, by_key[name[0]]) for name, session in kept if session}
    return Contents(incidents, sessions, sum(each.total for each in failed))
