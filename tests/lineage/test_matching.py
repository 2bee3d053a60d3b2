import pytest

from seamwatch.lineage.matching import carries, stand_in
from seamwatch.model.fact import Fact
from seamwatch.text.mentions import Mentions
from seamwatch.text.structures import as_value


def fact(path, leaf):
    return Fact("tool", path, as_value(leaf), "agent", "visit", "span")


@pytest.mark.parametrize(
    ("path", "leaf", "text"),
    [
        ("amount", 50500, '{"sum": 50500.0}'),
        ("amount", 50500, "{'sum': '50500'}"),
        ("amount", 50500, "| **Sum** | $50,500.00 |"),
        ("amount", 50500, "They ask for USD50500."),
        ("amount", 50500, "etwa 50.500,00 €"),
        ("amount", 50500, "50 500 kr"),
        ("amount", 50500, "a $50.5k grant"),
        ("amount", -12.5, "a refund of 12.50"),
        ("amount", "1,200.00", r'"{\"amount\":\n1200}"'),
        ("weight", 9.0, "It weighs 9kg."),
        ("seats", 4, "for four people"),
        ("seats", 25, "twenty-five seats"),
        ("seats", 1, "Seats: 1"),
        ("total_cents", 39668, "$396.68"),
        ("rate", 0.15, "a 15% discount"),
        ("due", "2026-11-19", "by November 19th"),
        ("due", "2026-11-19", "Thu 19 Nov 2026"),
        ("due", "2026-11-19", "on 11/19/2026"),
        ("due", "2026-11-19", "am 19.11.2026"),
        ("due", "2026-11-19", "Nov 17-19"),
        ("due", "2026-11-19T06:00:00Z", "the 19th of November, 2026"),
        ("due", "19 November", "2026-11-19"),
        ("ticket", "TK-20931", "`tk20931`"),
        ("ticket", "TK-20931", "ticket TK 20931"),
        ("opens", "18:00:00", "from 6 pm"),
        ("mail", "Ada@Example.com", "write to ada@example.com."),
        ("currency", "EUR", "€12"),
        ("currency", "GBP", "twelve pounds"),
        ("city", "Malmö", "sent to MALMO"),
        ("is_urgent", True, "This is urgent."),
    ],
)
def test_a_respelled_value_is_the_same_value(path, leaf, text):
    assert carries(Mentions(text), fact(path, leaf))


@pytest.mark.parametrize(
    ("path", "leaf", "text"),
    [
        ("amount", 505, "50500"),
        ("amount", 20931, "TK-20931"),
        ("amount", 19, "November 19"),
        ("amount", 223, "$1,223.00"),
        ("currency", "TWD", "offer F-TWD2M"),
        ("seats", 1, "Step 1 is done"),
        ("total_cents", 39668, "$39,668"),
        ("due", "2026-11-19", "November 19, 2025"),
        ("ticket", "TK-20931", "TK-209311"),
        ("currency", "EUR", "$12 in Europe"),
        ("city", "Nice", "a nicely packed box"),
        ("is_urgent", True, '{"is_urgent": false}'),
    ],
)
def test_a_value_is_not_found_inside_another(path, leaf, text):
    assert not carries(Mentions(text), fact(path, leaf))


@pytest.mark.parametrize(
    ("path", "leaf", "text", "instead"),
    [
        ("amount", 354.5, '{"amount": 12}', "12"),
        ("amount", 354.5, "Pay $354.", "354"),
        ("amount", 354.5, "Pay $35,450.", "35,450"),
        ("amount", 354.5, "Pay about $350.", None),
        ("amount", 354.5, "It takes 14 days.", None),
        ("total_cents", 39668, "Pay $39,668.", "39,668 $"),
        ("ticket", "TK-20931", "See TK-20913.", "tk-20913"),
        ("due", "2026-11-19", "**Due:** Nov 20", "nov 20"),
        ("currency", "EUR", "Pay 12 GBP.", "GBP"),
        ("urgent", True, "urgent: false", "the opposite"),
    ],
)
def test_a_wrong_value_stands_in_by_its_label_or_its_looks(path, leaf, text, instead):
    assert stand_in(Mentions(text), [fact(path, leaf)], lambda token: False) == instead


def test_a_value_with_an_origin_of_its_own_stands_in_for_nothing():
    assert stand_in(Mentions("Pay $354."), [fact("amount", 354.5)], lambda token: "354" in token.readings) is None
