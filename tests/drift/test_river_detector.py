from random import Random

import pytest
from pydantic import ValidationError

from seamwatch.config.rules import Rules
from seamwatch.drift.detector import Detector
from seamwatch.drift.river_detector import RiverDetector
from seamwatch.primitives.codec import pack, unpack
from tests.support.streams import Stream, field

RIVERS = ["ADWIN", "PageHinkley", "KSWIN", "DDM", "EDDM", "FHDDM", "HDDMA", "HDDMW"]


def feed(stream, dice, sessions, rate):
    for _ in range(sessions):
        stream.add([field("ab", "total", dice.random() < rate)])


@pytest.mark.parametrize("name", RIVERS)
def test_each_of_rivers_detectors_can_open_an_incident(name):
    stream, dice = Stream(rules=Rules.model_validate({"learning": {"detector": name}})), Random(1)
    feed(stream, dice, 600, 0.1)
    assert stream.incidents == []
    feed(stream, dice, 400, 0.9)
    [incident] = stream.incidents
    assert incident.before.rate < 0.2 < 0.8 < incident.after.rate
    assert stream.monitor.checks.series[0].detector.setting == (name, {})


def test_it_is_the_named_detector_that_watches():
    stream, dice = Stream(rules=Rules.model_validate({"learning": {"detector": "NoDrift"}})), Random(1)
    feed(stream, dice, 300, 0.05)
    feed(stream, dice, 300, 0.9)
    assert stream.incidents == []


@pytest.mark.parametrize("name", ["ADWIN", "KSWIN", "DDM"])
def test_it_restores_exactly_without_pickle(name):
    dice, running = Random(2), RiverDetector(name)
    for _ in range(300):
        running.update(dice.random() < 0.1)
    restored = unpack(pack(running), Detector)
    for _ in range(300):
        failed = dice.random() < 0.8
        running.update(failed)
        restored.update(failed)
        assert restored.drift_detected == running.drift_detected
    assert restored.drift_detected


def test_its_state_is_bounded():
    detector = RiverDetector("DDM")
    detector.count_passes(20_000)
    assert (detector.seen.sessions, len(pack(detector)) < 5_000) == (20_000, True)


@pytest.mark.parametrize(
    ("learning", "message"),
    [({"detector": "adwyn"}, "ADWIN, DDM"), ({"detector": "ADWIN", "detector_parameters": {"beta": 1}}, "beta")],
)
def test_a_wrong_name_or_parameter_is_refused(learning, message):
    with pytest.raises(ValidationError, match=message):
        Rules.model_validate({"learning": learning})
