"""Validation errors in words for the person who wrote the settings. They never quote a value, which may be a secret."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from seamwatch.config.document import Location
from seamwatch.config.outline import ITEM, NAME, Key, keys

_PLAIN_WORDS = {
    "missing": "is needed",
    "model_type": "expected keys below it, indented, as in `key: value`",
    "dict_type": "expected keys below it, indented, as in `key: value`",
    "tuple_type": "expected a list, with `- ` before each item",
    "string_type": "expected text: put it in quotes",
    "scalar_type": "expected a single word or number",
    "too_short": "must not be empty",
    "string_too_short": "must not be empty",
}


def describe(error: ValidationError, model: type[BaseModel], source: Callable[[Location], str]) -> list[str]:
    """One line for each key at fault, in the file's order. `source` says where a key was set."""
    known = list(keys(model))
    faults = [_without_alternative(fault) for fault in error.errors()]
    meant = {(*f["loc"][:-1], _meant(f["loc"], known)) for f in faults if f["type"] == "extra_forbidden"}
    around = {fault["loc"][:depth] for fault in faults for depth in range(len(fault["loc"]))}
    lines: dict[Location, tuple[str, str]] = {}
    for fault in faults:
        location = fault["loc"]
        if location not in around and not (fault["type"] == "missing" and location in meant):
            dotted = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
            lines.setdefault(location, (source(location), f"{dotted or 'settings'}: {_reason(fault, known)}"))
    return [": ".join(line) for line in sorted(lines.values(), key=lambda line: (len(line[0]), line[0]))]


def _without_alternative(fault: ErrorDetails) -> ErrorDetails:
    """A value that may be of several plain types is faulted once for each, under that type's name."""
    if fault["loc"][-1:] in (("str",), ("bool",), ("int",), ("float",)) and fault["type"] != "extra_forbidden":
        return {**fault, "loc": fault["loc"][:-1], "type": "scalar_type"}
    return fault


def nearest(word: str, choices: Iterable[str]) -> str | None:
    spelled = re.sub(r"[\s-]+", "_", re.sub("(?<=[a-z])(?=[A-Z])", "_", word.strip())).lower()
    return next(iter(get_close_matches(spelled, list(choices), n=1, cutoff=0.7)), None)


def _reason(fault: ErrorDetails, known: list[Key]) -> str:
    kind, given = fault["type"], fault["input"]
    if kind == "extra_forbidden":
        return f"no such key; {_suggestion(fault['loc'], known)}"
    if given is None:
        return "has no value"
    message = _PLAIN_WORDS.get(kind) or re.sub(r"^Value error, |^(?:Input|String) (?=should)", "", fault["msg"])
    if kind == "literal_error" and (near := nearest(str(given), re.findall(r"'(\w+)'", message))):
        return f"{message}; did you mean `{near}`?"
    if kind == "value_error" and isinstance(given, dict) and (empty := [k for k, v in given.items() if v is None]):
        return f"{message} (`{empty[0]}` has no value; `{{}}` gives its defaults)"
    return message


def _suggestion(location: Location, known: list[Key]) -> str:
    if near := _meant(location, known):
        return f"did you mean `{near}`?"
    elsewhere = [key for key in known if key.path[-1] == location[-1]]
    if elsewhere := [key for key in elsewhere if key.path[0] == location[0]] or elsewhere:
        return f"did you mean `{elsewhere[0].dotted}`?"
    return f"the keys here are {', '.join(_siblings(location, known))}"


def _meant(location: Location, known: list[Key]) -> str | None:
    return nearest(str(location[-1]), _siblings(location, known))


def _siblings(location: Location, known: list[Key]) -> list[str]:
    return [
        key.path[-1]
        for key in known
        if len(key.path) == len(location)
        and all(step in (part, ITEM, NAME) for step, part in zip(key.path[:-1], location, strict=False))
    ]
