"""What the three dashboards show."""

from dataclasses import dataclass

from deploy.generate.panels import (
    COUNT,
    PER_SECOND,
    SECONDS,
    SHARE,
    Board,
    Panel,
    bars,
    figure,
    listing,
    marks,
    trend,
    variable,
)
from seamwatch.contracts import canary
from seamwatch.metrics import catalogue as m

_KEY = "tenant, pipeline, environment"
_EDGE = "sender, receiver"
_ON_AN_EDGE = 'sender!=""'
_PIPELINE_LEGEND = "{{pipeline}} {{environment}}"
_EDGE_LEGEND = "{{sender}} → {{receiver}}"
_RECENT = "$__rate_interval"


@dataclass(frozen=True)
class _Scope:
    """Queries within a dashboard's variables. While a partition moves, two workers export it: hence each `max`."""

    matchers: str

    def series(self, metric: m.Metric, *matchers: str) -> str:
        return f"{metric.name}{{{', '.join([self.matchers, *matchers])}}}"

    def level(self, metric: m.Metric, by: str, *matchers: str) -> str:
        return f"max by ({by}) ({self.series(metric, *matchers)})"

    def rate(self, metric: m.Metric, by: str, *matchers: str, over: str = _RECENT) -> str:
        each = f"rate({self.series(metric, *matchers)}[{over}])"
        return f"sum by ({by}) (max by (namespace, {', '.join(metric.labels)}) ({each}))"

    def own_rate(self, metric: m.Metric, by: str) -> str:
        """Of what each process counts for itself."""
        return f"sum by ({by}) (rate({self.series(metric)}[{_RECENT}]))"

    def failing(self, by: str, *matchers: str, over: str = _RECENT, of: m.Metric = m.VERDICTS) -> str:
        failed = self.rate(of, by, 'outcome="fail"', *matchers, over=over)
        return failed + " / " + self.rate(of, by, 'outcome!="unknown"', *matchers, over=over)

    def coverage(self, by: str, over: str = _RECENT) -> str:
        return f"{self.rate(m.EDGE_READABLE, by, over=over)} / {self.rate(m.EDGE_HANDOFFS, by, over=over)}"


_SELF = _Scope('namespace=~"$namespace"')
_FLEET = _Scope(f'{_SELF.matchers}, tenant=~"$tenant", environment=~"$environment", pipeline!="{canary.PIPELINE}"')
_ONE = _Scope(f'{_SELF.matchers}, tenant=~"$tenant", environment=~"$environment", pipeline="$pipeline"')

_NAMESPACE = variable("namespace", m.SERVER.name)
_SELECTORS = [_NAMESPACE, *(variable(label, _SELF.series(m.SESSIONS)) for label in ("tenant", "environment"))]

_FAILING = "Of the verdicts that are pass or fail, the share that fail."
_COVERAGE = "The share of handoffs in which the receiver's input was captured."


def _overview(scope: _Scope) -> list[Panel]:
    incidents = f"sum({scope.level(m.OPEN_INCIDENTS, f'namespace, {_KEY}')})"
    labels = "incident, pipeline, environment, dimension, sender, receiver, field, kind, agent, subject, confidence"
    found = "finding, pipeline, environment, dimension, sender, receiver, field, state"
    urls = f"topk by (namespace) (1, {_SELF.level(m.SERVER, 'namespace, public_url')})"
    causes = f"{scope.level(m.CAUSE, f'namespace, {labels}')} * on (namespace) group_left (public_url) {urls}"

    def beside(metric: m.Metric, factor: int = 1) -> str:
        scaled = "" if factor == 1 else f" * {factor}"
        return f"{causes} * on (incident) group_left () {scope.level(metric, 'incident')}{scaled}"

    return [
        figure("Open incidents", "Lasting drops and breached assertions.", incidents, red_from=1),
        figure("Sessions", "Sessions that end, per second.", scope.rate(m.SESSIONS, "", over="15m"), PER_SECOND),
        figure("Failing", f"{_FAILING} Last 15 minutes.", scope.failing("", over="15m"), SHARE),
        figure("Coverage", f"{_COVERAGE} Last 15 minutes.", scope.coverage("", over="15m"), SHARE),
        listing(
            "Open incidents and their causes",
            "`kind`, `agent` and `subject` name the change that is blamed. The link needs `web.public_url`.",
            labels,
            {
                "failing": (beside(m.FAILURE_RATIO), SHARE),
                "was": (beside(m.BASELINE_RATIO), SHARE),
                "since": (beside(m.ONSET, 1000), "dateTimeFromNow"),
            },
            link=("incident", "${__data.fields.public_url:raw}/incidents/${__value.raw}"),
        ),
        listing(
            "Standing findings",
            "What has looked wrong from the start. Confirm or dismiss it on the overview page.",
            found,
            {"failing": (scope.level(m.STANDING, found, 'state!="dismissed"'), SHARE)},
        ),
    ]


