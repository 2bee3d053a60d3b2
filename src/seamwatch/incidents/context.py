"""What the incident code needs from the trends stage."""

from collections import Counter
from collections.abc import Callable, Collection

from msgspec import Struct, structs

from seamwatch.config.rules import Rules
from seamwatch.incidents import timeline
from seamwatch.model.incident import Incident
from seamwatch.model.span import SECOND, as_datetime
from seamwatch.model.verdict import Check


class IncidentContext(Struct):
    """The rules, counters and callbacks that the trends stage passes in with each grading or review. Never stored."""

    rules: Rules
    limit_hits: Counter[str]
    is_sampled: Callable[[str], bool]
    announce: Callable[[Incident], None]
    reviewed: Callable[[], Collection[Check]] = frozenset
    """The checks that a review or a breached assertion bears on."""

    @property
    def blip(self) -> int:
        return int(self.rules.learning.blip * SECOND)

    def resolve(self, incident: Incident, now: int, resolved: list[Incident]) -> None:
        """Announce that an incident is over, and append it to `resolved`, which is kept within its limit."""
        resolved.append(structs.replace(incident, resolved_at=max(as_datetime(now), incident.detected_at), latest=None))
        self.announce(resolved[-1])
        timeline.abridge(resolved)
        if len(resolved) > self.rules.limits.incidents_per_pipeline:
            self.limit_hits["incidents_per_pipeline"] += 1
            del resolved[0]
