"""Gradings that wait to be put in the order of their spans."""

import heapq
from collections import deque
from collections.abc import Iterator, Mapping

from msgspec import Struct

from seamwatch.model.grading import Grading
from seamwatch.model.session import PipelineKey
from seamwatch.primitives.codec import pack, unpack

_INDEX, _BATCH = "waiting", "waiting/"

_Entry = tuple[int, str, int, Grading, dict[int, int]]
"""Span time, session id and arrival number, to sort by; then the grading and the version ids that it met."""


class _SavedIndex(Struct):
    """The buffer's bookkeeping, saved apart from the gradings themselves."""

    added: int
    batches: dict[int, list[int]]
    arrivals: list[tuple[float, int]]


class ReorderBuffer:
    """Delays gradings to release them in span order. Each is saved only once, in a batch per snapshot."""

    def __init__(self) -> None:
        self._heap: list[_Entry] = []
        self._arrivals: deque[tuple[float, int]] = deque()
        self._added = self._saved = 0
        self._batches: dict[int, list[int]] = {}
        """For each saved batch, by its last arrival number: the arrivals still waiting at the last snapshot."""

    def __len__(self) -> int:
        return len(self._heap)

    def pipelines(self) -> set[PipelineKey]:
        return {grading.pipeline for *_, grading, _ in self._heap}

    def add(self, grading: Grading, versions: dict[int, int], now: float) -> None:
        self._added += 1
        heapq.heappush(self._heap, (grading.end, grading.session_id, self._added, grading, versions))
        self._arrivals.append((now, grading.end))

    def pop(self) -> tuple[Grading, dict[int, int]]:
        return heapq.heappop(self._heap)[3:]

    def take_out(self, pipeline: PipelineKey) -> list[tuple[Grading, dict[int, int]]]:
        if own := sorted(entry for entry in self._heap if entry[3].pipeline == pipeline):
            self._heap = [entry for entry in self._heap if entry[3].pipeline != pipeline]
            heapq.heapify(self._heap)
        return [entry[3:] for entry in own]

    def due(self, now: float, wait: float) -> Iterator[tuple[Grading, dict[int, int]]]:
        """Release the gradings that have waited `wait`, each preceded by all those whose spans ended earlier."""
        while self._arrivals and now - self._arrivals[0][0] >= wait:
            _, up_to = self._arrivals.popleft()
            while self._heap and self._heap[0][0] <= up_to:
                yield self.pop()

    def save(self) -> dict[str, bytes | None]:
        waiting = {entry[2] for entry in self._heap}
        left = {last: [arrival for arrival in batch if arrival in waiting] for last, batch in self._batches.items()}
        parts: dict[str, bytes | None] = {f"{_BATCH}{last}": None for last, batch in left.items() if not batch}
        self._batches = {last: batch for last, batch in left.items() if batch}
        if fresh := [entry for entry in self._heap if entry[2] > self._saved]:
            self._batches[self._added] = sorted(entry[2] for entry in fresh)
            parts[f"{_BATCH}{self._added}"] = pack(fresh)
        self._saved = self._added
        return parts | {_INDEX: pack(_SavedIndex(self._added, self._batches, list(self._arrivals)))}

    def load(self, parts: Mapping[str, bytes]) -> None:
        index = unpack(parts[_INDEX], _SavedIndex)
        self._added = self._saved = index.added
        self._batches, self._arrivals = index.batches, deque(index.arrivals)
        for last, batch in index.batches.items():
            waiting = set(batch)
            self._heap += [entry for entry in unpack(parts[f"{_BATCH}{last}"], list[_Entry]) if entry[2] in waiting]
        heapq.heapify(self._heap)
