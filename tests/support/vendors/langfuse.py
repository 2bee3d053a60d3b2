"""Stand-ins for the routes of Langfuse that `pull` uses, after its API definition and its route handlers."""

import json
from collections import defaultdict

from aiohttp import web

from seamwatch.model.span import Span
from tests.support.vendors import langfuse_ingestion
from tests.support.vendors.api import Api, loaded, text

_GROUPS = {
    "core": ("id", "traceId", "startTime", "endTime", "parentObservationId", "type"),
    "basic": ("name", "level", "statusMessage", "version", "environment", "sessionId", "isRootObservation"),
    "time": ("updatedAt",),
    "io": ("input", "output"),
    "metadata": ("metadata",),
    "model": ("model", "modelParameters"),
    "usage": ("usageDetails",),
    "trace_context": ("release",),
}
_CUT_AT = 200


class _Langfuse(Api):
    authorization = "Basic cGs6c2s="  # pk:sk
    early = False

    def __init__(self):
        super().__init__()
        self.observations, self.scores = [], []
        self.times_out_over = 1000
        """The database gives up on a query for more rows than this."""

    def ingest(self, telemetry):
        spans = (item for item in telemetry if isinstance(item, Span))
        self.observations += [langfuse_ingestion.observation(span, self.early) for span in spans]

    def _limit(self, query, most):
        if (limit := int(query.get("limit", 50))) > most:
            raise web.HTTPBadRequest(text=json.dumps({"message": "Invalid request data"}))
        if limit > self.times_out_over:
            raise web.HTTPUnprocessableEntity(text=json.dumps({"message": "Narrow it", "error": "Request timed out"}))
        return limit


class LangfuseApi(_Langfuse):
    """Langfuse Cloud, and version 4."""

    def routes(self):
        return [
            web.get("/api/public/v2/observations", self.list_observations),
            web.get("/api/public/v3/scores", self.list_scores),
        ]

    async def list_observations(self, request):
        query, rows = request.query, self.observations
        for condition in json.loads(query.get("filter", "[]")):
            assert (condition["type"], condition["operator"]) == ("stringOptions", "any of")
            wanted = set(condition["value"])
            rows = [row for row in rows if row[condition["column"]] in wanted]
        page = self._page(_newest_first(rows, "startTime", query.get("fromStartTime")), query, most=1000)
        groups, whole = query.get("fields", "basic").split(","), query.get("expandMetadata", "").split(",")
        return page | {"data": [as_v2(row, ["core", *groups], whole) for row in page["data"]]}

    async def list_scores(self, request):
        hidden = set() if "subject" in request.query["fields"] else {"subject"}
        rows = _newest_first(self.scores, "timestamp", request.query["fromTimestamp"])
        return self._page([{key: row[key] for key in row.keys() - hidden} for row in rows], request.query, most=100)

    def _page(self, rows, query, most):
        size = min(self._limit(query, most), self.page_size)
        if "cursor" not in query:
            return {"data": [], "meta": {"cursor": "0"}}  # which the API is free to do
        first = int(query["cursor"])
        more = {"cursor": str(first + size)} if first + size < len(rows) else {}
        return {"data": rows[first : first + size], "meta": more}


class Langfuse3Api(_Langfuse):
    """Self-hosted version 3: numbered pages, whole metadata, and the session and release on the trace alone."""

    early = True

    def routes(self):
        return [
            web.get("/api/public/v2/observations", self.refuse),
            web.get("/api/public/traces", self.list_traces),
            web.get("/api/public/observations", self.list_observations),
            web.get("/api/public/v2/scores", self.list_scores),
        ]

    async def refuse(self, request):
        said = {"message": "Only available in a Langfuse v4 write mode", "error": "LangfuseNotFoundError"}
        return web.json_response(said, status=404)

    async def list_traces(self, request):
        grouped = defaultdict(list)
        for row in self.observations:
            grouped[row["traceId"]].append(row)
        listed = "observations" in request.query.get("fields", "observations")
        traces = [
            {"id": trace_id, "timestamp": min(row["startTime"] for row in rows)}
            | {"observations": [row["id"] for row in rows] if listed else []}
            | {key: next(filter(None, (row.get(key) for row in rows)), None) for key in _OF_THE_TRACE}
            for trace_id, rows in grouped.items()
        ]
        return self._page(_newest_first(traces, "timestamp", request.query.get("fromTimestamp")), request.query)

    async def list_observations(self, request):
        trace_id = request.query.get("traceId")
        rows = [row for row in self.observations if trace_id in (None, row["traceId"])]
        page = self._page(_newest_first(rows, "startTime", request.query.get("fromStartTime")), request.query)
        return page | {"data": list(map(as_v1, page["data"]))}

    async def list_scores(self, request):
        rows = [
            {key: row[key] for key in row.keys() - {"subject"}}
            | {"traceId": row["subject"].get("traceId"), f"{row['subject']['kind']}Id": row["subject"]["id"]}
            for row in _newest_first(self.scores, "timestamp", request.query["fromTimestamp"])
        ]
        return self._page(rows, request.query)

    def _page(self, rows, query):
        size, page = self._limit(query, most=100), int(query.get("page", 1))
        meta = {"page": page, "limit": size, "totalItems": len(rows), "totalPages": -(-len(rows) // size)}
        return {"data": rows[(page - 1) * size : page * size], "meta": meta}


_OF_THE_TRACE = ("sessionId", "release", "environment")


def as_v2(row, groups=tuple(_GROUPS), whole=None):
    """A stored observation as `/v2/observations` gives it. Metadata is cut, unless its key is among `whole`."""
    shown = {key: row.get(key) for group in groups for key in _GROUPS[group]}
    if "metadata" in shown:
        stored = _paths(row["metadata"])
        shown["metadata"] = {key: loaded(v if whole is None or key in whole else v[:_CUT_AT]) for key, v in stored}
    return shown


def as_v1(row):
    shown = {key: value for key, value in row.items() if key not in ("sessionId", "release")}
    return shown | {"input": loaded(row["input"]), "output": loaded(row["output"]), "usage": {"unit": "TOKENS"}}


def _paths(metadata, prefix=""):
    for key, value in metadata.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{key}.")
        else:
            yield prefix + key, text(value) or ""


def _newest_first(rows, key, since):
    since = (since or "")[:19]
    return sorted((row for row in rows if row[key] >= since), key=lambda row: row[key], reverse=True)
