import pytest

from seamwatch.testing.chats import Chat
from tests.support.chats import grade, model_calls, rules

AMOUNT = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}
TOOLS = {"clerk": {"get_claim": {}}, "payer": {"pay": AMOUNT}}


def paid(tool="pay", arguments=None, request="Pay my claim."):
    clerk = (chat := Chat(tools=TOOLS)).user(request, "clerk").call("get_claim", {}, {"amount": 12})
    payer = clerk.pass_to("payer", "Over to you.", with_history=True)
    payer.call(tool, arguments or {"amount": 12}, "ok").say("Seen.")
    return chat


def routing(chat, **sections):
    verdicts = grade(chat, with_rules=rules(**sections)).of("routing", "fail")
    return [(verdict.sender, verdict.receiver, verdict.reason, verdict.agent) for verdict in verdicts]


def test_an_agents_own_tools_pass():
    assert [verdict.outcome for verdict in grade(paid()).verdicts if verdict.dimension == "routing"] == ["pass"] * 2


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("get_claim", None, "senders_tool"),
        ("wire", None, "unlisted_tool"),
        ("pay", {"amount": "a lot"}, "bad_arguments"),
    ],
)
def test_a_misused_tool_fails_the_edge_that_led_to_it(tool, arguments, reason):
    assert routing(paid(tool, arguments)) == [("clerk", "payer", reason, "payer")]


def test_a_list_of_tools_that_may_be_cut_proves_nothing():
    model_calls(chat := paid("wire"), "payer")[0].dropped_attributes = 3
    assert routing(chat) == []


def test_a_contract_names_who_may_get_which_request():
    routes = [
        {"sender": "clerk", "when": 'request.contains("stolen")', "receivers": ["fraud"]},
        {"sender": "clerk", "receivers": ["pay*"]},
    ]
    contracts = [{"routes": routes}]
    assert routing(paid(), contracts=contracts) == []
    assert routing(paid(request="It was stolen."), contracts=contracts) == [
        ("clerk", None, "undeclared_route", "clerk")
    ]


@pytest.mark.parametrize(("expected", "reasons"), [("Payer", []), ("fraud", ["unexpected_route"])])
def test_a_span_names_the_expected_route(expected, reasons):
    (chat := paid()).spans[1].attributes["seamwatch.expected_route"] = expected
    assert [found[2] for found in routing(chat)] == reasons
