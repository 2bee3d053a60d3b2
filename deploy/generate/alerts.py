"""Every alert, once. Texts are written as Grafana reads them, and rule_files.py turns them into Prometheus's.

An alert's labels are its identity. They never include the instance, since partitions move between workers, nor an
incident's heading or cause, since those are revised.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from seamwatch.contracts import canary
from seamwatch.metrics import catalogue as m
from seamwatch.model.verdict import OTHER


@dataclass(frozen=True, kw_only=True)
class Alert:
    name: str
    query: str
    """It fires for each series that this returns. Their values must be above zero, for Grafana's threshold."""
    wait: str = "0s"
    severity: str | None
    """None keeps the label that the query returns."""
    summary: str
    description: str
    """`$values.alert.Value` is the query's value, and `with $values.NAME` looks up a detail."""
    details: dict[str, Callable[[str], str]] = field(default_factory=dict)
    """Queries, given label matchers. Each must have data while the alert fires, or Grafana reports none at all."""
    fires_when_blind: bool = False
    """Grafana also fires it when its data source fails or gives nothing. The query must return no labels."""


_PIPELINE = "namespace, tenant, pipeline, environment"
_INCIDENT = f"{_PIPELINE}, incident"
_SLOT = "namespace, step, partition"
_REAL = f'pipeline!="{canary.PIPELINE}"'

_HOLD = "10m"
"""How long a series may be absent, as in a restart or a rebalance, before its alert resolves."""


def _latest(series: str, by: str) -> str:
    return f"max by ({by}) (last_over_time({series}[{_HOLD}]))"


def _open(dimension: str, by: str = _INCIDENT) -> str:
    return _latest(f"{m.INCIDENT.name}{{{dimension}, {_REAL}}}", by)


def _figure(metric: m.Metric, nearest: float) -> Callable[[str], str]:
    def query(matchers: str) -> str:
        series = f"{metric.name}{{{matchers}}}"
        return f"round(max by ({_INCIDENT}) ({series}) or {_latest(series, _INCIDENT)}, {nearest})"

    return query


def _cause(matchers: str) -> str:
    """The last heading and cause that were seen, with the outside URL if there is one."""
    seen = f"timestamp({m.CAUSE.name}{{{matchers}}})"
    every = f"max by (namespace, {', '.join(m.CAUSE.labels)}) ({seen} or max_over_time({seen}[{_HOLD}:10s]))"
    url = _latest(f'{m.SERVER.name}{{public_url!=""}}', "namespace, public_url")
    return (
        f"topk by ({_INCIDENT}) (1, {every}) * on (namespace) group_left (public_url) "
        f"(topk by (namespace) (1, {url}) or on (namespace) {_latest(m.CAUSE.name, 'namespace')})"
    )


_DETAILS = {
    "cause": _cause,
    "rate": _figure(m.FAILURE_RATIO, 0.001),
    "baseline": _figure(m.BASELINE_RATIO, 0.001),
    "onset": _figure(m.ONSET, 1),
}

_WHERE = "{{ $labels.pipeline }}{{ with $labels.environment }} ({{ . }}){{ end }}"
_EDGE = '{{ with .Labels.sender }}{{ . }} → {{ end }}{{ or .Labels.receiver "the whole run" }}'
_CHECK_FAILS = "{{ .Labels.dimension }}{{ with .Labels.field }} `{{ . }}`{{ end }} fails at " + _EDGE
_RATES = (
    "{{ with $values.rate }} in {{ humanizePercentage .Value }} of sessions{{ end }}"
    "{{ with $values.baseline }} (was {{ humanizePercentage .Value }}){{ end }}"
    "{{ with $values.onset }} since {{ humanizeTimestamp .Value }}{{ end }}."
)
_CAUSE_AND_LINK = (
    '{{ if eq .Labels.kind "unknown" }} Cause unknown: no recorded change explains it.'
    "{{ else }} Cause ({{ .Labels.confidence }}): {{ .Labels.kind }} change"
    "{{ with .Labels.agent }} in {{ . }}{{ end }}{{ with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}"
    "{{ with .Labels.public_url }} {{ . }}/incidents/{{ $labels.incident }}{{ end }}"
)


