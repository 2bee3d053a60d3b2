"""The first stage: spans, by trace, to turns."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct

from seamwatch.dialects.changes import read_change
from seamwatch.dialects.reviews import read_review
from seamwatch.dialects.scores import read_scores, scored_session
from seamwatch.formats import otlp
from seamwatch.model.export import Export
from seamwatch.model.session import Turn
from seamwatch.model.span import LogRecord, Span, Telemetry
from seamwatch.model.stored import digest, pack, unpack
from seamwatch.sessions.gateways import Gateways
from seamwatch.sessions.trace import OpenTrace, TraceState
from seamwatch.stages.recent import Recent
from seamwatch.stages.records import UNPARTITIONED, Decoded, Hold, Layout, Message, Record
from seamwatch.stages.stage import Stage

_GRACES_FOR_A_CALLER = 3


class _Closed(Struct, array_like=True):
    session_id: str
    identities: bytes
    root: str = ""


class _Saved(Struct):
    queues: list[list[TraceState]]
    gateways: Gateways


class Turns(Stage):
    name = "turns"
    feeds = "sessions"
    events = ("spans", "duplicates", "late", "overflowed", "unplaced", "turns", "traces_without_agents")

    def __init__(self, partition: int = 0, layout: Layout = UNPARTITIONED) -> None:
        super().__init__(partition, layout)
        # Each open trace is in one of these, the one that has been quiet longest first.
        self._rooted: OrderedDict[str, OpenTrace] = OrderedDict()
        self._called: OrderedDict[str, OpenTrace] = OrderedDict()
        """Whole but for a remote parent."""
        self._rootless: OrderedDict[str, OpenTrace] = OrderedDict()
        self._queues = (self._rooted, self._called, self._rootless)
        self._closed = Recent("closed")
        self._gateways = Gateways()
        self._size = 0

    def __len__(self) -> int:
        return sum(map(len, self._queues))

    def _handle(self, message: Message | Decoded, offset: int) -> None:
        with self._guard(f"offset {offset}"):
            tenant, traces, size = _by_trace(message)
            for item in traces.pop("", ()):
                if isinstance(message, Export) and message.from_reviewer:
                    self._forward(tenant, read_review(item))
                elif posted := read_change(item, tenant):
                    self._forward(posted.pipeline.name, posted)
                else:
                    self._take_loose(tenant, item)
            for trace_id, items in traces.items():
                with self._guard(trace_id):
                    self._take(tenant, trace_id, items, size, offset)
        limits = self.rules.limits
        while len(self) > limits.open_traces or self._size > limits.open_trace_bytes:
            self.limit_hits["open_traces" if len(self) > limits.open_traces else "open_trace_bytes"] += 1
            quietest = min((next(iter(queue.values())) for queue in self._queues if queue), key=_touched)
            self._close(quietest)

    def _take(self, tenant: str, trace_id: str, items: list[Telemetry], size: int, offset: int) -> None:
        key = _key(tenant, trace_id)
        trace = self._find(key)
        if trace is None:
            closed = unpack(packed, _Closed) if (packed := self._closed.get(key)) else _Closed("", b"")
            state = TraceState(tenant=tenant, trace_id=trace_id, opened=self.age, touched=self.age)
            state.earlier, state.settled_session = closed.identities, closed.session_id
            state.root = closed.root
            trace = OpenTrace(state)
        state, before = trace.state, len(trace)
        for item in items:
            self._add(trace, item)
        if len(trace) == before:
            return
        state.kept, state.touched = len(trace), self.age
        state.offsets.append(offset)
        state.size += size * (len(trace) - before)
        self._size += size * (len(trace) - before)
        self._enqueue(key, trace)
        if self.age - state.opened > self.rules.sessions.max_age:
            self._close(trace)
        # Without a session id it holds its own, lest a trace that links to it overtake it.
        elif (session_id := trace.session_id or trace_id) != state.held_session:
            self._hold(trace, session_id)

    def _take_loose(self, tenant: str, item: Telemetry) -> None:
        """A score may name a session in place of a trace, or only a response, which any partition may have seen."""
        scores = read_scores([], [item]) if isinstance(item, LogRecord) else []
        session_id = scored_session(item) if isinstance(item, LogRecord) else ""
        key = _key(tenant, f"score {digest(repr(item))}")
        if not scores or not (session_id or scores[0].response_id):
            self.counts["unplaced"] += 1
        elif self._closed.get(key):
            self.counts["duplicates"] += 1
        else:
            self._closed.put(key, pack(_Closed(session_id, b"")), self.age)
            turn = Turn(tenant=tenant, session_id=session_id, trace_id="", observations=[*scores], late=True)
            if session_id:
                self._forward(_key(tenant, session_id), turn)
            else:
                self._broadcast(turn)

    def _add(self, trace: OpenTrace, item: Telemetry) -> None:
        if item in trace:
            self.counts["duplicates"] += 1
        elif len(trace) + len(trace.state.earlier) // 8 >= self.rules.limits.spans_per_trace:
            self.limit_hits["spans_per_trace"] += not trace.state.overflowed and len(trace) > 0
            self.counts["overflowed"] += 1
            trace.state.overflowed = True
        else:
            if isinstance(item, Span):
                self.counts["spans"] += 1
                self.counts[f"spans/{trace.state.tenant}"] += 1
                self.counts["late"] += bool(trace.state.earlier)
                if (child := trace.awaited.get(item.span_id)) and child.remote_parent:
                    self._gateways.came(_key(trace.state.tenant, child.service))
            trace.add(item, self.rules.mapping)

    def _find(self, key: str) -> OpenTrace | None:
        return next((queue[key] for queue in self._queues if key in queue), None)

    def _enqueue(self, key: str, trace: OpenTrace) -> None:
        for queue in self._queues:
            queue.pop(key, None)
        services = trace.called_services()
        if trace.has_root or (services and all(service in self._gateways for service in services)):
            self._rooted[key] = trace
        else:
            (self._called if services else self._rootless)[key] = trace

    def _hold(self, trace: OpenTrace, session_id: str) -> None:
        state = trace.state
        if state.held_session:
            released = Hold(state.tenant, state.held_session, state.trace_id, None)
            self._forward(_key(state.tenant, state.held_session), released)
        if session_id:
            start = min((span.start for span in trace.spans.values()), default=0)
            self._forward(_key(state.tenant, session_id), Hold(state.tenant, session_id, state.trace_id, start))
        state.held_session = session_id

    def _expire(self) -> None:
        waits = self.rules.sessions
        for trace in self._quiet(self._called, waits.turn_grace * _GRACES_FOR_A_CALLER):
            self._give_up_on_caller(trace)
        for trace in self._quiet(self._rooted, waits.turn_grace) + self._quiet(self._rootless, waits.rootless_quiet):
            self._close(trace)
        if surplus := self._closed.forget(self.age - waits.lateness, self.rules.limits.remembered_traces):
            self.limit_hits["remembered_traces"] += surplus

    def _quiet(self, queue: OrderedDict[str, OpenTrace], wait: float) -> list[OpenTrace]:
        quiet = []
        for trace in queue.values():
            if self.age - trace.state.touched < wait:
                break
            quiet.append(trace)
        return quiet

    def _give_up_on_caller(self, trace: OpenTrace) -> None:
        """The trace waits on as a rootless one, unless this shows its service to be behind a gateway."""
        key = _key(trace.state.tenant, trace.state.trace_id)
        self._rootless[key] = self._called.pop(key)
        unlearned = [service for service in trace.called_services() if service not in self._gateways]
        for service in unlearned:
            self._gateways.did_not_come(service)
        learned = any(service in self._gateways for service in unlearned)
        for waiting in list(self._rootless.values()) if learned else [trace]:
            if (services := waiting.called_services()) and all(service in self._gateways for service in services):
                self._close(waiting)

    def _close(self, trace: OpenTrace) -> None:
        state = trace.state
        key = _key(state.tenant, state.trace_id)
        for queue in self._queues:
            queue.pop(key, None)
        self._size -= state.size
        session_id = trace.session_id or self._linked_session(trace) or state.trace_id
        self._closed.put(key, pack(_Closed(session_id, trace.identities, trace.root)), self.age)
        with self._guard(state.trace_id):
            turn = trace.close(session_id, self.rules.mapping)
            if turn.observations:
                self.counts["turns"] += 1
                self._forward(_key(state.tenant, session_id), turn)
                state.held_session = "" if state.held_session == session_id else state.held_session
            elif trace.spans:
                self.counts["traces_without_agents"] += 1
        self._hold(trace, "")

    def _linked_session(self, trace: OpenTrace) -> str:
        """A trace with no session id of its own joins the one that it links to."""
        for _ in range(16):
            if not (linked := trace.linked_trace()):
                return trace.state.trace_id
            key = _key(trace.state.tenant, linked)
            if (other := self._find(key)) is None:
                return unpack(packed, _Closed).session_id if (packed := self._closed.get(key)) else linked
            if other.session_id:
                return other.session_id
            trace = other
        return ""

    def _needs(self) -> list[int]:
        return sorted({offset for queue in self._queues for trace in queue.values() for offset in trace.state.offsets})

    def _save(self) -> dict[str, bytes | None]:
        queues = [[trace.state for trace in queue.values()] for queue in self._queues]
        return self._closed.save() | {"open": pack(_Saved(queues, self._gateways))}

    def _load(self, parts: Mapping[str, bytes], records: Iterable[tuple[int, Record]]) -> None:
        saved = unpack(parts["open"], _Saved)
        self._closed.load(parts)
        self._gateways = saved.gateways
        for queue, states in zip(self._queues, saved.queues, strict=True):
            queue.update((_key(state.tenant, state.trace_id), OpenTrace(state)) for state in states)
            self._size += sum(state.size for state in states)
        for offset, record in records:
            tenant, traces, _ = _by_trace(record.message)
            for trace_id, items in traces.items():
                trace = self._find(_key(tenant, trace_id))
                if trace is not None and offset in trace.state.offsets:
                    for item in items:
                        if item not in trace and len(trace) < trace.state.kept:
                            trace.add(item, self.rules.mapping)


def _by_trace(message: Message | Decoded) -> tuple[str, dict[str, list[Telemetry]], int]:
    """The tenant, the items of each trace, and an item's mean size."""
    if isinstance(message, Export):
        message = Decoded(message.tenant, otlp.decode(message.signal, message.body), len(message.body))
    if not isinstance(message, Decoded):
        raise TypeError(f"a {type(message).__name__} does not belong in the log of spans")
    traces = defaultdict(list)
    for item in message.items:
        traces[item.trace_id].append(item)
    return message.tenant, traces, message.size // max(len(message.items), 1)


def _key(tenant: str, name: str) -> str:
    return f"{tenant}\0{name}"


def _touched(trace: OpenTrace) -> float:
    return trace.state.touched
