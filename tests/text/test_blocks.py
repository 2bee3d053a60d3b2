import json

import pytest

from seamwatch.text.mentions import Mentions, joined
from seamwatch.text.parsed import Text

SCHEMA = json.dumps({"type": "object", "properties": {"seats": {"type": "integer", "maximum": 777}}})
BLOCKS = [
    ("code", '```python\nlimits = {"page": 777}\n```'),
    ("code", "```\nmake serve PORT=777\n```"),
    ("code", "def size(ctx):\n    limit = 777\n\n    return limit"),
    ("code", "  74→size = 777\n  75→other"),
    ("code", "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-size = 5\n+size = 777"),
    ("code", SCHEMA),
    ("log", "2026-03-05 10:00:01 INFO rows: 777\n2026-03-05 10:00:02 ERROR gave up"),
    ("log", 'Traceback (most recent call last):\n  File "x.py", line 777, in f\nKeyError: 777'),
]


@pytest.mark.parametrize(("kind", "block"), BLOCKS)
def test_code_and_logs_state_nothing(kind, block):
    assert (Text(block).kind, Text(block).cells) == (kind, [])


@pytest.mark.parametrize("block", [block for _, block in BLOCKS])
def test_the_prose_around_a_block_is_still_read(block):
    text = Text(f"Refund `TK-20931` now.\n{block}\nThat makes $40.")
    assert [cell.value.canonical for cell in text.cells] == ["tk20931", "40"]
    for mentions in (text.mentions, joined([Mentions("Hello."), text.mentions])):
        assert "777" not in mentions.prose
        assert [token.readings[0] for token in mentions.tokens if not mentions.is_code(token)] == ["tk20931", "40"]


def test_code_within_a_record_leaves_its_other_fields():
    record = json.dumps({"exit": 3, "source": "def f(x):\n    return x * 777\n", "schema": json.loads(SCHEMA)})
    assert [cell.spelling for cell in Text(record).cells] == ["exit: 3"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("prose", "Return the list.\nImport duties are 5%.\nIf so, tell me:"),
        ("record", '```json\n{"price": 120}\n```'),
        ("record", "- Price: 120\n- Fee: 35"),
        ("list", json.dumps({"total": 9, "rows": [{"id": n, "price": 5} for n in range(9)]})),
        ("list", "\n".join(f"- Pump {n}" for n in range(12))),
    ],
)
def test_a_text_has_a_kind(kind, text):
    assert Text(text).kind == kind


def test_a_cell_keeps_its_spelling():
    assert [cell.spelling for cell in Text('{"a": {"City": "Malmö", "ok": true}}').cells] == ["City: Malmö", "ok: true"]
    assert Text("Hello.\nRefund EUR 85.93 to Ada").cells[0].spelling == "Refund EUR 85.93 to Ada"
