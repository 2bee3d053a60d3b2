"""Error: did an agent, one of its tools or its model raise, however politely the run went on?

cashier calls renew_loan, which raises TimeoutError
cashier calls renew_loan again, which works              pass: only the last attempt counts
cashier calls send_receipt, which raises SMTPError       fail: `send_receipt`, raised
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from seamwatch.graders import first_release
from seamwatch.grading.api import StatelessGrader
from seamwatch.grading.step_quotes import attempt
from seamwatch.grading.verdicts import Moment, failed, passed
from seamwatch.grading.view import TurnView
from seamwatch.model.dimension import ERROR
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.model.verdict import Verdict


class ErrorGrader(StatelessGrader):
    name = "error"
    version = 2
    dimensions = (ERROR,)
    reasons: ClassVar = {"raised": "its last attempt raised an error"}

    def grade(self, view: TurnView) -> Iterator[Verdict]:
        troubled = None
        for (agent, subject), step in view.last_attempts.items():
            check = ERROR.check(receiver=agent, field=subject)
            # An agent fails after the call that made it fail.
            at = view.place(step, Moment.DURING if subject else Moment.AFTERWARDS)
            if step.failure:
                troubled = troubled or _troubled(view.turn)
                yield failed(
                    check, at, reason="raised", evidence=attempt(step, view), inherited=step.span_id in troubled
                )
            else:
                yield passed(check, at, evidence=attempt(step, view))

    def migrate_evidence(self, version: int, stored: Any) -> list[Verdict] | None:
        return [first_release.error(*row) for row in stored] if version == 1 else None


def _troubled(turn: Turn) -> set[str]:
    """The visits in which a call or a callee raised."""
    calls: list[ModelCall | ToolCall] = [*turn.all(ModelCall), *turn.all(ToolCall)]
    return {call.visit for call in calls if call.failure} | {v.caller for v in turn.all(Visit) if v.failure}
