"""The tree of keys that a settings class takes."""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

ITEM, NAME = "[]", "NAME"


class Key(NamedTuple):
    path: tuple[str, ...]
    """With `ITEM` for a place in a list, and `NAME` for a key that the user chooses."""
    field: FieldInfo
    owner: type[BaseModel]

    @property
    def dotted(self) -> str:
        return ".".join(self.path).replace(f".{ITEM}", ITEM)


def keys(model: type[BaseModel], above: tuple[str, ...] = ()) -> Iterator[Key]:
    """Each key, followed by those below it."""
    for name, field in model.model_fields.items():
        yield Key((*above, name), field, model)
        for inner, between in _sections(field.annotation, ()):
            yield from keys(inner, (*above, name, *between))


def _sections(annotation: Any, between: tuple[str, ...]) -> Iterator[tuple[type[BaseModel], tuple[str, ...]]]:
    origin = get_origin(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation, between
    step = (NAME,) if origin is dict else (ITEM,) if origin in (tuple, list) else ()
    for argument in get_args(annotation):
        yield from _sections(argument, between + step)
