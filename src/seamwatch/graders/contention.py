"""Contention: was an agent stopped by something that it shares: a quota, a context window, a deadline?"""

import re

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader, NothingLearned, TurnView
from seamwatch.model.observation import Visit
from seamwatch.model.verdict import Verdict

_SHORTAGE = re.compile(
    r"(?P<context_overflow>context.?(?:length|window)|maximum context|prompt is too long|too many (?:input )?tokens"
    r"|input is too long|exceeds the maximum number of tokens)"
    r"|(?P<rate_limited>rate.?limit|too.?many.?requests|(?<![\w.$-])429\b|throttl|resource.?exhausted|quota|overloaded)"
    r"|(?P<timed_out>timed?.?out|deadline.?exceeded)",
    re.IGNORECASE,
)


class Strain(Struct, array_like=True, omit_defaults=True):
    agent: str
    span_id: str
    position: float
    reason: str | None = None
    inherited: bool = False


def observe(view: TurnView) -> list[Strain] | None:
    troubles = {id(action.call): action.trouble for action in view.activity.actions if action.trouble}
    strains: dict[str, Strain] = {}
    starved = set()
    # Innermost first, so that an agent which only waited for a starved one is known as such.
    for step in sorted(view.last_attempts.values(), key=lambda step: (type(step) is Visit, step.end)):
        visit = step if isinstance(step, Visit) else view.visits[step.visit]
        known = strains.get(visit.agent)
        report = f"{step.failure.type} {step.failure.message}" if step.failure else troubles.get(id(step))
        shortage = report and not (known and known.reason) and _SHORTAGE.search(report)
        if known and not shortage:
            continue
        strain = Strain(visit.agent, visit.span_id, view.position(step.end - 1 if step is visit else step.start))
        strains[visit.agent] = strain
        if shortage:
            strain.span_id, strain.inherited = step.span_id, step is visit and visit.span_id in starved
            is_cascade = strain.inherited and shortage.lastgroup == "timed_out"
            strain.reason = "cascading_timeout" if is_cascade else shortage.lastgroup
            starved.add(visit.caller)
    return list(strains.values()) or None


def decide(strains: list[Strain], _: NothingLearned, context: DecideContext) -> list[Verdict]:
    return [
        Verdict("contention", None, s.agent, None, "fail", s.reason, s.agent, s.span_id, s.position, s.inherited)
        if s.reason
        else Verdict("contention", None, s.agent, None, "pass", None, s.agent, s.span_id, s.position)
        for s in strains
    ]


def _sample_key(strains: list[Strain]) -> object:
    return [(strain.agent, strain.reason) for strain in strains if strain.reason]


GRADER = Grader("contention", list[Strain], NothingLearned, observe, decide, _sample_key)
