"""How spans are delivered, and when the stages are restarted, changes nothing."""

from functools import cache
from itertools import groupby
from random import Random

import pytest
from msgspec import structs

from seamwatch.model.span import SECOND
from seamwatch.stages.core.records import Layout
from tests.support import traffic
from tests.support.stages import Rig

RULES = {"sessions": {"idle": "30s"}, "learning": {"sessions": 10}}
GRACE = 10


def split_into_traces(session):
    """The same run without the app's own span, so that each agent starts a trace."""
    root = session[-1]
    trace_of = {span.span_id: span.span_id * 2 for span in session if span.parent_id == root.span_id}
    conversation = {"gen_ai.conversation.id": root.attributes["gen_ai.conversation.id"]}
    return [
        structs.replace(span, trace_id=trace_of[span.span_id], parent_id="", attributes=span.attributes | conversation)
        if span.span_id in trace_of
        else structs.replace(span, trace_id=trace_of[span.parent_id])
        for span in session[:-1]
    ]


@cache
def spans():
    """Enough to learn a contract and then break it, with a third of the runs in three traces."""
    sessions = traffic.sessions([traffic.HEALTHY] * 25 + [traffic.EDITED] * 15)
    return [span for n, session in enumerate(sessions) for span in (session if n % 3 else split_into_traces(session))]


def deliver(rig, arrivals, dice=None, after_each=lambda: None):
    """`arrivals` are pairs of a second and a span. With dice, each second's spans are shuffled and split."""
    clock = min(second for second, _ in arrivals)
    for second, group in groupby(sorted(arrivals, key=lambda arrival: arrival[0]), key=lambda arrival: arrival[0]):
        rig.wait(second - clock)
        clock, batch = second, [span for _, span in group]
        if dice:
            dice.shuffle(batch)
        while batch:
            size = dice.randint(1, len(batch)) if dice else len(batch)
            rig.send(batch[:size])
            del batch[:size]
            after_each()
    return rig.finish()


def on_time(items):
    return [(span.end // SECOND, span) for span in items]


@cache
def undisturbed():
    rig = Rig(**RULES)
    return rig, deliver(rig, on_time(spans()))


def assert_same_results(rig, report):
    expected_rig, expected = undisturbed()
    assert rig.verdicts() == expected_rig.verdicts()
    assert report.totals == expected.totals


def test_the_undisturbed_run_has_every_outcome():
    rig, report = undisturbed()
    outcomes = {v.outcome for verdicts in rig.verdicts().values() for v in verdicts if v.dimension == "payload"}
    assert outcomes == {"pass", "fail", "unknown"}
    assert (report.totals.spans, report.totals.sessions, report.totals.handoffs) == (len(spans()), 40, 80)


@pytest.mark.parametrize("seed", range(8))
def test_shuffling_and_splitting_within_the_grace_changes_no_verdict(seed):
    dice, rig = Random(seed), Rig(**RULES)
    arrivals = [(second + dice.randrange(GRACE), span) for second, span in on_time(spans())]
    assert_same_results(rig, deliver(rig, arrivals, dice))


@pytest.mark.parametrize("seed", range(4))
def test_repeats_within_the_lateness_horizon_change_no_verdict(seed):
    dice, rig = Random(seed), Rig(**RULES)
    delays = (0, 1, GRACE + 5, 120, 3000)
    repeats = [(second + dice.choice(delays), span) for second, span in on_time(spans()) * 2]
    report = deliver(rig, on_time(spans()) + repeats, dice)
    assert_same_results(rig, report)
    assert report.events["duplicates"] == len(repeats)


def test_a_restore_after_every_record_emits_the_very_same_records():
    rig = Rig(**RULES)
    append = rig.append
    rig.append = lambda *record: (append(*record), rig.restart())
    report = deliver(rig, on_time(spans()))
    assert rig.emitted == undisturbed()[0].emitted
    assert report == undisturbed()[1]


def test_restores_on_the_way_to_an_incident_leave_it_the_same():
    dice, plain, restarted = Random(1), Rig(**RULES), Rig(**RULES)
    arrivals = on_time(traffic.prompt_edit())
    expected = deliver(plain, arrivals)
    report = deliver(restarted, arrivals, after_each=lambda: dice.random() < 0.1 and restarted.restart())
    assert len(report.incidents) == 1
    assert report == expected


@pytest.mark.parametrize("layout", [Layout(3, 1, 1), Layout(3, 4, 2)])
def test_partitions_change_no_verdict(layout):
    rig = Rig(layout, **RULES)
    assert_same_results(rig, deliver(rig, on_time(spans()), Random(0)))


def test_batch_gives_the_live_verdicts_whatever_the_order_of_its_input():
    shuffled = Random(0).sample(spans(), len(spans()))
    report = traffic.analyze(shuffled, **RULES)
    live = undisturbed()[0].verdicts()
    assert {s.id: [(v.field, v.outcome) for v in s.verdicts] for s in report.sessions} == {
        session: [(v.field, v.outcome) for v in verdicts] for session, verdicts in live.items()
    }
