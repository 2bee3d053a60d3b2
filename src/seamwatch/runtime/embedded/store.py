"""The embedded runtime's one SQLite file: the log of spans, and the stages' saved state.

Every record and part is a zstd frame with a checksum. Writing a tenth of the bytes saves more time than compressing
takes, and SQLite by itself would not notice damage within a value.
"""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import orjson

from seamwatch.primitives.codec import compress, decompress, pack, unpack
from seamwatch.primitives.errors import Unavailable, UnusableInput
from seamwatch.stages.core.records import FORMAT, Record, SetAside

FILE_NAME = "seamwatch.sqlite"
KEPT_ASIDE = 1_000

_READ_BYTES = 4 * 2**20
_FREED_PAGES = 256

_SETTINGS = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216;"
_SINCE_FORMAT_1 = f"""
CREATE TABLE deaths (position INTEGER, work INTEGER, count INTEGER NOT NULL, PRIMARY KEY (position, work));
PRAGMA user_version = {FORMAT};
"""
_SCHEMA = f"""
PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE log (position INTEGER PRIMARY KEY AUTOINCREMENT, size INTEGER NOT NULL, record BLOB NOT NULL);
CREATE TABLE parts (stage TEXT, name TEXT, value BLOB NOT NULL, PRIMARY KEY (stage, name));
CREATE TABLE progress (done INTEGER NOT NULL);
CREATE TABLE set_aside (id INTEGER PRIMARY KEY, time REAL, stage TEXT, key TEXT, reason TEXT);
INSERT INTO progress VALUES (0);
{_SINCE_FORMAT_1}
COMMIT;
"""


class Logged(NamedTuple):
    """One row of the log, still compressed."""

    position: int
    size: int
    """In bytes, before compression."""
    frame: bytes

    def record(self) -> Record:
        """The decoded record or, if it is damaged, a `SetAside` that says so."""
        try:
            return unpack(decompress(self.frame), Record)
        except msgspec.DecodeError as error:
            return Record(0, SetAside("turns", f"offset {self.position}", f"unreadable record: {error}"))


