"""Routing: did work go to the right agent, and did each agent call only its own tools, in the way that they take?"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.config.patterns import is_among
from seamwatch.config.schemas import first_breach
from seamwatch.contracts.declared import declared
from seamwatch.facts.extract import parse_structure
from seamwatch.facts.mentions import squash
from seamwatch.graders.base import Bench, Grader, NothingLearned, Scene
from seamwatch.model.observation import Message, ModelCall, Visit
from seamwatch.model.verdict import Outcome, Verdict
from seamwatch.sessions.lineage import Crossing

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


class Memory(Struct):
    request: str | None = None


def observe(scene: Scene) -> list[Choice] | None:
    choices: dict[tuple[str, str | None, str | None], Choice] = {}
    for choice in (*_routes(scene), *_tool_calls(scene)):
        key = (choice.field, choice.sender, choice.receiver)
        if key not in choices or (choice.outcome == "fail" != choices[key].outcome):
            choices[key] = choice
    return list(choices.values()) or None


def _routes(scene: Scene) -> Iterator[Choice]:
    """The check is the sender's: a wrong receiver is a new edge, with no past to be compared with."""
    contracts, request = declared(scene.rules, scene.pipeline.name), scene.account.request
    if contracts.contracts:
        with scene.memory("routing", Memory) as memory:
            request = memory.request = request or memory.request
    onward: dict[str, list[Crossing]] = {}
    for crossing in scene.crossings:
        if crossing.handoff.kind != "return":
            onward.setdefault(crossing.handoff.sender_visit, []).append(crossing)
    for span_id, crossings in onward.items():
        sender, visit = crossings[0].handoff.sender, scene.visits.get(span_id)
        allowed = contracts.receivers(sender, request, scene.lineage.facts)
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
    for call in scene.turn.all(ModelCall):
        requests = [message for message in call.outputs or () if message.kind == "call" and message.tool]
        if requests and call.tools and (visit := scene.visits.get(call.visit)):
            reasons = [reason for request in requests if (reason := _misuse(request, call, visit, scene))]
            outcome: Outcome = "pass" if not reasons else "unknown" if call.partial else "fail"
            reason = "input_incomplete" if outcome == "unknown" else next(iter(reasons), None)
            briefing = scene.account.briefings.get(visit.span_id)
            edge = (briefing.handoff.sender if briefing else None, visit.agent)
            yield Choice(TOOLS, *edge, outcome, reason, visit.agent, call.span_id, scene.position(call.start) - 0.15)


def _misuse(request: Message, call: ModelCall, visit: Visit, scene: Scene) -> str | None:
    definition = next((tool for tool in call.tools or () if tool.name == request.tool), None)
    if not definition:
        # Some frameworks leave the agents that one may call out of its list.
        if any(squash(other.agent) == squash(request.tool) for other in scene.turn.all(Visit)):
            return None
        briefing = scene.account.briefings.get(visit.span_id)
        senders_calls = (c for c in scene.turn.all(ModelCall) if briefing and c.visit == briefing.handoff.sender_visit)
        is_senders = any(tool.name == request.tool for c in senders_calls for tool in c.tools or ())
        return "senders_tool" if is_senders else "unlisted_tool"
    arguments = parse_structure(request.text or "{}")
    if definition.parameters and arguments is not None and first_breach(definition.parameters, arguments):
        return "bad_arguments"
    return None


def decide(choices: list[Choice], _: NothingLearned, bench: Bench) -> Iterator[Verdict]:
    for c in choices:
        yield Verdict("routing", c.sender, c.receiver, c.field, c.outcome, c.reason, c.agent, c.span_id, c.position)


def _gist(choices: list[Choice]) -> object:
    return [(choice.agent, choice.reason) for choice in choices if choice.reason]


GRADER = Grader("routing", list[Choice], NothingLearned, observe, decide, _gist)
