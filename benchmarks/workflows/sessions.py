"""How many planted faults are found, and how many sound sessions are flagged."""

from collections import Counter
from random import Random
from statistics import fmean
from types import ModuleType

from benchmarks.workflows.recorder import KINDS, Run, record
from benchmarks.workflows.scripts import name_of
from benchmarks.workflows.traffic import SPACING, START, analyze, by_chance
from seamwatch.model.report import SessionReport

LEARNING, OF_EACH_FAULT, SOUND_PER_FAULTY = 300, 12, 4
NOT_A_FINDING = {"error", "contention", "score", "coverage", "assertion"}
"""In a sound session too, a tool may raise or time out. The other three say nothing of what the agents wrote."""
SOUND = "sound"
GROUP = {kind: group for group, kinds in KINDS.items() for kind in kinds}


class Tally:
    """One workflow's sessions and its hits, by fault. Sound sessions count under `sound`, and under each tag."""

    def __init__(self, flow: ModuleType) -> None:
        self.faults = flow.FAULTS
        self.counts: Counter[str] = Counter()
        self.hits: Counter[str] = Counter()
        self.wrongly_blamed: Counter[str | None] = Counter()

    def add(self, run: Run, session: SessionReport) -> None:
        """A fault is found if a verdict fails at the agent that went wrong."""
        failed = [v for v in session.verdicts if v.outcome == "fail" and v.dimension not in NOT_A_FINDING]
        blamed = {agent for verdict in failed for agent in (verdict.sender, verdict.receiver)}
        if run.fault:
            self.counts[run.fault] += 1
            self.hits[run.fault] += self.faults[run.fault].agent in blamed
            return
        rows = [SOUND, *{f"{SOUND}/{tag}" for tag in run.tags}]
        self.counts.update(rows)
        if failed:
            self.hits.update(rows)
            self.wrongly_blamed.update(blamed)

    def share(self, row: str) -> float:
        return self.hits[row] / self.counts[row]

    def recall(self, fault: str) -> float:
        """The share that was found, less the chance that its agent is blamed in a sound session."""
        luck = self.wrongly_blamed[self.faults[fault].agent] / self.counts[SOUND]
        return max(0, self.share(fault) - luck) / max(1 - luck, 1e-9)


def mixed(flow: ModuleType, seed: int) -> list[Run]:
    """Sessions of a healthy day to learn from, and then the faulty ones, shuffled among sound ones."""
    rng = Random(f"{flow.PIPELINE} {seed}")
    faults = sorted(flow.FAULTS) * OF_EACH_FAULT
    scored = faults + [None] * SOUND_PER_FAULTY * len(faults)
    scored = rng.sample(scored, k=len(scored))
    plan = [by_chance(flow, rng) for _ in range(LEARNING)] + scored
    return [record(flow, rng, START + index * SPACING, fault, set()) for index, fault in enumerate(plan)]


def _tally(flow: ModuleType, seed: int) -> Tally:
    runs, tally = mixed(flow, seed), Tally(flow)
    sessions = {session.id: session for session in analyze(flow, runs).sessions}
    for run in runs[LEARNING:]:
        tally.add(run, sessions[run.id])
    return tally


def score(flows: list[ModuleType], seed: int) -> str:
    """Prints a line for each fault and each sort of sound session, and returns the total."""
    recalls: dict[str, list[float]] = {group: [] for group in KINDS}
    flagged = []
    for flow in flows:
        tally = _tally(flow, seed)
        for row, count in sorted(tally.counts.items()):
            kind = flow.FAULTS[row].kind if row in flow.FAULTS else ""
            print(f"{name_of(flow):14} {row:38} {kind:20} {tally.hits[row]:4} of {count:4}", flush=True)
        for name, fault in flow.FAULTS.items():
            recalls[GROUP[fault.kind]].append(tally.recall(name))
        flagged.append(tally.share(SOUND))
    found = ", ".join(f"{group} {fmean(values):.0%}" for group, values in recalls.items() if values)
    return f"found {found}; sound flagged {fmean(flagged):.1%}, worst {max(flagged):.1%}"
