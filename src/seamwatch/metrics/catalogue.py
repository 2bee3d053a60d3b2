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
    "Refused whole: `unauthenticated`, `malformed`, `too_large` for good; `overloaded`, `unavailable` for a retry.",
)
SERVER = _declare("server_info", "version public_url", "1 for each process. Alerts take their links from it.")
UNARCHIVED = _declare("unarchived_records_total", "", "Turns that could not be written to the archive of sessions.")
BACKLOG = _declare("backlog_bytes", "", "Embedded only: spans that are logged and not yet processed.")
MEMORY_BUDGET = _declare("memory_budget_bytes", "", "The memory that this process plans to stay within.")
MEMORY_HELD = _declare("memory_held_bytes", "holder", "What it holds in memory, by its own reckoning.")
PUSHBACKS = _declare(
    "memory_pushbacks_total", "holder", "Times that its share was full, so that it spilled, waited or refused."
)
KAFKA_UP = _declare("kafka_up", "", "1 while this process can reach Kafka.")
TOPIC_USABLE = _declare(
    "kafka_topic_usable", "topic", "0 while the topic is missing, or came back with wrong settings."
)
KAFKA_LAG = _declare(
    "kafka_lag_records", "step partition", "Kafka records that the step has yet to save. Every process reports all."
)
COLLECTOR_LOST = _declare(
    "collector_lost_records_total", "signal", "Records of the Collector's topic that were deleted before being read."
)

_PIPELINE = "tenant pipeline environment"
_INCIDENT = f"{_PIPELINE} incident"
_CHECK = "dimension sender receiver field"

SESSIONS = _declare("sessions_total", _PIPELINE, "Sessions that have ended, in which an agent ran.")
JUDGE_ASKED = _declare(
    "judge_asked_sessions_total", f"{_PIPELINE} purpose", "Queued for the judge, as `sample`, `burst` or `second_look`."
)
JUDGE_SKIPPED = _declare(
    "judge_skipped_sessions_total", f"{_PIPELINE} reason", "Sessions that the judge was not asked about, and why."
)
JUDGE_WAITING = _declare("judge_waiting_questions", _PIPELINE, "Sessions that await the judge.")
JUDGE_CALLS = _declare(
    "judge_calls_total", _PIPELINE, "Requests to the judge's endpoint, with those that were repeated."
)
JUDGE_VOIDED = _declare(
    "judge_voided_findings_total", _PIPELINE, "The judge's findings whose quote or agent is not in the session."
)
JUDGE_CUT = _declare("judge_cut_sessions_total", _PIPELINE, "Sessions of which the judge saw only a part.")
VERDICTS = _declare(
    "verdicts_total",
    f"{_PIPELINE} dimension sender receiver outcome",
    "Verdicts, with the latest trace as an exemplar. `sender` is empty for one about a single agent.",
)
EDGE_HANDOFFS = _declare("edge_handoffs_total", f"{_PIPELINE} sender receiver", "Handoffs over one edge.")
EDGE_READABLE = _declare(
    "edge_readable_handoffs_total",
    f"{_PIPELINE} sender receiver",
    "Those in which the receiver's input was captured. Their share is the coverage.",
)
LEARNED = _declare(
    "edge_learned_ratio",
    f"{_PIPELINE} sender receiver",
    "How far the edge's contract is learned. Below 1, a missing field is `unknown`.",
)
WATCHED = _declare("watched_checks", _PIPELINE, "Checks whose baseline is known well enough to find a drop.")
UNCOUNTED = _declare(
    "uncounted_total",
    f"{_PIPELINE} reason",
    "Left out of the rates: `old` sessions, as in a replay, those `sampled_out` in an overload, and `late` verdicts.",
)
TOLERATED = _declare(
    "tolerated_failure_ratio",
    f"{_PIPELINE} {_CHECK}",
    "For a check that a review loosened, the rate above which it alerts.",
)
OPEN_INCIDENTS = _declare("incidents_open", _PIPELINE, "Incidents that have not resolved.")
INCIDENT = _declare(
    "incident_info",
    f"{_INCIDENT} {_CHECK} severity owner",
    "1 for each open incident. Assertions set the last two.",
)
CAUSE = _declare(
    "incident_cause_info",
    f"{_INCIDENT} {_CHECK} severity owner kind agent subject confidence problem",
    "1 for each open incident, with its cause as now understood. The labels change when it is revised.",
)
FAILURE_RATIO = _declare("incident_failure_ratio", _INCIDENT, "The share of sessions that fail at present.")
BASELINE_RATIO = _declare("incident_baseline_ratio", _INCIDENT, "The share that failed before.")
ONSET = _declare("incident_onset_timestamp_seconds", _INCIDENT, "When the drop began, in the spans' own time.")
STANDING = _declare(
    "standing_finding_ratio",
    f"{_PIPELINE} finding {_CHECK} state",
    "For each standing finding, the share that has failed since its start. It is `open`, `confirmed` or `dismissed`.",
)

