"""The traces that the turns stage holds open, in the order in which they fell quiet."""

from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import get_args

from seamwatch.primitives.codec import pack, unpack
from seamwatch.stages.core.shelf import Shelf
from seamwatch.stages.turns.open_trace import OpenTrace, RootStatus, TraceState

_PREFIX = "open/"
_PAGE = 500


class OpenTraces:
    """Open traces, queued by `RootStatus`. They are saved in pages, so a snapshot skips those that only wait."""

    def __init__(self) -> None:
        self.size = 0
        self._traces: dict[str, OpenTrace] = {}
        self._queues: dict[RootStatus, OrderedDict[str, OpenTrace]] = {
            name: OrderedDict() for name in get_args(RootStatus)
        }
        self._pages: dict[int, dict[str, TraceState]] = {}
        self._changed: set[int] = set()
        self._serial = 0

    def __len__(self) -> int:
        return len(self._traces)

    def __iter__(self) -> Iterator[OpenTrace]:
        return iter(self._traces.values())

    def get(self, key: str) -> OpenTrace | None:
        return self._traces.get(key)

    def put(self, trace: OpenTrace, root_status: RootStatus, grown_by: int = 0) -> None:
        """Add or move a trace to the end of the queue for `root_status`."""
        self.remove(trace)
        self._serial += 1
        state = trace.state
        state.root_status, state.serial, state.size = root_status, self._serial, state.size + grown_by
        self._insert(trace)
        self.changed(trace)

    def remove(self, trace: OpenTrace) -> None:
        if self._traces.pop(trace.key, None) is not None:
            del self._queues[trace.state.root_status][trace.key]
            page = self._pages[number := trace.state.serial // _PAGE]
            del page[trace.key]
            if not page:
                del self._pages[number]
            self.size -= trace.state.size
            self.changed(trace)

    def changed(self, trace: OpenTrace) -> None:
        self._changed.add(trace.state.serial // _PAGE)

    def quiet(self, root_status: RootStatus, now: float, wait: float) -> list[OpenTrace]:
        found = []
        for trace in self._queues[root_status].values():
            if now - trace.state.touched < wait:
                break
            found.append(trace)
        return found

    def quietest(self) -> OpenTrace | None:
        heads = [next(iter(queue.values())) for name, queue in self._queues.items() if queue and name != "awaited"]
        return min(heads, key=lambda trace: trace.state.touched, default=None)

    def offsets(self) -> list[int]:
        """The log offsets of the records that hold the open traces' spans."""
        return sorted(set[int]().union(*[trace.state.offsets for trace in self._traces.values()]))

    def save(self) -> dict[str, bytes | None]:
        changed, self._changed = sorted(self._changed), set()
        return {f"{_PREFIX}{n}": pack([*self._pages[n].values()]) if n in self._pages else None for n in changed}

    def load(self, parts: Mapping[str, bytes], shelf: Shelf) -> list[OpenTrace]:
        """Restore the traces and return them. The caller must read their spans from the log again."""
        pages = [unpack(part, list[TraceState]) for name, part in parts.items() if name.startswith(_PREFIX)]
        for state in sorted((state for page in pages for state in page), key=lambda state: state.serial):
            self._insert(OpenTrace(state, shelf))
            self._serial = state.serial
        return list(self._traces.values())

    def _insert(self, trace: OpenTrace) -> None:
        state = trace.state
        self._traces[trace.key] = self._queues[state.root_status][trace.key] = trace
        self._pages.setdefault(state.serial // _PAGE, {})[trace.key] = state
        self.size += state.size
