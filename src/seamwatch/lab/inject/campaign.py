"""Each fault on each edge of recorded sessions, as `inject --format json` prints it."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from random import Random

from msgspec import Struct

from seamwatch.config.rules import Rules
from seamwatch.lab.frozen_grading import FrozenGrading
from seamwatch.lab.inject import estimates
from seamwatch.lab.inject.estimates import Estimate
from seamwatch.lab.inject.faults import FAULTS, FaultName, InjectedFault, Materials
from seamwatch.lab.inject.sites import Site, sites_of
from seamwatch.lab.recordings import Recording, Recordings, Replayer
from seamwatch.model.session import Turn
from seamwatch.model.verdict import Check
from seamwatch.primitives.digest import digest
from seamwatch.primitives.errors import UnusableInput

MOST_SESSIONS = 200
_ATTEMPTS_PER_TRIAL = 3
_DONORS = 8


class CampaignCell(Struct, kw_only=True):
    """The results of injecting one kind of fault on one edge."""

    sender: str
    receiver: str
    fault: FaultName
    point: str
    injected: int = 0
    """Zero where the fault cannot apply, such as a tool error where no tool is called."""
    caught: int = 0
    rate: Estimate | None = None
    caught_by: dict[str, int] = {}
    missed: dict[str, int] = {}
    """The faults that were not caught, by the field, tool or agent that was chosen."""

    @property
    def is_blind(self) -> bool:
        return 2 * self.caught < self.injected


class PipelineCampaign(Struct, kw_only=True):
    """One pipeline's results, a cell for each edge and kind of fault."""

    name: str
    sessions: int
    cells: list[CampaignCell]


class Campaign(Struct, kw_only=True):
    """The results of fault injection for all pipelines."""

    schema: int = 1
    seed: int
    pipelines: list[PipelineCampaign]


class Subjects:
    """The sessions to inject faults into: a bounded sample, picked by id so that file order plays no part."""

    def __init__(self, seed: int) -> None:
        self._seed = str(seed)
        self._turns: dict[str, list[Turn]] = {}

    def add(self, turn: Turn) -> None:
        self._turns.setdefault(digest(self._seed, turn.session_id), []).append(turn)
        if len(self._turns) > MOST_SESSIONS:
            del self._turns[max(self._turns)]

    def of(self, session_id: str) -> list[Turn]:
        return sorted(self._turns.get(digest(self._seed, session_id), ()), key=lambda turn: turn.start)


def campaign(recordings: Recordings, subjects: Subjects, rules: Rules, seed: int, trials: int) -> Campaign:
    pipelines = [
        PipelineCampaign(name=name, sessions=len(runs), cells=cells)
        for name, runs in sorted(recordings.by_pipeline.items())
        if (cells := list(_Runner(name, runs, subjects, rules).cells(seed, trials)))
    ]
    if not pipelines:
        raise UnusableInput("these traces have no handoff to put a fault into: `seamwatch doctor` says why")
    return Campaign(seed=seed, pipelines=pipelines)


class _Runner:
    """Injects each fault on each edge of one pipeline, and grades the tampered sessions."""

    def __init__(self, name: str, recordings: list[Recording], subjects: Subjects, rules: Rules) -> None:
        self._grading, self._replayer = FrozenGrading(rules, name, recordings), Replayer(rules)
        self._edges: dict[tuple[str, str], list[Site]] = {}
        for turns in filter(None, (subjects.of(recording.id) for recording in recordings)):
            for site in list(sites_of(turns)):
                self._edges.setdefault((site.handoff.sender, site.handoff.receiver), []).append(site)
        self._agents = list(dict.fromkeys(agent for edge in self._edges for agent in edge))
        self._failed_anyway = cache(lambda session_id: self._failed(subjects.of(session_id)))

    def cells(self, seed: int, trials: int) -> Iterator[CampaignCell]:
        for (sender, receiver), sites in self._edges.items():
            for fault in FAULTS:
                cell = CampaignCell(sender=sender, receiver=receiver, fault=fault.name, point=fault.point)
                self._fill(cell, fault, sites, Random(repr((seed, sender, receiver, fault.name))), trials)
                yield cell

    def _fill(self, cell: CampaignCell, fault: InjectedFault, sites: list[Site], dice: Random, trials: int) -> None:
        caught_by: Counter[str] = Counter()
        missed: Counter[str] = Counter()
        for site in dice.sample(sites, min(len(sites), trials * _ATTEMPTS_PER_TRIAL)):
            others = [other for other in dice.sample(sites, min(len(sites), _DONORS)) if other.turns is not site.turns]
            tampered = site.copy()
            if (subject := fault.put(tampered, Materials(dice, others, self._agents))) is None:
                continue
            news = self._failed(tampered.turns) - self._failed_anyway(site.turn.session_id)
            cell.injected += 1
            cell.caught += bool(news)
            caught_by.update(sorted({check.dimension for check in news}))
            missed.update([subject] if subject and not news else [])
            if cell.injected == trials:
                break
        cell.caught_by, cell.missed = dict(caught_by.most_common()), dict(missed.most_common())
        cell.rate = estimates.rate(cell.caught, cell.injected) if cell.injected else None

    def _failed(self, turns: list[Turn]) -> set[Check]:
        recording = self._replayer.replay(turns)
        return self._grading.grade(recording).failed if recording else set()
