"""Numbering a pipeline's checks, agents and edges, so that a session fits in a small row."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

from msgspec import Struct

from seamwatch.config.rules import Limits
from seamwatch.model.grading import Grading
from seamwatch.model.verdict import LEARNING, LEFT_OUT, Check, Verdict
from seamwatch.trends.history import Row
from seamwatch.trends.series import Series

_T = TypeVar("_T")

_MAX_SEGMENTS = 20
_LAST = 1_000
"""The position of a verdict on the whole run."""


class Roster(Struct):
    numbers: dict[Check, int] = {}
    series: list[Series] = []
    agents: list[str] = []
    edges: list[tuple[str, str]] = []
    segments: list[str] = []

    def row(self, grading: Grading, verdicts: list[Verdict], limits: Limits, limit_hits: Counter[str]) -> Row:
        """One turn, without its versions."""
        most = limits.edges_per_pipeline
        segment = "" if _number(self.segments, grading.segment, _MAX_SEGMENTS) is None else grading.segment
        row = Row(grading.session_id, grading.trace_id, segment, grading.began, grading.end, {}, {})
        hops = (_number(self.edges, (hop.sender, hop.receiver), most) for hop in grading.handoffs)
        row.hops = [edge for edge in hops if edge is not None]
        for name, effort in grading.efforts.items():
            if (agent := _number(self.agents, name, most)) is not None:
                row.efforts[agent] = effort
        for verdict in verdicts:
            if verdict.outcome == "fail" and not verdict.inherited and verdict.dimension != "score":
                row.culprits += [at for at, name in enumerate(self.agents) if name == verdict.agent]
            for check, failed in _questions(verdict):
                if check not in self.numbers and len(self.series) >= limits.series_per_pipeline:
                    limit_hits["series_per_pipeline"] += 1
                else:
                    self._answer(row, check, failed, verdict)
        row.culprits = list(dict.fromkeys(row.culprits))
        return row

    def _answer(self, row: Row, check: Check, failed: bool | None, verdict: Verdict) -> None:
        position = verdict.position if check.sender or check.receiver else _LAST
        number = self.numbers.setdefault(check, len(self.series))
        if number == len(self.series):
            self.series.append(Series(check, position=position))
        series = self.series[number]
        series.position += (position - series.position) / 50
        if failed is None and verdict.merit is not None:
            series.low_mark.is_turned = verdict.lower_is_better
            failed = series.low_mark.is_low(verdict.merit)
        if failed is not None:
            series.reason = verdict.reason if failed else series.reason
            row.failed[number] = failed or row.failed.get(number, False)

    def upstream(self, check: Check) -> set[str]:
        """The agents whose changes could reach a check. A receiver's cannot alter what it is sent."""
        if not (agent := check.sender or check.receiver):
            return set(self.agents)
        found = [agent, check.receiver] if check.dimension != "payload" and check.receiver else [agent]
        for reached in found:
            found += [sender for sender, receiver in self.edges if receiver == reached and sender not in found]
        return set(found)


def _questions(verdict: Verdict) -> Iterator[tuple[Check, bool | None]]:
    """The series that a verdict speaks to, and whether it fails them. None stands for a number still to be judged."""
    unknown = verdict.outcome == "unknown"
    if not verdict.provisional and (not unknown or verdict.reason == LEFT_OUT):
        yield verdict.check, verdict.outcome != "pass"
    elif not verdict.provisional and verdict.value is not None:
        yield verdict.check, None
    if verdict.dimension == "payload":
        blind = unknown and verdict.reason not in (LEARNING, LEFT_OUT) and not (verdict.provisional and verdict.field)
        yield Check("coverage", verdict.sender, verdict.receiver, None), blind


def _number(names: list[_T], name: _T, most: int) -> int | None:
    if name not in names:
        if len(names) >= most:
            return None
        names.append(name)
    return names.index(name)
