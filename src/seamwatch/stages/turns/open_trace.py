"""One trace, while its spans are still arriving."""

from hashlib import blake2b
from operator import attrgetter
from typing import Literal

import orjson
from msgspec import Struct, field

from seamwatch.config.mapping import Mapping
from seamwatch.dialects import Hint, read_trace, session_hint
from seamwatch.model.observation import Score, Visit
from seamwatch.model.session import Turn
from seamwatch.model.span import LogRecord, Span, Telemetry
from seamwatch.stages.core.keys import scoped
from seamwatch.stages.core.shelf import Shelf
from seamwatch.stages.turns.contents import Contents

_ID_BYTES = 8

RootStatus = Literal["rooted", "called", "rootless", "awaited"]
"""Whether a trace has its root, lacks only a remote parent (`called`), or neither. It sets how long it waits.

One that is `awaited` comes from a file which has more of it.
"""


class TraceState(Struct, kw_only=True, omit_defaults=True):
    """What a snapshot keeps of an open trace. Its spans are read again from the log, at `offsets`."""

    tenant: str
    trace_id: str
    opened: float
    touched: float
    root_status: RootStatus = field(default="rooted", name="standing")
    serial: int = 0
    """Orders the traces of one `root_status`, the one that has been quiet longest first."""
    offsets: list[int] = []
    size: int = 0
    earlier: bytes = b""
    """The ids of the spans and log records in the parts of this trace that have already closed."""
    settled_session: str = ""
    """The session that the closed parts went to."""
    root: str = ""
    """The id of the top span of the closed parts."""
    held_session: str = ""
    overflowed: bool = False
    kept: int = 0
    was_cut: bool = False
    """A part of it has closed with spans missing."""


class OpenTrace:
    """The spans and log records of one trace so far, and which parents are still missing."""

    def __init__(self, state: TraceState, shelf: Shelf) -> None:
        self.state = state
        self.key = scoped(state.tenant, state.trace_id)
        self.session_id = state.settled_session
        """Empty until some span has named one."""
        self.contents = Contents(shelf)
        self.spans: dict[str, str] = {}
        """By id, each span's parent."""
        self.start = 0
        self.services: dict[str, None] = {}
        self._logs: dict[str, None] = {}
        self._earlier = dict.fromkeys(state.earlier.hex(" ", _ID_BYTES).split())
        self._roots: list[str] = []
        self._missing: set[str] = set()
        """Parents that have not come, though they ran in the same process as a child."""
        self._callers: dict[str, str] = {}
        """Remote parents that have not come, each with the service that it called."""
        self._hint: Hint | None = None
        self._link: tuple[int, str] | None = None

    def __len__(self) -> int:
        return len(self.spans) + len(self._logs)

    @property
    def total(self) -> int:
        """The number of its spans and log records, including those of the parts that have closed."""
        return len(self) + len(self._earlier)

    def unseen(self, items: list[Telemetry]) -> list[tuple[str, Telemetry]]:
        """The items that are not duplicates, each with its id."""
        found: dict[str, Telemetry] = {}
        for item in items:
            identity = identity_of(item)
            if not (identity in found or identity in self.spans or identity in self._logs or identity in self._earlier):
                found[identity] = item
        return list(found.items())

    def add(self, unseen: list[tuple[str, Telemetry]], size: int, mapping: Mapping) -> list[str]:
        """Add items from `unseen`, of `size` bytes each. Returns the services whose missing remote parent came."""
        answered, spans = list[str](), list[Span]()
        for identity, item in unseen:
            if isinstance(item, LogRecord):
                self._logs[identity] = None
                continue
            self.start = min(self.start, item.start) if self.spans else item.start
            if not spans or item.resource is not spans[-1].resource:
                self.services[scoped(self.state.tenant, item.service)] = None
            spans.append(item)
            self.spans[identity] = item.parent_id
            self._missing.discard(identity)
            if identity in self._callers:
                answered.append(self._callers.pop(identity))
            if not (parent_id := item.parent_id):
                self._roots.append(identity)
            elif parent_id not in self.spans and parent_id not in self._earlier:
                if item.remote_parent:
                    self._callers[parent_id] = scoped(self.state.tenant, item.service)
                else:
                    self._missing.add(parent_id)
        self._note_session(spans, mapping)
        self.contents.add([item for _, item in unseen], size)
        return answered

    def _note_session(self, spans: list[Span], mapping: Mapping) -> None:
        if (hint := session_hint(spans, mapping)) and (self._hint is None or hint < self._hint):
            self._hint, self.session_id = hint, self.state.settled_session or hint.session_id
        for span in filter(attrgetter("links"), spans):
            for link in span.links:
                if link.trace_id != span.trace_id and (self._link is None or (span.start, link.trace_id) < self._link):
                    self._link = (span.start, link.trace_id)

    @property
    def lacks_parents(self) -> bool:
        return bool(self._missing)

    @property
    def is_unfinished(self) -> bool:
        """Spans above those that it has may be still to come, from any service."""
        return bool(self._missing) or (bool(self._callers) and self.state.root_status != "rooted")

    @property
    def has_root(self) -> bool:
        return bool(self._roots or (self._earlier and not (self.state.was_cut and self._missing)))

    @property
    def linked_trace(self) -> str:
        """The other trace that this one's earliest link points to."""
        return self._link[1] if self._link else ""

    @property
    def identities(self) -> bytes:
        return bytes.fromhex("".join([*self._earlier, *self.spans, *self._logs]))

    @property
    def root(self) -> str:
        """The span with no parent or, behind a gateway, the only one whose parent is elsewhere."""
        if self._roots and not self._earlier:
            return min(self._roots)
        tops = [span_id for span_id, parent_id in self.spans.items() if parent_id in self._callers]
        return self.state.root or (tops[0] if len(tops) == 1 and not self._missing else "")

    def called_services(self) -> list[str]:
        """The services that are waiting for a remote parent, if no other span is missing."""
        return [] if self._missing or self.has_root else sorted(set(self._callers.values()))

    def close(self, session_id: str, mapping: Mapping, *, is_early: bool) -> Turn:
        """`is_early` when a limit closes it, so that the spans above those that it has may be still to come."""
        items = self.contents.take()
        spans = [item for item in items if isinstance(item, Span)]
        observations = read_trace(spans, [item for item in items if isinstance(item, LogRecord)], mapping)
        has_lost_some = len(self) < self.state.kept  # the log had deleted them before a restore
        is_cut_off = has_lost_some or ((is_early or self.state.overflowed) and self.is_unfinished)
        root, calls = self.root, {seen.span_id for seen in observations if type(seen) is not Visit}
        for observation in observations:
            if type(observation) is Score:
                observation.on_root |= observation.span_id == root != ""
            elif type(observation) is Visit and (is_cut_off or self._missing) and not observation.caller:
                # Calls whose agent's span is missing are named after their service.
                is_unnamed = observation.agent == observation.deployment.service and observation.span_id in calls
                observation.is_adrift |= is_cut_off or is_unnamed
        return Turn(
            tenant=self.state.tenant,
            session_id=session_id,
            trace_id=self.state.trace_id,
            observations=observations,
            whole=not (self.state.overflowed or self._missing or self.state.was_cut or is_cut_off),
            late=bool(self._earlier),
        )


def identity_of(item: Telemetry) -> str:
    if isinstance(item, Span):
        return item.span_id
    content = orjson.dumps([item.span_id, item.time, item.event_name, item.body, item.attributes], default=str)
    return blake2b(content, digest_size=_ID_BYTES).hexdigest()
