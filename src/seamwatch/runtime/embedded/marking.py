"""Saying in the log that the stages are overloaded, just ahead of them, so that it acts on the backlog itself."""

from seamwatch.primitives.codec import compress, pack
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.embedded.store import Logged, Store
from seamwatch.stages.core.records import Overload, Record, Tick

_TICK_BYTES = len(pack(Record(0.5, Tick())))


def marked_as_overloaded(rows: list[Logged], store: Store) -> list[Logged]:
    """The rows with an `Overload` for each tick. That is stored first, so a replay meets the same."""
    marked = {
        row.position: row._replace(frame=compress(pack(Record(record.time, Overload()))))
        for row in rows
        if row.size == _TICK_BYTES and type((record := row.record()).message) is Tick
    }
    try:
        store.rewrite(marked.values())
    except Unavailable:
        return rows
    return [marked.get(row.position, row) for row in rows]
