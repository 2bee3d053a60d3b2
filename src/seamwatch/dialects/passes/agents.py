"""Decide which spans are runs of an agent, and whose each call is.

Instrumentations mark too much (workflows, graph nodes, one agent twice) or too little (only the calls, or nothing).
"""

from operator import attrgetter

from seamwatch.dialects.dialect import Dialect
from seamwatch.dialects.passes.run import START, Run, run_of
from seamwatch.dialects.passes.strays import adopt, find_callers
from seamwatch.dialects.registry import dialects
from seamwatch.dialects.tree import DECLARED, GUESS, HANDOFF, MEMBER, MODEL, STATED, TOOL, UNCLAIMED, AgentClaim, Node
from seamwatch.dialects.values import agent_name, slug
from seamwatch.model.observation import ModelCall, ToolCall

_Heads = dict[Node | None, Node | None]
"""For each node, the outermost span of the nearest agent at or above it."""


def find_runs(nodes: list[Node]) -> list[Run]:
    """The runs of agents in a trace, each with its calls, in order of start."""
    present = set[Dialect]().union(*set(map(attrgetter("dialects"), nodes)))
    for dialect in filter(present.__contains__, dialects().relaters):
        dialect.relate(nodes)
    _withdraw_false_claims(nodes)
    runs, strays = _group(nodes)
    if strays:
        runs += _runs_named_by_calls(strays)
    if not runs:
        runs = _runs_named_by_service(strays)
    else:
        runs.sort(key=START)
        if strays:
            adopt(strays, runs, nodes)
        find_callers(runs, nodes)
    for run in runs:
        run.sort()
    return runs


def _withdraw_false_claims(nodes: list[Node]) -> None:
    """Unmark the spans that only look like agents: those that make no model calls, or only contain other agents."""
    heads = _heads(nodes)
    thinking: set[Node] = set()
    with_models: set[str] = set()
    for node in nodes:
        if node.role is MODEL:
            with_models.add(node.service)
            if (head := heads[node]) and (head.claim > GUESS or node.agent in ("", head.agent)):
                thinking.add(head)
    _withdraw(nodes, heads, thinking, with_models)


def _withdraw(nodes: list[Node], heads: _Heads, thinking: set[Node], with_models: set[str]) -> None:
    holding: dict[Node, AgentClaim] = {}
    withdrawn = False
    for node in reversed(nodes):
        if heads[node] is not node:
            continue
        held = holding.get(node, UNCLAIMED)
        if node.claim is GUESS:
            alone = not with_models and not held and not node.piece
            real = alone or (node in thinking and (held < STATED or node.piece))
        else:
            is_workflow = held and node not in thinking and node.service in with_models
            real = node.claim is DECLARED or node.piece or not is_workflow
        if above := heads[node.parent]:
            holding[above] = max(holding.get(above, UNCLAIMED), node.claim if real else held)
        if not real:
            node.claim, withdrawn = UNCLAIMED, True
    for node in nodes if withdrawn else ():
        if node.claim > MEMBER and (head := heads[node]) and head.claim is UNCLAIMED:
            node.claim = UNCLAIMED


def _heads(nodes: list[Node]) -> _Heads:
    heads: _Heads = {None: None}
    for node in nodes:
        head = heads[node.parent]
        if node.claim > MEMBER:
            if head and slug(head.agent) == slug(node.agent):
                head.claim = max(head.claim, node.claim)
            else:
                head = node
        heads[node] = head
    return heads


def _group(nodes: list[Node]) -> tuple[list[Run], list[Node]]:
    """The runs that have spans of their own, and the calls that are in none."""
    runs: list[Run] = []
    strays: list[Node] = []
    places: dict[Node | None, tuple[Run | None, Node | None]] = {None: (None, None)}
    holders = _holders(nodes) if any(map(attrgetter("callee"), nodes)) else None
    for node in nodes:
        run, through = places[node.parent]
        if node.claim and _opens_run(node, run, through):
            run, through = run_of(node, node.agent, run, through if run else None), None
            runs.append(run)
        elif run and node.claim >= STATED and not (through or node.piece):
            run.nodes.append(node)
        # A model call inside a tool is that tool's own business, and not the agent's prompt or answer.
        inside_tool = through and through.role is TOOL and node.role is MODEL
        if (node.call and not inside_tool) or node.role is HANDOFF or node.target:
            (run.add if run else strays.append)(node)
        if node.role is HANDOFF or type(node.call) is ToolCall:
            through = node
        if node.callee and run and node not in (holders or ()):
            run, through = run_of(node, node.callee, run, through), None
            runs.append(run)
        places[node] = run, through
    return (_without_absentees(runs) if holders is not None else runs), strays


def _without_absentees(runs: list[Run]) -> list[Run]:
    """Leave out each callee whose tool call failed with no sign that it ran. The model may have made its name up."""
    kept = []
    for run in runs:
        head = run.nodes[0]
        if head.callee and run.members:
            run.end = max(run.end, *(node.end for node in run.members))  # it may go on in the background
        if run.members or not (head is run.through and head.call and head.call.failure):
            kept.append(run)
    return kept


def _opens_run(node: Node, run: Run | None, through: Node | None) -> bool:
    if node.claim is MEMBER:
        return bool(run and through and type(node.call) is ModelCall and slug(run.agent) != slug(node.agent))
    if run is None or slug(run.agent) != slug(node.agent):
        return True
    return bool(through and node.claim is STATED and not node.piece)


def _holders(nodes: list[Node]) -> set[Node | None]:
    """The nodes that have an agent's span somewhere below them."""
    found: set[Node | None] = set()
    for node in reversed(nodes):
        if node.claim > MEMBER or node in found:
            found.add(node.parent)
    return found


def _runs_named_by_calls(strays: list[Node]) -> list[Run]:
    """Runs for model calls that name an agent whose span is missing. Removes those calls from `strays`."""
    named = [node for node in strays if node.claim is MEMBER and isinstance(node.call, ModelCall)]
    runs = [run_of(node, node.agent) for node in named]
    for run in runs:
        run.take(run.nodes[0])
    taken = set(named)
    strays[:] = [node for node in strays if node not in taken]
    return runs


def _runs_named_by_service(strays: list[Node]) -> list[Run]:
    """One run, named after the service, when no agent is named. Two services may just be a gateway and its client."""
    first = min((node for node in strays if node.role is MODEL), key=START, default=None)
    if first is None:
        return []
    run = run_of(first, agent_name(first.service) or "agent")
    for node in strays:
        run.take(node)
    return [run]
