"""The second stage: turns, by session, to evidence."""

from bisect import insort
from collections.abc import Iterable, Mapping
from functools import partial

from msgspec import Struct, field, structs

from seamwatch.causes import measures
from seamwatch.causes.fingerprints import fingerprints
from seamwatch.grading.runner import CollectedEvidence
from seamwatch.lineage.activity import TurnActivity
from seamwatch.lineage.follow import follow
from seamwatch.lineage.state import Lineage
from seamwatch.model.change import Posted
from seamwatch.model.grading import Grading
from seamwatch.model.judge import Answer
from seamwatch.model.limits import OVERLOAD
from seamwatch.model.observation import Handoff, Score, Visit
from seamwatch.model.review import Review
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.model.verdict import Hop
from seamwatch.primitives.codec import pack, unpack
from seamwatch.stages.core.expiring_map import ExpiringMap
from seamwatch.stages.core.keys import scoped, unscoped
from seamwatch.stages.core.merge import SourceMerge
from seamwatch.stages.core.records import PAUSED, UNPARTITIONED, Hold, Layout, LeftOut, Message, Overload, Record
from seamwatch.stages.core.stage import SIDE_BY_SIDE, Stage, Steps
from seamwatch.stages.sessions.candidates import Candidates
from seamwatch.stages.sessions.clipping import within_limits
from seamwatch.stages.sessions.late_scores import LooseScores, is_only_scores
from seamwatch.stages.sessions.narrowing import narrow
from seamwatch.stages.sessions.open_session import OpenSession, SessionSummary
from seamwatch.stages.sessions.open_turns import OpenTurns
from seamwatch.stages.sessions.sampler import Sampler
from seamwatch.stages.sessions.shared_ids import FRESH_STARTS
from seamwatch.stages.sessions.shedding import Shedding
from seamwatch.text.parsed import trim_readings

_MAX_WAITING_TURNS = 32
_SHARED_FOR = 7 * 86_400
_LONG_TURN = 2**15
"""In characters. A longer turn is graded at once, since reading a text takes many times its size in memory."""


class _Saved(Struct):
    """The stage's small state, saved as one part of a snapshot."""

    holds: OpenTurns
    sampler: Sampler
    due: dict[str, Turn | None]
    candidates: Candidates = field(default_factory=Candidates)


