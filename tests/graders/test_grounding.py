from collections import Counter

import pytest

from seamwatch.config.rules import Rules
from seamwatch.graders.payload.invented_values import Habits, Said, decide
from seamwatch.grading.api import DecideContext
from seamwatch.model.session import PipelineKey
from seamwatch.testing.chats import Chat
from tests.support.chats import grade, model_calls


def quote(answer, prompt="Delivery is $15, and tax is 20%."):
    front = (chat := Chat({"front": prompt})).user("I need 3 lamps for 4 days from 2 June.")
    front.call("find_lamp", {}, {"sku": "LMP-77120", "price": 41.35, "card": "card_8830017"}).say(answer)
    return chat


def usual(answer="LMP-77120 is $41.35, from June 2."):
    return [quote(answer) for _ in range(6)]


@pytest.mark.parametrize(
    "answer",
    [
        "Three come to $124.05.",
        "For all the days, $496.20.",
        "With delivery $56.35.",
        "With tax $49.62.",
        "About $140: $139.05, which is $124.05 and $15.",
        "They are due back on June 6.",
        "I will use the card ending in 0017, number 8830017.",
        "Call between 9:00 and 17:30; we have 12 shops.",
    ],
)
def test_what_follows_from_known_values_is_not_invented(answer):
    graded = grade(*usual(), quote(answer))
    assert not graded.failed
    assert graded.of("payload", "pass")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("It is $43.15.", "invented"),
        ("Take LMP-77210.", "invented"),
        ("It comes on June 19.", "invented"),
        ("Dear [customer name], it is $41.35.", "placeholder"),
        ("It is {price}.", "placeholder"),
    ],
)
def test_a_reply_fails_on_a_value_from_nowhere(answer, reason):
    [verdict] = grade(*usual(), quote(answer)).of("payload", "fail")
    assert (verdict.sender, verdict.receiver, verdict.reason) == ("front", "user", reason)


def test_an_agent_whose_job_is_to_name_a_sum_may():
    assert not grade(*usual("I offer $977.77."), quote("I offer $876.54.")).failed


def test_a_value_may_come_from_what_was_cut_off():
    chat = quote("It is $43.15.")
    model_calls(chat, "front")[0].dropped_attributes = 1
    assert not grade(*usual(), chat).failed


def test_whoever_repeats_an_invention_inherits_it():
    def relayed(price):
        front = (chat := Chat()).user("How much?")
        front.ask("shop", "How much?").call("find_lamp", {}, {"price": 41.35}).say(f"${price}")
        front.say(f"It is ${price}.")
        return chat

    graded = grade(*(relayed(41.35) for _ in range(6)), relayed(977.1))
    found = [(v.agent, v.inherited) for v in graded.of("payload", "fail") if v.reason == "invented"]
    assert found == [("shop", False), ("front", True)]


def test_a_sum_made_up_for_one_that_never_came_fails_even_where_that_is_common():
    def chain(note, verdict):
        clerk = (chat := Chat()).user("Hello", "clerk").call("get_claim", {}, {"amount": 412.5})
        clerk.pass_to("assessor", note).pass_to("payer", verdict).say("Seen.")
        return chat

    common = [chain("It is $412.50.", "Pay $77.70.") for _ in range(6)]
    graded = grade(*common, chain("A claim came.", "Pay $77.70."))
    assert ("origin_of_values", "invented", "assessor") in graded.failures("payload")


def test_a_habit_that_forms_late_adds_no_failures_to_an_older_check():
    def said(**founded):
        return Said("front", "back", "", 0, {"placeholder": True, **founded}, inherited=False, lacking=[])

    habits, context = Habits(), DecideContext(Rules(), PipelineKey("default", "desk"), Counter())
    early = {verdict.field for verdict in decide([said()] * 100, habits, context)}
    late = list(decide([said(money=True)] * 100 + [said(money=False)], habits, context))
    assert [verdict.field for verdict in late if verdict.outcome == "fail"] == ["origin_of_values.money"]
    assert early == {"origin_of_values", "origin_of_values.placeholder"}
