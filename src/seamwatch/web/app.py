"""The routes on the web port."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from seamwatch.access.tls import Certificate
from seamwatch.access.tokens import EVERY_TENANT, OPEN, Tokens
from seamwatch.config.rules import Limits
from seamwatch.config.types import HostPort
from seamwatch.metrics.health import Health
from seamwatch.metrics.results import Results
from seamwatch.model.export import Intake
from seamwatch.model.limits import REMEDIES
from seamwatch.primitives.errors import UnusableInput
from seamwatch.runtime.protocol import Runtime
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.access import add_safety_headers, for_anyone, guard, tenant_of
from seamwatch.web.api import MAX_BODY_BYTES, as_json
from seamwatch.web.changes import post_change
from seamwatch.web.pages import PageRoutes
from seamwatch.web.scores import post_scores

_ANY = ("0.0.0.0", "::")


class WebServer:
    """The web port. It answers from the start, and reports ready once a ready runtime is attached."""

    def __init__(self, health: Health, tokens: Tokens = OPEN, trace_url: str = "") -> None:
        self._health, self._tokens, self._trace_url = health, tokens, trace_url
        self._intake: Intake | None = None
        self._runtime: Runtime | None = None
        self.phase: str | None = "starting"
        """A reason for not being ready that overrides the runtime's, or None."""
        self.receiver: dict[str, tuple[str, HostPort]] = {}
        """Where this process takes spans: by protocol, the scheme and the address."""

    def attach(self, runtime: Runtime, intake: Intake | None = None) -> None:
        self._runtime, self._intake = runtime, intake
        self._health.registry.register(
            Results(runtime.own_published.stages, runtime.own_published.pipelines, [*Limits.model_fields, *REMEDIES])
        )

    def application(self) -> web.Application:
        app = web.Application(middlewares=[guard(self._tokens)], client_max_size=MAX_BODY_BYTES)
        app.on_response_prepare.append(add_safety_headers)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_get("/healthz", self._healthz)
        app.router.add_get("/readyz", self._readyz)
        app.router.add_get("/api/report", self._report)
        app.router.add_post("/api/scores", self._scores)
        app.router.add_post("/api/changes", self._changes)
        app.add_routes(PageRoutes(self._published, self._attached, self._endpoints, self._trace_url).routes())
        return app

    @asynccontextmanager
    async def listening(self, address: HostPort, certificate: Certificate | None = None) -> AsyncIterator[HostPort]:
        tls = certificate.context() if certificate else None
        runner = web.AppRunner(self.application(), access_log=None, shutdown_timeout=2)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, address.host, address.port, ssl_context=tls).start()
            except OSError as error:
                # The number is negative for a name that does not resolve.
                reason = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else error.strerror
                message = f"cannot serve the web port on {address}: {reason}. Change it with --web"
                raise UnusableInput(message) from error
            yield HostPort(address.host, runner.addresses[0][1])
        finally:
            await runner.cleanup()

    async def _metrics(self, request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        registry = self._health.registry
        if (tenant := tenant_of(request)) != EVERY_TENANT:
            published, registry = self._attached().own_published.of(tenant), CollectorRegistry()
            registry.register(Results(published.stages, published.pipelines))
        body = await asyncio.to_thread(encode, registry)
        return web.Response(body=body, headers={"Content-Type": content_type})

    @for_anyone
    async def _healthz(self, request: web.Request) -> web.Response:
        return _probe(self._runtime.why_not_healthy() if self._runtime else None)

    @for_anyone
    async def _readyz(self, request: web.Request) -> web.Response:
        return _probe(self.phase or self._attached().why_not_ready())

    async def _report(self, request: web.Request) -> web.Response:
        return as_json(await asyncio.to_thread(self._published(request).report))

    async def _scores(self, request: web.Request) -> web.Response:
        return await post_scores(request, self._intake or self._attached(), tenant_of(request))

    async def _changes(self, request: web.Request) -> web.Response:
        return await post_change(request, self._intake or self._attached(), tenant_of(request))

    def _published(self, request: web.Request) -> PublishedState:
        """The published state, limited to what the caller may see."""
        published, tenant = self._attached().published, tenant_of(request)
        return published if tenant == EVERY_TENANT else published.of(tenant)

    def _endpoints(self, request: web.Request) -> dict[str, str]:
        """A port that is open on every address is given on the one by which the reader has come."""
        own = request.url.host or "localhost"
        return {
            protocol: f"{scheme}://{HostPort(own if host in _ANY else host, port)}"
            for protocol, (scheme, (host, port)) in self.receiver.items()
        }

    def _attached(self) -> Runtime:
        if not self._runtime:
            raise web.HTTPServiceUnavailable(text="starting\n")
        return self._runtime


def _probe(trouble: str | None) -> web.Response:
    return web.Response(status=503 if trouble else 200, text=f"{trouble or 'ok'}\n")
