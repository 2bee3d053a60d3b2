"""Grading against what other sessions taught."""

from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.lab.frozen_grading import FrozenGrading, _as_watched
from seamwatch.lab.recordings import CASE, Replayer, record
from seamwatch.model.verdict import LEFT_OUT, Check, Verdict
from tests.support import recordings, traffic
from tests.support.recordings import refunds

CURRENCY = Check("payload", "intake", "policy", "lookup_order.currency")


def test_a_fault_that_every_candidate_has_never_becomes_the_norm():
    frozen = FrozenGrading(Rules(), "refund-desk", refunds("healthy")[:30])
    first = frozen.grade(refunds("dropped_field")[0])
    assert all(CURRENCY in frozen.grade(session).failed for session in refunds("dropped_field") * 10)
    assert frozen.grade(refunds("dropped_field")[0]) == first


def test_a_small_suite_is_enough_to_learn_from_and_two_runs_are_not():
    faulty = refunds("dropped_field")[0]
    assert CURRENCY in FrozenGrading(Rules(), "refund-desk", refunds("healthy")[:6]).grade(faulty).failed
    assert CURRENCY not in FrozenGrading(Rules(), "refund-desk", refunds("healthy")[:2]).grade(faulty).failed


def test_a_field_that_only_often_arrives_counts_against_its_rate_when_it_is_left_out():
    left_out = Verdict("payload", "a", "b", "f", "unknown", LEFT_OUT, "a", "span", 0)
    assert _as_watched(left_out).outcome == "fail"
    assert _as_watched(structs.replace(left_out, reason="no_content")).outcome == "unknown"


def test_replayed_turns_get_the_verdicts_that_their_spans_got():
    turns = []
    (sessions,) = record(recordings.invoice_spans(traffic.EDITED), Rules(), on_turn=turns.append).by_pipeline.values()
    frozen, replayer = FrozenGrading(Rules(), "invoice-desk", recordings.invoices()), Replayer(Rules())
    expected = {session.id: frozen.grade(session).verdicts for session in sessions}
    for turn in turns[:10] * 2:
        assert frozen.grade(replayer.replay([turn])).verdicts == expected[turn.session_id]


def test_the_case_comes_from_a_span_or_the_resource_or_else_is_the_session_id():
    on_span, on_resource, plain = traffic.sessions([traffic.HEALTHY] * 3)
    on_span[0] = structs.replace(on_span[0], attributes=on_span[0].attributes | {CASE: 7})
    on_resource = [structs.replace(span, resource=span.resource | {CASE: "late fee"}) for span in on_resource]
    sessions = recordings.recorded([*on_span, *on_resource, *plain])
    unnamed = plain[-1].attributes["gen_ai.conversation.id"]
    assert {session.case for session in sessions} == {"7", "late fee", unnamed}


def test_a_session_that_is_replayed_again_starts_afresh():
    rules = Rules.model_validate({"assertions": [{"id": "paid", "require": {"tool": "no_such_tool"}}]})
    turns = []
    record(recordings.invoice_spans(), rules, on_turn=turns.append)
    frozen, replayer = FrozenGrading(rules, "invoice-desk", []), Replayer(rules)
    first, second = (frozen.grade(replayer.replay(turns[:1])) for _ in range(2))
    assert Check("assertion", None, None, "paid") in first.failed
    assert second.verdicts == first.verdicts