class Store:
    """The SQLite file, safe for any thread. Each call is one durable transaction, or raises `Unavailable`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / FILE_NAME
        self._lock = threading.Lock()
        self._check_folder()
        try:
            with ExitStack() as unless_usable:
                unless_usable.callback(self._remove_if_empty)
                self._db = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
                unless_usable.callback(self._db.close)
                self._prepare()
                unless_usable.pop_all()
        except sqlite3.Error as error:
            raise UnusableInput(self._explain(error)) from error

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def append(self, records: Iterable[Record]) -> int:
        """Add records to the log. Returns their size before compression."""
        rows = [(len(packed), compress(packed)) for packed in map(pack, records)]
        with self._transaction() as db:
            db.executemany("INSERT INTO log (size, record) VALUES (?, ?)", rows)
        return sum(size for size, _ in rows)

    def rewrite(self, row: Logged) -> None:
        """Only for a record that has not been processed."""
        with self._transaction() as db:
            db.execute("UPDATE log SET record = ? WHERE position = ?", (row.frame, row.position))

    def read_after(self, position: int) -> list[Logged]:
        """The next few megabytes of the log."""
        rows, size = [], 0
        with self._transaction() as db:
            for row in db.execute("SELECT position, size, record FROM log WHERE position > ? ORDER BY 1", (position,)):
                rows.append(Logged(*row))
                if (size := size + rows[-1].size) > _READ_BYTES:
                    break
        return rows

    def progress(self) -> tuple[int, int]:
        """The last position that the saved state includes, and the size of what comes after."""
        with self._transaction() as db:
            (done,) = db.execute("SELECT done FROM progress").fetchone()
            (backlog,) = db.execute("SELECT coalesce(sum(size), 0) FROM log WHERE position > ?", (done,)).fetchone()
        return done, backlog

    def parts(self, stage: str) -> dict[str, bytes]:
        with self._transaction() as db:
            rows = db.execute("SELECT name, value FROM parts WHERE stage = ?", (stage,))
            return {name: decompress(frame) for name, frame in rows}

    def checkpoint(
        self,
        done: int,
        parts: Mapping[str, Mapping[str, bytes | None]],
        needs: list[int],
        set_aside: Sequence[tuple[float, str, str, str]],
        forget_before: float,
    ) -> None:
        """Save the stages, and trim the log up to `done` to the records that they still need."""
        changes = [(stage, name, value) for stage, changed in parts.items() for name, value in changed.items()]
        with self._transaction() as db:
            db.execute(
                "DELETE FROM log WHERE position <= ? AND position NOT IN (SELECT value FROM json_each(?))",
                (done, orjson.dumps(needs).decode()),
            )
            gone = ((stage, name) for stage, name, value in changes if value is None)
            db.executemany("DELETE FROM parts WHERE stage = ? AND name = ?", gone)
            kept = ((stage, name, compress(value)) for stage, name, value in changes if value is not None)
            db.executemany("INSERT INTO parts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value", kept)
            db.executemany("INSERT INTO set_aside (time, stage, key, reason) VALUES (?, ?, ?, ?)", set_aside)
            db.execute(
                "DELETE FROM set_aside WHERE time < ? OR id <= (SELECT max(id) FROM set_aside) - ?",
                (forget_before, KEPT_ASIDE),
            )
            db.execute("DELETE FROM deaths WHERE position <= ?", (done,))
            db.execute("UPDATE progress SET done = ?", (done,))
            # Python steps a statement that gives no rows only once, which frees one page.
            for _ in range(min(db.execute("PRAGMA freelist_count").fetchone()[0], _FREED_PAGES)):
                db.execute("PRAGMA incremental_vacuum(1)")

    def count_death(self, position: int, work: int) -> None:
        with self._transaction() as db:
            db.execute(
                "INSERT INTO deaths VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1", (position, work)
            )

    def deaths(self) -> dict[tuple[int, int], int]:
        """How often the process has died, by position in the log and piece of work."""
        with self._transaction() as db:
            return {(position, work): count for position, work, count in db.execute("SELECT * FROM deaths")}

    def damaged(self, how: object) -> str:
        remedy = "Nothing has been deleted. Restore a backup, or move the directory away to start afresh"
        return f"{self._path} is damaged ({how}). {remedy}"

    def _check_folder(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else str(error.strerror).lower()
            raise UnusableInput(f"cannot make the directory {self.folder}: {reason}. Pass --data-dir") from error
        for path in (self.folder, self._path):
            if os.access(path, os.F_OK) and not os.access(path, os.R_OK | os.W_OK):
                raise UnusableInput(f"{path} is read-only, or belongs to another user: mend that, or pass --data-dir")
        # SQLite would take either for a new database, and delete its write-ahead log.
        if self._path.exists() and not self._path.stat().st_size:
            raise UnusableInput(self.damaged("it is empty"))
        if not self._path.exists() and Path(f"{self._path}-wal").exists():
            raise UnusableInput(self.damaged("it is missing, and only its write-ahead log is left"))

    def _prepare(self) -> None:
        self._db.executescript(_SETTINGS)
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise UnusableInput(f"{self._path} has format {found}, and this seamwatch reads {FORMAT}: upgrade it")
        (finding,) = self._db.execute("PRAGMA integrity_check(1)").fetchone()
        if finding != "ok":
            raise UnusableInput(self.damaged(finding.splitlines()[-1]))
        if not found:
            self._db.executescript(_SCHEMA)
        elif found == 1:
            self._db.executescript(f"BEGIN; {_SINCE_FORMAT_1} COMMIT;")

    def _remove_if_empty(self) -> None:
        """Delete an empty database file, as a first start on a full disk leaves, or it would later look like damage."""
        if self._path.is_file() and not self._path.stat().st_size:
            self._path.unlink()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                with self._db:
                    yield self._db
            except sqlite3.Error as error:
                # On a full disk, the next write may then reuse the room that the write-ahead log already has.
                with suppress(sqlite3.Error):
                    self._db.execute("PRAGMA wal_checkpoint(RESTART)").fetchall()
                raise Unavailable(self._explain(error)) from error

    def _explain(self, error: sqlite3.Error) -> str:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY:
                return f"another seamwatch is using {self.folder}: stop it, or pass --data-dir"
            case sqlite3.SQLITE_FULL:
                return f"the disk that holds {self.folder} is full"
            case sqlite3.SQLITE_IOERR:
                return f"the disk that holds {self.folder} is failing, or a quota or limit on file size is reached"
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return self.damaged(error)
        return f"cannot use {self._path}: {error}"
