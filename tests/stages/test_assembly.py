"""When turns close and sessions end, and which spans belong to which."""

import pytest
from msgspec import structs

from seamwatch.model.export import Export
from seamwatch.model.grading import Grading
from seamwatch.model.session import Turn
from seamwatch.model.span import SECOND, Link, LogRecord
from seamwatch.model.verdict import Judged
from seamwatch.stages.core.keys import scoped
from seamwatch.stages.core.records import Hold, Layout, SetAside
from seamwatch.stages.sessions import stage as sessions_stage
from tests.support import traffic
from tests.support.stages import Rig

SESSION = "gen_ai.conversation.id"


def runs(count=1, **options):
    return traffic.sessions([traffic.HEALTHY] * count, **options)


def with_id(span, session_id):
    rest = {key: value for key, value in span.attributes.items() if key != SESSION}
    return structs.replace(span, attributes=rest | ({SESSION: session_id} if session_id else {}))


def in_session(run, session_id):
    return [*run[:-1], with_id(run[-1], session_id)]


def behind_gateway(run):
    return [*run[:-1], structs.replace(run[-1], parent_id="ab" * 8, remote_parent=True)]


def totals(report):
    return report.totals.sessions, report.totals.handoffs


def test_a_turn_is_graded_a_grace_after_its_root_and_its_session_ends_when_idle():
    rig = Rig()
    rig.send(runs()[0])
    rig.wait(9)
    assert not rig.all(Turn)
    rig.wait(12)
    assert totals(rig.report()) == (0, 2)
    rig.wait(300)
    assert totals(rig.report()) == (1, 2)


@pytest.mark.parametrize("layout", [Layout(), Layout(3, 3, 2)])
@pytest.mark.parametrize("where", ["root", "child", "child, and no root"])
def test_the_session_id_may_be_on_any_one_span(where, layout):
    rig = Rig(layout)
    for run in runs(2, spacing=20 * SECOND):
        spans = in_session(run, "chat-7") if where == "root" else [with_id(run[1], "chat-7"), run[0], *run[2:-1]]
        rig.send(spans + ([with_id(run[-1], None)] if where == "child" else []))
        rig.wait(20)
    assert rig.finish().totals.sessions == 1
    assert {judged.session_id for judged in rig.all(Judged)} == {"chat-7"}


def test_a_turn_that_waits_for_its_root_keeps_its_session_open():
    rig = Rig()
    first, second = (in_session(run, "chat") for run in runs(2, spacing=20 * SECOND))
    rig.send(first)
    rig.wait(20)
    rig.send([with_id(second[0], "chat"), *second[1:-1]])
    rig.wait(500)
    assert totals(rig.report()) == (0, 2)
    rig.send(second[-1:])
    assert totals(rig.finish()) == (1, 4)


def test_turns_that_can_wait_no_longer_for_an_earlier_one_are_graded_and_counted():
    rig, (slow, *later) = Rig(), runs(35, spacing=20 * SECOND)
    rig.send([with_id(slow[0], "chat"), *slow[1:-1]])
    rig.send([span for run in later for span in in_session(run, "chat")])
    rig.wait(60)
    assert rig.report().limit_hits["waiting_turns"] == 2
    rig.send(slow[-1:])
    assert rig.finish().totals.handoffs == 2 * 35


def test_a_turn_that_was_lost_does_not_hold_its_session_for_ever():
    rig, (first, second) = Rig(sessions={"max_age": "10m"}), runs(2)
    rig.send([*in_session(first, "chat"), with_id(second[0], "chat")])
    assert rig.all(Hold)
    held = rig.stages["turns", 0]._open
    held.remove(held.get(scoped("default", second[0].trace_id)))
    rig.wait(2200)
    assert totals(rig.report()) == (1, 2)


def test_downtime_is_not_quiet():
    rig, [run] = Rig(), runs()
    rig.send(run[:5])
    rig.now += 86_400
    rig.send(run[5:])
    assert totals(rig.finish()) == (1, 2)
    assert len(rig.all(Turn)) == 1


@pytest.mark.parametrize(("joined_by", "expected"), [("session", (1, 1)), ("link", (1, 1)), ("nothing", (2, 0))])
def test_agents_in_separate_traces(joined_by, expected):
    rig, [run] = Rig(), runs(depth=2)
    agents = [span for span in run if span.name.startswith("invoke_agent")]
    for agent in agents:
        links = [Link(agents[0].span_id * 2, agents[0].span_id)] if joined_by == "link" and agent != agents[0] else []
        top = with_id(structs.replace(agent, parent_id="", links=links), "run-1" if joined_by == "session" else None)
        spans = [top, *(span for span in run if span.parent_id == agent.span_id)]
        rig.send([structs.replace(span, trace_id=agent.span_id * 2) for span in spans])
    report = rig.finish()
    assert totals(report) == expected
    assert report.events.get("lone_agents", 0) == (2 if joined_by == "nothing" else 0)


def test_behind_a_gateway_the_top_span_is_soon_taken_for_a_root():
    # The first few are graded in another order, so nothing may be learned among them.
    rig, rooted = Rig(learning={"sessions": 90}), Rig(learning={"sessions": 90})
    for run in runs(20):
        rig.send(behind_gateway(run))
        rooted.send(run)
        for each in (rig, rooted):
            each.wait(3)
    for each in (rig, rooted):
        each.wait(40)
    assert len(rig.verdicts()) == 20
    assert rig.verdicts() == rooted.verdicts()


