"""What could go unwatched opens an incident, or is counted."""

from pathlib import Path
from random import Random

import pytest
from msgspec import structs

from seamwatch.formats import files
from seamwatch.model.span import SECOND, as_datetime
from seamwatch.model.verdict import Check
from seamwatch.wording.sentences import finding
from tests.support.streams import START, Stream, own, prompt
from tests.support.traffic import analyze

HANDOFFS = Check("coverage", None, None, "handoffs")


def scored_late(stream, sessions, behind, rate_at, dice):
    for _ in range(sessions):
        stream.add([], {prompt("a"): str(rate_at(stream.sessions))}, path="ab")
        if (number := stream.sessions - behind) >= 0:
            stream.add_late(number, [own("score", "b", "right", dice.random() < rate_at(number))])


@pytest.mark.parametrize("minutes", [1, 12, 55])
def test_scores_that_come_within_the_hour_count_in_heavy_traffic(minutes):
    stream, behind = Stream(spacing=0.2), minutes * 300
    scored_late(stream, 2000 + behind, behind, lambda number: 0.6 if number >= 1000 else 0.05, Random(1))
    [incident] = stream.incidents
    assert (incident.field, incident.cause.kind, stream.monitor.uncounted.late) == ("right", "prompt", 0)
    assert incident.after.rate == pytest.approx(0.6, abs=0.05)


def test_a_late_scorer_that_starts_later_is_counted_until_the_history_has_grown_for_it():
    stream = Stream(spacing=1)
    for _ in range(8000):
        stream.add([], path="ab")
    assert len(stream.monitor.history.rows) <= 3100
    scored_late(stream, 2500, 3500, lambda number: 0.6 if number >= 6500 else 0.05, Random(1))
    assert 0 < stream.monitor.uncounted.late <= 500
    assert [incident.field for incident in stream.incidents] == ["right"]


@pytest.mark.parametrize("lone_agent", ["a", "unnamed"])
@pytest.mark.parametrize("usually_lone", [0, 0.4])
def test_sessions_that_keep_coming_without_handoffs_are_a_coverage_incident(lone_agent, usually_lone):
    dice, stream = Random(1), Stream()
    for _ in range(300):
        stream.add([], path="a" if dice.random() < usually_lone else "ab")
    stream.add([], path="ab")
    onset = as_datetime(stream.now)
    for _ in range(100):
        stream.add([], path=[lone_agent])
    [incident] = stream.incidents
    assert (incident.check, incident.onset, incident.after.failed) == (HANDOFFS, onset, 100)
    assert "spans keep coming, but no handoff can be seen in 100% of sessions" in finding(incident)
    for _ in range(300):
        stream.add([], path="ab")
    assert stream.incidents[0].resolved_at


def test_switching_content_off_in_llamaindex_is_a_coverage_incident():
    folder = Path(__file__).parents[1] / "data" / "frameworks" / "llamaindex-openinference"
    healthy, nameless = (list(files.read([folder / f"{name}.jsonl.xz"], print)) for name in ("healthy", "no_content"))

    def again(number):
        spans = healthy if number < 50 else nameless
        by = START + number * 60 * SECOND - spans[0].start
        for span in spans:
            attributes = span.attributes | {"session.id": f"session-{number}"}
            trace_id = f"{number:04x}{span.trace_id[4:]}"
            yield structs.replace(
                span, trace_id=trace_id, start=span.start + by, end=span.end + by, attributes=attributes
            )

    report = analyze([span for number in range(110) for span in again(number)])
    assert [(incident.check, incident.after.failed) for incident in report.incidents] == [(HANDOFFS, 60)]


def test_a_weekend_with_only_probes_is_no_incident():
    stream = Stream(spacing=6)
    for number in range(1000):
        stream.add([], path="ab" if number % 10 else ["probe"])
    for _ in range(3000):
        stream.sessions += 9
        stream.add([], path=["probe"])
    assert stream.incidents == []


def test_an_agent_that_answers_more_often_by_itself_is_no_incident():
    dice, stream = Random(1), Stream()
    for number in range(3000):
        stream.add([], path="a" if number > 500 and dice.random() < 0.4 else "ab")
    assert stream.incidents == []


@pytest.mark.parametrize("sessions_between", [50, 600])
def test_a_rare_probe_that_comes_just_as_the_traffic_stops_is_no_incident(sessions_between):
    stream = Stream(spacing=6)
    for number in range(1, 4 * 600):
        stream.add([], path="ab" if number % sessions_between else ["probe"])
    for _ in range(100):
        stream.add([], path=["probe"])
        stream.sessions += sessions_between - 1
    assert stream.incidents == []
