"""Has any check got worse than in the baseline, by more than chance explains?"""

from collections.abc import Iterator
from functools import cached_property

from seamwatch.lab.document import title
from seamwatch.lab.gate import statistics
from seamwatch.lab.gate.result import CheckResult, GateFinding
from seamwatch.lab.gate.tally import Answers, RunTally, counts
from seamwatch.lab.gate.wording import example, share, trouble
from seamwatch.model.verdict import Check
from seamwatch.primitives.phrases import many, percent, some

_SUSPICIOUS = 5
"""A p-value within this many times the threshold is a reason to run more."""
_COARSE = 0.5
"""If the runs could not prove a drop of this size, a pass is reported as inconclusive."""


class Compared:
    """Tests each check for more failures in the candidate than in the baseline."""

    def __init__(self, tally: RunTally) -> None:
        self._tally = tally
        self._tests = {
            check: statistics.exact_test(tally.strata(answers))
            for check, answers in tally.answers.items()
            if answers.baseline and answers.candidate
        }
        self.threshold = statistics.threshold(list(self._tests.values()))

    @cached_property
    def smallest_drop(self) -> float | None:
        sizes = [(ours.sessions, theirs.sessions) for ours, theirs in self._tally.strata(self._tally.everyone())]
        return statistics.smallest_drop(sizes, self.threshold)

    def rows(self) -> list[CheckResult]:
        """A comparison for each check, the most significant drop first."""
        rows = [self._row(check, answers) for check, answers in self._tally.answers.items()]
        return sorted(rows, key=lambda row: (1 if row.p_value is None else row.p_value, -row.candidate.failed))

    def _row(self, check: Check, answers: Answers) -> CheckResult:
        before, after = counts(answers.baseline), counts(answers.candidate)
        row = CheckResult(
            check=check, baseline=before, candidate=after, reason=answers.reason, worse_than=answers.worse_than
        )
        if check in self._tests:
            row.change, row.p_value = round(before.rate - after.rate, 4), self._tests[check].p_value
            row.interval = statistics.change_interval(self._tally.cases(answers))
        return row

    def findings(self) -> Iterator[GateFinding]:
        for check, answers in self._tally.answers.items():
            if (test := self._tests.get(check)) and test.p_value <= _SUSPICIOUS * self.threshold:
                yield self._drop(check, answers, test.p_value)
            elif answers.failures and not answers.baseline and check.dimension != "assertion":
                message = f"{title(check)} {trouble(answers)}, and the baseline never asks it.{example(answers)}"
                yield GateFinding(status="inconclusive", rule="regression", check=check, message=message)
        yield from self._unasked()
        yield from self._too_few()

    def _drop(self, check: Check, answers: Answers, p_value: float) -> GateFinding:
        facts = f"{title(check)} {trouble(answers)}, against {share(counts(answers.baseline))} in the baseline."
        if p_value <= self.threshold:
            return GateFinding(status="fail", rule="regression", check=check, message=facts + example(answers))
        message = f"{facts} That could be chance (p = {p_value:.2g}): more runs would tell."
        return GateFinding(status="inconclusive", rule="regression", check=check, message=message)

    def _unasked(self) -> Iterator[GateFinding]:
        """Report the baseline's checks that the candidate never asks, as when an agent is renamed or never reached."""
        everyone = self._tally.everyone()
        gone = [
            check
            for check, answers in self._tally.answers.items()
            if not answers.candidate and check.dimension != "coverage" and self._is_missed(answers, everyone)
        ]
        if gone:
            names = some([title(check) for check in gone], 3)
            message = f"No candidate run was asked {many(len(gone), 'check')} of the baseline's: {names}."
            yield GateFinding(status="inconclusive", rule="sample", message=message)

    def _is_missed(self, answers: Answers, everyone: Answers) -> bool:
        unasked = Answers(
            {number: number not in answers.baseline for number in everyone.baseline},
            dict.fromkeys(everyone.candidate, True),
        )
        test = statistics.exact_test(self._tally.strata(unasked))
        return test.p_value <= statistics.ALPHA / len(self._tally.answers)

    def _too_few(self) -> Iterator[GateFinding]:
        if self.smallest_drop is None:
            limit = "even a check that went from always passing to always failing could be chance"
        elif self.smallest_drop > _COARSE:
            limit = f"a check would have to fail in {percent(self.smallest_drop)} of them to prove a drop"
        else:
            return
        yield GateFinding(status="inconclusive", rule="sample", message=f"Too few runs to tell: {limit}.")
