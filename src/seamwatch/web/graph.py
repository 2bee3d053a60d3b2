"""A pipeline's agents in one column, with its edges marked by health. Any graph then fits a phone without overlaps."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from seamwatch.model.incident import Incident, Shift
from seamwatch.model.standing import StandingFinding
from seamwatch.model.status import EdgeStatus, PipelineStatus, VerdictTally
from seamwatch.primitives.phrases import many, some
from seamwatch.web.labels import labels

Health = Literal["broken", "affected", "failing", "standing", "unseen", "learning", "steady"]

WIDTH, NODE_WIDTH, NODE_HEIGHT = 320, 196, 32
_PITCH, _MARGIN = 56, 4
_MAX_AGENTS, _MAX_LABEL = 12, 23
_WORST_FIRST: tuple[Health, ...] = ("broken", "affected", "failing", "standing", "unseen", "learning", "steady")
_OFTEN = 0.05


@dataclass
class Arrow:
    """An edge in the drawing, with its health and any open incident."""

    status: EdgeStatus
    health: Health
    incident: Incident | None
    shift: Shift | None
    """The incident's check on this edge."""
    failed: int
    findings: list[StandingFinding]
    """Its standing findings, dismissed ones too."""
    path: str = ""
    """The SVG path. Empty for an edge that is listed and not drawn."""


@dataclass
class Box:
    """An agent in the drawing."""

    name: str
    label: str
    y: int
    health: Health


@dataclass
class Graph:
    """A pipeline's drawing. The `undrawn` agents share its last box."""

    nodes: list[Box]
    edges: list[Arrow]
    """The worst first."""
    undrawn: int
    elsewhere: list[VerdictTally]
    """The failures that are on no edge of it, the most first."""

    @property
    def height(self) -> int:
        return self.nodes[-1].y + NODE_HEIGHT + _MARGIN if self.nodes else 0


def graph(pipeline: PipelineStatus) -> Graph:
    edges = [_edge(status, pipeline) for status in pipeline.edges]
    names = list(dict.fromkeys(name for status in pipeline.edges for name in (status.sender, status.receiver)))
    edges.sort(key=lambda edge: _WORST_FIRST.index(edge.health))
    urgent = list(dict.fromkeys(name for edge in edges for name in (edge.status.sender, edge.status.receiver)))
    drawn = [name for name in names if name in urgent[: _MAX_AGENTS - (len(names) > _MAX_AGENTS)]]
    rows = {name: row for row, name in enumerate(drawn)}
    nodes = [
        _box(name, label, rows[name], pipeline) for name, label in zip(drawn, labels(drawn, _MAX_LABEL), strict=True)
    ]
    if rest := [name for name in names if name not in rows]:
        nodes.append(Box(some(rest), many(len(rest), "more agent"), _MARGIN + len(drawn) * _PITCH, "steady"))
    ends = [(rows.get(edge.status.sender, len(drawn)), rows.get(edge.status.receiver, len(drawn))) for edge in edges]
    pairs, taken = set(ends), {(len(drawn), len(drawn))}
    for edge, (start, end) in zip(edges, ends, strict=True):
        if (start, end) not in taken:
            edge.path = _path(start, end, len(nodes), (end, start) in pairs)
            taken.add((start, end))
    return Graph(nodes, edges, len(rest), _elsewhere(pipeline))


def _elsewhere(pipeline: PipelineStatus) -> list[VerdictTally]:
    on_edges = {(edge.sender, edge.receiver) for edge in pipeline.edges}
    failures = (t for t in pipeline.verdicts if t.outcome == "fail" and t.count and t.dimension != "assertion")
    return sorted((t for t in failures if (t.sender, t.receiver) not in on_edges), key=lambda tally: -tally.count)


def _box(name: str, label: str, row: int, pipeline: PipelineStatus) -> Box:
    health = _health(*_trouble(None, name, pipeline)) or _lasting(_findings(None, name, pipeline))
    return Box(name, label, _MARGIN + row * _PITCH, health or "steady")


def _edge(status: EdgeStatus, pipeline: PipelineStatus) -> Arrow:
    outcomes: Counter[str] = Counter()
    for tally in pipeline.verdicts:
        if (tally.sender, tally.receiver) == (status.sender, status.receiver):
            outcomes[tally.outcome] += tally.count
    failed, graded = outcomes["fail"], outcomes["fail"] + outcomes["pass"]
    incident, shift = _trouble(status.sender, status.receiver, pipeline)
    # Until there can be an incident, the totals stand in for one. Later they say little about today.
    is_failing = not pipeline.watched and failed > _OFTEN * graded
    findings = _findings(status.sender, status.receiver, pipeline)
    health = _health(incident, shift) or ("failing" if is_failing else _lasting(findings) or _calm(status))
    return Arrow(status, health, incident, shift, failed, findings)


def _findings(sender: str | None, receiver: str, pipeline: PipelineStatus) -> list[StandingFinding]:
    return [finding for finding in pipeline.standing if (finding.sender, finding.receiver) == (sender, receiver)]


def _lasting(findings: list[StandingFinding]) -> Health | None:
    states = {finding.state for finding in findings}
    return "failing" if "confirmed" in states else "standing" if "open" in states else None


def _trouble(sender: str | None, receiver: str, pipeline: PipelineStatus) -> tuple[Incident | None, Shift | None]:
    still_open = [incident for incident in pipeline.incidents if not incident.resolved_at]
    shifts: list[tuple[Incident, Shift]] = [(incident, incident) for incident in still_open]
    shifts += [(incident, shift) for incident in still_open for shift in incident.symptoms]
    return next((pair for pair in shifts if (pair[1].sender, pair[1].receiver) == (sender, receiver)), (None, None))


def _health(incident: Incident | None, shift: Shift | None) -> Health | None:
    return None if not incident else "broken" if shift is incident else "affected"


def _calm(status: EdgeStatus) -> Health:
    if status.readable < status.handoffs / 2:
        return "unseen"
    return "learning" if status.still_needed else "steady"


def _path(start: int, end: int, rows: int, is_two_way: bool) -> str:
    """An edge's SVG path: straight between neighbours, or else down on the right and back up on the left."""
    top, bottom = (_MARGIN + row * _PITCH for row in (start, end))
    side = 1 if end >= start else -1
    if abs(end - start) == 1:
        x = WIDTH // 2 + (14 * side if is_two_way else 0)
        return f"M{x} {top + NODE_HEIGHT}V{bottom - 2}" if side > 0 else f"M{x} {top}V{bottom + NODE_HEIGHT + 2}"
    rim, room = WIDTH // 2 + side * NODE_WIDTH // 2, (WIDTH - NODE_WIDTH) // 2 - _MARGIN
    reach = 18 + (room - 18) * max(abs(end - start) - 2, 0) // max(rows - 3, 3)
    lane, bend = rim + side * reach, 7
    leaves, arrives = top + NODE_HEIGHT // 2 + 7 * side, bottom + NODE_HEIGHT // 2 - 7 * side
    turn = bend if arrives > leaves else -bend
    return (
        f"M{rim} {leaves}H{lane - side * bend}Q{lane} {leaves} {lane} {leaves + turn}"
        f"V{arrives - turn}Q{lane} {arrives} {lane - side * bend} {arrives}H{rim + 2 * side}"
    )
