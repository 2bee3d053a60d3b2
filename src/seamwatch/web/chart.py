"""The layout of an incident's trend chart, in percent, so that it fills any width while its text keeps its size."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from seamwatch.model.change import Change
from seamwatch.model.incident import Point
from seamwatch.web.incident_view import IncidentView

_TOPS = (0.1, 0.2, 0.5, 1.0)
_FEWEST_POINTS, _MAX_MARKS = 5, 9
_MARK_WIDTH = 7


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
    onset: float
    marks: list[ChangeMark]
    times: list[str]
    """The axis labels at the left, the middle and the right."""


def chart(incident_view: IncidentView) -> Chart | None:
    incident, points = incident_view.incident, incident_view.incident.trend
    if len(points) > 2 and points[-1].counts.sessions < points[-2].counts.sessions / 3:
        points = points[:-1]  # one or two sessions would end the line on a spike
    if len(points) < _FEWEST_POINTS:
        return None
    start = points[0].start
    span = max((points[-1].start - start) * len(points) / (len(points) - 1), timedelta(seconds=1))

    def x(time: datetime) -> float:
        return round(min(max((time - start) / span, 0), 1) * 100, 2)

    top = next(top for top in _TOPS if max(point.counts.rate for point in points) <= top)
    edges = [*(x(point.start) for point in points), 100]
    bars = list(zip(edges, edges[1:], points, strict=False))
    corners = (f"{at},{100 - 100 * point.counts.rate / top:.1f}" for left, right, point in bars for at in (left, right))
    blamed = [suspect.change for suspect in incident.cause.suspects]
    nearest = sorted(incident_view.changes, key=lambda c: (c not in blamed, abs(c.first_seen - incident.onset)))[
        :_MAX_MARKS
    ]
    shown = [change for change in incident_view.changes if change in nearest]
    marks = [ChangeMark(n, c, x(c.first_seen), x(c.first_seen), c in blamed) for n, c in enumerate(shown, 1)]
    _spread(marks)
    return Chart(" ".join(corners), top, bars, x(incident.onset), marks, _axis(start, span))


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