FLEET = Board(
    uid="seamwatch-fleet",
    title="Fleet",
    variables=_SELECTORS,
    rows={
        "Now": _overview(_FLEET),
        "Pipelines": [
            listing(
                "Pipelines",
                "Shares are over the dashboard's time range. A pipeline with no watched checks is still being learned.",
                "pipeline, environment, tenant",
                {
                    "open incidents": (_FLEET.level(m.OPEN_INCIDENTS, _KEY), COUNT),
                    "sessions": (_FLEET.rate(m.SESSIONS, _KEY, over="$__range"), PER_SECOND),
                    "failing": (_FLEET.failing(_KEY, over="$__range"), SHARE),
                    "coverage": (_FLEET.coverage(_KEY, over="$__range"), SHARE),
                    "watched checks": (_FLEET.level(m.WATCHED, _KEY), COUNT),
                },
                link=(
                    "pipeline",
                    "/d/seamwatch-pipeline?var-pipeline=${__value.raw:percentencode}&${__url_time_range}"
                    "&${datasource:queryparam}&${namespace:queryparam}&${tenant:queryparam}&${environment:queryparam}",
                ),
            ),
            trend("Failing", _FAILING, {_PIPELINE_LEGEND: _FLEET.failing(_KEY)}, SHARE, 8),
            trend("Coverage", _COVERAGE, {_PIPELINE_LEGEND: _FLEET.coverage(_KEY)}, SHARE, 8),
            trend("Sessions", m.SESSIONS.help, {_PIPELINE_LEGEND: _FLEET.rate(m.SESSIONS, _KEY)}, PER_SECOND, 8),
        ],
    },
)

PIPELINE = Board(
    uid="seamwatch-pipeline",
    title="Pipeline",
    variables=[*_SELECTORS, variable("pipeline", _FLEET.series(m.SESSIONS), several=False)],
    annotations=[
        marks("Changes", "blue", _ONE.level(m.CHANGE, "kind, agent, subject"), "{{kind}}", "{{agent}} {{subject}}"),
        marks("Onsets", "red", _ONE.level(m.ONSET, "incident"), "Onset", "Incident {{incident}}"),
    ],
    rows={
        "Now": _overview(_ONE),
        "Edges": [
            listing(
                "Edges",
                "`taken by` is a share of the latest sessions. Until `learned` is 100%, a missing field is unknown.",
                _EDGE,
                {
                    "taken by": (_ONE.level(m.EDGE_SHARE, _EDGE), SHARE),
                    "learned": (_ONE.level(m.LEARNED, _EDGE), SHARE),
                    "failing": (_ONE.failing(_EDGE, _ON_AN_EDGE, over="$__range"), SHARE),
                    "coverage": (_ONE.coverage(_EDGE, over="$__range"), SHARE),
                },
            ),
            trend("Failing, by edge", _FAILING, {_EDGE_LEGEND: _ONE.failing(_EDGE, _ON_AN_EDGE)}, SHARE),
            trend("Failing, by dimension", _FAILING, {"{{dimension}}": _ONE.failing("dimension")}, SHARE),
            trend("Coverage, by edge", _COVERAGE, {_EDGE_LEGEND: _ONE.coverage(_EDGE)}, SHARE, 8),
            trend(
                "Stability of the route",
                "How alike one session's path is to the next one's.",
                {"same edges": _ONE.level(m.JACCARD, ""), "same order": _ONE.level(m.SEQUENCE, "")},
                SHARE,
                8,
            ),
            trend(
                "Failing, by assertion",
                "Empty until assertions are declared.",
                {"{{assertion}}": _ONE.failing("assertion", of=m.ASSERTED)},
                SHARE,
                8,
            ),
        ],
        "Composition and cascades": [
            trend(
                "Composition gap",
                "What the agents' own pass rates promise, against end-to-end success. That needs an outside score.",
                {
                    "product of pass rates": _ONE.level(m.PRODUCT, ""),
                    "observed": _ONE.level(m.OBSERVED, ""),
                    "gap": _ONE.level(m.GAP, ""),
                },
                SHARE,
            ),
            trend(
                "Cascade radius",
                m.CASCADE_RADIUS.help,
                {"{{dimension}}": _ONE.level(m.CASCADE_RADIUS, "dimension")},
                COUNT,
            ),
            bars("Pass rate", m.AGENT_PASSES.help, "{{agent}}", _ONE.level(m.AGENT_PASSES, "agent"), SHARE),
            bars("Gain from a fix", m.AGENT_GAIN.help, "{{agent}}", _ONE.level(m.AGENT_GAIN, "agent"), SHARE),
            bars(
                "Recovered",
                "By the dimension of the first fault, the share of failed sessions that recovered.",
                "{{dimension}}",
                _ONE.level(m.RECOVERED, "dimension"),
                SHARE,
            ),
        ],
    },
)

