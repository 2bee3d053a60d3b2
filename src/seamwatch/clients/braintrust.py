"""Braintrust's API: a project's logs, which come as whole traces, the most recently written first."""

import re
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

from seamwatch.clients import signed_link
from seamwatch.clients.cursor import Cursor
from seamwatch.clients.follow import Found, read_row
from seamwatch.clients.remote import Refused, Remote, as_page, origin
from seamwatch.formats import braintrust
from seamwatch.formats.files import ended
from seamwatch.formats.steps import record
from seamwatch.model.span import Span
from seamwatch.primitives.errors import Unavailable, UnusableInput

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TRACES_AT_ONCE = 100


class Braintrust:
    """The `Source` for one Braintrust project."""

    def __init__(self, url: str, key: str, project: str, warn: Callable[[str], None]) -> None:
        self._remote = Remote(url)
        self._remote.session.headers["Authorization"] = f"Bearer {key}"
        self._project = project
        self._id = project if _ID.fullmatch(project) else ""
        self._warn = warn
        self.name = f"{project} at {self._remote.name}"

    def fetch(self, cursor: Cursor, since: int, now: int) -> Iterator[Found]:
        # Each write has a rising transaction id. Going back two rounds finds one that became visible out of turn.
        done, seen = cursor.get("transactions", (0, 0))
        newest = seen
        for rows in self._pages():
            latest = max(map(_transaction, rows))
            newest = max(newest, latest)
            if latest <= done:
                break
            found = [item for row in braintrust.with_reviews_marked(rows) for item in self._read(row)]
            recent = [(key, version, item) for key, version, item in found if ended(item) >= since]
            yield recent
            if not done and found and not recent:
                break
        cursor.set(transactions=(seen, newest))

    def _pages(self) -> Iterator[list[dict[str, Any]]]:
        path = f"/v1/project_logs/{self._project_id()}/fetch"
        query: dict[str, Any] = {"limit": _TRACES_AT_ONCE}
        while True:
            try:
                page = self._page(path, query)
            except signed_link.TooLarge:
                if query["limit"] == 1:
                    # The way to the next page is inside this one. Stopping for good would lose all that is to come.
                    size = f"{signed_link.LARGEST // 2**20} MiB"
                    self._warn(f"left out a trace of over {size}, and any before it that were not yet fetched")
                    return
                query["limit"] //= 10
                continue
            if not page["events"]:
                return
            yield page["events"]
            if page.get("cursor") in (None, query.get("cursor")):
                return
            query["cursor"] = page["cursor"]

    def _page(self, path: str, query: dict[str, Any]) -> dict[str, Any]:
        try:
            return self._remote.page("POST", path, "events", json=query)
        except Refused as refusal:
            if refusal.status != HTTPStatus.SEE_OTHER:
                raise
            link = refusal.location  # a page over about 4 MB is put in a bucket
        if (page := as_page(signed_link.download(link), "events")) is None:  # unquoted, as it may repeat the link
            raise Unavailable(f"the large page from {origin(link)} holds no JSON list of `events`")
        return page

    def _project_id(self) -> str:
        if not self._id:
            page = self._remote.page("GET", "/v1/project", "objects", params={"project_name": self._project})
            if len(found := page["objects"]) != 1:
                advice = "check the name, or give the id"
                raise UnusableInput(f"{len(found)} projects are named {self._project!r}; {advice}")
            self._id = str(found[0].get("id"))
        return self._id

    def _read(self, row: dict[str, Any]) -> Found:
        """A row's items, or none if it is unfinished. A span is written at its start, at its end and for each score."""
        metrics, found = record(row.get("metrics")), []
        if metrics.get("start") and not metrics.get("end"):
            return []
        for item in read_row(lambda row: braintrust.read(row, self._warn), row, self._warn):
            if item.resource.get("service.name") == "braintrust":
                item.resource["service.name"] = self._project
            part = "" if isinstance(item, Span) else item.attributes["gen_ai.evaluation.name"]
            found.append((f"{row.get('id')}/{part}", f"{_transaction(row):020}", item))
        return found


def _transaction(row: dict[str, Any]) -> int:
    return int(given) if (given := str(row.get("_xact_id"))).isdecimal() else 0
