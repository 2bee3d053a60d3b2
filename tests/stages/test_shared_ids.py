"""One session id on everyone's traces."""

import pytest

from seamwatch.stages.sessions.shared_ids import FRESH_STARTS
from tests.support.span_trees import agent, chat, in_trace, said, step
from tests.support.stages import Rig

TRACES = 30


def sessions_of(sent, restart=False):
    rig = Rig()
    for number in range(TRACES):
        start = number * 20
        first = agent("desk", start, start + 1, chat(start, start + 1, sent=sent(number), reply=f"Answer {number}."))
        run = step("run", start, start + 3, first, agent("clerk", start + 2, start + 3), attributes={"session.id": "1"})
        rig.send(in_trace(number + 1, run))
        rig.wait(5)
        if restart:
            rig.restart()
    report = rig.finish()
    assert report.totals.handoffs == TRACES
    return report.totals.sessions, report.events.get("shared_ids", 0)


@pytest.mark.parametrize("restart", [False, True])
def test_a_constant_id_is_ignored_once_enough_conversations_have_begun_under_it(restart):
    assert sessions_of(lambda number: f"Question {number}?", restart) == (TRACES - FRESH_STARTS, 1)


def test_a_greeting_that_everyone_gets_is_no_history():
    sessions, _ = sessions_of(lambda number: [said("assistant", "How can I help?"), said("user", f"Ask {number}?")])
    assert sessions == TRACES - FRESH_STARTS


@pytest.mark.parametrize(
    "sent",
    [
        lambda number: [said("user", f"Ask {number - 1}?"), said("assistant", "Yes."), said("user", f"Ask {number}?")],
        lambda number: f"So far: Answer {number - 1}. Now: question {number}?",
    ],
    ids=["as messages", "as text"],
)
def test_a_long_chat_that_carries_its_history_stays_one_session(sent):
    assert sessions_of(sent) == (1, 0)
