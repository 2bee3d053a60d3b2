"""Each change gets a verdict, within tens of sessions and after only a hundred."""

from random import Random

import pytest

from seamwatch.model.change import Part, Posted
from seamwatch.model.verdict import Check
from seamwatch.primitives.codec import pack, unpack
from seamwatch.wording.sentences import effect_line
from tests.support.streams import KEY, Stream, field, model, prompt

pytestmark = pytest.mark.parametrize("seed", range(3))
EDGES = ("ab", "ac", "ad", "ae")


class Team(Stream):
    """`a` briefs four others, 144 times a day. A spoiled session loses its value on one of the edges."""

    def __init__(self, seed, sessions=100):
        super().__init__(spacing=600)
        self.dice = Random(seed)
        self.run(sessions, 0, {prompt("a"): "old"})

    def run(self, sessions, harm, versions):
        for _ in range(sessions):
            spoiled = self.dice.choice(EDGES) if self.dice.random() < harm else None
            verdicts = [field(edge, "f", edge == spoiled or self.dice.random() < 0.005) for edge in EDGES]
            self.add(verdicts, versions)


def test_harm_that_is_spread_over_several_checks_is_one_incident_within_tens_of_sessions(seed):
    team = Team(seed)
    team.run(40, 0.5, {prompt("a"): "new"})
    [incident], [change] = team.incidents, team.changes
    assert (incident.sender, incident.cause.kind, incident.cause.agent) == ("a", "prompt", "a")
    assert (change.effect.verdict, change.effect.incident) == ("harm", incident.id)
    team.run(200, 0.5, {prompt("a"): "new"})
    assert [len(incident.symptoms) for incident in team.incidents] == [3]


def test_a_harmless_edit_says_how_large_a_drop_could_hide_and_that_shrinks(seed):
    team, effects = Team(seed), []
    for sessions in (5, 25, 200):
        team.run(sessions, 0, {prompt("a"): "new"})
        effects.append(team.changes[0].effect)
    assert [(e.verdict, e.sessions) for e in effects] == [("too_few", 5), ("no_harm_seen", 30), ("no_harm_seen", 230)]
    assert 0.2 > effects[1].could_hide > effects[2].could_hide > 0
    assert effect_line(effects[1]).startswith("No harm is visible in 30 sessions. A drop of up to ")
    assert team.incidents == []


def test_a_rise_that_is_not_yet_proven_is_never_called_harmless(seed):
    team, verdicts = Team(seed), []
    while not team.incidents:
        team.run(1, 0.2, {prompt("a"): "new"})
        verdicts += [change.effect for change in team.changes]
    assert [effect.verdict for effect in verdicts[-2:]] == ["suspected", "harm"]
    assert verdicts[-2].check in [Check("payload", *edge, "f") for edge in EDGES]


def test_failures_too_close_together_to_tell_from_an_outage_are_not_called_harmless(seed):
    team = Team(seed)
    team.spacing, team.sessions = 1, team.sessions * team.spacing
    for _ in range(12):
        team.add([field(edge, "f", edge == "ab") for edge in EDGES], {prompt("a"): "new"})
    assert [change.effect.verdict for change in team.changes] == ["too_few"]


def test_only_the_harmful_one_of_daily_edits_is_blamed(seed):
    team = Team(seed)
    for day in range(4):
        team.run(100, 0.6 * (day == 3), {prompt("a"): f"edit {day}"})
    assert [change.effect.verdict for change in team.changes] == [*["no_harm_seen"] * 3, "harm"]


def test_a_change_is_not_tried_on_what_comes_before_its_agent(seed):
    team = Team(seed, 0)
    team.run(100, 0, {model("e"): "old"})
    team.run(300, 0.6, {model("e"): "new"})
    assert [change.effect.verdict for change in team.changes] != ["harm"]


def test_the_deploy_that_shipped_a_harmful_edit_shares_its_verdict(seed):
    team, deploy = Team(seed, 0), Part("deploy", "a", "deployed version", "desk")
    team.run(100, 0, {prompt("a"): "old", deploy: "1"})
    team.run(50, 0.7, {prompt("a"): "new", deploy: "2"})
    assert [change.effect.verdict for change in team.changes] == ["harm", "harm"]


def test_an_announced_change_is_tried_too_and_through_a_restart(seed):
    team = Team(seed)
    team.monitor.post(Posted(pipeline=KEY, kind="tool", agent=None, subject=None, summary="index", time=team.now))
    team.monitor.trials = unpack(pack(team.monitor.trials), type(team.monitor.trials))
    team.run(40, 0.6, {prompt("a"): "old"})
    assert [(change.summary, change.effect.verdict) for change in team.changes] == [("index", "harm")]


def test_a_verdict_stands_after_its_sessions_have_left_the_history(seed):
    team = Team(seed)
    team.run(3500, 0, {prompt("a"): "new"})
    effect = team.changes[0].effect
    assert (effect.verdict, effect.sessions, effect.controls) == ("no_harm_seen", pytest.approx(300, abs=1), 100)


def test_an_edit_after_more_versions_than_are_kept_is_still_named(seed):
    team = Team(seed, 0)
    for number in range(40):
        team.run(25, 0, {model("a"): f"model {number}"})
    team.run(50, 0.7, {model("a"): "the worst"})
    assert [incident.cause.suspects[0].change.summary[-9:] for incident in team.incidents] == ["the worst"]


def test_an_edit_during_an_incident_is_not_called_harmless_for_the_incidents_checks(seed):
    team = Team(seed)
    team.run(150, 0.4, {prompt("a"): "bad"})
    team.run(100, 0.4, {prompt("a"): "as bad"})
    assert "That leaves out 4 checks" in effect_line(team.changes[-1].effect)
    for _ in range(60):
        team.add([field(edge, "f", True) for edge in EDGES], {prompt("a"): "worse"})
    assert team.changes[-1].effect.verdict in ("suspected", "harm")


def test_a_deploy_is_one_change_whichever_agent_met_it_first(seed):
    dice, team = Random(seed), Team(seed, 0)
    for number in range(200):
        agents = "a" if number % 3 == 1 else "ab"
        deploys = {Part("deploy", agent, "deployed version", "desk"): str(number >= 100) for agent in agents}
        team.add([field("bc", "f", number >= 100 and dice.random() < 0.7)] * (agents == "ab"), deploys, path="abc")
    [incident], [change] = team.incidents, team.changes
    assert (change.effect.verdict, change.first_seen) == ("harm", incident.cause.suspects[0].change.first_seen)
