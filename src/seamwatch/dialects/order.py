"""Who waits for whom, and who follows whom: by markers, else by links, else by time and the shape of the tree."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol, TypeVar

from seamwatch.dialects import transfers, values
from seamwatch.dialects.run import Run
from seamwatch.dialects.tree import Node, Role
from seamwatch.model.observation import ModelCall, ToolCall

WIDEST = 64
"""The most visits that one visit can follow."""


class Interval(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


_Timed = TypeVar("_Timed", bound=Interval)


def precedes(first: Interval, second: Interval) -> bool:
    """A span may close a moment after its successor opens, and some SDKs round their times."""
    slack = min(first.end - first.start, second.end - second.start) // 10
    return first.end <= second.start + slack


def latest_before(earlier: Sequence[_Timed], later: Interval) -> list[_Timed]:
    """Those that ended before `later` began, and that none of the others followed. `earlier` is in order of start."""
    done = [item for item in earlier[-WIDEST:] if precedes(item, later)]
    return [item for item in done if item is done[-1] or not precedes(item, done[-1])]


def arrange(runs: list[Run], nodes: list[Node]) -> list[Run]:
    """Joins the pieces of each visit, and sets `caller`, `follows` and `hands_to`."""
    runs = _join(runs)
    _break_caller_cycles(runs)
    agents = {values.slug(run.agent) for run in runs}
    for run in runs:
        _read_markers(run, agents)
    handed = [(run.caller, run) for run in runs if run.caller and _was_handed_over(run, run.caller)]
    for sender, run in handed:
        sender.end = max(sender.start, min(sender.end, run.start))
        run.caller, run.through = sender.caller, sender.through
    levels: dict[tuple[Run | None, Node | None], list[Run]] = {}
    for run in runs:
        if run.caller is None or run.through:
            levels.setdefault((run.caller, run.through), []).append(run)
    for level in levels.values():
        _follow_time(level)
    if any(node.span.links for node in nodes):
        _follow_links(runs, nodes)
    _follow_markers(runs)
    for sender, run in handed:
        if not run.follows or sender.hands_to == [run.agent]:
            run.follows = [sender]
    return runs


def _join(runs: list[Run]) -> list[Run]:
    """One visit may be several spans: its steps, or the stretches before and after the agents that it asked."""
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
    """Where the tree and the clock contradict each other, two runs can each seem to wait for the other."""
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
    """Its model called a tool that never ran as one, and now has the answer: the agents in between gave it."""
    if not (before := first.models) or not (after := later.models):
        return False
    calls = [message for message in before[-1].outputs or () if message.kind == "call" and message.call_id]
    ran = {call.tool for call in first.tools if call.start >= before[-1].start}
    waiting = {call.call_id for call in calls if call.tool not in ran and transfers.target(call.tool, None) is None}
    return any(message.kind == "result" and message.call_id in waiting for message in after[0].inputs or ())


def _read_markers(run: Run, agents: set[str]) -> None:
    """A tool such as `transfer_to_savings` is a marker only if that agent runs, or the visit ends with the call."""
    models = run.models
    named = [node.target for node in run.members if node.target]
    for node in run.members:
        if isinstance(call := node.call, ToolCall):
            target = transfers.target(call.tool, call.arguments)
            last = not models or models[-1].start <= call.start
            call.control |= bool(node.target)
            if target is not None and (last or not target or values.slug(target) in agents):
                call.control = True
                named += [] if call.failure else [target]
    failed = {call.tool for call in run.tools if call.failure}
    for message in (models[-1].outputs or ()) if models else ():
        if message.kind == "call" and message.tool not in failed:
            named.append(transfers.target(message.tool, message.text) or "")
    spelled = {values.slug(name): name for name in reversed([values.agent_name(name) for name in named]) if name}
    run.hands_to = list(spelled.values())[::-1]


def _was_handed_over(run: Run, outer: Run) -> bool:
    """A run inside another's span is still a transfer if the other does not wait for it and go on."""
    last = next((node for node in reversed(outer.members) if isinstance(node.call, ModelCall)), None)
    if last and last.start > run.start and precedes(run, last):
        return False
    through = run.through
    if through and (through.role is Role.HANDOFF or (isinstance(through.call, ToolCall) and _is_transfer(through))):
        return True
    return precedes(outer, run) or values.slug(run.agent) in map(values.slug, outer.hands_to)


def _is_transfer(node: Node) -> bool:
    return bool(node.target) or (isinstance(node.call, ToolCall) and transfers.target(node.call.tool, None) is not None)


def _same_round(one: Run, other: Run) -> bool:
    a, b = one.nodes[-1], other.nodes[0]
    return a.round is not None and a.round == b.round and a.parent is b.parent


class _Branch(NamedTuple):
    start: int
    end: int
    first: list[Run]
    last: list[Run]


def _follow_time(level: list[Run]) -> None:
    """When runs overlap, the tree tells the branches apart: a short one does not hand off into a long one's middle."""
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
        for run in branch.first:
            run.follows = [earlier for other in before for earlier in other.last][:WIDEST]
        if not before:
            opening.append(branch)
    return _side_by_side(branches, opening, [branch for branch in branches if id(branch) not in followed])


def _side_by_side(branches: list[_Branch], opening: list[_Branch], closing: list[_Branch]) -> _Branch:
    return _Branch(
        min(branch.start for branch in branches),
        max(branch.end for branch in branches),
        [run for branch in opening for run in branch.first],
        [run for branch in closing for run in branch.last],
    )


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
        found: list[Run] = []
        pending, seen = [(run.nodes[0], run)], set[Node]()
        while pending and len(seen) < 16 * WIDEST:
            node: Node | None
            node, inside = pending.pop()
            # Climb from a linked span to the agent that sent it, through steps that ran none.
            while node and node not in seen and sole.get(node, inside) is inside:
                seen.add(node)
                pending += [(by_id[link.span_id], run) for link in node.span.links if link.span_id in by_id]
                node = node.parent
            if node and (sender := sole.get(node)) and sender is not run and sender not in found:
                found.append(sender)
        if found := [sender for sender in found if sender.start < run.start and sender.caller is run.caller]:
            run.follows = sorted(found, key=lambda sender: sender.start)[:WIDEST]


def _follow_markers(runs: list[Run]) -> None:
    waiting: dict[str, dict[str, Run]] = {}
    for run in runs:
        senders = [sender for sender in waiting.pop(values.slug(run.agent), {}).values() if sender.caller is run.caller]
        # A marker that others ran after is stale, unless it is all there is.
        if senders and (not run.follows or not any(earlier.start > senders[-1].end for earlier in run.follows)):
            run.follows = senders
        for name in run.hands_to:
            waiting.setdefault(values.slug(name), {})[run.agent] = run
