"""Following a project in another tool: fetch what is new, let it settle, and send it on, oldest first."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, Protocol

from seamwatch.clients.cursor import Cursor
from seamwatch.clients.sender import BATCH, Sender
from seamwatch.formats.values import LATEST, MISSHAPEN, why
from seamwatch.model.span import SECOND, Telemetry

_SETTLED = 300 * SECOND
"""An item that ended this long ago is sent without waiting for its trace to stop changing."""
_HORIZON = 24 * 3600 * SECOND
"""Rows that started this long before the last round are left alone, so that their ids can be forgotten."""

Found = list[tuple[str, str, Telemetry]]
"""Fetched items, as (key, version, item)."""
Reader = Callable[[dict[str, Any]], Iterable[Telemetry]]


class Source(Protocol):
    """A project in another tool, from which spans and scores can be fetched."""

    name: str
    """Identifies the project, so that a cursor is never used for another."""

    def fetch(self, cursor: Cursor, since: int, now: int) -> Iterator[Found]:
        """At least everything finished that started after `since` and was not fetched before, a page at a time."""


def pull_once(source: Source, cursor: Cursor, sender: Sender, *, since: int, now: int, last: bool = False) -> None:
    """Fetch and send once. `since` is only for a new cursor. Unless `last`, traces that just changed are held."""
    since = cursor.get("since", since)
    cursor.set(since=since)
    # What the last round could not send goes first, so the cursor's file does not grow while the endpoint is down.
    fetched = cursor.get("fetched", 0)
    _send(cursor, sender, changed_before=fetched, ended_before=fetched - _SETTLED)
    for found in source.fetch(cursor, since, now):
        cursor.hold(found, now)
    cursor.set(fetched=now, since=max(since, now - _HORIZON))
    _send(cursor, sender, changed_before=now, ended_before=LATEST if last else now - _SETTLED)
    cursor.forget(now - 2 * _HORIZON)


def _send(cursor: Cursor, sender: Sender, **ready: int) -> None:
    for batch in cursor.release(BATCH, **ready):
        sender.send(batch)


def read_row(read: Reader, row: dict[str, Any], warn: Callable[[str], None]) -> list[Telemetry]:
    try:
        return list(read(row))
    except MISSHAPEN as error:
        warn(f"left out {row.get('id')!r:.80}: {why(error)}")
        return []


def iso(time: int) -> str:
    return datetime.fromtimestamp(time // SECOND, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
