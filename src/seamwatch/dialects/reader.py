"""One closed trace to Observations."""

from collections import defaultdict
from operator import attrgetter

from seamwatch.config.mapping import Mapping
from seamwatch.dialects import moved_content, tree
from seamwatch.dialects.cuts import LengthLimit
from seamwatch.dialects.marks import Mapped
from seamwatch.dialects.passes import agents, arrangement, calls, clocks, visits
from seamwatch.dialects.registry import dialects, recognise
from seamwatch.dialects.scores import read_scores, without_evaluators
from seamwatch.dialects.tree import MEMBER, Node
from seamwatch.model.observation import Observation
from seamwatch.model.span import LogRecord, Span


def read_trace(spans: list[Span], logs: list[LogRecord], mapping: Mapping) -> list[Observation]:
    """Visits, calls and scores in order of start, visits first. The order of `spans` and `logs` does not matter."""
    nodes = without_evaluators(tree.build(moved_content.restore(spans, logs) if logs else spans, logs))
    observations: list[Observation] = []
    if _classify(nodes, mapping):
        clocks.mend(nodes)
        calls.read_calls(nodes)
        runs = arrangement.arrange(agents.find_runs(nodes), nodes)
        observations = visits.read_visits(runs, nodes)
        for dialect in dialects().finishers:
            if any(dialect in own for own in set(map(attrgetter("dialects"), nodes))):
                dialect.finish(nodes)
    observations += read_scores(nodes, logs)
    observations.sort(key=attrgetter("start"))
    for node in nodes:
        node.parent = None  # or the spans would stay in memory until the garbage collector finds the cycles
    return observations


def _classify(nodes: list[Node], mapping: Mapping) -> bool:
    """Let the dialects classify each node. False if none is an agent, a call or a handoff."""
    rules = list(map(Mapped, mapping.spans))
    limits: defaultdict[str, LengthLimit] = defaultdict(LengthLimit)
    for node in nodes:
        if parent := node.parent:
            node.outer_agent = parent.agent if parent.claim > MEMBER else parent.outer_agent
        node.dialects = recognise(node.span)
        for rule in rules:
            if rule.fits(node):
                node.dialects += (rule,)
                break
        for dialect in node.dialects:
            dialect.classify(node)
        if node.role or node.claim:
            node.limit = limits[node.service]
            node.limit.unsearched.append(node.span)
    return bool(limits)
