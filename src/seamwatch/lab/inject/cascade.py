"""Each fault at each depth of the demo's workflow, as `inject --demo --format json` prints it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from seamwatch.config.rules import Rules
from seamwatch.formats import otlp
from seamwatch.lab.frozen_grading import FrozenGrading
from seamwatch.lab.inject import estimates
from seamwatch.lab.inject.estimates import Estimate
from seamwatch.lab.inject.faults import FAULTS, FaultName
from seamwatch.lab.inject.sabotage import SabotagedWorkflow, Truth
from seamwatch.lab.recordings import record
from seamwatch.lab.scripted.agents import MAX_DEPTH
from seamwatch.lab.scripted.workflow import PIPELINE
from seamwatch.model.span import SECOND, Telemetry
from seamwatch.model.verdict import Fault

DEPTHS = range(3, MAX_DEPTH + 1)

_START = 1_800_000_000 * SECOND
_SPACING = 120 * SECOND
_HEALTHY_SESSIONS = 60


class AtDepth(Struct, kw_only=True):
    """How far one kind of fault spread in a workflow of `depth` agents."""

    depth: int
    radius: Estimate | None
    """The later agents that were handed a wrong or incomplete invoice, by the script's own count."""
    reported_radius: Estimate | None
    """The later agents that seamwatch says the fault reached."""


class Spread(Struct, kw_only=True):
    """How far one kind of fault spread, and how often it was mended and caught."""

    fault: FaultName
    injected: int
    by_depth: list[AtDepth]
    recovered: Estimate
    caught: Estimate
    """By a check of seamwatch's own. The demo's outside scores do not count."""
    seconds_to_detection: Estimate | None
    """From the fault until its turn is graded, where it is caught."""


class Cascade(Struct, kw_only=True):
    """The results for every kind of fault."""

    schema: int = 1
    seed: int
    faults: list[Spread]


class _Attempt(NamedTuple):
    """One sabotaged session: what really happened, and what seamwatch reported."""

    name: FaultName
    depth: int
    truth: Truth
    reported: Fault | None
    seconds_to_detection: float | None


def cascade(rules: Rules, seed: int, trials: int, depths: Sequence[int] = DEPTHS) -> Cascade:
    done = [trial for depth in depths for trial in _trials(rules, seed, trials, depth)]
    return Cascade(seed=seed, faults=[_spread([t for t in done if t.name == fault.name], depths) for fault in FAULTS])


def _trials(rules: Rules, seed: int, trials: int, depth: int) -> Iterator[_Attempt]:
    exporter = InMemorySpanExporter()
    workflow = SabotagedWorkflow(SimpleSpanProcessor(exporter), seed=seed * 100 + depth, depth=depth)
    plan = [fault.name for fault in FAULTS for _ in range(trials)]
    truths = []

    def spans() -> Iterator[Telemetry]:
        for number, name in enumerate([*[None] * _HEALTHY_SESSIONS, *plan]):
            truths.append(workflow.run_with(name, _START + number * _SPACING))
            yield from otlp.decode("traces", encode_spans(exporter.get_finished_spans()).SerializeToString())
            exporter.clear()

    recordings = record(spans(), rules).by_pipeline[PIPELINE]
    frozen = FrozenGrading(rules, PIPELINE, recordings[:_HEALTHY_SESSIONS])
    for name, truth, recording in zip(plan, truths[_HEALTHY_SESSIONS:], recordings[_HEALTHY_SESSIONS:], strict=True):
        run = frozen.grade(recording)
        is_caught = any(check.dimension != "score" for check in run.failed)
        delay = (recording.gradings[0].end - truth.fault_time) / SECOND + rules.sessions.turn_grace
        yield _Attempt(name, depth, truth, run.fault if is_caught else None, delay if is_caught else None)


def _spread(trials: list[_Attempt], depths: Sequence[int]) -> Spread:
    delays = [trial.seconds_to_detection for trial in trials if trial.seconds_to_detection is not None]
    return Spread(
        fault=trials[0].name,
        injected=len(trials),
        by_depth=[_at_depth(depth, [trial for trial in trials if trial.depth == depth]) for depth in depths],
        recovered=estimates.rate(sum(trial.truth.recovered for trial in trials), len(trials)),
        caught=estimates.rate(len(delays), len(trials)),
        seconds_to_detection=estimates.mean(delays),
    )


def _at_depth(depth: int, trials: list[_Attempt]) -> AtDepth:
    return AtDepth(
        depth=depth,
        radius=estimates.mean([trial.truth.misled for trial in trials]),
        reported_radius=estimates.mean([len(trial.reported.reached) if trial.reported else 0 for trial in trials]),
    )
