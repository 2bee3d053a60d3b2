"""Runs that their framework stopped for taking too many steps. Each dialect declares how its framework says so."""

from seamwatch.dialects.passes.failures import failure
from seamwatch.dialects.registry import dialects
from seamwatch.dialects.tree import Node, walk
from seamwatch.model.observation import Visit


def notice(text: str | None) -> str:
    """The sign that a text opens with, if a framework wrote it in place of an answer."""
    signs = dialects().step_limits
    return next(sign for sign in signs if text.startswith(sign)) if text and text.startswith(signs) else ""


def note_raised(nodes: list[Node]) -> None:
    """Mark the visit that was running when a limit was raised, which may be on a workflow's span above it."""
    explained: set[Node | None] = set()
    for node in reversed(nodes):
        if node not in explained and (sign := _raised(node)):
            visits: list[Visit] = [node.visit] if node.visit else []
            visits = visits or [below.visit for below in walk([node]) if below.visit and not below.visit.caller]
            if visits:
                max(visits, key=lambda visit: visit.end).step_limit = sign
            explained.add(node)
        if node in explained:
            explained.add(node.parent)


def _raised(node: Node) -> str:
    if node.role or not (raised := failure(node)):
        return ""
    said = f"{raised.type}: {raised.message}"
    return next((sign for sign in dialects().step_limits if sign in said), "")
