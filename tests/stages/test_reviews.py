"""A review as a record: through three partitions of each stage, into the contract, the queue and the audit log."""

import copy
from collections import Counter

import pytest
import yaml
from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import declared
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import LEFT_OUT, Verdict
from seamwatch.reviews.amendments import Amendments
from seamwatch.stages.core.records import Layout
from tests.support import traffic
from tests.support.reviews import logged, review
from tests.support.stages import Rig

CURRENCY = "fetch_invoice.currency"
QUICK = {"turn_grace": "1s", "idle": "1s"}
LATER = traffic.START + 400 * traffic.SPACING
PAYS = {"id": "never-pay", "action": ["incident", "review", "quarantine"], "forbid": {"tool": "*"}}


@pytest.fixture(scope="module")
def paged():
    rig = Rig(Layout(3, 3, 3), sessions=QUICK)
    rig.send(traffic.prompt_edit())
    rig.finish()
    rig.emitted.clear()
    return rig


@pytest.fixture
def rig(paged):
    rig = copy.copy(paged)
    rig._log, rig._parts, rig._needs, rig.emitted = list(paged._log), copy.deepcopy(paged._parts), {}, []
    rig.restart()
    return rig


def status(rig):
    [pipeline] = rig.published().pipelines()
    return pipeline


def answer(rig, subject, how, **details):
    rig.append(logged(review(subject, how, **details)))
    rig.wait(3)
    rig.restart()
    return status(rig)


def later_verdicts(rig):
    rig.send(traffic.spans([traffic.EDITED] * 20, seed=2, start=LATER))
    rig.finish()
    return {(v.outcome, v.reason) for own in rig.verdicts().values() for v in own if v.field == CURRENCY}


def needs(entry):
    [contract] = Rules.model_validate(yaml.safe_load(entry.contract)).contracts
    return contract.edges[0].needs


def test_expected_resolves_it_and_sessions_stop_failing_for_it(rig):
    after = answer(rig, status(rig).incidents[0].id, "expected", by="on call", note="mail ops@example.com")
    [incident], [entry] = after.incidents, after.reviews.log
    assert incident.resolved_at and incident.ruling == "expected"
    assert (entry.by, entry.check.field) == ("on call", CURRENCY)
    assert "ops@example.com" not in entry.note
    assert "fetch_invoice.amount" in needs(entry) and CURRENCY not in needs(entry)
    assert later_verdicts(rig) == {("pass", None), ("pass", "waived")}


def test_a_false_alarm_leaves_the_verdicts_alone_and_counts_against_the_grader(rig):
    after = answer(rig, status(rig).incidents[0].id, "false_alarm")
    assert after.incidents[0].resolved_at and not after.reviews.log[0].contract
    assert [structs.astuple(row) for row in after.reviews.precision] == [("payload", 1, 0, 0, 0, "")]
    assert ("fail", "missing") in later_verdicts(rig)


def test_real_pins_the_field_keeps_a_case_and_replaces_an_earlier_answer(rig):
    incident = status(rig).incidents[0]
    answer(rig, incident.id, "expected")
    reviews = answer(rig, incident.id, "real").reviews
    assert [entry.answer for entry in reviews.log] == ["expected", "real"]
    assert (reviews.precision[0].flagged, reviews.precision[0].upheld) == (1, 1)
    assert CURRENCY in needs(reviews.log[1])
    assert reviews.log[1].session_id in {sample.session.id for sample in rig.published().samples()}
    assert ("pass", "waived") not in later_verdicts(rig)


def test_the_same_answer_twice_is_logged_once_unless_it_adds_a_note(rig):
    incident = status(rig).incidents[0]
    for note in ("", "", "load test", "load test"):
        after = answer(rig, incident.id, "false_alarm", note=note)
    assert [entry.note for entry in after.reviews.log] == ["", "load test"]
    assert len({entry.effect for entry in after.reviews.log}) == 1


def test_of_two_answers_given_without_seeing_each_other_the_first_holds(rig):
    incident = status(rig).incidents[0]
    for how in ("real", "expected"):
        rig.append(logged(structs.replace(review(incident.id, how), after="")))
    rig.wait(3)
    assert [entry.answer for entry in status(rig).reviews.log] == ["real"]


def test_precision_is_per_grader(rig):
    queue, graders = status(rig).reviews.queue, Counter()
    for item in queue:
        reviews = answer(rig, item.id, "real").reviews
        graders[item.grader] += 1
    assert {row.grader: row.flagged + row.cleared for row in reviews.graders} == graders
    assert graders.keys() - {item.check.dimension for item in queue}


