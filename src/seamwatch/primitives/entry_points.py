"""Loading what other installed packages add."""

from importlib.metadata import entry_points
from typing import Any

from seamwatch.primitives.errors import UnusableInput


def installed_subclasses(group: str, base: type) -> list[Any]:
    """The classes that entry points of this group name, in the same order on every machine."""
    found = []
    for entry in sorted(entry_points(group=group), key=lambda entry: (entry.name, entry.value)):
        origin = f"the entry point `{entry.name} = {entry.value}` in {group}"
        try:
            found.append(entry.load())
        except Exception as error:
            raise UnusableInput(f"{origin} cannot be loaded ({error!r}): mend or uninstall its package") from error
        if not (isinstance(found[-1], type) and issubclass(found[-1], base)):
            raise UnusableInput(f"{origin} must name a subclass of seamwatch.plugins.{base.__name__}")
    return found
