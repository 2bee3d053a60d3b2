"""A lasting drop, and what is known of its cause."""

from datetime import datetime
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from seamwatch.model.assertion import Severity
from seamwatch.model.change import Change, ChangeKind
from seamwatch.model.dimension import ASSERTION
from seamwatch.model.verdict import Check

Confidence = Literal["confirmed", "likely", "ambiguous", "unknown"]
Ruling = Literal["real", "expected", "false_alarm"]


class Counts(Struct, frozen=True):
    sessions: int = 0
    failed: int = 0

    @property
    def rate(self) -> float:
        return self.failed / self.sessions if self.sessions else 0.0

    @property
    def passed(self) -> int:
        return self.sessions - self.failed

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.sessions + other.sessions, self.failed + other.failed)

    def __sub__(self, other: "Counts") -> "Counts":
        return Counts(self.sessions - other.sessions, self.failed - other.failed)


class Shift(Struct, kw_only=True):
    """One check, before and since an onset."""

    dimension: str
    sender: str | None
    receiver: str | None
    field: str | None
    reason: str | None
    worse_than: float | None = None
    """For a numeric score, the mark that only its worst values used to pass. Those count as failures."""
    before: Counts
    after: Counts

    @property
    def check(self) -> Check:
        return Check(self.dimension, self.sender, self.receiver, self.field)


class Suspect(Struct, kw_only=True):
    change: Change
    probability: float
    exposed: Counts
    unexposed: Counts


class Cause(Struct, kw_only=True):
    kind: ChangeKind | Literal["grading", "unknown"] = "unknown"
    agent: str | None = None
    subject: str | None = None
    confidence: Confidence = "unknown"
    suspects: list[Suspect] = []
    """The change named above, then any that cannot be told from it."""


class SideEffect(Struct, kw_only=True):
    """Something else that moved at the onset, and would page nobody alone."""

    measure: Literal["seconds", "tokens", "edge_share", "error_rate"]
    subject: str
    before: float
    after: float


class Example(Struct, frozen=True):
    session_id: str
    trace_id: str
    failed: bool
    sampled: bool
    """Whether the server kept the session, for `explain`."""


class Point(Struct, frozen=True):
    """The sessions from `start` until the next point's."""

    start: datetime
    counts: Counts


class Affected(Struct, frozen=True):
    session_id: str
    trace_id: str
    at: datetime


class Incident(Shift, kw_only=True, tag=True):
    """Headed by the furthest upstream check that shifted."""

    id: str
    tenant: str
    pipeline: str
    environment: str
    onset: datetime
    detected_at: datetime
    resolved_at: datetime | None = None
    symptoms: list[Shift]
    cause: Cause
    examples: list[Example]
    severity: Severity = "warning"
    owner: str = ""
    description: str = ""
    """These three come from an assertion."""
    context: list[SideEffect] = []
    ruling: Ruling | None = None
    """A reviewer's latest answer."""
    trend: list[Point] = []
    affected: list[Affected] | UnsetType = UNSET
    """The latest sessions that failed its check. The report leaves them out."""

    @property
    def graded(self) -> Check:
        """Its check as verdicts have it. An assertion's incident also names the first agent to break it."""
        return ASSERTION.check(field=self.field) if self.dimension == ASSERTION.name else self.check
