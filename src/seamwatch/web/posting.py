"""What the routes that write have in common. Each makes OTLP log records, which any runtime takes."""

from collections.abc import Iterable
from typing import Any

import msgspec
from aiohttp import web

from seamwatch.formats import otlp
from seamwatch.model.errors import Unavailable
from seamwatch.model.export import Export, Intake
from seamwatch.model.span import LogRecord


async def json_body(request: web.Request) -> Any:
    # A page on another site can post a form here, but not JSON.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="send it with Content-Type: application/json\n")
    try:
        return msgspec.json.decode((await request.read()).decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"the body is not JSON: {error}\n") from error


async def log_records(records: Iterable[LogRecord], intake: Intake, tenant: str, from_reviewer: bool = False) -> None:
    try:
        for signal, encoded in otlp.encode(records):
            await intake.append(Export(tenant, signal, encoded, from_reviewer))
    except Unavailable as error:
        raise web.HTTPServiceUnavailable(text=f"{error}\n", headers={"Retry-After": "5"}) from error
