"""Numbering a pipeline's checks, agents and edges, so that a session fits in a small row."""

from collections import Counter
from functools import cache
from typing import TypeVar

from msgspec import Struct

from seamwatch.config.rules import Limits
from seamwatch.drift.history import MAX_HOPS, Failures, SessionRow
from seamwatch.drift.series import Series
from seamwatch.graders.registry import traits
from seamwatch.model.dimension import COVERAGE
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Counts, QuotedFailure
from seamwatch.model.review import Tolerated
from seamwatch.model.verdict import LEARNING, NOTHING_FOLLOWED, WATCHED, Check, Outcome, Verdict
from seamwatch.primitives.bounded import keep_latest

_T = TypeVar("_T")
_Key = tuple[str, str | None, str | None, str | None]
"""A `Check` as a tuple, which is quicker to look up."""

_MAX_SEGMENTS = 20
_QUOTES, _QUOTED_SERIES = 3, 64
_SEEN = (LEARNING, *WATCHED, NOTHING_FOLLOWED)
_LAST = 1_000.0
"""The position given to a verdict on the whole run, so that it sorts after all others."""


class CheckIndex(Struct):
    """Gives each check, agent and edge of a pipeline a number, and holds each check's series under its number."""

    numbers: dict[_Key, int] = {}
    series: list[Series] = []
    agents: list[str] = []
    edges: list[tuple[str, str]] = []
    segments: list[str] = []
    quotes: dict[int, list[QuotedFailure]] = {}
    """By series, from its latest failing sessions. Only for the series that failed last."""

    def row(self, grading: Grading, verdicts: list[Verdict], versions: dict[int, int], limits: Limits) -> SessionRow:
        """The history row for one turn, with no outcomes filled in yet."""
        most = limits.edges_per_pipeline
        segment = "" if _number(self.segments, grading.segment, _MAX_SEGMENTS) is None else grading.segment
        row = SessionRow(
            grading.session_id, grading.trace_id, segment, grading.began, grading.end, versions, (), {}, ()
        )
        for hop in grading.handoffs:
            edge = _number(self.edges, (hop.sender, hop.receiver), most)
            if edge is not None and len(row.hops) < MAX_HOPS:
                row.hops += (edge,)
        for name, effort in grading.efforts.items():
            if (agent := _number(self.agents, name, most)) is not None:
                row.efforts[agent] = effort
        own = (verdict for verdict in verdicts if verdict.outcome == "fail" and not verdict.inherited)
        if blamed := [verdict.agent for verdict in own if not traits(verdict.dimension).is_outside_score]:
            row.culprits = tuple(self.agents.index(name) for name in dict.fromkeys(blamed) if name in self.agents)
        return row

    def failures(
        self,
        verdicts: list[Verdict],
        began: int,
        limits: Limits,
        limit_hits: Counter[str],
        *,
        with_coverage: bool = True,
    ) -> Failures:
        """What the verdicts of one session, which `began` then, come to. A check that is new gets a series."""
        failures: Failures = {}
        for verdict in verdicts + _coverage(verdicts) if with_coverage else verdicts:
            is_unknown = verdict.outcome == "unknown" and verdict.reason not in WATCHED
            if verdict.provisional or (is_unknown and verdict.value is None):
                continue
            key = (verdict.dimension, verdict.sender, verdict.receiver, verdict.field)
            position = verdict.position if verdict.receiver or verdict.sender else _LAST
            if (number := self.numbers.get(key)) is None:
                if len(self.series) >= limits.series_per_pipeline:
                    limit_hits["series_per_pipeline"] += 1
                    continue
                number = self.numbers[key] = len(self.series)
                self.series.append(Series(Check(*key), position=position))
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
                    latest = QuotedFailure(turn.session_id, turn.trace_id, turn.began, verdict.evidence)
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
        upstream = cache(lambda place: self.upstream(Check(place[0], place[1], place[2], None)))
        places = ((s.check.dimension, s.check.sender, s.check.receiver) for s in self.series)
        return [number for number, place in enumerate(places) if agent is None or agent in upstream(place)]

    def upstream(self, check: Check) -> set[str]:
        """The agents whose changes could affect a check. A receiver's change cannot alter what it is sent."""
        if not (agent := check.agent):
            return set(self.agents)
        found = [agent, check.receiver] if check.receiver and not traits(check.dimension).is_about_delivery else [agent]
        for reached in found:
            found += [sender for sender, receiver in self.edges if receiver == reached and sender not in found]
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


def _number(names: list[_T], name: _T, most: int) -> int | None:
    if name not in names:
        if len(names) >= most:
            return None
        names.append(name)
    return names.index(name)
