"""Standing findings: what has been wrong with a pipeline since its start, for a person to confirm or dismiss."""

from typing import Literal

from msgspec import Struct

from seamwatch.model.verdict import Check, Comparison

StandingState = Literal["open", "confirmed", "dismissed"]

NEVER_ARRIVES = "never_arrives"
"""The reason of a finding on a field that a later tool call takes, and that has never crossed its edge."""


class StandingExample(Struct, frozen=True):
    """One session that shows a standing finding."""

    session_id: str
    trace_id: str
    span_id: str
    evidence: Comparison | None
    sampled: bool
    """The session is kept, so a server can explain it."""


class StandingFinding(Struct, kw_only=True):
    """A check that has often failed for a heuristic reason since its first verdicts, or a field that never arrives."""

    id: str
    dimension: str
    sender: str | None
    receiver: str | None
    field: str | None
    reason: str
    state: StandingState
    checked: int
    """The sessions that it was asked of or, for a field that never arrives, the handoffs that could have had it."""
    failed: int
    rate: float
    examples: list[StandingExample]
    grader: str = ""
    last_review: str = ""

    @property
    def check(self) -> Check:
        return Check(self.dimension, self.sender, self.receiver, self.field)
