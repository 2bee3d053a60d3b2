"""The embedded runtime's one SQLite file: the log of spans, and the stages' saved state."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson

from seamwatch.model.errors import Unavailable, UnusableInput
from seamwatch.stages.records import FORMAT

FILE_NAME = "seamwatch.sqlite"

_KEPT_ASIDE = 1_000
_READ_BYTES = 4 * 2**20

_SCHEMA = f"""
BEGIN;
CREATE TABLE log (position INTEGER PRIMARY KEY AUTOINCREMENT, record BLOB NOT NULL);
CREATE TABLE parts (stage TEXT, name TEXT, value BLOB NOT NULL, PRIMARY KEY (stage, name));
CREATE TABLE progress (done INTEGER NOT NULL);
CREATE TABLE set_aside (id INTEGER PRIMARY KEY, time REAL, stage TEXT, key TEXT, reason TEXT);
INSERT INTO progress VALUES (0);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    """Any thread may call any method. Each is one transaction, on disk when it returns."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._lock = threading.Lock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
            self._db.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL;"
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864;"
            )
            (found,) = self._db.execute("PRAGMA user_version").fetchone()
            if not found:
                self._db.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise UnusableInput(f"another seamwatch is using {folder}: stop it, or pass --data-dir") from error
            raise UnusableInput(f"cannot open {self._path}: {error}") from error
        if found > FORMAT:
            self.close()
            raise UnusableInput(f"{self._path} has format {found}, and this seamwatch reads {FORMAT}: upgrade it")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def append(self, records: Sequence[bytes]) -> None:
        with self._transaction() as db:
            db.executemany("INSERT INTO log (record) VALUES (?)", [(record,) for record in records])

    def read_after(self, position: int) -> list[tuple[int, bytes]]:
        """The next few megabytes of the log."""
        rows, size = [], 0
        with self._transaction() as db:
            for row in db.execute("SELECT position, record FROM log WHERE position > ? ORDER BY 1", (position,)):
                rows.append(row)
                if (size := size + len(row[1])) > _READ_BYTES:
                    break
        return rows

    def progress(self) -> tuple[int, int]:
        """The last position that the saved state includes, and the size of what comes after."""
        with self._transaction() as db:
            (done,) = db.execute("SELECT done FROM progress").fetchone()
            return done, int(
                db.execute("SELECT total(length(record)) FROM log WHERE position > ?", (done,)).fetchone()[0]
            )

    def parts(self, stage: str) -> dict[str, bytes]:
        with self._transaction() as db:
            return dict(db.execute("SELECT name, value FROM parts WHERE stage = ?", (stage,)))

    def checkpoint(
        self,
        done: int,
        parts: Mapping[str, Mapping[str, bytes | None]],
        needs: list[int],
        set_aside: Sequence[tuple[float, str, str, str]],
    ) -> None:
        """Save the stages, and trim the log up to `done` to the records that they still need."""
        changes = [(stage, name, value) for stage, changed in parts.items() for name, value in changed.items()]
        with self._transaction() as db:
            db.execute(
                "DELETE FROM log WHERE position <= ? AND position NOT IN (SELECT value FROM json_each(?))",
                (done, orjson.dumps(needs).decode()),
            )
            db.executemany("DELETE FROM parts WHERE stage = ? AND name = ?", [change[:2] for change in changes])
            db.executemany(
                "INSERT INTO parts VALUES (?, ?, ?)", [change for change in changes if change[2] is not None]
            )
            db.executemany("INSERT INTO set_aside (time, stage, key, reason) VALUES (?, ?, ?, ?)", set_aside)
            db.execute("DELETE FROM set_aside WHERE id <= (SELECT max(id) FROM set_aside) - ?", (_KEPT_ASIDE,))
            db.execute("UPDATE progress SET done = ?", (done,))
            db.execute("PRAGMA incremental_vacuum(256)").fetchall()

    def forget_set_aside(self, before: float) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM set_aside WHERE time < ?", (before,))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            raise Unavailable(f"cannot use {self._path}: {error}") from error
