"""Decide which spans are runs of an agent, and whose each call is.

Instrumentations mark too much (workflows, graph nodes, one agent twice) or too little (only the calls, or nothing).
"""

from dataclasses import dataclass, field

from seamwatch.dialects import values
from seamwatch.dialects.tree import Claim, Node, Role
from seamwatch.model.observation import ModelCall, ToolCall


@dataclass(slots=True, eq=False)
class Run:
    """A visit in the making."""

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
        self.members += later.members
        self.end = max(self.end, later.end)


def find_runs(nodes: list[Node]) -> list[Run]:
    """In order of start."""
    _withdraw_false_claims(nodes)
    runs, strays = _group(nodes)
    runs += _runs_named_by_calls(strays)
    if not runs:
        runs = _runs_named_by_service(strays)
    else:
        runs.sort(key=lambda run: run.start)
        _adopt(strays, runs)
    for run in runs:
        run.members.sort(key=lambda node: node.start)
    return runs


def _withdraw_false_claims(nodes: list[Node]) -> None:
    """Where model calls are recorded, an agent makes some. A span that only holds agents is a workflow."""
    thinking: set[Node] = set()
    holding: dict[Node, Claim] = {}
    with_models = {node.span.service for node in nodes if node.role is Role.MODEL}
    heads = _heads(nodes)
    for node in nodes:
        if node.role is Role.MODEL and (head := heads.get(node)):
            thinking.add(head)
    for node in reversed(nodes):
        if heads.get(node) is not node:
            continue
        held = holding.get(node, Claim.NONE)
        if node.claim is Claim.GUESS:
            alone = not with_models and not held and not node.piece
            real = alone or (node in thinking and (held < Claim.STATED or node.piece))
        else:
            real = node.claim is Claim.DECLARED or node in thinking or not held or node.span.service not in with_models
        if node.parent and (above := heads.get(node.parent)):
            holding[above] = max(holding.get(above, Claim.NONE), node.claim if real else held)
        if not real:
            node.claim = Claim.NONE
    for node, head in heads.items():
        if head.claim is Claim.NONE and node.claim > Claim.MEMBER:
            node.claim = Claim.NONE


def _heads(nodes: list[Node]) -> dict[Node, Node]:
    """For each node, the outermost span of the nearest agent at or above it."""
    heads: dict[Node, Node] = {}
    for node in nodes:
        above = heads.get(node.parent) if node.parent else None
        if node.claim > Claim.MEMBER and not (above and above.agent == node.agent):
            heads[node] = node
        elif above:
            heads[node] = above
            if above.agent == node.agent:
                above.claim = max(above.claim, node.claim)
    return heads


def _group(nodes: list[Node]) -> tuple[list[Run], list[Node]]:
    """The runs that have spans of their own, and the calls that are in none."""
    runs: list[Run] = []
    strays: list[Node] = []
    places: dict[Node | None, tuple[Run | None, Node | None]] = {None: (None, None)}
    for node in nodes:
        run, through = places[node.parent]
        if node.claim > Claim.MEMBER:
            if run and run.agent == node.agent and not (through and node.claim is Claim.STATED and not node.piece):
                if through is None and (node.claim >= Claim.STATED and not node.piece):
                    run.nodes.append(node)
            else:
                run = Run(node.span.span_id, node.agent, [node], node.start, node.end, run, through, node.piece)
                through = None
                runs.append(run)
        if node.call or node.role is Role.HANDOFF or node.target:
            (run.members if run else strays).append(node)
        if node.role is Role.HANDOFF or isinstance(node.call, ToolCall):
            through = node
        places[node] = run, through
    return runs, strays


def _runs_named_by_calls(strays: list[Node]) -> list[Run]:
    """For calls whose agent's span never came, or never existed. Takes them out of `strays`."""
    runs = []
    for node in strays:
        if node.claim is Claim.MEMBER and node.role is Role.MODEL:
            runs.append(Run(node.span.span_id, node.agent, [node], node.start, node.end, piece=True, members=[node]))
    taken = {run.nodes[0] for run in runs}
    strays[:] = [node for node in strays if node not in taken]
    return runs


def _runs_named_by_service(strays: list[Node]) -> list[Run]:
    """One visit only: two services that name no agents may just be a gateway and its client."""
    first = min((node for node in strays if node.role is Role.MODEL), key=lambda node: node.start, default=None)
    if first is None:
        return []
    run = Run(first.span.span_id, values.agent_name(first.span.service) or "agent", [first], first.start, first.end)
    for node in strays:
        run.take(node)
    return [run]


def _adopt(strays: list[Node], runs: list[Run]) -> None:
    """A tool or handoff span beside the agents belongs to the one that ran last, if that one led to it."""
    tops, index = [run for run in runs if run.caller is None], 0
    for node in sorted(strays, key=lambda node: node.start):
        while index < len(tops) and tops[index].start <= node.start:
            index += 1
        if node.role is Role.MODEL or not index:
            continue
        recent = tops[max(index - 8, 0) : index][::-1]
        if node.call is None:
            if sender := next((run for run in recent if node not in run.nodes[0].ancestors()), None):
                sender.members.append(node)
        elif owner := next((run for run in recent if _asked_for(run, node)), recent[0] if recent[0].piece else None):
            owner.take(node)
            for run in tops[index - 1 :]:
                if run.start > node.end:
                    break
                if run is not owner and node in run.nodes[0].ancestors():
                    run.caller, run.through = owner, node


def _asked_for(run: Run, node: Node) -> bool:
    if node.claim is Claim.MEMBER:
        return node.agent == run.agent
    tool = node.call.tool if isinstance(node.call, ToolCall) else ""
    return any(message.tool == tool for call in run.models[-1:] for message in call.outputs or ())
