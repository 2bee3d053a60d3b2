"""Putting right the times of turns whose hosts have wrong clocks, by when their spans were received."""

from msgspec import Struct, structs

from seamwatch.drift.span_clock import SpanClock
from seamwatch.model.grading import Grading
from seamwatch.model.span import EARLIEST_DATE, SECOND

_DAY, _HOUR = 86_400 * SECOND, 3_600 * SECOND
_SAME = 20 * SECOND
"""How far exporters' batching may move one host's turns."""
_STEADY, _STEADY_TURNS = 30 * SECOND, 5
_MOST_CLOCKS = 8
_BASELINE = 50
"""A pipeline with fewer sessions takes older ones too, since it has nothing yet that they could spoil."""


class HostClock(Struct, array_like=True):
    """Turns that all end about as long after they are received. In a replay that gap keeps changing."""

    ahead: int
    first: int
    last: int
    turns: int = 0

    @property
    def is_steady(self) -> bool:
        return self.turns >= _STEADY_TURNS and self.last - self.first >= _STEADY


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
            grading = structs.replace(grading, began=grading.began + by, end=grading.end + by, times=times)
        horizon = min(clock.now, grading.received) - max(lateness, _HOUR)
        if grading.end >= horizon or clock.sessions < _BASELINE or is_known:
            return grading
        if is_turn:
            self.newest_old = max(self.newest_old, grading.end)
        return structs.replace(grading, is_old=grading.end <= self.newest_old)

    def _take(self, end: int, received: int) -> int:
        if abs(end - received) < _DAY:
            if not (clock := self._clock(end - received)):
                self.clocks.sort(key=lambda known: (known.is_steady and received - known.last < _DAY, known.last))
                self.clocks = [*self.clocks[1 - _MOST_CLOCKS :], clock := HostClock(end - received, received, received)]
            clock.last, clock.turns = max(clock.last, received), clock.turns + 1
        correction = self._correction(end, received)
        self.latest = end + correction, received
        return correction

    def _correction(self, end: int, received: int) -> int:
        """What to add to the times of a turn."""
        if received < EARLIEST_DATE:
            return 0
        live = [clock for clock in self.clocks if clock.is_steady and received - clock.last < _HOUR]
        if live and end > received + _SAME:
            return received - end
        ended, came = self.latest or (end, received)
        if end < EARLIEST_DATE or end > max(ended, received) + _DAY:
            return (min(ended + received - came, received) if ended >= EARLIEST_DATE else received) - end
        if (own := self._clock(end - received)) and own in live:
            # Were all hosts late at once, it would be a queue on the way.
            beside = [min(clock.ahead, 0) for clock in live if clock.last >= own.first + _STEADY]
            behind = max(beside) - own.ahead
            return behind if behind > 2 * _SAME else 0
        return 0

    def _clock(self, ahead: int) -> HostClock | None:
        return next((clock for clock in self.clocks if abs(clock.ahead - ahead) <= _SAME), None)
