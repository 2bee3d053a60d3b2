"""One budget of memory for the whole process, and the disk that open traces spill to beyond their share of it."""

import logging
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

from seamwatch.metrics.catalogue import MEMORY_BUDGET, MEMORY_HELD, SPILLS
from seamwatch.metrics.health import Health
from seamwatch.stages.core.shelf import Shelf, Spillable

_WITHOUT_A_LIMIT = 2 * 2**30
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_FOR_OPEN_TRACES = 1 / 8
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


class DiskShelf(Shelf):
    """Shared by all of a process's stages. Its file is nameless and never read again: the log has everything."""

    def __init__(self, memory: int) -> None:
        self.in_memory = self.spills = 0
        self._memory, self._room = memory, int(memory * _FOR_OPEN_TRACES)
        self._sizes: dict[Spillable, int] = {}
        """The holder that has been quiet longest comes first."""
        self._rows: dict[Spillable, list[int | bytes]] = {}
        """What each has spilled: a row, or the bytes themselves if the disk would not take them."""
        self._lock = threading.RLock()
        self._disk = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._disk.executescript("PRAGMA auto_vacuum = FULL; CREATE TABLE spilled (id INTEGER PRIMARY KEY, frame);")
        self._has_warned = False

    def close(self) -> None:
        self._disk.close()

    def report(self, health: Health) -> None:
        health.set(MEMORY_BUDGET, to=self._memory)
        health.set(MEMORY_HELD, "open_traces", to=self.in_memory)
        health.set(SPILLS, to=self.spills)

    def note(self, holder: Spillable, size: int) -> None:
        with self._lock:
            self.in_memory += size - self._sizes.pop(holder, 0)
            self._sizes[holder] = size
            if self.in_memory > self._room:
                while self.in_memory > _AFTER_SPILLING * self._room:
                    self._spill(next(iter(self._sizes)))

    def take_back(self, holder: Spillable) -> list[bytes]:
        with self._lock:
            self.in_memory -= self._sizes.pop(holder, 0)
            return [row if isinstance(row, bytes) else self._read(row) for row in self._rows.pop(holder, ())]

    def _spill(self, holder: Spillable) -> None:
        self.in_memory -= self._sizes.pop(holder)
        self.spills += 1
        row: int | bytes = holder.spill()
        try:
            row = self._disk.execute("INSERT INTO spilled (frame) VALUES (?)", (row,)).lastrowid or 0
        except sqlite3.Error as error:
            if not self._has_warned:
                log.warning(
                    "cannot spill open traces to the folder for temporary files (%s): they stay compressed in memory",
                    error,
                )
            self._has_warned = True
        self._rows.setdefault(holder, []).append(row)

    def _read(self, row: int) -> bytes:
        frame: bytes = self._disk.execute("SELECT frame FROM spilled WHERE id = ?", (row,)).fetchone()[0]
        with suppress(sqlite3.Error):
            self._disk.execute("DELETE FROM spilled WHERE id = ?", (row,))
        return frame
