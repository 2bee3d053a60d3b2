"""How far a pull has come, in one SQLite file: its place, what waits to be sent, and the ids of what was sent."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from seamwatch.formats import otlp
from seamwatch.formats.files import ended
from seamwatch.model.span import Telemetry
from seamwatch.primitives.errors import UnusableInput

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS place (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS items (
    key TEXT PRIMARY KEY, version TEXT NOT NULL, trace TEXT NOT NULL, time INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    signal TEXT NOT NULL,
    body BLOB  -- null once sent
);
CREATE INDEX IF NOT EXISTS waiting ON items (time, key) WHERE body IS NOT NULL;
COMMIT;
"""


class Cursor:
    """The stored state of one pull. Only one process can have it open."""

    def __init__(self, path: Path, owner: str) -> None:
        try:
            path.touch(mode=0o600)  # the spans that wait in it are not redacted
            self._db = sqlite3.connect(path, timeout=0)
            self._db.executescript(_SCHEMA)
        except (sqlite3.Error, OSError) as error:
            reason = "another pull is using it" if "locked" in str(error) else error
            raise UnusableInput(f"cannot keep the cursor in {path}: {reason}") from error
        if (earlier := self.get("owner", owner)) != owner:
            self.close()
            raise UnusableInput(f"{path} is the cursor of {earlier}; name another file with --cursor")
        self.set(owner=owner)

    def close(self) -> None:
        self._db.close()

    def get(self, name: str, default: Any) -> Any:
        row = self._db.execute("SELECT value FROM place WHERE name = ?", [name]).fetchone()
        return msgspec.json.decode(row[0]) if row else default

    def set(self, **values: Any) -> None:
        with self._db:
            rows = [(name, msgspec.json.encode(value)) for name, value in values.items()]
            self._db.executemany("INSERT OR REPLACE INTO place VALUES (?, ?)", rows)

    def wants(self, key: str, version: str) -> bool:
        """Whether the item is new, or has changed while it waits. A receiver keeps the first copy of a span."""
        query = "SELECT 1 FROM items WHERE key = ? AND (version = ? OR body IS NULL)"
        return self._db.execute(query, [key, version]).fetchone() is None

    def hold(self, found: Iterable[tuple[str, str, Telemetry]], now: int) -> None:
        """Store items until they can be sent. Of two versions of a key, the one that sorts last is kept."""
        with self._db:
            for key, version, item in found:
                [(signal, body)] = otlp.encode([item])
                self._db.execute(
                    """INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET
                    (version, time, changed, body) = (excluded.version, excluded.time, excluded.changed, excluded.body)
                    WHERE body IS NOT NULL AND excluded.version > version""",
                    [key, version, item.trace_id, ended(item), now, signal, body],
                )

    def release(self, size: int, *, changed_before: int, ended_before: int) -> Iterator[list[Telemetry]]:
        """Batches, oldest first, from traces that have not changed lately or are old anyway.

        A batch counts as sent when the next one is asked for.
        """
        while rows := self._db.execute(
            """SELECT key, signal, body FROM items INDEXED BY waiting WHERE body IS NOT NULL AND (time < ? OR
            trace NOT IN (SELECT trace FROM items INDEXED BY waiting WHERE body IS NOT NULL AND changed >= ?))
            ORDER BY time, key LIMIT ?""",
            [ended_before, changed_before, size],
        ).fetchall():
            yield [item for _, signal, body in rows for item in otlp.decode(signal, body)]
            with self._db:
                self._db.executemany("UPDATE items SET body = NULL WHERE key = ?", [row[:1] for row in rows])

    def forget(self, before: int) -> None:
        with self._db:
            self._db.execute("DELETE FROM items WHERE body IS NULL AND time < ?", [before])
