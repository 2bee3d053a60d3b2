"""The project as it is shipped."""

import subprocess
import sys
from pathlib import Path

import pytest

from seamwatch.config import reference as settings_reference
from seamwatch.metrics import reference as metrics_reference

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("page", "reference"), [("metrics.md", metrics_reference), ("settings.md", settings_reference)]
)
def test_generated_pages_are_current(page, reference):
    assert (ROOT / "docs" / page).read_text() == reference.page(), "run `make docs`"


def test_help_imports_nothing_heavy():
    program = "import sys; from seamwatch.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {"aiohttp", "faust", "grpc", "pydantic", "rich", "river"}.isdisjoint(loaded)
