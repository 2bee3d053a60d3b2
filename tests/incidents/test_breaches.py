import logging
import random

import pytest
from prometheus_client import CollectorRegistry

from seamwatch.metrics.results import Results
from seamwatch.model.incident import Incident
from seamwatch.model.span import as_datetime
from seamwatch.model.verdict import Judged
from seamwatch.runtime.batch import Batch
from seamwatch.runtime.output_log import log_output
from seamwatch.stages.core.records import Output, Record
from seamwatch.testing.chats import Chat
from seamwatch.wording.sentences import finding
from tests.support.chats import rules
from tests.support.stages import Rig

NO_WIPE = {"id": "no-wipe", "forbid": {"tool": "wipe"}}


def chat(wipes, **options):
    made = Chat(**options)
    made.user("Tidy up.").call("wipe" if wipes else "sweep", {}, "ok").say("Tidied.")
    return made


class Run:
    """Sessions 20 s apart, of which those marked 1 break the assertion."""

    def __init__(self, pattern=(), chats=None, **assertion):
        self.chats = chats or [chat(wipes) for wipes in pattern]
        batch = Batch(rules(assertions=[NO_WIPE | assertion]))
        self.messages = list(batch.run(span for one in self.chats for span in one.spans))
        self.published = batch.published()
        report = self.published.report()
        assert "set_aside" not in report.events
        self.incidents, (self.status,) = report.incidents, report.pipelines[0].assertions
        self.notices = [n for message in self.messages if isinstance(message, Judged) for n in message.notices]

    def metric(self, name):
        registry = CollectorRegistry()
        registry.register(Results(self.published.stages, self.published.pipelines))
        return [sample for family in registry.collect() for sample in family.samples if sample.name == name]


def test_the_first_violation_opens_one_incident_with_its_severity_and_owner():
    run = Run([0, 0, 1, 0, 1], severity="critical", owner="storage", description="Never wipe.")
    (incident,) = run.incidents
    wipe = next(span for span in run.chats[2].spans if span.name.endswith("wipe"))
    assert (incident.dimension, incident.field, incident.receiver) == ("assertion", "no-wipe", "front")
    assert incident.onset == as_datetime(wipe.start)
    assert run.status.time_to_detection == (incident.detected_at - incident.onset).total_seconds() < 1
    assert [example.session_id for example in incident.examples] == [run.chats[2].id, run.chats[4].id]
    assert "`no-wipe` is broken in 2 of 3 sessions" in finding(incident)
    assert (run.status.passed, run.status.failed, run.status.blocks_gate) == (3, 2, False)
    (labels,) = (sample.labels for sample in run.metric("seamwatch_incident_cause_info"))
    assert (labels["severity"], labels["owner"]) == ("critical", "storage")


def test_it_opens_while_the_session_is_still_going_and_survives_a_restart():
    rig = Rig(sessions={"turn_grace": "1s", "idle": "1h"}, assertions=[NO_WIPE])
    rig.send(chat(True).spans)
    rig.wait(4)
    rig.restart()
    report = rig.report()
    assert (report.totals.sessions, len(report.incidents), len(rig.all(Incident))) == (0, 1, 1)


def test_a_lasting_rise_in_violations_is_still_one_incident():
    assert len(Run([0] * 200 + [1] * 60).incidents) == 1


@pytest.mark.parametrize(
    ("pattern", "wait", "resolved"),
    [
        ([1] + [0] * 15, "1m", [True]),
        ([1] + [0] * 15, "1h", [False]),
        ([1] + [0] * 8, "1m", [False]),
        ([1, *[0] * 9] * 3 + [0] * 5, "1m", [False]),
        ([1] + [0] * 40 + [1], "1m", [True, False]),
    ],
)
def test_it_resolves_after_enough_time_and_enough_clean_sessions(pattern, wait, resolved):
    assert [incident.resolved_at is not None for incident in Run(pattern, resolve_after=wait).incidents] == resolved


def test_removing_an_assertion_resolves_its_incident():
    waits = {"turn_grace": "1s", "idle": "1s"}
    rig = Rig(sessions=waits, assertions=[NO_WIPE])
    rig.send(chat(True).spans)
    rig.finish()
    rig.configure(sessions=waits)
    rig.send(chat(True).spans)
    report = rig.finish()
    assert (report.incidents[0].resolved_at is not None, report.pipelines[0].assertions) == (True, [])


def test_a_target_bears_its_share_of_failures_and_not_more():
    dice = random.Random(1)

    def draws(count, rate):
        return [dice.random() < rate for _ in range(count)]

    assert not Run(draws(300, 0.1), target=0.9).incidents
    run = Run(draws(50, 0.05) + draws(80, 0.5), target="90%", action=["incident", "block"])
    assert ([incident.resolved_at for incident in run.incidents], run.status.blocks_gate) == ([None], True)
    (incident,) = Run([1] * 20 + [0] * 80, target=0.9).incidents
    assert incident.resolved_at


def test_the_change_behind_the_violations_is_named():
    prompts = ["You tidy the store with great care."] * 60 + ["You tidy the store quickly, by any means."] * 20
    (incident,) = Run(chats=[chat("quickly" in prompt, prompts={"front": prompt}) for prompt in prompts]).incidents
    assert (incident.cause.kind, incident.cause.agent) == ("prompt", "front")


@pytest.mark.parametrize("kind", [{}, {"forbid": None, "require": {"tool": "sweep"}}], ids=["at once", "at the end"])
def test_review_queues_and_keeps_each_session_and_pages_nobody(kind):
    run = Run([0, 1] * 8, action="review", **kind)
    queued = [one.id for one in run.chats[1::2]]
    assert not run.incidents
    assert [notice.subject for notice in run.notices] == [v.session_id for v in run.status.violations] == queued
    offered = run.published.pipelines()[0].reviews.queue
    assert [item.session_id for item in offered if item.offer == "assertion"] == queued
    assert set(queued) <= {
        s.session.id for s in run.published.samples() if any(v.outcome == "fail" for v in s.verdicts)
    }


def test_quarantine_is_a_metric_and_an_event_until_the_breach_ends(caplog):
    run = Run([1, 1], action="quarantine")
    assert [sample.labels["tool"] for sample in run.metric("seamwatch_tool_quarantine_info")] == ["wipe"]
    with caplog.at_level(logging.WARNING):
        for message in run.messages:
            log_output(Output("verdicts", 0, Record(0, message)))
    assert caplog.messages == ["quarantine: 'wipe' of pipeline 'desk', for assertion no-wipe"]
    run = Run([1] + [0] * 15, action="quarantine", resolve_after="1m")
    assert ([notice.action for notice in run.notices], run.status.quarantined) == (["quarantine", "release"], [])


def test_a_name_that_is_neither_called_nor_offered_is_stale():
    assert Run([0] * 6).status.stale == ["tool wipe"]
    assert Run([0] * 3).status.stale == []
    assert Run(chats=[chat(False, tools={"front": {"wipe": {}, "sweep": {}}}) for _ in range(6)]).status.stale == []
    assert Run([1] + [0] * 500).status.stale == ["tool wipe"]
