import doctest
from random import Random

import pytest
from river import base

from seamwatch.drift import rate_rise
from seamwatch.drift.rate_rise import RateRise
from seamwatch.primitives.codec import pack, unpack


def alarms(detector, rate, sessions, dice):
    return [at for at in range(sessions) if detector.update(dice.random() < rate) or detector.drift_detected]


def test_it_is_a_river_detector_and_its_example_runs():
    assert isinstance(RateRise(), base.BinaryDriftDetector)
    assert doctest.testmod(rate_rise) == (0, 2)


@pytest.mark.parametrize(("before", "after"), [(0.001, 0.05), (0.02, 0.1), (0.05, 0.3), (0.3, 0.5)])
def test_one_setting_is_quiet_at_every_rate_and_quick_after_a_rise(before, after):
    dice, watching = Random(3), RateRise()
    assert alarms(watching, before, 10_000, dice) == []
    assert alarms(watching, after, 300, dice)


def test_an_improvement_is_no_alarm():
    dice, watching = Random(1), RateRise()
    assert alarms(watching, 0.3, 2_000, dice) + alarms(watching, 0.01, 2_000, dice) == []


def test_its_state_is_small_and_restores_exactly():
    watching = RateRise()
    alarms(watching, 0.05, 1_000, Random(1))
    restored = unpack(packed := pack(watching), RateRise)
    assert len(packed) < 1_000
    assert alarms(restored, 0.2, 500, Random(2)) == alarms(watching, 0.2, 500, Random(2)) != []


@pytest.mark.parametrize("rate", [0.002, 0.3])
def test_passes_weighed_late_count_as_if_weighed_at_once(rate):
    dice, late, at_once = Random(1), RateRise(margin=0.02), RateRise(margin=0.02)
    for number in range(3_000):
        failed = dice.random() < rate
        for watching in (late, at_once):
            watching.tune(11.25, 1 + number // 10 / 400, 1.0)
            watching.update(failed)
        before_onset = at_once.before_onset
    assert (late.before_onset, late.state()) == (before_onset, at_once.state())
