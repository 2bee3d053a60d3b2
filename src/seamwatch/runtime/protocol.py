"""What `serve` needs of a runtime, embedded or on Kafka."""

from typing import Protocol

from seamwatch.config.rules import Rules, SessionRules
from seamwatch.model.export import Intake
from seamwatch.runtime.published_state import PublishedState

STALLED_SECONDS = 120
"""A process whose stages have not moved for this long asks to be restarted."""


def tick_every(waits: SessionRules) -> float:
    """Often enough that quiet is never taken for a gap in the log, and that a turn closes about on time."""
    return min(waits.max_step, waits.turn_grace) / 2


class Runtime(Intake, Protocol):
    """Made by an async context manager, which on exit finishes what it can and saves its state."""

    published: PublishedState
    """Every partition, for the report."""
    own_published: PublishedState
    """The partitions that this process works on, for metrics."""

    async def configure(self, rules: Rules) -> None:
        """Log new rules, which hold for whatever is logged after them. Raise `Unavailable` if they may not be."""

    def why_not_ready(self) -> str | None: ...

    def why_not_healthy(self) -> str | None:
        """Only what a restart would mend."""

    async def failure(self) -> BaseException:
        """Returns if and when the runtime has stopped for good."""
