"""An edge's coverage in words, the same in `doctor` and in `gate`."""

from collections.abc import Iterator

from seamwatch.diagnostics.coverage import CheckCoverage, EdgeCoverage, UndecidedCheck
from seamwatch.primitives.phrases import many, percent, some
from seamwatch.wording.sentences import why

_CHECKS, _REASONS = 4, 2


def edge_headline(edge: EdgeCoverage) -> str:
    arrow, handoffs = f"{edge.sender} → {edge.receiver}", many(edge.handoffs, "handoff")
    if not edge.content_checked:
        return f"{arrow}: nothing useful is checked in {handoffs}, so a lost or changed value would go unseen"
    share = f"{edge.content_checked:,} of {handoffs} ({percent(edge.content_checked / edge.handoffs)})"
    return f"{arrow}: content is checked in {'' if edge.is_mostly_checked else 'only '}{share}"


def edge_details(edge: EdgeCoverage) -> Iterator[str]:
    if on_content := [check for check in edge.checks if check.is_on_content]:
        yield f"by {_shares(on_content, edge)}"
    if others := [check for check in edge.checks if not check.is_on_content]:
        yield f"{'also' if on_content else 'only'} {_shares(others, edge)}"
    for reason, count in list(edge.unchecked.items())[:_REASONS]:
        yield f"unknown in {count:,}: {why(reason)}"


def undecided_line(check: UndecidedCheck, sessions: int, noun: str) -> str:
    name = f"{check.dimension} `{check.field}`" if check.field else check.dimension
    return f"{name} is unknown in {check.sessions:,} of {many(sessions, noun)}: {why(check.reason)}"


def _shares(checks: list[CheckCoverage], edge: EdgeCoverage) -> str:
    names = (f"`{check.field}`" if check.field else check.dimension for check in checks)
    shares = (percent(check.handoffs / edge.handoffs) for check in checks)
    return some([f"{name} {share}" for name, share in zip(names, shares, strict=True)], _CHECKS)
