import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, grade_all, model_calls, quotes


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
        "We have 12 shops.",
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
        ("Call between 9:00 and 17:30.", "invented"),
        ("Dear [customer name], it is $41.35.", "placeholder"),
        ("It is {price}.", "placeholder"),
    ],
)
def test_a_reply_fails_on_a_value_from_nowhere(answer, reason):
    [verdict] = [v for v in grade(*usual(), quote(answer)).of("payload", "fail") if v.grader == "grounding"]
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


def test_to_repeat_what_was_rightly_chosen_is_no_fault_beside_another_invention():
    def audit(days, price):
        lead = (chat := Chat()).user("Check the bill.", "lead")
        analyst = lead.ask("analyst", f"Look at the past {days or 30} days." if days else "Look at it.")
        analyst.call("usage", {}, {"price": 41.35, "window": "30 days"}).say(
            f"Over {days or 30} days it cost ${price}."
        )
        lead.say("Done.")
        return chat

    graded = grade(*(audit(0, 41.35) for _ in range(40)), audit(23, 977.1))
    assert [v.field for v in graded.of("payload", "fail") if v.reason == "invented"] == ["origin_of_values.money"]


def test_where_new_sums_are_common_it_is_the_loss_of_the_real_one_that_fails():
    def chain(note, verdict):
        clerk = (chat := Chat()).user("Hello", "clerk").call("get_claim", {}, {"amount": 412.5})
        clerk.pass_to("assessor", note).pass_to("payer", verdict).say("Seen.")
        return chat

    common = [chain("It is $412.50.", "Pay $77.70.") for _ in range(6)]
    graded = grade(*common, chain("A claim came.", "Pay $77.70."))
    assert graded.failures("payload") == [("get_claim.amount", "missing", "clerk")]


def test_a_habit_that_forms_late_adds_no_failures_to_an_older_check():
    sessions = grade_all([*usual("It is in stock."), *usual("It is $41.35."), quote("It is $43.15.")])
    assert {v.field for session in sessions[:6] for v in session.of("payload", "pass")} == {
        "origin_of_values.placeholder"
    }
    assert sessions[-1].failures("payload") == [("origin_of_values.money", "invented", "front")]


@pytest.mark.parametrize(
    ("result", "sound", "invented"),
    [
        ({"total": 187.5, "guests": 6}, "That is $31.25 each.", "That is $34.85 each."),
        (
            {"lines": [{"count": 3, "price": 12.4}, {"count": 2, "price": 7.15}], "tax": "19%"},
            "3 at $12.40 and 2 at $7.15 come to $61.29 with 19% tax.",
            "3 at $12.40 and 2 at $7.15 come to $68.93 with 19% tax.",
        ),
        ({"weight_kg": 12.5}, "It weighs 27.6 lb.", "It weighs 34.3 lb."),
        (
            {
                "offers": [
                    {"id": f"OF-{sea}", "sea": sea, "fuel": 272.6, "dock": 65, "truck": 660} for sea in (2519, 1974)
                ]
            },
            "In all $2,971.60.",
            "In all $2,917.60.",
        ),
        ({"freight": 2387.25, "duty": 911.62}, "Together $3,298.88.", "Together $3,289.88."),
        ({"unit": "bar", "rows": [[172.4, 2409], [282.4, 2541]]}, "It rose to 28.24 MPa.", "It rose to 31.57 MPa."),
    ],
    ids=["quotient", "line totals with tax", "converted unit", "one row's total", "a cent apart", "a table's unit"],
)
def test_a_sound_calculation_passes_and_a_wrong_one_fails(result, sound, invented):
    def told(answer):
        (chat := Chat()).user("Tell me.").call("get_order", {}, result).say(answer)
        return chat

    *sessions, last = grade_all([*(told(sound) for _ in range(7)), told(invented)])
    assert not any(session.failed for session in sessions)
    assert [verdict.reason for verdict in last.of("payload", "fail")] == ["invented"]


@pytest.mark.parametrize(("answer", "outcome"), [("It is $41.35.", "pass"), ("It is $43.15.", "fail")])
def test_a_value_is_quoted_beside_its_origin_or_what_is_most_like_it(answer, outcome):
    [verdict] = [v for v in grade(*usual(), quote(answer)).verdicts if v.field == "origin_of_values.money"]
    assert (verdict.outcome, *quotes(verdict)) == (outcome, "price: 41.35", answer)


@pytest.mark.parametrize(
    ("answer", "failed"),
    [("$1,156.07", False), ("$1,156", False), ("about $1,160", False), ("$1,198.57", False), ("$1,165.07", True)],
)
def test_a_payment_apis_whole_numbers_may_be_cents(answer, failed):
    invoice = {"amount": 115607, "shipping": 4250, "currency": "usd"}
    (chat := Chat()).user("What do I owe?").call("get_invoice", {}, invoice).say(f"You owe {answer}.")
    assert bool(grade(chat).failed) == failed


@pytest.mark.parametrize(
    ("later_amounts", "answer", "failed"),
    [(60, "$8,724.68", False), (60, "$77,310.55", True), (600, "$8,724.68", False)],
)
def test_a_sum_of_amounts_from_long_ago_is_not_invented(later_amounts, answer, failed):
    front = (chat := Chat()).user("What do I owe?").call("get_bill", {}, {"rent": "$7,410.25", "heat": "$1,314.43"})
    for page in range(later_amounts // 10):
        front.call("list_offers", {}, {"offers": [f"${10 + page}.{row}7" for row in range(10)]})
        del front.messages[3:]
    front.say(f"You owe {answer}.")
    assert bool(grade(chat).failed) == failed


@pytest.mark.parametrize(("asset", "failed"), [("WTG-117", False), ("WTG-171", True)])
def test_an_id_may_be_the_users_in_the_form_that_a_tool_wants(asset, failed):
    (chat := Chat()).user("T117 is alarming.").call("get_alarms", {"asset": asset}, {"alarms": 0}).say(
        f"{asset} is fine."
    )
    assert bool(grade(chat).failed) == failed


def test_a_thing_may_be_called_by_the_number_in_its_id():
    def told(number, answer):
        desk = (chat := Chat()).user("Anything wrong?", "desk")
        desk.call("get_alarms", {}, {"asset": f"WTG-{number}", "alarms": 3}).pass_to("crew", answer).say("Seen.")
        return chat

    usual = [told(20 + number, f"WTG-{20 + number} has 3 alarms.") for number in range(8)]
    assert not grade(*usual, told(57, "WTG-57: turbine 57 has 3 alarms.")).failed
    assert grade(*usual, told(57, "WTG-57: turbine 75 has 3 alarms.")).failed
