"""Checks that a baseline taught only because it has a confirmed fault. A release that mends it breaks them."""

from collections.abc import Iterator, Sequence

from seamwatch.graders.registry import graders
from seamwatch.lab.gate import statistics
from seamwatch.lab.gate.needed_fields import AT_SOURCE, NeededFields
from seamwatch.lab.gate.tally import Answers, RunTally, counts
from seamwatch.lab.recordings import Recording
from seamwatch.model.dimension import ASSERTION, COVERAGE, PAYLOAD, SCORE
from seamwatch.model.verdict import DOUBTFUL, Check

_MOSTLY = 0.5
_NEVER_LEARNED = (ASSERTION.name, SCORE.name, COVERAGE.name)


def fault_habits(
    fault: Check, tally: RunTally, fields: NeededFields, candidate: Sequence[Recording]
) -> Iterator[Check]:
    """Nothing, unless most of the baseline fails `fault` and the candidate mostly does not."""
    own = tally.answers.get(fault) or Answers()
    if not (own.baseline and own.candidate and counts(own.candidate).rate < _MOSTLY <= counts(own.baseline).rate):
        return
    faulty = {number for number, failed in own.baseline.items() if failed}
    sound = own.baseline.keys() - faulty
    still_asked = {_edge(check) for check, answers in tally.answers.items() if answers.candidate}
    is_at_source = any(v.check == fault and v.reason == AT_SOURCE for run in tally.baseline for v in run.verdicts)
    for check, answers in tally.answers.items():
        if check.dimension in _NEVER_LEARNED:
            continue
        if _edge(check) == _edge(fault) and _has_only_doubts(answers):
            is_habit = True
        elif not _holds_with_the_fault(answers, faulty):
            is_habit = False
        elif sound:
            is_habit = _is_like_sound_runs(answers, sound)
        elif not answers.candidate:
            is_habit = check.dimension == fault.dimension and _edge(check) in still_asked
        else:
            is_habit = is_at_source and _shares_a_source(check, fault) and _has_left_it(check, fields, candidate)
        if is_habit:
            yield check


def _edge(check: Check) -> tuple[str, str | None, str | None]:
    return check.dimension, check.sender, check.receiver


def _has_only_doubts(answers: Answers) -> bool:
    """A grader that guesses from the usual wording doubts the mended one, and is sure of nothing."""
    verdicts = [verdict for _, verdict in answers.failures]
    return bool(verdicts) and all(v.reason == DOUBTFUL and graders()[v.grader].heuristic for v in verdicts)


def _holds_with_the_fault(answers: Answers, faulty: set[int]) -> bool:
    counted = counts({number: failed for number, failed in answers.baseline.items() if number in faulty})
    return counted.sessions >= _MOSTLY * len(faulty) and counted.rate < _MOSTLY


def _is_like_sound_runs(answers: Answers, sound: set[int]) -> bool:
    """The baseline's runs without the fault fail it as the candidate's do, or neither are asked it."""
    ours = counts({number: failed for number, failed in answers.baseline.items() if number in sound})
    theirs = counts(answers.candidate)
    if not (ours.sessions and theirs.sessions):
        return ours.sessions == theirs.sessions
    return min(ours.rate, theirs.rate) > _MOSTLY and statistics.exact_test([(ours, theirs)]).p_value > statistics.ALPHA


def _shares_a_source(check: Check, fault: Check) -> bool:
    source, dot, _ = (fault.field or "").partition(".")
    return check.dimension == PAYLOAD.name and (check.field or "").startswith(source + dot)


def _has_left_it(check: Check, fields: NeededFields, candidate: Sequence[Recording]) -> bool:
    """The field went from its source when the lost one came back, so it had stood in for that."""
    return {verdict.reason for run in candidate for verdict in fields.verdicts(check, run)} == {AT_SOURCE}
