"""What the stages promise to any grader, and what no grader can do to them."""

import json
from random import Random
from typing import ClassVar

import pytest
from msgspec import Struct

from seamwatch.model.incident import Incident
from seamwatch.plugins import Dimension, Grader, Nothing, Place, Visit, failed, passed
from seamwatch.stages.core.records import Configure, SetAside
from seamwatch.stages.trends.pipeline import Pipeline
from seamwatch.testing import Chat, check_grader
from seamwatch.testing.conformance import installed
from tests.support.stages import Rig

TONE = Dimension("tone")
QUICK = {"sessions": {"turn_grace": "1s", "idle": "2s"}}


class Seen(Struct):
    answers: int = 0


class Tone(Grader[list[tuple[Place, int]], Nothing, Seen]):
    """Fails an answer with too many exclamation marks. The field says how many answers it has seen."""

    name = "tone"
    dimensions = (TONE,)
    reasons: ClassVar = {"loud": "it shouts"}
    allowed = 5

    class Options(Struct):
        stricter_by: int = 0

    def observe(self, view, memory):
        return [(view.place(visit), (visit.output or "").count("!")) for visit in view.turn.all(Visit)]

    def decide(self, evidence, learned, context):
        for at, marks in evidence:
            learned.answers += 1
            check = TONE.check(receiver=at.agent, field="marks")
            yield (
                failed(check, at, reason="loud")
                if marks > self.allowed - self.options.stricter_by
                else passed(check, at)
            )


class StricterTone(Tone):
    version, allowed = 2, 1


def talk(rig, sessions, marks=lambda: 0, prompt="Be polite to the user."):
    for _ in range(sessions):
        chat = Chat(prompts={"front": prompt})
        chat.user("Hello").say("Hello." + "!" * marks())
        rig.send(chat.spans)
    return rig.finish()


def counted(report, dimension):
    return sum(tally.count for tally in report.pipelines[0].verdicts if tally.dimension == dimension)


def learned_by(rig, kind):
    [pipeline] = rig.stages["trends", 0]._pipelines.values()
    return pipeline._learned.of(kind())


def raising(*arguments):
    raise ZeroDivisionError("oops")


@pytest.mark.parametrize(
    "fault",
    [
        {"observe": raising},
        {"sample_key": raising},
        {"decide": raising},
        {"observe": lambda *_: [object()]},
        {"decide": lambda *_: ["no verdict"]},
        {"decide": lambda *_: [passed(TONE.check(field=7), Place("a", "b", 0))]},
        {"decide": lambda *_: [passed(Dimension("undeclared").check(), Place("a", "b", 0))]},
    ],
)
def test_a_broken_grader_costs_only_its_own_verdicts_and_is_counted(fault):
    with installed(type("Broken", (Tone,), fault)):
        rig = Rig(**QUICK)
        report = talk(rig, 5)
        rig.restart()
    assert (report.events["grader_errors/tone"], counted(report, "tone"), counted(report, "error")) == (5, 0, 10)
    assert "set_aside" not in report.events
    assert [aside.key for aside in rig.all(SetAside)] == ["the work of the grader tone"] * 3


def test_running_out_of_memory_is_not_taken_for_a_graders_fault():
    def exhausted(*arguments):
        raise MemoryError

    with installed(type("Greedy", (Tone,), {"observe": exhausted})), pytest.raises(MemoryError):
        talk(Rig(**QUICK), 1)


def test_a_status_that_raises_leaves_the_last_one_shown(monkeypatch):
    rig = Rig(**QUICK)
    talk(rig, 2)
    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "status", raising)
        report = talk(rig, 1)
    assert (report.totals.sessions, report.events["set_aside"]) == (2, 1)
    assert talk(rig, 1).totals.sessions == 4


class Renamed(Struct):
    count: int = 0


class Reshaped(Tone):
    version, learned_type = 2, Renamed

    def decide(self, evidence, learned, context):
        learned.count += 1
        return []


class Migrating(Reshaped):
    def migrate(self, version, stored):
        return Renamed(stored["answers"])


