"""What goes into the archive of sessions, and what people get out of it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from seamwatch.model.incident import Point
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import as_datetime
from seamwatch.model.verdict import Check, Judged, Outcome, Sample

TextState = Literal["kept", "not_sent", "made_room", "gone"]
"""`not_sent` is for traffic that was too heavy to keep it all. `made_room` is for the budget of disk. Of one that
is `gone`, an incident still has the ids."""


class Kept(Struct, kw_only=True, omit_defaults=True, tag=True):
    """One turn of a session, or its end or a late verdict, redacted."""

    judged: Judged
    began: int
    end: int
    moved_by: int = 0
    versions: list[int] = []
    """The ids in its pipeline's ledger."""
    turns: list[bytes] = []
    """Packed, and possibly sent before."""
    is_in_an_incident: bool = False

    @property
    def pipeline(self) -> PipelineKey:
        return self.judged.pipeline

    @property
    def stretch(self) -> int:
        """It tells a session that has begun again from its earlier part, whatever its clock was put right by."""
        return self.began - self.moved_by

    @property
    def is_notable(self) -> bool:
        return self.is_in_an_incident or self.judged.origin is not None


class Pinned(Struct, tag=True):
    """Sessions that have turned out to be part of an incident."""

    pipeline: PipelineKey
    session_ids: list[str]


class Flag(Struct, frozen=True):
    """A check that a session did not pass."""

    check: Check
    outcome: Outcome
    reason: str | None


class SessionEntry(Struct, kw_only=True):
    """A session as it is listed."""

    id: str
    pipeline: PipelineKey
    began: datetime
    ended: datetime
    trace_ids: list[str]
    has_failed: bool
    text: TextState
    flags: list[Flag]
    """The failures first."""

    @classmethod
    def of(cls, sample: Sample) -> "SessionEntry":
        session = sample.session
        flags = dict.fromkeys(Flag(v.check, v.outcome, v.reason) for v in sample.verdicts if v.outcome != "pass")
        return cls(
            id=session.id,
            pipeline=session.pipeline,
            began=as_datetime(min((turn.start for turn in session.turns), default=0)),
            ended=as_datetime(max((turn.end for turn in session.turns), default=0)),
            trace_ids=list(dict.fromkeys(turn.trace_id for turn in session.turns)),
            has_failed=any(flag.outcome == "fail" for flag in flags),
            text="kept",
            flags=sorted(flags, key=lambda flag: flag.outcome != "fail"),
        )


class KeptSession(Struct):
    entry: SessionEntry
    samples: list[Sample]
    """One for each time that it began, as it is graded afresh after its end. Without its text they have no turns."""
    versions: list[int] = []


class SessionList(Struct):
    """One page of sessions, the latest first."""

    sessions: list[SessionEntry] = []
    total: int = 0


class CheckTrend(Struct):
    """A check's sessions over time. One that is only watched counts as failed, as it does for an incident."""

    check: Check
    points: list[Point]


class ArchiveStatus(Struct, kw_only=True):
    """What the archive holds for the reader's tenants."""

    sessions: int = 0
    with_text: int = 0
    oldest: datetime | None = None
    removed: int = 0
    """Sessions that made room for others before their retention was over."""
    is_behind: bool = False
    """On Kafka, this process has yet to read some."""
    trouble: str | None = None
