import json

import pytest

from seamwatch.model.verdict import LEARNING, LEFT_OUT
from seamwatch.testing.chats import Chat
from tests.support.chats import grade, grade_all, model_calls, rules

PROMPTS = {"clerk": "Pass on the claim, its amount and the town."}


def claim(number):
    return {"claim": f"CL-{48000 + number}", "amount": 1250.5 + 7 * number, "town": "Leeds", "agent_notes": "water"}


def run(number=0, note=lambda found: found, found=None, prompts=PROMPTS):
    found = found or claim(number)
    clerk = (chat := Chat(prompts)).user("Please see to my claim.", "clerk").call("get_claim", {}, found)
    clerk.pass_to("payer", note(found)).say("Seen.")
    return chat


def usual(count=6, **options):
    return [run(number, **options) for number in range(count)]


def without(*names):
    return lambda found: {key: value for key, value in found.items() if key not in names}


def outcomes(graded):
    verdicts = [v for v in graded.verdicts if v.dimension == "payload" and (v.field or "").startswith("get_claim")]
    return {v.field.removeprefix("get_claim."): (v.outcome, v.reason) for v in verdicts}


def test_while_learning_an_absence_is_unknown_and_no_verdict_counts():
    graded = grade(run(note=without("town")))
    assert outcomes(graded)["town"] == ("unknown", LEARNING)
    assert all(verdict.provisional for verdict in graded.verdicts if verdict.dimension == "payload")


def test_an_altered_value_fails_in_the_first_session():
    graded = grade(run(note=lambda found: found | {"amount": 125050}))
    assert graded.failures("payload") == [("get_claim.amount", "altered", "clerk")]
    assert graded.origin.agent == "clerk"


def test_a_field_that_usually_arrives_and_is_asked_for_fails_when_missing():
    graded = grade(*usual(), run(note=without("town")))
    assert graded.failures("payload") == [("get_claim.town", "missing", "clerk")]
    assert outcomes(graded)["amount"] == ("pass", None)


def test_a_field_stays_needed_when_the_prompt_stops_asking_and_the_loss_lasts():
    chats = [*usual(), *usual(30, note=without("town"), prompts={"clerk": "Be brief."})]
    assert outcomes(grade(*chats))["town"] == ("fail", "missing")


def test_a_field_that_nothing_needs_is_watched_and_flags_no_session():
    graded = grade(*usual(), run(note=without("agent_notes")))
    assert not graded.failed
    assert [v.field for v in graded.verdicts if v.reason == LEFT_OUT and not v.provisional] == ["get_claim.agent_notes"]


def test_a_later_tool_call_shows_that_a_field_was_needed():
    def paid(note):
        clerk = (chat := Chat()).user("Hello", "clerk").call("get_claim", {}, claim(0))
        clerk.ask("payer", note(claim(0))).call("pay", {"town": note(claim(0)).get("town", "London")}, "ok").say("Ok")
        return chat

    chats = [*(paid(without()) for _ in range(6)), paid(without("town"))]
    assert grade(*chats).failures("payload") == [("get_claim.town", "missing", "clerk")]


def test_a_field_that_never_arrives_is_not_graded():
    assert "town" not in outcomes(grade(*usual(8, note=without("town"))))


def test_a_field_that_left_its_source_fails_though_its_number_arrives_under_another_name():
    renamed = without("amount")(claim(0)) | {"sum": claim(0)["amount"]}
    assert outcomes(grade(*usual(40), run(found=renamed)))["amount"] == ("fail", "missing_at_source")


def test_fields_before_a_cut_pass_and_the_rest_are_unknown():
    def padded(found):
        return f"{found['claim']} for {found['amount']}. {'So it goes. ' * 100} In {found['town']}, water."

    chats = usual(7, note=padded)
    attributes = model_calls(chats[-1], "payer")[0].attributes
    attributes["gen_ai.input.messages"] = attributes["gen_ai.input.messages"][:1028]
    found = outcomes(graded := grade(*chats))
    assert (found["claim"], found["amount"]) == (("pass", None), ("pass", None))
    assert found["town"] == ("unknown", "input_incomplete")
    assert not graded.failed


@pytest.mark.parametrize("gone", ["gen_ai.input.messages", "gen_ai.system_instructions"])
def test_dropped_attributes_give_unknown(gone):
    chat = run(note=without("town"), prompts=PROMPTS | {"payer": "You pay claims from Leeds."})
    call = model_calls(chat, "payer")[0]
    call.dropped_attributes = 1
    del call.attributes[gone]
    graded = grade(*usual(), chat)
    assert not graded.failed
    assert {v.reason for v in graded.of("payload", "unknown")} in ({"no_content"}, {"input_incomplete"})


def contract(*needs):
    return rules(contracts=[{"edges": [{"sender": "clerk", "receiver": "payer", "needs": needs}]}])


def test_a_declared_field_fails_from_the_first_session_and_replaces_the_learned_ones():
    chats = usual(1, note=without("agent_notes")) + usual() + [run(note=without("town"))]
    first, *_, last = grade_all(chats, contract("agent_notes", "get_claim.amount"))
    assert first.failures("payload") == [("agent_notes", "missing", "clerk")]
    assert outcomes(first) == {"amount": ("pass", None)}
    assert not any(verdict.provisional for verdict in first.verdicts)
    assert not last.failed


def test_a_declared_field_that_no_fact_has():
    needs = contract("urgency", "get_claim.owner", "other_tool.x")
    assert grade(run(), with_rules=needs).failures("payload") == [
        ("urgency", "missing_at_source", "clerk"),
        ("get_claim.owner", "missing_at_source", "clerk"),
    ]
    told = run(note=lambda found: f"{json.dumps(found)} Urgency is high. The owner is away.")
    assert not grade(told, with_rules=needs).failed


def test_a_tool_with_a_dot_in_its_name_is_one_source():
    def chat(found):
        clerk = (chat := Chat(PROMPTS)).user("Please see to my claim.", "clerk").call("desk.get_claim", {}, found)
        clerk.pass_to("payer", found).say("Seen.")
        return chat

    graded = grade(*(chat(claim(number)) for number in range(40)), chat(without("town")(claim(0))))
    assert graded.failures("payload") == [("desk.get_claim.town", "missing_at_source", "clerk")]
