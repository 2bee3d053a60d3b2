"""Regression cases: a confirmed fault must not be back, and must still be one that the checks can see."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from seamwatch.lab.document import title
from seamwatch.lab.gate import statistics
from seamwatch.lab.gate.case_checks import AskedCase
from seamwatch.lab.gate.result import GateFinding, Status
from seamwatch.lab.gate.tally import Answers, RunTally, counts
from seamwatch.lab.gate.wording import example, share, trouble
from seamwatch.model.dimension import ASSERTION
from seamwatch.model.regression import RegressionCase
from seamwatch.primitives.errors import UnusableInput
from seamwatch.primitives.phrases import many


def read_cases(path: Path) -> list[RegressionCase]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise UnusableInput(f"cannot read the regression cases in {path}: {error}") from error
    cases = []
    for number, line in enumerate(lines, 1):
        try:
            cases += [msgspec.json.decode(line, type=RegressionCase)] if line.strip() else []
        except msgspec.DecodeError as error:
            raise UnusableInput(f"{path}, line {number}: expected one regression case a line: {error}") from error
    for case in cases:
        if not 0 <= case.before.failed <= case.before.sessions:
            raise UnusableInput(f"{path}: incident {case.incident} has {share(case.before)} failing under `before`")
    return cases


def case_findings(cases: Sequence[AskedCase], tally: RunTally) -> Iterator[GateFinding]:
    distinct = len({asked.case.check for asked in cases})
    for asked in cases:
        case, answers = asked.case, tally.answers.get(asked.case.check) or Answers()
        found = (_is_back(case, answers, statistics.ALPHA / distinct), _is_unseen(asked, answers, tally))
        for status, text in filter(None, found):
            message = f"Incident {case.incident}: {title(case.check)} {text}"
            yield GateFinding(status=status, rule="regression_case", check=case.check, message=message)


def _is_back(case: RegressionCase, answers: Answers, threshold: float) -> tuple[Status, str] | None:
    """A failure if the check fails more than before the incident. The baseline may have the fault too by now."""
    if not answers.failures:
        return None
    if not case.before.sessions:
        return "fail", f"{trouble(answers)} again.{example(answers)}"
    facts = f"{trouble(answers)} again, against {share(case.before)} before the incident."
    if statistics.exact_test([(case.before, counts(answers.candidate))]).p_value <= threshold:
        return "fail", facts + example(answers)
    if all(answers.candidate.values()):
        return "inconclusive", f"{facts} So few could be chance: more runs would tell."
    return None


def _is_unseen(asked: AskedCase, answers: Answers, tally: RunTally) -> tuple[Status, str] | None:
    """Why the fault could be back without showing. Only the config's doing fails the release."""
    match asked.blindness:
        case "config":
            return "fail", (
                "no longer fails the session that was kept from it under this config, so the gate would not see the "
                "fault return. Restore the contract, assertion or grader setting that caught it."
            )
        case "unlearned":
            runs = many(len(tally.candidate), "candidate run")
            runs += f" or the baseline's {len(tally.baseline):,}" if tally.baseline else ""
            return "inconclusive", (
                f"was not learned again from the {runs}: they are too few, or have the fault themselves. "
                "The gate would not see it. Give it a larger baseline of runs without the fault."
            )
        case "unreadable":
            return "inconclusive", (
                "does not fail the session that was kept from it, even by the default rules: "
                "masking may have hidden the fault, or its grader has changed or is not installed."
            )
        case "no_sample":
            return "inconclusive", "is learned, and the case has no kept session to show that these runs taught it."
    if not answers.candidate and asked.case.check.dimension != ASSERTION.name:
        return "inconclusive", "was asked of no candidate run, so they do not show whether the fault is back."
    return None
