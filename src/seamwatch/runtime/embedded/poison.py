"""Finding the input that stops the stages, so that they can get past it.

Before each piece of work, a small file says what it is. If the file is not blank at the next start, the process died
there. Once may be chance, such as a node that was drained. After twice, that work is skipped.
"""

import os
import struct
from contextlib import suppress
from zlib import crc32

from seamwatch.model.status import StageName
from seamwatch.runtime.embedded.store import Store

FILE_NAME = "working-on"

_DEATHS = 2
_DIED = "the process died twice while working on it"
_MARK = struct.Struct("<QQ")
"""The file's content: a log position, and the checksum of the current trace or session, or 0 between those."""


class PoisonTracker:
    """Keeps the `working-on` file current, and says which records, traces and sessions to skip."""

    def __init__(self, store: Store) -> None:
        self._path = store.folder / FILE_NAME
        self._file: int | None = None
        self._position = 0
        with suppress(OSError, struct.error):
            position, work = _MARK.unpack(self._path.read_bytes())
            if position:
                store.count_death(position, work)
                self._path.write_bytes(_MARK.pack(0, 0))
        self._reasons = {place: _DIED for place, deaths in store.deaths().items() if deaths >= _DEATHS}

    def begin(self, position: int) -> str | None:
        """Note the record about to be processed, or 0 for none. Returns a reason if all of it is to be skipped."""
        self._position = position
        return self._mark(0)

    def on_work(self, stage: StageName, key: str) -> str | None:
        """Like `begin`, for one trace or session. The record may be only the tick that closed it."""
        return self._mark(crc32(f"{stage} {key}".encode(errors="replace")) if key else 0)

    def condemn(self, reason: str) -> None:
        """Mark the current record, which made a stage raise, to be skipped on replay."""
        self._reasons[self._position, 0] = reason

    def forget(self, saved_position: int) -> None:
        self._reasons = {place: reason for place, reason in self._reasons.items() if place[0] > saved_position}

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _mark(self, work: int) -> str | None:
        # Never synced: it has to outlive the process, not the machine.
        try:
            if self._file is None:
                self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            os.pwrite(self._file, _MARK.pack(self._position, work), 0)
        except OSError:
            self.close()  # a full disk is reported by the writes that matter
        return self._reasons.get((self._position, work))
