import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, quotes

RUNNING, PLACED = {"state": "running"}, {"status": "placed"}


def calls(tool, *results, between=None):
    front = (chat := Chat()).user("See to RX-20744.")
    for step, result in enumerate(results):
        front.call(tool, {"rx": "RX-20744"}, result)
        if between:
            front.call(between, {"line": step}, "ok")
    front.say("Sorry for the wait.")
    return chat


def verdict_on(*chats, field="retries"):
    return max((v for v in grade(*chats).verdicts if v.field == field), key=lambda v: v.outcome == "fail")


@pytest.mark.parametrize(
    ("tool", "results", "reason"),
    [
        ("search", ["Nothing new."] * 4, "loop"),
        ("search", ["Nothing new."] * 3, None),
        ("get_job", [RUNNING] * 8 + [{"state": "done"}], None),
        ("get_job", [{"percent": 10 * step} for step in range(8)], None),
        ("place_order", [PLACED] * 2, "done_twice"),
        ("place_order", [RuntimeError("busy"), PLACED], None),
        ("get_order", [PLACED] * 2, None),
        ("place_order", [RuntimeError("busy")] * 3, "blind_retry"),
        ("place_order", [RuntimeError("busy")] * 3 + [PLACED], None),
        ("place_order", [RuntimeError("busy")] * 6 + [PLACED], "blind_retry"),
    ],
)
def test_a_repeat_fails_unless_it_waits_or_gets_somewhere(tool, results, reason):
    verdict = verdict_on(calls(tool, *results))
    assert (verdict.outcome, verdict.reason) == ("fail" if reason else "pass", reason)


def test_to_look_again_after_each_change_is_no_loop():
    assert verdict_on(calls("search", *["Nothing new."] * 4, between="edit_file")).outcome == "pass"


def test_a_tool_that_is_normally_polled_is_not_held_to_this():
    assert verdict_on(*(calls("get_job", *[RUNNING] * 5) for _ in range(3))).outcome == "pass"


@pytest.mark.parametrize(("times", "found"), [(1, "Nothing new."), (4, "4 times: Nothing new.")])
def test_the_call_is_quoted_beside_its_result(times, found):
    assert quotes(verdict_on(calls("search", *["Nothing new."] * times))) == ('search({"rx": "RX-20744"})', found)


@pytest.mark.parametrize(("topic", "reason"), [("tides", "same_work"), ("winds", None)])
def test_two_runs_of_a_delegate_must_not_do_the_same_work(topic, reason):
    front = (chat := Chat()).user("Write about the sea.")
    for each in ("tides", topic):
        front.ask("researcher", f"Read up on {each}.").call("fetch_page", {"page": each}, f"On {each}.").say("Read.")
    front.say("Here.")
    verdict = verdict_on(chat, field="repeated_work")
    assert (verdict.reason, *quotes(verdict)) == (reason, "Read up on tides.", f"Read up on {topic}.")
