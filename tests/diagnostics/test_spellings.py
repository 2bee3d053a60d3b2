"""People search a trace for what they are shown, so a value is shown as it was written."""

import pytest
from msgspec import msgpack

from seamwatch.diagnostics.explain import explain
from seamwatch.model.fact import Fact, Value
from seamwatch.model.verdict import Sample
from seamwatch.testing.chats import Chat
from tests.support.chats import grade, rules


def handed_on(result, note="Over to you.", request="Go on."):
    clerk = (chat := Chat()).user(request, "clerk").call("look_up", {}, result)
    clerk.pass_to("payer", note).say("Seen.")
    return chat


def fields(chat):
    [handoff] = explain(Sample(grade(chat).sample, [])).turns[0].handoffs
    return handoff.fields


VALUES = ["ORD-217070", "inv_20b7", "$1,250.50", "9 March 2027", "src/Billing/Main.py", "https://Example.com/A/"]


@pytest.mark.parametrize("value", VALUES)
def test_a_value_keeps_its_spelling_from_a_record_from_prose_and_from_the_user(value):
    sentence = f"We have {value} on file here, as you will see."
    for chat in (handed_on({"found": value}), handed_on(sentence), handed_on({}, request=sentence)):
        assert [field.value for field in fields(chat)] == [value]


@pytest.mark.parametrize(
    ("result", "values"),
    [
        ('{"sum": 1250.50, "rate": 0.00001, "cap": 1e3, "debt": -20.00}', ["1250.50", "0.00001", "1e3", "-20.00"]),
        ("{'paid': True, 'town': 'Saint-Étienne', 'sum': 12.5}", ["True", "Saint-Étienne", "12.5"]),
        ('{"paid": false, "at": "2027-03-09T10:15:00Z"}', ["false", "2027-03-09T10:15:00Z"]),
        ("ORD-217070", ["ORD-217070"]),
    ],
)
def test_so_do_numbers_flags_and_names(result, values):
    assert [field.value for field in fields(handed_on(result))] == values


@pytest.mark.parametrize(
    ("result", "note", "instead"),
    [
        ({"order": "ORD-217070"}, "See to ORD-217007.", "ORD-217007"),
        ({"amount": 1250.5}, "The amount is EUR 1,520.50.", "EUR 1,520.50"),
        ({"due": "2027-03-09"}, "Due: March 19, 2027", "March 19, 2027"),
        ({"currency": "EUR"}, "Pay $40.", "$"),
        ({"refundable": True}, "It is NOT refundable.", "is NOT refundable"),
        (
            [{"flight": "LH-4410", "price": 1250.5}, {"flight": "AF-7723", "price": 1980.5}],
            "Book LH-4410 for $1,980.50.",
            "$1,980.50",
        ),
    ],
)
def test_a_wrong_value_is_shown_as_the_handoff_has_it(result, note, instead):
    assert [field.instead for field in fields(handed_on(result, note)) if field.instead] == [instead]


def test_evidence_quotes_a_number_as_written():
    contract = {"edges": [{"sender": "clerk", "receiver": "payer", "needs": ["look_up.sum"]}]}
    [verdict] = grade(handed_on('{"sum": 20.00}'), with_rules=rules(contracts=[contract])).of("payload", "fail")
    assert verdict.evidence.expected.text == "sum: 20.00"


def test_a_fact_that_was_stored_without_its_written_form_still_loads():
    stored = ["look_up", "order", Value("id", "ord217070"), "clerk", "v", "s", 1, [], "order: ORD-217070", None]
    assert msgpack.decode(msgpack.encode(stored), type=Fact).shown == "ORD-217070"
