"""Requested handoffs: did the agent that another asked for ever run?

triage calls transfer_to_billing, and billing runs in the next trace       pass
triage calls transfer_to_billing, and the session ends                     fail: `requested_handoff`, handoff_not_made
triage calls transfer_to_human                                             not checked: a person leaves no spans
"""

from collections.abc import Iterable
from typing import ClassVar

from msgspec import Struct

from seamwatch.dialects.passes import transfers
from seamwatch.dialects.values import slug
from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.verdicts import Moment, Place, failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.lineage.tool_failures import trouble
from seamwatch.model.dimension import TERMINATION
from seamwatch.model.limits import LONG_SESSION
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Check, Comparison, Quote, Verdict
from seamwatch.text.english import speaks_of_a_person
from seamwatch.text.words import phrase

_MOST_WAITING = 32
_NO_AGENT = frozenset({"user", "end", "finish"})


class HandoffRequest(Struct, array_like=True):
    """A handoff that was asked for and has not been made yet."""

    target: str
    at: Place
    asked: Quote
    start: int
    end: int
    is_whole: bool
    """No span of the session is known to be missing since."""
    stand_in: str = ""
    """An agent of another name that took over, and that may be the one meant."""

    @property
    def check(self) -> Check:
        return TERMINATION.check(receiver=self.at.agent, field="requested_handoff")


class WaitingHandoffs(Struct, array_like=True):
    requests: list[HandoffRequest] = []


class RequestedHandoffsGrader(Grader[list[Verdict], WaitingHandoffs, Nothing]):
    name = "requested_handoffs"
    dimensions = (TERMINATION,)
    reasons: ClassVar = {
        "handoff_not_made": "it asked for another agent to take over, and that agent never ran",
        "other_agent_ran": "an agent took over under another name than the one that was asked for",
    }
    # The target may be a service that sends no spans.
    heuristic = frozenset({"handoff_not_made"})

    def observe(self, view: TurnView, memory: WaitingHandoffs) -> list[Verdict] | None:
        visits = view.turn.all(Visit)
        is_paused = any(visit.paused for visit in visits)
        asked = [request for visit in visits if visit.hands_to for request in _requests(visit, view)]
        verdicts, waiting = [], []
        for request in memory.requests + asked:
            if taker := next((visit for visit in view.visits.values() if _takes_up(visit, request)), None):
                evidence = Comparison(request.asked, quote(taker.agent, taker.agent, taker.span_id))
                verdicts.append(passed(request.check, request.at, evidence=evidence))
            elif not is_paused:
                request.is_whole &= view.turn.whole
                request.stand_in = request.stand_in or _stand_in(request, view)
                waiting.append(request)
        view.activity.note_limit(LONG_SESSION, len(waiting) > _MOST_WAITING)
        memory.requests = waiting[-_MOST_WAITING:]
        return verdicts or None

    def conclude(self, view: TurnView, memory: WaitingHandoffs) -> list[Verdict] | None:
        return [*map(_unmet, memory.requests)] or None

    def decide(self, evidence: list[Verdict], learned: Nothing, context: DecideContext) -> Iterable[Verdict]:
        return evidence

    def sample_key(self, evidence: list[Verdict]) -> object:
        return [verdict.agent for verdict in evidence if verdict.outcome == "fail"]

    def needs_sample(self, evidence: list[Verdict]) -> bool:
        return any(verdict.outcome == "fail" for verdict in evidence)


def _requests(visit: Visit, view: TurnView) -> Iterable[HandoffRequest]:
    calls = {
        slug(transfers.target(call.tool, call.arguments) or ""): call
        for call in view.turn.all(ToolCall)
        if call.visit == visit.span_id and call.control
    }
    for target in () if visit.failure else visit.hands_to:
        call = calls.get(slug(target))
        is_no_agent = speaks_of_a_person(phrase(target)) or not _NO_AGENT.isdisjoint(phrase(target).split())
        if is_no_agent or slug(target) == slug(visit.agent):
            continue
        if call and _was_withdrawn(call, view):
            continue
        said = f"{call.tool}({call.arguments or ''})" if call else f"→ {target}"
        asked = quote(said, visit.agent, (call or visit).span_id)
        yield HandoffRequest(target, view.place(visit, Moment.AFTERWARDS), asked, visit.start, visit.end, True)


def _was_withdrawn(call: ToolCall, view: TurnView) -> bool:
    """The transfer was refused, and the agent went on in that knowledge."""
    models = view.turn.all(ModelCall)
    return trouble(call) is not None and any(m.visit == call.visit and m.start > call.start for m in models)


def _takes_up(visit: Visit, request: HandoffRequest) -> bool:
    """It ran afterwards, or was waiting for the asker all along."""
    is_later = visit.start > request.start or visit.end >= request.end
    return is_later and visit.span_id != request.at.span_id and _is_named(visit.agent, request.target)


def _is_named(agent: str, target: str) -> bool:
    """`transfer_to_billing` names `Billing Agent`."""
    shorter, longer = sorted((f"_{slug(phrase(agent))}_", f"_{slug(phrase(target))}_"), key=len)
    return shorter in longer or slug(agent) == slug(target)


def _stand_in(request: HandoffRequest, view: TurnView) -> str:
    asker = view.visits.get(request.at.span_id)
    handoffs = (crossing.handoff for crossing in view.crossings)
    takers = (h.receiver for h in handoffs if h.sender_visit == request.at.span_id and h.start >= request.start)
    named = asker.hands_to if asker else []
    return next((agent for agent in takers if not any(_is_named(agent, target) for target in named)), "")


def _unmet(request: HandoffRequest) -> Verdict:
    at = request.at
    evidence = Comparison(request.asked, quote(request.stand_in, request.stand_in or request.target, at.span_id))
    if request.stand_in:
        return unknown(request.check, at, reason="other_agent_ran", evidence=evidence)
    if not request.is_whole:
        return unknown(request.check, at, reason="spans_missing", evidence=evidence)
    return failed(request.check, at, reason="handoff_not_made", evidence=evidence)
