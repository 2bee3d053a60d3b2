"""Who waits for whom, and who follows whom: by markers, else by links, else by time and the shape of the tree."""

from bisect import bisect_left
from itertools import chain, islice, pairwise
from operator import attrgetter
from typing import NamedTuple

from seamwatch.dialects import values
from seamwatch.dialects.order import WIDEST, latest_before, precedes
from seamwatch.dialects.passes import transfers
from seamwatch.dialects.passes.run import START, Run
from seamwatch.dialects.tree import HANDOFF, Node
from seamwatch.model.observation import ToolCall

_FARTHEST = 16 * WIDEST
"""How many spans and links are followed to find whom one run follows."""


def arrange(runs: list[Run], nodes: list[Node]) -> list[Run]:
    """Joins the pieces of each visit, and sets `caller`, `follows` and `hands_to`."""
    agents = {values.slug(run.agent) for run in runs}
    if len(agents) < len(runs):
        runs = _join(runs)
    for run in runs:
        _read_markers(run, agents)
    handed = _hand_over(runs) if any(map(attrgetter("caller"), runs)) else []
    levels: dict[tuple[Run | None, Node | None], list[Run]] = {}
    for run in runs:
        if run.caller is None or run.through:
            levels.setdefault((run.caller, run.through), []).append(run)
    for level in levels.values():
        _follow_time(level)
    if any(map(attrgetter("span.links"), nodes)):
        _follow_links(runs, nodes)
    if any(map(attrgetter("hands_to"), runs)):
        _follow_markers(runs)
    for sender, run in handed:
        if not run.follows or (len(sender.hands_to) == 1 and run.agent in sender.hands_to.values()):
            run.follows = [sender]
    return runs


def _hand_over(runs: list[Run]) -> list[tuple[Run, Run]]:
    """Move each run that took over from its caller up to the caller's level. Returns the (sender, run) pairs."""
    _break_caller_cycles(runs)
    handed = [(run.caller, run) for run in runs if run.caller and _was_handed_over(run, run.caller)]
    for sender, run in handed:
        sender.end = max(sender.start, min(sender.end, run.start))
        run.caller, run.through = sender.caller, sender.through
    return handed


def _join(runs: list[Run]) -> list[Run]:
    """Merge the runs that are one visit: an agent's steps, or its spans before and after the agents that it asked."""
    kept, merged = [], dict[Run | None, Run]()
    levels: dict[Run | None, list[Run]] = {}
    for run in runs:
        run.caller = merged.get(run.caller, run.caller)
        level = levels.setdefault(run.caller, [])
        at = next((i for i in range(len(level) - 1, -1, -1)[:WIDEST] if level[i].agent == run.agent), None)
        if at is not None and _continues(first := level[at], run, level[at + 1 :]):
            for callee in level[at + 1 :]:
                callee.caller, callee.through = first, None
            del level[at + 1 :]
            first.absorb(run)
            merged[run] = first
            continue
        level.append(run)
        kept.append(run)
    for run in kept:
        run.caller = merged.get(run.caller, run.caller)
    return kept


def _break_caller_cycles(runs: list[Run]) -> None:
    """Cut any cycle of callers, which arises where the tree and the clock contradict each other."""
    sound: set[Run | None] = {None}
    for first in runs:
        path, run = {first}, first
        while run.caller and run.caller not in sound:
            if run.caller in path:
                run.caller = run.through = None
            else:
                path.add(run := run.caller)
        sound |= path


def _continues(first: Run, later: Run, between: list[Run]) -> bool:
    in_turn = precedes(first, later) and not _same_round(first, later)
    if between:
        return in_turn and _resumes(first, later)
    return first.piece and later.piece and first.through is later.through and (in_turn or not later.models)


def _resumes(first: Run, later: Run) -> bool:
    """Whether `later` got the answer to a tool call of `first` that has no span: the agents between them gave it."""
    if not (before := first.models) or not (after := later.models):
        return False
    calls = [message for message in before[-1].outputs or () if message.kind == "call" and message.call_id]
    ran = {call.tool for call in first.tools[bisect_left(first.tools, before[-1].start, key=START) :]}
    waiting = {call.call_id for call in calls if call.tool not in ran and transfers.target(call.tool, None) is None}
    return any(message.kind == "result" and message.call_id in waiting for message in after[0].inputs or ())


def _read_markers(run: Run, agents: set[str]) -> None:
    """Set `hands_to` from handoff spans and transfer tools, and mark those tool calls as `control`.

    A tool such as `transfer_to_savings` counts only if that agent runs, or the visit ends with the call.
    """
    models, named, failed = run.models, [], set()
    for node in filter(attrgetter("target"), run.members):
        named.append(node.target)
        if type(node.call) is ToolCall:
            node.call.control = True
    for call in run.tools:
        if call.failure:
            failed.add(call.tool)
        if (target := transfers.target(call.tool, call.arguments)) is None:
            continue
        if not models or models[-1].start <= call.start or not target or values.slug(target) in agents:
            call.control = True
            named += [] if call.failure else [target]
    for message in (models[-1].outputs or ()) if models else ():
        if message.kind == "call" and message.tool not in failed:
            named.append(transfers.target(message.tool, message.text) or "")
    if any(named):
        spelled = {values.slug(name): name for name in map(values.agent_name, reversed(named)) if name}
        run.hands_to = dict(reversed(spelled.items()))