_ON_KAFKA = ("lost_records", "recreated_inputs", "unpublished_records")
_LAG = f"time() - {_SELF.level(m.PROCESSED, 'step, partition')}"
_LIMIT_HITS = f"sum by (limit) ({_SELF.level(m.LIMIT_HITS, 'step, partition, limit')})"
_NO_LIMIT = f'label_replace(0 * {_SELF.level(m.HELD, "")}, "limit", "none", "", "")'
"""A limit has no series until it is reached."""
_SLOT_LEGEND = "{{step}}/{{partition}}"

HEALTH = Board(
    uid="seamwatch-health",
    title="Health",
    variables=[_NAMESPACE],
    rows={
        "Now": [
            figure("Processes", "Those that are scraped.", f"count({_SELF.series(m.SERVER)})"),
            figure("Spans", "Distinct spans per second.", _SELF.rate(m.EVENTS["spans"], ""), PER_SECOND),
            figure("Lag", "Of the partition that is furthest behind.", f"max({_LAG})", SECONDS, red_from=600),
            figure(
                "Set aside",
                "What made a stage raise, ever.",
                f"sum({_SELF.level(m.EVENTS['set_aside'], 'step, partition')})",
            ),
        ],
        "Receiving": [
            trend(
                "Accepted",
                m.ACCEPTED.help,
                {"{{signal}} over {{transport}}": _SELF.own_rate(m.ACCEPTED, "signal, transport")},
                PER_SECOND,
            ),
            trend(
                "Turned away",
                m.REFUSED.help,
                {
                    "requests: {{reason}}": _SELF.own_rate(m.REFUSED, "reason"),
                    "unusable {{signal}}": _SELF.own_rate(m.REJECTED, "signal"),
                },
                PER_SECOND,
            ),
        ],
        "Grading": [
            trend("Lag", m.PROCESSED.help, {_SLOT_LEGEND: _LAG}, SECONDS),
            trend(
                "Held", m.HELD.help, {"{{step}}": f"sum by (step) ({_SELF.level(m.HELD, 'step, partition')})"}, COUNT
            ),
            trend(
                "Not graded as usual",
                "`seamwatch doctor` tells why.",
                {
                    event.replace("_", " "): _SELF.rate(metric, "")
                    for event, metric in m.EVENTS.items()
                    if event not in ("spans", *_ON_KAFKA)
                },
                PER_SECOND,
            ),
            trend("Limits reached", m.LIMIT_HITS.help, {"{{limit}}": f"{_LIMIT_HITS} or on () {_NO_LIMIT}"}, COUNT),
        ],
        "The log": [
            trend("Backlog (embedded)", m.BACKLOG.help, {"backlog": _SELF.level(m.BACKLOG, "")}, "bytes", 6),
            trend(
                "Unread (Kafka)",
                m.KAFKA_LAG.help,
                {_SLOT_LEGEND: _SELF.level(m.KAFKA_LAG, "step, partition")},
                COUNT,
                6,
            ),
            trend(
                "Reachable (Kafka)", m.KAFKA_UP.help, {"{{instance}}": _SELF.level(m.KAFKA_UP, "instance")}, COUNT, 8
            ),
            trend(
                "Lost (Kafka)",
                "Records that were deleted before they were graded, inputs that were recreated, and unwritten results.",
                {
                    event.replace("_", " "): f"sum({_SELF.level(m.EVENTS[event], 'step, partition')})"
                    for event in _ON_KAFKA
                },
                COUNT,
                6,
            ),
        ],
    },
)

BOARDS = [FLEET, PIPELINE, HEALTH]
