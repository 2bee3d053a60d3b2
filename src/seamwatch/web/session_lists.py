"""The lists of sessions: a search's, a pipeline's, an incident's and an edge's."""

from contextlib import suppress

from msgspec import Struct, field

from seamwatch.archive.reader import PAGE, Wanted
from seamwatch.model.incident import Incident
from seamwatch.model.kept import ArchiveStatus, SessionEntry, SessionList
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import as_nanoseconds
from seamwatch.model.status import PipelineStatus
from seamwatch.primitives.errors import Unavailable
from seamwatch.redaction import redact
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.queries import NotFound, Query


class Listing(Struct, kw_only=True):
    """One page of a list, with what is needed to say why a session is not in it."""

    sessions: list[SessionEntry]
    total: int
    page: int
    pipeline: PipelineKey | None = None
    archive: ArchiveStatus = field(default_factory=ArchiveStatus)

    @property
    def first(self) -> int:
        return (self.page - 1) * PAGE + 1

    @property
    def has_more(self) -> bool:
        return self.page * PAGE < self.total


def listing(published: PublishedState, query: Query) -> Listing:
    key: PipelineKey | None
    if query.incident:
        incident, _ = incident_named(query.incident, published.pipelines())
        found, key = of_incident(published, incident, (query.page - 1) * PAGE), incident.key
    else:
        key = query.one_of(published.pipelines()).key if query.pipeline else None
        found = _search(published, query, key)
    status = published.archive.status()
    return Listing(sessions=found.sessions, total=found.total, page=query.page, pipeline=key, archive=status)


def incident_named(incident_id: str, pipelines: list[PipelineStatus]) -> tuple[Incident, PipelineStatus]:
    for pipeline in pipelines:
        for incident in pipeline.incidents:
            if incident.id == incident_id:
                return incident, pipeline
    why = "Resolved incidents are forgotten after `retention.history`, and a token shows only its own tenant's."
    raise NotFound(f"No incident has the id {incident_id[:40]!r}", why)


def of_incident(published: PublishedState, incident: Incident, skip: int = 0, most: int = PAGE) -> SessionList:
    """One that the archive no longer has is still known by its ids."""
    affected = incident.affected or []
    hits = affected[::-1][skip : skip + most]
    kept: dict[str, SessionEntry] = {}
    with suppress(Unavailable):
        kept = published.archive.entries(incident.key, (hit.session_id for hit in hits))
    entries = [
        kept.get(hit.session_id)
        or SessionEntry(
            id=hit.session_id,
            pipeline=incident.key,
            began=hit.at,
            ended=hit.at,
            trace_ids=[hit.trace_id],
            has_failed=True,
            text="gone",
            flags=[],
        )
        for hit in hits
    ]
    return SessionList(entries, len(affected))


def wanted_by(query: Query, pipeline: PipelineKey | None) -> Wanted:
    return Wanted(
        # An id that is kept has been masked.
        part=redact(query.q.strip()) or None,
        pipeline=pipeline,
        outcome=query.outcome,
        reason=query.reason,
        check=(query.dimension, query.field) if query.dimension else None,
        since=min(max(as_nanoseconds(query.since), 0), 2**63 - 1) if query.since else None,
    )


def _search(published: PublishedState, query: Query, pipeline: PipelineKey | None) -> SessionList:
    wanted = wanted_by(query, pipeline)
    found = published.archive.find(wanted, (query.page - 1) * PAGE)
    if found.total or not wanted.part:
        return found
    # The samples are all that there is from before the archive, or without one.
    entries = map(SessionEntry.of, published.samples(containing=wanted.part))
    named = [
        e for e in entries if pipeline in (None, e.pipeline) and any(wanted.part in n for n in (e.id, *e.trace_ids))
    ]
    return SessionList(named[:PAGE], len(named[:PAGE]))
