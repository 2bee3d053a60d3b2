"""The status of a declared assertion, its violations, and the notices that it sends."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Severity = Literal["info", "warning", "critical"]
Action = Literal["incident", "block", "review", "quarantine"]


class Violation(Struct, frozen=True, kw_only=True):
    """The first step of a session that broke an assertion."""

    session_id: str
    trace_id: str
    span_id: str
    agent: str
    tool: str
    reason: str
    at: datetime


class Notice(Struct, frozen=True):
    """A request to review a session, or to quarantine or release a tool. seamwatch never acts on it itself."""

    action: Literal["review", "quarantine", "release"]
    assertion: str
    subject: str
    """The session to review, or the tool to quarantine or release."""


class AssertionStatus(Struct, kw_only=True):
    """One assertion's settings and results in one pipeline, as reported."""

    id: str
    description: str
    severity: Severity
    owner: str
    target: float
    action: list[Action]
    passed: int
    failed: int
    """The number of sessions that violated it."""
    unknown: int
    breached: bool
    """Whether it is being violated more often than its target allows."""
    blocks_gate: bool
    time_to_detection: float | None
    """For the latest breach, seconds from its first violating span to the end of the turn that proved it."""
    stale: list[str]
    """The tools and agents that it names and that are no longer seen."""
    violations: list[Violation]
    """The latest violations only."""
    quarantined: list[str]
