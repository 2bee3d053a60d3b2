"""While the log says that the stages are overloaded, the busiest pipeline is sampled by whole sessions."""

from collections import Counter

import pytest

from seamwatch.model.verdict import Judged
from seamwatch.stages.core.records import UNPARTITIONED, Layout, Overload
from seamwatch.testing import Chat
from tests.support.stages import Rig

WAITS = {"turn_grace": "1s", "idle": "30s", "lateness": "5s"}


def turn(chat, service="hot"):
    """The spans of a further turn."""
    before = len(chat.spans)
    chat.user("Is it done?").say("It is.")
    for span in chat.spans[before:]:
        span.resource = {"service.name": service}
    return chat.spans[before:]


def overload(rig):
    for partition in range(rig.layout.turns):
        rig.append(Overload(), partition)


def send(rig, chats, service="hot", tenant="default", *, is_overloaded):
    if is_overloaded:
        overload(rig)
    rig.send([span for chat in chats for span in turn(chat, service)], tenant)
    rig.wait(3)


def chats(count, name):
    made = [Chat() for _ in range(count)]
    for number, chat in enumerate(made):
        chat.id = f"{name}-{number}"
    return made


def turns_graded(rig):
    return Counter(judged.session_id for judged in rig.all(Judged) if not judged.final)


@pytest.mark.parametrize(
    ("layout", "restarts"), [(UNPARTITIONED, False), (UNPARTITIONED, True), (Layout(2, 2, 2), True)]
)
def test_only_the_hot_pipeline_is_sampled_and_no_session_is_cut(layout, restarts):
    rig, early, during = Rig(layout, sessions=WAITS), chats(130, "early"), chats(200, "during")
    quiet, theirs, late = chats(20, "quiet"), chats(20, "theirs"), chats(20, "late")
    send(rig, early, is_overloaded=False)
    for _ in range(2):
        send(rig, during + early, is_overloaded=True)
        send(rig, quiet, "quiet", is_overloaded=True)
        send(rig, theirs, "hot", "other tenant", is_overloaded=True)
        if restarts:
            rig.restart()
    rig.wait(6)
    send(rig, during + late, is_overloaded=False)
    report, graded = rig.finish(), turns_graded(rig)
    assert {graded[chat.id] for chat in early} == {3}
    assert {graded[chat.id] for chat in during} == {0, 3}
    assert {graded[chat.id] for chat in quiet + theirs} == {2}
    assert {graded[chat.id] for chat in late} == {1}
    left_out = sum(not graded[chat.id] for chat in during)
    assert 165 <= left_out <= 192
    assert [(p.name, p.sessions, p.uncounted.sampled_out) for p in report.pipelines] == [
        ("hot", 350 - left_out, left_out),
        ("quiet", 20, 0),
        ("hot", 20, 0),
    ]
    assert report.limit_hits == {"overload": left_out}


def test_a_few_sessions_are_never_sampled():
    rig = Rig(sessions=WAITS)
    send(rig, chats(40, "few"), is_overloaded=True)
    assert rig.finish().totals.sessions == 40


def test_the_pipeline_that_has_just_become_the_busiest_is_the_one_that_is_sampled():
    rig = Rig(sessions=WAITS)
    for round_ in range(20):
        send(rig, chats(10, f"steady {round_}"), "steady", is_overloaded=False)
    send(rig, chats(200, "surge"), is_overloaded=False)
    send(rig, chats(20, "steady"), "steady", is_overloaded=True)
    send(rig, chats(20, "more"), is_overloaded=True)
    assert [(p.name, p.uncounted.sampled_out > 0) for p in rig.finish().pipelines] == [("hot", True), ("steady", False)]


@pytest.mark.parametrize("service", ["quiet", "hot"])
def test_what_is_left_when_the_load_is_over_is_not_sampled_though_the_backlog_lasts(service):
    rig = Rig(sessions=WAITS)
    send(rig, chats(500, "surge"), is_overloaded=True)
    for round_ in range(35):
        send(rig, chats(2, f"after {round_}"), service, is_overloaded=True)
    rig.finish()
    graded = turns_graded(rig)
    assert sum(graded[chat.id] for chat in chats(500, "surge")) < 150
    assert {graded[chat.id] for round_ in range(25, 35) for chat in chats(2, f"after {round_}")} == {1}


def test_a_later_and_smaller_overload_is_sampled_too():
    rig = Rig(sessions=WAITS)
    send(rig, chats(400, "surge"), is_overloaded=True)
    rig.wait(90)
    send(rig, chats(80, "later"), "other", is_overloaded=True)
    assert [(p.name, p.uncounted.sampled_out > 0) for p in rig.finish().pipelines] == [("hot", True), ("other", True)]
