from random import Random

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, quotes

WORDS = {
    "billing": ["invoice", "charge", "refund", "payment", "statement", "overdue", "balance"],
    "technical": ["router", "signal", "outage", "firmware", "reboot", "cable", "latency"],
}


def routed(topic, to=None, seed=0, words=6):
    note = "The customer asks about " + ", ".join(Random(seed).sample(WORDS[topic], words)) + "."
    (chat := Chat()).user("Help me.", "triage").pass_to(to or topic, note).say("Noted.")
    return chat


def usual(count=40):
    return [routed(topic, seed=seed) for seed in range(count // 2) for topic in WORDS]


def routes(*chats):
    return [verdict for verdict in grade(*chats).verdicts if verdict.grader == "usual_routes"]


def test_a_task_that_goes_where_such_tasks_go_passes():
    assert [verdict.outcome for verdict in routes(*usual(), routed("billing", seed=99))] == ["pass"]


def test_a_task_that_goes_elsewhere_fails_at_its_sender_and_names_both_agents():
    [verdict] = routes(*usual(), routed("billing", "technical", seed=99))
    assert (verdict.outcome, verdict.reason, verdict.agent) == ("fail", "misrouted", "triage")
    expected, found = quotes(verdict)
    assert expected == "→ billing"
    assert found.startswith("→ technical: The customer asks about")


def test_a_word_or_two_decides_nothing():
    assert not grade(*usual(), routed("billing", "technical", words=2)).failed


def test_a_new_agent_is_no_wrong_one():
    assert routes(*usual(), routed("billing", "collections", seed=99)) == []


def test_a_pipeline_that_routes_by_chance_has_no_usual_route():
    dice = Random(1)
    mixed = [routed(dice.choice([*WORDS]), dice.choice([*WORDS]), seed) for seed in range(60)]
    assert not grade(*mixed, routed("billing", "technical", seed=99)).failed


def test_a_sender_with_one_receiver_has_no_route_to_pass():
    assert routes(*[routed("billing", seed=seed) for seed in range(30)]) == []
