"""Which sessions the stages ask about, and what the answers lead to."""

from collections import Counter
from itertools import cycle
from typing import ClassVar

import pytest
from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.dialects.changes import as_record
from seamwatch.drift import history
from seamwatch.graders.registry import graders
from seamwatch.grading.api import StatelessGrader
from seamwatch.grading.verdicts import failed, passed, unknown
from seamwatch.judge.request import Case
from seamwatch.model.change import Posted
from seamwatch.model.dimension import STATE
from seamwatch.model.grading import Grading
from seamwatch.model.judge import Question
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.model.verdict import DOUBTFUL, Comparison, Quote
from seamwatch.runtime.answers import as_exports
from seamwatch.stages.core.records import UNPARTITIONED, Layout
from seamwatch.testing.chats import START
from tests.support.judges import EDITED, JUDGE, NO_FAULT, PROMPT, Reader, booking, findings, read, spans_of
from tests.support.reviews import logged, review
from tests.support.stages import Rig

DESK = PipelineKey("default", "desk")
POLITE = f"{PROMPT} Be polite."


class Court(Rig):
    def __init__(self, layout=UNPARTITIONED, judge=JUDGE, **sections):
        sections |= {"judge": judge, "sessions": {"turn_grace": "1s", "idle": "1s"}}
        super().__init__(layout, **sections)
        self.reader, self.booked = Reader(Rules.model_validate(sections)), 0

    def book(self, sessions, swapped=lambda number: False, prompt=lambda number: PROMPT, seconds=60, answered=True):
        numbers = range(self.booked, self.booked + sessions)
        self.booked += sessions
        for at in range(0, sessions, 5):
            self.send(
                spans_of(booking(n, n * seconds, prompt=prompt(n), swapped=swapped(n)) for n in numbers[at : at + 5])
            )
            self.wait(4)
            if answered:
                self.answer()

    def waiting(self):
        return [load() for load in self.published().questions().values()]

    def answer(self, questions=None):
        asked = self.all(Question)[len(self.reader.questions) :] if questions is None else questions
        for export in (export for answer in self.reader.answer(asked) for export in as_exports(answer)):
            self.append(export)
        self.wait(1)

    @property
    def judge(self):
        return self.report().pipelines[0].judge

    @property
    def incidents(self):
        return [(i.field, i.sender, i.cause.kind, i.cause.agent) for i in self.report().incidents]


def half(number):
    return number % 2 == 0


def edited(number):
    return EDITED


NAMED = [("judge", "front", "prompt", "front")]


@pytest.fixture
def word_order(monkeypatch):
    """A model-free grader that sees the swap too, and gives the verdict that the test sets."""

    class WordOrder(StatelessGrader):
        name, dimensions = "word_order", (STATE,)
        reasons: ClassVar = {"swapped": "the words are in another order"}
        is_sure = True

        def grade(self, view):
            for crossing in view.crossings:
                check, at = STATE.check(receiver="clerk", field="order"), view.place_of(crossing)
                evidence = Comparison(Quote(view.activity.request, "user", ""), Quote(crossing.received, "front", ""))
                if view.activity.request.partition("prefer")[2] in crossing.received:
                    yield passed(check, at)
                elif self.is_sure:
                    yield failed(check, at, reason="swapped", evidence=evidence)
                else:
                    yield unknown(check, at, reason=DOUBTFUL, evidence=evidence)

    monkeypatch.setitem(graders(), WordOrder.name, WordOrder)
    return WordOrder


def test_with_no_endpoint_no_text_is_offered():
    court = Court(judge={"model": "m", "one_in": 1})
    court.book(5)
    assert [grading.candidate for grading in court.all(Grading) if grading.final] == [None] * 5
    assert (court.judge, court.waiting()) == (None, [])


def test_the_sample_is_the_first_sessions_and_then_one_in_some_however_they_went():
    chosen = []
    for swapped in (lambda number: False, half):
        court = Court(judge=JUDGE | {"one_in": 5})
        court.book(120, swapped)
        chosen.append([question.session_id for question in court.reader.questions])
    names = [booking(number).id for number in range(120)]
    assert (
        sorted(chosen[0])
        == sorted(chosen[1])
        == sorted([*names[:60], *filter(court.reader.rules.judge.picks, names[60:])])
    )
    assert court.judge.skipped == {"not_chosen": 120 - len(chosen[0])}


