"""All that is known of one pipeline: what its graders have learned, its totals, its monitor and its samples."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct, field

from seamwatch.causes.grading_setup import GradingSetup
from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import declared
from seamwatch.grading.api import DecideContext
from seamwatch.grading.learned_states import LearnedStates
from seamwatch.grading.runner import GraderRunner
from seamwatch.incidents.breaches.tracker import BreachTracker
from seamwatch.incidents.context import IncidentContext
from seamwatch.incidents.monitor import Monitor
from seamwatch.insights.call_graph import structure
from seamwatch.insights.cascades import FailedSessions
from seamwatch.insights.composition import composition
from seamwatch.judging.desk import Desk
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Incident
from seamwatch.model.judge import JUDGE, Answer, Question, Skip
from seamwatch.model.review import Review, Reviewed, last_answer
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND, as_datetime
from seamwatch.model.status import PipelineStatus
from seamwatch.model.verdict import Check, Judged, Verdict
from seamwatch.primitives.codec import pack
from seamwatch.reviews.effects import ReviewEffects
from seamwatch.reviews.log import Reviews
from seamwatch.reviews.standing import StandingContext, StandingFindings
from seamwatch.stages.trends.questions import Questions
from seamwatch.stages.trends.samples import Samples
from seamwatch.stages.trends.tallies import StoredTallies, Tallies


class PipelineState(Struct):
    """The stored state of one pipeline."""

    monitor: Monitor = field(name="watch")
    learned: dict[str, bytes] = {}
    """What each grader has learned, in that grader's own format."""
    tallies: StoredTallies = {}
    failed_sessions: FailedSessions = field(default_factory=FailedSessions, name="aftermaths")
    sampled: dict[str, bool] = {}
    sessions: int = 0
    handoffs: int = 0
    assertions: BreachTracker = field(default_factory=BreachTracker)
    reviews: Reviews = field(default_factory=Reviews)
    learned_versions: dict[str, int] = {}
    """The version of each grader that wrote `learned`. Format 1 stores none, which means version 1."""
    setup: GradingSetup | None = None
    """What its latest turn was graded with."""
    begun: int = 0
    """Like `sessions`, with those that have not ended."""
    standing: StandingFindings = field(default_factory=StandingFindings)
    desk: Desk | None = None
    """None until it has had a judge."""


