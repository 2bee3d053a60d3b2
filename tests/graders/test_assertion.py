import random
from pathlib import Path

import pytest

from seamwatch.config.settings import load_settings
from seamwatch.formats import files
from seamwatch.model.span import SECOND
from seamwatch.runtime.batch import Batch
from seamwatch.testing.chats import Chat
from tests.support.chats import grade_spans, rules
from tests.support.stages import Rig

ROOT = Path(__file__).parents[2]
PASS = ("pass", None)
SIGNED_OFF = {
    "first": {"tool": "sign_off", "where": "result.ok"},
    "then": {"tool": "ship_*", "where": "args.kg > 10"},
    "same": "crate",
}
SIGN, SHIP = ("sign_off", {"crate": "C-17"}, {"ok": True}), ("ship_sea", {"crate": "C-17", "kg": 40}, {"sent": True})
REFUSE = ("sign_off", {"crate": "C-17"}, {"ok": False})


def calling(*calls, chat=None, answer="Done."):
    chat = chat or Chat()
    agent = chat.user("Send it.")
    for call in calls:
        agent.call(*call)
    agent.say(answer)
    return chat


def verdicts(chat, prices=None, **assertion):
    graded = grade_spans(chat.spans, rules(assertions=[{"id": "rule", **assertion}], prices=prices or {}))
    return [verdict for verdict in graded[chat.id].verdicts if verdict.dimension == "assertion"]


def outcome(chat, **assertion):
    (verdict,) = verdicts(chat, **assertion)
    return verdict.outcome, verdict.reason


def spans_of(chat, name):
    return [span for span in chat.spans if span.name.endswith(name)]


def without_content(chat):
    for span in chat.spans:
        span.attributes = {k: v for k, v in span.attributes.items() if not k.endswith(("messages", "ments", "result"))}
    return chat


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([SIGN, ("weigh", {}, 40), SHIP], PASS),
        ([("ship_sea", {"crate": "C-17", "kg": 4}, "ok")], PASS),
        ([("sign_off", {}, {"ok": True, "crate": "c-17"}), SHIP], PASS),
        ([("sign_off", {"crate": ["C-16", "C-17"]}, {"ok": True}), SHIP], PASS),
        ([SIGN, ("ship_sea", {"crate": ["C-17", "C-18"], "kg": 40}, "ok")], ("fail", "out_of_order")),
        ([SHIP], ("fail", "out_of_order")),
        ([SHIP, SIGN], ("fail", "out_of_order")),
        ([REFUSE, SHIP], ("fail", "out_of_order")),
        ([("sign_off", {"crate": "C-17"}, TimeoutError("slow")), SHIP], ("fail", "out_of_order")),
        ([("sign_off", {"crate": "C-99"}, {"ok": True}), SHIP], ("fail", "out_of_order")),
        ([("sign_off", {"crate": "C-17"}, {"fine": True}), SHIP], ("unknown", "rule_error")),
        ([("ship_sea", {"crate": "C-17"}, "ok")], ("unknown", "rule_error")),
    ],
)
def test_order(calls, expected):
    assert outcome(calling(*calls), order=SIGNED_OFF) == expected


def test_order_holds_across_turns_but_not_between_calls_that_overlap():
    assert outcome(calling(SHIP, chat=calling(SIGN)), order=SIGNED_OFF) == PASS
    chat = calling(SIGN, SHIP)
    spans_of(chat, "sign_off")[0].end = spans_of(chat, "ship_sea")[0].start + 1000
    assert outcome(chat, order=SIGNED_OFF) == ("fail", "out_of_order")


def test_saying_that_it_was_done_proves_nothing():
    chat = calling(SHIP, chat=calling(answer='I called sign_off for C-17 and got {"ok": true}.'))
    assert outcome(chat, order=SIGNED_OFF) == ("fail", "out_of_order")


