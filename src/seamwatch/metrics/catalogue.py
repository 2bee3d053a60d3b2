"""Every metric, declared once. The exporter and docs/metrics.md are both made from this list."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    name: str
    kind: Literal["counter", "gauge"]
    labels: tuple[str, ...]
    help: str


CATALOGUE: list[Metric] = []


def _declare(name: str, labels: str, help: str) -> Metric:
    metric = Metric(f"seamwatch_{name}", "counter" if name.endswith("_total") else "gauge", tuple(labels.split()), help)
    CATALOGUE.append(metric)
    return metric


ACCEPTED = _declare("receiver_accepted_total", "signal transport", "Spans and log records that were durably logged.")
REJECTED = _declare(
    "receiver_rejected_total", "signal transport", "Spans and log records that were unusable, in usable requests."
)
REFUSED = _declare(
    "receiver_refused_requests_total",
    "signal transport reason",
    "Requests refused whole: `malformed` and `too_large` for good, `overloaded` and `unavailable` for a retry.",
)
BACKLOG = _declare("backlog_bytes", "", "Embedded only: spans that are logged and not yet processed.")

_PIPELINE = "tenant pipeline environment"
_INCIDENT = f"{_PIPELINE} incident"
_CHECK = "dimension sender receiver field"

SESSIONS = _declare("sessions_total", _PIPELINE, "Sessions that have ended, in which an agent ran.")
HANDOFFS = _declare("handoffs_total", _PIPELINE, "Handoffs between agents.")
VERDICTS = _declare(
    "verdicts_total",
    f"{_PIPELINE} dimension sender receiver outcome",
    "Verdicts, with the latest trace as an exemplar. `sender` is empty for one about a single agent.",
)
LEARNED = _declare(
    "edge_learned_ratio",
    f"{_PIPELINE} sender receiver",
    "How far the edge's contract is learned. Below 1, a missing field is `unknown`.",
)
WATCHED = _declare("watched_checks", _PIPELINE, "Checks whose baseline is known well enough to find a drop.")
OPEN_INCIDENTS = _declare("incidents_open", _PIPELINE, "Incidents that have not resolved.")
INCIDENT = _declare("incident_info", f"{_INCIDENT} {_CHECK}", "1 for each open incident.")
CAUSE = _declare(
    "incident_cause_info",
    f"{_INCIDENT} {_CHECK} kind agent subject confidence",
    "1 for each open incident, with its cause as now understood. The labels change when it is revised.",
)
FAILURE_RATIO = _declare("incident_failure_ratio", _INCIDENT, "The share of sessions that fail since the onset.")
BASELINE_RATIO = _declare("incident_baseline_ratio", _INCIDENT, "The share that failed before.")
ONSET = _declare("incident_onset_timestamp_seconds", _INCIDENT, "When the drop began, in the spans' own time.")

EVENTS = {
    event: _declare(f"{name}_total", "step partition", help)
    for event, name, help in [
        ("spans", "spans", "Distinct spans taken in."),
        ("duplicates", "duplicate_spans", "Spans and log records that had been taken in already."),
        ("late", "late_spans", "Spans that came after their trace had closed, and were graded as a further turn."),
        ("overflowed", "overflowed_spans", "Spans and log records past `limits.spans_per_trace`."),
        ("unplaced", "unplaced_records", "Log records and scores that belong to no known trace or session."),
        ("traces_without_agents", "traces_without_agents", "Traces in which no agent, model or tool was recognised."),
        ("lone_agents", "sessions_without_handoffs", "Sessions with no handoff: one agent, or traces left unlinked."),
        ("set_aside", "set_aside", "Records, traces and sessions that made a stage raise."),
    ]
}
"""By the name under which a stage counts it."""
LIMIT_HITS = _declare("limit_hits_total", "step partition limit", "Times that a setting under `limits` was reached.")
HELD = _declare("held", "step partition", "Open traces, open sessions, or gradings that wait to be put in order.")
PROCESSED = _declare(
    "processed_timestamp_seconds",
    "step partition",
    "The arrival time of the last record that is processed and saved. Its distance from now is the lag.",
)
