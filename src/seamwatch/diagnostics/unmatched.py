"""Contracts, assertions and score rules that name something the traffic does not have, and so check nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from seamwatch.config.contracts import Contract
from seamwatch.config.patterns import is_among, is_named
from seamwatch.config.rules import Rules
from seamwatch.contracts import canary
from seamwatch.model.grading import Grading
from seamwatch.model.observation import ModelCall, Score, ToolCall, Visit
from seamwatch.model.report import PipelineReport
from seamwatch.model.session import Turn
from seamwatch.model.status import PipelineStatus

_MOST_NAMES = 10_000
"""Of one kind. Once there are so many, a name that is not among them may still have occurred."""


class Traffic:
    """The names that have occurred."""

    def __init__(self) -> None:
        self.edges: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        """By pipeline."""
        self.names: dict[str, set[str]] = {}
        """Of agents, tools and scores. Empty if no turn was seen, and then nothing is said of these."""

    def see(self, message: object) -> None:
        if isinstance(message, Grading) and len(self.edges) < _MOST_NAMES:
            if len(edges := self.edges[message.pipeline.name]) < _MOST_NAMES:
                edges.update((hop.sender, hop.receiver) for hop in message.handoffs)
        elif isinstance(message, Turn):
            # A tool that is offered to a model exists, even if it is rightly never called.
            offered = [tool.name for call in message.all(ModelCall) for tool in call.tools or ()]
            self._note("tool", offered + [call.tool for call in message.all(ToolCall)])
            self._note("agent", [visit.agent for visit in message.all(Visit)])
            self._note("score", [score.name for score in message.all(Score)])

    def _note(self, kind: str, names: list[str]) -> None:
        if len(known := self.names.setdefault(kind, set())) < _MOST_NAMES:
            known.update(names)


def unmatched(rules: Rules, traffic: Traffic) -> list[str]:
    """A warning for each. With no pipeline at all, the rules are not what is wrong."""
    pipelines = traffic.edges.keys() - {canary.PIPELINE}
    return list(dict.fromkeys(_warnings(rules, traffic, pipelines))) if 0 < len(pipelines) < _MOST_NAMES else []


def unmatched_on_server(rules: Rules, pipelines: Sequence[PipelineStatus | PipelineReport]) -> list[str]:
    """Its results name pipelines and edges. Nothing is said until the rules have had their chance to match."""
    traffic = Traffic()
    for pipeline in pipelines:
        traffic.edges[pipeline.name] |= {(edge.sender, edge.receiver) for edge in pipeline.edges}
    sessions = sum(pipeline.sessions for pipeline in pipelines if pipeline.name != canary.PIPELINE)
    return unmatched(rules, traffic) if sessions >= rules.learning.sessions else []


def _warnings(rules: Rules, traffic: Traffic, pipelines: set[str]) -> Iterator[str]:
    for number, contract in enumerate(rules.contracts):
        if own := [name for name in pipelines if is_named(name, contract.pipeline)]:
            yield from _of_contract(f"contracts[{number}]", contract, {e for name in own for e in traffic.edges[name]})
        else:
            yield _warning(f"contracts[{number}]", "pipeline", contract.pipeline, pipelines)
    for assertion in rules.assertions:
        rule = f"the assertion `{assertion.id}`"
        for pattern in assertion.pipelines:
            if not _occurs(pattern, pipelines):
                yield _warning(rule, "pipeline", pattern, pipelines)
        for kind, pattern in assertion.names if any(is_among(name, assertion.pipelines) for name in pipelines) else ():
            if kind in traffic.names and not _occurs(pattern, traffic.names[kind]):
                yield _warning(rule, kind, pattern, traffic.names[kind])
    if (scores := traffic.names.get("score")) is not None and len(scores) < _MOST_NAMES:
        yield from (
            _warning("a rule under `scores`", "score", name, scores) for name in rules.scores if name not in scores
        )


def _of_contract(rule: str, contract: Contract, edges: set[tuple[str, str]]) -> Iterator[str]:
    if len(edges) >= _MOST_NAMES:
        return
    for edge in contract.edges:
        if not any(is_named(sender, edge.sender) and is_named(receiver, edge.receiver) for sender, receiver in edges):
            yield _warning(rule, "edge", f"{edge.sender} → {edge.receiver}", [" → ".join(pair) for pair in edges])
    senders = {sender for sender, _ in edges}
    for route in contract.routes:
        if not _occurs(route.sender, senders):
            yield _warning(f"a route of {rule}", "sender", route.sender, senders)


def _occurs(pattern: str, names: Collection[str]) -> bool:
    return len(names) >= _MOST_NAMES or any(is_named(name, pattern) for name in names)


def _warning(rule: str, kind: str, written: str, seen: Collection[str]) -> str:
    def likeness(name: str) -> float:
        return SequenceMatcher(None, written.casefold(), name.casefold()[:200]).ratio()

    hint = f"the nearest is `{max(sorted(seen), key=likeness)}`" if seen else "none was seen"
    return f"{rule} names the {kind} `{written}`, which matched nothing; {hint}"
