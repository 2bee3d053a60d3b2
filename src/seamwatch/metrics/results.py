"""Metrics of what the stages have saved. They are read afresh at each scrape, so a restart never resets them."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, get_args

from msgspec import structs
from prometheus_client import Metric as Family
from prometheus_client.registry import Collector
from prometheus_client.samples import Exemplar

from seamwatch.metrics import catalogue as m
from seamwatch.model.assertion import AssertionStatus
from seamwatch.model.incident import Incident
from seamwatch.model.judge import JudgeStatus, Purpose, Skip
from seamwatch.model.limits import DRAINING, HARMLESS
from seamwatch.model.problems import problem
from seamwatch.model.status import GRADER_ERRORS, PipelineStatus, StageStatus
from seamwatch.model.verdict import OTHER
from seamwatch.primitives.room import CROWDED_OUT

_MAX_LABEL = 200


class _Point(NamedTuple):
    metric: m.Metric
    labels: tuple[object, ...]
    value: float | None
    """None leaves the series out."""
    trace_id: str = ""


class Results(Collector):
    def __init__(
        self,
        stages: Callable[[], list[StageStatus]],
        pipelines: Callable[[], list[PipelineStatus]],
        limits: Iterable[str] = (),
    ) -> None:
        """Each of `limits` has a series from the start, since `increase` does not see a series begin."""
        self._stages, self._pipelines, self._no_hits = stages, pipelines, dict.fromkeys(limits, 0)

    def collect(self) -> Iterable[Family]:
        families: dict[m.Metric, Family] = {}
        points = [point for stage in self._stages() for point in _of_stage(stage, self._no_hits)]
        pipelines = self._pipelines()
        points += [point for pipeline in pipelines if pipeline.name != OTHER for point in _of_pipeline(pipeline)]
        points += _merged(point for pipeline in pipelines if pipeline.name == OTHER for point in _of_pipeline(pipeline))
        for metric, values, value, trace_id in points:
            if value is None:
                continue
            if metric not in families:
                families[metric] = Family(metric.name.removesuffix("_total"), metric.help, metric.kind)
            labels = {
                name: "" if label is None else str(label)[:_MAX_LABEL]
                for name, label in zip(metric.labels, values, strict=True)
            }
            exemplar = Exemplar({"trace_id": trace_id}, 1) if trace_id else None
            families[metric].add_sample(metric.name, labels, value, exemplar=exemplar)
        return families.values()


def _merged(points: Iterable[_Point]) -> Iterable[_Point]:
    """Each partition has its own `(other)`, and a process may show a series only once."""
    merged: dict[tuple[m.Metric, tuple[object, ...]], _Point] = {}
    for point in points:
        earlier = merged.get(series := (point.metric, point.labels))
        merged[series] = point
        if earlier and point.metric.kind == "counter":
            merged[series] = point._replace(value=(earlier.value or 0) + (point.value or 0))
    return merged.values()


def _of_stage(stage: StageStatus, no_hits: dict[str, int]) -> Iterator[_Point]:
    where = (stage.stage, stage.partition)
    yield _Point(m.HELD, where, stage.open)
    yield _Point(m.PROCESSED, where, stage.time)
    yield from (_Point(m.EVENTS[event], where, count) for event, count in stage.counts.items() if event in m.EVENTS)
    for event, count in stage.counts.items():
        if event.startswith(GRADER_ERRORS):
            yield _Point(m.GRADER_ERRORS, (*where, event.removeprefix(GRADER_ERRORS)), count)
    for limit, hits in (no_hits | stage.limit_hits).items():
        yield _Point(m.LIMIT_HITS, (*where, limit), hits)
        if limit not in HARMLESS:
            unwatched = stage.counts.get(CROWDED_OUT + limit, 0) if limit in DRAINING else hits
            yield _Point(m.UNWATCHED, (*where, limit), unwatched)


def _of_pipeline(pipeline: PipelineStatus) -> Iterator[_Point]:
    key = (pipeline.tenant, pipeline.name, pipeline.environment)
    open_incidents = [incident for incident in pipeline.incidents if not incident.resolved_at]
    yield _Point(m.SESSIONS, key, pipeline.sessions)
    yield _Point(m.WATCHED, key, pipeline.watched)
    yield _Point(m.OPEN_INCIDENTS, key, len(open_incidents))
    for tally in pipeline.verdicts:
        labels = (*key, tally.dimension, tally.sender, tally.receiver, tally.outcome)
        yield _Point(m.VERDICTS, labels, tally.count, tally.trace_id)
    for edge in pipeline.edges:
        yield _Point(m.EDGE_HANDOFFS, (*key, edge.sender, edge.receiver), edge.handoffs)
        yield _Point(m.EDGE_READABLE, (*key, edge.sender, edge.receiver), edge.readable)
        yield _Point(m.LEARNED, (*key, edge.sender, edge.receiver), edge.readable / (edge.readable + edge.still_needed))
    yield from _of_insights(key, pipeline)
    yield from _of_judge(key, pipeline.judge) if pipeline.judge else ()
    for incident in open_incidents:
        yield from _of_incident((*key, incident.id), incident)
    yield _Point(m.UNCOUNTED, (*key, "old"), pipeline.uncounted.old)
    yield _Point(m.UNCOUNTED, (*key, "late"), pipeline.uncounted.late)
    yield _Point(m.UNCOUNTED, (*key, "sampled_out"), pipeline.uncounted.sampled_out)
    for tolerated in pipeline.tolerated:
        yield _Point(m.TOLERATED, (*key, *structs.astuple(tolerated.check)), tolerated.up_to)
    for found in pipeline.standing:
        check = (found.dimension, found.sender, found.receiver, found.field)
        yield _Point(m.STANDING, (*key, found.id, *check, found.state), found.rate)
    for assertion in pipeline.assertions:
        yield from _of_assertion((*key, assertion.id), assertion)


def _of_judge(key: tuple[str, ...], judge: JudgeStatus) -> Iterator[_Point]:
    yield from (_Point(m.JUDGE_ASKED, (*key, purpose), judge.asked.get(purpose, 0)) for purpose in get_args(Purpose))
    yield from (_Point(m.JUDGE_SKIPPED, (*key, reason), judge.skipped.get(reason, 0)) for reason in get_args(Skip))
    yield _Point(m.JUDGE_WAITING, key, judge.waiting)
    yield _Point(m.JUDGE_CALLS, key, judge.calls)
    yield _Point(m.JUDGE_VOIDED, key, judge.voided)
    yield _Point(m.JUDGE_CUT, key, judge.cut)


def _of_assertion(key: tuple[str, ...], assertion: AssertionStatus) -> Iterator[_Point]:
    for outcome, count in (("pass", assertion.passed), ("fail", assertion.failed), ("unknown", assertion.unknown)):
        yield _Point(m.ASSERTED, (*key, outcome), count)
    yield _Point(m.BREACHED, (*key, assertion.severity, assertion.owner), assertion.breached)
    yield _Point(m.TARGET, key, assertion.target)
    yield _Point(m.STALE, key, len(assertion.stale))
    yield from (_Point(m.QUARANTINED, (*key, tool), 1) for tool in assertion.quarantined)


def _of_insights(key: tuple[str, ...], pipeline: PipelineStatus) -> Iterator[_Point]:
    for labels, change in {(*key, c.kind, c.agent, c.subject): c for c in pipeline.changes}.items():
        yield _Point(m.CHANGE, labels, change.first_seen.timestamp())
    yield _Point(m.JACCARD, key, pipeline.structure.jaccard)
    yield _Point(m.SEQUENCE, key, pipeline.structure.sequence)
    for edge in pipeline.structure.edges:
        yield _Point(m.EDGE_SHARE, (*key, edge.sender, edge.receiver), edge.share)
        yield _Point(m.EDGE_DRIFT, (*key, edge.sender, edge.receiver, edge.drift), 1 if edge.drift else None)
    for cascades in pipeline.cascades:
        yield _Point(m.CASCADE_RADIUS, (*key, cascades.dimension), cascades.mean_radius)
        yield _Point(m.RECOVERED, (*key, cascades.dimension), cascades.recovered / cascades.sessions)
        yield _Point(m.NOTICE, (*key, cascades.dimension), cascades.median_seconds_to_notice)
    if composition := pipeline.composition:
        yield _Point(m.PRODUCT, key, composition.product)
        yield _Point(m.OBSERVED, key, composition.observed)
        yield _Point(m.GAP, key, composition.gap)
        for stage in composition.stages:
            yield _Point(m.AGENT_PASSES, (*key, stage.agent, stage.basis), stage.pass_rate)
            yield _Point(m.AGENT_FIRST, (*key, stage.agent), stage.first_to_fail)
            yield _Point(m.AGENT_GAIN, (*key, stage.agent), stage.gain)
        for pair in composition.fail_together:
            yield _Point(m.FAIL_TOGETHER, (*key, *pair.agents), pair.sessions / max(pair.by_chance, 0.1))


def _of_incident(key: tuple[str, ...], incident: Incident) -> Iterator[_Point]:
    check = (incident.dimension, incident.sender, incident.receiver, incident.field)
    heading = (*key, *check, incident.severity, incident.owner)
    cause = incident.cause
    yield _Point(m.INCIDENT, heading, 1)
    yield _Point(m.CAUSE, (*heading, cause.kind, cause.agent, cause.subject, cause.confidence, problem(incident)), 1)
    yield _Point(m.FAILURE_RATIO, key, incident.present.rate)
    yield _Point(m.BASELINE_RATIO, key, incident.before.rate)
    yield _Point(m.ONSET, key, incident.onset.timestamp())
