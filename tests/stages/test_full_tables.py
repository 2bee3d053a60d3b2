"""Throwaways fill a table, and what comes after them is watched all the same."""

import pytest

from seamwatch.config.rules import Rules
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Judged
from seamwatch.primitives.room import ESTABLISHED
from seamwatch.stages.core.records import UNPARTITIONED, Layout
from seamwatch.testing import Chat
from tests.support.reviews import logged, review
from tests.support.stages import Rig
from tests.support.streams import Stream, field, own, prompt

QUICK = {"turn_grace": "1s", "idle": "2s"}


def handoff(service="desk", sender="front", record=None, note=None, tool="get_claim"):
    chat, record = Chat(), record or {"claim": "CL-48213", "town": "Bergen"}
    chat.user("Please settle my claim.", agent=sender).call(tool, {}, record).pass_to("clerk", note or record).say(
        "Ok."
    )
    for span in chat.spans:
        span.resource = {"service.name": service}
    return chat


def send(rig, chats, tenant="default"):
    for chat in chats:
        rig.send(chat.spans, tenant)
        rig.wait(1)
    return rig.finish()


def name(number):
    return "worker " + "".join(chr(ord("a") + int(digit)) for digit in str(number)) + "x"


def sessions_of(report):
    return {pipeline.name: pipeline.sessions for pipeline in report.pipelines}


def rig_of(layout=UNPARTITIONED, rules=None, **limits):
    return Rig(layout, sessions=QUICK, learning={"sessions": 5}, limits=limits, **rules or {})


def test_a_pipeline_that_comes_again_takes_the_place_of_one_that_was_seen_once():
    rig = rig_of(pipelines=3)
    report = send(rig, [handoff(service) for service in ["preview-0", "preview-1", "preview-2", *["live"] * 5]])
    assert set(sessions_of(report)) == {"preview-1", "preview-2", "live", "(other)"}
    assert [edge.handoffs for p in report.pipelines if p.name == "live" for edge in p.edges] == [4]
    assert (report.totals.sessions, report.totals.handoffs) == (8, 8)
    assert "crowded_out/pipelines" not in report.events


def test_nothing_is_left_of_a_pipeline_that_was_put_out():
    rig = rig_of(pipelines=1)
    send(rig, [handoff("preview")])
    assert [sample.session.pipeline.name for sample in rig.published().samples()] == ["preview"]
    send(rig, [handoff("live") for _ in range(3)])
    assert not [part for part, packed in rig._parts["trends", 0].items() if b"preview" in packed]


def test_a_pipeline_is_put_out_while_its_gradings_wait():
    rig = Rig(limits={"pipelines": 1})
    for service in ("preview", "live", "live", "live"):
        rig.send(handoff(service).spans)
    report = rig.finish()
    assert (report.totals.sessions, report.events.get("set_aside")) == (4, None)
    assert set(sessions_of(report)) == {"live", "(other)"}


def test_one_tenant_does_not_take_anothers_room():
    rig = rig_of(pipelines=2)
    send(rig, [handoff(f"preview-{n % 2}") for n in range(6)], "a")
    report = send(rig, [handoff("live")], "b")
    assert [(p.tenant, p.name) for p in report.pipelines] == [("a", "preview-0"), ("a", "preview-1"), ("b", "live")]
    assert report.limit_hits == {}


def test_an_established_pipeline_stays_and_it_is_counted_that_a_live_one_is_crowded_out():
    rig = rig_of(pipelines=1)
    send(rig, [handoff("old") for _ in range(ESTABLISHED)])
    report = send(rig, [handoff("new") for _ in range(ESTABLISHED + 3)])
    assert sessions_of(report) == {"old": ESTABLISHED, "(other)": ESTABLISHED + 3}
    assert (report.events["crowded_out/pipelines"], report.limit_hits) == (3, {"pipelines": ESTABLISHED + 3})


def test_a_pipeline_with_an_open_incident_or_a_review_stays():
    rig = rig_of(rules={"assertions": [{"id": "no-wiping", "forbid": {"tool": "wipe"}}]}, pipelines=1)
    send(rig, [handoff("preview", tool="wipe")])
    [incident] = (report := send(rig, [handoff("live") for _ in range(3)])).incidents
    assert sessions_of(report) == {"preview": 1, "(other)": 3}
    rig.append(logged(review(incident.id, "expected", PipelineKey("default", "preview"))))
    report = send(rig, [handoff("live") for _ in range(3)])
    assert report.incidents[0].resolved_at
    assert sessions_of(report) == {"preview": 1, "(other)": 6}


