import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, quotes, rules


def move(number, *, asks=False, tells=False, sets=False):
    front = (chat := Chat()).user(f"We move {number} boxes.{' There is a Piano.' * asks}")
    fleet = front.ask("fleet", f"Find a van.{' Mind the piano.' * tells}")
    fleet.call("find_van", {"size": "large", **({"handling": "hoist"} if sets else {})}, "A van is free.").say("Free.")
    front.say("A van is free.")
    return chat


def usual():
    return [move(number, **dict.fromkeys(("asks", "tells", "sets"), number % 3 == 0)) for number in range(75)]


def wishes(*chats, with_rules=None):
    return [verdict for verdict in grade(*chats, with_rules=with_rules).verdicts if verdict.grader == "wishes"]


@pytest.mark.parametrize(
    ("options", "outcome", "reason", "task"),
    [
        ({}, "fail", "wish_dropped", "Find a van."),
        ({"tells": True}, "pass", None, "Find a van. Mind the piano."),
        ({"sets": True}, "pass", None, "Find a van."),
    ],
)
def test_a_wish_must_reach_the_task_or_the_call(options, outcome, reason, task):
    [verdict] = wishes(*usual(), move(99, asks=True, **options))
    assert (verdict.field, verdict.agent) == ("find_van.handling.wish", "front")
    assert (verdict.outcome, verdict.reason, *quotes(verdict)) == (outcome, reason, "There is a Piano.", task)


def test_nothing_is_checked_without_a_wish_or_before_its_words_are_learned():
    assert wishes(*usual(), move(99)) == []
    assert wishes(*usual()[:9], move(99, asks=True)) == []


def test_a_contract_replaces_what_is_learned():
    contract = rules(contracts=[{"edges": [{"sender": "front", "receiver": "fleet", "needs": ["size"]}]}])
    assert wishes(*usual(), move(99, asks=True), with_rules=contract) == []


def test_an_argument_that_is_the_users_id_has_no_cues():
    def book(number, said, reference=None):
        front = (chat := Chat()).user(f"We move {number} boxes. {said}")
        fleet = front.ask("fleet", f"Find a van. {reference or ''}")
        fleet.call("find_van", {"size": "large", "reference": reference}, "A van is free.").say("Free.")
        front.say("A van is free.")
        return chat

    ids = [None if number % 3 else f"PO-{68_000 + number}" for number in range(75)]
    usual = [book(number, f"Our order is {id}." if id else "", id) for number, id in enumerate(ids)]
    assert wishes(*usual, book(99, "Sorry, that was another order.")) == []
