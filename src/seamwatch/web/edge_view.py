"""All that is shown of one edge, or of one agent's own checks, on its page and in the API alike."""

from datetime import timedelta

from msgspec import Struct, structs

from seamwatch.archive.database import STEPS
from seamwatch.archive.reader import PAGE, ArchiveReader
from seamwatch.model.change import Change
from seamwatch.model.incident import Counts, Incident
from seamwatch.model.kept import CheckTrend
from seamwatch.model.review import Tolerated
from seamwatch.model.session import PipelineKey
from seamwatch.model.standing import StandingFinding
from seamwatch.model.status import EdgeStatus, PipelineStatus
from seamwatch.model.verdict import Outcome
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.queries import NotFound, Query
from seamwatch.web.session_lists import Listing, wanted_by

_ENOUGH_FOR_A_CHART = 100


class ReasonCount(Struct):
    outcome: Outcome
    reason: str
    sessions: int


class EdgeView(Struct, kw_only=True):
    pipeline: PipelineKey
    sender: str | None
    receiver: str | None
    edge: EdgeStatus | None
    verdicts: dict[Outcome, int]
    """Since the pipeline began. A session may have several."""
    range: str
    checks: list[CheckTrend]
    """Those that failed most come first."""
    changes: list[Change]
    incidents: list[Incident]
    standing: list[StandingFinding]
    tolerated: list[Tolerated]
    reasons: list[ReasonCount]
    listing: Listing


def edge_view(published: PublishedState, pipeline: PipelineStatus, query: Query) -> EdgeView:
    here = sender, receiver = query.sender or None, query.receiver or None
    edge = next((edge for edge in pipeline.edges if (edge.sender, edge.receiver) == here), None)
    verdicts: dict[Outcome, int] = {"fail": 0, "unknown": 0, "pass": 0}
    for tally in pipeline.verdicts:
        verdicts[tally.outcome] += tally.count * ((tally.sender, tally.receiver) == here)
    archive, key, place = published.archive, pipeline.key, (query.sender, query.receiver)
    found = archive.find(structs.replace(wanted_by(query, key), place=place), (query.page - 1) * PAGE)
    if not (edge or any(verdicts.values()) or found.total):
        raise NotFound("No such edge in this pipeline", "The overview lists those that are known.")
    shown, checks = _trends(archive, key, place, query.range)
    start = min((trend.points[0].start for trend in checks), default=None)
    touching = (i for i in pipeline.incidents if any((s.sender, s.receiver) == here for s in i.shifts))
    return EdgeView(
        pipeline=key,
        sender=sender,
        receiver=receiver,
        edge=edge,
        verdicts=verdicts,
        range=shown,
        checks=sorted(checks, key=lambda trend: -total(trend).failed),
        changes=[change for change in pipeline.changes if start and change.first_seen >= start],
        incidents=[structs.replace(incident, affected=[], trend=[]) for incident in touching][::-1],
        standing=[finding for finding in pipeline.standing if (finding.sender, finding.receiver) == here],
        tolerated=[each for each in pipeline.tolerated if (each.check.sender, each.check.receiver) == here],
        reasons=[ReasonCount(*counted) for counted in archive.reasons(key, place)],
        listing=Listing(sessions=found.sessions, total=found.total, page=query.page, pipeline=key),
    )


def total(trend: CheckTrend) -> Counts:
    return sum((point.counts for point in trend.points), Counts())


def _trends(
    archive: ArchiveReader, key: PipelineKey, place: tuple[str, str], wanted: str | None
) -> tuple[str, list[CheckTrend]]:
    """Unless one is wanted, the shortest range that has enough sessions, or all that there are."""
    longest = max(STEPS, key=STEPS.__getitem__)
    whole = archive.trends(key, place, STEPS[wanted or longest][0])
    enough = min(_ENOUGH_FOR_A_CHART, _most_sessions(whole))
    for name, (step, _) in () if wanted else list(STEPS.items())[:-1]:
        if _most_sessions(trends := archive.trends(key, place, step)) >= enough:
            return name, trends
    return wanted or longest, whole


def _most_sessions(trends: list[CheckTrend]) -> int:
    return max((total(trend).sessions for trend in trends), default=0)


def step_of(view: EdgeView) -> timedelta:
    return timedelta(seconds=STEPS[view.range][0])
