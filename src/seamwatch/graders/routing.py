"""Routing: did work go to the right agent, and did each agent call only its own tools, in the way that they take?"""

from collections.abc import Iterator
from operator import attrgetter

from msgspec import Struct

from seamwatch.config.patterns import is_among
from seamwatch.config.schemas import first_breach
from seamwatch.grading.api import Bench, Grader, NothingLearned, Scene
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


def observe(scene: Scene) -> list[Choice] | None:
    choices: dict[tuple[str, str | None, str | None], Choice] = {}
    for choice in (*_routes(scene), *_tool_calls(scene)):
        key = (choice.field, choice.sender, choice.receiver)
        if key not in choices or (choice.outcome == "fail" != choices[key].outcome):
            choices[key] = choice
    return list(choices.values()) or None


def _routes(scene: Scene) -> Iterator[Choice]:
    """The check is the sender's: a wrong receiver is a new edge, with no past to be compared with."""
    request = None
    if scene.declared.contracts:
        request = scene.account.request or scene.recall("routing", str)
        scene.keep("routing", request)
    elif not any(map(attrgetter("expected_route"), scene.visits.values())):
        return
    onward: dict[str, list[Crossing]] = {}
    for crossing in scene.crossings:
        if crossing.handoff.kind != "return":
            onward.setdefault(crossing.handoff.sender_visit, []).append(crossing)
    for span_id, crossings in onward.items():
        sender, visit = crossings[0].handoff.sender, scene.visits.get(span_id)
        allowed = scene.declared.receivers(sender, request or None, scene.lineage.facts)
        expected = squash(visit.expected_route) if visit else ""
        wrong = [c for c in crossings if allowed is not None and not is_among(c.handoff.receiver, allowed)]
        reason = "undeclared_route" if wrong else None
        if expected and not wrong and all(squash(c.handoff.receiver) != expected for c in crossings):
            reason = "unexpected_route"
        if expected or allowed is not None:
            # Before the payload: nothing that is sent to the wrong agent can be right.
            where = (sender, span_id, (wrong or crossings)[0].position - 0.2)
            yield Choice(ROUTE, sender, None, "fail" if reason else "pass", reason, *where)


def _tool_calls(scene: Scene) -> Iterator[Choice]:
    roster = _Roster(scene.turn)
    for call in scene.turn.all(ModelCall):
        if not (call.tools and call.outputs and (visit := scene.visits.get(call.visit))):
            continue
        briefing = scene.account.briefings.get(visit.span_id)
        is_asking, reason = False, None
        for message in call.outputs:
            if message.kind == "call" and message.tool:
                is_asking, reason = True, reason or _misuse(message, call.tools, briefing, roster)
        if is_asking:
            outcome: Outcome = "fail" if reason else "pass"
            if reason and call.partial:
                outcome, reason = "unknown", "input_incomplete"
            sender, position = briefing.handoff.sender if briefing else None, scene.position(call.start) - 0.15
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


def decide(choices: list[Choice], _: NothingLearned, bench: Bench) -> Iterator[Verdict]:
    for c in choices:
        yield Verdict("routing", c.sender, c.receiver, c.field, c.outcome, c.reason, c.agent, c.span_id, c.position)


def _gist(choices: list[Choice]) -> object:
    return [(choice.agent, choice.reason) for choice in choices if choice.reason]


GRADER = Grader("routing", list[Choice], NothingLearned, observe, decide, _gist)
