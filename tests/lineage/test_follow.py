from types import SimpleNamespace

import pytest

from seamwatch.lineage.follow import follow
from seamwatch.lineage.state import Lineage, latest
from seamwatch.testing.chats import Chat
from tests.support.chats import grade

CLAIM = {"claim": "CL-48213", "amount": 1250.5, "currency": "EUR", "due": "2027-03-09", "town": "Malmö"}


def crossings(chat):
    lineage = Lineage()
    return [crossing for turn in grade(chat).sample.turns for crossing in follow(lineage, turn).crossings]


def fates(crossing):
    return {followed.fact.field.removeprefix("get_claim."): followed.fate for followed in crossing.followed}


def clerk(chat):
    return chat.user("Please see to CL-48213.", "clerk").call("get_claim", {"claim": "CL-48213"}, CLAIM)


@pytest.mark.parametrize(
    "note",
    [
        CLAIM,
        repr(CLAIM),
        "| Claim | Sum | Due | Town |\n|---|---|---|---|\n| `CL-48213` | **€1,250.50** | 09.03.2027 | Malmö |",
        "Claim cl48213 from Malmo is for 1.250,50 euros, due on the 9th of March.",
    ],
)
def test_facts_arrive_in_any_notation_and_the_users_are_followed_once(note):
    clerk(chat := Chat()).pass_to("payer", note).say("Seen.")
    assert fates(crossings(chat)[0]) == dict.fromkeys(CLAIM, "arrived")


def test_a_loss_downstream_of_another_is_inherited():
    checker = clerk(chat := Chat()).pass_to("checker", "CL-48213 is for $1,250, from Malmö.")
    checker.pass_to("payer", "Pay CL-48213.").say("Seen.")
    first, second = crossings(chat)
    assert {f.fact.name: f.instead for f in first.followed if f.fate == "altered"} == {
        "amount": "$1,250",
        "currency": "USD",
    }
    lost = {followed.fact.name: followed.inherited for followed in second.followed if followed.fate == "missing"}
    assert lost == {"amount": True, "currency": True, "due": True, "town": False}


def test_what_the_history_or_the_prompt_shows_has_arrived():
    clerk(shared := Chat()).pass_to("payer", "Over to you.", with_history=True).say("Seen.")
    clerk(filled := Chat({"payer": f"You pay this claim: {CLAIM}"})).pass_to("payer", "Over to you.").say("Seen.")
    assert fates(crossings(shared)[0]) == fates(crossings(filled)[0]) == dict.fromkeys(CLAIM, "arrived")


def test_a_wrong_word_counts_although_the_history_is_right():
    clerk(chat := Chat()).pass_to("payer", {"amount": 125050}, with_history=True).say("Seen.")
    assert fates(crossings(chat)[0])["amount"] == "altered"


def test_a_return_carries_only_what_the_callee_found():
    front = clerk(chat := Chat())
    front.ask("bank", "Which rate?").call("get_rate", {}, {"rate": 1.0875}).say("It is 1.0875.")
    front.say("Seen.")
    assert fates(crossings(chat)[1]) == {"get_rate.rate": "arrived"}


def test_an_agents_own_key_is_a_fact_and_an_error_report_is_none():
    first = (chat := Chat()).user("Hello", "clerk").call("get_claim", {}, {"ok": False, "error": "no such claim"})
    first.pass_to("checker", {"decision": "refuse"}).pass_to("payer", "Nothing to do.").say("Seen.")
    assert [fates(crossing) for crossing in crossings(chat)] == [
        {"clerk.decision": "arrived"},
        {"clerk.decision": "missing"},
    ]


def test_the_users_values_last_across_turns():
    chat = Chat()
    chat.user("From 3 May to 9 May, for $900.").say("Noted.")
    front = chat.user("Go on.")
    front.ask("planner", "It starts on 2027-05-03.").say("Seen.")
    assert fates(crossings(chat)[0]) == {"user.date": "arrived", "user.date_2": "missing", "user.money": "missing"}


@pytest.mark.parametrize(("note", "instead"), [("It is for 1,251.00.", "1,251.00"), ("It is for €1,251.", "1,251")])
def test_a_sum_that_lost_its_cents_is_altered(note, instead):
    clerk(chat := Chat()).pass_to("payer", note).say("Seen.")
    [amount] = [followed for followed in crossings(chat)[0].followed if followed.fact.name == "amount"]
    assert amount.fate == "altered"
    assert instead in amount.instead


@pytest.mark.parametrize(
    ("users", "others", "kept"), [(3, 20, (3, 7)), (20, 20, (5, 5)), (20, 2, (8, 2)), (6, 3, (6, 3))]
)
def test_the_user_and_the_agents_share_the_room_and_leave_none_unused(users, others, kept):
    statements = [SimpleNamespace(speaker=speaker) for speaker in ["user"] * users + ["clerk"] * others]
    assert [said.speaker for said in latest(statements, 10)] == ["user"] * kept[0] + ["clerk"] * kept[1]
