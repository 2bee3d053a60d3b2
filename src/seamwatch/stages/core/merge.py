"""Merging the records of several source partitions into one order, without duplicates."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator

from seamwatch.primitives.codec import pack, unpack
from seamwatch.stages.core.records import Record, Tick


class SourceMerge:
    """Releases the earliest record once every source has one waiting, so the order ignores how they interleaved."""

    def __init__(self, sources: int) -> None:
        self._highest = [0] * sources
        self._queues: list[deque[Record]] = [deque() for _ in range(sources)]
        self._ticked = 0.0

    def admit(self, record: Record, limit: int, limit_hits: Counter[str]) -> Iterable[Record]:
        if record.sequence <= self._highest[record.source]:
            return ()
        self._highest[record.source] = record.sequence
        if len(self._queues) == 1:
            return (record,)
        self._queues[record.source].append(record)
        return self._release(limit, limit_hits)

    def _release(self, limit: int, limit_hits: Counter[str]) -> Iterator[Record]:
        while (complete := all(self._queues)) or sum(map(len, self._queues)) > limit:
            if not complete:
                limit_hits["waiting_records"] += 1
            ready = min(filter(None, self._queues), key=lambda queue: queue[0].time).popleft()
            if type(ready.message) is not Tick or self._is_news(ready):
                yield ready

    def _is_news(self, tick: Record) -> bool:
        """Whether to forward a tick. Every source ticks, so forwarding them all would multiply them at each stage."""
        if tick.time < self._ticked + 0.25:
            return False
        self._ticked = tick.time
        return True

    def save(self) -> bytes:
        return pack((self._highest, self._ticked, [list(queue) for queue in self._queues]))

    def load(self, saved: bytes) -> None:
        self._highest, self._ticked, queues = unpack(saved, tuple[list[int], float, list[list[Record]]])
        self._queues = [deque(queue) for queue in queues]
