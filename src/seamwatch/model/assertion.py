"""How a declared assertion stands, and what it asks others to do."""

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
    """An event for whoever acts on the fleet, which seamwatch never does."""

    action: Literal["review", "quarantine", "release"]
    assertion: str
    subject: str
    """The session to review, or the tool to quarantine or release."""


class AssertionStatus(Struct, kw_only=True):
    id: str
    description: str
    severity: Severity
    owner: str
    target: float
    action: list[Action]
    passed: int
    failed: int
    """The affected runs."""
    unknown: int
    breached: bool
    """It is being violated more than it tolerates."""
    blocks_gate: bool
    time_to_detection: float | None
    """For the latest breach, seconds from its first violating span to the end of the turn that proved it."""
    stale: list[str]
    """The tools and agents that it names and that are no longer seen."""
    violations: list[Violation]
    """The latest."""
    quarantined: list[str]
