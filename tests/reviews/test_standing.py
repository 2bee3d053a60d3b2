"""Standing findings, through the three stages."""

from random import Random

import pytest
import yaml

from seamwatch.config.rules import Rules
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Judged
from seamwatch.testing import Chat
from seamwatch.testing.conformance import installed
from tests.support import hunches
from tests.support.hunches import CURT, ECHOED, POLITE, RUDE, UNSURE, Manners
from tests.support.reviews import logged, review
from tests.support.stages import Rig

QUICK = {"turn_grace": "1s", "idle": "2s"}
DESK = PipelineKey("default", "desk")
FAILS, STANDS = ("fail", "curt"), ("unknown", "standing")


@pytest.fixture(autouse=True)
def manners():
    with installed(Manners):
        yield


@pytest.fixture
def rig():
    return Rig(sessions=QUICK)


def send(rig, chats):
    """The verdicts on these chats that are no pass."""
    rig.emitted.clear()
    rig.send([span for chat in chats for span in chat.spans])
    assert "set_aside" not in rig.finish().events
    rig.restart()
    return [v for judged in rig.all(Judged) for v in judged.verdicts if v.outcome != "pass"]


def talk(rig, answers):
    return [(verdict.outcome, verdict.reason) for verdict in send(rig, map(hunches.answered, answers))]


def standing(rig):
    return rig.report().pipelines[0].standing


def answer(rig, how):
    rig.append(logged(review(standing(rig)[0].id, how, DESK)))
    rig.wait(3)
    rig.restart()
    return rig.published().pipelines()[0].reviews


def test_a_check_that_fires_from_the_start_is_one_finding_with_its_counts_and_examples(rig):
    assert talk(rig, [CURT, POLITE] * 30) == [FAILS] * 3 + [STANDS] * 27
    [finding] = standing(rig)
    assert (finding.receiver, finding.field, finding.reason, finding.state) == ("front", "answer", "curt", "open")
    assert (finding.failed, finding.checked, finding.rate) == (30, 60, 0.5)
    assert [example.evidence.found.text for example in finding.examples] == [CURT] * 3
    assert {e.session_id for e in finding.examples} <= {sample.session.id for sample in rig.published().samples()}
    assert finding.check not in [item.check for item in rig.published().pipelines()[0].reviews.queue]


def test_what_it_keeps_back_has_its_evidence_and_blames_nobody(rig):
    talk(rig, [CURT] * 3)
    assert all(verdict.evidence.found.text == CURT for verdict in send(rig, map(hunches.answered, [CURT] * 27)))
    assert not any(judged.origin or judged.fault for judged in rig.all(Judged))
    assert rig.report().pipelines[0].composition.stages[0].pass_rate == 0.9


def test_a_proven_fault_always_fails(rig):
    assert talk(rig, [RUDE] * 30) == [("fail", "rude")] * 30 and not standing(rig)


def test_a_proven_fault_fails_on_a_check_that_has_a_finding(rig):
    assert talk(rig, [CURT] * 10 + [RUDE])[-2:] == [STANDS, ("fail", "rude")]


def test_a_regression_goes_on_failing(rig):
    assert talk(rig, [POLITE] * 10 + [CURT] + [POLITE] * 20 + [CURT] * 60) == [FAILS] * 61
    assert not standing(rig)


def test_a_regression_that_spans_the_graders_coming_to_call_it_heuristic_goes_on_failing():
    with installed(type("Sure", (Manners,), {"heuristic": frozenset()})):
        talk(rig := Rig(sessions=QUICK), [POLITE] * 60)
    rig.restart()
    assert talk(rig, [CURT] * 20) == [FAILS] * 20


def test_a_check_starts_when_it_can_first_fail(rig):
    talk(rig, [POLITE, POLITE, UNSURE] * 15)
    assert not standing(rig)
    assert talk(rig, [POLITE, POLITE, CURT] * 15)[-1] == STANDS


def test_one_long_session_counts_once(rig):
    assert len(send(rig, [hunches.answered(*[CURT] * 12)])) == 12 and not standing(rig)
    talk(rig, [CURT] * 4)
    assert (standing(rig)[0].failed, standing(rig)[0].checked) == (5, 5)


def test_first_turns_that_all_pass_do_not_hide_what_later_turns_do():
    rig, chats = Rig(sessions=QUICK | {"idle": "30s"}), [hunches.answered(POLITE) for _ in range(40)]
    rig.send([span for chat in chats for span in chat.spans])
    rig.wait(8)
    for chat in chats:
        sent = len(chat.spans)
        chat.user("And now?").say(CURT)
        rig.send(chat.spans[sent:])
    rig.finish()
    assert [(finding.failed, finding.checked) for finding in standing(rig)] == [(40, 40)]


