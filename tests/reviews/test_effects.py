"""What an answer on an incident does to the watch, over thousands of later sessions."""

from collections import Counter
from random import Random

import pytest

from seamwatch.config.rules import Rules
from seamwatch.incidents.breaches.tracker import BreachTracker
from seamwatch.incidents.context import IncidentContext
from seamwatch.model.incident import Incident
from seamwatch.model.span import as_datetime
from seamwatch.primitives.codec import pack, unpack
from seamwatch.reviews.amendments import Amendments
from seamwatch.reviews.effects import ReviewEffects
from seamwatch.reviews.standing import StandingFindings
from tests.support.streams import Stream, field, own, prompt

pytestmark = pytest.mark.parametrize("seed", range(2))
DISMISSALS = ["expected", "false_alarm"]


class Desk(Stream):
    """A field that goes missing, and a score that fails with it."""

    def __init__(self, seed):
        super().__init__()
        self.dice, self.failed_at = Random(seed), []
        self.run(500, 0.03, "old")

    def run(self, sessions, rate, version, share=1.0):
        for _ in range(sessions):
            exposed = self.dice.random() < share
            failed = self.dice.random() < (rate if exposed else 0.03)
            self.failed_at += [as_datetime(self.now)] * failed
            verdicts = [field("ab", "f", failed), own("score", "c", "right", failed)]
            self.add(verdicts, {prompt("a"): version if exposed else "old"})

    def rule(self, ruling, which=0):
        context = IncidentContext(Rules(), Counter(), lambda session_id: False, self.announced.append)
        return ReviewEffects(self.monitor, BreachTracker(), Amendments(), StandingFindings(), [], context).rule(
            self.incidents[which], ruling
        )[0]

    def states(self):
        return [(incident.ruling, bool(incident.resolved_at)) for incident in self.incidents]


@pytest.mark.parametrize("rate", [0.3, 1.0])
@pytest.mark.parametrize("ruling", DISMISSALS)
def test_a_dismissed_incident_does_not_come_back_nor_do_its_symptoms(seed, ruling, rate):
    desk = Desk(seed)
    desk.run(150, rate, "new")
    desk.rule(ruling)
    assert desk.announced[-1].resolved_at
    desk.run(1500, rate, "new")
    desk.run(1500, rate, "something else entirely")
    assert desk.states() == [(ruling, True)]


@pytest.mark.parametrize(("ruling", "baseline"), [("expected", 0.3), ("false_alarm", 0.03)])
def test_a_further_drop_still_pages_against_the_baseline_that_the_answer_left(seed, ruling, baseline):
    desk = Desk(seed)
    desk.run(300, 0.3, "new")
    assert "alerts only above" in desk.rule(ruling)
    assert desk.monitor.checks.series[0].baseline.rate == pytest.approx(baseline, abs=0.06)
    desk.run(200, 0.9, "worse still")
    assert desk.states() == [(ruling, True), (None, False)]


def test_accepting_a_canary_accepts_its_whole_rollout(seed):
    desk = Desk(seed)
    desk.run(700, 0.6, "new", share=0.2)
    desk.rule("expected")
    desk.run(1000, 0.6, "new", share=0.2)
    desk.run(1000, 0.6, "new")
    assert desk.states() == [("expected", True)]


def test_a_real_incident_stays_open_until_it_is_mended(seed):
    desk = Desk(seed)
    desk.run(150, 0.4, "new")
    desk.rule("real")
    desk.run(200, 0.4, "new")
    assert desk.states() == [("real", False)]
    desk.run(600, 0.03, "old")
    assert desk.states() == [("real", True)]


@pytest.mark.parametrize("mistake", DISMISSALS)
def test_answering_real_undoes_a_dismissal(seed, mistake):
    desk = Desk(seed)
    desk.run(150, 0.4, "new")
    desk.rule(mistake)
    desk.run(100, 0.4, "new")
    assert "open again" in desk.rule("real")
    assert not desk.announced[-1].resolved_at
    desk.run(200, 0.4, "new")
    [incident] = desk.incidents
    assert desk.states() == [("real", False)]
    assert (incident.cause.kind, incident.cause.agent, incident.after.sessions) == ("prompt", "a", 450)
    assert incident.before.rate < 0.08
    desk.run(600, 0.03, "old")
    assert desk.states() == [("real", True)]


