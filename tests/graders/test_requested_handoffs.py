from seamwatch.testing.chats import Chat
from tests.support.chats import grade


def asking(target="billing", result="ok"):
    return Chat().user("Pay it.").call(f"transfer_to_{target}", {}, result)


def verdicts(agent):
    return [(v.outcome, v.reason) for v in grade(agent.chat).verdicts if v.field == "requested_handoff"]


def test_a_handoff_that_is_never_made_fails_at_the_end():
    (verdict,) = (v for v in grade(asking().chat).verdicts if v.field == "requested_handoff")
    assert (verdict.agent, verdict.reason) == ("front", "handoff_not_made")
    assert verdict.evidence.expected.text == "transfer_to_billing({})"


def test_a_later_trace_may_carry_on():
    front = asking()
    front.chat.user("Hello?", agent="Billing Agent").say("Paid.")
    assert verdicts(front) == [("pass", None)]


def test_the_asker_going_on_itself_is_no_handoff():
    front = asking()
    front.chat.user("Hello?").say("Still me.")
    assert verdicts(front) == [("fail", "handoff_not_made")]


def test_an_agent_of_another_name_may_be_the_one_meant():
    front = asking()
    front.chat.user("Hello?", agent="accounts").say("Paid.")
    assert verdicts(front) == [("unknown", "other_agent_ran")]


def test_a_person_leaves_no_spans():
    assert verdicts(asking("human_support")) == []


def test_a_transfer_that_was_refused_and_given_up_is_not_awaited():
    front = Chat().user("Pay it.").call("transfer_to_agent", {"agent_name": "billing"}, "Error: verify the user first")
    assert verdicts(front.say("What is your postcode?")) == []
