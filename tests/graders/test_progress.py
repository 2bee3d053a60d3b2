import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, quotes

TASK = "Send the parcel to the depot."


def verdict_on(field, *chats):
    [verdict] = [verdict for verdict in grade(*chats).verdicts if verdict.field == field]
    return verdict.outcome, verdict.reason, *quotes(verdict)


@pytest.mark.parametrize(("times", "outcome", "reason"), [(2, "pass", None), (3, "fail", "bouncing")])
def test_the_first_task_is_quoted_beside_the_last(times, outcome, reason):
    front = (chat := Chat()).user("Go.")
    for _ in range(times):
        front.ask("worker", TASK).say("Which depot?")
    front.say("Sorry.")
    assert verdict_on("repeated_handoffs", chat) == (outcome, reason, TASK, TASK)


def test_one_task_for_several_runs_at_once_is_a_vote():
    front = (chat := Chat()).user("Go.")
    for run in [front.ask("judge", "Is the parcel safe to send?") for _ in range(5)]:
        run.say("Yes.")
    front.say("It is safe.")
    assert verdict_on("repeated_handoffs", chat)[0] == "pass"


def sent(answer=None):
    front = (chat := Chat()).user("Send it off.").call("send_parcel", {"by": "air"}, "ok")
    if answer:
        front.say(answer)
    return chat


def test_the_request_is_quoted_beside_the_answer_or_the_last_call():
    assert verdict_on("answer", sent("Sent.")) == ("pass", None, "Send it off.", "Sent.")
    stopped = verdict_on("answer", *(sent("Sent.") for _ in range(6)), sent())
    assert stopped == ("fail", "unanswered", "Send it off.", 'send_parcel({"by": "air"})')


def test_an_ending_that_was_not_captured_is_unknown():
    (chat := Chat()).user("Send it off.").think(None)
    assert [(v.outcome, v.reason) for v in grade(chat).verdicts if v.grader == "progress"] == [
        ("unknown", "ending_unseen")
    ]
