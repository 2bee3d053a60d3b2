"""What the stages last saved and made public. Everything that people and Prometheus read comes from here."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from seamwatch.model.report import Report, Totals
from seamwatch.model.status import PipelineStatus, StageStatus
from seamwatch.model.stored import unpack
from seamwatch.model.verdict import Sample
from seamwatch.stages.records import PIPELINE_STATUS, PUBLIC, SAMPLE, STATUS

_T = TypeVar("_T")


class Board:
    """One thread may post while others read."""

    def __init__(self) -> None:
        self._posted: dict[tuple[str, int, str], bytes] = {}

    def post(self, stage: str, partition: int, parts: Mapping[str, bytes | None]) -> None:
        posted = dict(self._posted)
        for name, packed in parts.items():
            if packed is None:
                posted.pop((stage, partition, name), None)
            elif name.startswith(PUBLIC):
                posted[stage, partition, name] = packed
        self._posted = posted

    def withdraw(self, stage: str, partition: int) -> None:
        self._posted = {key: packed for key, packed in self._posted.items() if key[:2] != (stage, partition)}

    def stages(self) -> list[StageStatus]:
        return sorted(self._read(STATUS, StageStatus), key=lambda status: (status.stage, status.partition))

    def pipelines(self) -> list[PipelineStatus]:
        return sorted(self._read(PIPELINE_STATUS, PipelineStatus), key=lambda p: (p.tenant, p.name, p.environment))

    def samples(self) -> Iterator[Sample]:
        return self._read(SAMPLE, Sample)

    def report(self) -> Report:
        stages, pipelines = self.stages(), self.pipelines()
        counts: dict[str, int] = {}
        limit_hits: dict[str, int] = {}
        for stage in stages:
            for total, own in ((counts, stage.counts), (limit_hits, stage.limit_hits)):
                total.update({name: total.get(name, 0) + count for name, count in own.items() if count})
        totals = Totals(
            spans=counts.get("spans", 0),
            sessions=sum(pipeline.sessions for pipeline in pipelines),
            handoffs=sum(pipeline.handoffs for pipeline in pipelines),
        )
        return Report.of(totals, counts, limit_hits, pipelines)

    def _read(self, prefix: str, kind: type[_T]) -> Iterator[_T]:
        return (unpack(packed, kind) for (_, _, name), packed in self._posted.items() if name.startswith(prefix))
