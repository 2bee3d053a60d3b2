"""Routing: did work go to the right agent, and did each agent call only its own tools, in the way that they take?"""

from collections.abc import Iterator
from operator import attrgetter

from msgspec import Struct

from seamwatch.config.patterns import is_among
from seamwatch.config.schemas import first_breach
from seamwatch.grading.api import DecideContext, Grader, NothingLearned, TurnView
from seamwatch.lineage.follow import Crossing
from seamwatch.model.observation import Message, ModelCall, ToolDefinition, Visit
from seamwatch.model.session import Turn
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.primitives.lazy import lazy
from seamwatch.text.structures import parse_structure
from seamwatch.text.words import squash

ROUTE, TOOLS = "route", "tool_calls"


class Choice(Struct, array_like=True):
    field: str
    sender: str | None
    receiver: str | None
    outcome: Outcome
    reason: str | None
    agent: str
    span_id: str
    position: float


def observe(view: TurnView) -> list[Choice] | None:
    choices: dict[tuple[str, str | None, str | None], Choice] = {}
    for choice in (*_routes(view), *_tool_calls(view)):
        key = (choice.field, choice.sender, choice.receiver)
        if key not in choices or (choice.outcome == "fail" != choices[key].outcome):
            choices[key] = choice
    return list(choices.values()) or None


def _routes(view: TurnView) -> Iterator[Choice]:
    """The check is the sender's: a wrong receiver is a new edge, with no past to be compared with."""
    request = None
    if view.declared.contracts:
        request = view.activity.request or view.recall("routing", str)
        view.keep("routing", request)
    elif not any(map(attrgetter("expected_route"), view.visits.values())):
        return
    onward: dict[str, list[Crossing]] = {}
    for crossing in view.crossings:
        if crossing.handoff.kind != "return":
            onward.setdefault(crossing.handoff.sender_visit, []).append(crossing)
    for span_id, crossings in onward.items():
        sender, visit = crossings[0].handoff.sender, view.visits.get(span_id)
        allowed = view.declared.receivers(sender, request or None, view.lineage.facts)
        expected = squash(visit.expected_route) if visit else ""
        wrong = [c for c in crossings if allowed is not None and not is_among(c.handoff.receiver, allowed)]
        reason = "undeclared_route" if wrong else None
        if expected and not wrong and all(squash(c.handoff.receiver) != expected for c in crossings):
            reason = "unexpected_route"
        if expected or allowed is not None:
            # Before the payload: nothing that is sent to the wrong agent can be right.
            where = (sender, span_id, (wrong or crossings)[0].position - 0.2)
            yield Choice(ROUTE, sender, None, "fail" if reason else "pass", reason, *where)


def _tool_calls(view: TurnView) -> Iterator[Choice]:
    roster = _Roster(view.turn)
    for call in view.turn.all(ModelCall):
        if not (call.tools and call.outputs and (visit := view.visits.get(call.visit))):
            continue
        briefing = view.activity.briefings.get(visit.span_id)
        is_asking, reason = False, None
        for message in call.outputs:
            if message.kind == "call" and message.tool:
                is_asking, reason = True, reason or _misuse(message, call.tools, briefing, roster)
        if is_asking:
            outcome: Outcome = "fail" if reason else "pass"
            if reason and call.partial:
                outcome, reason = "unknown", "input_incomplete"
            sender, position = briefing.handoff.sender if briefing else None, view.position(call.start) - 0.15
            yield Choice(TOOLS, sender, visit.agent, outcome, reason, visit.agent, call.span_id, position)


class _Roster:
    """Who ran in a turn, and with which tools. It is needed only for a call of a tool that was not offered."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn

    @lazy
    def agents(self) -> set[str]:
        return {squash(visit.agent) for visit in self.turn.all(Visit)}

    @lazy
    def offers(self) -> set[tuple[str, str]]:
        return {(call.visit, tool.name) for call in self.turn.all(ModelCall) for tool in call.tools or ()}


def _misuse(request: Message, offered: list[ToolDefinition], briefing: Crossing | None, roster: _Roster) -> str | None:
    for tool in offered:
        if tool.name == request.tool:
            arguments = parse_structure(request.text or "{}") if tool.parameters else None
            return "bad_arguments" if arguments is not None and first_breach(tool.parameters, arguments) else None
    # Some frameworks leave the agents that one may call out of its list.
    if squash(request.tool) in roster.agents:
        return None
    is_senders = briefing and (briefing.handoff.sender_visit, request.tool) in roster.offers
    return "senders_tool" if is_senders else "unlisted_tool"


def decide(choices: list[Choice], _: NothingLearned, context: DecideContext) -> Iterator[Verdict]:
    for c in choices:
        yield Verdict("routing", c.sender, c.receiver, c.field, c.outcome, c.reason, c.agent, c.span_id, c.position)


def _sample_key(choices: list[Choice]) -> object:
    return [(choice.agent, choice.reason) for choice in choices if choice.reason]


GRADER = Grader("routing", list[Choice], NothingLearned, observe, decide, _sample_key)