class Pipeline:
    """One pipeline in the trends stage: turns its gradings into verdicts, applies reviews, and reports its status."""

    def __init__(self, state: PipelineState, samples: dict[str, bytes], questions: dict[str, bytes]) -> None:
        self.state = state
        self.key = state.monitor.key
        self.monitor = state.monitor
        self.samples = Samples(self.key, state.sampled, samples)
        self.questions = Questions({name: questions[name] for name in (state.desk.waiting if state.desk else ())})
        self._learned = LearnedStates(state.learned, state.learned_versions)
        self._tallies = Tallies(state.tallies)
        self._runner: GraderRunner | None = None

    @classmethod
    def new(cls, key: PipelineKey) -> "Pipeline":
        return cls(PipelineState(Monitor(key)), {}, {})

    @property
    def incidents(self) -> list[Incident]:
        return [*self.monitor.incidents, *self.state.assertions.incidents]

    @property
    def must_stay(self) -> bool:
        """Whether it has an open incident, or anything that a person has answered."""
        return bool(self.state.reviews.log) or any(not incident.resolved_at for incident in self.incidents)

    def context(self, rules: Rules, limit_hits: Counter[str], announce: Callable[[Incident], None]) -> IncidentContext:
        return IncidentContext(rules, limit_hits, self.samples.__contains__, announce, self._reviewed)

    def _reviewed(self) -> set[Check]:
        state, amendments = self.state, self.state.reviews.amendments
        breached = (incident.graded for incident in state.assertions.incidents if not incident.resolved_at)
        answered = (entry.check for entry in state.reviews.log)
        return {*amendments.pinned, *amendments.waived, *state.standing.answers, *answered, *breached}

    def _kept(self) -> set[Check]:
        return self._reviewed() | self.monitor.checks_of_incidents()

    def save(self, runner: GraderRunner) -> bytes:
        self._learned.save(runner.on_error)
        return pack(self.state)

    def decide(
        self,
        grading: Grading,
        versions: dict[int, int],
        runner: GraderRunner,
        limit_hits: Counter[str],
        announce: Callable[[Incident], None],
        has_judge: bool = False,
    ) -> Judged:
        if runner is not self._runner:
            self._note_setup(runner, grading)
        rules = runner.rules
        self.state.begun = max(self.state.begun + (grading.gap is None), self.state.sessions)
        door = self.monitor.door(grading.session_id, grading.end, limit_hits)
        context = DecideContext(rules, self.key, limit_hits, self.state.begun, door, self._kept)
        graded = runner.decide(grading, self._learned, context)
        amended = self.state.reviews.amendments.apply(graded, declared(rules, self.key.name))
        has_failed = grading.gap is not None and grading.session_id in self.state.failed_sessions.sessions
        verdicts = self.state.standing.apply(grading, amended, has_failed, self._for_standing(runner), context)
        self.state.sessions += grading.final
        self.state.handoffs += len(grading.handoffs)
        self._tallies.add(verdicts, grading.trace_id, door, rules.limits.series_per_pipeline)
        if grading.sampled_turns:
            self._keep(grading, verdicts, rules)
        else:
            self.samples.amend(grading.session_id, verdicts)
        incident_context = self.context(rules, limit_hits, announce)
        # The rate of a waived field or a standing finding is still watched.
        self.monitor.add(grading, graded, versions, incident_context, verdicts)
        if has_judge:
            self._desk.note(grading.session_id, amended)
        origin, fault = self.state.failed_sessions.follow(grading, verdicts)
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
            notices=[] if grading.is_old else self.state.assertions.add(grading, self.monitor, incident_context),
        )

    def ask(self, grading: Grading, context: IncidentContext, is_by_file: bool) -> Question | Skip:
        """Queue a question on a session that has ended, or say why not."""
        if isinstance(asked := self._desk.consider(grading, self.monitor, context, is_by_file), Question):
            self.questions.put(asked)
        if self._desk.waiting:
            self.monitor.await_judge()
        return asked

    def hear(self, answer: Answer, runner: GraderRunner, context: IncidentContext) -> tuple[Grading, Judged] | None:
        """Apply the judge's answer. None if its question has been answered already, or has expired."""
        if not (desk := self.state.desk) or answer.question not in desk.waiting:
            return None
        question, (waiting, verdicts) = self.questions.pop(answer.question), desk.settle(answer)
        row = waiting.row
        grading = Grading(
            pipeline=self.key,
            session_id=row.session_id,
            trace_id=row.trace_id,
            began=row.began,
            end=row.time,
            gap=0,
            sampled_turns=question.candidate.turns,
        )
        door = self.monitor.door(row.session_id, row.time, context.limit_hits)
        self._tallies.add(verdicts, row.trace_id, door, runner.rules.limits.series_per_pipeline)
        if verdicts:
            earlier = [] if row.session_id in self.samples else waiting.noted
            self._keep(grading, [*earlier, *verdicts], runner.rules)
        desk.count(row, verdicts, self.monitor, context)
        origin, fault = self.state.failed_sessions.follow(grading, verdicts)
        return grading, Judged(
            pipeline=self.key,
            session_id=row.session_id,
            trace_id=row.trace_id,
            handoffs=[],
            verdicts=verdicts,
            origin=origin,
            fault=fault,
            opens=False,
            final=False,
        )

    def is_part_of_an_incident(self, verdicts: list[Verdict]) -> bool:
        paged = {ongoing.incident.check for ongoing in self.monitor.tracker.open}
        paged.update(incident.graded for incident in self.state.assertions.incidents if not incident.resolved_at)
        return bool(paged) and any(verdict.outcome != "pass" and verdict.check in paged for verdict in verdicts)

    def give_up(self, question: str) -> None:
        self._desk.give_up(question)
        self.questions.pop(question)

    @property
    def _desk(self) -> Desk:
        self.state.desk = self.state.desk or Desk()
        return self.state.desk

    def review(
        self, review: Review, runner: GraderRunner, limit_hits: Counter[str], announce: Callable[[Incident], None]
    ) -> bool:
        """Apply a review. False if it is a repeat, or its subject is gone."""
        incident_context = self.context(runner.rules, limit_hits, announce)
        state = self.state
        edges, amendments = runner.edges(self._learned), state.reviews.amendments
        effects = ReviewEffects(self.monitor, state.assertions, amendments, state.standing, edges, incident_context)
        standing = state.standing.status(edges, self._for_standing(runner))
        if is_taken := state.reviews.take(review, self.incidents, standing, effects):
            self._teach_judge(state.reviews.log[-1])
        return is_taken

    def _teach_judge(self, entry: Reviewed) -> None:
        """Keep the finding that a person ruled on, if it is the judge's, as an example for its later requests."""
        examples = (e.session_id for i in self.incidents if i.id == entry.subject for e in i.examples if e.failed)
        verdicts = (verdict for name in (entry.session_id, *examples) for verdict in self.samples.verdicts(name))
        if ruled := next((v for v in verdicts if v.grader == JUDGE and v.check == entry.check and v.evidence), None):
            self._desk.learn(ruled, entry.answer == "real", entry.note)

    def _for_standing(self, runner: GraderRunner) -> StandingContext:
        return StandingContext(
            pipeline=self.key,
            declared=declared(runner.rules, self.key.name),
            most=runner.rules.limits.findings_per_pipeline,
            heuristics={grader.name: grader.heuristic for grader in runner.graders if grader.heuristic},
            edges=lambda: runner.edges(self._learned),
            baseline=self.monitor.checks.baseline,
            is_sampled=self.samples.__contains__,
        )

    def _keep(self, grading: Grading, verdicts: list[Verdict], rules: Rules) -> None:
        reviews, incidents = self.state.reviews, self.incidents
        paged = [shift.check for i in incidents if not i.resolved_at for shift in i.shifts]
        reviews.queue.offer(grading, verdicts, as_datetime(self.monitor.clock.believable(grading.end)), rules, paged)
        pinned = {example.session_id for incident in incidents for example in incident.examples}
        pinned.update(reviews.sessions(), self.state.standing.sessions())
        self.samples.keep(grading.session_id, grading.sampled_turns, verdicts, pinned)

    def _note_setup(self, runner: GraderRunner, grading: Grading) -> None:
        state, setup = self.state, GradingSetup.of(runner, self.key.name)
        earlier = state.setup or (setup.in_first_release(state.learned) if state.tallies else setup)
        if change := setup.change_from(earlier, grading.end):
            self.monitor.ledger.note(change)
        state.setup, self._runner = setup, runner

    def status(self, partition: int, runner: GraderRunner) -> PipelineStatus:
        rows, edges = list(self.monitor.history.rows.values()), runner.edges(self._learned)
        standing = self.state.standing.status(edges, self._for_standing(runner))
        for finding in standing:
            finding.last_review = last.id if (last := last_answer(self.state.reviews.log, finding.id)) else ""
        clock, latest = self.monitor.clock, self.monitor.dating.latest
        return PipelineStatus(
            tenant=self.key.tenant,
            name=self.key.name,
            environment=self.key.environment,
            partition=partition,
            sessions=self.state.sessions,
            handoffs=self.state.handoffs,
            watched=sum(series.is_warm for series in self.monitor.checks.series),
            edges=edges,
            verdicts=list(self.state.tallies.values()),
            changes=self.monitor.changes(self.incidents, runner.rules),
            structure=structure(rows, self.monitor.checks.edges),
            composition=composition(rows, self.monitor.checks),
            cascades=self.state.failed_sessions.cascades(),
            incidents=self.incidents,
            assertions=self.state.assertions.status(runner.rules, self.key.name),
            reviews=self.state.reviews.status(self.samples.__contains__, {finding.check for finding in standing}),
            standing=standing,
            judge=self.state.desk.status() if self.state.desk else None,
            tolerated=self.monitor.checks.tolerated(),
            uncounted=self.monitor.uncounted,
            versions=self.monitor.ledger.versions(),
            begun=max(self.state.begun, self.state.sessions),
            last_trace=as_datetime(clock.not_before(clock.now)) if clock.latest else None,
            last_received=as_datetime(latest[1]) if latest else None,
            usual_gap=clock.gap / SECOND,
        )
