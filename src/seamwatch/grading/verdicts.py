"""Building verdicts."""

from collections.abc import Iterable
from enum import Enum

from msgspec import Struct

from seamwatch.model.verdict import Check, Comparison, Outcome, Verdict


class Moment(float, Enum):
    """Orders the verdicts on one step, so that a session's origin is a fault and not what followed from it."""

    CHOOSING_AN_AGENT = -0.2
    CHOOSING_A_TOOL = -0.15
    DURING = 0.0
    AFTERWARDS = 0.25
    SCORED = 0.4


class Place(Struct, frozen=True, array_like=True, gc=False):
    """Who answers for a verdict, where to look, and how far into the session that is."""

    agent: str
    span_id: str
    position: float


def passed(check: Check, at: Place, *, evidence: Comparison | None = None, provisional: bool = False) -> Verdict:
    return _verdict(check, at, "pass", None, evidence, False, provisional)


def failed(
    check: Check,
    at: Place,
    *,
    reason: str,
    evidence: Comparison | None = None,
    inherited: bool = False,
    provisional: bool = False,
) -> Verdict:
    """`inherited` says that it fails only because something earlier did."""
    return _verdict(check, at, "fail", reason, evidence, inherited, provisional)


def unknown(
    check: Check, at: Place, *, reason: str, evidence: Comparison | None = None, provisional: bool = False
) -> Verdict:
    """For what could not be checked, which is never a pass."""
    return _verdict(check, at, "unknown", reason, evidence, False, provisional)


def worst_of_each(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """One verdict for each check: the first failure that is not inherited, or else the next worst."""
    worst: dict[Check, Verdict] = {}
    for verdict in verdicts:
        if (known := worst.setdefault(verdict.check, verdict)) is not verdict and _gravity(verdict) > _gravity(known):
            worst[verdict.check] = verdict
    return list(worst.values())


def _gravity(verdict: Verdict) -> tuple[int, bool]:
    return ("pass", "unknown", "fail").index(verdict.outcome), not verdict.inherited


def _verdict(
    check: Check,
    at: Place,
    outcome: Outcome,
    reason: str | None,
    evidence: Comparison | None,
    inherited: bool,
    provisional: bool,
) -> Verdict:
    return Verdict(
        dimension=check.dimension,
        sender=check.sender,
        receiver=check.receiver,
        field=check.field,
        outcome=outcome,
        reason=reason,
        agent=at.agent,
        span_id=at.span_id,
        position=at.position,
        inherited=inherited,
        provisional=provisional,
        evidence=evidence,
    )
