from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seamwatch.model.fact import Value
from seamwatch.text.mentions import Sort
from seamwatch.text.parsed import Text
from seamwatch.text.structures import MAX_LEAVES, as_value, leaves


@pytest.mark.parametrize(
    "text",
    [
        '{"ticket": "TK-1", "due_date": "2026-11-19"}',
        "{'ticket': 'TK-1', 'due_date': '2026-11-19'}",
        'Here it is:\n```json\n{"ticket": "TK-1", "due_date": "2026-11-19"}\n```\nThanks',
        '{"ticket": "TK-1", "due_date": "2026-11-19", "note": "cut in the mid',
        "- **Ticket:** TK-1\n- **Due date:** 2026-11-19",
        "| Field | Value |\n|---|---|\n| Ticket | TK-1 |\n| Due date | 2026-11-19 |",
    ],
)
def test_one_record_in_any_notation(text):
    assert leaves(text) == [("ticket", "TK-1"), ("due_date", "2026-11-19")]


@pytest.mark.parametrize("text", ["Plain words.", "See [1] and [2].", "Dear [customer_name],", "Note: one line"])
def test_prose_has_no_leaves(text):
    assert leaves(text) is None


def test_paths_leave_out_positions_and_keys_that_are_data():
    text = '{"rows": [{"n": 1}, {"n": 2}], "cards": {"card_4421": {"left": 5}}, "inner": "{\\"x\\": 3}"}'
    assert leaves(text) == [
        ("rows.n", 1),
        ("rows.n", 2),
        ("cards.key", "card_4421"),
        ("cards.*.left", 5),
        ("inner.x", 3),
    ]


def test_values_of_one_record_share_its_place():
    first, inner, second = Text('[{"id": "A-1", "price": {"net": 5}}, {"id": "B-2"}]').cells
    assert inner.record[: len(first.record)] == first.record != second.record


@pytest.mark.parametrize("form", ["{'a': 0x%s}", "{'a': {-0x%s: 1}}"])
def test_a_number_too_long_to_print_is_only_text(form):
    assert Text(form % ("f" * 5_000)).leaves is None


def test_a_lone_surrogate_is_only_text():
    assert Text("{\ud800").leaves is None


def test_size_and_depth_are_bounded():
    assert len(leaves(str(list(range(5 * MAX_LEAVES))))) == MAX_LEAVES
    assert leaves("[" * 50 + "1" + "]" * 50) == []


@pytest.mark.parametrize(
    ("leaf", "value"),
    [
        (True, Value("flag", "true")),
        (12.0, Value("number", "12")),
        ("$1,200.50", Value("number", "1200.5")),
        ("02139", Value("id", "02139")),
        (10**17 + 1, Value("id", "100000000000000001")),
        ("chf", Value("currency", "chf")),
        ("River Valley", Value("name", "river valley")),
        ("", None),
        (None, None),
        ("a sentence that is too long to be a name", None),
    ],
)
def test_a_scalar_has_a_type(leaf, value):
    assert as_value(leaf) == value


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789.,:-/ $ekm'\"{}[]\\\nmayu²٣", max_size=30))
def test_any_text_can_be_read(source):
    text = Text(source)
    assert all(cell.path for cell in text.cells)
    for token in text.mentions.tokens:
        assert token.readings
        assert text.mentions.sort(token) in (None, *get_args(Sort))
