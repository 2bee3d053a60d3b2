"""What a stage shows of itself. Metrics and the report are made from these alone."""

from typing import Literal

from msgspec import Struct, field

from seamwatch.model.assertion import AssertionStatus
from seamwatch.model.change import Change
from seamwatch.model.incident import Incident
from seamwatch.model.insight import Cascades, Composition, Structure
from seamwatch.model.review import ReviewStatus
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Outcome

StageName = Literal["turns", "sessions", "trends"]

GRADER_ERRORS = "grader_errors/"
"""With a grader's name, the key under which a stage counts how often it raised."""


class StageStatus(Struct, kw_only=True):
    stage: StageName
    partition: int
    time: float
    """The log time that it has reached."""
    counts: dict[str, int]
    """Events since the log began."""
    limit_hits: dict[str, int]
    open: int
    """Traces, sessions or gradings that it holds."""


class FieldStatus(Struct, kw_only=True):
    field: str
    seen: int
    arrived: int
    altered: int
    expected: bool
    wanted: bool
    """It does not arrive, although a later tool call takes an argument of its name."""


class EdgeStatus(Struct, kw_only=True):
    sender: str
    receiver: str
    handoffs: int
    readable: int
    still_needed: int
    """Readable handoffs to go before a missing field can fail here."""
    fields: list[FieldStatus]


class VerdictTally(Struct, kw_only=True):
    dimension: str
    sender: str | None
    receiver: str | None
    outcome: Outcome
    count: int = 0
    trace_id: str = ""
    """The latest trace with this outcome."""


class PipelineStatus(Struct, kw_only=True):
    tenant: str
    name: str
    environment: str
    partition: int
    sessions: int
    handoffs: int
    watched: int
    """Checks whose baseline is known well enough to find a drop."""
    edges: list[EdgeStatus]
    verdicts: list[VerdictTally]
    changes: list[Change]
    structure: Structure
    composition: Composition | None
    cascades: list[Cascades]
    incidents: list[Incident]
    assertions: list[AssertionStatus] = []
    reviews: ReviewStatus = field(default_factory=ReviewStatus)

    @property
    def key(self) -> PipelineKey:
        return PipelineKey(self.tenant, self.name, self.environment)
