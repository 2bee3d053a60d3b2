"""Numbering a pipeline's checks, agents and edges, so that a session fits in a small row."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Protocol

from msgspec import Struct

from seamwatch.drift.history import MAX_HOPS, Failures, SessionRow
from seamwatch.drift.series import Series
from seamwatch.graders.registry import traits
from seamwatch.model.dimension import COVERAGE
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Counts, QuotedFailure
from seamwatch.model.review import Tolerated
from seamwatch.model.span import as_datetime
from seamwatch.model.verdict import LEARNING, NOTHING_FOLLOWED, WATCHED, Check, Outcome, Verdict
from seamwatch.primitives.bounded import keep_latest

CheckKey = tuple[str, str | None, str | None, str | None]
"""A `Check` as a tuple, which is quicker to look up."""

_QUOTES, _QUOTED_SERIES = 3, 64
_SEEN = (LEARNING, *WATCHED, NOTHING_FOLLOWED)
_LAST = 1_000.0
"""The position given to a verdict on the whole run, so that it sorts after all others."""


class Numbering(Protocol):
    """Finds or gives out the numbers in a `CheckIndex`. None is for what finds no place."""

    def check(self, key: CheckKey) -> int | None: ...

    def is_roomy_for_checks(self) -> bool: ...

    def edge(self, edge: tuple[str, str]) -> int: ...

    def agent(self, name: str) -> int | None: ...

    def segment(self, name: str) -> str: ...


class CheckIndex(Struct):
    """Gives each check, agent and edge of a pipeline a number, and holds each check's series under its number."""

    numbers: dict[CheckKey, int] = {}
    series: list[Series] = []
    agents: list[str] = []
    edges: list[tuple[str, str]] = []
    segments: list[str] = []
    quotes: dict[int, list[QuotedFailure]] = {}
    """By series, from its latest failing sessions. Only for the series that failed last."""

    def row(self, grading: Grading, verdicts: list[Verdict], versions: dict[int, int], places: Numbering) -> SessionRow:
        """The history row for one turn, with no outcomes filled in yet."""
        segment = grading.segment and places.segment(grading.segment)
        row = SessionRow(
            grading.session_id, grading.trace_id, segment, grading.began, grading.end, versions, (), {}, ()
        )
        row.hops = tuple([places.edge((hop.sender, hop.receiver)) for hop in grading.handoffs][:MAX_HOPS])
        for name, effort in grading.efforts.items():
            if (agent := places.agent(name)) is not None:
                row.efforts[agent] = effort
        own = (verdict for verdict in verdicts if verdict.outcome == "fail" and not verdict.inherited)
        if blamed := [verdict.agent for verdict in own if not traits(verdict.dimension).is_outside_score]:
            row.culprits = tuple(self.agents.index(name) for name in dict.fromkeys(blamed) if name in self.agents)
        return row

    def failures(
        self, verdicts: list[Verdict], began: int, places: Numbering | None, *, with_coverage: bool = True
    ) -> Failures:
        """What the verdicts of one session, which `began` then, come to. With no `places`, no check is turned away."""
        failures: Failures = {}
        is_roomy = not places or places.is_roomy_for_checks()
        for verdict in verdicts + _coverage(verdicts) if with_coverage else verdicts:
            is_unknown = verdict.outcome == "unknown" and verdict.reason not in WATCHED
            if verdict.provisional or (is_unknown and verdict.value is None):
                continue
            key = (verdict.dimension, verdict.sender, verdict.receiver, verdict.field)
            position = verdict.position if verdict.receiver or verdict.sender else _LAST
            if (number := self.numbers.get(key)) is None or not is_roomy:
                is_new = number is None
                if (number := places.check(key) if places else self.numbers.setdefault(key, len(self.series))) is None:
                    continue
                if is_new:
                    self.series[number : number + 1] = [Series(Check(*key), position=position)]
            series = self.series[number]
            if position != series.position:
                series.position += (position - series.position) / 50
            failed = series.low_mark.is_low(verdict) if is_unknown else verdict.outcome != "pass"
            if failed:
                failures[number] = series.note_failure(verdict, began, position)
            elif failed is not None and number not in failures:
                failures[number] = False
        return failures

    def keep_quotes(self, turn: SessionRow, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            if (
                verdict.evidence
                and not verdict.provisional
                and (verdict.outcome == "fail" or verdict.reason in WATCHED)
            ):
                number = self.numbers.get((verdict.dimension, verdict.sender, verdict.receiver, verdict.field))
                if number is not None:
                    others = [kept for kept in self.quotes.pop(number, ()) if kept.session_id != turn.session_id]
                    latest = QuotedFailure(turn.session_id, turn.trace_id, as_datetime(turn.began), verdict.evidence)
                    self.quotes[number] = [*others, latest][-_QUOTES:]
        keep_latest(self.quotes, _QUOTED_SERIES)

    def number_of(self, check: Check) -> int:
        return self.numbers[check.dimension, check.sender, check.receiver, check.field]

    def baseline(self, check: Check) -> Counts:
        """Empty for a check that has no series."""
        number = self.numbers.get((check.dimension, check.sender, check.receiver, check.field))
        return Counts() if number is None else self.series[number].baseline

    def tolerated(self) -> list[Tolerated]:
        return [
            Tolerated(
                check=series.check,
                up_to=round(series.tolerated, 4),
                incident=(series.tolerance.incident or None) if series.tolerance else None,
                ruling=series.tolerance.ruling if series.tolerance else None,
            )
            for series in self.series
            if series.tolerated
        ]

    def downstream(self, agent: str | None) -> list[int]:
        """The series that a change in the agent could affect. With None, a change anywhere."""
        if agent is None:
            return list(range(len(self.series)))
        reached, is_known = _reachable([agent], self.edges), agent in self.agents
        ends = map(_agents_of, (series.check for series in self.series))
        return [number for number, own in enumerate(ends) if (not reached.isdisjoint(own) if own else is_known)]

    def upstream(self, check: Check) -> set[str]:
        """The agents whose changes could affect a check."""
        own = _agents_of(check)
        return _reachable(own, ((receiver, sender) for sender, receiver in self.edges)) if own else set(self.agents)


def _agents_of(check: Check) -> list[str]:
    """A receiver's change cannot alter what it is sent. A check on the whole run has none."""
    if not (agent := check.agent):
        return []
    return [agent, check.receiver] if check.receiver and not traits(check.dimension).is_about_delivery else [agent]


def _reachable(starts: list[str], edges: Iterable[tuple[str, str]]) -> set[str]:
    onward = defaultdict(list)
    for here, there in edges:
        onward[here].append(there)
    found = list(starts)
    for agent in found:
        found += onward.pop(agent, ())
    return set(found)


def _coverage(verdicts: list[Verdict]) -> list[Verdict]:
    """A coverage verdict for each edge with delivery verdicts, which fails if some content could not be seen."""
    edges: dict[tuple[str | None, str | None], Verdict] = {}
    for v in verdicts:
        if traits(v.dimension).is_about_delivery:
            is_blind = v.outcome == "unknown" and v.reason not in _SEEN and not (v.provisional and v.field)
            if is_blind or (v.sender, v.receiver) not in edges:
                outcome: Outcome = "fail" if is_blind else "pass"
                verdict = Verdict(COVERAGE.name, v.sender, v.receiver, None, outcome, v.reason, v.agent, "", v.position)
                edges[v.sender, v.receiver] = verdict
    return list(edges.values())
