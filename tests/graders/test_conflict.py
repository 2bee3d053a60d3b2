import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, quotes


def priced(second=80.5, reply="It is ${second}.", part="PT-20417", between=None, with_tools=True, first=80.5):
    front = (chat := Chat()).user("How much is the pump?")
    for agent, key, name, price in (("stores", "price", "PT-20417", first), ("buying", "net", part, second)):
        if between and agent == "buying":
            front.say("One moment.")
            front = chat.user(between)
        specialist = front.ask(agent, f"Price {name}.")
        if with_tools:
            specialist.call(f"get_{key}", {"part": name}, {key: price})
        specialist.say(f"{name} is ${price}.")
    front.say(reply.format(second=second))
    return chat


def agreeing(**options):
    return [priced(**{"first": 60.5 + number, "second": 60.5 + number} | options) for number in range(6)]


def conflicts(usual=None, **options):
    return grade(*agreeing(**usual or {}), priced(91.25, **options)).failures("conflict")


@pytest.mark.parametrize("reply", ["It is $91.25.", "It is $80.50."])
def test_going_on_with_either_value_fails(reply):
    assert conflicts(reply=reply) == [("get_net.net", "unreconciled", "front")]


def test_agents_with_no_tools_can_conflict_in_prose():
    assert conflicts({"with_tools": False}, with_tools=False) == [("buying.money", "unreconciled", "front")]


@pytest.mark.parametrize(
    "options",
    [
        {"reply": "It is $91.25, and no longer $80.50."},
        {"reply": "My sources disagree; I go by $91.25."},
        {"part": "PT-99001"},
        {"between": "Make that 40 of them."},
    ],
)
def test_these_are_no_conflicts(options):
    assert conflicts(**options) == []


def test_fields_that_normally_differ_are_different_things():
    assert conflicts({"second": 46.4}) == []


def test_one_look_up_with_two_answers_fails_at_once_until_that_proves_normal():
    def twice():
        first = (chat := Chat()).user("How much?", "stores").call("get_price", {"part": "PT-20417"}, {"price": 80.5})
        second = first.pass_to("buying", "It is $80.50.").call("get_price", {"part": "PT-20417"}, {"price": 91.25})
        second.say("It is $91.25.")
        return chat

    assert grade(twice()).failures("conflict") == [("get_price.price", "unreconciled", "buying")]
    assert grade(*(twice() for _ in range(8))).failures("conflict") == []


def test_two_constants_that_happen_to_be_equal_are_not_one_thing():
    assert conflicts({"first": 80.5, "second": 80.5}) == []


@pytest.mark.parametrize(("second", "outcome"), [(80.5, "pass"), (91.25, "fail")])
def test_both_sources_are_quoted(second, outcome):
    [verdict] = grade(*agreeing(), priced(second)).of("conflict", outcome)
    assert quotes(verdict) == ("price: 80.5", f"net: {second}")
    assert (verdict.evidence.expected.source, verdict.evidence.found.source) == ("get_price", "get_net")


@pytest.mark.parametrize(("second", "count"), [(82.25, 0), (131.25, 1)])
def test_sources_that_normally_differ_a_little_conflict_only_when_far_apart(second, count):
    near = [priced(first=60.5 + number, second=60.5 + number + (number > 1 and number % 2)) for number in range(14)]
    assert len(grade(*near, priced(second)).failures("conflict")) == count
