"""The third stage: evidence, by pipeline, to verdicts and incidents."""

from collections.abc import Iterable, Mapping

from msgspec import structs

from seamwatch.incidents.context import IncidentContext
from seamwatch.model.change import Posted
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Incident
from seamwatch.model.judge import OVER_BUDGET, Answer, Question
from seamwatch.model.kept import Kept, Pinned
from seamwatch.model.review import Review
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Judged
from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.digest import digest
from seamwatch.primitives.room import CROWDED_OUT
from seamwatch.redaction import redact, redact_grading, redact_record
from seamwatch.stages.core.merge import SourceMerge
from seamwatch.stages.core.records import (
    PIPELINE_STATUS,
    QUESTION,
    SAMPLE,
    UNPARTITIONED,
    Layout,
    LeftOut,
    Message,
    Record,
)
from seamwatch.stages.core.stage import Stage
from seamwatch.stages.trends.pipeline import Pipeline, PipelineState
from seamwatch.stages.trends.reorder import ReorderBuffer
from seamwatch.stages.trends.retention import Ages
from seamwatch.stages.trends.tenants import Tenants, other_of

_PIPELINE, _HISTORY, _JUDGED, _AGES, _SWEPT = "pipeline/", "history/", "judged/", "ages/", "swept"


class Trends(Stage):
    """Turns gradings into verdicts and incidents. Gradings wait one `turn_grace`, to be handled in span order."""

    name = "trends"

    def __init__(self, partition: int = 0, layout: Layout = UNPARTITIONED) -> None:
        super().__init__(partition, layout)
        self._inbox = SourceMerge(layout.sessions)
        self._pipelines: dict[PipelineKey, Pipeline] = {}
        self._dirty: dict[PipelineKey, Pipeline] = {}
        self._tenants = Tenants(self.limit_hits, self._put_out)
        self._waiting = ReorderBuffer()
        self._ages: dict[PipelineKey, Ages] = {}
        self._swept = 0.0
        self._swept_parts: dict[str, bytes | None] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def _admit(self, record: Record) -> Iterable[Record]:
        return self._inbox.admit(record, self.rules.limits.waiting_records, self.limit_hits)

    def _handle(self, message: Message, offset: int) -> None:
        if isinstance(message, Grading):
            self._attempt(message.session_id, self._take, message)
        elif isinstance(message, Posted):
            if self._admits((posted := redact_record(message)).pipeline, posted.summary):
                self._pipeline(posted.pipeline).monitor.post(posted)
        elif isinstance(message, LeftOut):
            self._attempt(message.pipeline.name, self._count_left_out, message.pipeline)
        elif isinstance(message, Review):
            self._attempt(f"review {message.id}", self._review, structs.replace(message, note=redact(message.note)))
        elif isinstance(message, Answer):
            self._attempt(f"answer {message.question}", self._hear, message)
        else:
            self._set_aside_stray(message, offset)
        if len(self._waiting) > self.rules.limits.waiting_records:
            self.limit_hits["waiting_records"] += 1
            grading, versions = self._waiting.pop()
            self._attempt(grading.session_id, self._decide, grading, versions)

    def _take(self, grading: Grading) -> None:
        grading = self._within_limit(redact_grading(grading))
        # Versions are identified before reordering, because only the first grading to arrive has a long prompt's text.
        pipeline = self._pipeline(grading.pipeline)
        grading = pipeline.monitor.dated(grading, self.rules)
        versions = {} if grading.is_old else pipeline.monitor.identify(grading, self._context(pipeline))
        self.counts["gradings"] += 1
        self._waiting.add(structs.replace(grading, fingerprints=[], readings=[]), versions, self.age)

    def _count_left_out(self, key: PipelineKey) -> None:
        key = redact_record(key)
        self._pipeline(key if key in self._pipelines else other_of(key)).monitor.uncounted.sampled_out += 1

    def _review(self, review: Review) -> None:
        pipeline = self._pipeline(review.pipeline) if review.pipeline in self._pipelines else None
        taken = pipeline and pipeline.review(review, self.runner, self.limit_hits, self._announce)
        self.counts["reviews" if taken else "reviews_too_late"] += 1

    def _hear(self, answer: Answer) -> None:
        pipeline = self._pipeline(answer.pipeline) if answer.pipeline in self._pipelines else None
        if not (pipeline and (heard := pipeline.hear(answer, self.runner, self._context(pipeline)))):
            self.counts["answers_unawaited"] += 1
        elif heard[1].verdicts:
            self._publish(pipeline, *heard, versions={})

    def _publish(self, pipeline: Pipeline, grading: Grading, judged: Judged, versions: dict[int, int]) -> None:
        self._emit("verdicts", self.partition, judged)
        turns = grading.sampled_turns or ([grading.kept_turn] if grading.kept_turn else [])
        if self.rules.retention.session_bytes and (judged.opens or judged.verdicts or judged.handoffs or turns):
            kept = Kept(
                judged=judged,
                began=grading.began,
                end=grading.end,
                moved_by=grading.moved_by,
                versions=list(versions.values()),
                turns=turns,
                is_in_an_incident=not grading.is_old and pipeline.is_part_of_an_incident(judged.verdicts),
            )
            self._emit("archive", self.partition, kept)

    def _context(self, pipeline: Pipeline) -> IncidentContext:
        return pipeline.context(self.rules, self.limit_hits, self._announce)

    def _admits(self, key: PipelineKey, session_id: str) -> bool:
        return self._tenants.admit(key, session_id, self.age, self.rules.limits.pipelines)

    def _within_limit(self, grading: Grading) -> Grading:
        key = grading.pipeline
        if grading.gap is None:
            is_watched = self._admits(key, grading.session_id)
        else:
            is_watched = key in self._pipelines or self._tenants.has_vacancy(key.tenant, self.rules.limits.pipelines)
        if is_watched:
            return grading
        without_text = structs.replace(grading, sampled_turns=[], kept_turn=b"", candidate=None)
        return structs.replace(without_text, pipeline=other_of(key), evidence={}, fingerprints=[], readings=[])

    def _put_out(self, key: PipelineKey) -> bool:
        """Make room for another. Its gradings that wait are decided first, and its totals go to `(other)`."""
        for grading, versions in self._waiting.take_out(key):
            self._attempt(grading.session_id, self._decide, grading, versions)
        if (pipeline := self._pipelines[key]).must_stay:
            return False
        other, own = self._pipeline(other_of(key)).state, pipeline.state
        other.sessions, other.begun = other.sessions + own.sessions, other.begun + own.begun
        other.handoffs += own.handoffs
        self._forget(pipeline)
        return True

    def _pipeline(self, key: PipelineKey) -> Pipeline:
        if key not in self._pipelines:
            self._pipelines[key] = Pipeline.new(key)
            self._tenants.add(key)
        self._dirty[key] = self._pipelines[key]
        return self._pipelines[key]

    def _expire(self) -> None:
        for grading, versions in self._waiting.due(self.age, self.rules.sessions.turn_grace):
            self._attempt(grading.session_id, self._decide, grading, versions)
        if self.time - self._swept >= self.rules.retention.sweep_every:
            self._sweep()

    def _sweep(self) -> None:
        """Apply retention. It goes by `time` rather than `age`, since downtime counts towards how long data is kept."""
        last_sweep, self._swept = self._swept or self.time, self.time
        awaited = self._waiting.pipelines()
        for key, pipeline in list(self._pipelines.items()):
            self._attempt(key.name, self._sweep_one, pipeline, last_sweep, key in awaited)

    def _sweep_one(self, pipeline: Pipeline, last_sweep: float, is_awaited: bool) -> None:
        ages, retention = self._ages.setdefault(pipeline.key, Ages()), self.rules.retention
        before = ages.since
        if ages.sweep(pipeline, retention, last_sweep, self.time):
            self._dirty[pipeline.key] = pipeline
        if ages.idle_for(pipeline, self.time) >= retention.history and not is_awaited:
            self._forget(pipeline)
            self._tenants.forget_if_empty(pipeline.key.tenant)
        elif ages.since != before:
            self._swept_parts[_AGES + _name(pipeline.key)] = pack(ages)

    def _forget(self, pipeline: Pipeline) -> None:
        for session_id in list(pipeline.samples.failed):
            pipeline.samples.drop(session_id)
        for question in pipeline.questions.names():
            pipeline.give_up(question)
        for history in (pipeline.monitor.history, pipeline.monitor.judged):
            for session_id in list(history.rows):
                history.drop(session_id)
        names = [*self._parts_of(pipeline), *(kind + _name(pipeline.key) for kind in (_AGES, PIPELINE_STATUS))]
        self._swept_parts |= dict.fromkeys(names)
        del self._pipelines[pipeline.key]
        self._tenants.remove(pipeline.key)
        self._ages.pop(pipeline.key, None)
        self._dirty.pop(pipeline.key, None)

    def _decide(self, grading: Grading, versions: dict[int, int]) -> None:
        pipeline = self._pipeline(grading.pipeline)
        judged = pipeline.decide(grading, versions, self.runner, self.limit_hits, self._announce, self.has_judge)
        self._publish(pipeline, grading, judged, versions)
        if grading.final and self.has_judge and not grading.is_old:
            self._ask(pipeline, grading)

    def _ask(self, pipeline: Pipeline, grading: Grading) -> None:
        asked = pipeline.ask(grading, self._context(pipeline), self.is_judged_by_file)
        if isinstance(asked, Question):
            self._emit("questions", self.partition, asked)
        elif asked in ("over_budget", "queue_full"):
            self.counts[OVER_BUDGET] += 1

    def _announce(self, incident: Incident) -> None:
        # A copy, since the original goes on changing.
        self._emit("incidents", self.partition, unpack(pack(incident), Incident))
        if self.rules.retention.session_bytes and not incident.resolved_at:
            hits = [*(hit.session_id for hit in incident.affected or ()), *(e.session_id for e in incident.examples)]
            self._emit("archive", self.partition, Pinned(incident.key, hits))

    def _save(self) -> dict[str, bytes | None]:
        parts = self._waiting.save() | {"inbox": self._inbox.save(), _SWEPT: pack(self._swept)} | self._swept_parts
        for pipeline in self._dirty.values():
            parts |= self._parts_of(pipeline)
        self._swept_parts, self._dirty = {}, {}
        for name in [name for name in self.limit_hits if name.startswith(CROWDED_OUT)]:
            self.counts[name] += self.limit_hits.pop(name)  # an event: the hit itself has been counted
        return parts | self._tenants.save()

    def _parts_of(self, pipeline: Pipeline) -> dict[str, bytes | None]:
        name = _name(pipeline.key)
        # If computing the status raises, the last published one stays.
        status = self._attempt(f"the status of {pipeline.key.name}", self._status, pipeline)
        return {
            _PIPELINE + name: pipeline.save(self.runner),
            **({PIPELINE_STATUS + name: status} if status else {}),
            **{f"{_HISTORY}{name}/{page}": packed for page, packed in pipeline.monitor.history.changes().items()},
            **{f"{_JUDGED}{name}/{page}": packed for page, packed in pipeline.monitor.judged.changes().items()},
            **{QUESTION + question: packed for question, packed in pipeline.questions.changes().items()},
            **{SAMPLE + sample: packed for sample, packed in pipeline.samples.changes().items()},
        }

    def _status(self, pipeline: Pipeline) -> bytes:
        return pack(pipeline.status(self.partition, self.runner))

    def _load(self, parts: Mapping[str, bytes]) -> None:
        self._waiting.load(parts)
        self._inbox.load(parts["inbox"])
        self._tenants.load(parts)
        self._swept = unpack(parts[_SWEPT], float)
        samples, pages = _under(SAMPLE, parts), _under(_HISTORY, parts)
        questions, judged = _under(QUESTION, parts), _under(_JUDGED, parts)
        for name, packed in _under(_PIPELINE, parts).items():
            pipeline = Pipeline(unpack(packed, PipelineState), samples, questions)
            pipeline.monitor.history.load(_under(f"{name}/", pages))
            pipeline.monitor.judged.load(_under(f"{name}/", judged))
            self._pipelines[pipeline.key] = pipeline
            self._tenants.add(pipeline.key)
            self._ages[pipeline.key] = unpack(parts.get(_AGES + name) or pack({}), Ages)


def _name(key: PipelineKey) -> str:
    return digest(*structs.astuple(key))


def _under(prefix: str, parts: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name.removeprefix(prefix): packed for name, packed in parts.items() if name.startswith(prefix)}
