"""The parts of an agent that can change, and their versions."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

ChangeKind = Literal["prompt", "model", "tool", "parameters", "deploy"]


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


class Change(Struct, kw_only=True):
    kind: ChangeKind
    agent: str
    subject: str | None
    first_seen: datetime
    summary: str
    diff: str
    """The changed passages, with `[-removed-]` and `{+added+}` words."""
