import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, quotes, rules


def visit(middle=None, day="2027-06-02", seats=6):
    chat = Chat()
    front = chat.user("A table for 6 on 2 June, please.")
    front.call("find_table", {"day": "2027-06-02", "seats": 6}, {"table": "TB-1009"}).say("TB-1009 is free.")
    if middle:
        chat.user(middle).say("Noted.")
    chat.user("Take it.").call("hold_table", {"on": day, "covers": seats}, "ok").say("Held.")
    return chat


def usual():
    return [visit() for _ in range(12)]


def test_a_settled_value_is_followed_under_another_name():
    graded = grade(*usual(), visit(seats=8))
    assert graded.failures("state") == [("hold_table(user.count)", "contradicted", "front")]
    assert "hold_table(user.date)" in [verdict.field for verdict in graded.of("state", "pass")]


@pytest.mark.parametrize(
    ("middle", "changes"),
    [
        ("We are eight now.", {"seats": 8}),
        ("Two more are coming.", {"seats": 8}),
        ("Make it June 9.", {"day": "2027-06-09"}),
        ("Make it a week later.", {"day": "2027-06-09"}),
    ],
)
def test_the_user_may_change_it(middle, changes):
    assert not grade(*usual(), visit(middle, **changes)).of("state", "fail")


def test_a_number_of_another_size_changes_nothing():
    assert grade(*usual(), visit("Ring me on 55501.", seats=8)).of("state", "fail")


def test_the_old_value_fails_after_a_change_that_no_call_took_up():
    changed = [visit("We are eight now.", seats=8) for _ in range(4)]
    graded = grade(*usual(), *changed, visit("Make that 9 instead of 6."))
    assert graded.failures("state") == [("hold_table(user.count)", "stale", "front")]


def test_an_argument_that_normally_varies_is_left_alone():
    assert not grade(*(visit(seats=7 + number) for number in range(14))).of("state", "fail")


def test_a_declared_fact_is_held_from_the_first_session_and_in_results_too():
    def lookup(second, request="Anything new?"):
        chat = Chat()
        chat.user("Who am I?").call("get_account", {}, {"tier": "gold"}).say("Hello.")
        chat.user(request).call("get_offers", {}, {"tier": second}).say("Here.")
        return chat

    stable = rules(contracts=[{"stable": ["tier"]}])
    assert grade(lookup("silver"), with_rules=stable).failures("state") == [
        ("get_offers.tier", "contradicted", "front")
    ]
    assert not grade(lookup("gold"), with_rules=stable).failed
    assert not grade(lookup("silver", "Move me to silver."), with_rules=stable).failed


@pytest.mark.parametrize(
    ("result", "outcomes"),
    [
        ("Error: the total is 305, but 255 was paid", ["fail"]),
        ("Error: card declined for 255", []),
        ("ok", ["pass"]),
    ],
)
def test_a_quote_fails_only_when_the_tool_names_another_amount(result, outcomes):
    chat = Chat()
    chat.user("How much?").call("get_prices", {}, [152, 103]).say("It is $255 in all. Agreed?")
    chat.user("Yes.").call("pay", {"amount": 255}, result).say("Sorry, one moment.")
    assert [v.outcome for v in grade(chat).verdicts if v.field == "quoted_amount"] == outcomes


def test_a_charge_that_differs_from_the_quote_fails_unless_the_tool_always_adds_something():
    def charged(amount):
        chat = Chat()
        chat.user("How much?").call("get_prices", {}, {"old": 103, "new": 152}).say("It is $49 more. Agreed?")
        chat.user("Yes.").call("swap", {}, {"charged": amount}).say("Swapped.")
        return chat

    assert grade(charged(49), charged(61)).failures("state") == [("quoted_amount", "charged_otherwise", "front")]
    assert not grade(charged(49), charged(98)).failed
    assert not grade(charged(58.8), charged(58.8)).failed


def test_a_declared_fact_that_goes_back_on_the_users_change_is_stale():
    def tiers(last):
        chat = Chat()
        chat.user("Who am I?").call("get_account", {}, {"tier": "gold"}).say("Hello.")
        chat.user("Move me to silver.").call("set_plan", {"tier": "silver"}, "ok").say("Moved.")
        chat.user("Anything new?").call("get_offers", {}, {"tier": last}).say("Here.")
        graded = grade(chat, with_rules=rules(contracts=[{"stable": ["tier"]}]))
        [verdict] = [v for v in graded.verdicts if v.field == "get_offers.tier"]
        return verdict.reason, *quotes(verdict)

    assert tiers("gold") == ("stale", '{"tier": "silver"}', '{"tier": "gold"}')
    assert tiers("silver") == (None, '{"tier": "silver"}', '{"tier": "silver"}')


@pytest.mark.parametrize(
    ("result", "reason"), [("Error: the total is 305, but 255 was paid", "refuted"), ("Paid 255", None)]
)
def test_the_quote_stands_beside_the_tools_answer(result, reason):
    chat = Chat()
    chat.user("How much?").call("get_prices", {}, [152, 103]).say("It is $255 in all. Agreed?")
    chat.user("Yes.").call("pay", {"amount": 255}, result).say("One moment.")
    [verdict] = [v for v in grade(chat).verdicts if v.field == "quoted_amount"]
    assert (verdict.reason, *quotes(verdict)) == (reason, "It is $255 in all. Agreed?", result)
