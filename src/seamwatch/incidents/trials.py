"""A pipeline's trials, one for each change in its ledger, and the verdict that each change carries."""

from collections.abc import Collection
from datetime import timedelta

from msgspec import Struct, structs

from seamwatch.causes.ledger import Ledger
from seamwatch.causes.trial import Trial, Watched
from seamwatch.drift.harm import Compared
from seamwatch.drift.history import History, SessionRow
from seamwatch.incidents.side_effects import moved_with_a_change
from seamwatch.model.change import Change, Effect
from seamwatch.model.ids import change_name
from seamwatch.model.incident import Incident
from seamwatch.model.span import as_nanoseconds

_LISTED = 50
_AT_ONCE = timedelta(seconds=10)


class Trials(Struct):
    by_change: dict[str, Trial] = {}
    running: list[str] = []

    def begin(self, ledger: Ledger, rollouts: Collection[int], history: History) -> None:
        """Start the trials of the changes that are new. Those of changes that are no longer listed go."""
        known, self.by_change = self.by_change, {}
        for change in ledger.changes()[-_LISTED:]:
            if (name := change_name(change)) in known:
                self.by_change[name] = known[name]
            elif change.kind != "grading":
                self.by_change[name] = _trial(change, ledger, rollouts, history)
        self.running = [name for name, trial in self.by_change.items() if not trial.effect]

    def follow(self, row: SessionRow, failed: list[int], is_new: bool, watched: Watched) -> list[Compared]:
        """Count a session that is in the history. Gives the harm that it proves, if any."""
        harm: list[Compared] = []
        for name in list(self.running):
            trial = self.by_change[name]
            if trial.is_exposed(row):
                trial.sessions += is_new
                harm = harm or (trial.harm(failed, watched) if failed else [])
            if trial.is_over(row.time, watched) and not harm:
                trial.effect = _so_far(trial, watched)
                self.running.remove(name)
        return harm

    def with_effects(self, ledger: Ledger, incidents: list[Incident], watched: Watched) -> list[Change]:
        """The ledger's latest changes."""
        changes = []
        for change in ledger.changes()[-_LISTED:]:
            trial = self.by_change.get(change_name(change))
            effect = _blame(change, incidents) or (trial and (trial.effect or _so_far(trial, watched)))
            changes.append(structs.replace(change, effect=effect, id=change_name(change)))
        return changes


def _so_far(trial: Trial, watched: Watched) -> Effect:
    sides = trial.sides(watched.history)
    return structs.replace(trial.so_far(sides, watched), moved=moved_with_a_change(*sides, watched.checks))


def _trial(change: Change, ledger: Ledger, rollouts: Collection[int], history: History) -> Trial:
    agent = None if change.kind == "deploy" else change.agent
    trial = Trial(agent=agent, since=as_nanoseconds(change.first_seen), first_row=history.added)
    trial.part, trial.versions = ledger.rolled_out_as(change, rollouts)
    trial.sessions = sum(map(trial.is_exposed, history.rows.values()))
    return trial


def _blame(change: Change, incidents: list[Incident]) -> Effect | None:
    upheld = (incident for incident in incidents if incident.ruling != "false_alarm")
    for incident in sorted(upheld, key=lambda incident: incident.cause.confidence == "ambiguous"):
        if suspect := next(
            (each for each in incident.cause.suspects if _restates(change, each.change, incident)), None
        ):
            return Effect(
                verdict="suspected" if incident.cause.confidence == "ambiguous" else "harm",
                sessions=suspect.exposed.sessions,
                controls=suspect.unexposed.sessions,
                incident=incident.id,
            )
    return None


def _restates(change: Change, blamed: Change, incident: Incident) -> bool:
    """It is that change, the deploy that shipped it, its return, or the same seen in another attribute or result."""
    if (change.kind, change.agent, change.subject) != (blamed.kind, blamed.agent, blamed.subject):
        return change.kind == "deploy" and change.first_seen == blamed.first_seen
    if change.reversal != blamed.reversal:
        is_during = (
            blamed.first_seen < change.first_seen <= (incident.ended_at or incident.resolved_at or change.first_seen)
        )
        return change.reversal == "return" and is_during and change.diff == blamed.diff
    until = max(incident.detected_at, blamed.first_seen) if change.kind == "tool" else blamed.first_seen
    return blamed.first_seen - _AT_ONCE <= change.first_seen <= until + _AT_ONCE
