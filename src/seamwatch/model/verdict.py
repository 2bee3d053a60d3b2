"""What the graders conclude."""

from typing import Literal

from msgspec import Struct

from seamwatch.model.assertion import Notice
from seamwatch.model.observation import HandoffKind
from seamwatch.model.session import PipelineKey, Session

Outcome = Literal["pass", "fail", "unknown"]

LEARNING = "learning"
"""The reason for an `unknown` that more sessions will settle, and which is therefore no gap in coverage."""

LEFT_OUT = "left_out"
"""The reason for an `unknown` on a field that did not arrive and may not have been needed. Its rate is watched."""

DOUBTFUL = "doubtful"
"""The reason for an `unknown` on something that is unusual, but not so rare here as to fail. Its rate is watched."""

PASSED_ON = "passed_on"
"""The reason for an `unknown` on a handoff whose receiver handed the work on again. Its rate is watched."""

WATCHED = (LEFT_OUT, DOUBTFUL, PASSED_ON)

ABSENCES = ("missing", "not_passed_on", "statement_dropped", LEFT_OUT)
"""The reasons that say only that something did not arrive."""

STANDING = "standing"
"""The reason for an `unknown` that a standing finding speaks for. It is no gap in coverage."""

NOTHING_FOLLOWED = "nothing_followed"
"""The reason for an `unknown` on a handoff that could be read, and has no value that is followed."""

OTHER = "(other)"
"""Stands for the names past a limit."""


class Check(Struct, frozen=True):
    """One question that is asked of session after session."""

    dimension: str
    sender: str | None
    receiver: str | None
    field: str | None

    @property
    def agent(self) -> str | None:
        """Whose work it is about."""
        return self.sender or self.receiver


class Quote(Struct, frozen=True):
    """A few words of a session as they were spelled, with secrets masked."""

    text: str
    """Empty if the point is that there was nothing."""
    source: str
    """Who wrote it: `user`, an agent or a tool."""
    span_id: str


class Comparison(Struct, frozen=True):
    """The two things that a verdict rests on."""

    expected: Quote
    """The value, sentence or result that should have been kept to."""
    found: Quote
    """What arrived, was said or was done."""


class Verdict(Struct, frozen=True, omit_defaults=True):
    """The outcome of one check in one turn."""

    dimension: str
    sender: str | None
    receiver: str | None
    field: str | None
    outcome: Outcome
    reason: str | None
    agent: str
    """The agent that is held responsible."""
    span_id: str
    """The span that best shows the outcome."""
    position: float
    """How far into the session: the number of handoffs before it, plus a half for what happens within an agent."""
    inherited: bool = False
    """It fails only because something earlier did."""
    provisional: bool = False
    """The check is not yet asked of every session alike, so this verdict is left out of its failure rate."""
    value: float | None = None
    """A numeric score. With the outcome `unknown`, it is watched for a drop from its usual level."""
    lower_is_better: bool = False
    grader: str = ""
    evidence: Comparison | None = None

    @property
    def check(self) -> Check:
        return Check(self.dimension, self.sender, self.receiver, self.field)

    @property
    def merit(self) -> float | None:
        """`value`, negated if need be so that higher is better."""
        return -self.value if self.lower_is_better and self.value else self.value


class Hop(Struct, frozen=True):
    """A handoff, reduced to its kind and its two agents."""

    kind: HandoffKind
    sender: str
    receiver: str


class Origin(Struct, frozen=True):
    """The agent and span at which a session first failed."""

    agent: str
    span_id: str


class Fault(Struct, kw_only=True):
    """How a failed session's first fault played out."""

    dimension: str
    reached: list[str]
    """The later agents that the bad value or the failure reached. Their number is the cascade radius."""
    recovered: bool
    seconds_to_notice: float | None
    """Until an error or a failing outside score. None when the fleet itself never showed a sign."""


class Judged(Struct, kw_only=True, tag=True):
    """The verdicts on one turn, or on a session's end."""

    pipeline: PipelineKey
    session_id: str
    trace_id: str
    handoffs: list[Hop]
    verdicts: list[Verdict]
    origin: Origin | None
    fault: Fault | None = None
    """Like `origin`, it covers the whole session so far."""
    opens: bool
    final: bool
    notices: list[Notice] = []


class Sample(Struct):
    """A whole redacted session, kept as an example."""

    session: Session
    verdicts: list[Verdict]
