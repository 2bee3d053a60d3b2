"""A trace as a tree whose nodes the dialects annotate."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.span import Attributes, Event, LogRecord, Span


class Role(Enum):
    MODEL = auto()
    TOOL = auto()
    HANDOFF = auto()


class Claim(IntEnum):
    """How firmly a span says that it is the run of an agent."""

    NONE = 0
    MEMBER = 1
    """It is a call that names the agent which made it."""
    GUESS = 2
    """It is a step that is an agent only if it calls a model."""
    STATED = 3
    """The instrumentation says so, though it may say the same of a workflow that only holds agents."""
    DECLARED = 4
    """The user says so."""


@dataclass(slots=True, eq=False)
class Node:
    span: Span
    attributes: Attributes
    events: list[Event]
    """The span's events, then its log records."""
    start: int
    end: int
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    dialects: tuple[Dialect, ...] = ()

    role: Role | None = None
    agent: str = ""
    claim: Claim = Claim.NONE
    piece: bool = False
    """It is one step of a visit, which the same agent's next step continues."""
    round: int | None = None
    """Siblings of one round are parallel branches, even if they ran one after the other."""
    target: str = ""
    """The agent that it hands control to."""
    callee: str = ""
    """The agent that a tool call runs, which may have no span of its own."""

    limit: int = 0
    """The length at which the SDK cut attribute values, if it did."""
    cut: bool = False
    """Something that was read from it was incomplete."""
    call: ModelCall | ToolCall | None = None
    visit: Visit | None = None

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def name_agent(self, name: object, claim: Claim) -> None:
        self.agent = values.agent_name(name) if isinstance(name, str) else ""
        self.claim = claim if self.agent else Claim.NONE

    def word(self, *keys: str) -> str:
        """The first of these attributes that is set: a name or an id."""
        for key in keys:
            if value := self.attributes.get(key):
                return str(value)
        return ""

    def count(self, *keys: str) -> int:
        for key in keys:
            if (value := values.number(self.attributes.get(key))) is not None and 0 <= value < 2**40:
                return int(value)
        return 0

    def text(self, value: object) -> str | None:
        """Content as text, or None if it was not recorded."""
        text = values.text(value)
        if text and values.is_cut(text, self.limit):
            self.cut = True
            return values.without_last_word(text)
        return text

    def data(self, value: object) -> Any:
        """Content as a structure if it is JSON, or as much of that as survived a cut; otherwise as `text` gives it."""
        if not isinstance(value, str):
            return value
        if (parsed := values.parse(value)) is not None:
            return parsed
        if (salvaged := values.salvage(value)) is not None:
            self.cut = True
            return salvaged
        return self.text(value)


def build(spans: list[Span], logs: list[LogRecord]) -> list[Node]:
    """Parents before their children and siblings by start, whatever order the spans came in."""
    ordered = sorted(spans, key=lambda span: (span.start, -span.end, span.span_id))
    nodes = {span.span_id: Node(span, span.attributes, span.events, span.start, span.end) for span in ordered}
    for node in nodes.values():
        if (parent := nodes.get(node.span.parent_id)) and parent is not node:
            node.parent = parent
            parent.children.append(node)
    for log in sorted(logs, key=_log_order):
        if owner := nodes.get(log.span_id):
            owner.events = [*owner.events, as_event(log)]
    walked = walk([node for node in nodes.values() if node.parent is None])
    if len(walked) < len(nodes):
        _break_cycles(list(nodes.values()), walked)
    return walked


def walk(roots: list[Node]) -> list[Node]:
    walked, stack = [], roots[::-1]
    while stack:
        node = stack.pop()
        walked.append(node)
        stack += node.children[::-1]
    return walked


def as_event(log: LogRecord) -> Event:
    body = values.parse(log.body) if isinstance(log.body, str) else log.body
    name = log.event_name or str(log.attributes.get("event.name", ""))
    return Event(name, log.time, log.attributes | body if isinstance(body, dict) else log.attributes)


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