def test_a_baseline_that_was_lost_to_errors_is_made_up_for():
    court = Court(judge=JUDGE | {"one_in": 10**6})
    court.reader.reply = lambda record: findings("void")
    court.book(30)
    court.reader.reply = read
    court.book(100)
    assert court.judge.results == {"unknown": 30, "pass": 60}


def test_a_session_that_is_kept_for_the_judge_has_the_other_graders_failures_too(word_order):
    court = Court()
    court.book(10, lambda number: True)
    for sample in court.published().samples():
        assert [verdict.grader for verdict in sample.verdicts if verdict.outcome == "fail"] == ["word_order", "judge"]


def test_what_the_budget_and_the_queue_turn_away_is_counted():
    court = Court(judge=JUDGE | {"requests_per_hour": 12})
    court.book(20, seconds=1)
    assert (court.judge.asked, court.judge.skipped) == ({"sample": 8}, {"over_budget": 12})
    court = Court(limits={"questions_per_pipeline": 10})
    court.book(20, answered=False)
    assert (len(court.waiting()), court.judge.skipped) == (5, {"queue_full": 15})
    assert court.report().limit_hits == {"questions_per_pipeline": 15}


def test_heavy_traffic_offers_text_at_a_bounded_rate():
    court = Court(judge=JUDGE | {"one_in": 10**6})
    court.book(200, seconds=0.01)
    assert 120 <= sum(bool(grading.candidate) for grading in court.all(Grading)) <= 122


@pytest.mark.parametrize("layout", [UNPARTITIONED, Layout(2, 3, 2)])
def test_a_harmful_edit_is_named_after_tens_of_calls(layout):
    court = Court(layout)
    court.book(80)
    court.book(80, half, edited)
    assert court.incidents == NAMED
    assert [(burst.state, burst.asked < 30) for burst in court.judge.bursts] == [("harmful", True)]


def test_a_harmless_edit_is_cleared_and_then_costs_no_more():
    court = Court()
    court.book(80)
    court.book(80, prompt=lambda number: POLITE)
    assert court.incidents == []
    assert [(burst.state, burst.asked < 25) for burst in court.judge.bursts] == [("cleared", True)]


def test_a_burst_takes_only_the_sessions_that_met_a_canary():
    court = Court()
    court.book(100)
    court.book(120, lambda number: number % 5 == 0, lambda number: PROMPT if number % 5 else EDITED)
    burst = [question.session_id for question in court.reader.questions if question.purpose == "burst"]
    assert (court.incidents, {name[-1] for name in burst}) == (NAMED, {"0", "5"})


def test_an_announced_change_gets_a_burst_too():
    court = Court()
    court.book(80)
    at = START + 80 * 60 * SECOND
    court.send([as_record(Posted(pipeline=DESK, kind="tool", agent=None, subject=None, summary="reindexed", time=at))])
    court.book(40, half)
    assert court.incidents == [("judge", "front", "tool", None)]


def test_a_fault_that_is_over_within_a_minute_of_an_edit_is_no_incident():
    court = Court(judge=JUDGE | {"one_in": 1, "requests_per_hour": 1_000})
    court.book(80, seconds=2)
    court.book(70, lambda number: number < 105, edited, seconds=2)
    assert (court.judge.results["fail"], court.incidents) == (25, [])


def test_answers_count_after_a_restart_and_when_the_history_has_long_moved_on(monkeypatch):
    monkeypatch.setattr(history, "LENGTH", 150)
    court = Court()
    court.book(80, answered=False)
    court.book(260, half, edited, answered=False)
    asked = court.all(Question)
    court.restart()
    assert court.waiting() == asked
    court.answer(asked[:60])
    court.restart()
    court.answer(asked[60:])
    (incident,) = court.report().incidents
    assert (court.incidents, court.waiting()) == (NAMED, [])
    assert incident.before.sessions >= 60
    assert all(example.sampled for example in incident.examples if example.failed)


def test_a_burst_knows_what_a_session_met_when_the_history_has_let_it_go(monkeypatch):
    """As in very heavy traffic. Judged sessions are added with no rate."""
    add = history.History.add
    monkeypatch.setattr(history.History, "add", lambda self, row, rate, *more: rate or add(self, row, rate, *more))
    court = Court()
    court.book(80)
    court.book(60, half, edited)
    assert court.incidents == NAMED


