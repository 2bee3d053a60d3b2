"""Makes the reference pages and the settings' schema from the code: `python -m docs.generate`, or `make docs`."""

from pathlib import Path

from docs.generate import metrics, settings, switches
from seamwatch.config.settings import json_schema

ROOT = Path(__file__).parents[2]


def files() -> dict[Path, str]:
    pages = {"metrics": metrics.page(), "settings": settings.page(), "switches": switches.page()}
    made = {ROOT / "docs" / f"{name}.md": text for name, text in pages.items()}
    return made | {ROOT / "config" / "seamwatch.schema.json": json_schema()}
