"""One incident per lasting problem, headed by where it starts."""

import math
from random import Random

import pytest
from msgspec import structs

from seamwatch.model.change import Part
from seamwatch.model.span import SECOND
from seamwatch.model.verdict import LEFT_OUT, Check, Verdict
from tests.support.streams import Stream, field, model, own

pytestmark = pytest.mark.parametrize("seed", range(3))


def run(stream, sessions, verdicts, **details):
    for _ in range(sessions):
        stream.add(verdicts(), **details)


def at(dice, rate):
    return lambda: [field("ab", "f", dice.random() < rate)]


def test_it_opens_stays_open_without_becoming_the_norm_resolves_and_can_open_again(seed):
    dice, stream = Random(seed), Stream()
    run(stream, 600, at(dice, 0.05))
    onset = stream.now
    run(stream, 150, at(dice, 0.4))
    [incident] = stream.incidents
    assert abs(incident.onset.timestamp() - onset / SECOND) < 90
    assert incident.before.rate < 0.08
    assert incident.after.rate > 0.3
    assert incident.cause.kind == "unknown"
    assert [example.failed for example in incident.examples] == [True, True, True, False]
    run(stream, 4000, at(dice, 0.4))
    run(stream, 500, at(dice, 0.22))
    assert [(i.id, i.resolved_at) for i in stream.incidents] == [(incident.id, None)]
    run(stream, 600, at(dice, 0.05))
    assert stream.incidents[0].resolved_at
    assert stream.incidents[0].after.sessions < 4650 + 60
    run(stream, 200, at(dice, 0.4))
    assert [bool(i.resolved_at) for i in stream.incidents] == [True, False]


@pytest.mark.parametrize("spacing", [0.05, 3, 30])
@pytest.mark.parametrize("with_a_change", [False, True])
def test_a_drop_that_is_over_within_a_minute_is_no_incident(seed, spacing, with_a_change):
    dice, stream = Random(seed), Stream(spacing)
    after = {model("a"): "new" if with_a_change else "old"}
    run(stream, 600, at(dice, 0.03), versions={model("a"): "old"})
    run(stream, int(60 / spacing), at(dice, 1), versions=after)
    run(stream, 600, at(dice, 0.03), versions=after)
    assert stream.incidents == []


def test_a_rise_too_small_to_matter_is_no_incident(seed):
    dice, stream = Random(seed), Stream()
    run(stream, 2000, at(dice, 0.001))
    run(stream, 5000, at(dice, 0.012))
    assert stream.incidents == []


def test_a_first_day_that_begins_in_its_trough_is_no_incident(seed):
    dice, stream = Random(seed), Stream(spacing=43.2)
    for number in range(3000):
        rate = 0.3 * (1 - 0.3 * math.cos(math.tau * (number - 200) / 2000))
        stream.add([field("ab", "f", dice.random() < rate)], {model("a"): str(number > 800)})
    assert stream.incidents == []


@pytest.mark.parametrize("part", [Part("tool", "a", "result", "look"), model("a"), model("c")])
def test_a_rare_variant_that_comes_with_the_usual_failures_is_no_incident(seed, part):
    stream = Stream()
    for number in range(1500):
        is_rare = number >= 140 and number % (30 + seed) == 0
        stream.add([field("ab", "f", is_rare)], {part: str(is_rare)})
    assert stream.incidents == []


def test_a_slow_ramp_is_caught(seed):
    dice, stream = Random(seed), Stream()
    for number in range(6000):
        stream.add([field("ab", "f", dice.random() < 0.05 + max(0, number - 1000) / 25_000)])
    assert len(stream.incidents) == 1


def test_after_a_clear_improvement_the_old_rate_is_a_regression(seed):
    dice, stream = Random(seed), Stream()
    run(stream, 3000, at(dice, 0.3))
    run(stream, 3000, at(dice, 0.02))
    run(stream, 200, at(dice, 0.25))
    assert len(stream.incidents) == 1


def test_what_falls_in_the_same_sessions_is_one_incident_at_the_furthest_upstream_edge(seed):
    dice, stream = Random(seed), Stream()

    def session(rate):
        lost = dice.random() < rate
        return [
            field("ab", "kept", dice.random() < 0.05),
            field("bc", "f", lost),
            field("bc", "g", lost and dice.random() < 0.8),
            field("cd", "f", lost, inherited=True),
            own("score", None, "right", lost or dice.random() < 0.05),
        ]

    run(stream, 600, lambda: session(0.03))
    run(stream, 400, lambda: session(0.4))
    [incident] = stream.incidents
    assert (incident.sender, incident.receiver) == ("b", "c")
    hit = [(shift.sender, shift.field) for shift in (incident, *incident.symptoms)]
    assert (sorted(hit[:2]), hit[2:]) == ([("b", "f"), ("b", "g")], [("c", "f"), (None, "right")])


@pytest.mark.parametrize("apart", [0, 300])
def test_two_unrelated_problems_are_two(seed, apart):
    dice, stream = Random(seed), Stream()
    for number in range(1400):
        first, second = (0.4 if number >= onset else 0.03 for onset in (600, 600 + apart))
        stream.add([field("ab", "f", dice.random() < second), field("cd", "g", dice.random() < first)])
    assert sorted((i.field, i.symptoms) for i in stream.incidents) == [("f", []), ("g", [])]


