import pytest

from seamwatch.testing.chats import Chat, fail
from tests.support.chats import grade, model_calls

JOB = {"job": "JOB-17412", "part": "PRT-2500", "price": 151.24, "ready_on": "2027-06-15"}


def results(chat):
    return {v.agent: (v.outcome, v.reason) for v in grade(chat).verdicts if v.field == "result"}


def delegated(answer):
    front = (chat := Chat()).user("What does JOB-17412 cost?")
    front.ask("quotes", "Price JOB-17412.").say(answer)
    front.say("I will let you know.")
    return chat


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("", ("fail", "empty_result")),
        (" \n", ("fail", "empty_result")),
        ("null", ("fail", "null_result")),
        ("None", ("pass", None)),
        ("[]", ("pass", None)),
        ("It costs 151.24 and", ("pass", None)),
    ],
)
def test_a_delegate_must_answer_something(answer, verdict):
    assert results(delegated(answer)) == {"front": ("pass", None), "quotes": verdict}


def test_an_empty_reply_is_shown_beside_the_question():
    (chat := Chat()).user("Where is it?").say("")
    (verdict,) = (v for v in grade(chat).verdicts if v.field == "result")
    assert (verdict.reason, verdict.evidence.expected.text) == ("empty_result", "Where is it?")
    assert verdict.evidence.found.text == ""


def test_a_reply_that_was_not_captured_is_unknown():
    (chat := Chat()).user("Where is it?").think(None)
    assert results(chat) == {"front": ("unknown", "result_unseen")}


@pytest.mark.parametrize(("limit", "verdict"), [(512, ("fail", "cut_at_token_limit")), (1, ("pass", None))])
def test_a_token_limit_cuts_an_answer_unless_it_asks_for_one_word(limit, verdict):
    chat = delegated("The total comes to")
    stopped = {"gen_ai.response.finish_reasons": ["length"], "gen_ai.request.max_tokens": limit}
    model_calls(chat, "quotes")[-1].attributes |= stopped
    assert results(chat)["quotes"] == verdict


def test_a_step_limit_cuts_a_run():
    front = (chat := Chat()).user("Find it.").call("search", {}, JOB)
    fail(front.span, RuntimeError("Max turns exceeded"))
    assert results(chat) == {"front": ("fail", "cut_at_step_limit")}


@pytest.mark.parametrize(
    ("second_task", "failures"), [("Please price JOB-17412.", []), ("Price JOB-99881.", ["no_result"])]
)
def test_a_delegate_that_raised_is_made_good_only_by_the_same_task(second_task, failures):
    front = (chat := Chat()).user("Price them.")
    first = front.ask("quotes", "Price JOB-17412.")
    fail(first.think(None), RuntimeError("model unavailable"))
    fail(first.span, RuntimeError("model unavailable"))
    front.ask("quotes", second_task).say("151.24 EUR.")
    front.say("151.24 EUR.")
    assert [v.reason for v in grade(chat).of("termination", "fail") if v.field == "result"] == failures


def test_handing_over_needs_no_words():
    front = (chat := Chat()).user("Pay it.").call("transfer_to_billing", {}, "ok")
    front.pass_to("billing", "").say("Paid.")
    assert results(chat) == {"front": ("pass", None), "billing": ("pass", None)}


@pytest.mark.parametrize(
    ("result", "verdict"), [("saved", ("unknown", "ended_on_tool")), (JOB, ("fail", "silent_after_tool"))]
)
def test_a_step_may_leave_its_work_with_a_tool(result, verdict):
    (chat := Chat()).user("Do it.").call("records", {"job": "JOB-17412"}, result).pass_to("writer", "").say("Done.")
    assert results(chat)["front"] == verdict


def test_waiting_for_a_person_is_no_ending():
    front = (chat := Chat()).user("Pay it.").say("")
    fail(front.span, type("GraphInterrupt", (Exception,), {})("approve?"))
    assert results(chat) == {}
