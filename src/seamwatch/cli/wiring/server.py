"""Putting the server together: web port first, then a runtime, and the receiver last."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from typing import NamedTuple

from seamwatch.access.exposure import exposures
from seamwatch.access.tls import Certificate
from seamwatch.access.tokens import Tokens
from seamwatch.cli.wiring.reload import Reloader
from seamwatch.config.settings import Settings, Sources
from seamwatch.config.types import HostPort
from seamwatch.metrics.catalogue import SERVER
from seamwatch.metrics.health import Health
from seamwatch.receiver.scrubbing import scrubbed
from seamwatch.receiver.server import serving
from seamwatch.redaction import redact
from seamwatch.runtime.protocol import Runtime
from seamwatch.web.app import WebServer

log = logging.getLogger(__name__)


class Server(NamedTuple):
    runtime: Runtime
    settings: Settings
    web: HostPort
    grpc: HostPort | None = None
    http: HostPort | None = None
    """A worker has neither."""

    def banner(self) -> str:
        web, otlp = ("https" if part.tls.cert_file else "http" for part in (self.settings.web, self.settings.receiver))
        results = f"Pages: {web}://{self.web}/\nResults: {web}://{self.web}/metrics and {web}://{self.web}/api/report"
        trouble = self.runtime.why_not_ready()
        heading = f"seamwatch is not ready yet: {trouble}." if trouble else "seamwatch is ready."
        if not self.http:
            return f"{heading}\n{results}"
        return (
            f"{heading} Send it traces:\n"
            f"  OTLP/HTTP  OTEL_EXPORTER_OTLP_ENDPOINT={otlp}://{self.http} OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n"
            f"  OTLP/gRPC  OTEL_EXPORTER_OTLP_ENDPOINT={otlp}://{self.grpc} OTEL_EXPORTER_OTLP_PROTOCOL=grpc\n"
            f"{results}"
        )


@asynccontextmanager
async def running(settings: Settings, sources: Sources | None = None) -> AsyncIterator[Server]:
    """On the way out it stops taking spans, and then drains."""
    health = Health()
    health.set(SERVER, version("seamwatch"), settings.web.public_url, to=1)
    tokens = Tokens(settings.access)
    site = WebServer(health, tokens, settings.web.trace_url)
    for exposure in exposures(settings):
        log.warning("%s", exposure)
    async with AsyncExitStack() as stack:
        web = await stack.enter_async_context(site.listening(settings.web.address, Certificate.of(settings.web.tls)))
        runtime = await stack.enter_async_context(_runtime(settings, health))
        intake = scrubbed(runtime, settings.privacy)
        site.attach(runtime, intake)
        if settings.kafka.role != "receiver":
            from seamwatch.cli.wiring.unmatched import warning_of_unmatched
            from seamwatch.judge.service import JudgeService

            reloader = Reloader(settings, sources or Sources(), runtime, health)
            await stack.enter_async_context(reloader.following())
            await stack.enter_async_context(warning_of_unmatched(lambda: reloader.rules, runtime))
            await stack.enter_async_context(JudgeService(lambda: reloader.rules, runtime, health).sitting())
        server = Server(runtime, settings, web)
        if settings.kafka.role != "worker":
            memory = settings.memory.limit_bytes
            receiver = await stack.enter_async_context(serving(settings.receiver, intake, health, tokens, memory))
            server = server._replace(grpc=receiver.grpc, http=receiver.http)
            scheme = "https" if settings.receiver.tls.cert_file else "http"
            site.receiver = {"http": (scheme, receiver.http), "grpc": (scheme, receiver.grpc)}
        site.phase = None
        stack.callback(setattr, site, "phase", "stopping")
        yield server


def _runtime(settings: Settings, health: Health) -> AbstractAsyncContextManager[Runtime]:
    """Only the chosen one is imported, so that a receiver does not pay for the stages."""
    if settings.kafka.brokers:
        from seamwatch.runtime.kafka.runtime import on_kafka

        return on_kafka(settings, health, lambda intake: scrubbed(intake, settings.privacy))
    from seamwatch.runtime.embedded.runtime import embedded

    return embedded(settings, health)


def stop_signal() -> asyncio.Event:
    """Set by SIGTERM or Ctrl-C, from now on."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


async def until_stopped(runtime: Runtime, stop: asyncio.Event) -> None:
    failure = asyncio.create_task(runtime.failure())
    stopped = asyncio.create_task(stop.wait())
    await asyncio.wait([failure, stopped], return_when=asyncio.FIRST_COMPLETED)
    stopped.cancel()
    if not failure.cancel():
        raise failure.result()


class _Redacting(logging.Formatter):
    """For whole lines, since a traceback or a library may quote a request."""

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("seamwatch").setLevel(logging.INFO)
    # These log every retry of every connection. The Kafka runtime says once what is wrong.
    for library in ("aiokafka", "faust", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
