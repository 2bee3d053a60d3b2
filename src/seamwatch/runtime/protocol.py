"""What `serve` needs of a runtime, embedded or on Kafka."""

from typing import Protocol

from seamwatch.config.rules import Rules, SessionRules
from seamwatch.model.export import Intake
from seamwatch.runtime.published_state import PublishedState

STALLED_SECONDS = 120
"""A process whose stages have not moved for this long asks to be restarted."""


def tick_every(waits: SessionRules) -> float:
    """Seconds between ticks: short enough that quiet never looks like a gap in the log, and turns close on time."""
    return min(waits.max_step, waits.turn_grace) / 2


class Runtime(Intake, Protocol):
    """A running set of stages. Its async context manager finishes what it can on exit, and saves the state."""

    published: PublishedState
    """The results of every partition, for the report."""
    own_published: PublishedState
    """The results of the partitions that this process works on, for metrics."""

    async def configure(self, rules: Rules) -> None:
        """Log new rules, which apply to whatever is logged after them. Raise `Unavailable` if the write may fail."""

    def why_not_ready(self) -> str | None: ...

    def why_not_healthy(self) -> str | None:
        """A problem that a restart would fix, if there is one."""

    async def failure(self) -> BaseException:
        """Wait until the runtime has stopped for good, and return the error."""
