"""The working form of a `Visit`, while a trace is being read."""

from bisect import insort
from operator import attrgetter

from msgspec import Struct

from seamwatch.dialects.tree import MEMBER, Node
from seamwatch.model.observation import ModelCall, ToolCall

START = attrgetter("start")


class Run(Struct, eq=False):
    """One run of an agent, with its spans and calls. The passes edit it, and then it becomes a `Visit`."""

    id: str
    agent: str
    nodes: list[Node]
    """The spans that stand for it, outermost and earliest first."""
    start: int
    end: int
    caller: "Run | None"
    through: Node | None
    """The tool call or handoff span of its caller that it ran in."""
    piece: bool
    members: list[Node] = []
    """The spans of its calls and handoffs."""
    models: list[ModelCall] = []
    tools: list[ToolCall] = []
    follows: "list[Run]" = []
    hands_to: dict[str, str] = {}
    """The agents that it hands over to: each name as it spelled it, by slug."""

    def add(self, node: Node) -> None:
        self.members.append(node)
        if type(node.call) is ModelCall:
            self.models.append(node.call)
        elif type(node.call) is ToolCall:
            self.tools.append(node.call)

    def take(self, node: Node) -> None:
        """Add a call or handoff span, and extend the run's times to cover it."""
        self.add(node)
        self.start, self.end = min(self.start, node.start), max(self.end, node.end)

    def sort(self) -> None:
        if len(self.members) > 1:
            self.members.sort(key=START)
            self.models.sort(key=START)
            self.tools.sort(key=START)

    def absorb(self, later: "Run") -> None:
        self.nodes += later.nodes
        for node in later.members:
            insort(self.members, node, key=START)
        for model in later.models:
            insort(self.models, model, key=START)
        for tool in later.tools:
            insort(self.tools, tool, key=START)
        self.end = max(self.end, later.end)


def run_of(node: Node, agent: str, caller: Run | None = None, through: Node | None = None) -> Run:
    piece = node.piece or node.claim is MEMBER
    return Run(node.span.span_id, agent, [node], node.start, node.end, caller, through, piece)
