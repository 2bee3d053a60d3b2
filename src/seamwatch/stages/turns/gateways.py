"""Learning, per service, whether the remote parents of its spans ever come.

Between two agent services the parent does come, later. Behind a traced gateway it never does, and waiting for it
would delay every verdict.
"""

from msgspec import Struct

from seamwatch.primitives.bounded import keep_latest

_PATIENCE = 3
_MAX_SERVICES = 1_000


class Gateways(Struct):
    """The services that seem to be behind a gateway, since their spans' remote parents keep not arriving."""

    misses: dict[str, int] = {}
    """By service, how many parents in a row did not come."""

    def came(self, service: str) -> None:
        self.misses.pop(service, None)

    def did_not_come(self, service: str) -> None:
        self.misses[service] = min(_PATIENCE, self.misses.pop(service, 0) + 1)
        keep_latest(self.misses, _MAX_SERVICES)

    def are_in_front_of(self, services: list[str]) -> bool:
        """Whether `services` is not empty, and all of them are behind a gateway."""
        return bool(services) and all(service in self for service in services)

    def __contains__(self, service: str) -> bool:
        return self.misses.get(service, 0) >= _PATIENCE
