"""Verdicts to counts: a check is asked of a run once, and fails it if it failed anywhere in it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median_high

from seamwatch.graders.registry import traits
from seamwatch.lab.frozen_grading import GradedRun
from seamwatch.lab.gate.statistics import Stratum
from seamwatch.model.dimension import ASSERTION, COVERAGE, SCORE
from seamwatch.model.incident import Counts
from seamwatch.model.verdict import LEARNING, NOTHING_FOLLOWED, Check, Verdict

Outcomes = dict[int, bool]
"""Whether each run failed, by its index in its list."""


@dataclass
class Answers:
    """One check's outcomes in the baseline's runs and in the candidate's."""

    baseline: Outcomes = field(default_factory=dict)
    candidate: Outcomes = field(default_factory=dict)
    failures: list[tuple[GradedRun, Verdict]] = field(default_factory=list)
    """Each candidate run that failed, with its first failing verdict."""
    worse_than: float | None = None

    @property
    def reason(self) -> str | None:
        reasons = Counter(verdict.reason for _, verdict in self.failures)
        return reasons.most_common(1)[0][0] if reasons else None

    @property
    def depth(self) -> tuple[bool, float]:
        """A sort key that puts a fault before its symptoms."""
        if not self.failures:
            return True, float("inf")
        verdicts = [verdict for _, verdict in self.failures]
        return fmean(v.inherited for v in verdicts) > 0.5, fmean(v.position for v in verdicts)


def counts(outcomes: Outcomes) -> Counts:
    return Counts(len(outcomes), sum(outcomes.values()))


class RunTally:
    """The outcomes of every check, in every run of the baseline and of the candidate."""

    def __init__(self, baseline: Sequence[GradedRun], candidate: Sequence[GradedRun]) -> None:
        self.baseline, self.candidate = baseline, candidate
        self.shared_cases = {run.case for run in baseline} & {run.case for run in candidate}
        answers: defaultdict[Check, Answers] = defaultdict(Answers)
        for runs, is_candidate in ((baseline, False), (candidate, True)):
            for number, run in enumerate(runs):
                for check, verdict, failed in _outcomes(run):
                    found = answers[check]
                    side = found.candidate if is_candidate else found.baseline
                    if is_candidate and failed and not side.get(number):
                        found.failures.append((run, verdict))
                    side[number] = failed or side.get(number, False)
        self.answers = dict(answers)
        self._fill_in_silent_passes()
        self._add_numeric_scores()

    def forget(self, checks: Collection[Check]) -> None:
        self.answers = {check: answers for check, answers in self.answers.items() if check not in checks}
        for run in (*self.baseline, *self.candidate):
            run.verdicts = [verdict for verdict in run.verdicts if verdict.check not in checks]

    def strata(self, answers: Answers) -> list[Stratum]:
        return self._grouped(answers, lone="")

    def cases(self, answers: Answers) -> list[Stratum]:
        return self._grouped(answers, lone=None)

    def _grouped(self, answers: Answers, lone: str | None) -> list[Stratum]:
        """The counts by case. Cases that only one side has are pooled under `lone`, unless that is None."""
        groups: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
        for runs, outcomes, column in ((self.baseline, answers.baseline, 0), (self.candidate, answers.candidate, 2)):
            for number, failed in outcomes.items():
                case = runs[number].case
                group = groups[case if lone is None or case in self.shared_cases else lone]
                group[column] += 1
                group[column + 1] += failed
        return [(Counts(*group[:2]), Counts(*group[2:])) for _, group in sorted(groups.items())]

    def everyone(self) -> Answers:
        """The answers of an imaginary check that every run passed."""
        return Answers(
            dict.fromkeys(range(len(self.baseline)), False), dict.fromkeys(range(len(self.candidate)), False)
        )

    def _fill_in_silent_passes(self) -> None:
        """For a check that gives verdicts only when it fails, count every other run as a pass."""
        everyone = self.everyone()
        for check, answers in self.answers.items():
            never_passes = all(answers.baseline.values()) and all(answers.candidate.values())
            if never_passes and check.dimension not in (SCORE.name, ASSERTION.name, COVERAGE.name):
                answers.baseline = everyone.baseline | answers.baseline
                answers.candidate = everyone.candidate | answers.candidate

    def _add_numeric_scores(self) -> None:
        """Turn each numeric score with no threshold into a check, failed by runs under the median of both sides."""
        ours, theirs = _numbers(self.baseline), _numbers(self.candidate)
        for check in (check for check in theirs if check in ours and check not in self.answers):
            value_of = dict([*ours[check].values(), *theirs[check].values()])
            merits = [merit for side in (ours, theirs) for merit, _ in side[check].values()]
            lowest = min(merits)
            mark = max(median_high(merits), min((merit for merit in merits if merit > lowest), default=lowest))
            sides = ({number: merit < mark for number, (merit, _) in side[check].items()} for side in (ours, theirs))
            self.answers[check] = Answers(next(sides), next(sides), worse_than=value_of[mark])


def _outcomes(run: GradedRun) -> Iterator[tuple[Check, Verdict, bool]]:
    for verdict in run.verdicts:
        unknown = verdict.outcome == "unknown"
        if not unknown:
            yield verdict.check, verdict, verdict.outcome == "fail"
        if traits(verdict.dimension).is_about_delivery:
            # A candidate that hides its content must not pass for want of failures.
            blind = (
                unknown
                and verdict.reason not in (LEARNING, NOTHING_FOLLOWED)
                and not (verdict.provisional and verdict.field)
            )
            yield COVERAGE.check(sender=verdict.sender, receiver=verdict.receiver), verdict, blind


def _numbers(runs: Iterable[GradedRun]) -> dict[Check, dict[int, tuple[float, float | None]]]:
    """By check and run, each numeric score's `merit`, of which more is better, and its value as given."""
    found: dict[Check, dict[int, tuple[float, float | None]]] = {}
    for number, run in enumerate(runs):
        for verdict in run.verdicts:
            if verdict.outcome == "unknown" and verdict.merit is not None:
                found.setdefault(verdict.check, {})[number] = verdict.merit, verdict.value
    return found
