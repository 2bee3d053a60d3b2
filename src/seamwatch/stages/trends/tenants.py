"""Each tenant's own room for pipelines."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import OTHER
from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.digest import digest
from seamwatch.primitives.room import Door, Room, Table

_ROOM = "room/"


class Tenants:
    """Decides which pipelines are watched. A tenant's `(other)` takes no place."""

    def __init__(self, limit_hits: Counter[str], put_out: Callable[[PipelineKey], bool]) -> None:
        self._limit_hits, self._put_out = limit_hits, put_out
        self._pipelines: defaultdict[str, list[PipelineKey]] = defaultdict(list)
        self._rooms: defaultdict[str, Room] = defaultdict(Room)
        self._changed: set[str] = set()

    def admit(self, key: PipelineKey, session_id: str, now: float, most: int) -> bool:
        """For a session's first turn. True if the pipeline is watched, or may be added."""
        table = Table("pipelines", most, self._pipelines[key.tenant], self._put_out)
        return _is_other(key) or self._door(key, session_id, now).admits(table, key, is_thorough=True)

    def add(self, key: PipelineKey) -> None:
        if not _is_other(key):
            insort(self._pipelines[key.tenant], key)

    def remove(self, key: PipelineKey) -> None:
        if not _is_other(key):
            self._pipelines[key.tenant].remove(key)
            self._door(key).forget(Table("pipelines", 0, (), self._put_out), [key])

    def forget_if_empty(self, tenant: str) -> None:
        if not self._pipelines[tenant]:
            self._rooms.pop(tenant, None)
            self._changed.add(tenant)

    def has_vacancy(self, tenant: str, most: int) -> bool:
        return len(self._pipelines[tenant]) < most

    def save(self) -> dict[str, bytes | None]:
        changed, self._changed = sorted(self._changed), set()
        return {_ROOM + digest(tenant): self._packed(tenant) for tenant in changed}

    def load(self, parts: Mapping[str, bytes]) -> None:
        self._rooms.update(unpack(packed, tuple[str, Room]) for name, packed in parts.items() if name.startswith(_ROOM))

    def _packed(self, tenant: str) -> bytes | None:
        return pack((tenant, self._rooms[tenant])) if tenant in self._rooms else None

    def _door(self, key: PipelineKey, session_id: str = "", now: float = 0) -> Door:
        self._changed.add(key.tenant)
        return Door(self._rooms[key.tenant], self._limit_hits, int(now), session_id)


def other_of(key: PipelineKey) -> PipelineKey:
    return PipelineKey(key.tenant, OTHER)


def _is_other(key: PipelineKey) -> bool:
    return key.name == OTHER and not key.environment
