"""Names from spans stay text in a pull request."""

import pytest

from seamwatch.lab.document import Heading, Line, Table, markdown


def test_blocks_become_markdown():
    blocks = [Heading("Desk"), Line("`a_b` fails"), Line("often", depth=2), Table(["x", "y"], [["1", "2"]])]
    assert markdown(blocks) == "### Desk\n\n- `a_b` fails\n  - often\n\n| x | y |\n|---|---|\n| 1 | 2 |\n"


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("<b>bold</b>", r"\<b\>bold\</b\>"),
        ("[a](b)", r"\[a\](b)"),
        ("@team", "@&#8203;team"),
        ("https://example.com", "https:&#8203;//example.com"),
        ("one\n# two", r"one\\n\#&#8203; two"),
        ("`a|b`", r"a\|b"),
        ("odd ` tick", r"odd \` tick"),
    ],
)
def test_a_name_makes_no_markup_link_or_mention(name, written):
    assert markdown([Line(name)]) == f"- {written}\n"
