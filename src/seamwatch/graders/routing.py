"""Routing: did work go to the agent that was declared, and did each agent call only its own tools, as they are defined?

the contract lets triage hand to billing or support; it hands to sales      fail: `route`, undeclared_route
billing's model calls find_member, which only triage was offered            fail: `tool_calls`, senders_tool
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, ClassVar

from msgspec import Struct

from seamwatch.config.patterns import is_among
from seamwatch.config.schemas import first_breach
from seamwatch.contracts.declared import CONFIG
from seamwatch.graders import first_release
from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.step_quotes import quote_call
from seamwatch.grading.verdicts import Moment, failed, passed, unknown
from seamwatch.grading.view import TurnView
from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import ROUTING
from seamwatch.model.observation import Message, ModelCall, ToolDefinition, Visit
from seamwatch.model.session import Turn
from seamwatch.model.verdict import Check, Comparison, Verdict
from seamwatch.primitives.lazy import lazy
from seamwatch.text.structures import parse_structure
from seamwatch.text.words import squash

ROUTE, TOOLS = "route", "tool_calls"


class LastRequest(Struct):
    """A route's condition reads the user's request, which may have come in an earlier turn."""

    text: str = ""


class RoutingGrader(Grader[list[Verdict], LastRequest, Nothing]):
    name = "routing"
    version = 2
    dimensions = (ROUTING,)
    reasons: ClassVar = {
        "undeclared_route": "the contract does not let this request go to that agent",
        "unexpected_route": "the work did not go to the agent that the span names as expected",
        "senders_tool": "it called a tool that only the agent before it has",
        "unlisted_tool": "it called a tool that it was not offered",
        "bad_arguments": "a call's arguments break the tool's schema",
    }

    def observe(self, view: TurnView, memory: LastRequest) -> list[Verdict] | None:
        worst: dict[Check, Verdict] = {}
        for verdict in (*_routes(view, memory), *_tool_calls(view)):
            if verdict.check not in worst or (verdict.outcome == "fail" != worst[verdict.check].outcome):
                worst[verdict.check] = verdict
        return list(worst.values()) or None

    def decide(self, evidence: list[Verdict], learned: Nothing, context: DecideContext) -> list[Verdict]:
        return evidence

    def sample_key(self, evidence: list[Verdict]) -> object:
        return [(verdict.agent, verdict.reason) for verdict in evidence if verdict.reason]

    def migrate_evidence(self, version: int, stored: Any) -> list[Verdict] | None:
        return [first_release.routing(*row) for row in stored] if version == 1 else None


def _routes(view: TurnView, request: LastRequest) -> Iterator[Verdict]:
    """The check is the sender's: a wrong receiver is a new edge, with no past to be compared with."""
    if view.declared.contracts:
        request.text = view.activity.request or request.text
    elif not any(map(attrgetter("expected_route"), view.visits.values())):
        return
    onward: dict[str, list[Crossing]] = {}
    for crossing in view.crossings:
        if crossing.handoff.kind != "return":
            onward.setdefault(crossing.handoff.sender_visit, []).append(crossing)
    for span_id, crossings in onward.items():
        sender, visit = crossings[0].handoff.sender, view.visits.get(span_id)
        allowed = view.declared.receivers(sender, request.text or None, view.lineage.facts)
        expected = squash(visit.expected_route) if visit else ""
        wrong = [c for c in crossings if allowed is not None and not is_among(c.handoff.receiver, allowed)]
        reason = "undeclared_route" if wrong else None
        if expected and not wrong and all(squash(c.handoff.receiver) != expected for c in crossings):
            reason = "unexpected_route"
        if expected or allowed is not None:
            # Before the payload: nothing that is sent to the wrong agent can be right.
            check = ROUTING.check(sender=sender, field=ROUTE)
            at = view.place_of((wrong or crossings)[0], Moment.CHOOSING_AN_AGENT)
            if visit and expected and not wrong:
                wanted = quote(visit.expected_route, sender, span_id)
            else:
                wanted = quote(" or ".join(allowed or ()), CONFIG, "")
            taken = ", ".join(dict.fromkeys(crossing.handoff.receiver for crossing in wrong or crossings))
            evidence = Comparison(wanted, quote(taken, sender, span_id))
            if reason:
                yield failed(check, at, reason=reason, evidence=evidence)
            else:
                yield passed(check, at, evidence=evidence)


def _tool_calls(view: TurnView) -> Iterator[Verdict]:
    offers, decided = _Offers(view.turn), set()
    for call in view.turn.all(ModelCall):
        if not (call.tools and call.outputs and (visit := view.visits.get(call.visit))):
            continue
        if not (requests := [message for message in call.outputs if message.kind == "call" and message.tool]):
            continue
        briefing = view.activity.briefings.get(visit.span_id)
        reasons = ((request, _misuse(request, call.tools, briefing, offers)) for request in requests)
        request, reason = next((pair for pair in reasons if pair[1]), (requests[0], None))
        sender = briefing.handoff.sender if briefing else None
        check = ROUTING.check(sender=sender, receiver=visit.agent, field=TOOLS)
        if not reason and check in decided:
            continue
        decided.add(check)
        at, evidence = view.place(call, Moment.CHOOSING_A_TOOL), _offer_and_request(call, request, reason, visit.agent)
        if not reason:
            yield passed(check, at, evidence=evidence)
        elif call.partial:
            yield unknown(check, at, reason="input_incomplete", evidence=evidence)
        else:
            yield failed(check, at, reason=reason, evidence=evidence)


def _offer_and_request(call: ModelCall, request: Message, reason: str | None, agent: str) -> Comparison:
    """The tools that the model was offered, or the schema that it broke; and the call that it asked for."""
    tools, argument = call.tools or [], ""
    if reason == "bad_arguments":
        schema = next(tool.parameters for tool in tools if tool.name == request.tool)
        breach = first_breach(schema, parse_structure(request.text or "{}"))
        argument = f'"{breach.path.rpartition(".")[2]}"' if breach else ""
        offer = quote(schema, request.tool, call.span_id, around=argument)
    else:
        offer = quote(", ".join(tool.name for tool in tools), agent, call.span_id, around=request.tool)
    return Comparison(offer, quote_call(request.tool, request.text, agent, call.span_id, around=argument))


class _Offers:
    """Who ran in a turn, and with which tools. It is needed only for a call of a tool that was not offered."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn

    @lazy
    def agents(self) -> set[str]:
        return {squash(visit.agent) for visit in self.turn.all(Visit)}

    @lazy
    def tools(self) -> set[tuple[str, str]]:
        return {(call.visit, tool.name) for call in self.turn.all(ModelCall) for tool in call.tools or ()}


def _misuse(request: Message, offered: list[ToolDefinition], briefing: Crossing | None, offers: _Offers) -> str | None:
    for tool in offered:
        if tool.name == request.tool:
            arguments = parse_structure(request.text or "{}") if tool.parameters else None
            return "bad_arguments" if arguments is not None and first_breach(tool.parameters, arguments) else None
    # Some frameworks leave the agents that one may call out of its list.
    if squash(request.tool) in offers.agents:
        return None
    is_senders = briefing and (briefing.handoff.sender_visit, request.tool) in offers.tools
    return "senders_tool" if is_senders else "unlisted_tool"
