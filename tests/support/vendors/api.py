"""What the stand-ins for Langfuse and Braintrust share: a key to check, answers to script, and a port."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer


class Api:
    authorization = ""

    def __init__(self):
        self.url = ""
        self.page_size = 3
        """The most on a page, whatever is asked for."""
        self.statuses = []
        """What the next requests are answered with, where None is the true answer."""
        self.requests = []

    def routes(self):
        raise NotImplementedError

    @web.middleware
    async def guard(self, request, handler):
        self.requests.append(request)
        if request.headers.get("Authorization") != self.authorization:
            return web.json_response({"message": "Invalid credentials"}, status=401)
        if self.statuses and (status := self.statuses.pop(0)):
            wait = {"Retry-After": "1"} if status == 429 else {}
            return web.json_response({"message": "Slow down"}, status=status, headers=wait)
        answer = await handler(request)
        return web.json_response(answer) if isinstance(answer, dict) else answer

    @asynccontextmanager
    async def running(self):
        async with serving(self.routes(), self.guard) as self.url:
            yield self


@asynccontextmanager
async def serving(routes, *middlewares):
    app = web.Application(middlewares=middlewares)
    app.add_routes(routes)
    async with TestServer(app) as server:
        yield str(server.make_url(""))


def loaded(value):
    """The value that a string spells in JSON, or else the value itself."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def text(value):
    return value if value is None or isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def nested(attributes, prefix):
    """The attributes under a prefix as one value, with lists where the keys are numbers."""
    if attributes.get(prefix):
        return attributes[prefix]
    tree = {}
    for key, value in attributes.items():
        if key.startswith(prefix + "."):
            *path, last = key.removeprefix(prefix + ".").split(".")
            branch = tree
            for name in path:
                branch = branch.setdefault(name, {})
            branch[last] = value
    return _with_lists(tree)


def _with_lists(tree):
    if not isinstance(tree, dict):
        return tree
    if tree and all(map(str.isdecimal, tree)):
        return [_with_lists(tree.get(str(index))) for index in range(max(map(int, tree)) + 1)]
    return {key: _with_lists(branch) for key, branch in tree.items()}
