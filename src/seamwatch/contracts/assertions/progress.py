"""What an assertion remembers of a session between its turns."""

from typing import NamedTuple

from msgspec import Struct

from seamwatch.contracts.assertions.steps import Step
from seamwatch.model.verdict import Quote


class StepPlace(Struct, frozen=True, array_like=True):
    """Where and when a step ran."""

    trace_id: str
    span_id: str
    agent: str
    tool: str
    time: int
    position: float
    quote: Quote | None = None


class Broken(NamedTuple):
    """The step that violated an assertion, and why."""

    step: Step
    reason: str
    found: str = ""
    """What to quote, where the step's own call or answer would not show it."""
    around: str = ""
    """The words to show of a long text."""


class Mark(Struct, frozen=True, array_like=True):
    """An earlier step, remembered so that later ones can be checked against it."""

    span_id: str
    settled: int

    @classmethod
    def of(cls, step: Step) -> "Mark":
        return cls(step.source.span_id, step.settled)

    def precedes(self, step: Step) -> bool:
        """Whether this step came before `step`. Of two that overlap, or that one model call asked for, neither does."""
        return self.span_id in step.within or (
            self.settled <= step.source.start and self.span_id != step.source.span_id
        )


class Progress(Struct, omit_defaults=True):
    """One assertion's state in one session."""

    version: str
    """The assertion's version. A reload that changes it starts the session's progress afresh."""
    violation: tuple[str, StepPlace] | None = None
    doubt: str = ""
    """Why the session cannot be said to pass."""
    gap: str = ""
    """Why the session's record is incomplete, so that a step that was not seen may still have happened."""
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
    met_by: Quote | None = None

    def has(self, key: str, before: Step) -> bool:
        return key in self.marks and self.marks[key].precedes(before)

    def mark(self, key: str, step: Step) -> None:
        """Remember a step under `key`, unless one that settled earlier is already there."""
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
