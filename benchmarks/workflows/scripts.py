"""Finding the scripts, by listing their two folders."""

import pkgutil
from importlib import import_module
from pathlib import Path
from types import ModuleType

FOLDERS = ("developed", "unseen")


def _stems(folder: str) -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / folder)]))


def names() -> list[str]:
    return [*FOLDERS, *(stem for folder in FOLDERS for stem in _stems(folder))]


def load(wanted: list[str]) -> dict[str, list[ModuleType]]:
    """The scripts that are named or in a named folder, by folder. A folder with none of them is left out."""
    found: dict[str, list[ModuleType]] = {}
    for folder in FOLDERS:
        for stem in _stems(folder):
            if folder in wanted or stem in wanted:
                found.setdefault(folder, []).append(import_module(f"{__package__}.{folder}.{stem}"))
    return found


def name_of(flow: ModuleType) -> str:
    return flow.__name__.rpartition(".")[2]
