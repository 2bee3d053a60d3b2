"""Faults in the demo's workflow, where later agents react."""

import pytest

from seamwatch.config.rules import Rules
from seamwatch.lab.inject.cascade import cascade


@pytest.fixture(scope="module")
def spreads():
    return {spread.fault: spread for spread in cascade(Rules(), seed=1, trials=8, depths=(3, 7)).faults}


def test_a_wrong_value_spreads_further_in_a_deeper_workflow(spreads):
    shallow, deep = spreads["altered_field"].by_depth
    assert shallow.radius.high <= 2 < deep.radius.value < deep.radius.high <= 6
    assert shallow.reported_radius.value < deep.reported_radius.value


def test_a_fault_that_shows_is_mended_more_often_than_one_that_does_not(spreads):
    assert spreads["tool_error"].recovered.value > spreads["premature_action"].recovered.value


def test_detection_takes_the_rest_of_the_turn_and_its_grace(spreads):
    dropped = spreads["dropped_field"]
    assert (dropped.injected, dropped.caught.value) == (16, 1)
    assert 10 < dropped.seconds_to_detection.low < dropped.seconds_to_detection.high < 40
