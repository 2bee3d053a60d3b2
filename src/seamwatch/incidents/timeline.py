"""An incident's timeline, of bounded size: its check's failure rate over time, and the sessions that failed."""

from datetime import datetime
from itertools import accumulate
from operator import attrgetter

from msgspec import structs

from seamwatch.drift.history import SessionRow
from seamwatch.drift.statistics import rise
from seamwatch.model.incident import Affected, Counts, Incident, Point
from seamwatch.model.span import as_datetime

_POINTS = 48
_SMALLEST_POINT = 10
_LEAD_IN = 200
"""The fewest sessions from before the onset to show, if there were that many."""
_AFFECTED, _AFFECTED_LONG_AGO, _RECENT_INCIDENTS = 1_000, 20, 5
_MOVED, _FEWEST_FOR_A_RATE = 7.0, 20
_SESSIONS = attrgetter("counts.sessions")


def retrace(incident: Incident, rows: list[SessionRow], failures: list[bool], onset: int) -> None:
    """Rebuild the timeline from the history, for a new onset or lead, unless the history starts after the onset."""
    earlier = sum(row.began < onset for row in rows)
    if incident.trend and not earlier:
        return
    incident.trend, incident.affected = [], []
    for at in range(max(0, earlier - max(_LEAD_IN, 2 * (len(rows) - earlier))), earlier):
        _plot(incident, as_datetime(rows[at].began), failures[at])
    for row, failed in zip(rows[earlier:], failures[earlier:], strict=True):
        record(incident, row.session_id, row.trace_id, row.began, failed)


def record(incident: Incident, session_id: str, trace_id: str, time: int, failed: bool) -> None:
    at = as_datetime(time)
    _plot(incident, max(at, incident.onset), failed)
    if failed:
        incident.affected = incident.affected or []
        incident.affected.append(Affected(session_id, trace_id, at))
        del incident.affected[:-_AFFECTED]


def latest_level(incident: Incident) -> Counts | None:
    """The counts since the rate last clearly moved, if it has since the onset."""
    points = [point.counts for point in incident.trend if point.start >= incident.onset]
    latest = None
    while len(points) > 1:
        total = sum(points, Counts())
        splits = [(earlier, total - earlier) for earlier in accumulate(points[:-1])]
        fits = [max(rise(*split), rise(*split[::-1])) * (split[1].sessions >= _FEWEST_FOR_A_RATE) for split in splits]
        if max(fits) < _MOVED:
            break
        at = fits.index(max(fits))
        points, latest = points[at + 1 :], splits[at][1]
    return latest


def end(incident: Incident, time: int, since: Counts) -> None:
    """The failures `since` are of the normal kind again, and leave the list."""
    incident.ended_at = max(as_datetime(time), incident.onset)
    if incident.affected and since.failed:
        del incident.affected[-since.failed :]


def abridge(resolved: list[Incident]) -> None:
    for incident in resolved[:-_RECENT_INCIDENTS]:
        incident.affected = (incident.affected or [])[-_AFFECTED_LONG_AGO:]


def _plot(incident: Incident, at: datetime, failed: bool) -> None:
    """Add a session to the trend. Points hold about equally many sessions, and none of them spans the onset."""
    points, one = incident.trend, Counts(1, int(failed))
    size = max([_SMALLEST_POINT, *map(_SESSIONS, points[:-1])])
    if not points or points[-1].counts.sessions >= size or points[-1].start < incident.onset <= at:
        points.append(Point(at, one))
    else:
        # The earliest of its sessions, so that one with a date in the future cannot stretch the axis.
        points[-1] = Point(min(points[-1].start, at), points[-1].counts + one)
    if len(points) > 1 and points[-1].start < points[-2].start:
        points[-1] = structs.replace(points[-1], start=points[-2].start)
    if len(points) > _POINTS:
        before = sum(point.start < incident.onset for point in points)
        points[:] = _halved(points[:before]) + _halved(points[before:])


def _halved(points: list[Point]) -> list[Point]:
    pairs = (points[at : at + 2] for at in range(0, len(points), 2))
    return [Point(pair[0].start, sum((point.counts for point in pair), Counts())) for pair in pairs]
