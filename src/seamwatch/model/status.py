"""The state that each stage publishes. Metrics and the report are made from these types alone."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from seamwatch.model.assertion import AssertionStatus
from seamwatch.model.change import Change, VersionStatus
from seamwatch.model.incident import Incident
from seamwatch.model.insight import Cascades, Composition, Structure
from seamwatch.model.judge import JudgeStatus
from seamwatch.model.review import ReviewStatus, Tolerated
from seamwatch.model.session import PipelineKey
from seamwatch.model.standing import StandingFinding
from seamwatch.model.verdict import Outcome

StageName = Literal["turns", "sessions", "trends"]

GRADER_ERRORS = "grader_errors/"
"""The prefix, before a grader's name, of the key under which a stage counts how often that grader raised."""
SPANS_OF = "spans/"
"""Likewise before a tenant, for its spans."""


class StageStatus(Struct, kw_only=True):
    """The progress and counters of one partition of one stage."""

    stage: StageName
    partition: int
    time: float
    """The log time that it has reached."""
    counts: dict[str, int]
    """How often each kind of event has occurred since the log began."""
    limit_hits: dict[str, int]
    open: int
    """The number of traces, sessions or gradings that it holds."""


class FieldStatus(Struct, kw_only=True):
    """How often one field has arrived on an edge, and whether it is expected to."""

    field: str
    seen: int
    arrived: int
    altered: int
    expected: bool
    wanted: bool
    """It does not arrive, although a later tool call takes an argument of its name."""


class EdgeStatus(Struct, kw_only=True):
    """One edge's handoff counts, and what has been learned about its fields."""

    sender: str
    receiver: str
    handoffs: int
    readable: int
    still_needed: int
    """Readable handoffs to go before a missing field can fail here."""
    fields: list[FieldStatus]


class VerdictTally(Struct, kw_only=True):
    """A running count of the verdicts of one dimension and outcome on an edge or an agent."""

    dimension: str
    sender: str | None
    receiver: str | None
    outcome: Outcome
    count: int = 0
    trace_id: str = ""
    """The latest trace with this outcome."""


class Uncounted(Struct):
    """What could not count towards a failure rate."""

    old: int = 0
    """Sessions that ended long before their pipeline's latest, as in a replay of last week's traces."""
    late: int = 0
    """Scores and other verdicts that came after their session had left the history."""
    sampled_out: int = 0
    """Sessions that were not graded at all, since seamwatch was overloaded."""


class PipelineStatus(Struct, kw_only=True):
    """Everything that the trends stage publishes about one pipeline."""

    tenant: str
    name: str
    environment: str
    partition: int
    sessions: int
    handoffs: int
    watched: int
    """The number of checks whose baseline is known well enough to detect a rise in failures."""
    edges: list[EdgeStatus]
    verdicts: list[VerdictTally]
    changes: list[Change]
    structure: Structure
    composition: Composition | None
    cascades: list[Cascades]
    incidents: list[Incident]
    assertions: list[AssertionStatus] = []
    reviews: ReviewStatus = field(default_factory=ReviewStatus)
    standing: list[StandingFinding] = []
    judge: JudgeStatus | None = None
    tolerated: list[Tolerated] = []
    uncounted: Uncounted = field(default_factory=Uncounted)
    versions: list[VersionStatus] = []
    begun: int = 0
    """Like `sessions`, with those that have not ended."""
    last_trace: datetime | None = None
    """When it ended, in the spans' own time."""
    last_received: datetime | None = None
    usual_gap: float = 0.0
    """Seconds between sessions, of which at most 600 count."""

    @property
    def key(self) -> PipelineKey:
        return PipelineKey(self.tenant, self.name, self.environment)
