"""A run that waits, and a trace that a limit cuts short."""

import pytest
from msgspec import structs

from seamwatch.model.grading import Grading
from seamwatch.model.session import Turn
from seamwatch.model.span import SECOND, Event
from tests.support import traffic
from tests.support.span_trees import agent, chat, in_trace, step
from tests.support.stages import Rig

WAITS = {"turn_grace": "1s", "idle": "3s", "rootless_quiet": "4s", "max_age": "20s", "pause": "60s"}
EARLIER, RUN = traffic.sessions([traffic.HEALTHY] * 2)


def rig_after_a_whole_run(**rules):
    rig = Rig(sessions=WAITS, **rules)
    rig.send(EARLIER)
    rig.wait(10)
    return rig


def undisturbed():
    rig = rig_after_a_whole_run()
    rig.send(RUN)
    return rig.finish().totals, rig.verdicts()


def edges(rig):
    return [(hop.sender, hop.receiver) for grading in rig.all(Grading) for hop in grading.handoffs]


@pytest.mark.parametrize("cut", range(1, len(RUN)))
def test_a_run_that_pauses_anywhere_is_one_run(cut):
    rig = rig_after_a_whole_run()
    rig.send(RUN[:cut])
    rig.wait(40)
    rig.restart()
    rig.send(RUN[cut - 1 : -1])
    rig.restart()
    rig.send(RUN[-1:])
    report = rig.finish()
    assert (report.totals, rig.verdicts()) == undisturbed()
    assert report.events["paused"] == 1


def test_a_run_may_pause_again():
    rig = rig_after_a_whole_run()
    for part in (RUN[:2], RUN[2:5], RUN[5:]):
        rig.send(part)
        rig.wait(40)
        rig.restart()
    assert (rig.finish().totals, rig.verdicts()) == undisturbed()


def test_a_run_that_never_goes_on_is_graded_when_the_pause_is_over():
    rig = rig_after_a_whole_run()
    rig.send(RUN[:-1])
    rig.wait(58)
    assert len(rig.all(Turn)) == 1
    rig.wait(4)
    assert [turn.whole for turn in rig.all(Turn)] == [True, False]
    assert rig.finish().totals.handoffs == undisturbed()[0].handoffs


def test_the_delegates_of_a_lead_that_crashed_do_not_hand_off_to_each_other():
    rig = rig_after_a_whole_run()
    before = edges(rig)
    service = EARLIER[0].service
    workers = [agent(name, start, start + 1, service=service) for name, start in (("a", 1), ("b", 3))]
    rig.send(agent("lead", 0, 8, chat(0, 1, service=service), *workers)[1:])
    assert rig.finish().events["paused"] == 1
    assert edges(rig) == before


def test_duplicates_do_not_prolong_a_pause():
    rig = rig_after_a_whole_run()
    for _ in range(3):
        rig.send(RUN[:-1])
        rig.wait(21)
    assert len(rig.all(Turn)) == 2


def test_a_run_behind_another_service_pauses_too():
    def behind_api(run):
        return [*run[:-1], structs.replace(run[-1], resource={"service.name": "api"})]

    rig = Rig(sessions=WAITS)
    rig.send(behind_api(EARLIER))
    rig.send(RUN[:5])
    rig.wait(40)
    rig.send(behind_api(RUN)[5:])
    assert rig.finish().totals == undisturbed()[0]


def of_chat(number, spans):
    spans[-1].attributes["session.id"] = "chat"
    return in_trace(number, spans)


def test_a_session_stays_open_for_its_paused_trace():
    top, *calls = of_chat(2, agent("booking", 5, 9, chat(5, 6), chat(8, 9)))
    rig = Rig(sessions=WAITS)
    rig.send(of_chat(1, agent("intake", 0, 1)))
    rig.send(calls)
    rig.wait(40)
    rig.restart()
    rig.send([top])
    assert (rig.finish().totals.sessions, edges(rig)) == (1, [("intake", "booking")])


@pytest.mark.parametrize(("seconds", "sessions"), [(40, 1), (70, 2)])
def test_a_session_that_awaits_an_approval_stays_open_until_the_pause_is_over(seconds, sessions):
    interrupt = Event("exception", 0, {"exception.type": "GraphInterrupt"})
    rig = Rig(sessions=WAITS)
    rig.send(of_chat(1, agent("intake", 0, 1, failed=True, events=[interrupt])))
    rig.wait(seconds)
    rig.send(of_chat(2, agent("booking", 5, 6)))
    assert rig.finish().totals.sessions == sessions


def test_a_service_that_sends_no_roots_is_not_waited_for():
    rig = Rig(sessions=WAITS)
    rig.send(RUN[:-1])
    rig.wait(6)
    assert len(rig.all(Turn)) == 1


@pytest.mark.parametrize("cut", range(1, len(RUN)))
def test_with_no_room_to_pause_nothing_fails_and_no_edge_is_made_up(cut):
    rig = rig_after_a_whole_run(limits={"paused_trace_bytes": 1})
    true_edges = set(edges(rig))
    rig.send(RUN[:cut])
    rig.wait(10)
    rig.send(RUN[cut:])
    assert rig.finish().limit_hits == {"paused_trace_bytes": 1}
    assert set(edges(rig)) == true_edges
    assert [v for verdicts in rig.verdicts().values() for v in verdicts if v.outcome == "fail"] == []


def test_delegates_whose_caller_has_not_come_do_not_hand_off_to_each_other():
    workers = [agent(name, start, start + 1) for name, start in (("a", 1), ("b", 3), ("c", 5))]
    root, lead, *below = step("run", 0, 9, agent("lead", 0, 8, chat(0, 1), *workers, chat(7, 8)))
    rig = Rig(sessions=WAITS, limits={"open_traces": 1})
    rig.send(below[:5])
    rig.wait(1)
    rig.send(in_trace(2, agent("other", 0, 1)))
    rig.wait(1)
    rig.send([*below[5:], lead, root])
    rig.finish()
    assert set(edges(rig)) == {("lead", "c"), ("c", "lead")}


@pytest.mark.parametrize("seconds", [15 * 60, 86_400])
@pytest.mark.parametrize("cut", [1, 4, 7])
def test_analyze_never_splits_a_trace(seconds, cut):
    resumed = RUN[cut].end

    def moved(time):
        return time + seconds * SECOND * (time >= resumed)

    report = traffic.analyze([structs.replace(span, start=moved(span.start), end=moved(span.end)) for span in RUN])
    [whole], [paused] = traffic.analyze(RUN).sessions, report.sessions
    assert paused.handoffs == whole.handoffs
    assert [(v.field, v.outcome) for v in paused.verdicts] == [(v.field, v.outcome) for v in whole.verdicts]


def test_a_trace_whose_records_were_lost_before_a_restore_is_not_whole():
    rig = Rig(sessions=WAITS)
    rig.send(RUN[:1])
    lost = rig.last_offset
    rig.send(RUN[1:])
    rig.restart(without=[lost])
    rig.finish()
    assert [turn.whole for turn in rig.all(Turn)] == [False]
