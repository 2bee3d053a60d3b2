import pytest

from seamwatch.testing.chats import Chat, fail
from tests.support.chats import grade


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("Error code: 429", "rate_limited"),
        ("This model's maximum context length is 8192 tokens", "context_overflow"),
        ("Request timed out.", "timed_out"),
        ("invoice 14290 not found", None),
    ],
)
def test_contention_is_told_from_other_errors(error, reason):
    fail((chat := Chat()).user("Hello").think(None), RuntimeError(error))
    assert [verdict.reason for verdict in grade(chat).verdicts if verdict.dimension == "contention"] == [reason]


def test_a_limit_that_a_retry_gets_past_is_no_contention():
    limited = {"error": "rate limit exceeded"}
    (stuck := Chat()).user("Hello").call("send", {}, limited).say("Sorry.")
    (past := Chat()).user("Hello").call("send", {}, limited).call("send", {}, "ok").say("Sent.")
    assert (grade(stuck).failed, grade(past).failed) == ({"contention"}, set())


def test_a_timeout_cascades_to_those_who_wait():
    front = (chat := Chat()).user("Hello")
    worker = front.ask("worker", "Send it.").call("send", {}, TimeoutError("no answer"))
    for agent in (worker, front):
        fail(agent.span, TimeoutError("no answer"))
    graded = grade(chat)
    assert [(v.agent, v.reason, v.inherited) for v in graded.of("contention", "fail")] == [
        ("front", "cascading_timeout", True),
        ("worker", "timed_out", False),
    ]
    assert graded.origin.agent == "worker"
