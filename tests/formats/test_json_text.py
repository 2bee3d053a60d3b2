import io
import json
import random

import pytest

from seamwatch.formats import json_text

ATOMS = [-1.5e-7, 1234567890123, True, None, "", 'é😀\\"\n{', "\\ud83d"]


def some_value(dice, depth=0):
    if depth == 3 or dice.random() < 0.4:
        return dice.choice(ATOMS)
    members = [some_value(dice, depth + 1) for _ in range(dice.randrange(4))]
    return members if dice.random() < 0.5 else {f"key {n}": member for n, member in enumerate(members)}


def read(text):
    return list(json_text.documents(io.StringIO(text), lambda *fault: pytest.fail(str(fault))))


@pytest.mark.parametrize("whole", [64, 130, 1000])
@pytest.mark.parametrize("indent", [None, 1])
def test_where_the_window_ends_does_not_matter(whole, indent, monkeypatch):
    monkeypatch.setattr(json_text, "WHOLE", whole)
    dice = random.Random(whole)
    values = [{"value": some_value(dice)} for _ in range(300)]
    texts = [json.dumps(value, indent=indent, ensure_ascii=dice.random() < 0.5) + "\n" for value in values]
    lines = ["".join(texts[:n]).count("\n") + 1 for n in range(len(texts))]
    assert read("".join(texts)) == list(zip(lines, values, strict=True))
    numbers = [dice.choice(ATOMS[:2]) for _ in range(300)]
    assert [member for _, member in read(json.dumps(numbers, indent=indent))] == numbers


def test_a_list_is_divided_only_after_what_its_members_need(monkeypatch):
    monkeypatch.setattr(json_text, "WHOLE", 64)
    spans = [{"name": "x" * 200}] * 2
    assert [piece for _, piece in read(json.dumps({"scope": 1, "spans": spans}))] == [
        {"scope": 1, "spans": spans[:1]}
    ] * 2
    assert read(json.dumps({"spans": spans, "scope": 1})) == [(1, {"spans": spans, "scope": 1})]


def test_a_value_past_the_bound_costs_only_its_line(monkeypatch):
    monkeypatch.setattr(json_text, "WHOLE", 64)
    monkeypatch.setattr(json_text, "LARGEST", 256)
    faults = []
    text = io.StringIO(json.dumps({"a": "x" * 5000}) + '\n{"b": 1}\n')
    assert list(json_text.documents(text, lambda *fault: faults.append(fault))) == [(2, {"b": 1})]
    assert [(line, "longer than" in reason) for line, reason in faults] == [(1, True)]


def test_endless_nesting_is_a_plain_error():
    with pytest.raises(ValueError, match="nested too deeply"):
        json_text.parse(b"[" * 100_000)
