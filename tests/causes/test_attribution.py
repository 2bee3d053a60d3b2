"""Blame goes to the change whose sessions fail, with no more confidence than the traffic allows."""

from random import Random

import pytest

from seamwatch.model.change import Part, Posted, Reading
from seamwatch.model.span import SECOND
from tests.support.streams import KEY, Stream, field, model, own, prompt

pytestmark = pytest.mark.parametrize("seed", range(3))

ONSET = 600
DEPLOY = Part("deploy", "a", "deployed version", "desk")


def cause_of(seed, versions_at, is_hit=lambda number, versions: number >= ONSET, stream=None):
    dice, stream = Random(seed), stream or Stream()
    for number in range(ONSET + 500):
        versions = versions_at(number, dice)
        stream.add([field("bc", "f", dice.random() < (0.5 if is_hit(number, versions) else 0.03))], versions)
    [incident] = stream.incidents
    return incident.cause


def rollouts(**offsets):
    return lambda number, dice: {model(agent): str(number >= ONSET + at) for agent, at in offsets.items()}


def named(cause):
    return cause.kind, cause.agent, cause.confidence


def test_a_full_rollout_is_at_most_likely_and_the_latest_change_is_not_blamed(seed):
    assert named(cause_of(seed, rollouts(a=0, b=40))) == ("model", "a", "likely")


def test_a_change_downstream_is_never_blamed(seed):
    assert named(cause_of(seed, rollouts(c=0, d=0))) == ("unknown", None, "unknown")


def test_changes_far_from_the_onset_leave_the_cause_unknown(seed):
    assert named(cause_of(seed, rollouts(a=-200, b=150))) == ("unknown", None, "unknown")


def test_two_changes_at_once_are_ambiguous_and_both_are_listed(seed):
    cause = cause_of(seed, rollouts(a=0, b=0))
    assert cause.confidence == "ambiguous"
    assert {suspect.change.agent for suspect in cause.suspects} == {"a", "b"}


def test_a_deploy_that_ships_a_specific_change_is_that_change(seed):
    def versions(number, dice):
        return {DEPLOY: str((number >= ONSET) + (number >= ONSET + 70)), model("b"): str(number >= ONSET)}

    assert named(cause_of(seed, versions)) == ("model", "b", "likely")


def test_a_deploy_alone_is_blamed(seed):
    cause = cause_of(seed, lambda number, dice: {DEPLOY: "1.1" if number >= ONSET else "1.0"})
    assert cause.suspects[0].change.summary == "desk's deployed version changed from 1.0 to 1.1"


def test_a_canary_is_confirmed_by_its_controls_and_stays_open_while_it_is_live(seed):
    def versions(number, dice):
        return {model("a"): str(number >= ONSET and dice.random() < 0.15), model("b"): str(number >= ONSET + 5)}

    stream = Stream()
    cause = cause_of(seed, versions, lambda number, met: met[model("a")] == "True", stream)
    assert named(cause) == ("model", "a", "confirmed")
    assert cause.suspects[0].exposed.rate > 5 * cause.suspects[0].unexposed.rate
    assert not stream.incidents[0].resolved_at
    for _ in range(500):
        stream.add([field("bc", "f", False)], {model("a"): "False"})
    assert stream.incidents[0].resolved_at


def test_a_rollback_to_a_bad_version_is_a_change(seed):
    def versions(number, dice):
        return {model("a"): "old" if number < 25 or number >= ONSET else "new"}

    assert cause_of(seed, versions).suspects[0].change.summary == "a's model was rolled back from new to old"


def test_a_canary_that_only_the_hardest_segment_gets_is_not_confirmed(seed):
    dice, stream = Random(seed), Stream()
    for number in range(2000):
        hard = dice.random() < 0.25
        rate = (0.11 if hard else 0.03) * (4 if number >= 1200 else 1)
        versions = {model("a"): str(hard and number >= 1150)}
        stream.add([field("bc", "f", dice.random() < rate)], versions, segment="hard" if hard else "easy")
    assert [i.cause.confidence != "confirmed" for i in stream.incidents] == [True]


@pytest.mark.parametrize("filling", ["name", "passage"])
def test_what_is_filled_into_a_prompt_is_no_edit_and_hides_none(seed, filling):
    words = [first + second for first in ("al", "bi", "ce", "da") for second in ("der", "rch", "lm", "zel")]

    def versions(number, dice):
        slot = (
            dice.choice(words).title() if filling == "name" else " ".join(dice.choices(words, k=dice.randint(20, 40)))
        )
        fields = "the id and the sum" if number >= ONSET else "the id, the f and the sum"
        return {prompt("b"): f"You work at a desk. Today it is about {slot}. When you are done, pass on {fields}."}

    stream = Stream()
    assert named(cause_of(seed, versions, stream=stream)) == ("prompt", "b", "likely")
    [change] = stream.monitor.ledger.changes()
    sentence = "When you are done, pass on the id, the f and the sum."
    assert change.summary == f'b\'s prompt changed; "the f" was removed from "{sentence}"'


def test_a_template_is_still_found_after_many_prompts_that_shared_nothing(seed):
    dice, stream = Random(seed), Stream()
    for number in range(300):
        words = " ".join(f"w{dice.getrandbits(32)}" for _ in range(10))
        stream.add([], {prompt("a"): words if number < 150 else f"Answer from this passage alone: {words}"})
    [history] = stream.monitor.ledger.histories
    assert history.versions[-1].text == "Answer from this passage alone: <varies>"


@pytest.mark.parametrize(
    ("value", "summary"),
    [
        (lambda dice, changed: dice.uniform(1, 2.5) + 2 * changed, "`x` is on a much larger scale"),
        (lambda dice, changed: dice.choice(["new", "newer"] if changed else ["on", "off"]), "never had"),
    ],
)
def test_a_tools_values_can_change_under_the_same_shape(seed, value, summary):
    dice, stream = Random(seed), Stream()
    for number in range(ONSET + 200):
        changed = number >= ONSET
        verdict = own("score", "c", "right", dice.random() < (0.6 if changed else 0.05))
        stream.add([verdict], readings=[Reading("a", "look", "x", value(dice, changed))])
    [incident] = stream.incidents
    assert (incident.cause.kind, incident.cause.subject) == ("tool", "look")
    assert incident.cause.suspects[0].change.summary.endswith(summary)
    assert len(stream.monitor.ledger.changes()) == 1


def test_a_change_posted_afterwards_revises_the_cause(seed):
    stream = Stream()
    assert cause_of(seed, lambda number, dice: {}, stream=stream).kind == "unknown"
    time = stream.now - 500 * 3 * SECOND - 100 * SECOND
    stream.monitor.post(Posted(pipeline=KEY, kind="deploy", agent=None, subject="index", summary="rebuilt", time=time))
    stream.add([field("bc", "f", True)])
    assert (stream.announced[-1].cause.subject, stream.announced[-1].cause.confidence) == ("index", "likely")
