"""What goes into a stage and what comes out."""

from typing import Literal, NamedTuple

from msgspec import Struct

from seamwatch.model.change import Posted
from seamwatch.model.export import Export
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Incident
from seamwatch.model.judge import Answer, Question
from seamwatch.model.kept import Kept, Pinned
from seamwatch.model.review import Review
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.model.span import Telemetry
from seamwatch.model.status import StageName
from seamwatch.model.verdict import Judged

FORMAT = 2
"""The version of every stored record and snapshot. An earlier one is read too, and a later one is refused."""


class Tick(Struct, tag=True):
    """Time has passed. Forwarded, it promises that nothing earlier will come from that partition."""


class Configure(Struct, tag=True):
    """New rules, as JSON. If two arrive out of order during a rollout, the one issued later wins."""

    issued: float
    rules: str
    is_judged_by_file: bool = False
    """The judge is on with no endpoint, and its answers must not change which questions are asked."""


PAUSED = 2**63 - 1
"""As the start of a `Hold`: its session stays open, and no other turn waits for it."""


class Hold(Struct, tag=True):
    """Tells the sessions stage that a session has a turn still open. With `start` None, that it no longer has."""

    tenant: str
    session_id: str
    trace_id: str
    start: int | None


class Overload(Struct, tag=True):
    """A tick while the backlog threatens refusals. For a moment, the busiest pipeline's new sessions are sampled."""


class LeftOut(Struct, tag=True):
    """Tells the trends stage that sampling has left one session ungraded."""

    pipeline: PipelineKey


class SetAside(Struct, tag=True):
    """Names input that a stage could not handle, and why. A runtime sends one in place of an unreadable record."""

    stage: StageName
    key: str
    reason: str


class Decoded(Struct):
    """The already decoded counterpart of `Export`, for spans from files. It is never stored."""

    tenant: str
    items: list[Telemetry]
    size: int
    unfinished: set[str] = set()
    """The traces among them of which the files have more."""


Message = (
    Export
    | Tick
    | Configure
    | Hold
    | Turn
    | Grading
    | Posted
    | Review
    | Question
    | Answer
    | Judged
    | Incident
    | Kept
    | Pinned
    | SetAside
    | Overload
    | LeftOut
)


class Record(Struct, array_like=True):
    """A message in a log, with its time, source and sequence number."""

    time: float
    """Log time in Unix seconds: when the input behind this record reached the first log."""
    message: Message
    source: int = 0
    """The partition of the stage that emitted it."""
    sequence: int = 0
    """Counts from 1, for each source and destination. A replay repeats the same records under the same numbers."""


Outlet = Literal["sessions", "trends", "verdicts", "incidents", "questions", "archive", "set_aside"]


class Output(NamedTuple):
    """A record that a stage emits, and where it is to go."""

    outlet: Outlet
    partition: int
    record: Record


class Layout(NamedTuple):
    """How many partitions each stage has. They are fixed for the life of the logs."""

    turns: int = 1
    sessions: int = 1
    trends: int = 1


UNPARTITIONED = Layout()


class Snapshot(NamedTuple):
    """What a runtime must save to restore a stage."""

    parts: dict[str, bytes | None]
    """The parts of the state that changed since the last snapshot, with None for those that are gone.

    Apply every snapshot, in order. Parts whose name starts with `PUBLIC` also go to `PublishedState`.
    """
    needs: list[int]
    """The offsets of the input records that a restore must be given again."""


PUBLIC = "public/"
STATUS = PUBLIC + "status"
PIPELINE_STATUS = PUBLIC + "pipeline/"
SAMPLE = PUBLIC + "sample/"
QUESTION = PUBLIC + "question/"
