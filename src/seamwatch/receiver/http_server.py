"""OTLP over HTTP, in protobuf and JSON."""

import asyncio
import gzip
import io
import zlib
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError
from google.protobuf.json_format import MessageToJson
from google.rpc import code_pb2, status_pb2

from seamwatch.formats.screening import screen_json, screen_protobuf
from seamwatch.model.export import Signal
from seamwatch.receiver.handler import PATIENCE, RequestHandler, Ticket
from seamwatch.receiver.refusal import RETRY_SECONDS, Refusal

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_ROUTES: dict[str, Signal] = {"/v1/traces": "traces", "/v1/logs": "logs"}
_READERS = {_PROTOBUF: (screen_protobuf, 2 * 2**20), _JSON: (screen_json, 128 * 2**10)}
"""For each content type, how to screen it, and the size up to which that takes only a few milliseconds."""


def make_runner(handler: RequestHandler) -> web.AppRunner:
    async def handle(request: web.Request) -> web.Response:
        signal = _ROUTES.get(request.path)
        if signal is None or request.method != "POST":
            status = status_pb2.Status(code=code_pb2.UNIMPLEMENTED, message=f"POST to {' or '.join(_ROUTES)}")
            return _reply(request, status, 405, {"Allow": "POST"}) if signal else _reply(request, status, 404)
        try:
            with handler.admit(signal, "http", request.headers.get("Authorization")) as ticket:
                return _reply(request, await _export(handler, ticket, request))
        except Refusal as refusal:
            headers = {"Retry-After": str(RETRY_SECONDS)} if refusal.codes.retry else {}
            if refusal.reason == "unauthenticated":
                headers["WWW-Authenticate"] = "Bearer"
            return _reply(request, refusal.status(), refusal.codes.http, headers)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    # aiohttp would inflate on the event loop, and answer corrupt gzip with a 500.
    return web.AppRunner(app, auto_decompress=False, access_log=None, shutdown_timeout=1)


async def _export(handler: RequestHandler, ticket: Ticket, request: web.Request) -> Any:
    encoding = request.headers.get("Content-Encoding", "").strip().lower()
    compressed = encoding not in ("", "identity")
    if request.content_type not in _READERS:
        raise Refusal("malformed", f"Content-Type must be {_PROTOBUF} or {_JSON}, not {request.content_type}", 415)
    if compressed and encoding not in ("gzip", "deflate"):
        raise Refusal("malformed", f"Content-Encoding must be gzip, deflate or absent, not {encoding}", 415)
    read, quick_bytes = _READERS[request.content_type]
    body = await _body(handler, ticket, request)
    if compressed:
        body = await handler.run(_inflate, body, encoding, handler.max_request_bytes)
    return await handler.take(ticket, read, body, quick=len(body) < quick_bytes)


async def _body(handler: RequestHandler, ticket: Ticket, request: web.Request) -> bytes:
    if (request.content_length or 0) > handler.max_request_bytes:
        raise Refusal.too_large(handler.max_request_bytes)
    body = io.BytesIO()
    try:
        async with asyncio.timeout(PATIENCE):
            async for chunk in request.content.iter_any():
                if (size := body.tell() + len(chunk)) > handler.max_request_bytes:
                    raise Refusal.too_large(handler.max_request_bytes)
                handler.charge(ticket, size)
                body.write(chunk)
    except (ConnectionError, HttpProcessingError, web.RequestPayloadError) as error:
        raise Refusal("malformed", f"the body did not arrive whole: {error}") from error
    return body.getvalue()


def _inflate(body: bytes, encoding: str, limit: int) -> bytes:
    """Decompress a body, stopping at `limit` bytes however much more it holds."""
    try:
        if encoding == "gzip":
            inflated = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
        else:
            inflater = zlib.decompressobj()
            inflated = inflater.decompress(body, limit + 1)
            if len(inflated) <= limit and not inflater.eof:
                raise EOFError("it ends early")
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal("malformed", f"the body is not valid {encoding}: {error}") from error
    if len(inflated) > limit:
        raise Refusal.too_large(limit)
    return inflated


def _reply(
    request: web.Request, message: Any, status: int = 200, headers: dict[str, str] | None = None
) -> web.Response:
    if request.content_type == _JSON:
        content_type, body = _JSON, MessageToJson(message, indent=None).encode()
    else:
        content_type, body = _PROTOBUF, message.SerializeToString()
    return web.Response(status=status, body=body, content_type=content_type, headers=headers)
