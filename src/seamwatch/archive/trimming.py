"""Keeping the archive within its retention and its budget of disk."""

import sqlite3
from collections import Counter

from seamwatch.archive.database import MEASURE, STEPS
from seamwatch.config.rules import Retention

_FULL, _ROOMY = 0.95, 0.9
"""Shares of the budget. What is left over is for the write-ahead log, and for what comes before the next look."""
_AT_ONCE = 0.025


def expire(db: sqlite3.Connection, retention: Retention, now: float) -> None:
    horizon = (now - retention.samples,)
    db.execute("DELETE FROM sessions WHERE first_received < ?1 AND received < ?1", horizon)
    # One that keeps coming back loses its old turns.
    for table in ("records", "texts"):
        aged = "SELECT id FROM sessions WHERE first_received < ?1"
        db.execute(f"DELETE FROM {table} WHERE session IN ({aged}) AND received < ?1", horizon)
    oldest = "SELECT coalesce(min(received), sessions.received) FROM records WHERE session = sessions.id"
    db.execute(f"UPDATE sessions SET first_received = ({oldest}), {MEASURE} WHERE first_received < ?", horizon)
    for step, length in STEPS.values():
        db.execute(
            """DELETE FROM rates WHERE ("check", step, start) IN (
                   SELECT checks.id, ?1, start FROM places JOIN checks ON place = places.id
                   JOIN rates ON "check" = checks.id AND step = ?1 AND start < (
                       SELECT min(max(began) / 1000000000, ?3) - ?2 FROM sessions WHERE pipeline = places.pipeline))""",
            (step, min(length, retention.history), now),
        )
    db.execute("DELETE FROM pipelines WHERE received < ?", (now - max(retention.history, retention.samples),))


def forget_unused_checks(db: sqlite3.Connection) -> None:
    db.execute(
        """DELETE FROM checks WHERE NOT EXISTS (SELECT * FROM rates WHERE "check" = checks.id)
           AND id NOT IN (SELECT "check" FROM flags)"""
    )


def make_room(db: sqlite3.Connection, budget: int) -> None:
    """The tenant that has the most gives up texts, and whole sessions once texts are down to a quarter."""
    if used(db) > _FULL * budget:
        at_once = _AT_ONCE * used(db)
        while (surplus := used(db) - _ROOMY * budget) > 0 and _remove(db, min(surplus, at_once)):
            pass
    (free,), (size,) = (db.execute(f"PRAGMA {name}").fetchone() for name in ("freelist_count", "page_size"))
    if used(db) + free * size > _FULL * budget or free * size > used(db):
        db.executescript("PRAGMA incremental_vacuum")  # it commits; `execute` would free only one page


def used(db: sqlite3.Connection) -> int:
    pages, free, size = (db.execute(f"PRAGMA {n}").fetchone()[0] for n in ("page_count", "freelist_count", "page_size"))
    return int((pages - free) * size)


def _remove(db: sqlite3.Connection, wanted: float) -> bool:
    largest = db.execute(
        """SELECT tenant, 3 * sum(text_bytes) > sum(record_bytes)
           FROM sessions JOIN pipelines ON pipeline = pipelines.id
           GROUP BY tenant ORDER BY sum(text_bytes + record_bytes) DESC LIMIT 1"""
    ).fetchone()
    if not largest:
        return False
    tenant, only_text = largest
    rows = db.execute(
        """SELECT id, pipeline, iif(?2, text_bytes, text_bytes + record_bytes) AS size FROM sessions
           WHERE pipeline IN (SELECT id FROM pipelines WHERE tenant = ?1) AND size ORDER BY rank, received""",
        (tenant, only_text),
    )
    gone, by_pipeline = [], Counter[int]()
    while wanted > 0 and (row := rows.fetchone()):
        gone.append(row[:1])
        by_pipeline[row[1]] += 1
        wanted -= row[2]
    rows.close()
    if only_text:
        db.executemany("DELETE FROM texts WHERE session = ?", gone)
        db.executemany("UPDATE sessions SET text_bytes = 0, made_room = 1 WHERE id = ?", gone)
    else:
        db.executemany("DELETE FROM sessions WHERE id = ?", gone)
        db.executemany("UPDATE pipelines SET removed = removed + ?2 WHERE id = ?1", by_pipeline.items())
    return bool(gone)
