"""Putting the server together: web port first, then a runtime, and the receiver last."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from seamwatch.config.settings import Settings
from seamwatch.config.types import HostPort
from seamwatch.metrics.health import Health
from seamwatch.receiver.server import serving
from seamwatch.runtime.protocol import Runtime
from seamwatch.web.app import Site


class Server(NamedTuple):
    runtime: Runtime
    web: HostPort
    grpc: HostPort | None = None
    http: HostPort | None = None
    """A worker has neither."""

    def banner(self) -> str:
        results = f"Results: http://{self.web}/metrics and http://{self.web}/api/report"
        trouble = self.runtime.why_not_ready()
        heading = f"seamwatch is not ready yet: {trouble}." if trouble else "seamwatch is ready."
        if not self.http:
            return f"{heading}\n{results}"
        return (
            f"{heading} Send it traces:\n"
            f"  OTLP/HTTP  OTEL_EXPORTER_OTLP_ENDPOINT=http://{self.http} OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n"
            f"  OTLP/gRPC  OTEL_EXPORTER_OTLP_ENDPOINT=http://{self.grpc} OTEL_EXPORTER_OTLP_PROTOCOL=grpc\n"
            f"{results}"
        )


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Server]:
    """On the way out it stops taking spans, and then drains."""
    health = Health()
    site = Site(health)
    async with AsyncExitStack() as stack:
        web = await stack.enter_async_context(site.listening(settings.web.address))
        runtime = await stack.enter_async_context(_runtime(settings, health))
        site.attach(runtime)
        server = Server(runtime, web)
        if settings.kafka.role != "worker":
            receiver = await stack.enter_async_context(serving(settings.receiver, runtime, health))
            server = server._replace(grpc=receiver.grpc, http=receiver.http)
        site.phase = None
        stack.callback(setattr, site, "phase", "stopping")
        yield server


def _runtime(settings: Settings, health: Health) -> AbstractAsyncContextManager[Runtime]:
    """Only the chosen one is imported, so that a receiver does not pay for the stages."""
    if settings.kafka.brokers:
        from seamwatch.runtime.kafka.runtime import on_kafka

        return on_kafka(settings, health)
    from seamwatch.runtime.embedded import embedded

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


def log_to_stderr() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("seamwatch").setLevel(logging.INFO)
    # These log every retry of every connection. The Kafka runtime says once what is wrong.
    for library in ("aiokafka", "faust", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
