"""Mend times so that their order is the order of cause and effect. Parents and links are trusted over clocks."""

from seamwatch.dialects.tree import Node, walk
from seamwatch.model.span import SECOND

_EARLIEST, _LATEST = 10**9 * SECOND, 4 * 10**9 * SECOND  # 2001 and 2096


def mend(nodes: list[Node]) -> None:
    """`nodes` has parents before their children."""
    resource = nodes[0].span.resource
    if all(_is_sane(node) and (node.span.resource is resource or node.span.resource == resource) for node in nodes):
        return
    for node in reversed(nodes):
        if not _is_sane(node):
            _mend_alone(node)
    latest = max((node.end for node in nodes if _is_sane(node)), default=None)
    for node in nodes:
        if node.parent is None and latest and not _is_sane(node):
            _shift([node], latest - node.start)
        _adopt_children(node)
    _follow_links(nodes)


def _is_sane(node: Node) -> bool:
    return _EARLIEST < node.start <= node.end < _LATEST


def _clock(node: Node) -> tuple[str, str, bool]:
    resource = node.span.resource
    return node.span.service, str(resource.get("host.name") or resource.get("service.instance.id")), _is_sane(node)


def _mend_alone(node: Node) -> None:
    """From its children and whichever of its own times is believable. If neither is, its parent places it later."""
    inside = [time for child in node.children if _is_sane(child) for time in (child.start, child.end)]
    own = [time for time in (node.start, node.end) if _EARLIEST < time < _LATEST]
    if known := inside + own[:1]:
        node.start, node.end = min(known), max(known)
    elif not 0 <= node.end - node.start < _EARLIEST:
        node.end = node.start


def _adopt_children(parent: Node) -> None:
    """Move children that another clock timed, if it puts them outside their parent."""
    own, groups = _clock(parent), dict[tuple[str, str, bool], list[Node]]()
    for child in parent.children:
        groups.setdefault(_clock(child), []).append(child)
    local = groups.pop(own, [])
    for group in groups.values():
        first = min(group, key=lambda node: node.start)
        if parent.start <= first.start <= parent.end:
            continue
        length = max(node.end for node in group) - first.start
        gaps = [gap for gap in _gaps(parent, local) if gap[1] - gap[0] >= first.end - first.start]
        if gaps := [(start, end) for start, end in gaps if start + length <= parent.end]:
            start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
            _shift(group, start + max(end - start - length, 0) // 2 - first.start)
        elif first.start < parent.start or not _is_sane(first):
            # The parent had no time to wait for it, so it was handed over. If merely late, it may have been queued.
            _shift(group, parent.end - first.start)


def _gaps(parent: Node, children: list[Node]) -> list[tuple[int, int]]:
    gaps, free = [], parent.start
    for child in sorted(children, key=lambda node: node.start):
        gaps.append((free, child.start))
        free = max(free, child.end)
    return [*gaps, (free, parent.end)]


def _follow_links(nodes: list[Node]) -> None:
    """What a span links to came first. A chain of links settles one hop a pass."""
    by_id = {node.span.span_id: node for node in nodes}
    pairs = [(by_id.get(link.span_id), node) for node in nodes for link in node.span.links]
    crossing = [(cause, node) for cause, node in pairs if cause and _clock(cause) != _clock(node)]
    for _ in range(min(len(crossing), 8)):
        for cause, node in crossing:
            if node.start < cause.start and cause not in walk([node]):
                _shift([node], cause.end - node.start)


def _shift(roots: list[Node], by: int) -> None:
    """Sane times below an absurd one stay where they are."""
    absurd = not _is_sane(roots[0])
    for node in [node for node in walk(roots) if _is_sane(node) != absurd]:
        node.start, node.end = (min(max(time + by, 0), 2**63 - 1) for time in (node.start, node.end))
