"""When one stretch of work follows another, within a trace or between the traces of a session."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

WIDEST = 64
"""The most visits that one visit can follow."""


class Interval(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


_Timed = TypeVar("_Timed", bound=Interval)


def precedes(first: Interval, second: Interval) -> bool:
    """A span may close a moment after its successor opens, and some SDKs round their times."""
    overlap = 10 * (first.end - second.start)
    return overlap <= first.end - first.start and overlap <= second.end - second.start


def latest_before(earlier: Sequence[_Timed], later: Interval) -> list[_Timed]:
    """Those that ended before `later` began, and that none of the others followed. `earlier` is in order of start."""
    done = [item for item in earlier[-WIDEST:] if precedes(item, later)]
    return [item for item in done if item is done[-1] or not precedes(item, done[-1])]
