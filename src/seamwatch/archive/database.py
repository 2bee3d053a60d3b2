"""The archive's SQLite file. It is apart from the log and the state, so that no trouble with it stops the grading."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seamwatch.model.verdict import Outcome
from seamwatch.primitives.errors import Unavailable, UnusableInput

FILE_NAME = "sessions.sqlite"
FORMAT = 2

PASS, UNKNOWN, FAIL = range(3)
OUTCOMES: tuple[Outcome, ...] = ("pass", "unknown", "fail")
SOUND, FAILED, IN_AN_INCIDENT = range(3)
"""The ranks. The lowest goes first when room is needed."""
STEPS = {"3h": (120, 3 * 3_600), "2d": (1_800, 2 * 86_400), "30d": (6 * 3_600, 30 * 86_400)}
"""Each range of time for which rates are kept, with the seconds in one of its steps and in all of it."""

_SETTINGS = """
PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 4194304;
PRAGMA foreign_keys = ON; PRAGMA cache_size = -8192;
"""
_OF_A_SESSION = "session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE"
MEASURE = """
record_bytes = (SELECT coalesce(sum(length(body) + 400), 0) FROM records WHERE session = sessions.id),
text_bytes = (SELECT coalesce(sum(length(body)), 0) FROM texts WHERE session = sessions.id)
"""
"""For an update of `sessions`. The 400 bytes are about what a record adds to the other tables."""
_SCHEMA = f"""
BEGIN;
CREATE TABLE pipelines (
    id INTEGER PRIMARY KEY, tenant TEXT, name TEXT, environment TEXT, received REAL, removed INTEGER DEFAULT 0,
    UNIQUE (tenant, name, environment));
CREATE TABLE places (
    id INTEGER PRIMARY KEY, pipeline INTEGER REFERENCES pipelines ON DELETE CASCADE, sender TEXT, receiver TEXT,
    UNIQUE (pipeline, sender, receiver));
CREATE TABLE checks (
    id INTEGER PRIMARY KEY, place INTEGER REFERENCES places ON DELETE CASCADE, dimension TEXT, field TEXT,
    UNIQUE (place, dimension, field));
CREATE TABLE rates (
    "check" INTEGER REFERENCES checks ON DELETE CASCADE, step INTEGER, start INTEGER, sessions INTEGER, failed INTEGER,
    PRIMARY KEY ("check", step, start)) WITHOUT ROWID;
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY, pipeline INTEGER NOT NULL, name TEXT, began INTEGER, ended INTEGER, received REAL,
    has_failed INTEGER DEFAULT 0, rank INTEGER DEFAULT 0, record_bytes INTEGER DEFAULT 0, text_bytes INTEGER DEFAULT 0,
    made_room INTEGER DEFAULT 0, first_received REAL, UNIQUE (name, pipeline));
CREATE INDEX sessions_by_start ON sessions (pipeline, began, has_failed, text_bytes);
CREATE INDEX sessions_by_age ON sessions (first_received);
CREATE TABLE traces ({_OF_A_SESSION}, name TEXT, PRIMARY KEY (session, name)) WITHOUT ROWID;
CREATE TABLE records ({_OF_A_SESSION}, sequence INTEGER, received REAL, body BLOB, UNIQUE (session, sequence));
-- A turn is named by its checksum, and the evidence of a record's passes by that record's sequence, negated.
CREATE TABLE texts ({_OF_A_SESSION}, name INTEGER, received REAL, body BLOB, UNIQUE (session, name));
CREATE TABLE visits (
    {_OF_A_SESSION}, place INTEGER, began INTEGER, outcome INTEGER, PRIMARY KEY (session, place)) WITHOUT ROWID;
CREATE INDEX visits_by_start ON visits (place, began, outcome);
CREATE TABLE flags (
    {_OF_A_SESSION}, "check" INTEGER, outcome INTEGER, reason TEXT, place INTEGER,
    PRIMARY KEY (session, "check", outcome, reason)) WITHOUT ROWID;
CREATE INDEX flags_by_reason ON flags (place, outcome, reason);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

log = logging.getLogger(__name__)


class Database:
    """Safe for any thread. With no folder, it is a temporary file that goes with the process."""

    def __init__(self, folder: Path | None = None) -> None:
        self._path, self._lock = folder / FILE_NAME if folder else "", threading.Lock()
        self.trouble: str | None = None
        """Why the last write failed, if it did."""
        self.unusable: str | None = None
        """Why its own file is not in use."""
        self.is_behind = False
        self.is_wanted = threading.Event()
        """Set by each reader, for a writer that is in no hurry otherwise."""
        try:
            self._open()
        except sqlite3.Error as error:
            # It holds nothing that the grading needs, so that starts without it.
            remedy = "Until it is moved away, sessions are kept only while this process runs"
            log.error("cannot use %s: %s. %s", self._path, error, remedy)
            self._path, self.unusable = "", f"{FILE_NAME} cannot be used ({error}), so no session outlasts a restart"
            self._open()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                with self._db:
                    yield self._db
            except sqlite3.Error as error:
                raise Unavailable(f"the archive of sessions cannot be used: {error}") from error

    def _open(self) -> None:
        self._db = sqlite3.connect(self._path, check_same_thread=False)
        try:
            (found,) = self._db.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise UnusableInput(f"{self._path} has format {found}, and this seamwatch reads {FORMAT}: upgrade it")
            self._db.executescript(_SETTINGS if found else _SETTINGS + _SCHEMA)
        except BaseException:
            self._db.close()
            raise
