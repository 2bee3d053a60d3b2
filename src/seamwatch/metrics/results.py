"""Metrics of what the stages have saved. They are read afresh at each scrape, so a restart never resets them."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from prometheus_client import Metric as Family
from prometheus_client.registry import Collector
from prometheus_client.samples import Exemplar

from seamwatch.metrics import catalogue as m
from seamwatch.model.incident import Incident
from seamwatch.model.status import PipelineStatus, StageStatus

_MAX_LABEL = 200


class _Point(NamedTuple):
    metric: m.Metric
    labels: tuple[object, ...]
    value: float
    trace_id: str = ""


class Results(Collector):
    def __init__(self, stages: Callable[[], list[StageStatus]], pipelines: Callable[[], list[PipelineStatus]]) -> None:
        self._stages, self._pipelines = stages, pipelines

    def collect(self) -> Iterable[Family]:
        families: dict[m.Metric, Family] = {}
        points = [point for stage in self._stages() for point in _of_stage(stage)]
        points += [point for pipeline in self._pipelines() for point in _of_pipeline(pipeline)]
        for metric, values, value, trace_id in points:
            if metric not in families:
                families[metric] = Family(metric.name.removesuffix("_total"), metric.help, metric.kind)
            labels = {
                name: "" if label is None else str(label)[:_MAX_LABEL]
                for name, label in zip(metric.labels, values, strict=True)
            }
            exemplar = Exemplar({"trace_id": trace_id}, 1) if trace_id else None
            families[metric].add_sample(metric.name, labels, value, exemplar=exemplar)
        return families.values()


def _of_stage(stage: StageStatus) -> Iterator[_Point]:
    where = (stage.stage, stage.partition)
    yield _Point(m.HELD, where, stage.open)
    yield _Point(m.PROCESSED, where, stage.time)
    yield from (_Point(m.EVENTS[event], where, count) for event, count in stage.counts.items() if event in m.EVENTS)
    yield from (_Point(m.LIMIT_HITS, (*where, limit), count) for limit, count in stage.limit_hits.items())


def _of_pipeline(pipeline: PipelineStatus) -> Iterator[_Point]:
    key = (pipeline.tenant, pipeline.name, pipeline.environment)
    open_incidents = [incident for incident in pipeline.incidents if not incident.resolved_at]
    yield _Point(m.SESSIONS, key, pipeline.sessions)
    yield _Point(m.HANDOFFS, key, pipeline.handoffs)
    yield _Point(m.WATCHED, key, pipeline.watched)
    yield _Point(m.OPEN_INCIDENTS, key, len(open_incidents))
    for tally in pipeline.verdicts:
        labels = (*key, tally.dimension, tally.sender, tally.receiver, tally.outcome)
        yield _Point(m.VERDICTS, labels, tally.count, tally.trace_id)
    for edge in pipeline.edges:
        yield _Point(m.LEARNED, (*key, edge.sender, edge.receiver), edge.readable / (edge.readable + edge.still_needed))
    for incident in open_incidents:
        yield from _of_incident((*key, incident.id), incident)


def _of_incident(key: tuple[str, ...], incident: Incident) -> Iterator[_Point]:
    heading = (*key, incident.dimension, incident.sender, incident.receiver, incident.field)
    cause = incident.cause
    yield _Point(m.INCIDENT, heading, 1)
    yield _Point(m.CAUSE, (*heading, cause.kind, cause.agent, cause.subject, cause.confidence), 1)
    yield _Point(m.FAILURE_RATIO, key, incident.after.rate)
    yield _Point(m.BASELINE_RATIO, key, incident.before.rate)
    yield _Point(m.ONSET, key, incident.onset.timestamp())