def test_a_fault_that_the_judge_calls_by_several_names_is_found_as_soon():
    kinds = cycle(["distorted", "forgotten", "unfinished", "conflict_ignored", "wrong_agent"])

    def wavering(record):
        return reply if (reply := read(record)) == NO_FAULT else reply.replace("distorted", next(kinds))

    court = Court()
    court.reader.reply = wavering
    court.book(80)
    court.book(60, half, edited)
    assert (len(court.incidents), court.judge.bursts[0].state, court.judge.bursts[0].asked < 25) == (1, "harmful", True)


def test_an_answer_counts_once_and_only_from_the_judge():
    court = Court()
    court.book(5, answered=False)
    (export,) = as_exports(court.reader.answer(court.waiting()[:1])[0])
    court.append(structs.replace(export, from_reviewer=False))
    assert court.judge.results == {}
    court.append(export)
    court.append(export)
    assert (court.judge.results, court.report().events["answers_unawaited"]) == ({"pass": 1}, 1)


def test_a_question_is_kept_no_longer_than_a_sample():
    court = Court(retention={"samples": "20s"})
    court.book(5, answered=False)
    court.wait(25)
    assert (court.waiting(), court.judge.skipped) == ([], {"expired": 5})


@pytest.mark.parametrize("is_late", [False, True])
def test_a_problem_that_another_check_sees_too_is_one_incident(word_order, is_late):
    court = Court(judge=JUDGE | {"one_in": 1, "requests_per_hour": 300})
    court.book(80)
    court.book(80, half, edited, answered=not is_late)
    court.answer()
    (incident,) = court.report().incidents
    assert {shift.field for shift in (incident, *incident.symptoms)} == {"judge", "order"}


def test_a_doubt_gets_a_second_look_that_is_left_out_of_the_rate(word_order):
    word_order.is_sure = False
    court = Court(judge=JUDGE | {"one_in": 10**6, "requests_per_hour": 300})
    court.book(60, lambda number: number == 7)
    assert not any(question.doubts for question in court.reader.questions)
    court.book(60, half)
    looks = court.reader.questions[60:]
    assert Counter(question.purpose for question in looks) == {"second_look": 30}
    assert '"doubts":[{"agent":"front"' in Case.of(looks[0], court.reader.rules).request(9_000).record
    own = [verdict for verdict in court.verdicts()[looks[0].session_id] if verdict.grader == "judge"]
    assert (own[0].outcome, {verdict.provisional for verdict in own}) == ("fail", {True})
    assert court.incidents == [("order", None, "unknown", None)]
    assert not court.report().incidents[0].symptoms


def test_a_reviewed_finding_goes_into_later_requests():
    court = Court()
    court.book(5, lambda number: number == 2)
    (item,) = (item for item in court.published().pipelines()[0].reviews.queue if item.outcome == "fail")
    court.append(logged(review(item.id, "fine", DESK, note="Either will do.")))
    court.book(5)
    record = Case.of(court.reader.questions[-1], court.reader.rules).request(9_000).record
    assert '"reviewed":[{"kind":"distorted"' in record
    assert '"is_fault":false,"note":"Either will do."' in record


def test_a_confirmed_incident_of_the_judges_pins_no_field():
    court = Court(judge=JUDGE | {"one_in": 2})
    court.book(80)
    court.book(40, half, edited)
    court.append(logged(review(court.report().incidents[0].id, "real", DESK)))
    (entry,) = court.published().pipelines()[0].reviews.log
    court.book(20, prompt=edited)
    assert (entry.contract, [known.is_fault for known in court.reader.questions[-1].precedents]) == ("", [True])


def test_answers_on_the_time_before_an_incident_do_not_dilute_or_resolve_it():
    court = Court()
    court.book(80, answered=False)
    court.book(30, half, edited, answered=False)
    asked = court.all(Question)
    court.answer([*asked[:25], *reversed(asked[60:])])
    (early,) = court.report().incidents
    court.answer(asked[25:60])
    (late,) = court.report().incidents
    assert (late.after, late.resolved_at, late.before.sessions >= 60) == (early.after, None, True)


def test_an_incident_resolves_after_a_rollback_and_a_late_answer_does_not_reopen_it():
    court = Court(judge=JUDGE | {"one_in": 1})
    court.book(60)
    court.book(30, half, edited)
    court.book(30, lambda number: True, edited, answered=False)
    held = court.waiting()
    court.reader.questions += held
    court.book(150)
    court.answer(held)
    assert [bool(incident.resolved_at) for incident in court.report().incidents] == [True]
