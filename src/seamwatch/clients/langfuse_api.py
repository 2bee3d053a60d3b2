"""Paging through Langfuse's public API, by cursor or by page number."""

from collections.abc import Iterator
from typing import Any

from seamwatch.clients.remote import Refused, Remote
from seamwatch.formats.steps import record
from seamwatch.primitives.errors import Unavailable, UnusableInput

Rows = list[dict[str, Any]]

_TIMED_OUT = 422
"""Its database ran out of time or memory."""


def pages(remote: Remote, path: str, limit: int, **query: Any) -> Iterator[Rows]:
    """The rows of each page, which may be empty while more are to come. `limit` is a power of ten."""
    while True:
        try:
            page = remote.page("GET", path, "data", params=query | {"limit": limit})
        except Refused as refusal:
            if refusal.status != _TIMED_OUT:
                raise
            if limit == 1:
                raise Unavailable(str(refusal)) from refusal
            limit //= 10
            if "page" in query:
                query["page"] = (query["page"] - 1) * 10 + 1
            continue
        yield page["data"]
        meta = record(page.get("meta"))
        if cursor := meta.get("cursor"):
            if cursor == query.get("cursor"):
                raise UnusableInput(f"{remote.name}{path} gives the same page again and again")
            query["cursor"] = cursor
        elif page["data"] and isinstance(last := meta.get("totalPages"), int) and query.get("page", 1) < last:
            query["page"] = query.get("page", 1) + 1
        else:
            return
