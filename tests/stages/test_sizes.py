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


def test_a_long_list_does_not_hide_the_fields_after_it():
    listed = {"rows": [{"a": n, "b": 1, "c": 2, "d": 3} for n in range(MAX_LEAVES // 3)]} | CLAIM
    graded = grade(*usual(), handoff(listed, "CL-48213."))
    assert [field for field, _, _ in graded.failures("payload")] == ["get_claim.amount"]


def offers(count, first=0):
    return {"offers": [{"offer": f"OF-{70_000 + n}"} for n in range(first, first + count)]}


def test_an_item_that_was_not_read_may_be_the_one_that_arrived():
    def chooses(count, number):
        return handoff(offers(count), f"Take OF-{70_000 + number}.", prompts={"clerk": "Pass on the best offer."})

    graded = grade(*(chooses(3, 1) for _ in range(60)), chooses(2 * MAX_LEAVES, MAX_LEAVES + 9))
    assert not graded.failed
    assert [v.reason for v in graded.of("payload", "unknown")] == ["input_incomplete"]


def test_long_lists_do_not_push_a_chats_earlier_facts_out():
    def chat(rows):
        chat = Chat(PROMPTS)
        (clerk := chat.user("Please see to CL-48213.", "clerk")).call("get_claim", {"claim": "CL-48213"}, CLAIM)
        clerk.say("Found.")
        (clerk := chat.user("Any offers?", "clerk")).call("search", {}, offers(rows))
        clerk.say("None that is good.")
        chat.user("Then pay it.", "clerk").pass_to("payer", CLAIM).say("Seen.")
        return chat

    graded = grade(*(chat(2) for _ in range(40)), chat(90), with_rules=rules(limits={"facts_per_session": 20}))
    assert not graded.failed
    assert "get_claim.amount" in [verdict.field for verdict in graded.of("payload", "pass")]


def test_a_field_of_an_early_page_is_followed_though_the_page_is_only_skimmed():
    def reads(pages, note):
        clerk = (chat := Chat(PROMPTS)).user("Please see to CL-48213.", "clerk")
        clerk.call("get_claim", {"claim": "CL-48213"}, CLAIM | {"terms": "Small print. " * 200})
        for page in range(pages):
            clerk.call("read", {"page": page}, f"Page {page}. " + "Nothing of note. " * 4_000)
        clerk.pass_to("payer", note).say("Seen.")
        return chat

    usual = [reads(0, CLAIM) for _ in range(40)]
    assert not grade(*usual, reads(3, CLAIM)).failed
    assert [field for field, _, _ in grade(*usual, reads(3, "CL-48213.")).failures("payload")] == ["get_claim.amount"]


def test_the_heaviest_texts_of_a_large_turn_are_cut_and_prove_no_absence():
    note = f"CL-48213. {'Row 1234567. ' * 300} It is for 1250.50."
    graded = grade(*usual(), handoff(note=note), with_rules=rules(limits={"characters_per_turn": 5_000}))
    assert not graded.failed
    assert ("get_claim.amount", "input_incomplete") in [(v.field, v.reason) for v in graded.of("payload", "unknown")]


def test_delegates_past_the_limit_are_counted_and_not_graded():
    lead = (chat := Chat()).user("Collect the claims.", "lead")
    for number in range(5):
        lead.ask(f"clerk {number}", f"See to CL-4821{number}.").say("It is in order.")
    lead.say("All five are in order.")
    graded = grade(chat, with_rules=rules(limits={"visits_per_turn": 2}))
    assert not graded.failed
    assert len(graded.gradings[0].handoffs) == 10
    assert {verdict.agent for verdict in graded.verdicts} == {"lead", "clerk 0", "clerk 1"}


def test_a_chosen_item_from_a_skimmed_page_is_not_altered():
    def chooses(padding):
        clerk = (chat := Chat({"clerk": "Pass on the best offer."})).user("Find me a fare.", "clerk")
        for page in range(2):
            clerk.call("search", {"page": page}, offers(1, first=page) | {"rows": "1234567 " * padding})
        clerk.pass_to("payer", f"Take offer OF-7000{0 if padding else 1}.").say("Seen.")
        return chat

    assert not grade(*(chooses(0) for _ in range(60)), chooses(2_000)).failed


def test_what_a_delegate_past_the_limit_found_may_be_what_is_handed_on():
    lead = (chat := Chat()).user("Collect the offers.", "lead")
    for number in range(3):
        (clerk := lead.ask("clerk", "Get one.")).call("get_offer", {}, {"offer": f"OF-7000{number}"})
        clerk.say(f"It is OF-7000{number}.")
    lead.pass_to("payer", "Take OF-70002.").say("Seen.")
    edge = {"sender": "lead", "receiver": "payer", "needs": ["get_offer.offer"]}
    limited = rules(limits={"visits_per_turn": 2}, contracts=[{"pipeline": "*", "edges": [edge]}])
    verdicts = grade(chat, with_rules=limited).verdicts
    assert [v.outcome for v in verdicts if (v.field, v.receiver) == ("get_offer.offer", "payer")] == ["unknown"]


def test_a_turn_too_large_for_a_sample_is_kept_with_its_texts_cut():
    chat = handoff(CLAIM | {"terms": "Small print. " * 2_000}, prompts={"clerk": "Be careful. " * 300}, calls=6)
    [turn] = grade(chat, with_rules=rules(limits={"sample_bytes": 20_000})).sample.turns
    assert len(pack(turn)) <= 20_000
    assert [(call.partial, "CL-48213" in call.result) for call in turn.all(ToolCall)] == [(True, True)] * 6
    assert turn.all(ModelCall)[0].system.startswith("Be careful.")