def test_a_loosened_check_shows_in_the_report(rig):
    incident = answer(rig, status(rig).incidents[0].id, "false_alarm").incidents[0]
    [own] = [each for each in rig.report().pipelines[0].tolerated if each.check == incident.check]
    assert (own.incident, own.ruling) == (incident.id, "false_alarm")
    assert incident.after.rate < own.up_to < 1


def test_a_pinned_field_fails_even_where_nothing_shows_that_it_is_needed():
    left_out = Verdict("payload", "a", "b", "tool.f", "unknown", LEFT_OUT, "a", "", 0)
    amendments, nothing = Amendments(), declared(Rules(), "desk")
    amendments.pin(left_out.check)
    assert [verdict.outcome for verdict in amendments.apply([left_out], nothing)] == ["fail"]
    amendments.waive(left_out.check, "missing")
    altered = structs.replace(left_out, outcome="fail", reason="altered")
    assert [verdict.outcome for verdict in amendments.apply([left_out, altered], nothing)] == ["pass", "fail"]


def test_a_review_does_not_override_the_config_and_says_what_to_change_there(rig):
    edge = {"sender": "intake", "receiver": "approval", "needs": [CURRENCY, "amount"]}
    rig.now += 1
    rig.configure(sessions=QUICK, contracts=[{"edges": [edge]}])
    [entry] = answer(rig, status(rig).incidents[0].id, "expected").reviews.log
    assert "until it is changed" in entry.effect
    assert needs(entry) == ("amount",)
    assert ("fail", "missing") in later_verdicts(rig)


def test_a_review_that_comes_as_telemetry_or_for_another_tenant_changes_nothing(rig):
    incident = status(rig).incidents[0]
    rig.append(logged(review(incident.id, "expected"), from_reviewer=False))
    after = answer(rig, incident.id, "expected", pipeline=PipelineKey("other", incident.pipeline))
    assert (after.incidents, after.reviews.log) == ([incident], [])


def test_a_review_that_is_logged_twice_counts_once(rig):
    export = logged(review(status(rig).incidents[0].id, "real"))
    rig.append(export)
    rig.append(export)
    rig.wait(3)
    assert len(status(rig).reviews.log) == 1


def test_the_queue_is_small_can_be_explained_and_its_answers_measure_the_graders(rig):
    queue = status(rig).reviews.queue
    assert {item.offer for item in queue} >= {"severe", "pass"} and len(queue) <= 13
    assert {item.session_id for item in queue} <= {sample.session.id for sample in rig.published().samples()}
    failure = next(item for item in queue if item.offer == "severe" and item.check.dimension == "payload")
    passed = next(item for item in queue if item.offer == "pass" and item.check.dimension == "payload")
    answer(rig, failure.id, "real")
    answer(rig, failure.id, "fine")
    reviews = answer(rig, passed.id, "real").reviews
    assert [structs.astuple(row) for row in reviews.precision] == [("payload", 1, 1, 1, 1, "")]
    assert reviews.queue == [item for item in queue if item not in (failure, passed)]


def test_the_audit_log_is_bounded_and_says_so(rig):
    rig.now += 1
    rig.configure(sessions=QUICK, limits={"reviews_per_pipeline": 2})
    items = status(rig).reviews.queue[:3]
    for item in items:
        answer(rig, item.id, "fine")
    assert [entry.subject for entry in status(rig).reviews.log] == [item.id for item in items[1:]]
    assert rig.report().limit_hits == {"reviews_per_pipeline": 1}


def test_dismissing_a_breach_closes_its_incident_but_not_the_assertion_and_can_be_undone():
    rig = Rig(sessions=QUICK, assertions=[PAYS])
    rig.send(traffic.spans([traffic.HEALTHY] * 3))
    [incident] = rig.finish().incidents
    assert [item.offer for item in status(rig).reviews.queue].count("assertion") == 3
    answer(rig, incident.id, "expected")
    rig.send(traffic.spans([traffic.HEALTHY] * 3, seed=2, start=LATER))
    assert [(each.id, bool(each.resolved_at)) for each in rig.finish().incidents] == [(incident.id, True)]
    assert status(rig).assertions[0].breached and status(rig).assertions[0].quarantined
    [reopened] = answer(rig, incident.id, "real").incidents
    assert (reopened.id, reopened.resolved_at, len(reopened.affected)) == (incident.id, None, 6)
