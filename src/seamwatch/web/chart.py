"""The layout of a chart of a failure rate, in percent, so that it fills any width while its text keeps its size."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

from seamwatch.model.change import Change
from seamwatch.model.incident import Point
from seamwatch.model.kept import CheckTrend
from seamwatch.web.edge_view import EdgeView, step_of, total
from seamwatch.web.incident_view import IncidentView

_TOPS = (0.1, 0.2, 0.5, 1.0)
_FEWEST_POINTS, _MAX_MARKS = 5, 9
_MARK_WIDTH = 7
_MOST_CHARTS, _MOST_STEPS, _SMALLEST_STEP = 12, 40, 10


@dataclass
class ChangeMark:
    """A numbered marker for a change, on the time axis."""

    number: int
    change: Change
    x: float
    label_x: float
    """Where its label goes: `x`, or moved aside where changes crowd."""
    is_blamed: bool


@dataclass
class Chart:
    """What the template needs to draw the chart. `top` is the failure rate at its upper edge."""

    line: str
    top: float
    bars: list[tuple[float, float, Point]]
    """Each point, with its left and right edges."""
    onset: float | None
    onset_time: datetime | None
    marks: list[ChangeMark]
    unmarked: int
    times: list[str]
    """The axis labels at the left, the middle and the right."""


def of_incident(view: IncidentView) -> Chart | None:
    incident, points = view.incident, view.incident.trend
    if len(points) > 2 and points[-1].counts.sessions < points[-2].counts.sessions / 3:
        points = points[:-1]  # one or two sessions would end the line on a spike
    if len(points) < _FEWEST_POINTS:
        return None
    span = max((points[-1].start - points[0].start) * len(points) / (len(points) - 1), timedelta(seconds=1))
    blamed = [suspect.change for suspect in incident.cause.suspects]
    nearest = sorted(view.changes, key=lambda change: (change not in blamed, abs(change.first_seen - incident.onset)))
    return _chart(points, points[0].start, span, nearest, blamed, incident.onset)


def of_edge(view: EdgeView) -> list[tuple[CheckTrend, Chart]]:
    """For the checks that have failed, on one axis of time."""
    if not (failing := [trend for trend in view.checks[:_MOST_CHARTS] if total(trend).failed]):
        return []
    start = min(trend.points[0].start for trend in view.checks)
    span = max(trend.points[-1].start for trend in view.checks) + step_of(view) - start
    blamed = [change for change in view.changes if change.effect and change.effect.verdict == "harm"]
    latest = sorted(view.changes, key=lambda change: (change in blamed, change.first_seen), reverse=True)
    cuts = {start + (change.first_seen - start) // step_of(view) * step_of(view) for change in latest[:_MAX_MARKS]}
    return [(trend, _chart(_evened(trend, cuts), start, span, latest, blamed)) for trend in failing]


def _evened(trend: CheckTrend, cuts: set[datetime]) -> list[Point]:
    """Steps with too few sessions for a rate are joined, but not across a change, whose effect would precede it."""
    least, points = max(_SMALLEST_STEP, total(trend).sessions // _MOST_STEPS), list[Point]()
    for _, stretch in groupby(trend.points, key=lambda point: sum(cut <= point.start for cut in cuts)):
        joined: list[Point] = []
        for point in stretch:
            joined.append(_joined(joined.pop(), point) if joined and joined[-1].counts.sessions < least else point)
        if joined[1:] and joined[-1].counts.sessions < least / 2:
            joined[-2:] = [_joined(*joined[-2:])]
        points += joined
    return points


def _joined(first: Point, second: Point) -> Point:
    return Point(first.start, first.counts + second.counts)


def _chart(
    points: list[Point],
    start: datetime,
    span: timedelta,
    changes: list[Change],
    blamed: list[Change],
    onset: datetime | None = None,
) -> Chart:
    """Of the changes, the first are marked."""

    def x(time: datetime) -> float:
        return round(min(max((time - start) / span, 0), 1) * 100, 2)

    top = next((top for top in _TOPS if max(point.counts.rate for point in points) <= top), _TOPS[-1])
    edges = [*(x(point.start) for point in points), 100]
    bars = list(zip(edges, edges[1:], points, strict=False))
    corners = (f"{at},{100 - 100 * point.counts.rate / top:.1f}" for left, right, point in bars for at in (left, right))
    shown = sorted(changes[:_MAX_MARKS], key=lambda change: change.first_seen)
    marks = [ChangeMark(n, c, x(c.first_seen), x(c.first_seen), c in blamed) for n, c in enumerate(shown, 1)]
    _spread(marks)
    unmarked = len(changes) - len(marks)
    return Chart(" ".join(corners), top, bars, x(onset) if onset else None, onset, marks, unmarked, _axis(start, span))


def _axis(start: datetime, span: timedelta) -> list[str]:
    clock = "%H:%M:%S" if span < timedelta(minutes=5) else "%H:%M"
    middle, end = start + span / 2, start + span
    if end.date() == start.date():
        return [f"{start:%b %d} {start:{clock}}", f"{middle:{clock}}", f"{end:{clock}}"]
    return [f"{start:%b %d %H:%M}", "", f"{end:%b %d %H:%M}"]


def _spread(marks: list[ChangeMark]) -> None:
    least, most = 0.0, 98.0
    for mark in marks:
        mark.label_x = max(mark.x, least)
        least = mark.label_x + _MARK_WIDTH
    for mark in reversed(marks):
        mark.label_x = round(min(mark.label_x, most), 2)
        most = mark.label_x - _MARK_WIDTH
