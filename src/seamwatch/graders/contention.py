"""Contention: was an agent stopped by something that it shares: a quota, a context window, a deadline?"""

import re
from collections.abc import Iterator

from msgspec import Struct

from seamwatch.graders.base import Bench, Grader, NothingLearned, Scene
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Verdict

_SHORTAGE = re.compile(
    r"(?P<context_overflow>context.?(?:length|window)|maximum context|prompt is too long|too many (?:input )?tokens"
    r"|input is too long|exceeds the maximum number of tokens)"
    r"|(?P<rate_limited>rate.?limit|too.?many.?requests|(?<![\w.$-])429\b|throttl|resource.?exhausted|quota|overloaded)"
    r"|(?P<timed_out>timed?.?out|deadline.?exceeded)",
    re.IGNORECASE,
)


class Strain(Struct, array_like=True):
    agent: str
    span_id: str
    position: float
    reason: str | None = None
    inherited: bool = False


def observe(scene: Scene) -> list[Strain] | None:
    """As with errors, only the last attempt at a thing counts."""
    troubles = {id(action.call): action.trouble for action in scene.account.actions if action.trouble}
    last: dict[tuple[str, str], tuple[Visit | ModelCall | ToolCall, Visit]] = {}
    for step in scene.turn.observations:
        if isinstance(step, ModelCall) and (visit := scene.visits.get(step.visit)):
            last[visit.agent, ""] = step, visit
        elif isinstance(step, ToolCall) and not step.control and (visit := scene.visits.get(step.visit)):
            last[visit.agent, step.tool] = step, visit
    last |= {(visit.agent, "\0"): (visit, visit) for visit in scene.turn.all(Visit)}
    strains: dict[str, Strain] = {}
    starved: dict[str, str] = {}
    # Innermost first, so that an agent which only waited for a starved one is known as such.
    for step, visit in sorted(last.values(), key=lambda pair: (isinstance(pair[0], Visit), pair[0].end)):
        reported = troubles.get(id(step), "")
        match = _SHORTAGE.search(f"{step.failure.type} {step.failure.message}" if step.failure else reported)
        position = scene.position(step.end - 1 if step is visit else step.start)
        if match and not (visit.agent in strains and strains[visit.agent].reason):
            reason, inherited = str(match.lastgroup), step is visit and visit.span_id in starved
            is_cascade = inherited and reason == "timed_out"
            reason = "cascading_timeout" if is_cascade else reason
            strains[visit.agent] = Strain(visit.agent, step.span_id, position, reason, inherited)
            starved[visit.caller] = reason
        strains.setdefault(visit.agent, Strain(visit.agent, visit.span_id, position))
    return list(strains.values()) or None


def decide(strains: list[Strain], _: NothingLearned, bench: Bench) -> Iterator[Verdict]:
    for strain in strains:
        where = (strain.agent, strain.span_id, strain.position, strain.inherited)
        yield Verdict(
            "contention", None, strain.agent, None, "fail" if strain.reason else "pass", strain.reason, *where
        )


def _gist(strains: list[Strain]) -> object:
    return [(strain.agent, strain.reason) for strain in strains if strain.reason]


GRADER = Grader("contention", list[Strain], NothingLearned, observe, decide, _gist)
