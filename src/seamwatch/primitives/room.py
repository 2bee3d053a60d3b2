"""Who gets a place in a full table. What was seldom seen, or is idle, gives way to what keeps coming."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from msgspec import Struct

from seamwatch.primitives.codec import pack

_Key = TypeVar("_Key")

ESTABLISHED = 10
"""Sessions after which an entry gives way only if it is idle, and only to one that has had as many."""
CROWDED_OUT = "crowded_out/"
"""The prefix, before a limit's name, under which it is counted that something established found no place."""

_HOUR = 3_600
_LEAST_QUIET, _LASTING, _LONG_QUIET = _HOUR, 6 * _HOUR, 8 * 24 * _HOUR
_LIVES = 4
_FOUNDERS = 8
"""Uses are not recorded in a table that is less than one in this many full, so most pipelines pay nothing."""
_LOOKED_AT = 32
_MOST_WAITING, _MOST_USES = 4_096, 100_000


class Use(Struct, array_like=True, gc=False):
    """How often and when a key was met. Times are in seconds."""

    sessions: int
    first: int
    last: int
    session: int

    @property
    def life(self) -> int:
        return self.last - self.first

    def gives_way_to(self, newcomer: "Use") -> bool:
        if self.sessions < ESTABLISHED:
            is_outdone = self.sessions < newcomer.sessions or self._is_idle(newcomer.last, _LEAST_QUIET)
            return is_outdone and self.session != newcomer.session
        # One that has lasted goes first, or busy throwaways would take every place as it fell free.
        least = _LEAST_QUIET if newcomer.life >= _LASTING else _LASTING
        return newcomer.sessions >= ESTABLISHED and self._is_idle(newcomer.last, least)

    def _is_idle(self, now: int, least: int) -> bool:
        """Quiet for several times as long as it was in use, or else for over a week and several of its usual gaps."""
        usual_gap = self.life // max(self.sessions - 1, 1)
        return now - self.last > max(least, min(_LIVES * self.life, max(_LONG_QUIET, _LIVES * usual_gap)))


class Room(Struct, omit_defaults=True):
    """The stored uses of the keys of some tables, by a checksum of each key."""

    uses: dict[int, Use] = {}
    waiting: dict[int, Use] = {}
    """Those that were turned away or put out. They go on counting, so that one which keeps coming gets to stay."""
    searches: int = 0

    def trim(self, now: int) -> None:
        if len(self.waiting) > _MOST_WAITING:
            # A lottery that favours the recent and the lasting. By age alone, a flood would always wipe out a slow one.
            def claim(entry: tuple[int, Use]) -> float:
                use = entry[1]
                return (_HOUR + use.life) / (1 + crc32(pack(entry))) / (1 + abs(now - use.last))

            self.waiting = dict(nlargest(_MOST_WAITING * 3 // 4, self.waiting.items(), key=claim))
        if len(self.uses) > _MOST_USES:
            self.uses = dict(nlargest(_MOST_USES // 2, self.uses.items(), key=lambda entry: entry[1].last))


class Table(NamedTuple):
    """One bounded table, as a `Door` sees it."""

    limit: str
    """The name under which its hits are counted."""
    most: int
    keys: Collection[Any]
    """In an order that a restore keeps."""
    put_out: Callable[[Any], bool]
    """Takes a key out of the table, or returns False if that one has to stay."""
    scope: object = None
    """Tells it from other tables with the same limit."""


def roomy_below(most: int) -> int:
    """The size under which any key may be used or added without asking a `Door`."""
    return most // _FOUNDERS


def is_roomy(keys: Collection[Any], most: int, coming: int = 0) -> bool:
    return len(keys) + coming < roomy_below(most)


def putting_out_of(table: dict[_Key, Any]) -> Callable[[_Key], bool]:
    """A `put_out` for a dict that nothing else refers to."""

    def put_out(key: _Key) -> bool:
        del table[key]
        return True

    return put_out


@dataclass(slots=True)
class Door:
    """One session's way into the tables of a `Room`."""

    room: Room
    limit_hits: Counter[str]
    now: int = 0
    session_id: str = ""

    def admits(self, table: Table, key: object, *, is_thorough: bool = False) -> bool:
        """Note a key's use. True if it is in the table or may be added, for which another may have been put out.

        `is_thorough` looks at the whole table, and lets even a key that is new take the place of an idle one.
        """
        room, mark = self.room, _mark(table, key)
        if key in table.keys:
            self._note(self._use(mark))
            return True
        known = room.waiting.pop(mark) if mark in room.waiting else room.uses.get(mark)
        use = self._note(known or Use(0, self.now, self.now, -1))
        if not (is_admitted := len(table.keys) < table.most):
            self.limit_hits[table.limit] += 1
            if is_thorough or use.sessions > 1:
                is_admitted = self._displace(table, use, table.keys if is_thorough else self._some(table.keys))
            if not is_admitted and use.sessions > ESTABLISHED:
                self.limit_hits[CROWDED_OUT + table.limit] += 1
        (room.uses if is_admitted else room.waiting)[mark] = use
        room.trim(self.now)
        return is_admitted

    def forget(self, table: Table, keys: Iterable[object]) -> None:
        """For keys that have left the table in some other way."""
        for key in keys:
            self.room.uses.pop(_mark(table, key), None)

    def _use(self, mark: int) -> Use:
        """A key from before uses were recorded is taken to be established, and in use until now."""
        uses = self.room.uses
        return uses.get(mark) or uses.setdefault(mark, Use(ESTABLISHED, self.now - _LONG_QUIET // _LIVES, self.now, -1))

    def _note(self, use: Use) -> Use:
        session = crc32(self.session_id.encode(errors="replace"))
        use.sessions += session != use.session
        use.session, use.last = session, max(use.last, self.now)
        return use

    def _some(self, keys: Collection[_Key]) -> Iterable[_Key]:
        self.room.searches += 1
        start = crc32(pack(self.room.searches)) % len(keys)
        return islice(chain(keys, keys), start, start + min(_LOOKED_AT, len(keys)))

    def _displace(self, table: Table, newcomer: Use, among: Iterable[object]) -> bool:
        residents = [(self._use(mark := _mark(table, key)), mark, key) for key in among]
        weaker = [resident for resident in residents if resident[0].gives_way_to(newcomer)]
        for use, mark, key in sorted(weaker, key=lambda resident: (resident[0].sessions, resident[0].last)):
            if table.put_out(key):
                self.room.uses.pop(mark, None)
                self.room.waiting[mark] = use
                return True
        return False


def _mark(table: Table, key: object) -> int:
    return crc32(pack((table.limit, table.scope, key)))
