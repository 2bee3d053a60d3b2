"""Putting right the times of turns whose hosts have wrong clocks, by when their spans were received."""

from msgspec import Struct, structs

from seamwatch.drift.span_clock import SpanClock
from seamwatch.model.grading import Grading
from seamwatch.model.span import EARLIEST_DATE, SECOND

_DAY, _HOUR = 86_400 * SECOND, 3_600 * SECOND
_MONTH = 30 * _DAY
_SAME = 20 * SECOND
_BATCHING = 150 * SECOND
_STEADY, _STEADY_TURNS = 30 * SECOND, 5
_MOST_CLOCKS = 8
_BASELINE = 50
"""A pipeline with fewer sessions takes older ones too, since it has nothing yet that they could spoil."""


class HostClock(Struct, array_like=True):
    """Turns that all end about as long after they are received. Batching spreads that gap, and a replay far more."""

    least: int
    ahead: int
    """Like `least`, by how much they were."""
    first: int
    last: int
    turns: int = 0

    @property
    def is_steady(self) -> bool:
        is_known = self.turns >= _STEADY_TURNS and self.last - self.first >= _STEADY
        return is_known and self.ahead - self.least <= _BATCHING

    def is_near(self, ahead: int) -> bool:
        return self.least - _SAME <= ahead <= self.ahead + _SAME


class Dating(Struct):
    """One pipeline's clocks. Span times are believed unless its live traffic, or the calendar, shows them wrong."""

    clocks: list[HostClock] = []
    latest: tuple[int, int] | None = None
    """When the latest turn ended and was received."""
    newest_old: int = 0
    """The latest end of a turn that was found old."""

    def dated(self, grading: Grading, clock: SpanClock, lateness: int, *, is_known: bool) -> Grading:
        """A session's end and its scores are old if its turns were, however long after them they come."""
        if not grading.received:
            return grading
        is_turn = bool(grading.efforts) or grading.gap is None
        if by := (self._take if is_turn else self._correction)(grading.end, grading.received):
            times = {name: time + by for name, time in grading.times.items()}
            grading = structs.replace(grading, began=grading.began + by, end=grading.end + by, times=times, moved_by=by)
        horizon = min(clock.now, grading.received) - max(lateness, _HOUR)
        if grading.end >= horizon or clock.sessions < _BASELINE or is_known:
            return grading
        if is_turn:
            self.newest_old = max(self.newest_old, grading.end)
        return structs.replace(grading, is_old=grading.end <= self.newest_old)

    def _take(self, end: int, received: int) -> int:
        if abs(end - received) < _DAY:
            self._note(end - received, received)
        correction = self._correction(end, received)
        self.latest = end + correction, received
        return correction

    def _note(self, ahead: int, received: int) -> None:
        """A turn joins all the clocks that it is near. One that has not proved steady within an hour starts afresh."""
        known = [clock for clock in self.clocks if received - (clock.last if clock.is_steady else clock.first) < _HOUR]
        near = [HostClock(ahead, ahead, received, received, 1), *(clock for clock in known if clock.is_near(ahead))]
        least, most, first, last, turns = zip(*map(structs.astuple, near), strict=True)
        others = sorted((clock for clock in known if not clock.is_near(ahead)), key=lambda c: (c.is_steady, c.last))
        self.clocks = [*others[1 - _MOST_CLOCKS :], HostClock(min(least), max(most), min(first), max(last), sum(turns))]

    def _correction(self, end: int, received: int) -> int:
        """What to add to the times of a turn."""
        if received < EARLIEST_DATE:
            return 0
        live = [clock for clock in self.clocks if clock.is_steady and received - clock.last < _HOUR]
        if live and end > received + _SAME:
            return received - end
        ended, came = self.latest or (min(end, received + _MONTH), received)
        if end < EARLIEST_DATE or end > max(ended, received) + _DAY:
            return (min(ended + received - came, received) if ended >= EARLIEST_DATE else received) - end
        if own := next((clock for clock in live if clock.is_near(end - received)), None):
            # Were all hosts late at once, it would be a queue on the way.
            beside = [min(clock.ahead, 0) for clock in live if clock.last >= own.first + _STEADY]
            behind = max(beside) - own.ahead
            return behind if behind > 2 * _SAME else 0
        return 0
