import pytest

from seamwatch.text.mentions import Mentions, joined
from seamwatch.text.words import phrase, squash


@pytest.mark.parametrize(
    ("text", "sorts"),
    [
        ("$40, 40 euros or EUR40", ["money"] * 3),
        ("2 x $40", ["number", "money"]),
        ("3 nights for 3 people", ["duration", "number"]),
        ("TK-20931 or 48812093 on 3 May", ["id", "id", "date"]),
        ("1. At 15:00\n2. In 2024", [None, "time", None, None]),
    ],
)
def test_a_value_in_prose_has_a_sort(text, sorts):
    mentions = Mentions(text)
    assert [mentions.sort(token) for token in mentions.tokens] == sorts


def test_joined_texts_read_as_one():
    parts = ["Pay €40 by 3 May.", "", "Ticket: TK-20931, twelve boxes"]
    together, whole = joined([Mentions(part) for part in parts]), Mentions("\n".join(parts))
    for name in ("flat", "tokens", "readings", "words", "currencies", "days", "spelled"):
        assert getattr(together, name) == getattr(whole, name)


def test_names_have_one_spelling():
    assert {phrase(name) for name in ("dueDate", "due_date", "Due date")} == {"due date"}
    assert squash("due-date") == "duedate"