def test_a_failure_that_only_follows_from_one_that_is_kept_back_is_kept_back_too(rig):
    def relayed():
        chat = Chat()
        front = chat.user("Can you help?")
        front.ask("clerk", "Can you help?").say(CURT)
        front.say(ECHOED)
        return chat

    send(rig, [relayed() for _ in range(4)])
    assert [(v.outcome, v.reason) for v in send(rig, [relayed()]) if v.dimension == "manners"] == [STANDS] * 2
    assert [finding.receiver for finding in standing(rig)] == ["clerk"]


def test_a_later_rise_opens_an_incident(rig):
    dice = Random(1)
    talk(rig, [CURT if dice.random() < 0.3 else POLITE for _ in range(250)])
    assert standing(rig) and not rig.report().incidents
    assert set(talk(rig, [CURT] * 80)) == {STANDS}
    [incident] = rig.report().incidents
    assert (incident.dimension, incident.reason) == ("manners", "curt")


def test_once_its_cause_is_fixed_it_ends_and_the_check_fails_again(rig):
    talk(rig, [CURT] * 20 + [POLITE] * 100)
    assert not standing(rig)
    assert talk(rig, [CURT] * 10) == [FAILS] * 10


def test_confirmed_it_fails_again_and_dismissed_it_does_not(rig):
    talk(rig, [CURT] * 10)
    [precision] = answer(rig, "real").precision
    assert (standing(rig)[0].state, precision.flagged, precision.upheld) == ("confirmed", 1, 1)
    assert talk(rig, [CURT]) == [FAILS]
    [precision] = answer(rig, "false_alarm").precision
    assert (standing(rig)[0].state, precision.flagged, precision.upheld) == ("dismissed", 1, 0)
    assert talk(rig, [CURT]) == [STANDS]


def test_past_the_limit_a_check_is_kept_back_unlisted_and_that_is_counted():
    rig, chats = Rig(sessions=QUICK, limits={"findings_per_pipeline": 1}), [Chat() for _ in range(20)]
    for number, chat in enumerate(chats):
        chat.user("Can you help?", agent=("front", "back")[number % 2]).say(CURT)
    assert [(v.receiver, v.outcome) for v in send(rig, chats)[-2:]] == [("front", "unknown"), ("back", "unknown")]
    assert (len(standing(rig)), rig.report().limit_hits) == (1, {"findings_per_pipeline": 1})


def test_examples_expire_with_the_samples_and_a_check_that_is_no_longer_asked_with_the_history():
    rig = Rig(sessions=QUICK, retention={"samples": "100s", "history": "400s"})
    talk(rig, [CURT] * 10)
    rig.wait(200)
    assert [finding.examples for finding in standing(rig)] == [[]]
    (chat := Chat()).user("Can you help?", agent="successor").say(POLITE)
    send(rig, [chat])
    rig.wait(300)
    assert not standing(rig)


def test_a_field_that_never_arrives_is_a_finding_after_a_few_handoffs(rig):
    send(rig, map(hunches.without_the_batch, range(3)))
    assert not standing(rig)
    verdicts = send(rig, map(hunches.without_the_batch, range(3, 10)))
    [finding] = standing(rig)
    assert (finding.field, finding.reason, finding.failed) == ("export.batch_id", "never_arrives", 10)
    assert len(finding.examples) == 3
    assert {(v.outcome, v.reason) for v in verdicts if v.check == finding.check} == {STANDS}


def test_confirming_a_field_that_never_arrives_pins_it_and_gives_the_contract(rig):
    send(rig, map(hunches.without_the_batch, range(5)))
    [entry] = answer(rig, "real").log
    assert Rules.model_validate(yaml.safe_load(entry.contract)).contracts[0].edges[0].needs == ("export.batch_id",)
    assert [v.outcome for v in send(rig, [hunches.without_the_batch(5)]) if v.check == entry.check] == ["fail"]
    answer(rig, "fine")
    assert [v.outcome for v in send(rig, [hunches.without_the_batch(6)]) if v.check == entry.check] == ["unknown"]


def test_a_declared_field_that_never_arrives_fails_and_is_no_finding():
    edge = {"sender": "front", "receiver": "analyst", "needs": ["export.batch_id"]}
    rig = Rig(sessions=QUICK, contracts=[{"pipeline": "desk", "edges": [edge]}])
    verdicts = send(rig, map(hunches.without_the_batch, range(10)))
    assert [v.outcome for v in verdicts if v.field == "export.batch_id"] == ["fail"] * 10 and not standing(rig)
