"""Noticing that the backlog is heading for refusals, in time for sampling to stop it.

While a watch is on, its runtime logs an `Overload` in place of each tick.
"""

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


class BacklogWatch:
    """For a backlog in bytes, on which sampling acts at once. Spans are refused beyond `room`."""

    def __init__(self, room: float) -> None:
        self.is_on, self._room = False, room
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
            self.is_on = share > _THREATENING / 2 and came > went * _TRICKLE
        else:
            self.is_on = self._has_lasted() and _threatens(share, share, came, went)

    def _has_lasted(self) -> bool:
        """Unlike a burst, however large."""
        nearly_full = _NEARLY_FULL * self._room
        return all(b.backlog > a.backlog or b.backlog >= nearly_full for a, b in pairwise(self._readings))


class LagWatch:
    """For a lag in seconds. Sampling acts only once the workers reach the log's present end, so it looks that far."""

    def __init__(self, room: float) -> None:
        self.is_on, self._room = False, room
        self._steps: deque[_Reading] = deque()

    def note(self, now: float, reached: float, rules: SessionRules) -> None:
        # `reached` stands still between checkpoints, for many seconds under load. Only its steps show the pace.
        steps = self._steps
        if not steps or reached > steps[-1].processed:
            steps.append(_Reading(now, now, reached))
        while len(steps) > 2 and steps[-1].time - steps[1].time >= rules.overload_after:
            steps.popleft()
        came, went = steps[-1].time - steps[0].time, steps[-1].processed - steps[0].processed
        share = (now - reached) / self._room
        if self.is_on:
            self.is_on = rules.sample_overload and share > _CALM
        elif rules.sample_overload and went and came >= rules.overload_after and share >= _NOTICEABLE:
            self.is_on = _threatens(share, share * came / went, came, went)


def _threatens(share: float, share_when_it_acts: float, came: float, went: float) -> bool:
    if share >= _NEARLY_FULL:  # refusals may be all that keeps it from growing
        return came > went / 2
    return 0 < went < came and share_when_it_acts >= _THREATENING
