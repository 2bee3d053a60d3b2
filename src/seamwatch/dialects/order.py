"""When one stretch of work follows another, within a trace or between the traces of a session."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

WIDEST = 64
"""The most visits that one visit can follow."""


class Interval(Protocol):
    """Anything with a start and an end."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


_Timed = TypeVar("_Timed", bound=Interval)


def precedes(first: Interval, second: Interval) -> bool:
    """Whether `first` ends before `second` starts, allowing a 10% overlap for late closes and rounded times."""
    overlap = 10 * (first.end - second.start)
    return overlap <= first.end - first.start and overlap <= second.end - second.start


def latest_before(earlier: Sequence[_Timed], later: Interval) -> list[_Timed]:
    """The direct predecessors of `later`: ended before it, and followed by no other. `earlier` is in start order."""
    done = [item for item in earlier[-WIDEST:] if precedes(item, later)]
    return [item for item in done if item is done[-1] or not precedes(item, done[-1])]
