"""Saying in the log that the stages are overloaded, just ahead of them, so that it acts on the backlog itself."""

from seamwatch.primitives.codec import compress, pack
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.embedded.store import Logged, Store
from seamwatch.stages.core.records import Overload, Record, Tick

_TICK_BYTES = len(pack(Record(0.5, Tick())))


def marked_as_overloaded(row: Logged, store: Store) -> Logged:
    """A tick becomes an `Overload`. That is stored before it is processed, so a replay meets the same."""
    if row.size != _TICK_BYTES or type((record := row.record()).message) is not Tick:
        return row
    marked = row._replace(frame=compress(pack(Record(record.time, Overload()))))
    try:
        store.rewrite(marked)
    except Unavailable:
        return row
    return marked
