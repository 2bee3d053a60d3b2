"""A pipeline's agents in one column, with its edges marked by health. Any graph then fits a phone without overlaps."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from seamwatch.model.incident import Incident, Shift
from seamwatch.model.standing import StandingFinding
from seamwatch.model.status import EdgeStatus, PipelineStatus

Health = Literal["broken", "affected", "failing", "standing", "unseen", "learning", "steady"]

WIDTH, NODE_WIDTH, NODE_HEIGHT = 320, 150, 32
_PITCH, _MARGIN = 66, 4
_MAX_AGENTS, _MAX_LABEL = 16, 18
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
    """A pipeline's drawing. `undrawn` counts the agents that did not fit."""

    nodes: list[Box]
    edges: list[Arrow]
    """The worst first."""
    undrawn: int

    @property
    def height(self) -> int:
        return self.nodes[-1].y + NODE_HEIGHT + _MARGIN if self.nodes else 0


def graph(pipeline: PipelineStatus) -> Graph:
    edges = [_edge(status, pipeline) for status in pipeline.edges]
    names = list(dict.fromkeys(name for status in pipeline.edges for name in (status.sender, status.receiver)))
    edges.sort(key=lambda edge: _WORST_FIRST.index(edge.health))
    urgent = list(dict.fromkeys(name for edge in edges for name in (edge.status.sender, edge.status.receiver)))
    drawn = [name for name in names if name in urgent[:_MAX_AGENTS]]
    nodes = [_box(name, row, pipeline) for row, name in enumerate(drawn)]
    pairs = {(status.sender, status.receiver) for status in pipeline.edges}
    for edge in edges:
        sender, receiver = edge.status.sender, edge.status.receiver
        if sender in drawn and receiver in drawn:
            edge.path = _path(drawn.index(sender), drawn.index(receiver), len(drawn), (receiver, sender) in pairs)
    return Graph(nodes, edges, len(names) - len(drawn))


def _box(name: str, row: int, pipeline: PipelineStatus) -> Box:
    health = _health(*_trouble(None, name, pipeline)) or _lasting(_findings(None, name, pipeline))
    return Box(name, _shortened(name), _MARGIN + row * _PITCH, health or "steady")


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
    reach = 24 + (room - 24) * max(abs(end - start) - 2, 0) // max(rows - 3, 3)
    lane, bend = rim + side * reach, 7
    leaves, arrives = top + NODE_HEIGHT // 2 + 7 * side, bottom + NODE_HEIGHT // 2 - 7 * side
    turn = bend if arrives > leaves else -bend
    return (
        f"M{rim} {leaves}H{lane - side * bend}Q{lane} {leaves} {lane} {leaves + turn}"
        f"V{arrives - turn}Q{lane} {arrives} {lane - side * bend} {arrives}H{rim + 2 * side}"
    )


def _shortened(name: str) -> str:
    """The name with its middle cut out if it is long, since generated names tend to differ at the end."""
    return name if len(name) <= _MAX_LABEL else f"{name[: _MAX_LABEL - 8]}…{name[-7:]}"
