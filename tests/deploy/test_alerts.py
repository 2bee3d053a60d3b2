"""Each alert fires and stays quiet under promtool. Series have a sample a minute, and times are in minutes."""

import subprocess
from typing import NamedTuple

import pytest
import yaml

from deploy.generate import ROOT
from deploy.generate.alerts import ALERTS
from tests.support.services import require

BY_NAME = {alert.name: alert for alert in ALERTS}
DESK = {"tenant": "default", "pipeline": "refund-desk"}
INCIDENT = DESK | {"incident": "a41f09"}
HEADING = {"dimension": "payload", "sender": "intake", "receiver": "policy", "field": "order.currency"}
PROMPT = {"kind": "prompt", "agent": "intake", "confidence": "likely"}
UNKNOWN = {"kind": "unknown", "confidence": "unknown"}
SLOT = {"step": "trends", "partition": "0"}

RATES = "in 41.3% of sessions (was 3%) since 2026-12-01 14:02:10 +0000 UTC."
BLAME = "Cause (likely): prompt change in intake."
LINK = "https://seamwatch.example.com/incidents/a41f09"


def series(name, values, labels=(), **more):
    matchers = ",".join(f'{label}="{value}"' for label, value in {"instance": "a", **dict(labels), **more}.items())
    return [{"series": f"{name if name == 'up' else f'seamwatch_{name}'}{{{matchers}}}", "values": values}]


URL = series("server_info", "1x90", public_url="https://seamwatch.example.com")


def incident(heading=HEADING, cause=PROMPT, during="{}x90", key=INCIDENT, **more):
    """`during` is promtool's notation, with `{}` for the value."""
    figures = {"failure_ratio": 0.41333, "baseline_ratio": 0.03, "onset_timestamp_seconds": 1796133730.2}
    made = series("incident_info", during.format(1), key | heading, **more)
    made += series("incident_cause_info", during.format(1), key | heading | cause, **more)
    return made + [s for n, v in figures.items() for s in series(f"incident_{n}", during.format(v), key, **more)]


BREACH = {"field": "verify-first", "severity": "critical", "owner": "payments"}


def breach(target):
    heading = BREACH | {"dimension": "assertion", "receiver": "payout"}
    return incident(heading) + series("assertion_target_ratio", f"{target}x90", DESK, assertion="verify-first")


def sessions(values):
    return series("sessions_total", values, DESK)


def processed(values, **more):
    return series("processed_timestamp_seconds", values, SLOT, **more)


class Case(NamedTuple):
    given: list
    fires: str | None = None
    labels: dict | None = None
    text: str = ""
    at: int = 30
    quiet: str | None = None
    """The alert that this comes close to. No other may fire either."""


