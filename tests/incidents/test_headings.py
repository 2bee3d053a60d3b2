"""One incident, headed by the reason that rose, at the agent where it starts."""

from random import Random

import pytest
from msgspec import structs

from seamwatch.testing.chats import Chat
from seamwatch.wording.sentences import finding
from tests.support.streams import Stream, field, own
from tests.support.traffic import analyze


def incidents_of(session, seed=1):
    """`session` makes the verdicts of one, given whether it is spoiled."""
    dice, stream = Random(seed), Stream()
    for number in range(1100):
        stream.add(session(number >= 500 and dice.random() < 0.4, dice))
    return stream.incidents


def heading_of(chat):
    dice = Random(1)
    chats = [chat(number, number >= 120 and dice.random() < 0.5) for number in range(200)]
    [incident] = analyze([span for each in chats for span in each.spans]).incidents
    return finding(incident)


@pytest.mark.parametrize("seed", range(3))
def test_the_reason_is_the_one_that_rose_and_not_the_commonest_or_the_last(seed):
    def session(is_spoiled, dice):
        verdict = field("ab", "f", is_spoiled or dice.random() < 0.4)
        return [structs.replace(verdict, reason="altered") if is_spoiled and dice.random() < 0.7 else verdict]

    assert [incident.reason for incident in incidents_of(session, seed)] == ["altered"]


def test_a_wrong_route_heads_the_fields_that_it_loses():
    def session(is_spoiled, dice):
        route = structs.replace(own("routing", "a", "usual_route", is_spoiled and dice.random() < 0.7), position=0)
        return [route, field("ab", "currency", is_spoiled)]

    assert [(i.dimension, len(i.symptoms)) for i in incidents_of(session)] == [("routing", 1)]


def test_an_agent_that_is_checked_first_and_last_is_placed_by_where_it_fails():
    def session(is_spoiled, dice):
        lead = structs.replace(own("termination", "a", "claimed_success", is_spoiled), position=6 if is_spoiled else 0)
        return [lead, own("termination", "e", "claimed_success", is_spoiled)]

    assert [incident.receiver for incident in incidents_of(session)] == ["e"]


def test_what_fails_sessions_heads_what_is_only_doubted_at_the_same_agent():
    def session(is_spoiled, dice):
        doubt = structs.replace(field("ab", "f", True), outcome="unknown", reason="doubtful")
        claim = structs.replace(own("termination", "a", "claimed_success", is_spoiled), position=1)
        return [doubt if is_spoiled else field("ab", "f", False), claim]

    assert [incident.field for incident in incidents_of(session)] == ["claimed_success"]


@pytest.mark.parametrize("seed", range(3))
def test_one_agents_fault_on_its_several_routes_is_one_incident(seed):
    incidents = incidents_of(lambda is_spoiled, dice: [field(dice.choice(["ab", "ac", "ad"]), "f", is_spoiled)], seed)
    assert [len(incident.symptoms) for incident in incidents] == [2]


@pytest.mark.parametrize(("replaced", "reason"), [(1.0, "altered"), (0.1, "missing")])
def test_a_field_is_called_by_its_name_and_altered_if_another_value_mostly_stands_in_its_place(replaced, reason):
    def session(is_spoiled, dice):
        is_replaced = is_spoiled and dice.random() < replaced
        of_sort = structs.replace(field("ab", "user.money", is_replaced), grader="carried")
        return [structs.replace(of_sort, reason="altered") if is_replaced else of_sort, field("ab", "fee", is_spoiled)]

    assert [(incident.field, incident.reason) for incident in incidents_of(session)] == [("fee", reason)]


def test_an_invented_link_is_not_called_missing():
    def research(number, is_spoiled):
        found = f"https://news.example/story/{number}"
        cited = f"https://made.example/up/{number * 3}" if is_spoiled else found
        front = (chat := Chat()).user(f"Research topic {1000 + number}.")
        scout = front.ask("scout", f"Research topic {1000 + number}.")
        scout.call("search", {}, {"results": [{"url": found}]}).say(f"A story says so. Source: {cited}")
        front.say(f"Here it is. See {cited}")
        return chat

    assert "scout's messages to front now have a value with no origin (link)" in heading_of(research)


@pytest.mark.parametrize(("said", "reason"), [("", "it ended with an empty answer"), (None, "got an empty result")])
def test_an_empty_result_is_called_empty(said, reason):
    def tracking(number, is_spoiled):
        answer = f"It is on van V-{7000 + number}."
        front = (chat := Chat()).user(f"Where is order A-{1000 + number}?")
        scout = front.ask("scout", f"Find A-{1000 + number}.").call("track", {}, {"van": f"V-{7000 + number}"})
        scout.say(said if is_spoiled and said is not None else answer, delivered="" if is_spoiled else None)
        front.say("It is on its way." if is_spoiled else answer)
        return chat

    assert reason in heading_of(tracking)
