import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, model_calls

ANSWER = "It costs 151.24 EUR."


def returned(delivered, prompt=None):
    front = (chat := Chat(prompts={"front": prompt} if prompt else None)).user("What does it cost?")
    front.ask("quotes", "Price it.").say(ANSWER, delivered=delivered)
    front.say("I will let you know.")
    return chat


def verdict_on(chat):
    (verdict,) = (v for v in grade(chat).verdicts if v.field == "returned_answer")
    return verdict


@pytest.mark.parametrize("delivered", ["", "None", '{"result": ""}', '{"result": null}', "[]"])
def test_an_answer_that_arrives_as_nothing_is_lost(delivered):
    verdict = verdict_on(returned(delivered))
    assert (verdict.sender, verdict.receiver, verdict.reason) == ("quotes", "front", "answer_lost")
    assert (verdict.evidence.expected.text, verdict.evidence.found.text) == (ANSWER, delivered)


@pytest.mark.parametrize("delivered", [ANSWER, '{"result": 151.24}', "0"])
def test_anything_that_arrives_is_left_to_the_other_checks(delivered):
    assert verdict_on(returned(delivered)).outcome == "pass"


def test_an_answer_may_arrive_through_the_prompt():
    assert verdict_on(returned("", prompt=f"Notes so far: {ANSWER}")).outcome == "pass"


def test_without_the_callers_input_nothing_is_known_to_be_lost():
    chat = returned("")
    del model_calls(chat, "front")[-1].attributes["gen_ai.input.messages"]
    assert verdict_on(chat).outcome == "unknown"
