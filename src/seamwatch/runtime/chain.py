"""The three stages in one process, with no log between them."""

from collections import deque
from collections.abc import Iterator

from seamwatch.stages.core.records import Output, Record
from seamwatch.stages.core.stage import Stage
from seamwatch.stages.sessions.stage import Sessions
from seamwatch.stages.trends.stage import Trends
from seamwatch.stages.turns.stage import Turns


class Chain:
    """Feeds each stage's outputs straight to the next."""

    def __init__(self, *, with_trends: bool = True) -> None:
        stages = (Turns(), Sessions(), Trends()) if with_trends else (Turns(), Sessions())
        self.stages: dict[str, Stage] = {stage.name: stage for stage in stages}

    def apply(self, record: Record, offset: int = 0) -> Iterator[Output]:
        """Everything that any stage emits because of the record."""
        # One stage at a time, whose code then stays in the CPU's caches.
        inputs = deque([record])
        for stage in self.stages.values():
            for _ in range(len(inputs)):
                for output in stage.apply(inputs.popleft(), offset):
                    yield output
                    if output.outlet == stage.feeds:
                        inputs.append(output.record)
