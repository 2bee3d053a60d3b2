"""The first stage: spans, by trace, to turns."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct, structs

from seamwatch.dialects.answers import read_answer
from seamwatch.dialects.changes import read_change
from seamwatch.dialects.order import WIDEST
from seamwatch.dialects.reviews import read_review
from seamwatch.dialects.scores import read_scores, scored_session
from seamwatch.formats import otlp
from seamwatch.model.export import Export
from seamwatch.model.ids import log_record_id
from seamwatch.model.observation import Visit
from seamwatch.model.session import Turn
from seamwatch.model.span import SECOND, LogRecord, Telemetry
from seamwatch.model.status import SPANS_OF
from seamwatch.primitives.codec import pack, unpack
from seamwatch.stages.core.expiring_map import ExpiringMap
from seamwatch.stages.core.keys import scoped
from seamwatch.stages.core.records import PAUSED, UNPARTITIONED, Decoded, Hold, Layout, Message, Overload, Record, Tick
from seamwatch.stages.core.stage import Stage
from seamwatch.stages.turns.contents import packed, unpacked
from seamwatch.stages.turns.open_trace import OpenTrace, RootStatus, TraceState
from seamwatch.stages.turns.open_traces import OpenTraces
from seamwatch.stages.turns.paused_traces import Paused, PausedTraces
from seamwatch.stages.turns.services import Services

_GRACES_FOR_A_CALLER = 3
_MOST_LINK_HOPS = 16


class _Closed(Struct, array_like=True):
    """What is remembered of a closed trace, to drop duplicates and to send late spans to the same session."""

    session_id: str
    identities: bytes
    root: str = ""
    was_cut: bool = False


class Turns(Stage):
    """Gathers spans by trace, and emits a `Turn` once a trace has been quiet for long enough."""

    name = "turns"
    feeds = "sessions"
    events = (
        "spans",
        "duplicates",
        "late",
        "overflowed",
        "unplaced",
        "turns",
        "traces_without_agents",
        "wide_joins",
        "paused",
    )

    def __init__(self, partition: int = 0, layout: Layout = UNPARTITIONED) -> None:
        super().__init__(partition, layout)
        self._open = OpenTraces()
        self._closed = ExpiringMap("closed")
        self._paused = PausedTraces()
        self._services = Services()
        self._reads_files = False
        """Files say whether they have more of a trace, so none needs to pause."""

    def __len__(self) -> int:
        return len(self._open) + len(self._paused)

    def _handle(self, message: Message | Decoded, offset: int) -> None:
        if type(message) is Overload:
            self._broadcast(message)
            self._broadcast(Tick())
            return
        self._attempt(f"offset {offset}", self._take_message, message, offset)
        limits = self.rules.limits
        while (is_crowded := len(self._open) > limits.open_traces) or self._open.size > limits.open_trace_bytes:
            if (quietest := self._open.quietest()) is None:
                break
            self.limit_hits["open_traces" if is_crowded else "open_trace_bytes"] += 1
            self._close(quietest, is_early=True)

    def _take_message(self, message: Message | Decoded, offset: int) -> None:
        tenant, traces, size = _by_trace(message)
        for item in traces.pop("", ()):
            if isinstance(message, Export) and message.from_reviewer:
                self._forward(tenant, read_answer(item) or read_review(item))
            elif posted := read_change(item, tenant):
                self._forward(posted.pipeline.name, posted)
            else:
                self._take_loose(tenant, item)
        unfinished = message.unfinished if isinstance(message, Decoded) else ()
        self._reads_files |= isinstance(message, Decoded)
        for trace_id, items in traces.items():
            self._attempt(trace_id, self._take, tenant, trace_id, items, size, offset, trace_id in unfinished)

    def _take(
        self, tenant: str, trace_id: str, items: list[Telemetry], size: int, offset: int, is_awaited: bool
    ) -> None:
        if self._paused.has_all(key := scoped(tenant, trace_id), items):
            self.counts["duplicates"] += len(items)
            return
        if (trace := self._open.get(key)) is None and (trace := self._resume(key)) is None:
            trace = self._begin(tenant, trace_id)
        state, size_before = trace.state, trace.contents.size
        added = self._add(trace, items, size)
        if not added and (state.root_status != "awaited" or is_awaited):
            return
        if state.root_status == "awaited":
            state.opened = self.age
        state.kept, state.touched = state.kept + added, self.age
        state.offsets.append(offset)
        self._open.put(trace, "awaited" if is_awaited else self._root_status(trace), trace.contents.size - size_before)
        if self.age - state.opened > self.rules.sessions.max_age:
            self._close(trace, is_early=True)
        # A trace with no session id holds a session named after itself, so that a trace that links to it cannot
        # overtake it.
        elif (session_id := trace.session_id or trace_id) != state.held_session:
            self._hold(trace, session_id)

    def _root_status(self, trace: OpenTrace) -> RootStatus:
        services = trace.called_services()
        if not (trace.has_root or self._services.are_behind_gateways(services)):
            return "called" if services else "rootless"
        for service in () if trace.lacks_parents else trace.services:
            self._services.finished(service)
        return "rooted"

    def _begin(self, tenant: str, trace_id: str) -> OpenTrace:
        """A new trace, or the rest of one that has closed."""
        state = TraceState(tenant=tenant, trace_id=trace_id, opened=self.age, touched=self.age)
        if remembered := self._closed.get(scoped(tenant, trace_id)):
            closed = unpack(remembered, _Closed)
            state.was_cut = closed.was_cut
            state.earlier, state.settled_session, state.root = closed.identities, closed.session_id, closed.root
        return OpenTrace(state, self.shelf)

    def _add(self, trace: OpenTrace, items: list[Telemetry], size: int) -> int:
        """Add items to a trace. Returns how many were new and within the limit."""
        state, counts, unseen = trace.state, self.counts, trace.unseen(items)
        counts["duplicates"] += len(items) - len(unseen)
        room = max(self.rules.limits.spans_per_trace - trace.total, 0)
        if len(unseen) > room:
            self.limit_hits["spans_per_trace"] += not state.overflowed and len(trace) + room > 0
            counts["overflowed"] += len(unseen) - room
            state.overflowed = True
            self._open.changed(trace)
            del unseen[room:]
        before = len(trace.spans)
        for service in trace.add(unseen, size, self.rules.mapping) if unseen else ():
            self._services.came(service)
        if spans := len(trace.spans) - before:
            counts["spans"] += spans
            counts[SPANS_OF + state.tenant] += spans
            counts["late"] += spans if state.earlier else 0
        return len(unseen)

    def _take_loose(self, tenant: str, item: Telemetry) -> None:
        """Route a score that has no trace: to its session or, if it names only a response, to every partition."""
        if not isinstance(item, LogRecord):
            self.counts["unplaced"] += 1
            return
        scores, session_id = read_scores([], [item]), scored_session(item)
        key = scoped(tenant, f"score {log_record_id(item)}")
        if not scores or not (session_id or scores[0].response_id):
            self.counts["unplaced"] += 1
        elif self._closed.get(key):
            self.counts["duplicates"] += 1
        else:
            self._closed.put(key, pack(_Closed(session_id, b"")), self.age)
            turn = Turn(tenant=tenant, session_id=session_id, trace_id="", observations=[*scores], late=True)
            if session_id:
                self._forward(scoped(tenant, session_id), turn)
            else:
                self._broadcast(turn)

    def _hold(self, trace: OpenTrace, session_id: str) -> None:
        state = trace.state
        if state.held_session:
            released = Hold(state.tenant, state.held_session, state.trace_id, None)
            self._forward(scoped(state.tenant, state.held_session), released)
        if session_id:
            self._forward(scoped(state.tenant, session_id), Hold(state.tenant, session_id, state.trace_id, trace.start))
        state.held_session = session_id

    def _expire(self) -> None:
        waits, quiet = self.rules.sessions, self._open.quiet
        for trace in quiet("called", self.age, waits.turn_grace * _GRACES_FOR_A_CALLER):
            self._give_up_on_caller(trace)
        for trace in quiet("rooted", self.age, waits.turn_grace):
            self._close(trace)
        for trace in quiet("rootless", self.age, waits.rootless_quiet):
            is_usually_whole = not self._services.finishing.keys().isdisjoint(trace.services)
            may_go_on = trace.is_unfinished and is_usually_whole and not (trace.state.overflowed or self._reads_files)
            (self._pause if may_go_on and waits.pause > waits.rootless_quiet else self._close)(trace)
        self._end_pauses()
        if surplus := self._closed.forget(self.age - waits.lateness, self.rules.limits.remembered_traces):
            self.limit_hits["remembered_traces"] += surplus

    def _pause(self, trace: OpenTrace) -> None:
        """Its session stays open. Later turns no longer wait for it, since its root may have been lost."""
        self._open.remove(trace)
        self.counts["paused"] += 1
        state = structs.replace(trace.state, offsets=[])
        self._forward(
            scoped(state.tenant, state.held_session), Hold(state.tenant, state.held_session, state.trace_id, PAUSED)
        )
        self._paused.pause(trace.key, Paused(state, packed(trace.contents.take()), trace.identities), self.age)

    def _resume(self, key: str) -> OpenTrace | None:
        if not (paused := self._paused.resume(key, self.age)):
            return None
        trace = OpenTrace(structs.replace(paused.state, opened=self.age, touched=self.age), self.shelf)
        self._refill(trace, paused)
        self._open.put(trace, "rootless")
        return trace

    def _refill(self, trace: OpenTrace, paused: Paused) -> None:
        for item in unpacked(paused.frame):
            trace.add(trace.unseen([item]), paused.state.size // max(paused.state.kept, 1), self.rules.mapping)

    def _end_pauses(self) -> None:
        waits, room = self.rules.sessions, self.rules.limits.paused_trace_bytes // self.layout.turns
        paused_by = self.age - waits.pause + waits.rootless_quiet
        while key := (overdue := self._paused.overdue(paused_by)) or self._paused.surplus(room):
            if not overdue:
                self.limit_hits["paused_trace_bytes"] += 1
            if (trace := self._resume(key)) is not None:
                self._close(trace, is_early=not overdue)

    def _give_up_on_caller(self, trace: OpenTrace) -> None:
        """Stop expecting a remote parent soon. The trace waits as rootless, or closes if it is behind a gateway."""
        self._open.put(trace, "rootless")
        are_behind_gateways = self._services.are_behind_gateways
        unlearned = [service for service in trace.called_services() if not are_behind_gateways([service])]
        for service in unlearned:
            self._services.did_not_come(service)
        learned = any(are_behind_gateways([service]) for service in unlearned)
        for waiting in self._open.quiet("rootless", self.age, 0) if learned else [trace]:
            if are_behind_gateways(waiting.called_services()):
                self._close(waiting)

    def _close(self, trace: OpenTrace, *, is_early: bool = False) -> None:
        state = trace.state
        self._open.remove(trace)
        self._paused.forget(trace.key)
        session_id = trace.session_id or self._linked_session(trace) or state.trace_id
        was_cut = trace.lacks_parents or (is_early and trace.is_unfinished)
        self._closed.put(trace.key, pack(_Closed(session_id, trace.identities, trace.root, was_cut)), self.age)
        self._attempt(state.trace_id, self._read, trace, session_id, is_early)
        self.shelf.take_back(trace.contents)  # if it was set aside unread
        self._hold(trace, "")

    def _read(self, trace: OpenTrace, session_id: str, is_early: bool) -> None:
        state, turn = trace.state, trace.close(session_id, self.rules.mapping, is_early=is_early)
        turn.received = int((self.time - (self.age - state.touched)) * SECOND)
        if turn.observations:
            self.counts["turns"] += 1
            if len(trace.spans) > WIDEST:
                self.counts["wide_joins"] += sum(len(visit.follows) >= WIDEST for visit in turn.all(Visit))
            self._forward(scoped(state.tenant, session_id), turn)
            state.held_session = "" if state.held_session == session_id else state.held_session
        elif trace.spans:
            self.counts["traces_without_agents"] += 1

    def _linked_session(self, trace: OpenTrace) -> str:
        """The session for a trace with no session id of its own: that of the trace that it links to."""
        for _ in range(_MOST_LINK_HOPS):
            if not (linked := trace.linked_trace):
                return trace.state.trace_id
            key = scoped(trace.state.tenant, linked)
            if (other := self._open.get(key)) is None:
                return unpack(closed, _Closed).session_id if (closed := self._closed.get(key)) else linked
            if other.session_id:
                return other.session_id
            trace = other
        return ""

    def release(self) -> None:
        for trace in self._open:
            self.shelf.take_back(trace.contents)

    def _needs(self) -> list[int]:
        return self._open.offsets()

    def _save(self) -> dict[str, bytes | None]:
        return self._closed.save() | self._open.save() | self._paused.save() | {"gateways": pack(self._services)}

    def _load(self, parts: Mapping[str, bytes]) -> None:
        self._closed.load(parts)
        self._paused.load(parts)
        self._services = unpack(parts["gateways"], Services)
        for trace in self._open.load(parts, self.shelf):
            if paused := self._paused.first_part(trace.key):
                self._refill(trace, paused)

    def read_again(self, record: Record, offset: int) -> None:
        tenant, traces, size = _by_trace(record.message)
        for trace_id, items in traces.items():
            if (trace := self._open.get(scoped(tenant, trace_id))) is not None and offset in trace.state.offsets:
                trace.add(trace.unseen(items)[: trace.state.kept - len(trace)], size, self.rules.mapping)


def _by_trace(message: Message | Decoded) -> tuple[str, dict[str, list[Telemetry]], int]:
    """The tenant, the items of each trace, and an item's mean size."""
    if isinstance(message, Export):
        items = otlp.decode(message.signal, message.body, keeps_long_texts=True)
        message = Decoded(message.tenant, items, len(message.body))
    if not isinstance(message, Decoded):
        raise TypeError(f"a {type(message).__name__} does not belong in the log of spans")
    traces = defaultdict(list)
    for item in message.items:
        traces[item.trace_id].append(item)
    return message.tenant, traces, message.size // max(len(message.items), 1)