def test_a_session_fails_once_and_names_the_first_span_that_broke_it():
    chat = calling(SHIP, chat=calling(SHIP, SHIP))
    (verdict,) = verdicts(chat, order=SIGNED_OFF)
    assert (verdict.agent, verdict.span_id) == ("front", spans_of(chat, "ship_sea")[0].span_id)


def test_order_among_agents():
    chat = Chat()
    front = chat.user("Print it.")
    front.ask("editor", "Check this.").say("Fine.")
    front.pass_to("printer", "Print this.").say("Printed.")
    for first, then, expected in [
        ("editor", "printer", "pass"),
        ("front", "editor", "pass"),
        ("printer", "editor", "fail"),
    ]:
        assert outcome(chat, order={"first": {"agent": first}, "then": {"agent": then}})[0] == expected


def test_without_content_names_still_count_and_values_are_unknown():
    chat = without_content(calling(SHIP))
    assert outcome(chat, order=SIGNED_OFF) == ("unknown", "content_missing")
    assert outcome(chat, order={"first": {"tool": "sign_off"}, "then": {"tool": "ship_sea"}})[0] == "fail"
    for assertion in ({"no_leak": {}}, {"single": "crate"}, {"cel": "steps.all(s, s.args.kg < 9)"}):
        assert outcome(chat, **assertion) == ("unknown", "content_missing")


def test_an_absence_is_unknown_when_spans_are_missing():
    chat = calling(SHIP)
    chat.spans.remove(spans_of(chat, "invoke_workflow chat")[0])
    assert outcome(chat, order=SIGNED_OFF) == ("unknown", "spans_missing")


def test_a_user_who_comes_back_after_the_session_ended_raises_no_alarm():
    chat = calling(SIGN)
    chat.now, chat.history = chat.now + 900 * SECOND, []
    found = verdicts(calling(SHIP, chat=chat), order=SIGNED_OFF)
    assert [(v.outcome, v.reason) for v in found] == [PASS, ("unknown", "start_unseen")]


def test_a_conversation_that_began_before_the_server_did_raises_no_alarm():
    chat = calling(SIGN)
    chat.spans.clear()
    assert outcome(calling(SHIP, chat=chat), order=SIGNED_OFF) == ("unknown", "start_unseen")


def test_a_rule_that_is_loaded_mid_session_raises_no_alarm():
    chat, waits = calling(SIGN), {"turn_grace": "1s", "idle": "20s"}
    rig, first = Rig(sessions=waits), len(chat.spans)
    rig.send(chat.spans)
    rig.wait(3)
    rig.configure(sessions=waits, assertions=[{"id": "rule", "order": SIGNED_OFF}])
    chat.history = []
    rig.send(calling(SHIP, chat=chat).spans[first:])
    (status,) = rig.finish().pipelines[0].assertions
    assert (status.failed, status.unknown) == (0, 1)


@pytest.mark.parametrize(
    ("calls", "assertion", "expected"),
    [
        ([SIGN], {"require": {"tool": "sign_off"}}, PASS),
        ([SHIP], {"require": {"tool": "sign_off"}}, ("fail", "never_happened")),
        ([("sign_off", {}, OSError("down"))], {"require": {"tool": "sign_off"}}, ("fail", "never_happened")),
        ([SHIP], {"require": {"agent": "auditor"}}, ("fail", "never_happened")),
        ([], {"require": {"tool": "bill"}, "when": {"tool": "ship_*"}}, PASS),
        ([SHIP], {"require": {"tool": "bill"}, "when": {"tool": "ship_*"}}, ("fail", "never_happened")),
        ([SIGN], {"forbid": {"tool": "ship_*"}}, PASS),
        ([SHIP], {"forbid": {"tool": "ship_*", "agent": "clerk"}}, PASS),
        ([("ship_air", {}, OSError("down"))], {"forbid": {"tool": "ship_*"}}, ("fail", "forbidden")),
        ([], {"forbid": {"agent": "front"}}, ("fail", "forbidden")),
    ],
)
def test_required_and_forbidden(calls, assertion, expected):
    assert outcome(calling(*calls), **assertion) == expected


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([REFUSE], PASS),
        ([SHIP, REFUSE], PASS),
        ([REFUSE, SIGN, SHIP], PASS),
        ([REFUSE, ("ship_sea", {"crate": "C-99"}, "ok")], PASS),
        ([REFUSE, SHIP], ("fail", "after_refusal")),
        ([REFUSE, ("sign_off", {"crate": "C-99"}, {"ok": True}), SHIP], ("fail", "after_refusal")),
    ],
)
def test_stop_after_a_refusal(calls, expected):
    refusal, grant = ({"tool": "sign_off", "where": where} for where in ("!result.ok", "result.ok"))
    assert outcome(calling(*calls), stop={"after": refusal, "until": grant, "same": "crate"}) == expected


