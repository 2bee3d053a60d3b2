"""Whether a harmful change opens one incident, at the right agent and with the right cause, and a harmless one none."""

from collections import Counter
from dataclasses import dataclass
from random import Random
from types import ModuleType

from benchmarks.workflows.recorder import Change, Run, record
from benchmarks.workflows.scripts import name_of
from benchmarks.workflows.traffic import SPACING, START, analyze, by_chance
from seamwatch.model.incident import Cause, Incident
from seamwatch.model.span import SECOND


@dataclass(frozen=True)
class Team:
    spacing: int  # nanoseconds from one session to the next
    before: int  # sessions before the change
    after: int  # sessions after it, within which an incident must open
    effect: float  # the share of those that a harmful change spoils

    @property
    def deploy_at(self) -> int:
        """A harmless deploy comes a little before the change, as a wrong cause to name."""
        return int(self.before * 0.8)

    def delay(self, incident: Incident) -> float:
        """In sessions since the change."""
        return (incident.detected_at.timestamp() - START / SECOND) / (self.spacing / SECOND) - self.before


BUSY = Team(SPACING, before=500, after=200, effect=0.4)
SMALL = Team(600 * SECOND, before=100, after=50, effect=0.7)


def changed(flow: ModuleType, name: str, team: Team, seed: int) -> list[Run]:
    rng, runs = Random(f"{flow.PIPELINE} {name} {seed}"), []
    for index in range(team.before + team.after):
        is_after = index >= team.before
        fault = flow.CHANGES[name].fault if is_after and rng.random() < team.effect else None
        start = START + index * team.spacing
        runs.append(record(flow, rng, start, fault or by_chance(flow, rng), {name} if is_after else set()))
    return runs


def _names(cause: Cause, change: Change) -> bool:
    is_same = cause.subject == change.after if change.kind == "tool" else cause.agent == change.agent
    return cause.kind == change.kind and is_same


def wrong_with(incidents: list[Incident], flow: ModuleType, change: Change, team: Team) -> str | None:
    if len(incidents) != bool(change.fault):
        return f"{len(incidents)} incidents {[(incident.dimension, incident.field) for incident in incidents]}"
    if not incidents:
        return None
    incident, agent = incidents[0], flow.FAULTS[change.fault].agent
    if team.delay(incident) < 0:
        return "it opened before the change"
    if agent not in (incident.sender, incident.receiver):
        return f"it is at {incident.sender} → {incident.receiver}, not at {agent}"
    if not _names(cause := incident.cause, change):
        return f"the cause is {cause.kind} of {cause.agent or cause.subject}"
    return None


def score(flows: list[ModuleType], team: Team, seed: int, only: str | None) -> str:
    """Prints a line for each change, and returns the total."""
    right, total = Counter(), Counter()
    for flow in flows:
        for name in [only] if only else flow.CHANGES:
            change = flow.CHANGES[name]
            incidents = analyze(flow, changed(flow, name, team, seed), team.deploy_at).incidents
            wrong, sort = wrong_with(incidents, flow, change, team), "harmful" if change.fault else "harmless"
            total[sort] += 1
            right[sort] += not wrong
            result = wrong or (f"ok after {team.delay(incidents[0]):.0f}" if incidents else "ok")
            kind = flow.FAULTS[change.fault].kind if change.fault else sort
            print(f"{name_of(flow):14} {name:30} {kind:20} {result}", flush=True)
    return (
        f"{right['harmful']} of {total['harmful']} harmful changes named, "
        f"{total['harmless'] - right['harmless']} of {total['harmless']} harmless ones paged"
    )
