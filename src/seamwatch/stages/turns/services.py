"""Learning, per service, what a missing parent means.

Between two agent services a remote parent does come, later. Behind a traced gateway it never does, and waiting for it
would delay every verdict. Likewise a trace that falls quiet without its root is paused only if roots usually come.
"""

from msgspec import Struct

from seamwatch.primitives.bounded import keep_latest

_PATIENCE = 3
_MAX_SERVICES = 1_000


class Services(Struct):
    misses: dict[str, int] = {}
    """By service, how many remote parents in a row did not come."""
    finishing: dict[str, None] = {}
    """Those that have sent a trace with no span missing."""

    def came(self, service: str) -> None:
        self.misses.pop(service, None)

    def did_not_come(self, service: str) -> None:
        self.misses[service] = min(_PATIENCE, self.misses.pop(service, 0) + 1)
        keep_latest(self.misses, _MAX_SERVICES)

    def are_behind_gateways(self, services: list[str]) -> bool:
        """False for no services."""
        return bool(services) and all(self.misses.get(service, 0) >= _PATIENCE for service in services)

    def finished(self, service: str) -> None:
        self.finishing[service] = self.finishing.pop(service, None)
        keep_latest(self.finishing, _MAX_SERVICES)
