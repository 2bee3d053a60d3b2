"""Remembering where a worker ran out of memory, so that the partition's next owner can get past it.

`MemoryError` ends the worker. Once may be chance, since another partition may have taken the memory. After twice, the
trace or session is skipped, or the whole record if the stage was between those.
"""

from seamwatch.model.status import StageName
from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.digest import digest

_DEATHS = 2
_DIED = "the worker ran out of memory twice while working on it"

_Work = tuple[int, int, str]
"""A record's offset, its index in the batch, and the digest of a trace's or session's id, if any."""


class MemoryDeaths:
    """Follows what one stage partition is working on, and says what to skip."""

    def __init__(self, saved: bytes | None = None) -> None:
        self._deaths = unpack(saved, list[_Work]) if saved else []
        self._record, self._key = (0, 0), ""

    def begin(self, offset: int, index: int) -> str | None:
        """Note the record about to be processed. Returns a reason if all of it is to be skipped."""
        self._record, self._key = (offset, index), ""
        return self._reason()

    def on_work(self, stage: StageName, key: str) -> str | None:
        """Like `begin`, for one trace or session. The record may be only the tick that closed it."""
        self._key = key
        return self._reason()

    def with_this_one(self, saved_position: int) -> bytes:
        """What to save on running out of memory. Records before `saved_position` are never processed again."""
        return pack([*(work for work in self._deaths if work[0] >= saved_position), self._work])

    @property
    def _work(self) -> _Work:
        return *self._record, self._key and digest(self._key)

    def _reason(self) -> str | None:
        return _DIED if self._deaths and self._deaths.count(self._work) >= _DEATHS else None
