import json

import pytest

from seamwatch.text.parsed import read


def statements(text):
    return [clause.text for clause in read(text).unlisted_clauses if clause.is_statement]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Note:** keep it dry; never stack it (glass inside).", ["keep it dry", "never stack it", "glass inside"]),
        ("- Ship to: 12 Harbour Lane, Port Ellen\n- Wait at least 4 hours first", ["Wait at least 4 hours first"]),
        ("See https://a.example/x?y=1.2. It costs $4.50.", ["See https://a.example/x?y=1.2"]),
        ("Use this:\n```python\nkeep = dry(box)\n```", ["Use this"]),
        ("请保持干燥，不要堆放。", ["请保持干燥", "不要堆放"]),  # noqa: RUF001
        ("इसे सूखा रखें। कभी मत गिराना।", ["इसे सूखा रखें", "कभी मत गिराना"]),
    ],
)
def test_prose_is_cut_into_statements_without_labels_values_and_code(text, expected):
    assert statements(text) == expected


def test_a_record_states_its_flags_statuses_and_sentences_but_not_its_names_ids_or_hits():
    record = {"state": "delayed", "final": False, "ship": "Petrel", "country": "NOR", "id": "K-4821"}
    record |= {"notice": "Fog may delay the crossing.", "hits": [{"kind": "old news"}] * 3}
    assert statements(json.dumps(record)) == ["state: delayed", "final: False", "Fog may delay the crossing"]


def test_inflections_fall_together():
    assert read("Delivered parcels").clauses[0].words == read("delivering parcel").clauses[0].words


def test_a_secret_is_masked_before_the_text_is_cut():
    assert "qzjx" not in repr(read("Log in with password: qzjxwvky77 please").clauses)
