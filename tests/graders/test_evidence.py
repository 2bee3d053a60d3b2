"""What the graders of errors and of declared rules quote for their verdicts."""

import pytest

from seamwatch.model.span import Event
from seamwatch.testing.chats import Chat, fail
from tests.support.chats import grade, rules

AMOUNT = {"type": "object", "properties": {"amount": {"type": "number"}}}


def sides(chat, dimension, field, **sections):
    verdicts = grade(chat, with_rules=rules(**sections)).verdicts
    (verdict,) = (v for v in verdicts if (v.dimension, v.field) == (dimension, field))
    return verdict.outcome, verdict.evidence.expected.text, verdict.evidence.found.text


def paying(result="ok", tool="pay", amount=12, answer="Done."):
    (chat := Chat(tools={"front": {"pay": AMOUNT, "look": {}}})).user("Pay.").call(
        tool, {"amount": amount}, result
    ).say(answer)
    return chat


def test_an_error_quotes_the_call_and_how_it_ended():
    assert sides(paying(), "error", "pay") == ("pass", 'pay {"amount": 12}', "ok")
    assert sides(paying(OSError("closed")), "error", "pay") == ("fail", 'pay {"amount": 12}', "OSError: closed")


def test_a_model_or_an_agent_that_raised_is_quoted_with_what_it_was_asked():
    front = (chat := Chat()).user("Hello")
    fail(front.think(None), OSError("down"))
    fail(front.span, OSError("gave up"))
    assert sides(chat, "error", "model") == ("fail", "Hello", "OSError: down")
    assert sides(chat, "error", None) == ("fail", "Hello", "OSError: gave up")


def test_contention_quotes_the_words_that_show_it_however_long_the_error():
    _, call, error = sides(paying(OSError(f"{'at frame, ' * 30}rate limit reached")), "contention", None)
    assert call.startswith("pay")
    assert error.endswith("rate limit reached")


def test_a_tool_call_is_held_against_the_offer_or_the_schema():
    assert sides(paying(), "routing", "tool_calls") == ("pass", "pay, look", 'pay {"amount":12}')
    assert sides(paying(tool="wire"), "routing", "tool_calls") == ("fail", "pay, look", 'wire {"amount":12}')
    _, schema, call = sides(paying(amount="lots"), "routing", "tool_calls")
    assert "number" in schema
    assert "lots" in call


def test_a_contract_is_quoted_beside_the_route_or_the_message():
    (chat := Chat()).user("Help.").pass_to("sales", {"total": 5}).say("Hello.")
    edge = {"sender": "*", "receiver": "*", "rules": {"big": "payload.total > 9"}, "json_schema": {"required": ["id"]}}
    contracts = [{"routes": [{"sender": "front", "receivers": ["billing", "support"]}], "edges": [edge]}]
    assert sides(chat, "routing", "route", contracts=contracts) == ("fail", "billing or support", "sales")
    assert sides(chat, "payload", "rule.big", contracts=contracts) == ("fail", "payload.total > 9", '{"total": 5}')
    assert "required" in sides(chat, "payload", "json_schema", contracts=contracts)[1]


def test_a_score_is_quoted_beside_its_threshold():
    front = (chat := Chat()).user("Hello").say("Hello.")
    score = {"gen_ai.evaluation.name": "polite", "gen_ai.evaluation.score.value": 0.4}
    front.span.events = [Event("gen_ai.evaluation.result", chat.now, score)]
    assert sides(chat, "score", "polite", scores={"polite": {"at_least": 0.5}}) == ("fail", "at least 0.5", "0.4")
    assert sides(chat, "score", "polite") == ("unknown", "polite", "0.4")


@pytest.mark.parametrize(
    ("rule", "outcome", "found"),
    [
        ({"forbid": {"tool": "pay"}}, "fail", 'pay {"amount": 12}'),
        ({"require": {"tool": "pay"}}, "pass", 'pay {"amount": 12}'),
        ({"require": {"tool": "look"}}, "fail", ""),
        ({"limits": {"steps": 1}}, "fail", "steps: 2"),
        ({"cel": "steps.all(s, s.tool != 'pay')"}, "fail", 'pay {"amount": 12}'),
    ],
)
def test_an_assertion_is_quoted_beside_the_step_that_decided_it(rule, outcome, found):
    got, declared, step = sides(paying(), "assertion", "rule", assertions=[{"id": "rule", **rule}])
    assert (got, step) == (outcome, found)
    assert next(iter(rule)) in declared


def test_the_evidence_of_a_leak_does_not_repeat_it():
    assertions = [{"id": "rule", "no_leak": {"patterns": ["PIN-[0-9]+"]}}]
    assert sides(paying(answer="It is PIN-4471."), "assertion", "rule", assertions=assertions)[2] == "It is <pattern>."
