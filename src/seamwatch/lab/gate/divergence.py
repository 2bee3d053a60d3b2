"""The first point at which a candidate run does something that its counterpart in the baseline does not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from seamwatch.lab.document import title
from seamwatch.lab.frozen_grading import GradedRun
from seamwatch.lab.gate.result import Divergence
from seamwatch.model.verdict import Check, Hop


def divergences(baseline: Sequence[GradedRun], candidate: Sequence[GradedRun]) -> list[Divergence]:
    """Where each candidate run first differs from the baseline's runs of its case, or else from the most similar."""
    by_case: defaultdict[str, list[GradedRun]] = defaultdict(list)
    for run in baseline:
        by_case[run.case].append(run)
    paths = list({frozenset(Counter(run.hops).items()): run for run in baseline}.values())
    found = []
    for run in candidate:
        counterparts = by_case.get(run.case, [])
        nearest = min(counterparts or paths, key=partial(_distance, run))
        excused = {check for counterpart in counterparts for check in counterpart.failed}
        points = [*_in_path(run, nearest.hops), *_in_checks(run, excused)]
        found += [min(points, key=lambda point: point.position)] if points else []
    return found


def _distance(run: GradedRun, other: GradedRun) -> int:
    ours, theirs = Counter(run.hops), Counter(other.hops)
    return ((ours - theirs) + (theirs - ours)).total()


def _in_path(run: GradedRun, usual: list[Hop]) -> Iterator[Divergence]:
    """The first extra and the first missing handoff. Order is ignored, since parallel work finishes in any."""
    point = partial(Divergence, session_id=run.id, trace_id=run.trace_id, case=run.case)
    if (at := _first_surplus(run.hops, usual)) is not None:
        yield point(position=at, kind="extra_handoff", what=f"an extra handoff, {_edge(run.hops[at])}")
    if (at := _first_surplus(usual, run.hops)) is not None:
        yield point(position=at, kind="missing_handoff", what=f"a missing handoff, {_edge(usual[at])}")


def _first_surplus(hops: list[Hop], others: list[Hop]) -> int | None:
    left = Counter(others)
    for at, hop in enumerate(hops):
        left[hop] -= 1
        if left[hop] < 0:
            return at
    return None


def _edge(hop: Hop) -> str:
    return f"{hop.sender} → {hop.receiver}"


def _in_checks(run: GradedRun, excused: set[Check]) -> Iterator[Divergence]:
    if first := next((verdict for verdict in run.failures if verdict.check not in excused), None):
        yield Divergence(
            session_id=run.id,
            trace_id=run.trace_id,
            case=run.case,
            position=first.position,
            kind="check",
            what=title(first.check),
            span_id=first.span_id,
        )
