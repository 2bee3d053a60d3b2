"""What the graders' fixed bounds leave unchecked is counted."""

import pytest

from seamwatch.config.rules import Rules
from seamwatch.runtime.batch import Batch
from seamwatch.testing.chats import Chat


def many_values(chat, size):
    orders = [f"ORD-{71_000 + number}" for number in range(size)]
    chat.user("Which orders are late?").call("find_orders", {}, {"late": orders}).say(f"These: {', '.join(orders)}.")


def many_calls(chat, size):
    front = chat.user("Check the shelves.")
    for number in range(size):
        front.call("check_shelf", {"shelf": number}, {"full": True})
    front.say("All are full.")


def many_turns(chat, size):
    for number in range(size):
        chat.user(f"Where is ORD-{71_000 + number}?").say("On its way.")


@pytest.mark.parametrize(
    ("script", "large", "limit", "hits"),
    [(many_values, 50, "long_message", 1), (many_calls, 70, "long_turn", 1), (many_turns, 10, "long_session", 2)],
)
def test_each_turn_that_passes_a_bound_is_one_hit_and_an_ordinary_one_is_none(script, large, limit, hits):
    def limit_hits(size):
        script(chat := Chat(), size)
        return Batch(Rules()).report(chat.spans).limit_hits

    assert limit_hits(5) == {}
    assert limit_hits(large)[limit] == hits
