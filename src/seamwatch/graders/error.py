"""Error: did an agent, one of its tools or its model raise, however politely the run went on?"""

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader, NothingLearned, TurnView
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.model.verdict import Verdict


class Attempt(Struct, array_like=True, omit_defaults=True):
    """The last run of one thing by one agent in a turn."""

    agent: str
    subject: str | None
    span_id: str
    position: float
    failed: bool = False
    inherited: bool = False


def observe(view: TurnView) -> list[Attempt] | None:
    attempts, troubled = [], None
    for (agent, subject), run in view.last_attempts.items():
        # An agent fails after the call that made it fail.
        position = view.position(run.end - 1) + 0.25 if subject is None else view.position(run.start)
        attempts.append(attempt := Attempt(agent, subject, run.span_id, position))
        if run.failure:
            troubled = troubled or _troubled(view.turn)
            attempt.failed, attempt.inherited = True, run.span_id in troubled
    return attempts or None


def _troubled(turn: Turn) -> set[str]:
    """The visits in which a call or a callee raised."""
    calls: list[ModelCall | ToolCall] = [*turn.all(ModelCall), *turn.all(ToolCall)]
    return {call.visit for call in calls if call.failure} | {v.caller for v in turn.all(Visit) if v.failure}


def decide(attempts: list[Attempt], _: NothingLearned, context: DecideContext) -> list[Verdict]:
    return [
        Verdict("error", None, a.agent, a.subject, "fail", "raised", a.agent, a.span_id, a.position, a.inherited)
        if a.failed
        else Verdict("error", None, a.agent, a.subject, "pass", None, a.agent, a.span_id, a.position)
        for a in attempts
    ]


def _sample_key(attempts: list[Attempt]) -> object:
    return [(attempt.agent, attempt.subject) for attempt in attempts if attempt.failed]


GRADER = Grader("error", list[Attempt], NothingLearned, observe, decide, _sample_key)