def _story(finding: str) -> str:
    return _WHERE + ": {{ with $values.cause }}" + finding + _RATES + _CAUSE_AND_LINK + "{{ end }}"


_BREACHES = _open('dimension="assertion"', f"{_INCIDENT}, field, severity, owner")
_NO_TOLERANCE = (
    f'label_replace({_latest(m.TARGET.name, f"{_PIPELINE}, assertion")} == 1, "field", "$1", "assertion", "(.*)")'
)

_SESSIONS = f'{m.SESSIONS.name}{{{_REAL}, pipeline!="{OTHER}"}}'


def _ended(window: str, offset: str = "") -> str:
    """Sessions in a window. The total survives a restart and follows its partition, so `increase` is not needed."""
    span = f"{_SESSIONS}[{window}]{offset and f' offset {offset}'}"
    return f"(max by ({_PIPELINE}) (max_over_time({span})) - min by ({_PIPELINE}) (min_over_time({span})))"


_PROCESSED = f"max by ({_SLOT}) ({m.PROCESSED.name})"
_LAG = f"max by (namespace) (time() - {_PROCESSED})"
_STANDING = f"{_PROCESSED} == max by ({_SLOT}) ({m.PROCESSED.name} offset 5m)"
_UNOWNED = f"max by ({_SLOT}) ({m.KAFKA_LAG.name}) unless {_PROCESSED}"
_STALLED = f"count by (namespace) (({_STANDING}) or ({_UNOWNED}))"


def _because(metric: m.Metric, reason: str) -> str:
    return f'label_replace(increase({metric.name}[5m]), "reason", "{reason}", "", "")'


def _newly_lost(metric: m.Metric, by: str) -> str:
    """A loss is counted as a process starts after a long absence, so `increase` would have no earlier sample."""
    now, before = f"max by ({by}) ({metric.name})", f"max by ({by}) (last_over_time({metric.name}[30d] offset 1h))"
    return f"({now} - {before} or {now})"


def _as_limit(series: str, limit: str) -> str:
    return f'label_replace(increase({series}[30m]), "limit", "{limit}", "", "")'


_UNWATCHED = " or ".join(
    [
        f"increase({m.UNWATCHED.name}[30m])",
        _as_limit(m.EVENTS["wide_joins"].name, "wide_joins"),
        _as_limit(f'{m.UNCOUNTED.name}{{reason="late"}}', "late_verdicts"),
    ]
)

