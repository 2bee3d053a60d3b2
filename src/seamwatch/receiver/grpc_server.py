"""OTLP over gRPC. Requests stay bytes: no generated service parses them."""

import asyncio
from typing import Any

import grpc

from seamwatch.formats.screening import screen_protobuf
from seamwatch.model.export import Signal
from seamwatch.receiver.handler import PATIENCE, RequestHandler, Ticket
from seamwatch.receiver.refusal import Refusal, retry_info

SERVICES: dict[Signal, str] = {
    "traces": "opentelemetry.proto.collector.trace.v1.TraceService",
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
}
_QUICK_BYTES = 2 * 2**20
_CODES = {code.value[0]: code for code in grpc.StatusCode}


def make_server(handler: RequestHandler) -> grpc.aio.Server:
    options = [
        ("grpc.max_receive_message_length", min(handler.max_request_bytes, 2**31 - 1)),
        # Otherwise a second process could share the port unnoticed, and take half of every trace.
        ("grpc.so_reuseport", 0),
    ]
    return grpc.aio.server(handlers=[_service(handler, signal) for signal in SERVICES], options=options)


def _service(handler: RequestHandler, signal: Signal) -> grpc.GenericRpcHandler:
    async def export(_: object, context: Any) -> bytes:
        authorization = next((value for key, value in context.invocation_metadata() if key == "authorization"), None)
        try:
            with handler.admit(signal, "grpc", authorization) as ticket:
                return await _export(handler, ticket, context)
        except Refusal as refusal:
            trailers = [("grpc-status-details-bin", refusal.status().SerializeToString())]
            if refusal.codes.retry:  # where the Python exporter looks for it
                trailers.append(("google.rpc.retryinfo-bin", retry_info().SerializeToString()))
            await context.abort(_CODES[refusal.codes.grpc], str(refusal), tuple(trailers))
            raise

    # On the wire a unary call is a stream of one. Taken as a stream, it can be refused before its body is read.
    method: Any = grpc.stream_unary_rpc_method_handler(export)
    return grpc.method_handlers_generic_handler(SERVICES[signal], {"Export": method})


async def _export(handler: RequestHandler, ticket: Ticket, context: Any) -> bytes:
    async with asyncio.timeout(PATIENCE):
        body = await context.read()
    if not isinstance(body, bytes):
        # grpcio has already answered a request that is too large or cannot be inflated, and doesn't say which.
        raise Refusal("malformed", "the request did not arrive whole")
    response = await handler.take(ticket, screen_protobuf, body, quick=len(body) < _QUICK_BYTES)
    return bytes(response.SerializeToString())
