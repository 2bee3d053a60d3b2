"""Langfuse's API: v2 observations and v3 scores.

It can filter only by start time, and a span arrives when it ends. So each round lists the ids of a stretch that was
seen before, which is cheap, and asks for the content of the new ones alone.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from seamwatch.clients.cursor import Cursor
from seamwatch.clients.follow import Found, iso, read_row
from seamwatch.clients.remote import Remote
from seamwatch.formats import langfuse
from seamwatch.formats.steps import record
from seamwatch.model.span import SECOND
from seamwatch.primitives.errors import UnusableInput

LOOKBACK = 3600 * SECOND
"""The longest that an observation may run, or take to appear."""

_OBSERVATIONS, _SCORES = "/api/public/v2/observations", "/api/public/v3/scores"
_CONTENT = "core,basic,time,io,metadata,model,usage,trace_context"
_IDS_AT_ONCE = 100
_LONGEST_KEY_LIST = 3000
"""With the ids, this keeps a URL under the 8 KiB that proxies allow."""


class Langfuse:
    """The `Source` for one Langfuse project."""

    def __init__(self, url: str, public_key: str, secret_key: str, warn: Callable[[str], None]) -> None:
        self._remote = Remote(url)
        self._remote.session.auth = (public_key, secret_key)
        self._warn = warn
        self._expanded = ["attributes", "resourceAttributes"]
        self.name = f"{public_key} at {self._remote.name}"

    def fetch(self, cursor: Cursor, since: int, now: int) -> Iterator[Found]:
        start = iso(max(since, cursor.get("fetched", 0) - LOOKBACK))
        for listed in self._pages(_OBSERVATIONS, fields="core,time", fromStartTime=start, limit=1000):
            finished = [row for row in listed if row.get("endTime") or row.get("type") == "EVENT"]
            new = [row for row in finished if cursor.wants(*_identity(row))]
            for first in range(0, len(new), _IDS_AT_ONCE):
                yield self._read(self._contents(new[first : first + _IDS_AT_ONCE], start))
        for scores in self._pages(_SCORES, fields="details,subject", fromTimestamp=start, limit=100):
            yield self._read(scores)

    def _contents(self, listed: list[dict[str, Any]], start: str) -> list[dict[str, Any]]:
        only = [{"type": "stringOptions", "column": "id", "operator": "any of", "value": [r.get("id") for r in listed]}]
        query = {"fields": _CONTENT, "fromStartTime": start, "filter": json.dumps(only, separators=(",", ":"))}
        while True:
            pages = self._pages(_OBSERVATIONS, **query, expandMetadata=",".join(self._expanded), limit=_IDS_AT_ONCE)
            rows = [row for page in pages for row in page]
            if not self._expand_further(rows):
                wanted = {_identity(row)[0] for row in listed}  # an id is unique only within its trace
                return [row for row in rows if _identity(row)[0] in wanted]

    def _expand_further(self, rows: list[dict[str, Any]]) -> bool:
        """Add truncated metadata keys to those that are asked for in full, while they fit. True if any was added."""
        cut = {key for row in rows for key, value in record(row.get("metadata")).items() if langfuse.is_cut(value)}
        known = len(self._expanded)
        for key in sorted(cut.difference(self._expanded)):
            if len(",".join([*self._expanded, key])) <= _LONGEST_KEY_LIST:
                self._expanded.append(key)
        return len(self._expanded) > known

    def _pages(self, path: str, **query: Any) -> Iterator[list[dict[str, Any]]]:
        """The rows of each page. A page may be empty while more are to come."""
        while True:
            page = self._remote.page("GET", path, "data", params=query)
            yield page["data"]
            if not (cursor := record(page.get("meta")).get("cursor")):
                return
            if cursor == query.get("cursor"):
                raise UnusableInput(f"{self._remote.name}{path} gives the same page again and again")
            query["cursor"] = cursor

    def _read(self, rows: list[dict[str, Any]]) -> Found:
        return [(*_identity(row), item) for row in rows for item in read_row(langfuse, row, self._warn)]


def _identity(row: dict[str, Any]) -> tuple[str, str]:
    return f"{row.get('traceId')}/{row.get('id')}", str(row.get("updatedAt"))