def _was_handed_over(run: Run, outer: Run) -> bool:
    """Whether a run inside `outer`'s span took over from it, rather than being a delegate that it waits for."""
    if outer.models and (last := outer.models[-1]).start > run.start and precedes(run, last):
        return False
    through = run.through
    if through and (through.role is HANDOFF or (isinstance(through.call, ToolCall) and _is_transfer(through))):
        return True
    return precedes(outer, run) or values.slug(run.agent) in outer.hands_to


def _is_transfer(node: Node) -> bool:
    return bool(node.target) or (isinstance(node.call, ToolCall) and transfers.target(node.call.tool, None) is not None)


def _same_round(one: Run, other: Run) -> bool:
    a, b = one.nodes[-1], other.nodes[0]
    return a.round is not None and a.round == b.round and a.parent is b.parent


class _Branch(NamedTuple):
    """A group of runs: its time span, the runs that start it, and the runs that end it."""

    start: int
    end: int
    first: list[Run]
    last: list[Run]


def _follow_time(level: list[Run]) -> None:
    """Set `follows` by time. Where runs overlap, the span tree keeps parallel branches from following each other."""
    if all(precedes(a, b) and not _same_round(a, b) for a, b in pairwise(level)):
        for earlier, run in pairwise(level):
            run.follows = [earlier]
        return
    held: dict[Node | None, list[tuple[int | None, _Branch]]] = {}
    depths: dict[Node | None, int] = {None: 0}
    for run in level:
        head = run.nodes[0]
        held.setdefault(head.parent, []).append((head.round, _Branch(run.start, run.end, [run], [run])))
        path, above = [], head.parent
        while above and above not in depths:
            path.append(above)
            above = above.parent
        depths.update((node, depth) for depth, node in enumerate(reversed(path), depths[above] + 1))
    for node in sorted(depths, key=lambda node: -depths[node]):
        branch = _connect(held[node])
        if node:
            held.setdefault(node.parent, []).append((node.round, branch))


def _connect(siblings: list[tuple[int | None, _Branch]]) -> _Branch:
    rounds: dict[int, list[_Branch]] = {}
    for number, branch in siblings:
        if number is not None:
            rounds.setdefault(number, []).append(branch)
    branches = [branch for number, branch in siblings if number is None]
    branches += [_side_by_side(group, group, group) for group in rounds.values()]
    branches.sort(key=lambda branch: branch.start)
    opening, followed = [], set[int]()
    for index, branch in enumerate(branches):
        before = latest_before(branches[max(index - WIDEST, 0) : index], branch)
        followed.update(map(id, before))
        for run in branch.first if before else ():
            run.follows = _last_runs(before)
        if not before:
            opening.append(branch)
    return _side_by_side(branches, opening, [branch for branch in branches if id(branch) not in followed])


def _side_by_side(branches: list[_Branch], opening: list[_Branch], closing: list[_Branch]) -> _Branch:
    # Adding to the longest list, which nothing needs any more, keeps a deep tree from copying it at every level.
    first, *others = sorted((branch.first for branch in opening), key=len, reverse=True)
    first += chain.from_iterable(others)
    return _Branch(min(map(START, branches)), max(branch.end for branch in branches), first, _last_runs(closing))


def _last_runs(branches: list[_Branch]) -> list[Run]:
    return list(islice(chain.from_iterable(branch.last for branch in branches), WIDEST))


def sole_runs(runs: list[Run], nodes: list[Node]) -> dict[Node, Run | None]:
    """The run that each node is in, or else the only one below it. None where there are several."""
    own = {node: run for run in runs for node in run.nodes}
    sole: dict[Node, Run | None] = dict(own)
    for node in reversed(nodes):
        if node in sole and node.parent and node.parent not in own:
            sole[node.parent] = sole[node] if sole.get(node.parent, sole[node]) is sole[node] else None
    for node in nodes:
        if node not in own and node.parent in own:
            sole[node] = own[node] = own[node.parent]
    return sole


def _follow_links(runs: list[Run], nodes: list[Node]) -> None:
    by_id = {node.span.span_id: node for node in nodes}
    sole = sole_runs(runs, nodes)
    for run in runs:
        senders = _linked_runs(run, by_id, sole)
        if found := [sender for sender in senders if sender.start < run.start and sender.caller is run.caller]:
            run.follows = sorted(found, key=START)[:WIDEST]


def _linked_runs(run: Run, by_id: dict[str, Node], sole: dict[Node, Run | None]) -> list[Run]:
    found: dict[Run, None] = {}
    pending, seen, steps = [run.nodes[0]], set[Node](), 0
    while pending:
        node: Node | None = pending.pop()
        # Climb from a linked span to the agent that sent it, through steps that ran none.
        while node and node not in seen and sole.get(node, run) is run and steps < _FARTHEST:
            seen.add(node)
            links = node.span.links[:_FARTHEST]
            pending += [by_id[link.span_id] for link in links if link.span_id in by_id]
            node, steps = node.parent, steps + 1 + len(links)
        if node and (sender := sole.get(node)) and sender is not run:
            found[sender] = None
    return list(found)


def _follow_markers(runs: list[Run]) -> None:
    waiting: dict[str, dict[str, Run]] = {}
    for run in runs:
        senders = [sender for sender in waiting.pop(values.slug(run.agent), {}).values() if sender.caller is run.caller]
        # A marker that others ran after is stale, unless it is all there is.
        if senders and (not run.follows or not any(earlier.start > senders[-1].end for earlier in run.follows)):
            run.follows = senders
        for slug in run.hands_to:
            waiting.setdefault(slug, {})[run.agent] = run
