"""One trace, while its spans are still arriving."""

from hashlib import blake2b

import orjson
from msgspec import Struct

from seamwatch.config.mapping import Mapping
from seamwatch.dialects import read_trace, session_hint
from seamwatch.model.observation import Score
from seamwatch.model.session import Turn
from seamwatch.model.span import LogRecord, Span, Telemetry

_ID_BYTES = 8


class TraceState(Struct, kw_only=True, omit_defaults=True):
    """What a snapshot keeps of an open trace. Its spans are read again from the log, at `offsets`."""

    tenant: str
    trace_id: str
    opened: float
    touched: float
    offsets: list[int] = []
    size: int = 0
    earlier: bytes = b""
    """The identities of the items in the parts of this trace that have closed."""
    settled_session: str = ""
    """The session that those parts went to."""
    root: str = ""
    """The top span of those parts."""
    held_session: str = ""
    overflowed: bool = False
    kept: int = 0


class OpenTrace:
    def __init__(self, state: TraceState) -> None:
        self.state = state
        self.spans: dict[str, Span] = {}
        self.logs: list[LogRecord] = []
        self.has_root = bool(state.earlier)
        self.awaited: dict[str, Span] = {}
        """By the id of a parent that has not come, one of its children."""
        self._hint: tuple[int, int, str] | None = None
        self._seen = dict.fromkeys(state.earlier[at : at + _ID_BYTES] for at in range(0, len(state.earlier), _ID_BYTES))

    def __len__(self) -> int:
        return len(self.spans) + len(self.logs)

    def __contains__(self, item: Telemetry) -> bool:
        return _identity(item) in self._seen

    def add(self, item: Telemetry, mapping: Mapping) -> None:
        self._seen[_identity(item)] = None
        if isinstance(item, LogRecord):
            self.logs.append(item)
            return
        self.spans[item.span_id] = item
        self.awaited.pop(item.span_id, None)
        if not item.parent_id:
            self.has_root = True
        elif item.parent_id not in self.spans and bytes.fromhex(item.parent_id) not in self._seen:
            self.awaited[item.parent_id] = item
        if hint := session_hint(item, mapping):
            ranked = (hint[0], item.start, hint[1])
            self._hint = min(self._hint or ranked, ranked)

    @property
    def session_id(self) -> str:
        """Empty until some span has named one."""
        return self.state.settled_session or (self._hint[2] if self._hint else "")

    @property
    def identities(self) -> bytes:
        return b"".join(self._seen)

    def called_services(self) -> list[str]:
        """The services that are waiting for a remote parent, if no other span is missing."""
        if self.has_root or not all(child.remote_parent for child in self.awaited.values()):
            return []
        return sorted({f"{self.state.tenant}\0{child.service}" for child in self.awaited.values()})

    def linked_trace(self) -> str:
        """The other trace that this one's earliest link points to."""
        links = [
            (span.start, link.trace_id)
            for span in self.spans.values()
            for link in span.links
            if link.trace_id != self.state.trace_id
        ]
        return min(links)[1] if links else ""

    @property
    def root(self) -> str:
        """The span with no parent or, behind a gateway, the only one whose parent is elsewhere."""
        if self.state.earlier or not self.has_root:
            return self.state.root or (next(iter(self.awaited.values())).span_id if self._has_one_top() else "")
        return min(span.span_id for span in self.spans.values() if not span.parent_id)

    def _has_one_top(self) -> bool:
        tops = [span for span in self.spans.values() if span.parent_id in self.awaited]
        return len(tops) == 1 and tops[0].remote_parent

    def close(self, session_id: str, mapping: Mapping) -> Turn:
        observations = read_trace(list(self.spans.values()), self.logs, mapping)
        root = self.root
        for observation in observations:
            if isinstance(observation, Score):
                observation.on_root = observation.span_id == root != ""
        return Turn(
            tenant=self.state.tenant,
            session_id=session_id,
            trace_id=self.state.trace_id,
            observations=observations,
            whole=not self.state.overflowed and all(child.remote_parent for child in self.awaited.values()),
            late=bool(self.state.earlier),
        )


def _identity(item: Telemetry) -> bytes:
    if isinstance(item, Span):
        return bytes.fromhex(item.span_id)
    content = orjson.dumps([item.span_id, item.time, item.event_name, item.body, item.attributes], default=str)
    return blake2b(content, digest_size=_ID_BYTES).digest()
