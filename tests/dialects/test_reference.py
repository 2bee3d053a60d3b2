from pathlib import Path

from seamwatch.dialects.reference import page


def test_the_page_of_switches_is_current():
    assert (Path(__file__).parents[2] / "docs" / "switches.md").read_text(encoding="utf-8") == page(), "run `make docs`"
