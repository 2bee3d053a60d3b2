"""How soon, and how surely, a check is known to have failed often from its start."""

from random import Random
from statistics import median

import pytest

from seamwatch.drift.probation import Probation
from seamwatch.model.incident import Counts

RUNS = 2_000


def fed(outcomes, probation=None):
    probation = probation or Probation()
    for failed in outcomes:
        if probation.takes_sessions:
            probation.count(failed)
    return probation


def decided(rate, dice):
    probation = Probation()
    while probation.phase == "undecided":
        probation.count(dice.random() < rate)
    return probation


def test_a_check_that_fires_on_half_of_the_sessions_takes_a_handful_of_failures():
    dice = Random(1)
    tests = [decided(0.5, dice) for _ in range(RUNS)]
    assert all(test.phase == "often" for test in tests)
    assert median(test.failed for test in tests) <= 5 and max(test.failed for test in tests) <= 8


@pytest.mark.parametrize(("rate", "least", "most"), [(0.01, 0, 0.001), (0.03, 0, 0.002), (0.2, 0.95, 1)])
def test_the_share_of_checks_that_are_taken_to_fail_often(rate, least, most):
    dice = Random(2)
    assert least <= sum(decided(rate, dice).phase == "often" for _ in range(RUNS)) / RUNS <= most


@pytest.mark.parametrize("unlucky", [None, *range(30)])
def test_no_rise_counts_after_one_failure_or_none_in_thirty(unlucky):
    assert fed([number == unlucky for number in range(30)] + [True] * 500).phase == "seldom"


def test_a_middling_rate_does_not_stay_undecided_until_a_regression_comes():
    assert fed([number % 11 == 0 for number in range(100)] + [True] * 50).phase == "seldom"


def test_it_ends_once_the_rate_has_been_low_for_a_while_however_long_it_was_high():
    probation = fed([True] * 5_000 + [False] * 50)
    assert probation.phase == "often"
    assert fed([False] * 50 + [True] * 50, probation).phase == "over"


def test_early_bad_luck_wears_off_and_a_lasting_rate_does_not():
    dice = Random(3)
    assert fed([True] * 4 + [dice.random() < 0.03 for _ in range(1_000)]).phase == "over"
    assert fed([True] * 4 + [dice.random() < 0.2 for _ in range(20_000)]).phase == "often"


def test_a_low_rate_from_before_the_probation_counts():
    assert fed([True] * 50, Probation.after(Counts(300, 4))).phase == "over"
    assert fed([True] * 50, Probation.after(Counts(300, 150))).phase == "often"