class Sessions(Stage):
    """Joins turns into sessions, finds their handoffs, and emits a `Grading` for each turn and each session's end."""

    name = "sessions"
    feeds = "trends"
    events = ("unplaced", "lone_agents", "shared_ids")

    def __init__(self, partition: int = 0, layout: Layout = UNPARTITIONED) -> None:
        super().__init__(partition, layout)
        self._inbox = SourceMerge(layout.turns)
        # Sessions are kept serialised: that is small, and a turn that raises cannot leave one half changed.
        self._open = ExpiringMap("open")
        self._ended = ExpiringMap("ended")
        self._shared = ExpiringMap("shared")
        """The session ids that turned out to be everyone's. Each of their traces is a session by itself."""
        self._due: dict[str, Turn | None] = {}
        """The sessions that await the next round of grading, each with its new turn if it has one."""
        self._holds = OpenTurns()
        self._sampler = Sampler()
        self._shedding = Shedding(self._open, self._ended)
        self._candidates = Candidates()
        self._scores = LooseScores()

    def __len__(self) -> int:
        return len(self._open) + len(self._due) + len(self._scores)

    @property
    def held_bytes(self) -> int:
        """In its maps, before compression."""
        return self._open.size + self._ended.size + self._scores.size

    @property
    def _room(self) -> int:
        """For open sessions. Ended ones and waiting scores may each take a quarter as much again."""
        return self.rules.limits.open_session_bytes // self.layout.sessions

    def _admit(self, record: Record) -> Iterable[Record]:
        return self._inbox.admit(record, self.rules.limits.waiting_records, self.limit_hits)

    def _handle(self, message: Message, offset: int) -> None:
        if type(message) is Hold or type(message) is Turn:
            self._take(self._unshared(message) if len(self._shared) else message)
        elif type(message) is Overload:
            self._shedding.overloaded(self.age, self.rules)
        elif isinstance(message, Posted | Review | Answer):
            self._catch_up()
            self._forward(_routing_key(message.pipeline), message)
        else:
            self._set_aside_stray(message, offset)

    def _is_left_out(self, key: str, turn: Turn) -> bool:
        if pipeline := self._shedding.begins_to_leave_out(key, turn, self.age):
            self.limit_hits[OVERLOAD] += 1
            self._forward(_routing_key(pipeline), LeftOut(pipeline))
        return self._shedding.leaves_out(key, self.age, self.rules)

    def _unshared(self, message: Hold | Turn) -> Hold | Turn:
        key = scoped(message.tenant, message.session_id)
        if not message.trace_id or self._shared.get(key) is None:
            return message
        self._shared.put(key, b"", self.age)
        self._holds.release(key, message.trace_id)
        return structs.replace(message, session_id=message.trace_id)

    def _take(self, message: Hold | Turn) -> None:
        key = scoped(message.tenant, message.session_id)
        is_scores = type(message) is Turn and is_only_scores(message)
        if is_scores or key in self._due or len(self._due) == SIDE_BY_SIDE:
            self._catch_up()
        if type(message) is Hold and message.start is not None:
            self._holds.place(key, message.trace_id, message.start, self.age)
            if message.start != PAUSED:
                return
        else:
            self._holds.release(key, message.trace_id)
        if type(message) is Turn and self._is_left_out(key, message):
            return
        self._due[key] = None
        if type(message) is Turn and is_scores:
            self._attempt(message.session_id, self._place_scores, message)
        elif type(message) is Turn:
            self._take_turn(key, message)

    def _take_turn(self, key: str, turn: Turn) -> None:
        self._due[key], size = within_limits(turn, self.rules.limits, self.limit_hits)
        if size > _LONG_TURN:
            self._catch_up()

    def _catch_up(self) -> None:
        trim_readings()
        due, self._due = self._due, {}
        self._side_by_side((unscoped(key), self._advance(key, turn)) for key, turn in due.items())
        while (is_crowded := len(self._open) > self.rules.limits.open_sessions) or self._open.size > self._room:
            self.limit_hits["open_sessions" if is_crowded else "open_session_bytes"] += 1
            self._end(self._open.oldest() or "")

    def _advance(self, key: str, turn: Turn | None) -> Steps:
        session = unpack(packed, OpenSession) if (packed := self._open.get(key)) else None
        if session and turn and self.age - session.opened > self.rules.sessions.max_age:
            self._end(key)
            session = None
        if not session and turn and not turn.all(Visit) and (ended := self._ended.get(key)):
            self._grade_late(turn, unpack(ended, SessionSummary))
            return
        if turn and not session:
            session = OpenSession(tenant=turn.tenant, id=turn.session_id, opened=self.age)
            if self._ended.get(key):
                session.mark_resumed()
        if session:
            if turn:
                insort(session.waiting, turn, key=lambda waiting: waiting.start)
            earliest_open = self._holds.earliest_start(key)
            if earliest_open is not None and len(session.waiting) > _MAX_WAITING_TURNS:
                self.limit_hits["waiting_turns"] += 1
            while session.waiting and (
                earliest_open is None
                or session.waiting[0].start <= earliest_open
                or len(session.waiting) > _MAX_WAITING_TURNS
            ):
                yield from self._grade(session, turn := session.waiting.pop(0))
                self._holds.note_end_of(turn, key, self.age)
                if session.fresh_starts >= FRESH_STARTS and self._shared.get(key) is None:
                    yield from self._split_up(key, session)
            self._open.put(key, pack(session), self.age)

    def _split_up(self, key: str, session: OpenSession) -> Steps:
        self.counts["shared_ids"] += 1
        self._shared.put(key, b"", self.age)
        waiting, session.waiting = session.waiting, []
        for turn in waiting:
            yield from self._advance(
                scoped(turn.tenant, turn.trace_id), structs.replace(turn, session_id=turn.trace_id)
            )

    def _grade(self, session: OpenSession, turn: Turn) -> Steps:
        previous_end = session.summary.end if session.summary.pipeline else None
        turn = session.join(turn)
        if not (pipeline := session.summary.pipeline):
            self.counts["unplaced"] += len(turn.all(Score))
            return
        hops = [Hop(handoff.kind, handoff.sender, handoff.receiver) for handoff in turn.all(Handoff)]
        if narrowed := narrow(turn, self.rules.limits.visits_per_turn):
            self.limit_hits["visits_per_turn"] += 1
            turn = narrowed.turn
        yield
        activity = follow(session.lineage, turn, self.rules.limits)
        evidence = CollectedEvidence()
        yield from self.runner.observe(session.view(self.rules, pipeline, turn, activity), session.notes, evidence)
        yield
        self.limit_hits.update(activity.limit_hits)
        if narrowed:
            narrowed.note_in(session.lineage)
        if forgotten := session.lineage.trim(self.rules.limits.facts_per_session):
            self.limit_hits["facts_per_session"] += forgotten
        if not session.remember(turn, self.rules.limits.sample_bytes):
            self.limit_hits["sample_bytes"] += 1
        session.sampled |= self._sampler.wants([pipeline, *evidence.sample_keys], self.rules.sessions.sample_one_in)
        if previous_end is None and self.rules.retention.session_bytes:
            session.keeps_text = self._sampler.has_room_for_text(
                pipeline, self.rules.retention.texts_per_hour, self.time
            )
        results = measures.tool_results(turn)
        met = fingerprints(turn, results)
        if self.has_judge:
            session.meet(met)
        grading = session.grading(
            pipeline,
            evidence,
            gap=None if previous_end is None else session.summary.end - previous_end,
            handoffs=hops,
            efforts=measures.efforts(turn),
            times=measures.times(turn),
            readings=measures.readings(results),
            fingerprints=self._sampler.abridge(met, pipeline, self.age),
            sampled_turns=session.sample() if session.sampled else [],
            kept_turn=b"".join(session.sample()[-1:]) if session.keeps_text and not session.sampled else b"",
        )
        self._send(grading)
        yield
        for scores in self._scores.claim(turn, self.age):
            self._grade_late(structs.replace(scores, session_id=session.id), session.summary)

    def _place_scores(self, turn: Turn, may_wait: bool = True) -> None:
        """Grade a turn of scores with its session, or park it. Scores do not keep a session open or move its time."""
        turn = structs.replace(turn, session_id=self._scores.session_of(turn))
        key = scoped(turn.tenant, turn.session_id)
        session = unpack(packed, OpenSession) if (packed := self._open.get(key)) else None
        summary = session.summary if session else unpack(self._ended.get(key) or pack({}), SessionSummary)
        is_ready = summary.pipeline and not (session and session.waiting) and not self._scores.is_early(turn)
        if may_wait and not is_ready and self._scores.park(turn, self.age):
            return
        if summary.pipeline:
            self._grade_late(turn, summary)
        elif turn.session_id or self.layout.sessions == 1:  # else another partition may have had its response
            self.counts["unplaced"] += len(turn.observations)

    def _grade_late(self, turn: Turn, summary: SessionSummary) -> None:
        """Grade a turn from its session's summary alone, as for a score that comes after the session ended."""
        session = OpenSession(tenant=turn.tenant, id=turn.session_id, opened=self.age, summary=summary)
        session.lineage = Lineage(handoffs=summary.handoffs)
        if summary.pipeline:
            evidence = CollectedEvidence()
            view = session.view(self.rules, summary.pipeline, turn, TurnActivity())
            list(self.runner.observe(view, session.notes, evidence))
            self._send(session.grading(summary.pipeline, evidence, gap=0, times=measures.times(turn)))

    def _expire(self) -> None:
        waits = self.rules.sessions
        if forgotten := self._shedding.expire(self.age, self.rules):
            self.limit_hits["remembered_traces"] += forgotten
        self._holds.forget(placed_before=self.age - waits.max_age - 2 * waits.rootless_quiet, pause=waits.pause)
        while (key := self._open.oldest(put_by=self.age - waits.idle)) is not None:
            self._holds.end_wait(key, placed_by=self.age - waits.pause)
            if key not in self._holds:
                self._end(key)
            elif self._holds.earliest_start(key) == PAUSED:
                rested = structs.replace(unpack(self._open.get(key) or b"", OpenSession), opened=self.age)
                self._open.put(key, pack(rested), self.age)
            else:
                self._open.put(key, self._open.get(key) or b"", self.age)
        limits, horizon = self.rules.limits, self.age - waits.lateness
        for turn in self._scores.overdue(self.age - waits.rootless_quiet, limits.waiting_records, self._room // 4):
            self._attempt(turn.session_id, partial(self._place_scores, may_wait=False), turn)
        self._shared.forget(self.age - _SHARED_FOR, limits.open_sessions)
        if surplus := sum(kept.forget(horizon, limits.remembered_traces) for kept in (self._ended, self._scores)):
            self.limit_hits["remembered_traces"] += surplus
        while self._ended.size > self._room // 4:
            self.limit_hits["open_session_bytes"] += 1
            self._ended.pop(self._ended.oldest() or "")

    def _end(self, key: str) -> None:
        self._attempt(unscoped(key), self._conclude, key, self._open.pop(key) or b"")

    def _conclude(self, key: str, packed: bytes) -> None:
        session = unpack(packed, OpenSession)
        for turn in session.waiting:
            list(self._grade(session, turn))
        if pipeline := session.summary.pipeline:
            self._ended.put(key, pack(session.summary), self.age)
            nothing = Turn(tenant=session.tenant, session_id=session.id, trace_id="", observations=[])
            evidence = self.runner.conclude(session.view(self.rules, pipeline, nothing, TurnActivity()), session.notes)
            self.counts["lone_agents"] += not session.summary.handoffs
            turns = session.sample() if evidence.needs_sample else []
            candidate = self._candidates.offer(session, pipeline, self.rules.judge) if self.has_judge else None
            self._send(session.grading(pipeline, evidence, gap=0, final=True, sampled_turns=turns, candidate=candidate))

    def _send(self, grading: Grading) -> None:
        self._forward(_routing_key(grading.pipeline), grading)

    def _save(self) -> dict[str, bytes | None]:
        saved = _Saved(self._holds, self._sampler, self._due, self._candidates)
        own = {"inbox": self._inbox.save(), "holds": pack(saved)} | self._shedding.save()
        return self._open.save() | self._ended.save() | self._shared.save() | self._scores.save() | own

    def _load(self, parts: Mapping[str, bytes]) -> None:
        saved = unpack(parts["holds"], _Saved)
        self._holds, self._sampler, self._due = saved.holds, saved.sampler, saved.due
        self._candidates = saved.candidates
        self._inbox.load(parts["inbox"])
        self._open.load(parts)
        self._ended.load(parts)
        self._shared.load(parts)
        self._shedding.load(parts)
        self._scores.load(parts)


def _routing_key(pipeline: PipelineKey) -> str:
    return "\0".join(structs.astuple(pipeline))
