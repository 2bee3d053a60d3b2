"""Noticing that a pipeline's sessions keep coming while their handoffs have stopped."""

import math

from msgspec import Struct

from seamwatch.model.dimension import COVERAGE
from seamwatch.model.problems import HANDOFFS
from seamwatch.model.verdict import Verdict

_GOING_ON = Verdict(COVERAGE.name, None, None, HANDOFFS, "pass", None, "", "", 0)
_STOPPED = Verdict(COVERAGE.name, None, None, HANDOFFS, "fail", "handoffs_stopped", "", "", 0)
_BY_CHANCE = math.log(1e-5)
_FEWEST, _SHORT_RUN, _LONG_RUN, _MEMORY = 30, 5, 20, 500
_TRICKLE = 0.05


class HandoffWatch(Struct):
    """Lone sessions are normal in many pipelines. A run of them is not, if they also come faster than they did."""

    linked: float = 0.0
    lone: float = 0.0
    duration: float = 0.0
    """Like the two counts, it fades with age, and stands still during a run."""
    run: int = 0
    run_began: int = 0
    """When the last session with a handoff did."""
    has_stopped: bool = False

    @property
    def verdict(self) -> Verdict:
        return _STOPPED if self.has_stopped else _GOING_ON

    def count(self, began: int, *, has_handoffs: bool, has_known_agent: bool) -> None:
        """An agent that has been at a handoff may simply have answered by itself, so it takes a longer run of those."""
        elapsed = max(began - self.run_began, 0) if self.run_began else 0
        if has_handoffs:
            if not self.has_stopped:
                kept = (1 - 1 / _MEMORY) ** (self.run + 1)
                self.linked, self.lone = self.linked * kept + 1, self.lone * kept + min(self.run, _MEMORY)
                self.duration = self.duration * kept + elapsed
            self.run, self.run_began, self.has_stopped = 0, began, False
            return
        self.run += 1
        is_long = self.run * math.log((self.lone + 1) / (self.lone + self.linked + 2)) <= _BY_CHANCE
        # Probes go on through a quiet weekend, at their usual pace.
        faster = self.lone + max(min(self.lone, self.linked / 2), self.linked * _TRICKLE)
        is_enough = self.linked >= _FEWEST and self.run >= (_LONG_RUN if has_known_agent else _SHORT_RUN)
        self.has_stopped = is_enough and is_long and self.run * self.duration > faster * elapsed
