"""The gate's statistics, against SciPy's own tests and against simulation."""

from random import Random

import pytest
from scipy.stats import binomtest, fisher_exact

from seamwatch.lab.gate import statistics
from seamwatch.lab.gate.statistics import ALPHA, change_interval, exact_test, smallest_drop, threshold
from seamwatch.model.incident import Counts

PASSED, FAILED = Counts(1, 0), Counts(1, 1)


@pytest.mark.parametrize(
    ("ours", "theirs"), [((50, 2), (40, 9)), ((10, 0), (10, 0)), ((600, 30), (8, 8)), ((9, 9), (5, 1))]
)
def test_one_stratum_is_fishers_test(ours, theirs):
    ours, theirs = Counts(*ours), Counts(*theirs)
    expected = fisher_exact([[theirs.failed, theirs.passed], [ours.failed, ours.passed]], alternative="greater")
    assert exact_test([(ours, theirs)]).p_value == pytest.approx(expected.pvalue)


def test_pairs_are_mcnemars_test():
    pairs = [(PASSED, FAILED)] * 9 + [(FAILED, PASSED)] * 2 + [(PASSED, PASSED), (FAILED, FAILED)] * 20
    assert exact_test(pairs).p_value == pytest.approx(binomtest(9, 11, alternative="greater").pvalue)


def test_only_checks_that_could_be_significant_tighten_the_threshold():
    quiet, lively = statistics.Test(1, 1), statistics.Test(0.5, 1e-9)
    assert threshold([quiet] * 500 + [lively]) == ALPHA
    assert threshold([lively] * 20) == ALPHA / 20


def test_fifty_unchanged_checks_seldom_fail_together():
    dice, alarms = Random(1), 0
    for _ in range(300):
        rates = [dice.choice((0.01, 0.1, 0.4)) for _ in range(50)]
        sides = [[Counts(30, sum(dice.random() < rate for _ in range(30))) for _ in range(2)] for rate in rates]
        tests = [exact_test([stratum]) for stratum in sides]
        alarms += min(test.p_value for test in tests) <= threshold(tests)
    assert alarms <= 300 * ALPHA


@pytest.mark.parametrize("sizes", [[(50, 40)], [(600, 10)], [(1, 1)] * 20, [(3, 3)] * 5])
def test_the_smallest_drop_is_where_the_test_becomes_significant(sizes):
    def p_value(failures):
        dealt = [len(range(at, failures, len(sizes))) for at in range(len(sizes))]
        return exact_test((Counts(a, 0), Counts(b, n)) for (a, b), n in zip(sizes, dealt, strict=True)).p_value

    failures = round(smallest_drop(sizes, ALPHA) * sum(theirs for _, theirs in sizes))
    assert p_value(failures) <= ALPHA < p_value(failures - 1)


def test_three_runs_a_side_can_prove_nothing():
    assert smallest_drop([(3, 3)], ALPHA) is None


def test_the_interval_covers_the_true_change():
    dice, covered = Random(2), 0
    for _ in range(200):
        ours = [(Counts(1, dice.random() < 0.05), Counts()) for _ in range(60)]
        theirs = [(Counts(), Counts(1, dice.random() < 0.25)) for _ in range(40)]
        low, high = change_interval(ours + theirs)
        covered += low <= -0.2 <= high
    assert 180 <= covered < 200


def test_no_failures_in_a_few_runs_is_no_certainty():
    low, high = change_interval([(PASSED, PASSED)] * 5)
    assert low < -0.1 and high > 0.1