def test_an_edge_after_many_throwaways_is_learned_and_graded():
    rig = rig_of(edges_per_pipeline=4, series_per_pipeline=48, wordings_per_pipeline=4, habits_per_table=7)
    send(rig, [handoff(sender=name(n)) for n in range(20)])
    broken = handoff(note={"claim": "CL-48213"})
    [pipeline] = send(rig, [*(handoff() for _ in range(40)), broken]).pipelines
    assert len(pipeline.edges) == 4
    assert [(v.sender, v.field) for v in rig.verdicts()[broken.id] if v.outcome == "fail"] == [
        ("front", "get_claim.town")
    ]
    assert any(tally.sender == "front" and tally.outcome == "fail" and tally.count for tally in pipeline.verdicts)
    assert sum(tally.count for tally in pipeline.verdicts) == sum(len(judged.verdicts) for judged in rig.all(Judged))


def test_a_contract_is_checked_on_an_edge_that_finds_no_place():
    contracts = [{"pipeline": "desk", "edges": [{"sender": "front", "receiver": "clerk", "needs": ["town"]}]}]
    rig, broken = rig_of(rules={"contracts": contracts}, edges_per_pipeline=1), handoff(note={"claim": "CL-48213"})
    send(rig, [handoff(sender="back"), broken])
    assert [v.field for v in rig.verdicts()[broken.id] if v.outcome == "fail"] == ["town"]


def test_a_field_after_many_throwaways_is_learned():
    rig = rig_of(fields_per_edge=4)
    send(rig, [handoff(record={name(n)[7:]: f"CL-{48_000 + n}"}) for n in range(8)])
    [pipeline] = send(rig, [handoff() for _ in range(12)]).pipelines
    assert [f.field for f in pipeline.edges[0].fields if f.expected] == ["get_claim.claim", "get_claim.town"]


@pytest.mark.parametrize("layout", [Layout(), Layout(2, 3, 1)])
def test_restarts_and_partitions_change_nothing_in_full_tables(layout):
    chats = [
        handoff(f"desk-{n % 7 % 4}", name(n % 9 if n % 2 else 0), tool=f"get_{name(n % 5)[7:]}") for n in range(45)
    ]

    def outcome(layout, restarts):
        small = ("edges_per_pipeline", "fields_per_edge", "habits_per_table", "wordings_per_pipeline")
        rig = rig_of(layout, pipelines=3, series_per_pipeline=18, parts_per_pipeline=6, **dict.fromkeys(small, 2))
        for number, chat in enumerate(chats):
            rig.send(chat.spans)
            rig.wait(5)
            if restarts and number % 2:
                rig.restart()
        report = rig.finish()
        assert "set_aside" not in report.events
        assert not [event for event in report.events if event.startswith("grader_errors")]
        return rig.verdicts(), report.limit_hits, [(p.name, p.edges, p.verdicts, p.structure) for p in report.pipelines]

    assert outcome(layout, restarts=True) == outcome(Layout(), restarts=False)


def full_stream(spacing=3.0, **limits):
    return Stream(spacing, Rules.model_validate({"limits": limits}))


def test_a_check_that_takes_anothers_number_has_none_of_its_failures_and_opens_its_own_incident():
    stream = full_stream(series_per_pipeline=4)
    for number in range(30):
        stream.add([field("ab", f"junk{number}", True)])
    for number in range(400):
        stream.add([field("ab", "amount", number >= 300 and number % 2 == 0)])
    [incident] = stream.incidents
    assert (incident.field, incident.before.failed) == ("amount", 0)


def test_a_check_with_a_resolved_incident_keeps_its_number_and_an_idle_one_does_not():
    stream = full_stream(spacing=60.0, series_per_pipeline=4)
    for number in range(400):
        stream.add([field("ab", "amount", 200 <= number < 230), own("score", "e", "solved", False)])
    assert stream.incidents[0].resolved_at
    stream.sessions += 30 * 24 * 60 // 2
    for _ in range(3 * ESTABLISHED):
        stream.add([field("ab", "first", False), field("ab", "second", False)])
    watched = {series.check.field for series in stream.monitor.checks.series}
    assert watched >= {"amount", "first"}
    assert "solved" not in watched


def test_handoffs_over_edges_that_find_no_place_have_not_stopped():
    stream = full_stream(edges_per_pipeline=2)
    for _ in range(200):
        stream.add([], path="ab")
    for number in range(100):
        stream.add([], path=[name(number), name(number + 500)])
    assert stream.incidents == []


def test_a_change_is_seen_in_a_part_that_came_after_many_throwaways():
    stream = full_stream(parts_per_pipeline=4)
    for number in range(10):
        stream.add([], {prompt(name(number)): "Do the task."})
    for number in range(60):
        stream.add([], {prompt("a"): "Be brief." if number < 40 else "Be thorough."})
    assert [(change.kind, change.agent) for change in stream.changes] == [("prompt", "a")]
    assert len(stream.monitor.ledger.histories) == 4
