"""Long attribute values, held as blocks that a trace's spans can share. Each model call repeats its history."""

from collections.abc import Iterator
from typing import Any

LONG = 2**14
_BLOCK = 2**12


class LongText:
    """Kept in UTF-8, since one emoji makes a Python string take four bytes for every character."""

    __slots__ = ("blocks",)

    def __init__(self, encoded: bytes, start: int = 0) -> None:
        self.blocks = [encoded[at : at + _BLOCK] for at in range(start, len(encoded), _BLOCK)]

    def __bytes__(self) -> bytes:
        return b"".join(self.blocks)

    def __str__(self) -> str:
        return bytes(self).decode(errors="replace")

    state = __str__


class LongAttributes(dict[str, Any]):
    """Attributes among which a `LongText` reads as a string. It is made anew each time, and not kept."""

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        return str(value) if type(value) is LongText else value

    def __iter__(self) -> Iterator[str]:
        # With its own `__iter__`, a dict is copied through `__getitem__`.
        return super().__iter__()

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def values(self) -> Any:
        return map(self.__getitem__, self)

    def items(self) -> Any:
        return zip(self, self.values(), strict=True)


def encoded_if_long(attributes: dict[str, Any], key: str) -> Any:
    """An attribute's value, as UTF-8 if it is a `LongText`."""
    value = dict.get(attributes, key)
    return bytes(value) if type(value) is LongText else value
