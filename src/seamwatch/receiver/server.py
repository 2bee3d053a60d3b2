"""Starting and stopping the two OTLP servers."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import grpc
from aiohttp import web
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_health.v1.health import aio as grpc_health

from seamwatch.access.tls import Certificate
from seamwatch.access.tokens import OPEN, Tokens
from seamwatch.config.receiver import ReceiverSettings
from seamwatch.config.types import HostPort
from seamwatch.metrics.health import Health
from seamwatch.model.export import Intake
from seamwatch.primitives.errors import UnusableInput
from seamwatch.receiver import grpc_server, http_server
from seamwatch.receiver.handler import RequestHandler
from seamwatch.runtime.memory import budget

_GRACE = 10.0
"""Seconds for requests in flight to finish when the servers stop."""


class Bound(NamedTuple):
    """The addresses that the servers really listen on."""

    grpc: HostPort
    http: HostPort


@asynccontextmanager
async def serving(
    settings: ReceiverSettings, intake: Intake, health: Health, tokens: Tokens = OPEN, memory: int | None = None
) -> AsyncIterator[Bound]:
    """Take OTLP on both ports. On exit, new requests are asked to retry and those in flight are finished."""
    certificate = Certificate.of(settings.tls)
    handler = RequestHandler(settings, intake, health, tokens, budget(memory))
    async with AsyncExitStack() as stack:
        runner = http_server.make_runner(handler)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        http_address = await _bind_http(runner, settings.http, certificate)

        server = grpc_server.make_server(handler)
        checks = grpc_health.HealthServicer()
        for service in ("", *grpc_server.SERVICES.values()):
            await checks.set(service, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        grpc_address = await _bind_grpc(server, settings.grpc, certificate)
        await server.start()
        stack.push_async_callback(server.stop, 1)  # time for the last answers to leave

        stack.push_async_callback(handler.close, _GRACE)
        stack.push_async_callback(checks.enter_graceful_shutdown)
        yield Bound(grpc_address, http_address)


async def _bind_http(runner: web.AppRunner, address: HostPort, certificate: Certificate | None) -> HostPort:
    try:
        await web.TCPSite(runner, *address, ssl_context=certificate.context() if certificate else None).start()
    except OSError as error:
        raise _cannot_listen("HTTP", address, error) from error
    return HostPort(address.host, runner.addresses[0][1])


async def _bind_grpc(server: grpc.aio.Server, address: HostPort, certificate: Certificate | None) -> HostPort:
    try:
        # grpcio does not say why it cannot bind, and is content with one of a name's addresses.
        probe = await asyncio.get_running_loop().create_server(asyncio.Protocol, *address)
        probe.close()
        if certificate:
            return HostPort(address.host, server.add_secure_port(str(address), certificate.grpc_credentials()))
        return HostPort(address.host, server.add_insecure_port(str(address)))
    except (OSError, RuntimeError) as error:
        raise _cannot_listen("gRPC", address, error) from error


def _cannot_listen(transport: str, address: HostPort, error: Exception) -> UnusableInput:
    number = getattr(error, "errno", None) or 0
    reason = os.strerror(number).lower() if number > 0 else error
    return UnusableInput(
        f"cannot listen for OTLP over {transport} on {address}: {reason}. Change it with --otlp-{transport.lower()}"
    )
