"""The settings that change results. They travel through the log, so that a replay meets the ones it met before."""

from typing import Self

from pydantic import Field, JsonValue, NonNegativeInt, PositiveInt, model_validator

from seamwatch.config.assertions import Assertions, Price
from seamwatch.config.contracts import Contract
from seamwatch.config.detectors import BUILT_IN_DETECTOR, make_river_detector
from seamwatch.config.mapping import Mapping
from seamwatch.config.scores import JudgeRules, ScoreRule
from seamwatch.config.types import Duration, Section, written


class SessionRules(Section):
    turn_grace: Duration = written("10s")
    """The wait for more spans after a trace's root."""
    rootless_quiet: Duration = written("10m")
    """The quiet after which a trace whose root has not come is paused or, if its service sends no roots, closed."""
    pause: Duration = written("3d")
    """How long a trace may wait, as for an approval, and still be one run. Then it is graded as it is."""
    idle: Duration = written("5m")
    """The quiet that ends a session with no open turn."""
    max_age: Duration = written("6h")
    """A trace or session that is still active at this age is closed, and continues as a new one."""
    lateness: Duration = written("1h")
    """How long a closed trace is remembered, so that a duplicate is dropped and a late span finds its session."""
    max_step: Duration = written("2s")
    """The most that a gap in the log, such as downtime, ages anything."""
    sample_one_in: PositiveInt = 20
    """Of sessions that went alike, the first few and then one in this many are offered as samples."""
    sample_overload: bool = True
    """Whether the busiest pipeline is [sampled](operations.md#in-an-overload) when a backlog threatens refusals."""
    overload_after: Duration = written("30s")
    """How long such a backlog must have kept growing first."""


class LearningRules(Section):
    sessions: PositiveInt = 30
    """How many sessions must cross an edge before a missing field can fail there."""
    blip: Duration = written("1m")
    """A drop that is over within this time is no incident."""
    detector: str = BUILT_IN_DETECTOR
    """What first suspects a rise. Any of River's drift detectors may be named instead, such as `ADWIN` or `DDM`."""
    detector_parameters: dict[str, bool | int | float | str] = Field(default={})
    """For a detector of River's, such as `{delta: 0.01}`."""

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        if self.detector != BUILT_IN_DETECTOR:
            make_river_detector(self.detector, self.detector_parameters)
        elif self.detector_parameters:
            raise ValueError("`detector_parameters` are for a `detector` of River's")
        return self


class Retention(Section):
    """Counted in real time, downtime included. See [security](security.md#what-is-stored)."""

    samples: Duration = written("7d")
    """How long a redacted session is kept."""
    session_bytes: NonNegativeInt = 2 * 2**30
    """The disk that kept sessions may take. The text of sound ones goes first. With 0, only a few examples are kept."""
    texts_per_hour: NonNegativeInt = 3_600
    """Sessions of a pipeline and partition whose text is kept in an hour. Of further ones, only the samples' is."""
    history: Duration = written("30d")
    """How long resolved incidents, retired prompts, set-aside reasons and pipelines without traffic are kept."""

    @property
    def sweep_every(self) -> float:
        return min(60.0, self.samples / 10, self.history / 10)


