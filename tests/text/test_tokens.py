import time

import pytest

from cldr.generate import TARGET, table
from seamwatch.text.mentions import Mentions
from seamwatch.text.parsed import Text
from seamwatch.text.structures import as_value


def values(text):
    mentions = Mentions(text)
    return [(mentions.sort(token), token.readings[0]) for token in mentions.tokens]


def test_the_locale_table_is_not_stale():
    assert TARGET.read_text(encoding="utf-8") == table(), "run `make docs`"


@pytest.mark.parametrize(
    "text",
    [
        "March 5, 2026",
        "the 5th of March 2026",
        "05-Mar-2026",
        "5 de marzo de 2026",
        "5. März 2026",
        "5. 3. 2026",
        "le 5 mars 2026",
        "5 марта 2026 года",
        "5 मार्च 2026",
        "٥ مارس ٢٠٢٦",  # noqa: RUF001
        "ngày 5 tháng 3 năm 2026",
        "期限は2026年3月5日です",
        "2026년 3월 5일",
        "2026/3/5",
        "2026. március 5.",
    ],
)
def test_a_date_in_any_language(text):
    assert values(text) == [("date", "2026-03-05")]


@pytest.mark.parametrize("text", ["3 out of 5", "2 set menus", "5 ago", "It rose to 5.3.", "3/5 agree", "4 marching"])
def test_what_only_may_be_a_date_is_a_number(text):
    assert {sort for sort, _ in values(text)} == {"number"}


@pytest.mark.parametrize(
    ("sort", "value"),
    [
        ("link", "https://example.com/reports/2026-03-05?page=2&q=" + "x" * 200),
        ("link", "s3://bucket/key_1.csv"),
        ("path", "/tmp/" + "deep/" * 40 + "c328516a-643f.json"),
        ("path", "src/search/paging.py"),
        ("path", "release/3.4"),
        ("path", "2026_report.pdf"),
        ("email", "ada.l+1@example.co.uk"),
        ("version", "1.4.2-rc1"),
        ("symbol", "page_size"),
        ("symbol", "context.resolve"),
        ("symbol", "std::vec::new"),
        ("id", "10.0.0.1"),
    ],
)
def test_an_address_is_one_whole_value(sort, value):
    for text in (f"See {value}.", f"(`{value}`)", f"これは{value}です"):
        assert values(text) == [(sort, value)]
    assert as_value(value).canonical == value


@pytest.mark.parametrize(
    "text",
    [
        "tea and/or cake",
        "e.g. the U.S.",
        "at check-in/check-out",
        "</div>",
        '{"due_date": null}',
        "call_Ab3dE9x toolu_01Xy",
    ],
)
def test_what_is_no_value(text):
    assert values(text) == []


def test_the_id_of_a_tool_call_gives_no_cell():
    assert Text('{"id": "call_Ab3dE9xQ", "other": "toolu_01Xy"}').cells == []


@pytest.mark.parametrize(
    "piece",
    [
        "a.",
        "a/",
        "a_",
        "1.",
        "1 ",
        "1m",
        "a@",
        "a::",
        "x://",
        "a-",
        "1万",
        "```a\n",
        "  x = f(\n",
        " \n",
        "1 h ",
        "a-1.",
        "\\",
    ],
)
def test_hostile_text_takes_linear_time(piece):
    def seconds(times):
        started = time.process_time()
        text = Text(piece * times + "!")
        assert text.kind and text.cells is not None and text.mentions.spelled is not None
        return time.process_time() - started

    assert seconds(16_000) < 24 * seconds(2_000) + 0.1
