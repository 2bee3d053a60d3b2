"""Requests in the Agent2Agent protocol. One whose peer sends no spans stands for that peer's visit."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import ClassVar

from seamwatch.dialects import values
from seamwatch.dialects.dialect import Dialect, Gap
from seamwatch.dialects.passes.run import START
from seamwatch.dialects.tree import MEMBER, MODEL, STATED, UNCLAIMED, Node, walk
from seamwatch.model.observation import Failure, ToolCall, Visit

_METHOD = "a2a.method.name"
_SENDS = ("SendMessage", "SendStreamingMessage", "message/send", "message/stream")
_PYTHON_SENDS = ("Transport.send_message", "Transport.send_message_streaming")
_VERB = re.compile(r"^(?:ask|call|consult|invoke|(?:delegate|send)_to)[_-](?=.)", re.IGNORECASE)
_REQUEST, _ANSWER = "seamwatch.peer_request", "seamwatch.peer_answer"
_NEARBY = 16
_EXPORT = "have the peer export its spans too, and pass the trace context on to it"


class A2A(Dialect):
    name = "A2A"
    keys = (_METHOD,)
    scopes = ("a2a-python-sdk",)
    switches: ClassVar = dict.fromkeys((Gap.CONTENT, Gap.WHOLE_CONTENT, Gap.MODEL_CALLS), _EXPORT)

    def classify(self, node: Node) -> None:
        if "gen_ai.operation.name" not in node.attributes:  # its agent name is the peer's, even on a poll
            node.name_agent("", UNCLAIMED)

    def relate(self, nodes: list[Node]) -> None:
        sends = [node for node in nodes if _is_send(node) and not any(map(_is_send, node.ancestors()))]
        agents = sorted((node for node in nodes if node.claim > MEMBER), key=START)
        if not (sends and agents):
            return
        tools = sorted((node for node in nodes if type(node.call) is ToolCall), key=START)
        thinking = _above_models(nodes)
        senders = {node: _sender(node, tools, agents) for node in sends}
        asked = Counter(senders.values())
        for node, sender in senders.items():
            if node in thinking or _has_spans(node, agents):
                continue
            if sender and isinstance(call := sender.call, ToolCall):
                node.name_agent(_stated_name(node) or _name_in_call(call), STATED)
                node.attributes = node.attributes | (_exchange(call) if asked[sender] == 1 else {})
                node.remote = sender.remote = True
            elif sender and sender not in thinking and not _stated_name(node):
                # A span that only forwards the request is the peer, under its local name.
                node.name_agent(sender.agent, STATED)
            elif node.outer_agent or not sender:
                node.name_agent(_stated_name(node) or node.word("server.address") or "A2A peer", STATED)

    def read_input(self, node: Node) -> str | None:
        return values.text(node.attributes.get(_REQUEST))

    def read_output(self, node: Node, visit: Visit) -> None:
        visit.partial = True  # the code that sent the request may have added to it, or to the answer
        state = node.word("a2a.task.state").removeprefix("TASK_STATE_").lower()
        visit.paused |= state in ("input_required", "auth_required")
        if state in ("failed", "rejected"):
            visit.failure = visit.failure or Failure(f"task_{state}", "")
        if visit.output is None and not visit.failure and state not in ("submitted", "working"):
            visit.output = values.text(node.attributes.get(_ANSWER))


def _is_send(node: Node) -> bool:
    if _METHOD in node.attributes:
        return node.attributes[_METHOD] in _SENDS and not node.role
    return node.span.scope in A2A.scopes and node.span.name.endswith(_PYTHON_SENDS)


def _sender(node: Node, tools: list[Node], agents: list[Node]) -> Node | None:
    """The tool call or agent that a request is in: by the tree, or by time where the context was not passed on."""
    above = (outer for outer in node.ancestors() if type(outer.call) is ToolCall or outer.claim > MEMBER)
    return next(chain(above, _around(node, tools), _around(node, agents)), None)


def _around(node: Node, others: list[Node]) -> Iterator[Node]:
    last = bisect_right(others, node.start, key=START)
    return (other for other in reversed(others[max(last - _NEARBY, 0) : last]) if node.end <= other.end)


def _above_models(nodes: list[Node]) -> set[Node | None]:
    found: set[Node | None] = set()
    for node in reversed(nodes):
        if node.role is MODEL or node in found:
            found.add(node.parent)
    return found


def _has_spans(node: Node, agents: list[Node]) -> bool:
    """Whether an agent ran during the request: below it, or where the context was lost, in another service."""
    if any(below.claim > MEMBER for below in walk([node])):
        return True
    first = bisect_left(agents, node.start, key=START)
    during = [agent for agent in agents[first : first + _NEARBY] if agent.start < node.end]
    return any(agent.service != node.service or not node.outer_agent for agent in during)


def _stated_name(node: Node) -> str:
    """The name on the peer's card, or else that of its service."""
    below = walk([node])
    cards = (each.word("gen_ai.agent.name") for each in below)
    return next(filter(None, chain(cards, (each.service for each in below if each.service != node.service))), "")


def _name_in_call(call: ToolCall) -> str:
    return str(values.record(call.arguments).get("agent_name") or _VERB.sub("", call.tool))


def _exchange(call: ToolCall) -> dict[str, str | None]:
    """A2A spans hold no content, so the arguments and result of the tool are the nearest there is."""
    arguments = [value for key, value in values.record(call.arguments).items() if key != "agent_name"]
    return {_REQUEST: values.text(arguments[0]) if len(arguments) == 1 else call.arguments, _ANSWER: call.result}
