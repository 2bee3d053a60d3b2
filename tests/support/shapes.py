"""How classes are laid out when they are stored, whatever they are called and wherever they are defined."""

import dataclasses
import importlib
import inspect
import pkgutil
from typing import get_args, get_origin, get_type_hints

from msgspec import Struct, structs

import seamwatch


def shape(kind):
    """Whether it is a map or an array, its tag, and then its fields in order, with `?` after those with a default."""
    if issubclass(kind, Struct):
        config = kind.__struct_config__
        fields = [(field.encode_name, field.required) for field in structs.fields(kind)]
        head = ["array" if config.array_like else "map", config.tag]
    elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
        head, fields = ["array", None], [(name, name not in kind._field_defaults) for name in kind._fields]
    elif dataclasses.is_dataclass(kind):
        needed = (dataclasses.MISSING,) * 2
        head = ["map", None]
        fields = [(field.name, (field.default, field.default_factory) == needed) for field in dataclasses.fields(kind)]
    elif inspect.isabstract(kind):
        return None
    elif hasattr(kind, "from_state") and get_origin(get_type_hints(kind.state).get("return")) is dict:
        head, fields = ["state", None], [(name, False) for name in kind().state()]
    else:
        return None
    return " ".join([*map(str, head), *(name if required else f"{name}?" for name, required in fields)])


def reads(now, then):
    """Whether a class of the shape `now` reads what one of the shape `then` has written."""
    now, then = now.split(), then.replace("?", "").split()
    kept, added = now[: len(then)], now[len(then) :]
    return [name.removesuffix("?") for name in kept] == then and all(name.endswith("?") for name in added)


def shapes_within(kinds):
    """By name, those of every class that a value of one of these types can hold."""
    found, waiting = {}, list(kinds)
    while waiting:
        kind = waiting.pop()
        waiting += get_args(kind)
        kind = get_origin(kind) or kind
        if isinstance(kind, type) and _name(kind) not in found and (own := shape(kind)):
            found[_name(kind)] = own
            waiting += (hint for hint in get_type_hints(kind).values() if "ClassVar" not in str(hint))
    return dict(sorted(found.items()))


def all_shapes():
    names = (module.name for module in pkgutil.walk_packages(seamwatch.__path__, "seamwatch."))
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    classes = (kind for module in modules for kind in vars(module).values() if isinstance(kind, type))
    return {_name(kind): own for kind in classes if _name(kind).startswith("seamwatch") and (own := shape(kind))}


def _name(kind):
    return f"{kind.__module__}.{kind.__qualname__}"
