"""One closed trace to Observations."""

from seamwatch.config.mapping import Mapping
from seamwatch.dialects import calls, clocks, order, tree, values
from seamwatch.dialects.agents import find_runs
from seamwatch.dialects.marks import Mapped
from seamwatch.dialects.registry import DIALECTS, recognise
from seamwatch.dialects.scores import read_scores
from seamwatch.dialects.tree import Node
from seamwatch.dialects.visits import read_visits
from seamwatch.model.observation import Observation, Visit
from seamwatch.model.span import LogRecord, Span


def read_trace(spans: list[Span], logs: list[LogRecord], mapping: Mapping) -> list[Observation]:
    """Visits, calls and scores in order of start. The order of `spans` and `logs` does not matter."""
    nodes = tree.build(spans, logs)
    observations: list[Observation] = []
    if _classify(nodes, mapping):
        clocks.mend(nodes)
        _find_cuts(nodes)
        calls.read_calls(nodes)
        runs = order.arrange(find_runs(nodes), nodes)
        observations += read_visits(runs, nodes)
        present = {dialect for dialects in {node.dialects for node in nodes} for dialect in dialects}
        for dialect in DIALECTS:
            if dialect in present:
                dialect.finish(nodes)
    observations += read_scores(nodes, logs)
    observations.sort(key=lambda observation: (observation.start, not isinstance(observation, Visit)))
    return observations


def _classify(nodes: list[Node], mapping: Mapping) -> bool:
    """Whether there is anything to read."""
    rules = [Mapped(rule) for rule in mapping.spans]
    for node in nodes:
        node.dialects = recognise(node.span)
        if rules and (rule := next((rule for rule in rules if rule.fits(node)), None)):
            node.dialects += (rule,)
        for dialect in node.dialects:
            dialect.classify(node)
    return any(node.role or node.claim for node in nodes)


def _find_cuts(nodes: list[Node]) -> None:
    services: dict[str, list[Node]] = {}
    for node in nodes:
        if node.role or node.claim:
            services.setdefault(node.span.service, []).append(node)
    for members in services.values():
        holders = [node.attributes for node in members]
        holders += [event.attributes for node in members for event in node.span.events]
        if limit := values.length_limit(holders):
            for node in members:
                node.limit = limit
