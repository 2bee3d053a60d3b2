"""Making room among a pipeline's numbered checks, edges, agents and parts. A newcomer takes over the number."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from seamwatch.causes.versions import PartVersions
from seamwatch.config.rules import Limits
from seamwatch.drift.check_index import CheckKey
from seamwatch.drift.history import SessionRow
from seamwatch.model.change import Part
from seamwatch.model.verdict import OTHER, Check
from seamwatch.primitives.room import Door, Table, is_roomy

if TYPE_CHECKING:
    from seamwatch.incidents.monitor import Monitor

_Key = TypeVar("_Key")
_OTHER_EDGE = (OTHER, OTHER)
_MOST_SEGMENTS = 20


@dataclass(slots=True)
class Turnover:
    """The `Numbering` of one turn. What gives up its number is also taken out of the history."""

    monitor: "Monitor"
    door: Door
    limits: Limits
    reviewed: Callable[[], Collection[Check]] = frozenset

    def check(self, key: CheckKey) -> int | None:
        """For a new check it is the number that its series is to have."""
        numbers = self.monitor.checks.numbers
        return self._number(numbers, key, "series_per_pipeline", self.limits.series_per_pipeline, self._free_check)

    def is_roomy_for_checks(self) -> bool:
        return is_roomy(self.monitor.checks.numbers, self.limits.series_per_pipeline)

    def edge(self, edge: tuple[str, str]) -> int:
        """One that finds no place is still a handoff, or the pipeline's handoffs would seem to have stopped."""
        edges, most = self.monitor.checks.edges, self.limits.edges_per_pipeline
        number = self._place(edges, edge, "edges_per_pipeline", most + (_OTHER_EDGE in edges), self._free_edge)
        return self._other_edge() if number is None else number

    def agent(self, name: str) -> int | None:
        most = self.limits.edges_per_pipeline
        return self._place(self.monitor.checks.agents, name, "edges_per_pipeline", most, self._free_agent)

    def segment(self, name: str) -> str:
        segments = self.monitor.checks.segments
        return "" if self._place(segments, name, "segments", _MOST_SEGMENTS, lambda _: True) is None else name

    def has_part(self, part: Part) -> bool:
        ledger, most = self.monitor.ledger, self.limits.parts_per_pipeline
        if (number := self._number(ledger.parts, part, "parts_per_pipeline", most, self._free_part)) is None:
            return False
        if number == len(ledger.histories) or ledger.histories[number].part != part:
            ledger.histories[number : number + 1] = [PartVersions(part)]
        return True

    def _number(
        self, numbers: dict[_Key, int], key: _Key, limit: str, most: int, free: Callable[[int], bool]
    ) -> int | None:
        vacant = [len(numbers)]

        def put_out(other: _Key) -> bool:
            if is_free := free(numbers[other]):
                vacant.append(numbers.pop(other))
            return is_free

        is_admitted = is_roomy(numbers, most) or self.door.admits(Table(limit, most, numbers, put_out), key)
        return numbers.setdefault(key, vacant[-1]) if is_admitted else None

    def _place(self, names: list[_Key], name: _Key, limit: str, most: int, free: Callable[[int], bool]) -> int | None:
        def put_out(other: _Key) -> bool:
            if is_free := free(number := names.index(other)):
                names[number] = name
            return is_free

        if not (is_roomy(names, most) or self.door.admits(Table(limit, most, names, put_out, "graph"), name)):
            return None
        if name not in names:
            names.append(name)
        return names.index(name)

    def _other_edge(self) -> int:
        edges = self.monitor.checks.edges
        if _OTHER_EDGE not in edges:
            edges.append(_OTHER_EDGE)
        return edges.index(_OTHER_EDGE)

    def _kept(self) -> set[Check]:
        return {*self.monitor.checks_of_incidents(), *self.reviewed()}

    def _free_check(self, number: int) -> bool:
        monitor = self.monitor
        series, is_pooled = monitor.checks.series[number], any(number in each.pooled for each in monitor.tracker.open)
        is_of_the_whole_run = series.check == monitor.handoffs.verdict.check or number in monitor.judged_series
        if series.confirmed or series.tolerated or is_pooled or is_of_the_whole_run or series.check in self._kept():
            return False
        monitor.checks.quotes.pop(number, None)
        for _, failures in monitor.held.values():
            failures.pop(number, None)
        for row in self._rows(lambda row: bool(row.outcome(number))):
            row.unask(number)
        return True

    def _free_edge(self, number: int) -> bool:
        edge = self.monitor.checks.edges[number]
        if edge == _OTHER_EDGE or any(edge == (check.sender, check.receiver) for check in self._kept()):
            return False
        for row in self._rows(lambda row: number in row.hops):
            row.hops = tuple(self._other_edge() if hop == number else hop for hop in row.hops)
        return True

    def _free_agent(self, number: int) -> bool:
        name = self.monitor.checks.agents[number]
        if any(name in (check.sender, check.receiver) for check in self._kept()):
            return False
        for row in self._rows(lambda row: number in row.efforts or number in row.culprits):
            row.efforts.pop(number, None)
            row.culprits = tuple(agent for agent in row.culprits if agent != number)
        return True

    def _free_part(self, number: int) -> bool:
        """Rows may keep the ids of its versions, since an id is never given twice."""
        monitor = self.monitor
        has_changed = any(version.change for version in monitor.ledger.histories[number].versions)
        if has_changed and (monitor.tracker.open or monitor.trials.running):
            return False
        monitor.ledger.returned.pop(number, None)
        return True

    def _rows(self, is_wanted: Callable[[SessionRow], bool]) -> list[SessionRow]:
        """They may be edited."""
        found = [row for row, _ in self.monitor.held.values() if is_wanted(row)]
        for history in (self.monitor.history, self.monitor.judged):
            for row in filter(is_wanted, history.rows.values()):
                history.reopen(row.session_id)
                found.append(row)
        return found
