"""Hosts with wrong clocks, and old traces in a live stream."""

from datetime import UTC, datetime

import pytest
from msgspec import structs

from seamwatch.model.span import SECOND
from seamwatch.testing.chats import Chat
from tests.support.stages import Rig
from tests.support.traffic import START, analyze

DAY = 86_400
GOOD, BAD = "Pass on the van.", "Be brief."


def tracking(at, *, fails=False, prompt=GOOD, tool="track"):
    """A session that ends `at` so many seconds since 1970."""
    chat = Chat(prompts={"scout": prompt})
    front = chat.user(f"Where is order A-{chat.id[5:]:0>5}?")
    scout = front.ask("scout", "Find it.").call(tool, {}, RuntimeError("down") if fails else {"van": "V-71"})
    scout.say("I could not find out." if fails else "It is on van V-71.")
    front.say("I could not find out." if fails else "It is on van V-71.")
    by = int(at * SECOND) - max(span.end for span in chat.spans)
    return [structs.replace(span, start=span.start + by, end=span.end + by) for span in chat.spans]


class Live(Rig):
    """A session a second, each received as it ends."""

    def __init__(self, **rules):
        super().__init__(sessions={"turn_grace": "2s", "idle": "2s"}, **rules)
        self.now = START / SECOND

    def run(self, sessions, ahead=lambda number: 0, **how):
        for number in range(sessions):
            self.send(tracking(self.now + ahead(number), **how))
            self.wait(1)

    def replay(self, sessions, **how):
        self.send([span for number in range(sessions) for span in tracking(self.now - 7 * DAY + 4 * number, **how)])
        self.wait(10)


def every_third(seconds):
    return lambda number: seconds * (number % 3 == 0)


@pytest.mark.parametrize("skew", [300, -300, -2 * 3_600])
def test_one_hosts_clock_makes_no_incident_of_a_short_outage(skew):
    live = Live()
    live.run(150, every_third(skew))
    live.run(45, every_third(skew), fails=True)
    live.run(45, every_third(skew))
    assert live.finish().incidents == []


@pytest.mark.parametrize("skew", [300, -300, 400 * DAY, 60 - START // SECOND])
def test_one_hosts_clock_changes_neither_the_times_nor_the_confidence(skew):
    live = Live()
    live.run(150, every_third(skew))
    edited = live.now
    live.run(120, every_third(skew), fails=True, prompt=BAD)
    [incident] = live.report().incidents
    assert abs(incident.onset.timestamp() - edited) < 3
    assert incident.onset < incident.detected_at <= datetime.fromtimestamp(live.now, UTC)
    assert (incident.cause.kind, incident.cause.confidence) == ("prompt", "likely")


@pytest.mark.parametrize("every", [60, 120])
def test_a_host_that_sends_in_batches_keeps_its_times(every):
    live = Live()
    edited = live.now + 360
    for _ in range(600 // every):
        live.wait(every)
        times = [live.now - every + 2 * number + 1 for number in range(every // 2)]
        live.send(
            [span for at in times for span in tracking(at, fails=at > edited, prompt=BAD if at > edited else GOOD)]
        )
    [incident] = live.finish().incidents
    assert (incident.after.sessions, incident.after.failed, incident.cause.confidence) == (120, 120, "likely")


def test_a_first_session_dated_next_year_is_not_believed():
    live = Live()
    live.run(1, lambda number: 365 * DAY)
    assert live.finish().pipelines[0].last_trace.timestamp() <= live.now


def test_sessions_dated_next_year_erase_no_history():
    live = Live(retention={"history": "600s"})
    live.run(20)
    live.run(2, lambda number: 365 * DAY)
    live.wait(130)
    assert live.finish().pipelines[0].composition.sessions == 22


def test_the_first_items_to_review_have_their_own_date():
    live = Live()
    live.run(1, fails=True)
    live.finish()
    [item] = live.published().pipelines()[0].reviews.queue
    assert item.at.timestamp() == pytest.approx(START / SECOND, abs=1)


def test_last_weeks_fault_opens_no_incident_and_is_counted():
    live = Live()
    live.run(80)
    live.replay(130, fails=True, prompt=BAD)
    live.restart()
    report = live.finish()
    assert (report.incidents, report.pipelines[0].changes) == ([], [])
    assert (report.totals.sessions, report.pipelines[0].uncounted.old) == (210, 130)


def test_last_weeks_sound_sessions_leave_an_open_incident_as_it_is():
    live = Live()
    live.run(80)
    live.run(100, fails=True, prompt=BAD)
    [before] = live.finish().incidents
    live.replay(200)
    [after] = live.finish().incidents
    assert (after.after, after.resolved_at) == (before.after, None)


def test_last_weeks_violation_of_an_assertion_pages_nobody():
    live = Live(assertions=[{"id": "no-refunds", "forbid": {"tool": "refund"}}])
    live.run(60)
    live.replay(3, tool="refund")
    assert live.finish().incidents == []
    live.run(1, tool="refund")
    assert [incident.field for incident in live.finish().incidents] == ["no-refunds"]


def test_a_new_pipeline_learns_from_last_week():
    live = Live()
    live.run(3)
    live.wait(10)
    live.replay(100)
    assert live.finish().pipelines[0].watched > 0


def test_in_a_file_a_host_with_no_date_gives_no_onset_in_1970():
    first = START / SECOND
    sessions = [
        tracking(
            (60 if number % 3 == 2 else first) + 3 * number, fails=number >= 150, prompt=GOOD if number < 150 else BAD
        )
        for number in range(240)
    ]
    [incident] = analyze([span for session in sessions for span in session]).incidents
    assert abs(incident.onset.timestamp() - first - 450) < 10
    assert incident.cause.confidence == "likely"
