"""Contention: was an agent stopped by something that it shares: a quota, a context window, a deadline?

researcher's last model call raises "429 Too Many Requests"      fail: rate_limited
lead, which waited for it, then times out                        fail: cascading_timeout, inherited
"""

import re
from collections.abc import Iterable
from typing import Any, ClassVar

from seamwatch.graders import first_release
from seamwatch.grading.api import StatelessGrader
from seamwatch.grading.step_quotes import attempt
from seamwatch.grading.verdicts import Place, failed, passed
from seamwatch.grading.view import TurnView
from seamwatch.model.dimension import CONTENTION
from seamwatch.model.observation import Visit
from seamwatch.model.verdict import Verdict

_SHORTAGE = re.compile(
    r"(?P<context_overflow>context.?(?:length|window)|maximum context|prompt is too long|too many (?:input )?tokens"
    r"|input is too long|exceeds the maximum number of tokens)"
    r"|(?P<rate_limited>rate.?limit|too.?many.?requests|(?<![\w.$-])429\b|throttl|resource.?exhausted|quota|overloaded)"
    r"|(?P<timed_out>timed?.?out|deadline.?exceeded)",
    re.IGNORECASE,
)


class ContentionGrader(StatelessGrader):
    name = "contention"
    version = 2
    dimensions = (CONTENTION,)
    reasons: ClassVar = {
        "rate_limited": "its last attempt hit a rate limit or a quota",
        "context_overflow": "its input no longer fits the model's context",
        "timed_out": "its last attempt timed out",
        "cascading_timeout": "it timed out while waiting for an agent that was held up",
    }

    def grade(self, view: TurnView) -> Iterable[Verdict]:
        troubles = {id(action.call): action.trouble for action in view.activity.actions if action.trouble}
        verdicts: dict[str, Verdict] = {}
        starved = set()
        # Innermost first, so that an agent which only waited for a starved one is known as such.
        for step in sorted(view.last_attempts.values(), key=lambda step: (type(step) is Visit, step.end)):
            visit = step if isinstance(step, Visit) else view.visits[step.visit]
            known = verdicts.get(visit.agent)
            report = f"{step.failure.type} {step.failure.message}" if step.failure else troubles.get(id(step))
            check, at = CONTENTION.check(receiver=visit.agent), view.place(step)
            if report and not (known and known.reason) and (shortage := _SHORTAGE.search(report)):
                reason, inherited = str(shortage.lastgroup), step is visit and visit.span_id in starved
                reason = "cascading_timeout" if inherited and reason == "timed_out" else reason
                evidence = attempt(step, view, around=shortage[0])
                verdicts[visit.agent] = failed(check, at, reason=reason, evidence=evidence, inherited=inherited)
                starved.add(visit.caller)
            elif not known:
                verdicts[visit.agent] = passed(check, Place(visit.agent, visit.span_id, at.position))
        return verdicts.values()

    def migrate_evidence(self, version: int, stored: Any) -> list[Verdict] | None:
        return [first_release.contention(*row) for row in stored] if version == 1 else None
