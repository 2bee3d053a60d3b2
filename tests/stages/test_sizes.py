from seamwatch.model.observation import ModelCall, ToolCall
from seamwatch.primitives.codec import pack
from seamwatch.testing.chats import Chat
from seamwatch.text.structures import MAX_LEAVES
from tests.support.chats import grade, rules

CLAIM = {"claim": "CL-48213", "amount": 1250.5}
PROMPTS = {"clerk": "Pass on the claim and its amount."}


def handoff(result=CLAIM, note=CLAIM, prompts=PROMPTS, calls=1):
    clerk = (chat := Chat(prompts)).user("Please see to CL-48213.", "clerk")
    for _ in range(calls):
        clerk.call("get_claim", {"claim": "CL-48213"}, result)
    clerk.pass_to("payer", note).say("Seen.")
    return chat


def usual():
    return [handoff() for _ in range(40)]


def test_what_lies_past_the_end_of_a_text_that_was_cut_is_unknown_and_not_missing():
    short = rules(limits={"characters_per_text": 500})
    assert grade(*usual(), handoff(note="CL-48213."), with_rules=short).failures("payload")
    graded = grade(*usual(), handoff(note=f"CL-48213. {'Thank you. ' * 50} It is for 1250.50."), with_rules=short)
    assert not graded.failed
    assert ("get_claim.amount", "input_incomplete") in [(v.field, v.reason) for v in graded.of("payload", "unknown")]


def test_a_field_behind_more_values_than_are_read_has_not_left_its_source():
    assert grade(*usual(), handoff({"claim": "CL-48213"}, "CL-48213.")).failures("payload")
    assert not grade(*usual(), handoff({"log": ["ok"] * MAX_LEAVES} | CLAIM)).failed


def test_a_turn_too_large_for_a_sample_is_kept_with_its_texts_cut():
    chat = handoff(CLAIM | {"terms": "Small print. " * 2_000}, prompts={"clerk": "Be careful. " * 300}, calls=6)
    [turn] = grade(chat, with_rules=rules(limits={"sample_bytes": 20_000})).sample.turns
    assert len(pack(turn)) <= 20_000
    assert [(call.partial, "CL-48213" in call.result) for call in turn.all(ToolCall)] == [(True, True)] * 6
    assert turn.all(ModelCall)[0].system.startswith("Be careful.")
