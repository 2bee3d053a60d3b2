"""What is really checked on each edge, going by the verdicts that sessions got. For `doctor` and `gate`."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from seamwatch.graders.registry import traits
from seamwatch.model.verdict import LEARNING, STANDING, WATCHED, Check, Hop, Verdict

GradedHops = tuple[Sequence[Hop], Sequence[Verdict]]
"""One session's handoffs in order, and its verdicts."""
_Edge = tuple[str, str]

_INVENTED_VALUES = "grounding"
"""This grader passes a handoff that has no value at all, so its passes do not show that anything arrived."""
_JUST_BEFORE = 0.25
"""A verdict on the choice of a receiver has a position a little before its handoff's."""


class CheckCoverage(Struct):
    """A check, and the number of an edge's handoffs on which it gave a pass or a fail."""

    dimension: str
    field: str | None
    handoffs: int
    is_on_content: bool
    """It holds what was handed over against what should have been."""


class EdgeCoverage(Struct, kw_only=True):
    sender: str
    receiver: str
    handoffs: int
    content_checked: int
    """The handoffs on which some check of their content gave a pass or a fail."""
    checks: list[CheckCoverage]
    """The most often decided first."""
    unchecked: dict[str, int]
    """For the other handoffs, the reasons that were given, with their counts."""

    @property
    def is_mostly_checked(self) -> bool:
        return 2 * self.content_checked >= self.handoffs


class UndecidedCheck(Struct):
    """A check on no edge that could not be made, for one reason."""

    dimension: str
    field: str | None
    reason: str
    sessions: int


def edge_coverage(sessions: Sequence[GradedHops], still_learning: Collection[_Edge] = ()) -> list[EdgeCoverage]:
    """The edges on which little is checked first, and then the busiest.

    A check that never got past its learning could not have failed, and counts only while its edge still learns.
    """
    established = {v.check for _, verdicts in sessions for v in verdicts if not v.provisional or v.outcome == "fail"}
    tallies: defaultdict[_Edge, _EdgeTally] = defaultdict(_EdgeTally)
    for hops, verdicts in sessions:
        for hop, own in zip(hops, _by_handoff(hops, verdicts), strict=True):
            is_learning = (hop.sender, hop.receiver) in still_learning
            decided = [v for v in own if v.outcome != "unknown" and (is_learning or v.check in established)]
            tallies[hop.sender, hop.receiver].add(decided, own)
    edges = (tally.coverage(*edge) for edge, tally in tallies.items())
    return sorted(edges, key=lambda edge: (edge.is_mostly_checked, -edge.handoffs))


def undecided_checks(sessions: Sequence[GradedHops]) -> list[UndecidedCheck]:
    """The commonest first. A numeric score is watched, and so is not among them."""
    counts = Counter(
        key
        for _, verdicts in sessions
        for key in dict.fromkeys(
            (v.dimension, v.field, v.reason or "")
            for v in verdicts
            if _is_gap(v) and v.value is None and not traits(v.dimension).is_about_delivery
        )
    )
    return [UndecidedCheck(*key, count) for key, count in counts.most_common()]


class _EdgeTally:
    def __init__(self) -> None:
        self._handoffs = self._content_checked = 0
        self._checks: Counter[tuple[Check, bool]] = Counter()
        self._unchecked: Counter[str] = Counter()

    def add(self, decided: list[Verdict], verdicts: list[Verdict]) -> None:
        checks = list(dict.fromkeys((verdict.check, _is_on_content(verdict)) for verdict in decided))
        self._handoffs += 1
        self._checks.update(checks)
        if any(is_on_content for _, is_on_content in checks):
            self._content_checked += 1
        else:
            self._unchecked.update(sorted({v.reason or "" for v in verdicts if _is_gap(v) and _is_on_content(v)}))

    def coverage(self, sender: str, receiver: str) -> EdgeCoverage:
        counted = self._checks.most_common()
        return EdgeCoverage(
            sender=sender,
            receiver=receiver,
            handoffs=self._handoffs,
            content_checked=self._content_checked,
            checks=[CheckCoverage(check.dimension, check.field, count, own) for (check, own), count in counted],
            unchecked=dict(self._unchecked.most_common()),
        )


def _by_handoff(hops: Sequence[Hop], verdicts: Iterable[Verdict]) -> list[list[Verdict]]:
    """A verdict on an edge belongs to the edge's latest handoff before it. One on a route names only its sender."""
    positions: defaultdict[tuple[str | None, str | None], list[int]] = defaultdict(list)
    for position, hop in enumerate(hops):
        positions[hop.sender, hop.receiver].append(position)
        positions[hop.sender, None].append(position)
    found: list[list[Verdict]] = [[] for _ in hops]
    for verdict in verdicts:
        if own := positions.get((verdict.sender, verdict.receiver)):
            found[own[max(0, bisect_right(own, verdict.position + _JUST_BEFORE) - 1)]].append(verdict)
    return found


def _is_on_content(verdict: Verdict) -> bool:
    return traits(verdict.dimension).is_about_delivery and verdict.grader != _INVENTED_VALUES


def _is_gap(verdict: Verdict) -> bool:
    return verdict.outcome == "unknown" and verdict.reason not in (LEARNING, STANDING, *WATCHED)