ALERTS = [
    Alert(
        name="SeamwatchHandoffDrift",
        query=_open('dimension!~"assertion|coverage"'),
        severity="warning",
        summary="A pipeline's handoffs have become worse, and have stayed so.",
        description=_story("{{ with .Labels.problem }}{{ . }}{{ else }}" + _CHECK_FAILS + "{{ end }}"),
        details=_DETAILS,
    ),
    Alert(
        name="SeamwatchAssertionViolated",
        query=f"{_BREACHES} and on ({_PIPELINE}, field) {_NO_TOLERANCE}",
        severity=None,
        summary="An assertion with no tolerance was violated.",
        description=_story("`{{ .Labels.field }}` was violated at " + _EDGE + ","),
        details=_DETAILS,
    ),
    Alert(
        name="SeamwatchAssertionUnderTarget",
        query=f"{_BREACHES} unless on ({_PIPELINE}, field) {_NO_TOLERANCE}",
        severity=None,
        summary="An assertion passes less often than its target.",
        description=_story("`{{ .Labels.field }}` is under its target, failing"),
        details=_DETAILS,
    ),
    Alert(
        name="SeamwatchCoverageLost",
        query=_open('dimension="coverage"'),
        severity="warning",
        summary="Handoffs that could be graded no longer can.",
        description=_story("the content at " + _EDGE + " cannot be seen"),
        details=_DETAILS,
    ),
    Alert(
        name="SeamwatchNoTraffic",
        # At 200 sessions in six hours, half an hour without one is not chance. A nightly or weekly lull is no fault.
        query=(
            f"({_ended('6h')} >= 200 and {_ended('30m')} == 0)"
            f" unless {_ended('30m', '1d')} < 5 unless {_ended('30m', '7d')} < 5"
            f" unless on (namespace) {_LAG} > 600 unless on (namespace) {_STALLED}"
            # A pipeline that lost its place and came back counts from zero.
            f" unless max by ({_PIPELINE}) ({_SESSIONS}) < 200"
        ),
        wait="5m",
        severity="warning",
        summary="A busy pipeline has gone silent.",
        description=_WHERE + ": no session for 30 minutes, after {{ $values.alert.Value }} in six hours.",
    ),
    Alert(
        name="SeamwatchDown",
        query='absent(up{job="seamwatch"} == 1)',
        wait=_HOLD,
        severity="critical",
        summary="No seamwatch process can be scraped.",
        description="No target of the job `seamwatch` is up, so no handoff is being watched.",
        fires_when_blind=True,
    ),
    Alert(
        name="SeamwatchStalled",
        query=_STALLED,
        wait="10m",
        severity="critical",
        summary="Grading has stopped.",
        description="Partitions that make no progress or have no worker: {{ $values.alert.Value }}.",
    ),
    Alert(
        name="SeamwatchLagging",
        query=f"{_LAG} > 600 unless on (namespace) {_STALLED}",
        wait="10m",
        severity="warning",
        summary="Grading is falling behind.",
        description="Grading is {{ humanizeDuration $values.alert.Value }} behind, and alerts will be as late.",
    ),
    Alert(
        name="SeamwatchRejectingData",
        # Longer than the window, so that one bad request pages nobody.
        query=(
            f"sum by (namespace, reason) (increase({m.REFUSED.name}[5m])"
            f" or {_because(m.REJECTED, 'unusable')} or {_because(m.EVENTS['set_aside'], 'set_aside')}"
            f" or {_because(m.GRADER_ERRORS, 'grader_error')}) > 0"
        ),
        wait="15m",
        severity="warning",
        summary="Telemetry keeps being turned away.",
        description="For 15 minutes, some telemetry has been turned away as `{{ $labels.reason }}`.",
    ),
    Alert(
        name="SeamwatchGoingUnwatched",
        # Longer than the window, so that a burst pages nobody. Nor does an outsize session now and then.
        query=f"sum by (namespace, limit) ({_UNWATCHED}) >= 5",
        wait="1h",
        severity="warning",
        summary="A limit keeps leaving something unwatched.",
        description="For an hour, some traffic has gone ungraded or unwatched because of `{{ $labels.limit }}`.",
    ),
    Alert(
        name="SeamwatchDataLost",
        query=(
            f"sum by (namespace) ({_newly_lost(m.EVENTS['lost_records'], _SLOT)} > 0"
            f" or {_newly_lost(m.COLLECTOR_LOST, 'namespace, instance, signal')} > 0)"
        ),
        severity="warning",
        summary="Kafka deleted records before they were graded.",
        description="Records that were skipped: {{ $values.alert.Value }}.",
    ),
    Alert(
        name="SeamwatchTopicUnusable",
        query=f"count by (namespace, topic) ({m.TOPIC_USABLE.name} == 0)",
        wait="5m",
        severity="critical",
        summary="One of seamwatch's Kafka topics is gone.",
        description="The topic `{{ $labels.topic }}` is missing, or has come back with the wrong settings.",
    ),
    Alert(
        name="SeamwatchTopicRecreated",
        query=f"sum by (namespace, step) ({_newly_lost(m.EVENTS['recreated_inputs'], _SLOT)} > 0)",
        severity="warning",
        summary="A Kafka topic was created again, and what was unread in it is lost.",
        description="The input of the `{{ $labels.step }}` step began anew. The log says how far it had been read.",
    ),
    Alert(
        name="SeamwatchConfigRejected",
        query=f"count by (namespace) ({m.CONFIG_LOADED.name} == 0)",
        wait="10m",
        severity="warning",
        summary="The config file is unusable.",
        description="The config from before still holds, and the next restart will fail. The log names the fault.",
    ),
]
