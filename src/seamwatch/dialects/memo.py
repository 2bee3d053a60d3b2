"""A cache for what recurs from trace to trace: names, prompts, tool definitions, a span's set of keys."""

from collections.abc import Callable
from typing import TypeVar

_Key = TypeVar("_Key", bound=str | tuple[str, ...])
_Value = TypeVar("_Value")

_CHARACTERS = 2**20
_PER_ENTRY = 256


def memo(compute: Callable[[_Key], _Value]) -> Callable[[_Key], _Value]:
    """Like `lru_cache`, but bounded by the length of its keys, which senders choose. When full it starts afresh."""

    class Known(dict[_Key, _Value]):
        """The cache, which computes a missing value on look-up."""

        size = 0

        def __missing__(self, key: _Key) -> _Value:
            if self.size > _CHARACTERS:
                self.clear()
                self.size = 0
            self.size += _PER_ENTRY + (len(key) if isinstance(key, str) else sum(map(len, key)))
            return self.setdefault(key, compute(key))

    return Known().__getitem__
