"""The project as it is shipped."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs import generate
from seamwatch.config.rules import Limits

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_generated_pages_are_current():
    stale = [path.name for path, text in generate.files().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make docs`"


def test_the_table_of_limits_has_every_one_that_is_counted():
    assert {f"limits.{name}" for name in Limits.model_fields} <= set(generate.limits.SETTINGS)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    def resolves(name, anchor):
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    assert [link for link in links if not resolves(*link)] == []


def test_help_imports_nothing_heavy():
    program = "import sys; from seamwatch.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {"aiohttp", "faust", "grpc", "pydantic", "rich", "river"}.isdisjoint(loaded)


def test_output_is_utf_8_whatever_the_locale():
    command = [sys.executable, "-m", "seamwatch", "analyze", ROOT / "tests/data/refunds/dropped_field.jsonl.xz"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "intake → policy" in done.stdout.decode()
