"""What the spans around a run say of it: where it was deployed, whom it served, and what it was started from."""

from operator import attrgetter

from seamwatch.dialects import values
from seamwatch.dialects.marks import PIPELINE
from seamwatch.dialects.order import WIDEST
from seamwatch.dialects.passes.arrangement import sole_runs
from seamwatch.dialects.passes.run import Run
from seamwatch.dialects.tree import Node
from seamwatch.model.observation import Deployment
from seamwatch.model.span import Attributes, Link

_EXPECTED_ROUTE = "seamwatch.expected_route"
_SEGMENT_KEYS = ("seamwatch.segment", "tenant.id", "customer.tier", "cloud.region")
_MARKS = frozenset({PIPELINE, _EXPECTED_ROUTE, *_SEGMENT_KEYS})


class Surroundings:
    """Looks up a run's deployment, traffic segment and links to other traces."""

    def __init__(self, runs: list[Run], nodes: list[Node]) -> None:
        self._marked = [node for node in nodes if not _MARKS.isdisjoint(node.attributes)]
        self._pipeline = ""
        self._segments: dict[Node | None, Attributes] = {}
        if self._marked:
            self._pipeline = next((node.word(PIPELINE) for node in self._marked if PIPELINE in node.attributes), "")
            self._segments = _inherited_segments(nodes)
        self.links = _outside_links(runs, nodes) if any(map(attrgetter("span.links"), nodes)) else {}
        self._deployments: dict[tuple[int, str], Deployment] = {}

    def deployment(self, head: Node) -> Deployment:
        resource, pipeline = head.span.resource, head.word(PIPELINE) or self._pipeline
        if (key := (id(resource), pipeline)) not in self._deployments:
            self._deployments[key] = Deployment(
                head.service,
                pipeline or str(resource.get(PIPELINE, "")),
                str(resource.get("deployment.environment.name") or resource.get("deployment.environment") or ""),
                str(resource.get("service.version", "")),
                str(resource.get("vcs.ref.head.revision") or resource.get("vcs.repository.ref.revision") or ""),
            )
        return self._deployments[key]

    def segment(self, head: Node) -> str:
        held = head.span.resource | self._segments[head] if self._segments else head.span.resource
        for key in _SEGMENT_KEYS:
            if key in held:
                return str(held[key])
        return ""

    def note_expected_routes(self, entry: Run) -> None:
        """Copy `seamwatch.expected_route` to its span's visit or, from a span outside every visit, to `entry`'s."""
        for node in self._marked:
            if _EXPECTED_ROUTE in node.attributes and (visit := node.visit or entry.nodes[0].visit):
                visit.expected_route = values.agent_name(node.word(_EXPECTED_ROUTE))


def _inherited_segments(nodes: list[Node]) -> dict[Node | None, Attributes]:
    found: dict[Node | None, Attributes] = {None: {}}
    for node in nodes:
        found[node] = found[node.parent] | {
            key: node.attributes[key] for key in _SEGMENT_KEYS if key in node.attributes
        }
    return found


def _outside_links(runs: list[Run], nodes: list[Node]) -> dict[Run, list[Link]]:
    """For each top-level run, the links out of the trace on its span and on those above, the nearest first."""
    known = {node.span.span_id for node in nodes}
    own = {node: [link for link in node.span.links if link.span_id not in known] for node in nodes}
    if not any(own.values()):
        return {}
    inherited: dict[Node | None, list[Link]] = {None: []}
    for node in nodes:
        inherited[node] = (own[node] + inherited[node.parent])[:WIDEST]
    found: dict[Run, list[Link]] = {}
    sole = sole_runs(runs, nodes)
    for run in runs:
        if run.caller is None:
            # A run that follows another gets only the links of the spans that contain no other run.
            above: Node | None = run.nodes[0]
            links = [] if run.follows else inherited[above]
            while run.follows and above and sole.get(above) is run:
                links += own[above]
                above = above.parent
            found[run] = links[:WIDEST]
    return found