@pytest.mark.parametrize("rate", [0.3, 1.0])
@pytest.mark.parametrize("ruling", DISMISSALS)
def test_a_tolerance_lapses_once_the_rate_has_recovered(seed, ruling, rate):
    desk = Desk(seed)
    desk.run(150, rate, "new")
    desk.rule(ruling)
    assert len(desk.monitor.checks.tolerated()) == 2
    desk.run(1100, 0.03, "mended")
    assert desk.monitor.checks.tolerated() == []
    desk.run(300, rate, "bad again")
    assert desk.states() == [(ruling, True), (None, False)]
    assert desk.incidents[1].before.rate < 0.08


def test_a_tolerance_follows_a_rate_that_falls_part_of_the_way(seed):
    desk = Desk(seed)
    desk.run(150, 1.0, "new")
    desk.rule("false_alarm")
    desk.run(600, 0.25, "half mended")
    assert 0.25 < desk.monitor.checks.tolerated()[0].up_to < 0.5
    desk.run(150, 1.0, "bad again")
    assert desk.states() == [("false_alarm", True), (None, False)]


@pytest.mark.parametrize("ruling", DISMISSALS)
def test_a_tolerance_of_the_first_release_lapses_too(seed, ruling):
    desk = Desk(seed)
    desk.run(150, 1.0, "new")
    desk.rule(ruling)
    for series in desk.monitor.checks.series:
        series.tolerance = None
    desk.run(300, 1.0, "new")
    assert len(desk.monitor.checks.tolerated()) == 2
    desk.run(300, 0.03, "mended")
    assert desk.monitor.checks.tolerated() == []


def test_a_dismissal_accepts_the_present_rate_and_not_the_average(seed):
    desk = Desk(seed)
    desk.run(1000, 0.15, "new")
    desk.run(200, 0.55, "new")
    desk.rule("expected")
    desk.run(600, 0.55, "new")
    assert desk.states() == [("expected", True)]


def test_an_answer_on_an_old_incident_leaves_a_newer_ones_tolerance_alone(seed):
    desk = Desk(seed)
    for sessions, rate, version in ((400, 0.25, "bad"), (600, 0.03, "mended"), (150, 0.6, "worse")):
        desk.run(sessions, rate, version)
    desk.rule("expected", which=1)
    desk.rule("false_alarm", which=0)
    desk.run(600, 0.6, "worse")
    assert desk.states() == [("false_alarm", True), ("expected", True)]


def test_real_does_not_reopen_what_has_been_mended(seed):
    desk = Desk(seed)
    desk.run(150, 0.4, "new")
    desk.rule("expected")
    desk.run(600, 0.03, "old")
    desk.rule("real")
    assert desk.states() == [("real", True)]


@pytest.mark.parametrize("second", DISMISSALS)
def test_a_second_dismissal_of_a_canary_still_accepts_its_rollout(seed, second):
    desk = Desk(seed)
    desk.run(700, 0.6, "new", share=0.2)
    desk.rule("expected")
    first = desk.monitor.checks.tolerated()[0].up_to
    desk.rule(second)
    assert desk.monitor.checks.tolerated()[0].up_to == first > 0.6
    desk.run(1000, 0.6, "new")
    assert desk.states() == [(second, True)]


def test_an_incident_can_be_stored_after_any_session(seed):
    desk = Desk(seed)
    desk.run(150, 0.4, "new")
    for _ in range(40):
        desk.run(1, 0.4, "new")
        assert unpack(pack(desk.incidents[0]), Incident) == desk.incidents[0]


def test_the_trend_and_the_affected_sessions_stay_bounded_and_outlast_the_incident(seed):
    desk = Desk(seed)
    desk.run(3500, 0.4, "new")
    desk.run(600, 0.03, "old")
    [incident] = desk.incidents
    before = [point.counts for point in incident.trend if point.start < incident.onset]
    after = [point.counts for point in incident.trend if point.start >= incident.onset]
    assert incident.resolved_at and 24 <= len(incident.trend) <= 48
    assert incident.trend == sorted(incident.trend, key=lambda point: point.start)
    assert max(counts.rate for counts in before) < 0.1 < 0.25 < after[0].rate
    assert sum(counts.failed for counts in after) == sum(
        incident.onset <= start < incident.resolved_at for start in desk.failed_at
    )
    assert 980 < len({hit.session_id for hit in incident.affected}) <= 1000
    assert incident.affected[-1].at <= incident.ended_at < incident.resolved_at
