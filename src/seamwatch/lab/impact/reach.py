"""From touched agents to all that lies downstream of them, as `impact --format json` prints it."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from seamwatch.config.patterns import is_among
from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import declared
from seamwatch.lab.frozen_grading import FrozenGrading, GradedRun
from seamwatch.lab.impact import passages
from seamwatch.lab.impact.edits import ChangedFile
from seamwatch.lab.impact.inventory import Inventory
from seamwatch.lab.impact.touches import Through, Touch, touches
from seamwatch.lab.recordings import Recording, Recordings
from seamwatch.model.verdict import Check
from seamwatch.primitives.errors import UnusableInput

_MOST_RUNS = 500
"""How many of the latest runs are graded, which is enough to know a pipeline's checks."""


class Touched(Struct, frozen=True):
    """An agent that the diff touches, through what, and at which line."""

    agent: str
    through: Through
    subject: str
    """The tool, the model or the pattern."""
    path: str
    line: int | None


class Edge(Struct, frozen=True):
    """A sender and a receiver."""

    sender: str
    receiver: str


class Unmentioned(Struct, frozen=True):
    """A field that an edge needs, and that its sender's edited prompt named and no longer does."""

    sender: str
    receiver: str
    field: str


class PipelineImpact(Struct, kw_only=True):
    """The touched agents of one pipeline, and the agents, handoffs and checks downstream of them."""

    name: str
    touched: list[Touched]
    downstream: list[str]
    handoffs: list[Edge]
    checks: list[Check]
    unmentioned: list[Unmentioned]


class Impact(Struct, kw_only=True):
    """A diff's impact on all pipelines."""

    schema: int = 1
    pipelines: list[PipelineImpact]
    unmatched: list[str]
    """The changed files that nothing in the traces or the config ties to an agent."""
    unused_paths: list[str]
    """Patterns of `impact.paths` whose agents are not in the traces."""


def impact(
    files: Sequence[ChangedFile],
    inventory: Inventory,
    recordings: Recordings,
    rules: Rules,
    paths: Mapping[str, tuple[str, ...]],
) -> Impact:
    if not recordings.by_pipeline:
        raise UnusableInput("no agent was recognised in these traces: `seamwatch doctor` says why")
    by_file = {file.path: touches(file, inventory, paths) for file in files}
    found = [touch for touched in by_file.values() for touch in touched]
    reached = (_reach(name, runs[-_MOST_RUNS:], found, rules) for name, runs in sorted(recordings.by_pipeline.items()))
    ignored = [pattern for pattern, agents in paths.items() if not agents]
    return Impact(
        pipelines=[pipeline for pipeline in reached if pipeline.touched] if found else [],
        unmatched=[path for path, touched in by_file.items() if not touched and not is_among(path, ignored)],
        unused_paths=[
            pattern
            for pattern, agents in paths.items()
            if agents and not any(is_among(agent, agents) for agent in inventory.agents)
        ],
    )


def _reach(name: str, recordings: list[Recording], found: list[Touch], rules: Rules) -> PipelineImpact:
    frozen = FrozenGrading(rules, name, recordings)
    runs = [frozen.grade(recording) for recording in recordings]
    edges = list(dict.fromkeys(Edge(hop.sender, hop.receiver) for run in runs for hop in run.hops))
    agents = {verdict.agent for run in runs for verdict in run.verdicts}
    found = [touch for touch in found if touch.agent in agents]
    touched = list(dict.fromkeys(touch.agent for touch in found))
    reached = list(touched)
    for agent in reached:
        reached += [edge.receiver for edge in edges if edge.sender == agent and edge.receiver not in reached]
    checks = _checks(runs)
    return PipelineImpact(
        name=name,
        touched=list(
            dict.fromkeys(
                Touched(t.agent, t.through, t.subject, t.path, t.edit.line if t.edit else None) for t in found
            )
        ),
        downstream=reached[len(touched) :],
        handoffs=[edge for edge in edges if edge.sender in reached],
        checks=[check for check in checks if (check.sender or check.receiver) in (None, *reached)],
        unmentioned=list(dict.fromkeys(_unmentioned(found, edges, checks, rules, name))),
    )


def _checks(runs: list[GradedRun]) -> list[Check]:
    """The checks that the runs were asked, in the order in which they come in a session."""
    verdicts = (verdict for run in runs for verdict in run.verdicts)
    asked = [verdict for verdict in verdicts if verdict.outcome != "unknown" or verdict.value is not None]
    return list(dict.fromkeys(verdict.check for verdict in sorted(asked, key=lambda verdict: verdict.position)))


def _unmentioned(
    found: list[Touch], edges: list[Edge], checks: list[Check], rules: Rules, pipeline: str
) -> Iterator[Unmentioned]:
    for edge in edges:
        edited = [touch for touch in found if touch.agent == edge.sender and touch.through == "prompt"]
        edits = [touch.edit for touch in edited if touch.edit]
        needs = declared(rules, pipeline).needs(edge.sender, edge.receiver)
        learned = [c.field or "" for c in checks if c == Check("payload", edge.sender, edge.receiver, c.field)]
        by_name = {field.rpartition(".")[2]: field for field in reversed(learned if needs is None else needs)}
        for name, field in sorted(by_name.items()):
            if any(passages.no_longer_mentions(name, touch.prompt, edits) for touch in edited):
                yield Unmentioned(edge.sender, edge.receiver, field)