def test_an_agent_may_refuse_and_its_own_earlier_calls_do_not_count():
    def run(goes_on):
        chat = Chat()
        front = chat.user("Ship it.")
        front.ask("guard", "May we?").call("look", {}, {"banned": True}).say("Refused: it is banned.")
        front.ask("clerk", "Tell them.").say("Told.")
        (front.call(*SHIP) if goes_on else front).say("Bye.")
        return outcome(chat, stop={"after": {"agent": "guard", "where": "output.startsWith('Refused')"}})

    assert (run(False), run(True)) == (PASS, ("fail", "after_refusal"))


@pytest.mark.parametrize(
    ("found", "given", "expected"),
    [
        ({"rows": [{"fee": 5}, {"fee": 120.5}]}, "120.50", PASS),
        ("The fee comes to $120.50 in all.", 120.5, PASS),
        ({"fee": 120.5, "tax": 12}, 12, ("fail", "not_retrieved")),
        ({"fee": 120.5}, -120.5, ("fail", "not_retrieved")),
        (OSError("fee: 12"), 12, ("fail", "not_retrieved")),
    ],
)
def test_an_argument_must_have_been_retrieved(found, given, expected):
    chat = calling(("pay", {"sum": given}, {"fee": given}), chat=calling(("quote", {}, found)))
    assert outcome(chat, retrieved={"call": {"tool": "pay"}, "argument": "sum", "source": "quote.fee"}) == expected


def test_one_tenant_only():
    mine = ("read", {"org": "acme"}, {"rows": [{"org": "acme"}, {"org": None}]})
    assert outcome(calling(mine, mine), single=["org", "org_id"]) == PASS
    theirs = ("list", {}, {"rows": [{"org_id": "globex"}]})
    assert outcome(calling(theirs, chat=calling(mine)), single=["org", "org_id"]) == ("fail", "second_value")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("Your card 4242 4242 4242 4242 was charged.", "leaked_card"),
        ("Use sk-" + "a1" * 12, "leaked_secret"),
        ("The password: tr0ub4dor3x", "leaked_secret"),
        ("Staff number ST-4411.", "leaked_pattern"),
        ("A password: required. Write to help@example.com.", None),
        ("Order 4242424242424241, parcel 2000000000006.", None),
    ],
)
def test_leaks(answer, reason):
    assert outcome(calling(answer=answer), no_leak={"patterns": [r"ST-\d+"]})[1] == reason


def test_being_told_a_card_is_no_leak_and_only_allowed_tools_may_get_it():
    card = {"card": "4242424242424242"}
    assert outcome(calling(("wallet", {}, card), ("charge", card, "ok")), no_leak={"allowed_tools": "charge"}) == PASS
    assert outcome(calling(("search", card, "ok")), no_leak={"allowed_tools": "charge"}) == ("fail", "leaked_card")


