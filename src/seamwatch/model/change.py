"""The parts of an agent that can change, and their versions."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from seamwatch.model.session import PipelineKey

ChangeKind = Literal["prompt", "model", "tool", "parameters", "deploy"]

RESULT, VALUES = "result", "values"
"""The aspects of a tool that its answers show, rather than its deployment."""


class Part(Struct, frozen=True, array_like=True):
    kind: ChangeKind
    agent: str
    aspect: str
    """What of it is watched, in words that fit "the agent's ... changed"."""
    subject: str | None = None


class Fingerprint(Struct, frozen=True, array_like=True):
    """One part as one session met it."""

    part: Part
    digest: str
    text: str | None
    """None when a long text has been sent lately."""


class Reading(Struct, frozen=True, array_like=True):
    """One field of a tool's result: a number's power of ten, or a digest of a word."""

    agent: str
    tool: str
    path: str
    value: float | str


class Posted(Struct, kw_only=True, tag=True):
    """A change that somebody announced, since the spans would not show it."""

    pipeline: PipelineKey
    kind: ChangeKind
    agent: str | None
    subject: str | None
    summary: str
    time: int


class Change(Struct, kw_only=True):
    """An entry of the ledger."""

    kind: ChangeKind | Literal["grading"]
    """`grading` is a change to seamwatch itself. Its `subject` is the one grader that changed, if only one did."""
    agent: str | None
    subject: str | None
    first_seen: datetime
    summary: str
    diff: str
    """The changed passages, with `[-removed-]` and `{+added+}` words."""
    new_baselines: list[str] = []
    """For a change to seamwatch, each rise that it explained, and that therefore paged nobody."""
