"""Asking a regression case's check of both sides, in a way that does not depend on the baseline being sound."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from msgspec import structs

from seamwatch.config.patterns import names_field
from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import CONFIG, declared
from seamwatch.graders.payload.fields import FieldsGrader
from seamwatch.graders.registry import graders
from seamwatch.graders.state.stable_fields import StableFieldsGrader
from seamwatch.grading.api import Nothing
from seamwatch.lab.frozen_grading import FrozenGrading, GradedRun
from seamwatch.lab.gate.needed_fields import AT_SOURCE, NeededFields
from seamwatch.lab.recordings import Recording, Replayer
from seamwatch.model.dimension import ASSERTION, COVERAGE, PAYLOAD, SCORE
from seamwatch.model.fact import USER
from seamwatch.model.judge import JUDGE
from seamwatch.model.regression import RegressionCase
from seamwatch.model.verdict import WATCHED, Check, Verdict

Blindness = Literal["config", "unlearned", "unreadable", "no_sample"]


@dataclass
class AskedCase:
    """A case, with its check spelled as today's verdicts spell it."""

    case: RegressionCase
    blindness: Blindness | None = None
    """Why the gate might not see the fault return."""


class CaseChecks:
    """Both sides' graded runs, in which `ask` replaces the verdicts on a case's check with ones that see its fault."""

    def __init__(self, rules: Rules, pipeline: str, baseline: list[Recording], candidate: list[Recording]) -> None:
        self._rules, self._pipeline = rules, pipeline
        self._teachers = [side for side in (baseline, candidate) if side]
        self._frozen = FrozenGrading(rules, pipeline, self._teachers[0])
        self._recordings = [*baseline, *candidate]
        self._runs = [self._frozen.grade(recording) for recording in self._recordings]
        self.baseline, self.candidate = self._runs[: len(baseline)], self._runs[len(baseline) :]
        self.fields = NeededFields(rules, pipeline, self._recordings)

    def ask(self, case: RegressionCase) -> AskedCase:
        kept = _kept_failures(case)
        case = structs.replace(case, check=self._as_graded(case.check))
        if case.check.dimension in (SCORE.name, COVERAGE.name) or case.check.field == JUDGE:
            return AskedCase(case)
        sample = Replayer(self._rules).replay(case.sample.session.turns) if case.sample else None
        if self._is_on_a_field(case.check, kept, sample):
            self._require_field(case.check, kept, sample)
            return AskedCase(case)
        if not case.sample:
            return AskedCase(case, "no_sample" if self._is_learned(case.check) else None)
        if sample and self._is_caught(case.check, sample):
            return AskedCase(case)
        if self._is_hidden_by_config(case, kept):
            return AskedCase(case, "config")
        may_learn = sample and (not kept or any(_learns(verdict.grader) for verdict in kept))
        return AskedCase(case, "unlearned" if may_learn else "unreadable")

    def _as_graded(self, check: Check) -> Check:
        """An assertion's incident names an agent and its verdicts do not. A contract has its own name for a field."""
        if check.dimension == ASSERTION.name:
            return structs.replace(check, sender=None, receiver=None)
        needs, field = self._needs(check) or (), check.field or ""
        entries = (entry for entry in needs if names_field(entry, field) or names_field(field, entry))
        return check if field in needs else structs.replace(check, field=next(entries, check.field))

    def _needs(self, check: Check) -> tuple[str, ...] | None:
        if check.dimension != PAYLOAD.name or not (check.sender and check.receiver):
            return None
        return declared(self._rules, self._pipeline).needs(check.sender, check.receiver)

    def _is_on_a_field(self, check: Check, kept: list[Verdict], sample: Recording | None) -> bool:
        """One that the config leaves to be learned: a declaration wins over a case."""
        if check.dimension != PAYLOAD.name or not (check.sender and check.receiver and check.field):
            return False
        if self._needs(check) is not None or self._is_off(FieldsGrader.name):
            return False
        if names := {verdict.grader for verdict in kept} - {""}:
            return FieldsGrader.name in names
        # A value in the user's free text is followed too, and often rightly goes no further.
        recordings = [*self._recordings, *filter(None, [sample])]
        return not check.field.startswith(f"{USER}.") and self.fields.is_in_a_source(check, recordings)

    def _require_field(self, check: Check, kept: list[Verdict], sample: Recording | None) -> None:
        faults = [*kept, *(self.fields.verdicts(check, sample) if sample else ())]
        lacks = {v.reason == AT_SOURCE for run in self._teachers[-1] for v in self.fields.verdicts(check, run)}
        # A field that the candidate's source has only at times may be optional. There, what was learned decides.
        is_source_bound = len(lacks) < 2 or any(verdict.reason == AT_SOURCE for verdict in faults)

        def verdicts(recording: Recording) -> list[Verdict]:
            return [v for v in self.fields.verdicts(check, recording) if is_source_bound or v.reason != AT_SOURCE]

        self._replace(check, verdicts, keeps_learned=True)

    def _is_caught(self, check: Check, sample: Recording) -> bool:
        """If the baseline has learned the fault as normal, a mended candidate can still teach the check."""
        if check in self._frozen.grade(sample).failed:
            return True
        if len(self._teachers) == 1 or check not in self._by_candidate.grade(sample).failed:
            return False
        self._replace(check, lambda recording: self._by_candidate.grade(recording).verdicts, keeps_learned=False)
        return True

    @cached_property
    def _by_candidate(self) -> FrozenGrading:
        return FrozenGrading(self._rules, self._pipeline, self._teachers[-1])

    def _replace(self, check: Check, grade: Callable[[Recording], list[Verdict]], *, keeps_learned: bool) -> None:
        """With `keeps_learned`, a run on which `grade` is silent stays as it is."""
        for recording, run in zip(self._recordings, self._runs, strict=True):
            if (fresh := [verdict for verdict in grade(recording) if verdict.check == check]) or not keeps_learned:
                run.verdicts = [*(verdict for verdict in run.verdicts if verdict.check != check), *fresh]

    def _is_hidden_by_config(self, case: RegressionCase, kept: list[Verdict]) -> bool:
        """The check was a declared one, or its grader is off, or the default rules would catch the kept session."""
        was_declared = any(map(_rests_on_a_declaration, kept))
        if was_declared or case.check.dimension == ASSERTION.name or any(self._is_off(v.grader) for v in kept):
            return True
        sample = Replayer(Rules()).replay(case.sample.session.turns) if case.sample else None
        if not sample or self._rules == Rules():
            return False
        if self._needs(case.check) is not None and self.fields.is_in_a_source(case.check, [sample]):
            return True
        return any(case.check in grading.grade(sample).failed for grading in self._by_default)

    @cached_property
    def _by_default(self) -> list[FrozenGrading]:
        return [FrozenGrading(Rules(), self._pipeline, side) for side in self._teachers]

    def _is_off(self, grader: str) -> bool:
        return grader in self._rules.graders and not self._rules.graders[grader].enabled

    def _is_learned(self, check: Check) -> bool:
        if check.dimension == ASSERTION.name or check.field in (self._needs(check) or ()):
            return False
        return any(map(_learns, _graders_of(check, self.candidate)))


def _kept_failures(case: RegressionCase) -> list[Verdict]:
    """The verdicts by which the kept session counted as failed at the time."""
    own = (verdict for verdict in (case.sample.verdicts if case.sample else ()) if verdict.check == case.check)
    return [verdict for verdict in own if verdict.outcome == "fail" or verdict.reason in WATCHED]


def _rests_on_a_declaration(verdict: Verdict) -> bool:
    quotes_the_config = verdict.evidence is not None and verdict.evidence.expected.source == CONFIG
    return quotes_the_config or verdict.grader == StableFieldsGrader.name


def _graders_of(check: Check, runs: Sequence[GradedRun]) -> set[str]:
    return {verdict.grader for run in runs for verdict in run.verdicts if verdict.check == check}


def _learns(grader: str) -> bool:
    return grader in graders() and graders()[grader].learned_type is not Nothing
