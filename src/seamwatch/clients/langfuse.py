"""Following a Langfuse project, through today's routes or those of self-hosted version 3.

It can filter only by start time, and a span arrives when it ends. So each round lists the ids of a stretch that was
seen before, which is cheap, and asks for the content of the new ones alone.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from seamwatch.clients.cursor import Cursor
from seamwatch.clients.follow import Found, Reader, iso, read_row
from seamwatch.clients.langfuse_api import Rows, pages
from seamwatch.clients.remote import Refused, Remote
from seamwatch.formats import langfuse
from seamwatch.model.span import SECOND

LOOKBACK = 3600 * SECOND
"""The longest that an observation may run, or take to appear."""

_T = TypeVar("_T")
_OBSERVATIONS = "/api/public/v2/observations"
_CONTENT = "core,basic,time,io,metadata,model,usage,trace_context"
_NO_SUCH_ROUTE = (404, 501)
_IDS_AT_ONCE = 100
_LONGEST_KEY_LIST = 3000
"""With the ids, this keeps a URL under the 8 KiB that proxies allow."""


class Langfuse:
    """The `Source` for one Langfuse project."""

    def __init__(self, url: str, public_key: str, secret_key: str, warn: Callable[[str], None]) -> None:
        remote = Remote(url)
        remote.session.auth = (public_key, secret_key)
        self._pages = partial(pages, remote)
        self._warn = warn
        self._expanded = ["attributes", "resourceAttributes"]
        self.name = f"{public_key} at {remote.name}"

    def fetch(self, cursor: Cursor, since: int, now: int) -> Iterator[Found]:
        start = max(since, cursor.get("fetched", 0) - LOOKBACK)
        yield from _or_else(self._observations(cursor, iso(start)), self._observations_by_trace(cursor, start))
        scores = partial(self._pages, limit=100, fromTimestamp=iso(start))
        for rows in _or_else(
            scores("/api/public/v3/scores", fields="details,subject"), scores("/api/public/v2/scores")
        ):
            yield self._read(list(filter(_is_traffic, rows)), lambda row: langfuse.read(row, self._warn))

    def _observations(self, cursor: Cursor, start: str) -> Iterator[Found]:
        for listed in self._pages(_OBSERVATIONS, 1000, fields="core,basic,time", fromStartTime=start):
            new = [row for row in listed if _is_traffic(row) and _has_ended(row) and cursor.wants(*_identity(row))]
            for first in range(0, len(new), _IDS_AT_ONCE):
                rows = self._contents(new[first : first + _IDS_AT_ONCE], start)
                yield self._read(rows, lambda row: [langfuse.observation(row, {}, cut=self._cut(row))])

    def _contents(self, listed: Rows, start: str) -> Rows:
        only = [{"type": "stringOptions", "column": "id", "operator": "any of", "value": [r.get("id") for r in listed]}]
        query = {"fields": _CONTENT, "fromStartTime": start, "filter": json.dumps(only, separators=(",", ":"))}
        while True:
            found = self._pages(_OBSERVATIONS, _IDS_AT_ONCE, **query, expandMetadata=",".join(self._expanded))
            rows = [row for page in found for row in page]
            if not self._expand_further(rows):
                wanted = {_identity(row)[0] for row in listed}  # an id is unique only within its trace
                return [row for row in rows if _identity(row)[0] in wanted]

    def _cut(self, row: dict[str, Any]) -> set[str]:
        return langfuse.maybe_cut(row).difference(self._expanded)

    def _expand_further(self, rows: Rows) -> bool:
        """Add truncated metadata keys to those that are asked for in full, while they fit. True if any was added."""
        known = len(self._expanded)
        for key in sorted({key for row in rows for key in self._cut(row)}):
            if "," not in key and len(",".join([*self._expanded, key])) <= _LONGEST_KEY_LIST:
                self._expanded.append(key)
        return len(self._expanded) > known

    def _observations_by_trace(self, cursor: Cursor, start: int) -> Iterator[Found]:
        """Version 3 lists observations only with their content, but a trace has their ids, and alone their session."""
        earliest = iso(max(0, start - LOOKBACK))  # a trace may be dated by the first of its spans to arrive
        for traces in self._pages("/api/public/traces", 100, fields="core,observations", fromTimestamp=iso(start)):
            for trace in filter(_is_traffic, traces):
                ids = trace.get("observations")
                if not isinstance(ids, list) or any(cursor.wants(f"{trace.get('id')}/{one}", "") for one in ids):
                    yield from self._observations_of(trace, earliest)

    def _observations_of(self, trace: dict[str, Any], earliest: str) -> Iterator[Found]:
        for rows in self._pages("/api/public/observations", 100, traceId=str(trace.get("id")), fromStartTime=earliest):
            wanted = [row for row in rows if _is_traffic(row) and _has_ended(row)]
            yield self._read(wanted, lambda row: [langfuse.observation(row, trace)])

    def _read(self, rows: Rows, read: Reader) -> Found:
        return [(*_identity(row), item) for row in rows for item in read_row(read, row, self._warn)]


def _or_else(current: Iterator[_T], of_version_3: Iterator[_T]) -> Iterator[_T]:
    """Today's route is tried in each round, so an upgrade needs no restart."""
    try:
        yield from current
    except Refused as refusal:
        if refusal.status not in _NO_SUCH_ROUTE:
            raise
        yield from of_version_3


def _is_traffic(row: dict[str, Any]) -> bool:
    """Langfuse reserves a prefix for its judges and prompt experiments, and its SDKs have a name for theirs."""
    environment = str(row.get("environment"))
    return not environment.startswith("langfuse-") and environment != "sdk-experiment"


def _has_ended(row: dict[str, Any]) -> bool:
    return bool(row.get("endTime")) or row.get("type") == "EVENT"


def _identity(row: dict[str, Any]) -> tuple[str, str]:
    return f"{row.get('traceId')}/{row.get('id')}", str(row.get("updatedAt"))
