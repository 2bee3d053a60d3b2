"""All that is known of one pipeline: what its graders have learned, its totals, its watch and its samples."""

from collections import Counter
from collections.abc import Callable
from typing import Any, get_args

from msgspec import Struct, field

from seamwatch.config.rules import Rules
from seamwatch.contracts.learned import LearnedContract
from seamwatch.graders import GRADERS, payload
from seamwatch.graders.base import Bench
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.status import PipelineStatus, Tally
from seamwatch.model.stored import pack, unpack
from seamwatch.model.verdict import OTHER, Dimension, Judged, Outcome, Verdict
from seamwatch.trends.aftermath import Aftermaths
from seamwatch.trends.assertions import Assertions
from seamwatch.trends.composition import composition
from seamwatch.trends.docket import Tools
from seamwatch.trends.samples import Samples
from seamwatch.trends.structure import structure
from seamwatch.trends.watch import Watch

_LISTED_CHANGES = 50


class PipelineState(Struct):
    watch: Watch
    learned: dict[str, bytes] = {}
    """By grader, in that grader's own format."""
    tallies: dict[tuple[Dimension, str | None, str | None, Outcome], Tally] = {}
    aftermaths: Aftermaths = field(default_factory=Aftermaths)
    sampled: dict[str, bool] = {}
    sessions: int = 0
    handoffs: int = 0
    assertions: Assertions = field(default_factory=Assertions)


class Pipeline:
    def __init__(self, state: PipelineState, samples: dict[str, bytes]) -> None:
        self._state = state
        self.key = state.watch.key
        self.watch = state.watch
        self.samples = Samples(self.key, state.sampled, samples)
        self._learned: dict[str, Any] = {
            grader.name: unpack(state.learned.get(grader.name) or pack({}), grader.learned) for grader in GRADERS
        }

    @classmethod
    def new(cls, key: PipelineKey) -> "Pipeline":
        return cls(PipelineState(Watch(key)), {})

    @property
    def incidents(self) -> list[Incident]:
        return [*self.watch.incidents, *self._state.assertions.incidents]

    def state(self) -> PipelineState:
        self._state.learned = {name: pack(learned) for name, learned in self._learned.items()}
        return self._state

    def judge(
        self,
        grading: Grading,
        versions: dict[int, int],
        rules: Rules,
        limit_hits: Counter[str],
        announce: Callable[[Incident], None],
    ) -> Judged:
        bench = Bench(rules, self.key, limit_hits)
        verdicts = [
            verdict
            for grader in GRADERS
            if (evidence := grading.evidence.get(grader.name))
            for verdict in grader.decide(unpack(evidence, grader.evidence), self._learned[grader.name], bench)
        ]
        self._state.sessions += grading.final
        self._state.handoffs += len(grading.handoffs)
        for verdict in verdicts:
            self._tally(verdict, grading.trace_id, bench)
        if grading.sample:
            pinned = {example.session_id for incident in self.incidents for example in incident.examples}
            pinned.update(self._state.assertions.awaiting_review(rules))
            self.samples.keep(grading.sample, verdicts, pinned)
        tools = Tools(rules, limit_hits, self.samples.__contains__, announce)
        self.watch.add(grading, verdicts, versions, tools)
        origin, fault = self._state.aftermaths.follow(grading, verdicts)
        return Judged(
            pipeline=self.key,
            session_id=grading.session_id,
            trace_id=grading.trace_id,
            handoffs=grading.handoffs,
            verdicts=verdicts,
            origin=origin,
            fault=fault,
            opens=grading.gap is None,
            final=grading.final,
            notices=self._state.assertions.add(grading, self.watch, tools),
        )

    def _tally(self, verdict: Verdict, trace_id: str, bench: Bench) -> None:
        tallies = self._state.tallies
        dimension, sender, receiver = verdict.dimension, verdict.sender, verdict.receiver
        if (dimension, sender, receiver, "pass") not in tallies:
            if len(tallies) >= bench.rules.limits.series_per_pipeline:
                bench.limit_hits["series_per_pipeline"] += 1
                sender = receiver = OTHER
            for outcome in get_args(Outcome):
                blank = Tally(dimension=dimension, sender=sender, receiver=receiver, outcome=outcome)
                tallies.setdefault((dimension, sender, receiver, outcome), blank)
        tally = tallies[dimension, sender, receiver, verdict.outcome]
        tally.count += 1
        tally.trace_id = trace_id

    def status(self, partition: int, rules: Rules) -> PipelineStatus:
        contract: LearnedContract = self._learned[payload.GRADER.name]
        rows = list(self.watch.history.rows.values())
        return PipelineStatus(
            tenant=self.key.tenant,
            name=self.key.name,
            environment=self.key.environment,
            partition=partition,
            sessions=self._state.sessions,
            handoffs=self._state.handoffs,
            watched=sum(series.is_warm for series in self.watch.roster.series),
            edges=[edge.status(rules.learning.sessions) for edge in contract.edges.values()],
            verdicts=list(self._state.tallies.values()),
            changes=self.watch.ledger.changes()[-_LISTED_CHANGES:],
            structure=structure(rows, self.watch.roster.edges),
            composition=composition(rows, self.watch.roster),
            cascades=self._state.aftermaths.cascades(),
            incidents=self.incidents,
            assertions=self._state.assertions.status(rules, self.key.name),
        )