CASES = {
    "drift": Case(
        incident() + URL,
        "SeamwatchHandoffDrift",
        INCIDENT,
        f"refund-desk: payload `order.currency` fails at intake → policy {RATES} {BLAME} {LINK}",
    ),
    "drift in the user's words": Case(
        incident(cause=PROMPT | {"problem": "intake's messages to policy now break off"}) + URL,
        "SeamwatchHandoffDrift",
        INCIDENT,
        f"refund-desk: intake's messages to policy now break off {RATES} {BLAME} {LINK}",
    ),
    "drift with no cause, edge or URL": Case(
        incident({"dimension": "score", "field": "solved"}, UNKNOWN, environment="staging"),
        "SeamwatchHandoffDrift",
        INCIDENT | {"environment": "staging"},
        f"refund-desk (staging): score `solved` fails at the whole run {RATES} "
        "Cause unknown: no recorded change explains it.",
    ),
    "drift while its pod restarts": Case(
        incident(cause=UNKNOWN, during="{}x22 stale")[:2]
        + incident(during="_x23 {}x1 stale")
        + series("server_info", "1x24 stale", public_url="https://seamwatch.example.com")
        + series("server_info", "1x90", instance="sidecar"),
        "SeamwatchHandoffDrift",
        INCIDENT,
        f"refund-desk: payload `order.currency` fails at intake → policy {RATES} {BLAME} {LINK}",
    ),
    "a resolved incident": Case(incident(during="{}x15 stale"), quiet="SeamwatchHandoffDrift"),
    "the canary": Case(incident(pipeline="seamwatch-canary"), quiet="SeamwatchHandoffDrift"),
    "a violation": Case(
        breach(1) + URL,
        "SeamwatchAssertionViolated",
        INCIDENT | BREACH,
        f"refund-desk: `verify-first` was violated at payout, {RATES} {BLAME} {LINK}",
    ),
    "a breach that only blocks the gate": Case(
        series("assertion_breached", "1x90", DESK, assertion="verify-first")
        + series("assertion_target_ratio", "1x90", DESK, assertion="verify-first"),
        quiet="SeamwatchAssertionViolated",
    ),
    "under target": Case(
        breach(0.98),
        "SeamwatchAssertionUnderTarget",
        INCIDENT | BREACH,
        f"refund-desk: `verify-first` is under its target, failing {RATES} {BLAME}",
    ),
    "failures within the target": Case(
        series("assertion_sessions_total", "0+1x90", DESK, assertion="verify-first", outcome="fail")
        + series("assertion_target_ratio", "0.98x90", DESK, assertion="verify-first"),
        quiet="SeamwatchAssertionUnderTarget",
    ),
    "lost coverage": Case(
        incident({"dimension": "coverage", "sender": "intake", "receiver": "policy"}, PROMPT | {"subject": "v2"}),
        "SeamwatchCoverageLost",
        INCIDENT,
        f"refund-desk: the content at intake → policy cannot be seen {RATES} "
        "Cause (likely): prompt change in intake (v2).",
    ),
    "content that was never captured": Case(
        series("verdicts_total", "0+50x90", DESK, dimension="payload", outcome="unknown"), quiet="SeamwatchCoverageLost"
    ),
    "silence": Case(
        sessions("0+10x50 500x50"),
        "SeamwatchNoTraffic",
        DESK,
        "refund-desk: no session for 30 minutes, after 500 in six hours.",
        at=90,
    ),
    "silence in a pipeline that is seldom used": Case(sessions("0+1x50 50x50"), at=90, quiet="SeamwatchNoTraffic"),
    "the same lull as yesterday": Case(
        sessions("0+10x50 500x1388 500+10x50 1000x50"), at=24 * 60 + 90, quiet="SeamwatchNoTraffic"
    ),
    "down": Case(
        series("up", "1x10 0x80", job="seamwatch"),
        "SeamwatchDown",
        text="No target of the job `seamwatch` is up, so no handoff is being watched.",
    ),
    "a restart": Case(series("up", "1x22 0x8 1x60", job="seamwatch"), quiet="SeamwatchDown"),
    "stalled, which explains the silence and the lag": Case(
        processed("0+60x50 3000x50") + sessions("0+10x50 500x50"),
        "SeamwatchStalled",
        text="Partitions that make no progress or have no worker: 1.",
        at=90,
    ),
    "no worker": Case(
        series("kafka_lag_records", "0+9x90", SLOT),
        "SeamwatchStalled",
        text="Partitions that make no progress or have no worker: 1.",
    ),
    "a partition that moves": Case(
        processed("0+60x10 stale")
        + processed("_x13 780+60x70", instance="b")
        + series("kafka_lag_records", "3x90", SLOT),
        quiet="SeamwatchStalled",
    ),
    "lagging": Case(
        processed("0+20x90"), "SeamwatchLagging", text="Grading is 20m 0s behind, and alerts will be as late."
    ),
    "a steady small lag": Case(processed("-120+60x90"), quiet="SeamwatchLagging"),
    "refusals": Case(
        series("receiver_refused_requests_total", "0+1x90", reason="too_large"),
        "SeamwatchRejectingData",
        {"reason": "too_large"},
        "For 15 minutes, some telemetry has been turned away as `too_large`.",
    ),
    "unusable spans": Case(
        series("receiver_rejected_total", "0+1x90") + series("set_aside_total", "4x90", SLOT),
        "SeamwatchRejectingData",
        {"reason": "unusable"},
        "For 15 minutes, some telemetry has been turned away as `unusable`.",
    ),
    "one bad burst": Case(
        series("receiver_refused_requests_total", "0x26 900x60", reason="malformed"), quiet="SeamwatchRejectingData"
    ),
    "a live pipeline with no place": Case(
        series("unwatched_total", "0+1x90", SLOT, limit="pipelines"),
        "SeamwatchGoingUnwatched",
        {"limit": "pipelines"},
        "For an hour, some traffic has gone ungraded or unwatched because of `pipelines`.",
        at=80,
    ),
    "sampling that comes and goes, on a partition that moves": Case(
        series("unwatched_total", "0+500x9 4500x10 5000+500x9 stale", SLOT, limit="overload")
        + series(
            "unwatched_total", "_x35 9500x9 10000+500x9 14500x15 15000+500x20", SLOT, limit="overload", instance="b"
        ),
        "SeamwatchGoingUnwatched",
        {"limit": "overload"},
        "For an hour, some traffic has gone ungraded or unwatched because of `overload`.",
        at=80,
    ),
    "scores that keep coming too late": Case(
        series("uncounted_total", "0+1x90", DESK, reason="late")
        + series("uncounted_total", "0+9x90", DESK, reason="old"),
        "SeamwatchGoingUnwatched",
        {"limit": "late_verdicts"},
        "For an hour, some traffic has gone ungraded or unwatched because of `late_verdicts`.",
        at=80,
    ),
    "harmless hits, a burst, and an outsize session now and then": Case(
        series("limit_hits_total", "0+50x90", SLOT, limit="sample_bytes")
        + series("limit_hits_total", "0+50x90", SLOT, limit="pipelines")
        + series("unwatched_total", "0x90", SLOT, limit="pipelines")
        + series("unwatched_total", "0x15 900+900x9 9000x65", SLOT, limit="overload")
        + series("unwatched_total", "0x5 1x15 2x15 3x15 4x15 5x25", SLOT, limit="spans_per_trace"),
        at=80,
        quiet="SeamwatchGoingUnwatched",
    ),
    "a pipeline that lost its place and came back": Case(
        sessions("500x20 stale _x9 1x70"), at=90, quiet="SeamwatchNoTraffic"
    ),
    "the sessions of a pipeline that was put out": Case(
        series("sessions_total", "0x20 500x80", DESK, pipeline="(other)"), at=90, quiet="SeamwatchNoTraffic"
    ),
    "a gap found by a worker that was long away": Case(
        series("lost_records_total", "5x10 stale", SLOT)
        + series("lost_records_total", "_x85 45x9", SLOT, instance="b"),
        "SeamwatchDataLost",
        text="Records that were skipped: 40.",
        at=90,
    ),
    "an old gap whose partition moves": Case(
        series("lost_records_total", "5x80 stale", SLOT) + series("lost_records_total", "_x85 5x9", SLOT, instance="b"),
        at=90,
        quiet="SeamwatchDataLost",
    ),
    "a deleted topic": Case(
        series("kafka_topic_usable", "1x10 0x80", topic="seamwatch.verdicts"),
        "SeamwatchTopicUnusable",
        {"topic": "seamwatch.verdicts"},
        text="The topic `seamwatch.verdicts` is missing, or has come back with the wrong settings.",
    ),
    "a topic that was soon back": Case(
        series("kafka_topic_usable", "1x26 0x3 1x60", topic="seamwatch.verdicts"), quiet="SeamwatchTopicUnusable"
    ),
    "an input that was created again while no worker ran": Case(
        series("recreated_inputs_total", "0x10 stale", SLOT)
        + series("recreated_inputs_total", "_x85 1x9", SLOT, instance="b"),
        "SeamwatchTopicRecreated",
        {"step": "trends"},
        text="The input of the `trends` step began anew. The log says how far it had been read.",
        at=90,
    ),
    "an input that was created again long ago": Case(
        series("recreated_inputs_total", "1x95", SLOT), at=90, quiet="SeamwatchTopicRecreated"
    ),
    "a bad config": Case(
        series("config_reload_successful", "1x10 0x80"),
        "SeamwatchConfigRejected",
        text="The config from before still holds, and the next restart will fail. The log names the fault.",
    ),
    "a config that was soon mended": Case(
        series("config_reload_successful", "1x24 0x6 1x60"), quiet="SeamwatchConfigRejected"
    ),
}


