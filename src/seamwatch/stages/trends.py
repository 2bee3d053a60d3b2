"""The third stage: evidence, by pipeline, to verdicts and incidents."""

import heapq
from collections import deque
from collections.abc import Iterable, Mapping

from msgspec import Struct, structs

from seamwatch.model.change import Posted
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.stored import digest, pack, unpack
from seamwatch.model.verdict import OTHER
from seamwatch.stages.inbox import Inbox
from seamwatch.stages.records import PIPELINE_STATUS, SAMPLE, UNPARTITIONED, Layout, Message, Record
from seamwatch.stages.stage import Stage
from seamwatch.trends.pipeline import Pipeline, PipelineState

_PIPELINE = "pipeline/"

_Waiting = tuple[int, str, int, Grading, dict[int, int]]
"""Span time, session id and order of arrival, to sort by; then the grading and the versions that it met."""


class _Saved(Struct):
    waiting: list[_Waiting]
    arrivals: list[tuple[float, int]]


class Trends(Stage):
    """Gradings wait one turn grace, to be put in span order: learning must not depend on which arrived first."""

    name = "trends"

    def __init__(self, partition: int = 0, layout: Layout = UNPARTITIONED) -> None:
        super().__init__(partition, layout)
        self._inbox = Inbox(layout.sessions)
        self._pipelines: dict[PipelineKey, Pipeline] = {}
        self._dirty: dict[PipelineKey, Pipeline] = {}
        self._waiting: list[_Waiting] = []
        self._arrivals: deque[tuple[float, int]] = deque()

    def __len__(self) -> int:
        return len(self._waiting)

    def _admit(self, record: Record) -> Iterable[Record]:
        return self._inbox.admit(record, self.rules.limits.waiting_records, self.limit_hits)

    def _handle(self, message: Message, offset: int) -> None:
        if isinstance(message, Posted):
            if self._has_room_for(message.pipeline):
                self._pipeline(message.pipeline).watch.post(message)
            return
        with self._guard(getattr(message, "session_id", f"offset {offset}")):
            if not isinstance(message, Grading):
                raise TypeError(f"a {type(message).__name__} does not belong in the log of gradings")
            grading = self._within_limit(message)
            # Now, because only the first grading to arrive has a long prompt's text.
            watch = self._pipeline(grading.pipeline).watch
            fingerprints = grading.fingerprints + watch.values.fingerprints(grading.readings)
            versions = watch.ledger.identify(fingerprints, self.rules.limits.versions_per_part, self.limit_hits)
            self.counts["gradings"] += 1
            order = (grading.end, grading.session_id, self.counts["gradings"])
            heapq.heappush(self._waiting, (*order, structs.replace(grading, fingerprints=[], readings=[]), versions))
            self._arrivals.append((self.age, grading.end))
        if len(self._waiting) > self.rules.limits.waiting_records:
            self.limit_hits["waiting_records"] += 1
            self._judge_next()

    def _has_room_for(self, key: PipelineKey) -> bool:
        if key in self._pipelines or len(self._pipelines) < self.rules.limits.pipelines:
            return True
        self.limit_hits["pipelines"] += 1
        return False

    def _within_limit(self, grading: Grading) -> Grading:
        if self._has_room_for(grading.pipeline):
            return grading
        other = PipelineKey(grading.pipeline.tenant, OTHER)
        return structs.replace(grading, pipeline=other, evidence={}, fingerprints=[], readings=[], sample=None)

    def _pipeline(self, key: PipelineKey) -> Pipeline:
        if key not in self._pipelines:
            self._pipelines[key] = Pipeline.new(key)
        self._dirty[key] = self._pipelines[key]
        return self._pipelines[key]

    def _expire(self) -> None:
        while self._arrivals and self.age - self._arrivals[0][0] >= self.rules.sessions.turn_grace:
            _, up_to = self._arrivals.popleft()
            while self._waiting and self._waiting[0][0] <= up_to:
                self._judge_next()

    def _judge_next(self) -> None:
        *_, grading, versions = heapq.heappop(self._waiting)
        with self._guard(grading.session_id):
            pipeline = self._pipeline(grading.pipeline)
            judged = pipeline.judge(grading, versions, self.rules, self.limit_hits, self._announce)
            self._emit("verdicts", self.partition, judged)

    def _announce(self, incident: Incident) -> None:
        # A copy, since the original goes on changing.
        self._emit("incidents", self.partition, unpack(pack(incident), Incident))

    def _save(self) -> dict[str, bytes | None]:
        parts: dict[str, bytes | None] = {
            "inbox": self._inbox.save(),
            "waiting": pack(_Saved(self._waiting, list(self._arrivals))),
        }
        for key, pipeline in self._dirty.items():
            name = digest(*structs.astuple(key))
            parts[_PIPELINE + name] = pack(pipeline.state())
            parts[PIPELINE_STATUS + name] = pack(pipeline.status(self.partition, self.rules))
            parts |= {SAMPLE + sample: packed for sample, packed in pipeline.samples.changes().items()}
        self._dirty.clear()
        return parts

    def _load(self, parts: Mapping[str, bytes], records: Iterable[tuple[int, Record]]) -> None:
        saved = unpack(parts["waiting"], _Saved)
        self._waiting, self._arrivals = saved.waiting, deque(saved.arrivals)
        self._inbox.load(parts["inbox"])
        samples = {name.removeprefix(SAMPLE): packed for name, packed in parts.items() if name.startswith(SAMPLE)}
        for name, packed in parts.items():
            if name.startswith(_PIPELINE):
                pipeline = Pipeline(unpack(packed, PipelineState), samples)
                self._pipelines[pipeline.key] = pipeline
