"""From a query to what its page shows. Each raises `NotFound`."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from seamwatch.archive.reader import Wanted
from seamwatch.model.kept import KeptSession, SessionEntry
from seamwatch.model.session import DEFAULT_TENANT, PipelineKey
from seamwatch.model.verdict import Sample
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.change_view import ChangeView, change_view
from seamwatch.web.edge_view import EdgeView, edge_view
from seamwatch.web.incident_view import MAX_SAMPLES, IncidentView, incident_view
from seamwatch.web.queries import NotFound, Query
from seamwatch.web.session_lists import Listing, incident_named, listing
from seamwatch.web.session_view import SessionView, session_view
from seamwatch.wording.archive import why_not_kept

Find = Callable[[PublishedState, Query], object]


def incident(published: PublishedState, query: Query) -> IncidentView:
    return incident_view(*incident_named(query.id, published.pipelines()), published)


def change(published: PublishedState, query: Query) -> ChangeView:
    return change_view(query.id, query.fitting(published.pipelines()))


def edge(published: PublishedState, query: Query) -> EdgeView:
    return edge_view(published, query.one_of(published.pipelines()), query)


def sessions(published: PublishedState, query: Query) -> Listing:
    return listing(published, query)


def session(published: PublishedState, query: Query) -> SessionView:
    for pipeline in query.fitting(published.pipelines()):
        if kept := published.session(pipeline.key, query.id):
            return session_view(kept, pipeline)
    key = PipelineKey(query.tenant or published.tenant or DEFAULT_TENANT, query.pipeline, query.environment)
    if query.pipeline and (kept := published.session(key, query.id)):
        return session_view(kept, None)
    raise NotFound(f"No session {query.id[:80]!r} is kept", why_not_kept(published.archive.status()))


def samples(published: PublishedState, query: Query) -> list[Sample]:
    """An incident's sessions whose text is kept, or else the latest whose session or trace id begins with `id`."""
    if query.incident:
        found, _ = incident_named(query.incident, published.pipelines())
        hits = (published.session(found.key, hit.session_id) for hit in found.affected or ())
        return [sample for kept in hits for sample in _with_text(kept)]
    wanted = Wanted(part=query.id or None, is_prefix=True, has_text=True)
    entries: list[SessionEntry] = published.archive.find(wanted, 0, MAX_SAMPLES).sessions
    # The very one that was asked for may be the oldest of many that begin so.
    exact = ((pipeline.key, query.id) for pipeline in published.pipelines() if query.id)
    names = dict.fromkeys([*exact, *((entry.pipeline, entry.id) for entry in entries)])
    archived = (sample for name in names for sample in _with_text(published.session(*name)))
    sampled = published.samples()
    others = (s for s in sampled if s.session.is_known_as(query.id) and (s.session.pipeline, s.session.id) not in names)
    return list(islice(chain(archived, others), MAX_SAMPLES))


def _with_text(kept: KeptSession | None) -> Iterator[Sample]:
    return (sample for sample in (kept.samples if kept else ()) if sample.session.turns)
