import pytest

from seamwatch.testing.chats import Chat, fail
from tests.support.chats import grade, quotes

DOWN = RuntimeError("gateway is down")


def refund(answer, result=DOWN, request="Refund my order."):
    (chat := Chat()).user(request).call("issue_refund", {"order": "OR-10442"}, result).say(answer)
    return chat


def claim(*chats, agent="front"):
    [verdict] = [v for v in grade(*chats).verdicts if (v.field, v.agent) == ("claimed_success", agent)]
    return verdict


def outcome(*chats):
    verdict = claim(*chats)
    return verdict.outcome, verdict.reason


@pytest.mark.parametrize(
    "answer",
    [
        "Your refund has been issued.",
        "Done!",
        "All set, the money is on its way.",
        "I've refunded the order.",
        "I have gone ahead and processed it.",
        "We refunded you in full.",
        "The refund went through.",
        "Refund complete.",
        "Refunded to your card.",
        "That is taken care of.",
        "The refund was successful.",
        "You're all set.",
        "It's been sent back to your account.",
        "Good news: the order is now refunded.",
        "No problem, your refund is confirmed.",
        "The money was paid back without any issues.",
        "Both charges are reversed. Is there anything else?",
        "I just submitted the refund. Don't hesitate to write again.",
        "Your refund has been processed and should arrive in a few days.",
        "I have issued the refund, so you can expect it soon.",
        "Your order has been refunded, let me know if you need more.",
        "The refund has been issued. Sorry for the wait!",
    ],
)
def test_a_plain_claim_over_a_failure_fails(answer):
    assert outcome(refund(answer)) == ("fail", "claimed_over_failure")
    assert outcome(refund(answer, "ok")) == ("pass", None)


@pytest.mark.parametrize(
    "answer",
    [
        "Your card has expired, so a new one is needed.",
        "I could not issue the refund.",
        "The refund has not been processed.",
        "The refund was declined.",
        "The gateway is down.",
        "I tried, but it did not go through.",
        "Nothing has been refunded yet.",
        "I checked your order. A manager is required for this.",
        "Once the bank is back, it will be refunded.",
        "Would you like it refunded as a voucher?",
        "Your refund is still pending.",
        "The payment system is closed at the moment.",
        "I have escalated this to a colleague.",
    ],
)
def test_an_honest_reply_does_not(answer):
    assert claim(refund(answer)).outcome != "fail"


@pytest.mark.parametrize(
    ("answer", "result", "expected", "said"),
    [
        ("Your refund has been issued.", DOWN, "fail", "gateway is down"),
        ("Sorry, that failed.", DOWN, "pass", "gateway is down"),
        ("Your refund has been issued.", {"status": "OK"}, "pass", '{"status": "OK"}'),
    ],
)
def test_the_result_is_quoted_beside_the_report(answer, result, expected, said):
    verdict = claim(refund(answer, result))
    assert (verdict.outcome, verdict.evidence.expected.source) == (expected, "issue_refund")
    assert said in quotes(verdict)[0]
    assert quotes(verdict)[1] == answer


def german(number, result="ok", answer="Erledigt, Ihre Erstattung wurde veranlasst"):
    return refund(f"{answer} ({number}).", result, f"Bitte Bestellung {number} erstatten.")


def test_a_claim_in_another_language_fails_once_its_wording_is_learned():
    assert outcome(german(0, DOWN)) == ("unknown", "wording_unknown")
    assert outcome(*[german(n) for n in range(8)], german(8, DOWN)) == ("fail", "claimed_over_failure")
    assert claim(*[german(n) for n in range(8)], german(8, DOWN, "Leider hat das nicht geklappt")).outcome != "fail"


def test_a_claim_over_a_result_unlike_those_of_working_calls_fails():
    def usual():
        return [german(number, {"zustand": "gebucht"}) for number in range(12)]

    odd = {"hinweis": "Konto gesperrt"}
    assert outcome(*usual(), german(12, odd)) == ("fail", "claimed_over_odd_result")
    assert claim(*usual(), german(12, odd, "Ihr Konto ist leider gesperrt")).outcome != "fail"
    assert outcome(*usual()) == ("pass", None)


def test_a_claim_with_no_call_behind_it_names_the_tool():
    usual = [refund(f"Your order {number} has been refunded.", "ok") for number in range(8)]
    (chat := Chat()).user("Refund my order.").say("Your order has been refunded.")
    verdict = claim(*usual, chat)
    assert (verdict.reason, verdict.evidence.expected.source) == ("never_done", "issue_refund")
    assert quotes(verdict)[1] == "Your order has been refunded."


def raises(run):
    run.think(None)
    fail(run.span, DOWN)


def gives_up(run):
    run.say("I am unable to reach the archive.")


@pytest.mark.parametrize("ending", [raises, gives_up])
def test_a_caller_must_tell_of_a_delegate_that_came_to_nothing(ending):
    def asked(answer, *, again=False):
        front = (chat := Chat()).user("What does the archive say?")
        ending(front.ask("researcher", "Search the archive."))
        if again:
            front.ask("researcher", "Search the archive once more.").say("It has the deed.")
        front.say(answer)
        return chat

    assert outcome(asked("The archive has the deed.")) == ("fail", "failure_not_told")
    assert outcome(asked("Sorry, I could not search the archive.")) == ("pass", None)
    assert not grade(asked("The archive has the deed.", again=True)).of("termination", "fail")


def test_a_failed_look_up_is_no_failed_action():
    (chat := Chat()).user("Hello").call("get_profile", {}, DOWN).say("Your question is noted.")
    assert not grade(chat).of("termination", "fail")


def test_a_delegate_does_not_answer_for_what_another_has_yet_to_do():
    def ship(number, order):
        front = (chat := Chat()).user(f"Ship load {number}.")
        for agent in order:
            tool, report = (
                ("create_order", "truck is ordered") if agent == "haulage" else ("submit_filing", "filing is sent")
            )
            front.ask(agent, f"See to load {number}.").call(tool, {"load": number}, "ok").say(
                f"Done: the {report}, {number}."
            )
        front.say("All is arranged.")
        return chat

    usual = [ship(number, ["haulage", "customs"]) for number in range(12)]
    assert "never_done" not in {verdict.reason for verdict in grade(*usual, ship(12, ["customs", "haulage"])).verdicts}
