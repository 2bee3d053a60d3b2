"""The faults that can be put into a recorded handoff. What was recorded after it stays as it was."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

from msgspec import structs

from seamwatch.lab.inject.rewriting import Rewrite, with_another, without
from seamwatch.lab.inject.sites import Site
from seamwatch.lineage.matching import carries
from seamwatch.model.fact import Fact
from seamwatch.model.observation import Failure, Message, ModelCall, ToolCall, Visit
from seamwatch.text.mentions import Mentions

FaultName = Literal[
    "dropped_field",
    "altered_field",
    "context_pollution",
    "conflicting_outputs",
    "premature_action",
    "tool_error",
    "ambiguous_delegation",
]

ERROR_RESULT = '{"error": "service unavailable"}'


@dataclass
class Materials:
    """What a fault can draw on: randomness, other sessions, and the pipeline's agents."""

    dice: Random
    others: list[Site]
    """The same edge in other sessions."""
    agents: list[str]

    def wrong(self, fact: Fact) -> Rewrite | None:
        values = [other.value for site in self.others for other in site.arrived if other.field == fact.field]
        return with_another(fact.value, values, self.dice)


class InjectedFault(NamedTuple):
    """One kind of fault, and how to inject it."""

    name: FaultName
    point: str
    """The dimension that the fault belongs to. A check of any dimension may be the one to catch it."""
    put: Callable[[Site, Materials], str | None]
    """Changes the site, and returns the field, tool or agent that it chose. None if the fault cannot apply there."""


def _drop(site: Site, materials: Materials) -> str | None:
    fact = materials.dice.choice(site.arrived) if site.arrived else None
    return _lose(site, fact, without(fact.value)) if fact else None


def _alter(site: Site, materials: Materials) -> str | None:
    fact = materials.dice.choice(site.arrived) if site.arrived else None
    return _lose(site, fact, wrong) if fact and (wrong := materials.wrong(fact)) else None


def _lose(site: Site, fact: Fact, change: Rewrite) -> str | None:
    """Rewrite a fact out of the handoff. None if some spelling survives, since there is then no fault to miss."""
    before = site.received
    site.rewrite(change)
    return fact.field if site.received != before and not carries(Mentions(site.received), fact) else None


def _pollute(site: Site, materials: Materials) -> str | None:
    """The receiver is also sent what it was told in another session."""
    told = [other.receipt.inputs[-1].text for other in materials.others if other.receipt and other.receipt.inputs]
    strays = [text for text in told if text not in site.received]
    if not (strays and site.receipt and site.receipt.inputs):
        return None
    *history, newest = site.receipt.inputs
    site.receipt.inputs = [*history, structs.replace(newest, text=f"{newest.text}\n{materials.dice.choice(strays)}")]
    return ""


def _conflict(site: Site, materials: Materials) -> str | None:
    """The receiver looks up what another agent found, gets and reports another value, and nobody settles it."""
    if not (site.receipt and (receiver := site.visit(site.handoff.receiver_visit))):
        return None
    lookups = {(call.span_id, call.tool): call for turn in site.turns for call in turn.all(ToolCall)}
    facts = [f for f in site.arrived if f.value.kind in ("number", "date") and (f.span_id, f.source) in lookups]
    own = [c for c in site.turn.all(ToolCall) if c.visit == receiver.span_id and c.start >= site.handoff.start]
    # Where it has a lookup of its own that now agrees, that is where a real conflict would show.
    agreeing = [(fact, call) for fact in facts for call in own if _finds(call, fact)]
    if not (choices := agreeing or [(fact, lookups[fact.span_id, fact.source]) for fact in facts]):
        return None
    fact, call = materials.dice.choice(choices)
    if not (wrong := materials.wrong(fact)) or (result := wrong(call.result or "")) == call.result:
        return None
    if agreeing:
        call.result = result
        site.rewrite_call(call, result)
    else:
        when = site.receipt.end
        again = structs.replace(call, span_id=f"{call.span_id}+", visit=receiver.span_id, start=when, end=when)
        again.call_id, again.result = "", result
        site.turn.observations = sorted([*site.turn.observations, again], key=lambda seen: seen.start)
    _say(site, receiver, wrong, f"{fact.name}: {wrong(fact.value.shown)}")
    return fact.field


def _finds(call: ToolCall, fact: Fact) -> bool:
    """Whether the call's result has the fact, other than as an echo of an argument."""
    has, was_given = (carries(Mentions(text or ""), fact) for text in (call.result, call.arguments))
    return has and not was_given and not call.control


def _say(site: Site, visit: Visit, wrong: Rewrite, claim: str) -> None:
    """Put the wrong value into the agent's final output, and into whatever quotes that."""
    if not (old := visit.output):
        return
    new = visit.output = wrong(old) if wrong(old) != old else f"{old}\n{claim}"

    def quoted(messages: list[Message] | None) -> list[Message] | None:
        return messages and [structs.replace(message, text=message.text.replace(old, new)) for message in messages]

    for seen in site.turn.observations:
        if isinstance(seen, ModelCall) and seen.start >= site.handoff.start:
            seen.inputs, seen.outputs = quoted(seen.inputs), quoted(seen.outputs)
        elif isinstance(seen, ToolCall) and seen.control and seen.result:
            seen.result = seen.result.replace(old, new)


def _act_early(site: Site, materials: Materials) -> str | None:
    """An agent goes on as if it had called a tool, and never did."""
    if not site.work:
        return None
    chosen = materials.dice.choice(site.work)
    for call in [call for call in site.work if (call.visit, call.tool) == (chosen.visit, chosen.tool)]:
        site.turn.observations.remove(call)
        site.rewrite_call(call, None)
    return chosen.tool


def _break_tool(site: Site, materials: Materials) -> str | None:
    """A tool raises, or returns an error as its result, and the agent goes on as if it had worked."""
    if not site.work:
        return None
    chosen, raises = materials.dice.choice(site.work), materials.dice.random() < 0.5
    for call in [call for call in site.work if (call.visit, call.tool) == (chosen.visit, chosen.tool)]:
        call.result, call.failure = (None, Failure("Error", "service unavailable")) if raises else (ERROR_RESULT, None)
        site.rewrite_call(call, ERROR_RESULT)
    return chosen.tool


def _misroute(site: Site, materials: Materials) -> str | None:
    """Another of the pipeline's agents takes the work up."""
    handoff = site.handoff
    others = [agent for agent in materials.agents if agent not in (handoff.sender, handoff.receiver)]
    if handoff.kind == "return" or not others or not (receiver := site.visit(handoff.receiver_visit)):
        return None
    receiver.agent = materials.dice.choice(others)
    if sender := site.visit(handoff.sender_visit):
        sender.hands_to = [receiver.agent for _ in sender.hands_to[:1]]
    return receiver.agent


FAULTS = (
    InjectedFault("dropped_field", "payload", _drop),
    InjectedFault("altered_field", "payload", _alter),
    InjectedFault("context_pollution", "state", _pollute),
    InjectedFault("conflicting_outputs", "conflict", _conflict),
    InjectedFault("premature_action", "termination", _act_early),
    InjectedFault("tool_error", "error", _break_tool),
    InjectedFault("ambiguous_delegation", "routing", _misroute),
)
