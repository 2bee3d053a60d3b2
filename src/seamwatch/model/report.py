"""The report that `analyze --format json` prints and `/api/report` serves. Fields may be added, and never changed."""

from datetime import datetime

from msgspec import UNSET, Struct, UnsetType, convert, field, structs

from seamwatch.model.assertion import AssertionStatus
from seamwatch.model.change import Change
from seamwatch.model.incident import Incident
from seamwatch.model.insight import Cascades, Composition, Structure
from seamwatch.model.judge import JudgeStatus
from seamwatch.model.review import Tolerated
from seamwatch.model.standing import StandingFinding
from seamwatch.model.status import EdgeStatus, PipelineStatus, Uncounted
from seamwatch.model.verdict import Comparison, Fault, Hop, Judged, Origin, Outcome

SCHEMA = 1


class Totals(Struct, kw_only=True):
    """Counts over all pipelines."""

    spans: int
    sessions: int
    handoffs: int


class VerdictReport(Struct):
    """A verdict, with only the fields that the report shows."""

    dimension: str
    sender: str | None
    receiver: str | None
    field: str | None
    outcome: Outcome
    reason: str | None
    span_id: str
    value: float | None = None
    evidence: Comparison | None = None


class SessionReport(Struct, kw_only=True):
    """One session's handoffs and verdicts, over all its turns."""

    id: str
    pipeline: str
    environment: str
    trace_ids: list[str] = []
    handoffs: list[Hop] = []
    verdicts: list[VerdictReport] = []
    origin: Origin | None = None
    fault: Fault | None = None

    def add(self, judged: Judged) -> None:
        if judged.trace_id not in self.trace_ids:
            self.trace_ids.append(judged.trace_id)
        self.handoffs += judged.handoffs
        self.verdicts += [convert(verdict, VerdictReport, from_attributes=True) for verdict in judged.verdicts]
        self.origin, self.fault = judged.origin or self.origin, judged.fault or self.fault


class VerdictCount(Struct):
    """How many verdicts of one dimension and outcome an edge or an agent has had."""

    dimension: str
    sender: str | None
    receiver: str | None
    outcome: Outcome
    count: int


class PipelineReport(Struct, kw_only=True):
    """The fields of a `PipelineStatus` that the report shows."""

    tenant: str
    name: str
    environment: str
    sessions: int
    handoffs: int
    watched: int
    edges: list[EdgeStatus]
    verdicts: list[VerdictCount]
    changes: list[Change]
    assertions: list[AssertionStatus] = []
    structure: Structure
    composition: Composition | None
    cascades: list[Cascades]
    standing: list[StandingFinding] = []
    judge: JudgeStatus | None = None
    tolerated: list[Tolerated] = []
    uncounted: Uncounted = field(default_factory=Uncounted)
    begun: int = 0
    last_trace: datetime | None = None


class Report(Struct, kw_only=True):
    """The report's top-level object."""

    schema: int = SCHEMA
    totals: Totals
    events: dict[str, int]
    limit_hits: dict[str, int]
    pipelines: list[PipelineReport]
    incidents: list[Incident]
    sessions: list[SessionReport] | UnsetType = UNSET

    @classmethod
    def of(
        cls, totals: Totals, events: dict[str, int], limit_hits: dict[str, int], pipelines: list[PipelineStatus]
    ) -> "Report":
        incidents = (structs.replace(incident, affected=UNSET) for p in pipelines for incident in p.incidents)
        return cls(
            totals=totals,
            events=events,
            limit_hits=limit_hits,
            pipelines=convert(pipelines, list[PipelineReport], from_attributes=True),
            incidents=sorted(incidents, key=lambda incident: incident.detected_at),
        )
