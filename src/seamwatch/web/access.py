"""Who may use a route. A route is closed unless it says otherwise, so a new one cannot be left open by mistake.

GET and HEAD take a read token, and every other method an ingest token.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from seamwatch.access.tokens import Tokens

_Handler = TypeVar("_Handler", bound=Callable[..., Any])

_TENANT = web.RequestKey("tenant", str)
_READING = (hdrs.METH_GET, hdrs.METH_HEAD)
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    # Another site could frame a page and trick its reader into pressing the buttons.
    "X-Frame-Options": "DENY",
}


def for_anyone(handler: _Handler) -> _Handler:
    """Open a route to anyone, as for a probe. Its requests have no tenant, so it can show nobody's data."""
    handler.__dict__["audience"] = "anyone"
    return handler


def for_readers(handler: _Handler) -> _Handler:
    """Let a route be posted to with a read token, as a form on a page is."""
    handler.__dict__["audience"] = "readers"
    return handler


def tenant_of(request: web.Request) -> str:
    """The tenant of the request's token. For a reader this may be `EVERY_TENANT`."""
    return request[_TENANT]


def guard(tokens: Tokens) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        audience = getattr(request.match_info.handler, "audience", None)
        if request.method not in _READING and _is_cross_site(request):
            raise web.HTTPForbidden(text="a page of another site may not post here\n")
        if audience != "anyone":
            request[_TENANT] = _identify(request, tokens, reads=audience == "readers" or request.method in _READING)
        return await handler(request)

    return check


async def add_safety_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _identify(request: web.Request, tokens: Tokens, *, reads: bool) -> str:
    authorization = request.headers.get(hdrs.AUTHORIZATION)
    if tenant := tokens.reader(authorization) if reads else tokens.sender(authorization):
        return tenant
    wanted = "a read token" if reads else "an ingest token"
    # Basic makes a browser ask for the token, as a password.
    challenge = 'Basic realm="seamwatch", charset="UTF-8"' if reads else 'Bearer realm="seamwatch"'
    raise web.HTTPUnauthorized(
        text=f"that is not {wanted}\n" if authorization else f"this needs {wanted}, as a bearer token or a password\n",
        headers={hdrs.WWW_AUTHENTICATE: challenge},
    )


def _is_cross_site(request: web.Request) -> bool:
    """Whether a browser says that another site sent the request, to which it would add a remembered password."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get(hdrs.ORIGIN)
    return origin is not None and origin.partition("://")[2].lower() != request.host.lower()
