"""Putting the server together: web port first, then a runtime, and the receiver last."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from seamwatch.config.settings import Settings
from seamwatch.config.types import HostPort
from seamwatch.metrics.health import Health
from seamwatch.receiver.server import serving
from seamwatch.runtime.embedded import embedded
from seamwatch.runtime.protocol import Runtime
from seamwatch.web.app import Site


class Server(NamedTuple):
    runtime: Runtime
    web: HostPort
    grpc: HostPort
    http: HostPort

    def banner(self) -> str:
        return (
            "seamwatch is ready. Send it traces:\n"
            f"  OTLP/HTTP  OTEL_EXPORTER_OTLP_ENDPOINT=http://{self.http} OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n"
            f"  OTLP/gRPC  OTEL_EXPORTER_OTLP_ENDPOINT=http://{self.grpc} OTEL_EXPORTER_OTLP_PROTOCOL=grpc\n"
            f"Results: http://{self.web}/metrics and http://{self.web}/api/report"
        )


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Server]:
    """On the way out it stops taking spans, and then drains."""
    health = Health()
    site = Site(health)
    async with AsyncExitStack() as stack:
        web = await stack.enter_async_context(site.listening(settings.web.address))
        runtime = await stack.enter_async_context(embedded(settings, health))
        site.attach(runtime)
        receiver = await stack.enter_async_context(serving(settings.receiver, runtime, health))
        site.phase = None
        stack.callback(setattr, site, "phase", "stopping")
        yield Server(runtime, web, receiver.grpc, receiver.http)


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
