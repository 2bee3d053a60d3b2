"""Traces that wait for a person or a slow job. They outlast the log, so their spans are part of the snapshot."""

from collections.abc import Mapping

from msgspec import Struct

from seamwatch.model.span import Telemetry
from seamwatch.primitives.codec import pack, unpack
from seamwatch.stages.core.expiring_map import ExpiringMap
from seamwatch.stages.turns.open_trace import TraceState, identity_of


class Paused(Struct, array_like=True):
    state: TraceState
    frame: bytes
    """Its spans and log records."""
    identities: bytes


class PausedTraces:
    def __init__(self) -> None:
        self._waiting = ExpiringMap("paused")
        self._resumed = ExpiringMap("resumed")
        """Those that are open again, until they close. A restore needs their first part."""

    def __len__(self) -> int:
        return len(self._waiting)

    def pause(self, key: str, paused: Paused, now: float) -> None:
        self._resumed.pop(key)
        self._waiting.put(key, pack(paused), now)

    def has_all(self, key: str, items: list[Telemetry]) -> bool:
        """Duplicates do not end a pause."""
        if not (len(self._waiting) and (packed := self._waiting.get(key))):
            return False
        known = unpack(packed, Paused).identities
        return all(bytes.fromhex(identity_of(item)) in known for item in items)

    def resume(self, key: str, now: float) -> Paused | None:
        if not (len(self._waiting) and (packed := self._waiting.pop(key))):
            return None
        self._resumed.put(key, packed, now)
        return unpack(packed, Paused)

    def first_part(self, key: str) -> Paused | None:
        return unpack(packed, Paused) if len(self._resumed) and (packed := self._resumed.get(key)) else None

    def forget(self, key: str) -> None:
        if len(self._resumed):
            self._resumed.pop(key)

    def overdue(self, paused_by: float) -> str | None:
        return self._waiting.oldest(paused_by)

    def surplus(self, most_bytes: int) -> str | None:
        return self._waiting.oldest() if self._waiting.size > most_bytes else None

    def save(self) -> dict[str, bytes | None]:
        return self._waiting.save() | self._resumed.save()

    def load(self, parts: Mapping[str, bytes]) -> None:
        self._waiting.load(parts)
        self._resumed.load(parts)
