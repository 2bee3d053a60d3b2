import json

import pytest

from seamwatch.lineage.matching import carries, stand_in
from seamwatch.model.fact import Fact
from seamwatch.text.mentions import Mentions
from seamwatch.text.parsed import Text


def fact(path, leaf):
    (cell,) = Text(json.dumps({path: leaf})).cells
    return Fact("tool", path, cell.value, "agent", "visit", "span", quantity=cell.quantity)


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
        ("refundable", False, "The fare is non-refundable."),
        ("refundable", False, "It is nonrefundable."),
        ("refundable", False, "I cannot say whether it is refundable."),
        ("latency_ms", 1560, "It took 1.56 seconds."),
        ("latency_ms", 1560, "Es dauerte 1,6 Sekunden."),
        ("timeout_s", 150, "after 2m30s"),
        ("timeout_s", 150, "after 2 minutes and 30 seconds"),
        ("timeout", "2m30s", "150 s"),
        ("window_hours", 720, "the last 30 days"),
        ("window_hours", 24, "one day"),
        ("memory_mib", 131072, "128GiB"),
        ("memory_mib", 131072, "128 GB"),
        ("strength", "500 mg", "0.5 g"),
        ("strength", "50mg", "50 Milligramm"),
        ("heat_celsius", 100, "212 °F"),
        ("revenue", 3004000, "about $3.0M"),
        ("revenue", 1200000, "1,2 Mio. €"),
        ("revenue", 35000, "3万5000円です"),
        ("share", 0.4237, "42% of them"),
        ("saving_cents", 82816, "roughly $828"),
        ("credit", 20, "Credit: -$20"),
        ("price", 120, "price 120, fee 35"),
        ("price", 120, "The price is 155, and that covers 120 for the room."),
        ("count", 6, "Found 6 faults in Chiller 9."),
        ("chiller", 6, "Chiller 6 is down."),
        ("seats", 11, "once personas"),
        ("seats", 3, "三人です"),
        ("due", "2026-03-05", "am 5. März 2026"),
        ("due", "2026-03-05", "am 5.3. um acht"),
        ("release", "v1.4.2", "Upgrade to 1.4.2."),
        ("release", "1.4.2", "Upgrade to v1.4.2."),
        ("release", "v3.10", "Upgrade to 3.10."),
        ("file", "src/app/main.py", "See `./src/app/main.py:74`."),
        ("repo", "acme/shop", "It is in acme/shop."),
        ("url", "https://example.com/a/b/", "([source](http://example.com/a/b))"),
        ("status", "in_progress", "It is in progress."),
        ("name", "山田太郎", "担当者は山田太郎さんです。"),
        ("name", "Ada Lovelace", "担当者はAda Lovelaceです。"),
        ("currency", "JPY", "3000円"),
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
        ("refundable", False, "The fare is refundable."),
        ("price", 120, "price 35, fee 120"),
        ("strength", "50 mg", "Take 50 g."),
        ("change", -120.5, "+120.50"),
        ("count", 6, "Chiller 6 has some faults."),
        ("count", 6, "I looked at Chiller 6 today."),
        ("count", 6, "It costs $6."),
        ("seats", 2, "The rent is due."),
        ("year", 2021, "in 2020"),
        ("file", "app/main.py", "See tests/app/main.py."),
        ("branch", "release/3.4", "Merge into release/3.4.1."),
        ("url", "https://example.com/a", "https://example.com/a/b"),
        ("function", "page_size", "Change max_page_size."),
        ("release", "1.4.2", "v11.4.2"),
    ],
)
def test_a_value_is_not_found_inside_another(path, leaf, text):
    assert not carries(Mentions(text), fact(path, leaf))


@pytest.mark.parametrize(
    ("path", "leaf", "text", "instead"),
    [
        ("amount", 354.5, '{"amount": 12}', "12"),
        ("amount", 354.5, "Pay $354.", "$354"),
        ("amount", 354.5, "Pay $35,450.", "$35,450"),
        ("amount", 10.05, '{"amount": 10.0}', "10.0"),
        ("amount", 354.5, "There are 354 seats.", None),
        ("score", 10.05, '{"score": 10.0}', None),
        ("amount", 354.5, "Pay about $350.", None),
        ("amount", 354.5, "It takes 14 days.", None),
        ("total_cents", 39668, "Pay $39,668.", "$39,668"),
        ("ticket", "TK-20931", "See TK-20913.", "tk-20913"),
        ("due", "2026-11-19", "**Due:** Nov 20", "nov 20"),
        ("currency", "EUR", "Pay 12 GBP.", "GBP"),
        ("urgent", True, "urgent: false", "urgent: false"),
        ("refundable", False, "The fare is refundable.", "is refundable"),
        ("refundable", True, "It isn't refundable.", "isn't refundable"),
        ("refundable", False, "Ask if the fare is refundable.", None),
        ("refundable", False, "None of them is refundable.", None),
        ("refundable", True, "Refundable: no fee applies", None),
        ("strength", "50 mg", "Take 50 g.", "50 g"),
        ("strength", "50 mg", "Take it with 50 ml of water.", None),
        ("latency_ms", 1560, "It took 15.6 seconds, or 1560 s.", "1560 s"),
        ("latency_ms", 1560, "The latency is 3 s.", "3 s"),
        ("latency_ms", 1560, "The latency is 2 s.", None),
        ("latency_ms", 1560, "It took 1,500 rows.", None),
        ("stay_days", 3, "The flight takes 3 hours.", None),
        ("change", -120.5, "It moved by +120.50.", "+120.50"),
        ("fee_eur", 85.93, "Pay $85.93.", "$85.93"),
        ("revenue", 3004000, "Revenue: $3.0M", None),
        ("total", 120.5, "a total of 3 flights", None),
        ("rows", 354, "We have 350 users.", None),
        ("rows", 354, "We have 361 users.", None),
        ("branch", "release/3.4", "Branch: release/3.5", "release/3.5"),
        ("file", "src/a1.py", "See src/a2.py.", None),
        ("file", "src/app/main.py", "File: main.py", None),
        ("ticket", "TK-20931", "Ticket: https://example.com/t", None),
        ("duration_min", 540, "Vibration is 5.4× its baseline.", None),
        ("load", 5430, "We measured 54.3 there.", "54.3"),
        ("limit", 200, "```python\nlimit = 50\n```", None),
    ],
)
def test_a_wrong_value_stands_in_by_its_label_or_its_looks(path, leaf, text, instead):
    assert stand_in(Mentions(text), [fact(path, leaf)], lambda token: False) == instead


def test_a_value_with_an_origin_of_its_own_stands_in_for_nothing():
    assert stand_in(Mentions("Pay $354."), [fact("amount", 354.5)], lambda token: "354" in token.readings) is None


@pytest.mark.parametrize("text", ["price 35, fee 120", "The price is 35 and the fee is 120.", '{"price":35,"fee":120}'])
def test_swapped_values_stand_in_for_each_other_though_both_have_an_origin(text):
    for name, value, instead in [("price", 120, "35"), ("fee", 35, "120")]:
        assert not carries(Mentions(text), fact(name, value))
        assert stand_in(Mentions(text), [fact(name, value)], lambda token: True) == instead
