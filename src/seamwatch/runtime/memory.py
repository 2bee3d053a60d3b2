"""One budget of memory for the whole process, and the disk that open traces spill to beyond their share of it."""

import logging
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from seamwatch.metrics.catalogue import MEMORY_BUDGET, MEMORY_HELD, PUSHBACKS
from seamwatch.metrics.health import Health
from seamwatch.stages.core.shelf import Shelf, Spillable

_WITHOUT_A_LIMIT = 2 * 2**30
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_SHARES = {
    "open_traces": 1 / 8,
    "requests": 1 / 32,
    "fetches": 1 / 16,
    "mailboxes": 1 / 32,
    "chunks": 1 / 32,
    "outboxes": 1 / 32,
}
"""The rest is for the program itself, the stages' state, and the work on one record."""
_AFTER_SPILLING = 0.75

log = logging.getLogger(__name__)


def budget(stated: int | None) -> int:
    """What the process is told, or else its container's limit. It has no use for more than the default."""
    if stated:
        return stated
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # with no limit, it says `max`
            return min(int(Path(path).read_text()), _WITHOUT_A_LIMIT)
    return _WITHOUT_A_LIMIT


class Share:
    """Counts the bytes of one kind of holder. It is up to them to stay within `room`."""

    def __init__(self, memory: int, name: str) -> None:
        self.room = int(memory * _SHARES.get(name, 1))
        self.held = self.pushbacks = 0
        self._memory, self._name, self._reported = memory, name, 0
        self._sizes: dict[object, int] = {}

    @property
    def free(self) -> int:
        return self.room - self.held

    def note(self, holder: object, size: int) -> None:
        self.held += size - self._sizes.pop(holder, 0)
        if size:
            self._sizes[holder] = size

    def held_by(self, holder: object) -> int:
        return self._sizes.get(holder, 0)

    def quietest(self) -> Any:
        return next(iter(self._sizes))

    def report(self, health: Health) -> None:
        health.set(MEMORY_BUDGET, to=self._memory)
        health.set(MEMORY_HELD, self._name, to=self.held)
        if self._name in _SHARES:
            earlier, self._reported = self._reported, self.pushbacks
            health.count(PUSHBACKS, self._name, by=self._reported - earlier)


class DiskShelf(Shelf):
    """Shared by all of a process's stages. Its file is nameless and never read again: the log has everything."""

    def __init__(self, memory: int, name: str = "open_traces") -> None:
        self._share, self._name = Share(memory, name), name
        self._rows: dict[Spillable, list[int | bytes]] = {}
        """What each has spilled: a row, or the bytes themselves if the disk would not take them."""
        self._lock = threading.RLock()
        self._disk = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._disk.executescript("PRAGMA auto_vacuum = FULL; CREATE TABLE spilled (id INTEGER PRIMARY KEY, frame);")
        self._has_warned = False

    @property
    def in_memory(self) -> int:
        return self._share.held

    @property
    def spills(self) -> int:
        return self._share.pushbacks

    def close(self) -> None:
        self._disk.close()

    def report(self, health: Health) -> None:
        self._share.report(health)

    def note(self, holder: Spillable, size: int) -> None:
        with self._lock:
            self._share.note(holder, size)
            if self._share.free < 0:
                while self.in_memory > _AFTER_SPILLING * self._share.room:
                    self._spill(self._share.quietest())

    def take_back(self, holder: Spillable) -> list[bytes]:
        with self._lock:
            self._share.note(holder, 0)
            return [row if isinstance(row, bytes) else self._read(row) for row in self._rows.pop(holder, ())]

    def _spill(self, holder: Spillable) -> None:
        self._share.note(holder, 0)
        self._share.pushbacks += 1
        row: int | bytes = holder.spill()
        try:
            row = self._disk.execute("INSERT INTO spilled (frame) VALUES (?)", (row,)).lastrowid or 0
        except sqlite3.Error as error:
            if not self._has_warned:
                log.warning(
                    "cannot spill %s to the folder for temporary files (%s): they stay compressed in memory",
                    self._name.replace("_", " "),
                    error,
                )
            self._has_warned = True
        self._rows.setdefault(holder, []).append(row)

    def _read(self, row: int) -> bytes:
        frame: bytes = self._disk.execute("SELECT frame FROM spilled WHERE id = ?", (row,)).fetchone()[0]
        with suppress(sqlite3.Error):
            self._disk.execute("DELETE FROM spilled WHERE id = ?", (row,))
        return frame
