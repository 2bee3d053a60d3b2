"""A lasting drop, and what is known of its cause."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from seamwatch.model.assertion import Severity
from seamwatch.model.change import Change, ChangeKind
from seamwatch.model.verdict import Check, Dimension

Confidence = Literal["confirmed", "likely", "ambiguous", "unknown"]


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

    dimension: Dimension
    sender: str | None
    receiver: str | None
    field: str | None
    reason: str | None
    below: float | None = None
    """For a numeric score, the usual low mark. A session fails when its score is under it."""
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
    kind: ChangeKind | Literal["unknown"] = "unknown"
    agent: str | None = None
    subject: str | None = None
    confidence: Confidence = "unknown"
    suspects: list[Suspect] = []
    """The change named above, then any that cannot be told from it."""


class Context(Struct, kw_only=True):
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
    context: list[Context] = []
