"""Foreign history: did an agent pass on values from a conversation that this session never had?

lead asks quotes about JOB-2, and quotes' input opens with an exchange on JOB-1
quotes answers "JOB-2 is ready. Your other job, JOB-1, ..."                    fail: `history`, foreign_history
quotes answers "JOB-2 is ready.", so that the exchange may be an example       pass
the session asked about JOB-1 in an earlier turn                               pass
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.verdicts import Place, failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.lineage.turns import calls_by_visit, entries, user_text
from seamwatch.model.dimension import STATE
from seamwatch.model.observation import Message, ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Comparison, Verdict
from seamwatch.primitives.digest import digest
from seamwatch.text.parsed import read

_MOST_REQUESTS = 200
_MOST_VALUES = 200
_SHORTEST_VALUE = 5


class OwnRequests(Struct, array_like=True):
    """What the session's agents have been asked so far."""

    digests: dict[str, None] = {}
    has_begun: bool = False
    has_gaps: bool = False
    """Some of the session was not seen, so an exchange that is new to us may still be its own."""


class ForeignHistoryGrader(Grader[list[Verdict], OwnRequests, Nothing]):
    name = "foreign_history"
    dimensions = (STATE,)
    reasons: ClassVar = {
        "foreign_history": "it passed on a value from an earlier exchange that this session never had",
        "session_partly_seen": "it passed on a value from an earlier exchange, and not all of the session was seen",
    }
    # An agent may be meant to remember the same user's earlier sessions, and spans do not say whose those were.
    heuristic = frozenset({"foreign_history"})

    def observe(self, view: TurnView, memory: OwnRequests) -> list[Verdict] | None:
        firsts = {visit: calls[0] for visit, calls in calls_by_visit(view.turn).items()}
        _remember(view, firsts, memory)
        handoffs = (crossing.handoff for crossing in view.crossings if crossing.handoff.kind != "return")
        askers = {handoff.receiver_visit: handoff.sender for handoff in handoffs}
        return [
            _grade(view.visits[visit], asker, firsts[visit], view, memory)
            for visit, asker in askers.items()
            if visit in firsts and firsts[visit].inputs
        ] or None

    def decide(self, evidence: list[Verdict], learned: Nothing, context: DecideContext) -> Iterable[Verdict]:
        return evidence

    def sample_key(self, evidence: list[Verdict]) -> object:
        return [verdict.agent for verdict in evidence if verdict.outcome == "fail"]


def _remember(view: TurnView, firsts: dict[str, ModelCall], memory: OwnRequests) -> None:
    for visit in entries(view.turn):
        first = firsts.get(visit.span_id)
        # With no model at the door, there is no telling what history the app was given.
        if not first or first.inputs is None or first.partial:
            memory.has_gaps = True
        elif not memory.has_begun:
            memory.has_gaps |= any(message.role == "assistant" for message in first.inputs)
        memory.has_begun = True
    for first in firsts.values():
        newest = _exchanges(first.inputs or [])[-1:]
        memory.digests |= dict.fromkeys(digest(exchange[0].text) for exchange in newest)
    memory.has_gaps |= view.is_resumed or not view.turn.whole or len(memory.digests) > _MOST_REQUESTS
    if memory.has_gaps:
        memory.digests = dict.fromkeys(list(memory.digests)[-_MOST_REQUESTS:])


def _exchanges(messages: list[Message]) -> list[list[Message]]:
    """Each request with what followed it."""
    found: list[list[Message]] = []
    for message in messages:
        if message.role == "user" and not (found and found[-1][-1].role == "user"):
            found.append([])
        if found:
            found[-1].append(message)
    return found


def _grade(visit: Visit, asker: str, first: ModelCall, view: TurnView, memory: OwnRequests) -> Verdict:
    check = STATE.check(receiver=visit.agent, field="history")
    at = Place(visit.agent, first.span_id, view.position(first.start))
    exchanges = _exchanges(first.inputs or [])
    foreign = [message for each in exchanges[:-1] if digest(each[0].text) not in memory.digests for message in each]
    if not (leak := _leak(visit, first, foreign, view) if foreign else None):
        task = user_text(visit, first) or (exchanges[-1][0].text if exchanges else "")
        said = quote(visit.output or "", visit.agent, visit.span_id)
        return passed(check, at, evidence=Comparison(quote(task, asker, first.span_id), said))
    if memory.has_gaps:
        return unknown(check, at, reason="session_partly_seen", evidence=leak)
    return failed(check, at, reason="foreign_history", evidence=leak)


def _leak(visit: Visit, first: ModelCall, foreign: list[Message], view: TurnView) -> Comparison | None:
    """Where a value stood in the foreign exchange, and where the agent used it."""
    # What an example's assistant says, such as the number of a help page, is there to be said again.
    sources = [message for message in foreign if message.role != "assistant"]
    uses = [(visit.output or "", visit.span_id)]
    uses += [(call.arguments or "", call.span_id) for call in view.turn.all(ToolCall) if call.visit == visit.span_id]
    for text, span_id in uses:
        for spelling, reading in _values(text):
            source = next((message for message in sources if reading in read(message.text).mentions.readings), None)
            if source and not _is_sessions_own(reading, visit, foreign, view):
                stood = quote(source.text, source.tool or "an earlier exchange", first.span_id, around=spelling)
                return Comparison(stood, quote(text, visit.agent, span_id, around=spelling))
    return None


def _values(text: str) -> Iterator[tuple[str, str]]:
    """The ids and amounts that are too long to be there by chance, as spelled and as read."""
    mentions = read(text).mentions
    for token in mentions.tokens[:_MOST_VALUES]:
        if mentions.sort(token) in ("id", "money") and len(token.readings[0]) >= _SHORTEST_VALUE:
            yield mentions.spelling(token), token.readings[0]


def _is_sessions_own(reading: str, visit: Visit, foreign: list[Message], view: TurnView) -> bool:
    if any(fact.value.canonical == reading and fact.turn < view.lineage.turns for fact in view.lineage.facts):
        return True
    return any(reading in read(text).mentions.readings for text in _own_texts(visit, set(foreign), view) if text)


def _own_texts(visit: Visit, foreign: set[Message], view: TurnView) -> Iterator[str | None]:
    """What the turn held before the visit, and what else the visit was told or found out."""
    for step in view.turn.observations:
        if type(step) is ModelCall and step.visit == visit.span_id:
            yield step.system
            yield from (m.text for m in step.inputs or () if m.kind == "text" and m.role == "user" and m not in foreign)
        elif type(step) is ModelCall and step.start < visit.start:
            yield step.system
            yield from (message.text for message in (*(step.inputs or ()), *(step.outputs or ())))
        elif (
            type(step) is ToolCall
            and step.end <= visit.end
            and (step.visit == visit.span_id or step.end <= visit.start)
        ):
            yield step.result
