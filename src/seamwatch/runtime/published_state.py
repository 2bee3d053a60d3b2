"""What the stages last saved and made public. Everything that people and Prometheus read comes from here."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec import structs

from seamwatch.archive.database import Database
from seamwatch.archive.reader import ArchiveReader
from seamwatch.model.ids import sample_id
from seamwatch.model.judge import Question
from seamwatch.model.kept import KeptSession, SessionEntry
from seamwatch.model.report import Report, Totals
from seamwatch.model.session import PipelineKey
from seamwatch.model.status import SPANS_OF, PipelineStatus, StageStatus
from seamwatch.model.verdict import Check, Sample
from seamwatch.primitives.codec import compress, decompress, unpack
from seamwatch.primitives.errors import Unavailable
from seamwatch.stages.core.records import PIPELINE_STATUS, PUBLIC, QUESTION, SAMPLE, STATUS

_T = TypeVar("_T")


class PublishedState:
    """The public parts of the stages' snapshots. One thread may post while others read.

    They are kept compressed, since even a sidecar holds the whole fleet's.
    """

    def __init__(self, archive: Database | None = None) -> None:
        self.tenant: str | None = None
        self.database = archive
        self._posted: dict[tuple[str, int, str], bytes] = {}

    def post(self, stage: str, partition: int, parts: Mapping[str, bytes | None]) -> None:
        posted = dict(self._posted)
        for name, packed in parts.items():
            if packed is None:
                posted.pop((stage, partition, name), None)
            elif name.startswith(PUBLIC):
                posted[stage, partition, name] = compress(packed)
        self._posted = posted

    def withdraw(self, stage: str, partition: int) -> None:
        self._posted = {key: packed for key, packed in self._posted.items() if key[:2] != (stage, partition)}

    def of(self, tenant: str) -> "PublishedState":
        """A view limited to one tenant. The stages' own figures mix all tenants, and are left out."""
        view = PublishedState(self.database)
        view._posted, view.tenant = self._posted, tenant
        return view

    def stages(self) -> list[StageStatus]:
        stages = self._read(STATUS, StageStatus) if self.tenant is None else ()
        return sorted(stages, key=lambda status: (status.stage, status.partition))

    def pipelines(self) -> list[PipelineStatus]:
        shown = (p for p in self._read(PIPELINE_STATUS, PipelineStatus) if self.tenant in (None, p.tenant))
        return sorted(shown, key=lambda p: (p.tenant, p.name, p.environment))

    def samples(self, containing: str = "") -> Iterator[Sample]:
        """One that does not contain the text anywhere is not even decoded."""
        frames = (decompress(frame) for (_, _, name), frame in self._posted.items() if name.startswith(SAMPLE))
        found = (unpack(packed, Sample) for packed in frames if containing.encode(errors="replace") in packed)
        return (sample for sample in found if self.tenant in (None, sample.session.pipeline.tenant))

    @property
    def archive(self) -> ArchiveReader:
        """An empty one, if no sessions are kept."""
        self.database = self.database or Database()
        return ArchiveReader(self.database, self.tenant)

    def session(self, pipeline: PipelineKey, session_id: str) -> KeptSession | None:
        """From the archive. A sample stands in for a text that is not there."""
        if self.tenant not in (None, pipeline.tenant):
            return None
        samples = self._read(SAMPLE + sample_id(pipeline, session_id), Sample)
        stand_ins = (KeptSession(SessionEntry.of(sample), [sample]) for sample in samples)
        try:
            kept = self.archive.session(pipeline, session_id)
        except Unavailable:
            if stand_in := next(stand_ins, None):
                return stand_in
            raise
        if (kept and kept.entry.text == "kept") or not (stand_in := next(stand_ins, None)):
            return kept
        return structs.replace(stand_in, versions=kept.versions if kept else [])

    def text_of(self, pipeline: PipelineKey, session_id: str, check: Check) -> Sample | None:
        """If it ended and began again, the part that did worst on the check."""
        kept = None
        with suppress(Unavailable):  # an alert's page must open whatever has become of the archive
            kept = self.session(pipeline, session_id)
        parts = [sample for sample in kept.samples if sample.session.turns] if kept else []
        return max(parts, key=lambda s: sum(v.check == check and v.outcome != "pass" for v in s.verdicts), default=None)

    def questions(self) -> dict[str, Callable[[], Question]]:
        """By id, what reads each question that awaits the judge. They are large, and few are wanted at a time."""
        frames = ((name, frame) for (_, _, name), frame in self._posted.items() if name.startswith(QUESTION))
        return {name.removeprefix(QUESTION): partial(_question, frame) for name, frame in frames}

    def report(self) -> Report:
        pipelines = self.pipelines()
        counts = _summed(stage.counts for stage in self.stages())
        events = {name: count for name, count in counts.items() if not name.startswith(SPANS_OF)}
        return Report.of(self.totals(pipelines), events, self.limit_hits(), pipelines)

    def totals(self, pipelines: list[PipelineStatus]) -> Totals:
        spans = "spans" if self.tenant is None else SPANS_OF + self.tenant
        return Totals(
            spans=sum(stage.counts.get(spans, 0) for stage in self._read(STATUS, StageStatus)),
            sessions=sum(pipeline.sessions for pipeline in pipelines),
            handoffs=sum(pipeline.handoffs for pipeline in pipelines),
        )

    def limit_hits(self) -> dict[str, int]:
        return _summed(stage.limit_hits for stage in self.stages())

    def _read(self, prefix: str, kind: type[_T]) -> Iterator[_T]:
        frames = (frame for (_, _, name), frame in self._posted.items() if name.startswith(prefix))
        return (unpack(decompress(frame), kind) for frame in frames)


def _summed(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    return dict(sum(map(Counter, counts), Counter[str]()))


def _question(frame: bytes) -> Question:
    return unpack(decompress(frame), Question)
