"""Decide which spans are runs of an agent, and whose each call is.

Instrumentations mark too much (workflows, graph nodes, one agent twice) or too little (only the calls, or nothing).
"""

from seamwatch.dialects.run import Run
from seamwatch.dialects.strays import adopt, find_callers
from seamwatch.dialects.tree import Claim, Node, Role, walk
from seamwatch.dialects.values import agent_name, slug
from seamwatch.model.observation import ModelCall, ToolCall


def find_runs(nodes: list[Node]) -> list[Run]:
    """In order of start."""
    _withdraw_false_claims(nodes)
    runs, strays = _group(nodes)
    runs += _runs_named_by_calls(strays)
    if not runs:
        runs = _runs_named_by_service(strays)
    else:
        runs.sort(key=lambda run: run.start)
        adopt(strays, runs)
        find_callers(runs, nodes)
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
        head = heads.get(node)
        if head and node.role is Role.MODEL and (head.claim > Claim.GUESS or node.agent in ("", head.agent)):
            thinking.add(head)
    for node in reversed(nodes):
        if heads.get(node) is not node:
            continue
        held = holding.get(node, Claim.NONE)
        if node.claim is Claim.GUESS:
            alone = not with_models and not held and not node.piece
            real = alone or (node in thinking and (held < Claim.STATED or node.piece))
        else:
            is_workflow = held and node not in thinking and node.span.service in with_models
            real = node.claim is Claim.DECLARED or node.piece or not is_workflow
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
        if node.claim > Claim.MEMBER and not (above and slug(above.agent) == slug(node.agent)):
            heads[node] = node
        elif above:
            heads[node] = above
            above.claim = max(above.claim, node.claim)
    return heads


def _group(nodes: list[Node]) -> tuple[list[Run], list[Node]]:
    """The runs that have spans of their own, and the calls that are in none."""
    runs: list[Run] = []
    strays: list[Node] = []
    places: dict[Node | None, tuple[Run | None, Node | None]] = {None: (None, None)}
    for node in nodes:
        run, through = places[node.parent]
        if _opens_run(node, run, through):
            run, through = Run.of(node, node.agent, run, through if run else None), None
            runs.append(run)
        elif run and node.claim >= Claim.STATED and not (through or node.piece):
            run.nodes.append(node)
        # A model call inside a tool is that tool's own business, and not the agent's prompt or answer.
        inside_tool = through and through.role is Role.TOOL and node.role is Role.MODEL
        if (node.call and not inside_tool) or node.role is Role.HANDOFF or node.target:
            (run.members if run else strays).append(node)
        if node.role is Role.HANDOFF or isinstance(node.call, ToolCall):
            through = node
        if node.callee and run and not any(below.claim > Claim.MEMBER for below in walk(node.children)):
            run, through = Run.of(node, node.callee, run, through), None
            runs.append(run)
        places[node] = run, through
    return runs, strays


def _opens_run(node: Node, run: Run | None, through: Node | None) -> bool:
    if node.claim is Claim.NONE:
        return False
    same = run is not None and slug(run.agent) == slug(node.agent)
    if node.claim is Claim.MEMBER:
        return bool(run and through and not same and isinstance(node.call, ModelCall))
    return not same or bool(through and node.claim is Claim.STATED and not node.piece)


def _runs_named_by_calls(strays: list[Node]) -> list[Run]:
    """For calls whose agent's span never came, or never existed. Takes them out of `strays`."""
    named = [node for node in strays if node.claim is Claim.MEMBER and isinstance(node.call, ModelCall)]
    runs = [Run.of(node, node.agent) for node in named]
    for run in runs:
        run.take(run.nodes[0])
    taken = set(named)
    strays[:] = [node for node in strays if node not in taken]
    return runs


def _runs_named_by_service(strays: list[Node]) -> list[Run]:
    """One visit only: two services that name no agents may just be a gateway and its client."""
    first = min((node for node in strays if node.role is Role.MODEL), key=lambda node: node.start, default=None)
    if first is None:
        return []
    run = Run.of(first, agent_name(first.span.service) or "agent")
    for node in strays:
        run.take(node)
    return [run]
