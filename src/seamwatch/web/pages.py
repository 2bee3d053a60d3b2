"""The routes of the HTML pages, and their counterparts in the JSON API."""

import asyncio
from collections.abc import Callable

from aiohttp import web
from msgspec import structs

from seamwatch.model.export import Intake
from seamwatch.model.review import PipelineReviews, Reviewed
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.access import for_readers
from seamwatch.web.api import as_json, json_body
from seamwatch.web.incident_view import IncidentView, incident_view, samples_of
from seamwatch.web.render import POLICY, Pages
from seamwatch.web.reviewing import submit

_HEADERS = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'", "Referrer-Policy": "same-origin"}


class PageRoutes:
    """The handlers for the overview, incidents and reviews."""

    def __init__(
        self, published: Callable[[web.Request], PublishedState], intake: Callable[[], Intake], trace_url: str
    ) -> None:
        """`published` returns the state that a request may see."""
        self._published, self._intake, self._pages = published, intake, Pages(trace_url)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._overview),
            web.get("/incidents/{id}", self._incident),
            web.get("/review", self._review),
            web.post("/review", self._post_form),
            web.get("/api/incidents/{id}", self._incident_as_json),
            web.get("/api/reviews", self._reviews_as_json),
            web.post("/api/reviews", self._post_json),
        ]

    async def _overview(self, request: web.Request) -> web.Response:
        return _html(
            await asyncio.to_thread(self._pages.overview, self._published(request), request.query.get("given", ""))
        )

    async def _incident(self, request: web.Request) -> web.Response:
        if not (found := await asyncio.to_thread(self._dossier, request)):
            return _html(self._pages.missing(request.match_info["id"]), status=404)
        return _html(await asyncio.to_thread(self._pages.incident, found, request.query.get("given", "")))

    async def _review(self, request: web.Request) -> web.Response:
        return _html(
            await asyncio.to_thread(self._pages.review, self._published(request), request.query.get("given", ""))
        )

    @for_readers
    async def _post_form(self, request: web.Request) -> web.Response:
        review = await submit(dict(await request.post()), lambda: self._published(request), self._intake())
        pipelines = await asyncio.to_thread(self._published(request).pipelines)
        is_incident = any(incident.id == review.subject for p in pipelines for incident in p.incidents)
        is_standing = any(finding.id == review.subject for p in pipelines for finding in p.standing)
        page = f"incidents/{review.subject}" if is_incident else "./" if is_standing else "review"
        return web.Response(status=303, headers={"Location": f"{page}?given={review.id}"})

    async def _incident_as_json(self, request: web.Request) -> web.Response:
        if not (found := await asyncio.to_thread(self._dossier, request)):
            raise web.HTTPNotFound(text=f"no incident has the id {request.match_info['id']!r}\n")
        return as_json(found)

    async def _reviews_as_json(self, request: web.Request) -> web.Response:
        pipelines = await asyncio.to_thread(self._published(request).pipelines)
        return as_json([PipelineReviews(pipeline=p.key, **structs.asdict(p.reviews)) for p in pipelines])

    @for_readers
    async def _post_json(self, request: web.Request) -> web.Response:
        review = await submit(await json_body(request), lambda: self._published(request), self._intake())
        return as_json(review, status=200 if isinstance(review, Reviewed) else 202)

    def _dossier(self, request: web.Request) -> IncidentView | None:
        published = self._published(request)
        for pipeline in published.pipelines():
            for incident in pipeline.incidents:
                if incident.id == request.match_info["id"]:
                    return incident_view(incident, pipeline, samples_of(pipeline, published.samples()))
        return None


def _html(text: str, status: int = 200) -> web.Response:
    return web.Response(text=text, status=status, content_type="text/html", headers=_HEADERS)
