"""Every route of the web port, found from the application, so that tests cover routes that are added later."""

import re
from itertools import product
from urllib.parse import quote

from seamwatch.metrics.health import Health
from seamwatch.web.app import WebServer

ROUTES = sorted(
    {(route.method, route.resource.canonical) for route in WebServer(Health()).application().router.routes()}
)
_SLOT = re.compile(r"\{\w+\}")


def addresses(path, names):
    """The path with each choice of names in its slots, and with each name as a query."""
    for choice in product(names, repeat=len(_SLOT.findall(path))):
        yield _SLOT.sub("{}", path).format(*(quote(name, safe="") for name in choice))
    if not _SLOT.search(path):
        yield from (f"{path}?id={quote(name)}&tenant={quote(name)}&pipeline={quote(name)}" for name in names)
