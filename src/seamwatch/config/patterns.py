"""Users' names and regular expressions. RE2 takes linear time, and is imported when the first is compiled."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from seamwatch.config.expressions import cleaned


def listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(listed, json_schema_input_type=Name | list[Name])]
"""One name or a list of them."""


def is_named(name: str, pattern: str) -> bool:
    """`*` in a pattern stands for any text."""
    return name == pattern or ("*" in pattern and fnmatchcase(name, pattern))


def is_among(name: str, patterns: Iterable[str]) -> bool:
    return any(is_named(name, pattern) for pattern in patterns)


def names_field(entry: str, field: str) -> bool:
    """An entry gives a field whole, as in `lookup.order.total`, or by its end, as in `total`."""
    return is_named(field, entry) or field.endswith(f".{entry}")


def occurs(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(cleaned(text)) is not None


def mask_matches(patterns: Iterable[str], text: str, mask: str) -> str:
    for pattern in patterns:
        text = _compiled(pattern).sub(mask, cleaned(text))
    return text


def _check(pattern: str) -> str:
    _compiled(pattern)
    return pattern


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(f"not an RE2 pattern: {error.args[0].decode(errors='replace')}") from error


Pattern = Annotated[str, StringConstraints(min_length=1), AfterValidator(_check)]
