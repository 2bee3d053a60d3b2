"""Attaching calls and runs that the span tree leaves outside their agent, when it is flat or context was lost."""

from itertools import pairwise

from seamwatch.dialects.passes.run import START, Run
from seamwatch.dialects.tree import MEMBER, TOOL, Node, extents
from seamwatch.dialects.values import slug
from seamwatch.model.observation import ModelCall, ToolCall

_NEARBY = 16
"""How many of the runs that started last are considered."""


def adopt(strays: list[Node], runs: list[Run], nodes: list[Node]) -> None:
    """Give each call or handoff span that is in no run to the one that led to it, if any did."""
    tops, index = [run for run in runs if run.caller is None], 0
    hollow = {run for run in tops if not run.models}
    places, asked = extents(nodes), _asked_for(nodes)
    for node in sorted(strays, key=START):
        while index < len(tops) and tops[index].start <= node.start:
            index += 1
        recent = [run for run in tops[max(index - _NEARBY, 0) : index][::-1] if run.nodes[0].parent is not node]
        around = [run for run in recent if run in hollow and node.end <= run.end]
        if not recent:
            continue
        if node.call is None:
            recent[0].add(node)
        elif len(around) == 1:
            around[0].take(node)
        elif node.role is TOOL and (owner := _asker(recent, node, asked)):
            owner.take(node)
            for run in tops[index - 1 : index + _NEARBY]:
                if run is not owner and owner.start < run.start and places[run.nodes[0]].start in places[node][1:]:
                    run.caller, run.through = owner, node


def _asked_for(nodes: list[Node]) -> set[tuple[str, str]]:
    """The span id of each model call, paired with each tool that its output names."""
    models = [node.call for node in nodes if type(node.call) is ModelCall]
    return {(call.span_id, message.tool) for call in models for message in call.outputs or ()}


def _asker(recent: list[Run], node: Node, asked: set[tuple[str, str]]) -> Run | None:
    """The run that asked for a tool call. A graph runs tools in a node of their own, after the model's node."""
    tool = node.call.tool if isinstance(node.call, ToolCall) else ""
    for run in recent:
        if node.claim is MEMBER and node.agent == run.agent:
            return run
        if run.models and (run.models[-1].span_id, tool) in asked:
            return run
    return recent[0] if recent[0].piece else None


def find_callers(runs: list[Run], nodes: list[Node]) -> None:
    """Set `caller` where the tree does not show it: the run fills another's tool call, or its parent span was lost."""
    if all(earlier.end <= later.start for earlier, later in pairwise(runs)):
        return
    roots: dict[Node, str] = {}
    for node in nodes:
        roots[node] = roots[node.parent] if node.parent else node.span.parent_id
    for index, run in enumerate(runs):
        if run.caller:
            continue
        lost = roots[run.nodes[0]]
        for outer in reversed(runs[max(index - _NEARBY, 0) : index]):
            if not (outer.start < run.start and run.end < outer.end):
                continue
            through = next((node for node in outer.members if _fills(run, node)), None)
            if through or (lost and lost != roots[outer.nodes[0]] and _is_idle(outer, run)):
                run.caller, run.through = outer, through
                break


def _fills(run: Run, node: Node) -> bool:
    if not (isinstance(node.call, ToolCall) and node.start <= run.start and run.end <= node.end):
        return False
    if node.remote and run.nodes[0].remote:
        return True
    return slug(run.agent) in slug(node.call.tool) or 20 * (run.end - run.start) > 19 * (node.end - node.start)


def _is_idle(outer: Run, during: Run) -> bool:
    return not any(call.start < during.end and during.start < call.end for call in outer.models)
