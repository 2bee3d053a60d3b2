"""An incident's counts, rates and times are true, however its cause comes and goes."""

from random import Random

import pytest

from seamwatch.model.span import SECOND, as_datetime
from seamwatch.wording.sentences import finding
from tests.support.streams import Stream, field, model, prompt

pytestmark = pytest.mark.parametrize("seed", range(3))


class Desk(Stream):
    def __init__(self, seed, spacing=3.0):
        super().__init__(spacing)
        self.dice = Random(seed)
        self.run(500, "good")

    def run(self, sessions, version, share=1.0):
        """Gives when they began, and how many failed."""
        began, failures = as_datetime(self.now), 0
        for _ in range(sessions):
            met = version if self.dice.random() < share else "good"
            failures += (failed := self.dice.random() < (0.4 if met == "bad" else 0.03))
            self.add([field("ab", "f", failed)], {prompt("a"): met})
        return began, failures


@pytest.mark.parametrize("spacing", [3, 0.25])
def test_there_is_one_count_of_affected_sessions_and_it_stays_current(seed, spacing):
    desk = Desk(seed, spacing)
    _, failures = desk.run(4000, "bad")
    [incident] = desk.incidents
    assert (incident.after.sessions, incident.after.failed) == (4000, failures)
    assert incident.cause.suspects[0].exposed == incident.after


def test_a_canarys_sessions_are_counted_for_as_long_as_it_runs(seed):
    desk = Desk(seed)
    desk.run(4000, "bad", share=0.3)
    [suspect] = desk.incidents[0].cause.suspects
    assert suspect.exposed.sessions + suspect.unexposed.sessions == 4500
    assert suspect.exposed.sessions == pytest.approx(1200, abs=100)


def test_the_heading_gives_the_present_rate_of_a_staged_rollout(seed):
    desk = Desk(seed)
    desk.run(2000, "bad", share=0.2)
    desk.run(400, "bad")
    [incident] = desk.incidents
    assert incident.after.rate < 0.2
    assert incident.present.rate == pytest.approx(0.4, abs=0.07)
    assert f"missing from {incident.present.rate:.0%} of" in finding(incident)


def test_a_resolved_incident_speaks_in_the_past_with_its_end(seed):
    desk = Desk(seed)
    began, _ = desk.run(300, "bad")
    ended, _ = desk.run(600, "good")
    [incident] = desk.incidents
    assert abs((incident.ended_at - ended).total_seconds()) < 120
    assert "`f` was missing from " in finding(incident)
    assert finding(incident).endswith(f"from {began:%b %d %H:%M} to {incident.ended_at:%H:%M} UTC.")
    assert incident.cause.suspects[0].exposed.sessions == 300


@pytest.mark.parametrize("between", [280, 1000])
def test_a_bad_prompt_that_is_deployed_again_has_its_own_onset_and_rate_and_names_the_first(seed, between):
    desk = Desk(seed)
    times = [desk.run(sessions, version)[0] for sessions, version in ((200, "bad"), (between, "good"), (200, "bad"))]
    first, second = desk.incidents
    assert [(c.reversal, c.first_seen) for c in desk.changes] == list(
        zip([None, "rollback", "return"], times, strict=True)
    )
    assert (second.onset, second.after.sessions, second.earlier) == (times[2], 200, first.id)
    assert second.cause.suspects[0].change.summary.startswith("a's prompt changed again; ")
    assert [change.effect.verdict for change in desk.changes] == ["harm", "no_harm_seen", "harm"]


def test_a_quick_rollback_is_in_the_ledger(seed):
    desk = Desk(seed, spacing=600)
    desk.run(12, "bad")
    desk.run(12, "good")
    assert [change.summary.partition(";")[0] for change in desk.changes] == [
        "a's prompt changed",
        "a's prompt was rolled back",
    ]


@pytest.mark.parametrize("share", [0.05, 0.5, 0.95])
def test_two_versions_side_by_side_are_no_rollbacks(seed, share):
    dice, stream = Random(seed), Stream()
    for number in range(4000):
        stream.add([], {model("a"): "new" if number > 100 and dice.random() < share else "old"})
    assert [change.reversal for change in stream.changes] == [None]


def test_a_straggler_is_no_rollback_and_does_not_date_the_real_one(seed):
    desk = Desk(seed)
    for sessions, version in ((100, "other"), (1, "good"), (100, "other")):
        desk.run(sessions, version)
    began, _ = desk.run(10, "good")
    assert [change.first_seen for change in desk.changes if change.reversal] == [began]


def test_prompts_that_take_turns_fill_no_ledger(seed):
    desk = Desk(seed)
    for turn in range(60):
        desk.run(40, ["night", "good"][turn % 2])
    assert len(desk.changes) <= 7
    assert desk.changes[-1].first_seen < as_datetime(desk.now - 3000 * SECOND)


def test_a_canary_that_is_withdrawn_ends_then_and_its_second_try_is_no_rollback(seed):
    desk = Desk(seed)
    desk.run(1000, "bad", share=0.3)
    withdrawn, _ = desk.run(800, "good")
    assert abs((desk.incidents[0].ended_at - withdrawn).total_seconds()) < 150
    desk.run(100, "bad")
    assert [change.reversal for change in desk.changes] == [None, "return"]


def test_a_mended_incident_that_is_still_open_gives_the_rate_that_it_had(seed):
    desk = Desk(seed)
    desk.run(300, "bad")
    for _ in range(60):
        desk.add([field("ab", "f", False)], {prompt("a"): "good"})
    heading = finding(desk.incidents[0])
    assert "It seems to be over" in heading and 30 < int(heading.partition("%")[0][-2:]) < 50
