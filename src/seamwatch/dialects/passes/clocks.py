"""Mend times so that their order is the order of cause and effect. Parents and links are trusted over clocks."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from seamwatch.dialects.tree import Node, extents, walk
from seamwatch.model.span import EARLIEST_DATE, SECOND

_LATEST = 4 * 10**9 * SECOND  # 2096


def mend(nodes: list[Node]) -> None:
    """Correct the nodes' times for clock skew and absurd dates. `nodes` has parents before their children."""
    if _are_on_one_sane_clock(nodes):
        return
    for node in reversed(nodes):
        if not _is_sane(node):
            _mend_alone(node)
    _place(nodes)
    _follow_links(nodes)


def _place(nodes: list[Node]) -> None:
    """Shift each misplaced node into or just after its parent. Its descendants move with it."""
    absurd = {node for node in nodes if not _is_sane(node)}
    latest = max((node.end for node in nodes if node not in absurd), default=None)
    moved = dict.fromkeys(nodes, 0)

    def move(group: list[Node], by: int) -> None:
        for node in group:
            _shift(node, by)
            moved[node] += by

    for node in nodes:
        if node.parent is None and latest and node in absurd:
            move([node], latest - node.start)
        move([child for child in node.children if (child in absurd) == (node in absurd)], moved[node])
        for group, by in _misplaced_children(node):
            move(group, by)


def _are_on_one_sane_clock(nodes: list[Node]) -> bool:
    resource = nodes[0].span.resource
    for node in nodes:
        if not EARLIEST_DATE < node.start <= node.end < _LATEST:
            return False
        if node.span.resource is not resource and node.span.resource != resource:
            return False
    return True


def _is_sane(node: Node) -> bool:
    return EARLIEST_DATE < node.start <= node.end < _LATEST


def _clock(node: Node) -> tuple[str, str, bool]:
    resource = node.span.resource
    return node.service, str(resource.get("host.name") or resource.get("service.instance.id")), _is_sane(node)


def _mend_alone(node: Node) -> None:
    """Repair a node's times from its children and whichever of its own is believable. `_place` handles the rest."""
    inside = [time for child in node.children if _is_sane(child) for time in (child.start, child.end)]
    own = [time for time in (node.start, node.end) if EARLIEST_DATE < time < _LATEST]
    if known := inside + own[:1]:
        node.start, node.end = min(known), max(known)
    elif not 0 <= node.end - node.start < EARLIEST_DATE:
        node.end = node.start


def _misplaced_children(parent: Node) -> Iterator[tuple[list[Node], int]]:
    """Each group of children that another clock puts outside their parent, and how far to move it."""
    own, groups = _clock(parent), dict[tuple[str, str, bool], list[Node]]()
    for child in parent.children:
        groups.setdefault(_clock(child), []).append(child)
    local = groups.pop(own, [])
    gaps = _gaps(parent, local) if groups else []
    widest = list(accumulate(gaps, _wider))
    for group in groups.values():
        first = min(group, key=lambda node: node.start)
        if parent.start <= first.start <= parent.end:
            continue
        length = max(node.end for node in group) - first.start
        early_enough = bisect_right(gaps, parent.end - length, key=lambda gap: gap[0])
        start, end = widest[early_enough - 1]
        if early_enough and end - start >= first.end - first.start:
            yield group, start + max(end - start - length, 0) // 2 - first.start
        elif first.start < parent.start or not _is_sane(first):
            # The parent had no time to wait for it, so it was handed over. If merely late, it may have been queued.
            yield group, parent.end - first.start


def _wider(one: tuple[int, int], other: tuple[int, int]) -> tuple[int, int]:
    return other if other[1] - other[0] > one[1] - one[0] else one


def _gaps(parent: Node, children: list[Node]) -> list[tuple[int, int]]:
    gaps, free = [], parent.start
    for child in sorted(children, key=lambda node: node.start):
        gaps.append((free, child.start))
        free = max(free, child.end)
    return [*gaps, (free, parent.end)]


def _follow_links(nodes: list[Node]) -> None:
    """Shift each span that starts before one that it links to on another clock. A chain settles one hop a pass."""
    by_id = {node.span.span_id: node for node in nodes}
    places = extents(nodes)
    causes: dict[Node, list[Node]] = {}
    for node in nodes:
        for link in node.span.links:
            cause = by_id.get(link.span_id)
            if cause and _clock(cause) != _clock(node) and places[cause].start not in places[node]:
                causes.setdefault(node, []).append(cause)
    for _ in range(min(sum(map(len, causes.values())), 8)):
        for node, own in causes.items():
            start = node.start
            for cause in own:
                start = cause.end if start < cause.start else start
            if by := start - node.start:
                for below in [below for below in walk([node]) if _is_sane(below) == _is_sane(node)]:
                    _shift(below, by)


def _shift(node: Node, by: int) -> None:
    if by:
        node.start, node.end = (min(max(time + by, 0), 2**63 - 1) for time in (node.start, node.end))
