"""The routes of the HTML pages, and their counterparts in the JSON API."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import structs

from seamwatch.model.export import Intake
from seamwatch.model.review import PipelineReviews, Reviewed
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web import views
from seamwatch.web.access import for_readers
from seamwatch.web.api import as_json, json_body, query_of
from seamwatch.web.links import Links
from seamwatch.web.queries import NotFound
from seamwatch.web.render import POLICY, Pages, receipt
from seamwatch.web.reviewing import AnsweredAlready, submit
from seamwatch.web.session_lists import Listing

_HEADERS = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'", "Referrer-Policy": "same-origin"}
_VIEWS: dict[str, tuple[str, views.Find]] = {
    "incident": ("/incidents/{id}", views.incident),
    "change": ("/changes/{id}", views.change),
    "edge": ("/edge", views.edge),
    "session": ("/session", views.session),
    "sessions": ("/sessions", views.sessions),
}
"""By template. Each is a page, and the same path under `/api` gives what it shows."""


class PageRoutes:
    def __init__(
        self,
        published: Callable[[web.Request], PublishedState],
        intake: Callable[[], Intake],
        endpoints: Callable[[web.Request], Mapping[str, str]],
        trace_url: str,
    ) -> None:
        """`published` returns the state that a request may see."""
        self._published, self._intake, self._endpoints, self._pages = published, intake, endpoints, Pages(trace_url)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._overview),
            web.get("/review", self._review),
            web.post("/review", self._post_form),
            web.get("/api/reviews", self._reviews_as_json),
            web.post("/api/reviews", self._post_json),
            *(web.get(path, self._as_page(name, find)) for name, (path, find) in _VIEWS.items()),
            *(web.get(f"/api{path}", self._as_json(find)) for path, find in _VIEWS.values()),
            web.get("/api/samples", self._as_json(views.samples)),
        ]

    async def _overview(self, request: web.Request) -> web.Response:
        given, endpoints = request.query.get("given", ""), self._endpoints(request)
        return await self._html(request, partial(self._pages.overview, self._published(request), given, endpoints))

    async def _review(self, request: web.Request) -> web.Response:
        given = request.query.get("given", "")
        return await self._html(request, partial(self._pages.review, self._published(request), given))

    def _as_page(self, name: str, find: views.Find) -> Handler:
        def render(request: web.Request) -> str:
            published, query = self._published(request), query_of(request)
            view = find(published, query)
            if isinstance(view, Listing) and query.q and view.total == 1 and view.sessions:
                only = view.sessions[0]
                raise web.HTTPSeeOther(Links("./", "").session(only.pipeline, only.id) or "./")
            given = receipt(query.given, getattr(view, "reviews", []))
            return self._pages.page(name, published.tenant, _root(request), view=view, query=query, **given)

        async def handle(request: web.Request) -> web.Response:
            return await self._html(request, partial(render, request))

        return handle

    def _as_json(self, find: views.Find) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            try:
                return as_json(await asyncio.to_thread(find, self._published(request), query_of(request)))
            except NotFound as missing:
                raise web.HTTPNotFound(text=f"{missing}\n") from missing
            except Unavailable as trouble:
                raise web.HTTPServiceUnavailable(text=f"{trouble}\n") from trouble

        return handle

    async def _html(self, request: web.Request, render: Callable[[], str]) -> web.Response:
        try:
            return _response(await asyncio.to_thread(render))
        except NotFound as missing:
            return self._notice(request, 404, missing.heading, missing.why)
        except web.HTTPBadRequest as refusal:
            return self._notice(request, 400, "That address is not right", refusal.text or "")
        except Unavailable as trouble:
            return self._notice(request, 503, "This page cannot be shown now", str(trouble))

    def _notice(self, request: web.Request, status: int, heading: str, why: str, **more: Any) -> web.Response:
        tenant, values = self._published(request).tenant, {"heading": heading, "why": why, "earlier": None} | more
        return _response(self._pages.page("notice", tenant, _root(request), **values), status)

    @for_readers
    async def _post_form(self, request: web.Request) -> web.Response:
        try:
            review = await submit(dict(await request.post()), lambda: self._published(request), self._intake())
        except AnsweredAlready as late:
            return self._notice(
                request, 409, "Somebody else answered first", "Your answer was not taken.", earlier=late.by
            )
        except web.HTTPError as refusal:
            return self._notice(request, refusal.status, "Your answer was not taken", refusal.text or "")
        pipelines = await asyncio.to_thread(self._published(request).pipelines)
        is_incident = any(incident.id == review.subject for p in pipelines for incident in p.incidents)
        is_standing = any(finding.id == review.subject for p in pipelines for finding in p.standing)
        page = f"incidents/{review.subject}" if is_incident else "./" if is_standing else "review"
        return web.Response(status=303, headers={"Location": f"{page}?given={review.id}"})

    async def _reviews_as_json(self, request: web.Request) -> web.Response:
        pipelines = await asyncio.to_thread(self._published(request).pipelines)
        return as_json([PipelineReviews(pipeline=p.key, **structs.asdict(p.reviews)) for p in pipelines])

    @for_readers
    async def _post_json(self, request: web.Request) -> web.Response:
        try:
            review = await submit(await json_body(request), lambda: self._published(request), self._intake())
        except AnsweredAlready as late:
            raise web.HTTPConflict(text=f"{late.by.subject!r} has been reviewed already\n") from late
        return as_json(review, status=200 if isinstance(review, Reviewed) else 202)


def _root(request: web.Request) -> str:
    return "../" if request.match_info else "./"


def _response(text: str, status: int = 200) -> web.Response:
    return web.Response(text=text, status=status, content_type="text/html", headers=_HEADERS)