def test_a_remote_parent_that_does_come_is_waited_for():
    rig = Rig()
    for run in runs(5):
        rig.send([structs.replace(span, remote_parent=span.parent_id == run[-1].span_id) for span in run[:-1]])
        rig.wait(45)
        rig.send(run[-1:])
    assert totals(rig.finish()) == (5, 10)
    assert len(rig.all(Turn)) == 5


def test_a_score_that_comes_after_its_session_ended_still_finds_its_agent():
    rig, [run] = Rig(), runs()
    rig.send(run)
    rig.wait(1200)
    attributes = {"gen_ai.evaluation.name": "tone", "gen_ai.evaluation.score.label": "fail"}
    where = {"trace_id": run[0].trace_id, "span_id": run[0].span_id, "time": run[0].end + 1200 * SECOND}
    score = LogRecord(**where, event_name="gen_ai.evaluation.result", attributes=attributes)
    rig.send([score, score])
    assert totals(rig.finish()) == (1, 2)
    [verdicts] = rig.verdicts().values()
    assert [(v.receiver, v.outcome) for v in verdicts if v.field == "tone"] == [("intake", "fail")]


def test_a_giant_trace_overflows_once_and_delays_no_other():
    rig, (giant, normal) = Rig(limits={"spans_per_trace": 1000}), runs(2)
    filler = [structs.replace(giant[0], span_id=f"{n:016x}", name="step", attributes={}) for n in range(1, 30_001)]
    for at in range(0, len(filler), 10_000):
        rig.send(filler[at : at + 10_000])
    rig.send(normal)
    rig.wait(22)
    report = rig.report()
    assert report.limit_hits == {"spans_per_trace": 1}
    assert (report.totals.spans, report.events["overflowed"]) == (1000 + len(normal), 29_000)
    assert report.totals.handoffs == 2


@pytest.mark.parametrize("limit", ["open_traces", "open_sessions", "remembered_traces"])
def test_past_a_limit_the_oldest_goes_early_and_is_counted(limit):
    rig = Rig(limits={limit: 3})
    for run in runs(10):
        rig.send(run)
    report = rig.finish()
    assert totals(report) == (10, 20)
    assert report.limit_hits[limit] >= 7


def test_pipelines_past_the_limit_are_counted_together():
    rig = Rig(limits={"pipelines": 2})
    for number in range(5):
        rig.send(runs(seed=number, service=f"desk-{number}")[0])
        rig.wait(1)
    assert {p.name: p.sessions for p in rig.finish().pipelines} == {"desk-0": 1, "desk-1": 1, "(other)": 3}


def test_tenants_with_the_same_ids_stay_apart():
    rig, [run] = Rig(), runs()
    rig.send(run, tenant="north")
    rig.send(run, tenant="south")
    assert [(p.tenant, p.sessions, p.handoffs) for p in rig.finish().pipelines] == [("north", 1, 2), ("south", 1, 2)]


def test_a_session_id_that_never_rests_is_cut_at_its_greatest_age():
    rig = Rig(sessions={"max_age": "10m"})
    for run in runs(8, spacing=120 * SECOND):
        rig.send(in_session(run, "endless"))
        rig.wait(120)
    assert totals(rig.finish()) == (2, 16)


def test_new_rules_take_effect_where_they_stand_in_the_log():
    rig, (first, second) = Rig(), runs(2)
    rig.send(first)
    rig.wait(11)
    rig.configure(sessions={"turn_grace": "1m"})
    rig.restart()
    rig.send(second)
    rig.wait(50)
    assert len(rig.all(Turn)) == 1
    rig.wait(11)
    assert len(rig.all(Turn)) == 2


def test_poison_is_set_aside_with_its_reason_and_the_rest_go_on(monkeypatch):
    def fingerprints(turn, results):
        if turn.session_id == "poison":
            raise ValueError("cannot read ada@example.com")
        return []

    monkeypatch.setattr(sessions_stage, "fingerprints", fingerprints)
    rig, (bad, good) = Rig(), runs(2)
    rig.append(Export("default", "traces", b"\xff\xff"))
    rig.send(in_session(bad, "poison") + good)
    report = rig.finish()
    assert totals(report) == (1, 2)
    assert report.events["set_aside"] == 2
    unreadable, raised = rig.all(SetAside)
    assert (unreadable.stage, raised.stage, raised.key) == ("turns", "sessions", "poison")
    assert raised.reason.startswith("ValueError")
    assert "ada@example.com" not in raised.reason


def test_a_long_prompt_travels_once(monkeypatch):
    monkeypatch.setattr(
        "seamwatch.lab.scripted.agents.prompt", lambda agent, release: f"{agent}, mind the currency. " * 50
    )
    rig = Rig()
    for run in runs(5):
        rig.send(run)
    rig.finish()
    prompts = [f for grading in rig.all(Grading) for f in grading.fingerprints if f.part.kind == "prompt"]
    assert (len(prompts), sum(prompt.text is not None for prompt in prompts)) == (15, 3)
