"""What an assertion remembers of a session between its turns."""

from typing import NamedTuple

from msgspec import Struct

from seamwatch.contracts.assertions.steps import Step


class StepPlace(Struct, frozen=True, array_like=True):
    """A step, without its content."""

    trace_id: str
    span_id: str
    agent: str
    tool: str
    time: int
    position: float


class Broken(NamedTuple):
    step: Step
    reason: str


class Mark(Struct, frozen=True, array_like=True):
    """A step that later ones are held against."""

    span_id: str
    settled: int

    @classmethod
    def of(cls, step: Step) -> "Mark":
        return cls(step.source.span_id, step.settled)

    def precedes(self, step: Step) -> bool:
        """Order is partial: of two steps that overlap, or that one model call asked for, neither is first."""
        return self.span_id in step.within or (
            self.settled <= step.source.start and self.span_id != step.source.span_id
        )


class Progress(Struct, omit_defaults=True):
    version: str
    """Of the assertion. A reload that changes it starts the session's progress afresh."""
    violation: tuple[str, StepPlace] | None = None
    doubt: str = ""
    """Why the session cannot be said to pass."""
    gap: str = ""
    """Why something that was not seen may have happened all the same."""
    seen: list[str] = []
    """The tools and agents that the assertion names and the session has shown."""
    marks: dict[str, Mark] = {}
    counts: dict[str, float] = {}
    met: bool = False
    """The required step has succeeded."""
    paused: bool = False
    answerable: StepPlace | None = None
    """The step to name if the assertion fails at the session's end."""
    kept: list[tuple[StepPlace, bytes]] = []

    def has(self, key: str, before: Step) -> bool:
        return key in self.marks and self.marks[key].precedes(before)

    def mark(self, key: str, step: Step) -> None:
        """The first to settle is kept."""
        if key not in self.marks or step.settled < self.marks[key].settled:
            self.marks[key] = Mark.of(step)

    def count(self, key: str, by: float = 1) -> float:
        self.counts[key] = self.counts.get(key, 0) + by
        return self.counts[key]

    def trim(self, most: int) -> None:
        for table in (self.marks, self.counts):
            if (surplus := len(table) - most) > 0:
                self.gap = "session_too_long"
                for key in [key for key in table if key.startswith("#")][:surplus]:
                    del table[key]
