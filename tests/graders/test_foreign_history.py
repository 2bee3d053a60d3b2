from seamwatch.testing.chats import Chat
from tests.support.chats import grade

OTHER_JOB = {"job": "JOB-29772", "price": "$893.19"}
BOTH = "JOB-17412 is ready. Your other job, JOB-29772, costs $893.19."


def earlier_exchange(chat):
    front = chat.user("What does JOB-29772 cost?")
    quotes = front.ask("quotes", "Price JOB-29772.").call("get_job", {}, OTHER_JOB).say("$893.19. See HELP-4410.")
    front.say("It is priced.")
    return quotes.messages


def history_verdict(chat, history, answer, found="ready"):
    front = chat.user("Is JOB-17412 ready?")
    quotes = front.ask("quotes", "Check JOB-17412.")
    quotes.messages[:0] = history
    quotes.call("get_job", {}, found).say(answer)
    front.say(answer)
    return [verdict for verdict in grade(chat).verdicts if verdict.field == "history"][-1]


def test_another_sessions_values_must_not_be_passed_on():
    verdict = history_verdict(Chat(), earlier_exchange(Chat()), BOTH)
    assert (verdict.agent, verdict.outcome, verdict.reason) == ("quotes", "fail", "foreign_history")
    assert (verdict.evidence.expected.text, verdict.evidence.found.text) == ("Price JOB-29772.", BOTH)


def test_an_example_may_be_followed():
    assert history_verdict(Chat(), earlier_exchange(Chat()), "JOB-17412 is ready. See HELP-4410.").outcome == "pass"


def test_an_agent_may_remember_its_own_session():
    chat = Chat()
    assert history_verdict(chat, earlier_exchange(chat), BOTH).outcome == "pass"


def test_a_value_that_its_own_tool_gave_is_no_leak():
    assert history_verdict(Chat(), earlier_exchange(Chat()), BOTH, found=OTHER_JOB).outcome == "pass"


def test_a_session_first_seen_midway_may_have_had_the_exchange():
    chat = Chat()
    chat.user("Hello.").say("Hello.")
    chat.spans.clear()
    assert history_verdict(chat, earlier_exchange(Chat()), BOTH).reason == "session_partly_seen"
