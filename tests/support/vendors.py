"""A local stand-in for the routes of Langfuse and Braintrust that `pull` uses, after their API definitions."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

PROJECT_ID = "6f1e2d3c-4b5a-4c6d-8e7f-901a2b3c4d5e"
_PAGE = 3
_GROUPS = {
    "core": ("id", "traceId", "startTime", "endTime", "parentObservationId", "type"),
    "basic": ("name", "level", "environment", "sessionId"),
    "time": ("updatedAt",),
    "io": ("input", "output"),
    "metadata": ("metadata",),
}
_KEYS = ("Basic cGs6c2s=", "Bearer bt")
"""pk:sk and bt"""


class Vendors:
    def __init__(self):
        self.url = ""
        self.observations, self.scores, self.writes = [], [], []
        self.statuses = []
        """What the next requests are answered with, where None is the true answer."""
        self.requests = []

    def write(self, row):
        """A write to Braintrust."""
        self.writes.append(row | {"_xact_id": str(1000 + len(self.writes))})

    @web.middleware
    async def guard(self, request, handler):
        self.requests.append(request)
        if request.headers.get("Authorization") not in _KEYS:
            return web.json_response({"message": "Invalid credentials"}, status=401)
        if self.statuses and (status := self.statuses.pop(0)):
            return web.json_response(
                {"message": "Slow down"}, status=status, headers={"Retry-After": "1"} if status == 429 else {}
            )
        return web.json_response(await handler(request))

    async def list_observations(self, request):
        query = request.query
        rows = [row for row in self.observations if row["startTime"][:19] >= query["fromStartTime"][:19]]
        for condition in json.loads(query.get("filter", "[]")):
            assert (condition["type"], condition["operator"]) == ("stringOptions", "any of")
            rows = [row for row in rows if row[condition["column"]] in condition["value"]]
        keys = [key for group in ["core", *query.get("fields", "basic").split(",")] for key in _GROUPS.get(group, ())]
        whole = query.get("expandMetadata", "").split(",")
        shown = []
        for row in sorted(rows, key=lambda row: row["startTime"], reverse=True):
            row = row | {"metadata": {k: v if k in whole else v[:200] for k, v in row["metadata"].items()}}
            shown.append({key: row.get(key) for key in keys})
        return _langfuse_page(shown, query)

    async def list_scores(self, request):
        assert int(request.query["limit"]) <= 100
        hidden = set() if "subject" in request.query["fields"] else {"subject"}
        rows = [row for row in self.scores if row["timestamp"] >= request.query["fromTimestamp"][:19]]
        return _langfuse_page([{key: row[key] for key in row.keys() - hidden} for row in rows], request.query)

    async def list_projects(self, request):
        return {"objects": [{"id": PROJECT_ID, "name": "depot"}] * (request.query["project_name"] == "depot")}

    async def fetch_logs(self, request):
        """Over the whole history, so that later pages hold outdated copies."""
        first = int((await request.json()).get("cursor") or 0)
        events = self.writes[::-1][first : first + _PAGE]
        return {"events": events} | ({"cursor": str(first + _PAGE)} if events else {})


def _langfuse_page(rows, query):
    if "cursor" not in query:
        return {"data": [], "meta": {"cursor": "0"}}  # which the API is free to do
    first = int(query["cursor"])
    more = {"cursor": str(first + _PAGE)} if first + _PAGE < len(rows) else {}
    return {"data": rows[first : first + _PAGE], "meta": more}


@asynccontextmanager
async def running_vendors():
    vendors = Vendors()
    app = web.Application(middlewares=[vendors.guard])
    app.router.add_get("/api/public/v2/observations", vendors.list_observations)
    app.router.add_get("/api/public/v3/scores", vendors.list_scores)
    app.router.add_get("/v1/project", vendors.list_projects)
    app.router.add_post(f"/v1/project_logs/{PROJECT_ID}/fetch", vendors.fetch_logs)
    async with TestServer(app) as server:
        vendors.url = str(server.make_url(""))
        yield vendors