class Limits(Section):
    """Each says what is bounded, and then what happens past the bound. See [limits](limits.md)."""

    spans_per_trace: PositiveInt = 10_000
    """Spans and log records in one trace. Further ones are left out, and an absence in that turn gives `unknown`."""
    open_traces: PositiveInt = 100_000
    """Open traces. The one that has been quiet longest closes early."""
    open_trace_bytes: PositiveInt = 256 * 2**20
    """The spans of all open traces, without what they repeat. The trace that has been quiet longest closes early."""
    paused_trace_bytes: PositiveInt = 128 * 2**20
    """The compressed spans of paused traces, in all partitions together. The one that paused first closes early."""
    remembered_traces: PositiveInt = 200_000
    """Closed traces and ended sessions that are remembered. The oldest is forgotten before `sessions.lateness`."""
    open_sessions: PositiveInt = 100_000
    """Open sessions. The one that has been quiet longest ends early."""
    open_session_bytes: PositiveInt = 512 * 2**20
    """Open sessions before compression, in all partitions together. The one that has been quiet longest ends early."""
    characters_per_text: PositiveInt = 2**20
    """Characters in one message, prompt or result. The rest is not read, and an absence there gives `unknown`."""
    characters_per_turn: PositiveInt = 2**21
    """Different text in one turn, a digit counting as 17. The longest texts are cut, and an absence gives `unknown`."""
    long_results_per_turn: PositiveInt = 2**17
    """Characters of one turn's long results, counted so too. Of earlier ones, no list or free text is followed."""
    searches_per_turn: PositiveInt = 1_000
    """Searches in one turn for the origin of values that are no plain copies. Further ones cannot fail as invented."""
    visits_per_turn: PositiveInt = 100
    """Runs of delegates in one turn, and again of other agents. Further ones are counted, and not graded."""
    facts_per_session: PositiveInt = 2_000
    """Facts of one session. The fields with most values lose their oldest, and their absence gives `unknown`."""
    sample_bytes: PositiveInt = 256 * 2**10
    """A sample, and one turn of any kept session. A sample loses its oldest turns, a turn the ends of its texts."""
    waiting_records: PositiveInt = 20_000
    """Records that are held back to be put in order. The oldest goes on without waiting."""
    pipelines: PositiveInt = 200
    """Pipelines of one tenant. Sessions of one with no place are counted under `(other)`, and not graded."""
    edges_per_pipeline: PositiveInt = 250
    """Edges of one pipeline. One with no place is counted under `(other)`, and held only to its contract."""
    fields_per_edge: PositiveInt = 200
    """Fields of one edge. One that never arrives gives way at once, and one with no place is not learned."""
    habits_per_table: PositiveInt = 2_000
    """Learned regularities of one kind, such as arguments that agree. One with no place is never taken for a rule."""
    wordings_per_pipeline: PositiveInt = 64
    """Pairs of an agent and a listener whose wording is learned. What one with no place leaves out is missed."""
    series_per_pipeline: PositiveInt = 2_500
    """Checks of one pipeline. One with no place is not watched for drift, and its guesses give `unknown`."""
    parts_per_pipeline: PositiveInt = 10_000
    """Prompts, models and services of one pipeline, and three for each tool. With no place, a change is missed."""
    versions_per_part: PositiveInt = 32
    """Versions of one prompt, model, tool or service. The one unused longest is forgotten."""
    incidents_per_pipeline: PositiveInt = 100
    """Resolved incidents of one pipeline. The oldest is forgotten."""
    findings_per_pipeline: PositiveInt = 100
    """Standing findings of one pipeline. Further ones are not listed, and their guesses give `unknown`."""
    reviews_per_pipeline: PositiveInt = 1_000
    """Entries in one pipeline's audit log. The oldest is lost, and what it changed stays in force."""
    questions_per_pipeline: PositiveInt = 1_000
    """Sessions of one pipeline that await the judge, with half the room kept for bursts. Further ones are skipped."""


class GraderRules(Section):
    enabled: bool = True
    """While a grader is off, what it has learned is kept."""
    options: dict[str, JsonValue] = Field(default={})
    """Those that the grader declares."""


class Rules(Section):
    sessions: SessionRules = SessionRules()
    learning: LearningRules = LearningRules()
    retention: Retention = Retention()
    limits: Limits = Limits()
    mapping: Mapping = Mapping()
    contracts: tuple[Contract, ...] = ()
    """What each pipeline's edges should carry. See [contracts](contracts.md)."""
    assertions: Assertions = ()
    """Rules over a session's whole path. See [assertions](assertions.md)."""
    prices: dict[str, Price] = Field(default={})
    """By model, for a limit on cost. `*` stands for any text, and the first that fits is used."""
    scores: dict[str, ScoreRule] = Field(default={})
    """By name, how to read an outside score. See [scores](scores.md)."""
    judge: JudgeRules = JudgeRules()
    graders: dict[str, GraderRules] = Field(default={})
    """By a grader's name, its off switch and options. See [grading](grading.md#what-is-checked)."""

    @classmethod
    def from_stored(cls, text: str) -> "Rules":
        """A later release may have written them, and a worker of this one must go on."""
        return cls.model_validate_json(text, extra="ignore")
