"""The three stages in one process, with no log between them."""

from collections.abc import Iterator

from seamwatch.stages.records import Output, Record
from seamwatch.stages.sessions import Sessions
from seamwatch.stages.stage import Stage
from seamwatch.stages.trends import Trends
from seamwatch.stages.turns import Turns


class Chain:
    def __init__(self, *, with_trends: bool = True) -> None:
        stages = (Turns(), Sessions(), Trends()) if with_trends else (Turns(), Sessions())
        self.stages: dict[str, Stage] = {stage.name: stage for stage in stages}

    def apply(self, record: Record, offset: int = 0, stage: str = "turns") -> Iterator[Output]:
        """Everything that any stage emits because of the record."""
        for output in self.stages[stage].apply(record, offset):
            yield output
            if output.outlet in self.stages:
                yield from self.apply(output.record, stage=output.outlet)
