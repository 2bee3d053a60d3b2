"""A pipeline's bursts: one for each change that enters its ledger."""

from msgspec import Struct

from seamwatch.incidents.monitor import Monitor
from seamwatch.judging.burst import Burst
from seamwatch.model.change import Change
from seamwatch.model.ids import change_name
from seamwatch.model.judge import BurstStatus
from seamwatch.model.span import SECOND

_KEPT = 20


class Bursts(Struct):
    recent: list[Burst] = []
    began: int = 0
    """When the first session that could be judged did. Nothing is known of the time before an earlier change."""
    known: list[str] = []
    """The changes that were in the ledger at the last look."""
    abandoned: int = 0
    """Those that were still open when newer ones took their place."""

    def follow(self, monitor: Monitor, began: int) -> None:
        """Begin the bursts of changes that are new."""
        self.began = min(self.began or began, began)
        changes = {change_name(change): change for change in monitor.ledger.changes() if change.kind != "grading"}
        known, self.known = set(self.known), list(changes)
        fresh = [_burst(change, monitor) for name, change in changes.items() if name not in known]
        self.recent += [burst for burst in fresh if burst.since > self.began]
        self.abandoned += sum(burst.status.state == "open" for burst in self.recent[:-_KEPT])
        del self.recent[:-_KEPT]
        self.note_blame(monitor)

    def note_blame(self, monitor: Monitor) -> None:
        """A change that an incident names needs no more calls, whichever check showed its harm."""
        causes = (ongoing.incident.cause for ongoing in monitor.tracker.open)
        named = {
            change_name(cause.suspects[0].change) for cause in causes if cause.confidence in ("likely", "confirmed")
        }
        for burst in self.recent:
            if burst.name in named:
                burst.status.state = "harmful"


def _burst(change: Change, monitor: Monitor) -> Burst:
    agent = None if change.kind == "deploy" else change.agent
    status = BurstStatus(change=change.summary.partition(";")[0])
    risen = [number for number in monitor.judged_series if monitor.checks.series[number].confirmed]
    burst = Burst(status, agent, int(change.first_seen.timestamp() * SECOND), change_name(change), risen)
    burst.part, burst.versions = monitor.ledger.rolled_out_as(change, monitor.rollouts)
    return burst
