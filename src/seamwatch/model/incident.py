"""Incidents: lasting rises in a check's failure rate, and what is known of their causes."""

from datetime import datetime
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from seamwatch.model.assertion import Severity
from seamwatch.model.change import Change, ChangeKind, SideEffect
from seamwatch.model.dimension import ASSERTION
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Check, Comparison

Confidence = Literal["confirmed", "likely", "ambiguous", "unknown"]
Ruling = Literal["real", "expected", "false_alarm"]


class Counts(Struct, frozen=True):
    """A number of sessions, and how many of them failed."""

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
    """One check's counts before and since the onset of a rise."""

    dimension: str
    sender: str | None
    receiver: str | None
    field: str | None
    reason: str | None
    worse_than: float | None = None
    """For a numeric score, the threshold learned from its first values. A worse value counts as a failure."""
    before: Counts
    after: Counts
    grader: str = ""

    @property
    def check(self) -> Check:
        return Check(self.dimension, self.sender, self.receiver, self.field)


class Suspect(Struct, kw_only=True):
    """A change that may have caused an incident, with the counts of the sessions that did and did not meet it."""

    change: Change
    probability: float
    exposed: Counts
    unexposed: Counts


class Cause(Struct, kw_only=True):
    """The change that an incident is attributed to, and how confidently."""

    kind: ChangeKind | Literal["grading", "unknown"] = "unknown"
    agent: str | None = None
    subject: str | None = None
    confidence: Confidence = "unknown"
    suspects: list[Suspect] = []
    """The likeliest change first, then any that cannot be told apart from it."""


class Example(Struct, frozen=True):
    """A failing or passing session that illustrates an incident."""

    session_id: str
    trace_id: str
    failed: bool
    sampled: bool
    """Whether the server kept the session, for `explain`."""
    at: datetime | None = None


class QuotedFailure(Struct, frozen=True):
    """The two things that a verdict on a failing session compared."""

    session_id: str
    trace_id: str
    at: datetime
    """When its session began."""
    evidence: Comparison


class Point(Struct, frozen=True):
    """One point of an incident's trend: the sessions from `start` until the next point's start."""

    start: datetime
    counts: Counts


class Affected(Struct, frozen=True):
    """A session that failed an incident's check."""

    session_id: str
    trace_id: str
    at: datetime


class Incident(Shift, kw_only=True, tag=True):
    """A lasting rise in failures. Its inherited `Shift` fields describe the furthest upstream check that rose."""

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
    """For an assertion's incident, this, `severity` and `owner` are copied from the assertion."""
    context: list[SideEffect] = []
    ruling: Ruling | None = None
    """A reviewer's latest answer."""
    trend: list[Point] = []
    affected: list[Affected] | UnsetType = UNSET
    """The latest sessions that failed its check. The report leaves them out."""
    quotes: list[QuotedFailure] = []
    latest: Counts | None = None
    """The counts since its rate last clearly moved, as in a staged rollout. None once it has resolved."""
    ended_at: datetime | None = None
    """When the recovery began that `resolved_at` proved. None if it resolved without one."""
    earlier: str | None = None
    """The id of the last incident that had the same problem."""

    @property
    def shifts(self) -> tuple[Shift, ...]:
        """Its own, and then its symptoms."""
        return self, *self.symptoms

    @property
    def key(self) -> PipelineKey:
        return PipelineKey(self.tenant, self.pipeline, self.environment)

    @property
    def present(self) -> Counts:
        return self.latest or self.after

    @property
    def graded(self) -> Check:
        """The check as it appears in verdicts. For an assertion, `check` also names the first agent to break it."""
        return ASSERTION.check(field=self.field) if self.dimension == ASSERTION.name else self.check