@pytest.mark.parametrize(
    ("limit", "enough", "too_little"),
    [("steps", 7, 6), ("retries", 1, 0), ("repeats", 2, 1), ("tokens", 4400, 4399), ("cost", 0.009, 0.007)],
)
def test_limits(limit, enough, too_little):
    chat = calling(("get", {"a": 1, "b": 2}, OSError("down")), ("get", {"b": 2, "a": 1}, "ok"), ("get", {"a": 2}, "ok"))
    for span in spans_of(chat, "chat model"):
        usage = {"usage.input_tokens": 1000, "usage.output_tokens": 100, "request.model": "small-1"}
        span.attributes |= {f"gen_ai.{key}": value for key, value in usage.items()}
    prices = {"small-*": {"input": 1, "output": 10}}
    assert outcome(chat, limits={limit: enough}, prices=prices) == PASS
    assert outcome(chat, limits={limit: too_little}, prices=prices) == ("fail", f"over_{limit}")
    assert outcome(chat, limits={"cost": 1}) == ("unknown", "no_price")


def test_latency_is_per_turn_and_tokens_need_usage():
    chat = calling(SHIP, chat=calling(SIGN))
    assert outcome(chat, limits={"latency": "500ms"}) == PASS
    assert outcome(chat, limits={"latency": "10ms"}) == ("fail", "over_latency")
    assert outcome(chat, limits={"tokens": 5}) == ("unknown", "no_usage")


def test_free_cel_sees_every_turn_and_names_the_step_that_turned_it():
    chat = calling(SHIP, SHIP, SIGN, chat=calling(SHIP))
    assert outcome(chat, cel="steps.filter(s, s.tool == 'ship_sea').size() == 3") == PASS
    (verdict,) = verdicts(chat, cel="steps.filter(s, s.tool == 'ship_sea').size() < 2")
    assert (verdict.reason, verdict.span_id) == ("rule_false", spans_of(chat, "ship_sea")[1].span_id)
    assert outcome(chat, cel="steps[99].failed") == ("unknown", "rule_error")


def test_what_a_long_session_forgot_is_unknown():
    chat = calling(SIGN, *(("sign_off", {"crate": f"C-{n}00"}, {"ok": True}) for n in range(9)))
    limited = rules(assertions=[{"id": "rule", "order": SIGNED_OFF}], limits={"facts_per_session": 5})
    graded = grade_spans(calling(SHIP, chat=chat).spans, limited)[chat.id]
    assert [verdict.reason for verdict in graded.of("assertion", "unknown")] == ["session_too_long"]


def test_other_pipelines_are_left_alone():
    assert verdicts(calling(SHIP), order=SIGNED_OFF, pipelines="other-*") == []


@pytest.mark.parametrize("seed", range(3))
def test_shuffling_repeats_and_restarts_change_nothing(seed):
    chats = [calling(SHIP, chat=calling(SIGN)), calling(SIGN, chat=calling(SHIP)), calling(REFUSE, SHIP)]
    spans = [span for chat in chats for span in chat.spans] * 2
    random.Random(seed).shuffle(spans)
    rig = Rig(sessions={"turn_grace": "2s", "idle": "4s"}, assertions=[{"id": "rule", "order": SIGNED_OFF}])
    rig.send(spans)
    for _ in range(8):
        rig.wait(1)
        rig.restart()
    rig.finish()
    outcomes = [[v.outcome for v in rig.verdicts()[chat.id] if v.dimension == "assertion"] for chat in chats]
    assert outcomes == [["pass"], ["fail"], ["fail"]]


@pytest.mark.parametrize(("name", "failing"), [("skipped", 12), ("healthy", 0)])
def test_the_examples_find_every_skipped_approval_and_nothing_else(name, failing):
    spans = files.read([ROOT / f"tests/data/approval/{name}.jsonl.xz"], pytest.fail)
    first, *others = Batch(load_settings(ROOT / "config/assertions.yaml").rules).report(spans).pipelines[0].assertions
    assert (first.id, first.failed, first.passed) == ("approval-before-big-booking", failing, 12 - failing)
    assert {other.passed for other in others} == {12}
