"""Makes the reference pages and the settings' schema from the code: `python -m docs.generate`, or `make docs`."""

from pathlib import Path

from docs.generate import limits, metrics, settings, switches
from seamwatch.config.settings import json_schema

ROOT = Path(__file__).parents[2]


def files() -> dict[Path, str]:
    pages = {"limits": limits, "metrics": metrics, "settings": settings, "switches": switches}
    made = {ROOT / "docs" / f"{name}.md": maker.page() for name, maker in pages.items()}
    return made | {ROOT / "config" / "seamwatch.schema.json": json_schema()}
