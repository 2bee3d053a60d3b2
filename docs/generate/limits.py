"""Writes docs/limits.md. Its template names settings and constants, so that no value in it can go stale."""

import re
from pathlib import Path
from pkgutil import resolve_name

from jinja2 import Template

from seamwatch.config.outline import keys
from seamwatch.config.settings import Settings

_TEMPLATE = Path(__file__).with_name("limits.md.jinja").read_text("utf-8")
_FIELDS = {key.dotted: key.field for key in keys(Settings)}

SETTINGS = re.findall(r'setting\("(.*?)"\)', _TEMPLATE)
"""Those that this page has, and docs/settings.md therefore leaves out."""


def page() -> str:
    return Template(_TEMPLATE, keep_trailing_newline=True).render(
        setting=_setting,
        count=lambda constant: f"{resolve_name(f'seamwatch.{constant}'):,.0f}",
        size=lambda constant: _size(resolve_name(f"seamwatch.{constant}")),
    )


def _setting(key: str) -> str:
    """The first four cells of its row, from its docstring and default."""
    field = _FIELDS[key]
    what, _, past = str(field.description).partition(". ")
    return " | ".join((what, _size(field.default) if key.endswith("bytes") else f"{field.default:,}", f"`{key}`", past))


def _size(size: int) -> str:
    units = ((2**20, "MiB"), (2**10, "KiB"), (1_000, "kB"), (1, "bytes"))
    return next(f"{size // unit:,} {name}" for unit, name in units if size % unit == 0)