_ASSERTION = f"{_PIPELINE} assertion"
ASSERTED = _declare("assertion_sessions_total", f"{_ASSERTION} outcome", "Sessions that an assertion has graded.")
BREACHED = _declare(
    "assertion_breached", f"{_ASSERTION} severity owner", "1 while it is violated more than it tolerates, else 0."
)
TARGET = _declare("assertion_target_ratio", _ASSERTION, "The share of sessions that must pass. 1 is zero tolerance.")
STALE = _declare("assertion_stale_names", _ASSERTION, "Tools and agents that it names and that are no longer seen.")
QUARANTINED = _declare(
    "tool_quarantine_info", f"{_ASSERTION} tool", "1 for each tool that a breached assertion flags for quarantine."
)
CONFIG_LOADED = _declare("config_reload_successful", "", "0 while the config file is unusable and an older one holds.")
JUDGED = _declare(
    "judge_questions_total", "result", "By `pass`, `fail`, `unknown`, `error`, `too_long`, `over_budget` or `unlogged`."
)
JUDGE_TOKENS = _declare("judge_tokens_total", "", "Tokens that the judge's endpoint says it used.")

EVENTS = {
    event: _declare(f"{name}_total", "step partition", help)
    for event, name, help in [
        ("spans", "spans", "Distinct spans taken in."),
        ("duplicates", "duplicate_spans", "Spans and log records that had been taken in already."),
        ("late", "late_spans", "Spans that came after their trace had closed, and were graded as a further turn."),
        ("overflowed", "overflowed_spans", "Spans and log records past `limits.spans_per_trace`."),
        ("unplaced", "unplaced_records", "Log records and scores that belong to no known trace or session."),
        ("traces_without_agents", "traces_without_agents", "Traces in which no agent, model or tool was recognised."),
        ("wide_joins", "wide_joins", "Runs of an agent that follow more agents at once than get a handoff."),
        ("lone_agents", "sessions_without_handoffs", "Sessions with no handoff: one agent, or traces left unlinked."),
        ("paused", "paused_traces", "Times that a trace fell quiet before its root came, and was kept for its rest."),
        ("shared_ids", "shared_session_ids", "Session ids that many conversations shared, and that are now ignored."),
        ("lost_records", "lost_records", "Kafka records that were deleted before they were graded, and were skipped."),
        ("recreated_inputs", "recreated_inputs", "Times that the step's Kafka topic was created again or cut short."),
        ("unpublished_records", "unpublished_records", "Results that were not written, as their topic was unusable."),
        ("set_aside", "set_aside", "Records, traces and sessions that made a stage raise."),
    ]
}
"""By the name under which a stage counts it."""
GRADER_ERRORS = _declare(
    "grader_errors_total", "step partition grader", "Turns on which a grader raised, and which lack its verdicts."
)
LIMIT_HITS = _declare("limit_hits_total", "step partition limit", "Times that a limit was reached.")
UNWATCHED = _declare(
    "unwatched_total", "step partition limit", "Those of the hits that left something ungraded or unwatched."
)
HELD = _declare("held", "step partition", "Open traces, open sessions, or gradings that wait to be put in order.")
PROCESSED = _declare(
    "processed_timestamp_seconds",
    "step partition",
    "The arrival time of the last record that is processed and saved. Its distance from now is the lag.",
)

CHANGE = _declare(
    "change_timestamp_seconds",
    f"{_PIPELINE} kind agent subject",
    "When the latest change of this kind was first seen or announced, in the spans' own time.",
)
EDGE_SHARE = _declare(
    "edge_share_ratio", f"{_PIPELINE} sender receiver", "Of the last 200 sessions, those on the edge."
)
EDGE_DRIFT = _declare(
    "edge_drift_info", f"{_PIPELINE} sender receiver drift", "1 for an edge that is `new`, `vanished` or `reweighted`."
)
JACCARD = _declare("structure_jaccard_ratio", _PIPELINE, "From run to run, the share of distinct edges in common.")
SEQUENCE = _declare(
    "structure_sequence_ratio", _PIPELINE, "From run to run, the longest common subsequence of edges over the longer."
)
AGENT_PASSES = _declare(
    "composition_agent_pass_ratio",
    f"{_PIPELINE} agent basis",
    "An agent's pass rate in the last 1,000 sessions, by its outside `score` or by our `verdicts`.",
)
AGENT_FIRST = _declare(
    "composition_agent_first_failures", f"{_PIPELINE} agent", "Of those, where it was first to fail."
)
AGENT_GAIN = _declare(
    "composition_agent_gain_ratio",
    f"{_PIPELINE} agent",
    "An estimate of the end-to-end success that fixing it would buy.",
)
FAIL_TOGETHER = _declare(
    "composition_joint_failure_lift",
    f"{_PIPELINE} agent other_agent",
    "For agents that clearly fail together, how many times more often than by chance.",
)
PRODUCT = _declare("composition_product_ratio", _PIPELINE, "The product of the agents' pass rates.")
OBSERVED = _declare("composition_observed_ratio", _PIPELINE, "Success by end-to-end outside scores, if there are any.")
GAP = _declare("composition_gap_ratio", _PIPELINE, "The product less the observed rate.")
CASCADE_RADIUS = _declare(
    "cascade_radius_agents",
    f"{_PIPELINE} dimension",
    "The mean number of later agents that a first fault of this dimension reached, in the last 1,000 failed sessions.",
)
RECOVERED = _declare("cascade_recovered_ratio", f"{_PIPELINE} dimension", "The share of those that recovered.")
NOTICE = _declare(
    "cascade_notice_seconds", f"{_PIPELINE} dimension", "The median time to an error or a failing score, if one came."
)
