"""The routes on the web port."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import islice

import msgspec
from aiohttp import web
from prometheus_client.exposition import choose_encoder

from seamwatch.config.types import HostPort
from seamwatch.metrics.health import Health
from seamwatch.metrics.results import Results
from seamwatch.model.errors import UnusableInput
from seamwatch.runtime.protocol import Runtime

_MAX_SAMPLES = 500


class Site:
    """It answers from the start, and is ready once it has been given a runtime that is."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._runtime: Runtime | None = None
        self.phase: str | None = "starting"
        """Why it is not ready, whatever the runtime says."""

    def attach(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._health.registry.register(Results(runtime.own_board.stages, runtime.own_board.pipelines))

    @asynccontextmanager
    async def listening(self, address: HostPort) -> AsyncIterator[HostPort]:
        app = web.Application()
        app.router.add_get("/metrics", self._metrics)
        app.router.add_get("/healthz", self._healthz)
        app.router.add_get("/readyz", self._readyz)
        app.router.add_get("/api/report", self._report)
        app.router.add_get("/api/samples", self._samples)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, address.host, address.port).start()
            except OSError as error:
                raise UnusableInput(f"cannot serve the web port on {address}: {error.strerror}") from error
            yield HostPort(address.host, runner.addresses[0][1])
        finally:
            await runner.cleanup()

    async def _metrics(self, request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        body = await asyncio.to_thread(encode, self._health.registry)
        return web.Response(body=body, headers={"Content-Type": content_type})

    async def _healthz(self, request: web.Request) -> web.Response:
        return _probe(self._runtime.why_not_healthy() if self._runtime else None)

    async def _readyz(self, request: web.Request) -> web.Response:
        return _probe(self.phase or self._attached().why_not_ready())

    async def _report(self, request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(self._attached().board.report))

    async def _samples(self, request: web.Request) -> web.Response:
        """All the redacted sessions that are kept, or with `id` those whose session or trace id begins with it."""
        wanted = request.query.get("id", "")
        samples = (sample for sample in self._attached().board.samples() if sample.session.is_known_as(wanted))
        return _json(await asyncio.to_thread(lambda: list(islice(samples, _MAX_SAMPLES))))

    def _attached(self) -> Runtime:
        if not self._runtime:
            raise web.HTTPServiceUnavailable(text="starting\n")
        return self._runtime


def _probe(trouble: str | None) -> web.Response:
    return web.Response(status=503 if trouble else 200, text=f"{trouble or 'ok'}\n")


def _json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