def test_a_lasting_rise_in_errors_is_an_incident_of_its_own(seed):
    dice, stream = Random(seed), Stream()
    for rate, sessions in ((0.01, 500), (0.3, 150)):
        run(stream, sessions, lambda rate=rate: [own("error", "b", "search", dice.random() < rate)])
    assert [i.check for i in stream.incidents] == [Check("error", None, "b", "search")]


def test_lost_coverage_is_its_own_incident_and_no_other(seed):
    dice, stream = Random(seed), Stream()
    run(stream, 500, lambda: [field(edge, "f", dice.random() < 0.05) for edge in ("ab", "bc")])
    unseen = [Verdict("payload", *e, None, "unknown", "no_content", e[0], "", n) for n, e in enumerate(("ab", "bc"))]
    run(stream, 200, lambda: unseen)
    assert [i.check for i in stream.incidents] == [Check("coverage", "a", "b", None)]


def test_a_field_that_is_only_left_out_is_still_watched(seed):
    dice, stream = Random(seed), Stream()
    left_out = structs.replace(field("ab", "f", True), outcome="unknown", reason=LEFT_OUT)
    for rate, sessions in ((0.2, 500), (0.7, 150)):
        run(stream, sessions, lambda rate=rate: [left_out if dice.random() < rate else field("ab", "f", False)])
    assert [i.check for i in stream.incidents] == [Check("payload", "a", "b", "f")]


@pytest.mark.parametrize("shape", [lambda x: x, lambda x: x * 1000, lambda x: min(5, round(x * 6))])
def test_a_numeric_score_that_sinks_is_an_incident_on_any_scale(seed, shape):
    dice, stream = Random(seed), Stream()
    for mean, sessions in ((0.8, 600), (0.9, 300)):
        run(stream, sessions, lambda mean=mean: [own("score", "c", "quality", value=shape(dice.gauss(mean, 0.1)))])
    assert stream.incidents == []
    run(stream, 200, lambda: [own("score", "c", "quality", value=shape(dice.gauss(0.62, 0.1)))])
    [incident] = stream.incidents
    assert shape(0.6) <= incident.worse_than <= shape(0.85)


def test_a_score_that_is_better_when_lower_is_watched_for_a_rise(seed):
    dice, stream = Random(seed), Stream()
    for mean, sessions, incidents in ((0.3, 500, 0), (0.1, 200, 0), (0.5, 150, 1)):
        for _ in range(sessions):
            verdict = own("score", "c", "harm", value=dice.gauss(mean, 0.1))
            stream.add([structs.replace(verdict, lower_is_better=True)])
        assert len(stream.incidents) == incidents
    assert 0.3 < stream.incidents[0].worse_than < 0.5


def test_latency_tokens_and_structure_page_nobody_but_are_an_incidents_context(seed):
    dice = Random(seed)
    for rate, incidents in ((0.03, 0), (0.4, 1)):
        stream = Stream()
        run(stream, 600, at(dice, 0.03), path="ab")
        run(stream, 300, at(dice, rate), path="abc", efforts={"a": (1.0, 400), "b": (3.0, 100), "c": (1.0, 100)})
        assert len(stream.incidents) == incidents
    context = {(c.measure, c.subject): (c.before, c.after) for c in stream.incidents[0].context}
    assert context.keys() == {("edge_share", "b → c"), ("tokens", "a"), ("seconds", "b")}
    assert context["seconds", "b"] == (1, 3)


def test_one_session_that_fails_turn_after_turn_counts_once(seed):
    dice, stream = Random(seed), Stream()
    run(stream, 600, at(dice, 0.03))
    stream.add([field("ab", "f", True)], session_id="endless")
    run(stream, 500, at(dice, 1), session_id="endless", gap=3 * SECOND)
    run(stream, 300, at(dice, 0.03))
    assert stream.incidents == []


def test_a_fault_in_later_turns_is_found(seed):
    dice, stream = Random(seed), Stream()
    for number in range(800):
        stream.add([field("ab", "f", False)], session_id=f"chat{number}")
        failed = dice.random() < (0.4 if number >= 600 else 0.03)
        stream.add([field("ab", "f", failed)], session_id=f"chat{number}", gap=3 * SECOND)
    assert len(stream.incidents) == 1


@pytest.mark.parametrize("wrong_time", [0, 4_102_444_800 * SECOND])
def test_a_session_with_a_wrong_date_makes_no_blip_last(seed, wrong_time):
    dice, stream = Random(seed), Stream(0.5)
    run(stream, 600, at(dice, 0.03))
    for _ in range(5):
        run(stream, 19, at(dice, 1))
        stream.add([field("ab", "f", True)], began=wrong_time, end=wrong_time)
    run(stream, 300, at(dice, 0.03))
    assert stream.incidents == []


def test_a_check_that_has_always_failed_is_no_incident(seed):
    stream = Stream()
    run(stream, 3000, at(Random(seed), 1.0))
    assert stream.incidents == []