@pytest.mark.parametrize(("successor", "count"), [(Reshaped, 1), (Migrating, 4)])
def test_what_an_earlier_version_learned_is_migrated_or_learned_again(successor, count):
    with installed(Tone):
        talk(rig := Rig(**QUICK), 3)
    with installed(successor):
        rig.restart()
        report = talk(rig, 1)
    assert learned_by(rig, successor) == Renamed(count)
    assert (report.totals.sessions, counted(report, "tone")) == (4, 3)
    assert "grader_errors/tone" not in report.events


def test_a_learned_type_that_changed_without_a_new_version_is_learned_again():
    class Careless(Reshaped):
        version, learned_type = 1, list[int]

        def decide(self, evidence, learned, context):
            learned.append(1)
            return []

    with installed(Tone):
        talk(rig := Rig(**QUICK), 3)
    with installed(Careless):
        rig.restart()
        assert talk(rig, 3).events["grader_errors/tone"] == 1
    assert learned_by(rig, Careless) == [1, 1]


def test_what_an_absent_grader_learned_is_kept():
    with installed(Tone):
        talk(rig := Rig(**QUICK), 3)
    rig.restart()
    talk(rig, 2)
    with installed(Tone):
        rig.restart()
        talk(rig, 1)
    assert learned_by(rig, Tone) == Seen(4)


@pytest.mark.parametrize("how", ["upgrade", "edit"])
def test_a_rise_that_a_stricter_grader_explains_becomes_the_baseline(how):
    dice = Random(1)

    def marks():
        return dice.choice([0, 0, 3])

    with installed(Tone):
        talk(rig := Rig(**QUICK), 150, marks)
    with installed(StricterTone if how == "upgrade" else Tone):
        rig.restart()
        if how == "edit":
            rig.configure(**QUICK, graders={"tone": {"options": {"stricter_by": 4}}})
        # The user's own harmless edit goes out at the same moment.
        report = talk(rig, 200, marks, prompt="Be courteous to the user.")
        [entry] = [change for change in report.pipelines[0].changes if change.kind == "grading"]
        assert (report.incidents, rig.all(Incident)) == ([], [])
        assert "`marks`" in entry.new_baselines[0]

        [incident] = talk(rig, 120, lambda: 3, prompt="Be excited with the user.").incidents
    assert (incident.cause.kind, round(incident.before.rate, 1)) in [("prompt", 0.3), ("prompt", 0.4)]


def test_a_regression_after_a_harmless_upgrade_still_pages():
    with installed(Tone):
        talk(rig := Rig(**QUICK), 120)
    with installed(StricterTone):
        rig.restart()
        talk(rig, 20)
        [incident] = talk(rig, 60, lambda: 9, prompt="Be excited with the user.").incidents
    assert incident.cause.kind == "prompt"


def test_a_restart_with_the_same_rules_is_no_change():
    talk(rig := Rig(**QUICK), 2)
    rig.restart()
    rig.configure(**QUICK, retention={"samples": "1d"}, contracts=[{"pipeline": "another", "stable": ["x"]}])
    assert talk(rig, 2).pipelines[0].changes == []


def test_stored_rules_of_a_later_release_are_followed_as_far_as_they_are_known():
    rig = Rig()
    later = {"sessions": {"turn_grace": "1s", "idle": "2s", "novel": 1}, "novelty": {}, "graders": {"absent": {}}}
    later["graders"]["error"] = {"enabled": False, "options": {"novel": 1}, "mood": "calm"}
    rig.append(Configure(rig.now + 1, json.dumps(later)))
    rig.restart()
    report = talk(rig, 1)
    assert (report.totals.sessions, counted(report, "error"), rig.all(SetAside)) == (1, 0, [])


def test_the_conformance_check_finds_a_grader_that_keeps_state_on_itself():
    class Forgetful(Tone):
        total = 0

        def observe(self, view, memory):
            Forgetful.total += 6
            return [(view.place(visit), Forgetful.total % 12) for visit in view.turn.all(Visit)]

    chat = Chat()
    chat.user("Hello").say("Hello.")
    check_grader(Tone, [chat])
    with pytest.raises(AssertionError, match="on an earlier run"):
        check_grader(Forgetful, [chat])
