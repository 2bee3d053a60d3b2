"""Reading the evidence that version 1 of a grader left under way, where version 2 stores it as verdicts."""

from typing import Any

from msgspec import structs

from seamwatch.model.dimension import CONTENTION, ERROR, PAYLOAD, ROUTING, SCORE
from seamwatch.model.verdict import Verdict


def error(
    agent: str, subject: str | None, span_id: str, position: float, failed: bool = False, inherited: bool = False
) -> Verdict:
    verdict = Verdict(ERROR.name, None, agent, subject, "pass", None, agent, span_id, position, inherited)
    return structs.replace(verdict, outcome="fail", reason="raised") if failed else verdict


def contention(
    agent: str, span_id: str, position: float, reason: str | None = None, inherited: bool = False
) -> Verdict:
    verdict = Verdict(CONTENTION.name, None, agent, None, "pass", reason, agent, span_id, position, inherited)
    return structs.replace(verdict, outcome="fail") if reason else verdict


def routing(field: str, sender: str | None, receiver: str | None, *rest: Any) -> Verdict:
    return Verdict(ROUTING.name, sender, receiver, field, *rest)


def contract(
    sender: str, receiver: str, name: str, outcome: Any, reason: str | None, span_id: str, position: float
) -> Verdict:
    verdict = Verdict(PAYLOAD.name, sender, receiver, name, outcome, reason, sender, span_id, position)
    return structs.replace(verdict, provisional=outcome == "unknown")


def score(
    name: str, agent: str | None, span_id: str, position: float, outcome: Any, reason: str | None, value: float | None
) -> Verdict:
    verdict = Verdict(SCORE.name, None, agent, name, outcome, reason, agent or "", span_id, position, value=value)
    return structs.replace(verdict, inherited=outcome == "fail" and agent is None)
