"""Noticing that the backlog is heading for refusals, in time for sampling to stop it."""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

from seamwatch.config.rules import SessionRules

_SLICES = 6
_CALM, _NOTICEABLE, _THREATENING, _NEARLY_FULL = 1 / 16, 1 / 8, 1 / 2, 3 / 4
_TRICKLE = 1 / 20


class _Reading(NamedTuple):
    time: float
    logged: float
    processed: float

    @property
    def backlog(self) -> float:
        return self.logged - self.processed


class OverloadWatch:
    """Its measures may be bytes or seconds. While it says so, a runtime logs an `Overload` in place of each tick."""

    def __init__(self, room: float, *, acts_at_once: bool) -> None:
        """`room` is the backlog at which spans are refused. A record at the log's end acts only after the backlog."""
        self.is_on = False
        self._room, self._acts_at_once = room, acts_at_once
        self._readings: deque[_Reading] = deque(maxlen=_SLICES + 1)

    def note(self, now: float, logged: float, processed: float, rules: SessionRules) -> None:
        readings = self._readings
        if not readings or now - readings[-1].time >= rules.overload_after / _SLICES:
            readings.append(_Reading(now, logged, processed))
        if not rules.sample_overload or len(readings) <= _SLICES:
            self.is_on = False
            return
        share, middle, last = (logged - processed) / self._room, readings[_SLICES // 2], readings[-1]
        came, went = last.logged - middle.logged, last.processed - middle.processed
        if self.is_on:
            self.is_on = share > (_THREATENING / 2 if self._acts_at_once else _CALM) and came > went * _TRICKLE
        else:
            self.is_on = self._has_lasted() and self._threatens(share, came, went)

    def _has_lasted(self) -> bool:
        """Unlike a burst, however large."""
        nearly_full = _NEARLY_FULL * self._room
        return all(b.backlog > a.backlog or b.backlog >= nearly_full for a, b in pairwise(self._readings))

    def _threatens(self, share: float, came: float, went: float) -> bool:
        if share >= _NEARLY_FULL:  # refusals may be all that keeps it from growing
            return came > went / 2
        if share < _NOTICEABLE or not 0 < went < came:
            return False
        return (share if self._acts_at_once else share * came / went) >= _THREATENING
