"""What the JSON routes have in common. Those that write make OTLP log records, which any runtime takes."""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from aiohttp import web

from seamwatch.formats import otlp
from seamwatch.model.export import Export, Intake
from seamwatch.model.span import LogRecord
from seamwatch.primitives.errors import Unavailable
from seamwatch.web.queries import Query

_T = TypeVar("_T")

MAX_BODY_BYTES = 4 * 2**20


def as_json(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def checked(given: Any, kind: type[_T]) -> _T:
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise web.HTTPBadRequest(text=f"{error}\n") from error


def query_of(request: web.Request) -> Query:
    given = {name: value for name, value in {**request.query, **request.match_info}.items() if value}
    try:
        return msgspec.convert(given, Query, strict=False)
    except msgspec.ValidationError as error:
        raise web.HTTPBadRequest(text=f"{error}\n") from error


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
