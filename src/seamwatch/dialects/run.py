"""A visit in the making."""

from bisect import insort
from dataclasses import dataclass, field

from seamwatch.dialects.tree import Claim, Node
from seamwatch.model.observation import ModelCall, ToolCall


@dataclass(slots=True, eq=False)
class Run:
    id: str
    agent: str
    nodes: list[Node]
    """The spans that stand for it, outermost and earliest first."""
    start: int
    end: int
    caller: "Run | None" = None
    through: Node | None = None
    """The tool call or handoff span of its caller that it ran in."""
    piece: bool = False
    members: list[Node] = field(default_factory=list)
    """Its calls and handoff spans."""
    follows: list["Run"] = field(default_factory=list)
    hands_to: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, node: Node, agent: str, caller: "Run | None" = None, through: Node | None = None) -> "Run":
        piece = node.piece or node.claim is Claim.MEMBER
        return cls(node.span.span_id, agent, [node], node.start, node.end, caller, through, piece)

    @property
    def models(self) -> list[ModelCall]:
        return [node.call for node in self.members if isinstance(node.call, ModelCall)]

    @property
    def tools(self) -> list[ToolCall]:
        return [node.call for node in self.members if isinstance(node.call, ToolCall)]

    def take(self, node: Node) -> None:
        self.members.append(node)
        self.start, self.end = min(self.start, node.start), max(self.end, node.end)

    def absorb(self, later: "Run") -> None:
        self.nodes += later.nodes
        for node in later.members:
            insort(self.members, node, key=lambda member: member.start)
        self.end = max(self.end, later.end)