def promtool(folder, given, alerts=(), queries=()):
    if not any(item["series"].startswith("up{") for item in given):
        given = given + series("up", "1x1600", job="seamwatch")
    test = {"interval": "1m", "input_series": given, "alert_rule_test": list(alerts), "promql_expr_test": list(queries)}
    file = folder / "test.yaml"
    file.write_text(yaml.safe_dump({"rule_files": [str(ROOT / "deploy/prometheus/rules.yaml")], "tests": [test]}))
    command = [require("promtool", "apt-get install prometheus"), "test", "rules", file]
    done = subprocess.run(command, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def expecting(name, at, *labels_and_texts):
    alert = BY_NAME[name]
    fixed = {"summary": alert.summary, "runbook_url": f"docs/alerts.md#{name.lower()}"}
    expected = [
        {"exp_labels": {"severity": alert.severity} | labels, "exp_annotations": fixed | {"description": text}}
        for labels, text in labels_and_texts
    ]
    return {"alertname": name, "eval_time": f"{at}m", "exp_alerts": expected}


def giving(query, at, value):
    return {"expr": query, "eval_time": f"{at}m", "exp_samples": [{"labels": "{}", "value": value}]}


def test_every_alert_has_a_firing_and_a_quiet_case():
    assert {case.fires for case in CASES.values()} == {case.quiet for case in CASES.values()} == {*BY_NAME, None}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_just_the_right_alert_fires_with_its_text(tmp_path, case):
    alerts = [expecting(name, case.at, *[(case.labels or {}, case.text)] * (name == case.fires)) for name in BY_NAME]
    # Grafana fires on a value above zero, and only if each of the rule's queries has data.
    alert = BY_NAME.get(case.fires)
    queries = [f"({alert.query}) > 0", *(detail("") for detail in alert.details.values())] if alert else []
    promtool(tmp_path, case.given, alerts, [giving(f"count({query})", case.at, 1) for query in queries])


def test_one_incident_pages_once_though_it_is_revised_and_its_partition_moves(tmp_path):
    first = {"dimension": "score", "receiver": "payout", "field": "refund_correct"}
    given = incident(first, UNKNOWN, "{}x9 stale")[:2] + incident(during="_x10 {}x9 stale")
    given += incident(cause=PROMPT | {"confidence": "confirmed"}, during="_x24 {}x60", instance="b")
    text = f"refund-desk: payload `order.currency` fails at intake → policy {RATES} {BLAME}"
    alerts = [
        expecting("SeamwatchHandoffDrift", at, (INCIDENT, text.replace("likely", confidence)))
        for at, confidence in [(10, "likely"), (22, "likely"), (24, "confirmed")]
    ]
    once = [
        giving("count(count_over_time(ALERTS[2h]))", 60, 1),
        giving("sum(changes(ALERTS_FOR_STATE[2h]))", 60, 0),
    ]
    promtool(tmp_path, given, alerts, once)


def test_each_of_two_incidents_tells_its_own_story(tmp_path):
    other = INCIDENT | {"incident": "77c2e0"}
    given = incident() + incident(HEADING | {"field": "order.total"}, UNKNOWN, key=other)
    one = f"refund-desk: payload `order.currency` fails at intake → policy {RATES} {BLAME}"
    two = one.replace("currency", "total").replace(BLAME, "Cause unknown: no recorded change explains it.")
    promtool(tmp_path, given, [expecting("SeamwatchHandoffDrift", 5, (INCIDENT, one), (other, two))])
