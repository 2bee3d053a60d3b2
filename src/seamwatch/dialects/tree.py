"""A trace as a tree whose nodes the dialects annotate."""

from collections.abc import Iterator
from enum import Enum, IntEnum, auto
from typing import Any

from msgspec import Struct

from seamwatch.dialects import cuts, values
from seamwatch.dialects.dialect import Dialect
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.span import Attributes, Event, LogRecord, Span

_NEAREST = 32


class Role(Enum):
    """What kind of call a span records."""

    MODEL = auto()
    TOOL = auto()
    HANDOFF = auto()


class AgentClaim(IntEnum):
    """How firmly a span says that it is the run of an agent."""

    UNCLAIMED = 0
    MEMBER = 1
    """It is a call that names the agent which made it."""
    GUESS = 2
    """It is a step that is an agent only if it calls a model."""
    STATED = 3
    """The instrumentation says so, though it may say the same of a workflow that only holds agents."""
    DECLARED = 4
    """The user says so, or an instrumentation that never says it of a workflow."""


# Python 3.11 takes ten times as long to find a member on its enum as to find a global.
MODEL, TOOL, HANDOFF = Role
UNCLAIMED, MEMBER, GUESS, STATED, DECLARED = AgentClaim


class Node(Struct, eq=False):
    """A span in the tree, with what the dialects and passes have found out about it."""

    span: Span
    attributes: Attributes
    events: list[Event]
    """The span's events, then its log records."""
    start: int
    end: int
    service: str
    histories: list[Any]
    """The message lists parsed most recently, which the whole trace shares as a cache."""
    parent: "Node | None" = None
    children: list["Node"] = []
    dialects: tuple[Dialect, ...] = ()

    role: Role | None = None
    agent: str = ""
    claim: AgentClaim = UNCLAIMED
    outer_agent: str = ""
    """The agent of the nearest span above that stands for one."""
    piece: bool = False
    """It is one step of a visit, which the same agent's next step continues."""
    round: int | None = None
    """Siblings of one round are parallel branches, even if they ran one after the other."""
    target: str = ""
    """The agent that it hands control to."""
    callee: str = ""
    """The agent that a tool call runs, which may have no span of its own."""
    remote: bool = False
    """It is a request to an agent in another process that has no span here, or the tool call that sent it."""

    limit: cuts.LengthLimit | None = None
    cut: bool = False
    """Something that was read from it was incomplete."""
    blank: bool = False
    """Its model's response was recorded as empty."""
    call: ModelCall | ToolCall | None = None
    visit: Visit | None = None

    def name_agent(self, name: str, claim: AgentClaim) -> None:
        self.agent = name and values.agent_name(name)
        self.claim = claim if self.agent else UNCLAIMED

    def ancestors(self) -> Iterator["Node"]:
        """The nearest spans above it, its parent first."""
        node = self.parent
        for _ in range(_NEAREST):
            if node is None:
                return
            yield node
            node = node.parent

    def word(self, key: str, other: str = "") -> str:
        """A name or an id, from the first of these attributes that is set."""
        value = self.attributes.get(key) or (other and self.attributes.get(other))
        return str(value) if value else ""

    def count(self, key: str, other: str = "") -> int:
        given = self.attributes.get(key)
        number = given if type(given) is int else values.number(given)
        if number is not None and 0 <= number < 2**40:
            return int(number)
        return self.count(other) if other else 0

    def is_at_limit(self, raw: str) -> bool:
        return self.limit is not None and self.limit.is_reached_by(raw)

    def is_cut(self, raw: str) -> bool:
        return self.is_at_limit(raw) or cuts.looks_cut(raw)

    def text(self, value: object) -> str | None:
        """Content as text, or None if it was not recorded."""
        if value is None:
            return None
        text = values.text(value)
        if text and self.is_cut(text):
            self.cut = True
            return cuts.without_last_word(text)
        return text

    def data(self, value: object) -> Any:
        """Content as a structure if it is JSON, or as much of that as survived a cut; otherwise as `text` gives it."""
        if not isinstance(value, str):
            return value
        if (parsed := values.parse(value)) is not None:
            return parsed
        if (salvaged := cuts.salvage(value)) is not None:
            self.cut = True
            return salvaged
        return self.text(value)


def build(spans: list[Span], logs: list[LogRecord]) -> list[Node]:
    """The trace's nodes depth first, with siblings by start, whatever order the spans came in."""
    nodes: dict[str, Node] = {}
    histories: list[Any] = []
    resource, service = None, ""
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.span_id)):
        if span.resource is not resource:
            resource, service = span.resource, span.service
        nodes[span.span_id] = Node(span, span.attributes, span.events, span.start, span.end, service, histories)
    roots = []
    for node in nodes.values():
        if (parent := nodes.get(node.span.parent_id)) and parent is not node:
            node.parent = parent
            parent.children.append(node)
        else:
            roots.append(node)
    if logs:
        _attach(logs, nodes)
    walked = walk(roots)
    if len(walked) < len(nodes):
        _break_cycles(list(nodes.values()), walked)
    return walked


def walk(roots: list[Node]) -> list[Node]:
    walked, stack = [], roots[::-1]
    while stack:
        node = stack.pop()
        walked.append(node)
        if node.children:
            stack += node.children[::-1]
    return walked


def extents(nodes: list[Node]) -> dict[Node, range]:
    """For each node, the indexes in `nodes` of it and its descendants. `b` is under `a` if it starts in `a`'s range."""
    found: dict[Node, range] = {}
    for place, node in reversed(list(enumerate(nodes))):
        found[node] = range(place, found[node.children[-1]].stop if node.children else place + 1)
    return found


def as_event(log: LogRecord) -> Event:
    body = values.parse(log.body) if isinstance(log.body, str) else log.body
    name = log.event_name or str(log.attributes.get("event.name", ""))
    return Event(name, log.time, log.attributes | body if isinstance(body, dict) else log.attributes)


def _attach(logs: list[LogRecord], nodes: dict[str, Node]) -> None:
    owned: dict[str, list[LogRecord]] = {}
    for log in logs:
        owned.setdefault(log.span_id, []).append(log)
    for span_id, own in owned.items():
        if owner := nodes.get(span_id):
            owner.events = [*owner.events, *map(as_event, sorted(own, key=_log_order))]


def _log_order(log: LogRecord) -> tuple[int, str, str]:
    return log.time, log.event_name, repr((log.body, log.attributes))


def _break_cycles(nodes: list[Node], walked: list[Node]) -> None:
    reached = set(walked)
    for node in nodes:
        if node in reached:
            continue
        above = set()
        while node.parent and node not in above:
            above.add(node)
            node = node.parent
        if node.parent:
            node.parent.children.remove(node)
            node.parent = None
        walked += (branch := walk([node]))
        reached.update(branch)
