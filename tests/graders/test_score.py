import pytest

from seamwatch.model.span import SECOND, Event, LogRecord
from seamwatch.runtime.batch import Batch
from seamwatch.stages.core.records import Layout
from seamwatch.testing.chats import Chat
from tests.support.chats import grade_spans, rules
from tests.support.stages import Rig

EVENT = "gen_ai.evaluation.result"
WAITS = {"turn_grace": "1s", "idle": "5s", "rootless_quiet": "20s", "lateness": "60s"}


def talk(with_workflow=True):
    chat = Chat()
    front = chat.user("Help.")
    front.ask("clerk", "Look it up.").call("find", {}, "ok").say("Found.")
    front.say("Here.")
    [span for span in chat.spans if span.name == "chat model"][1].attributes["gen_ai.response.id"] = f"r-{chat.id}"
    if not with_workflow:
        del chat.spans[0]
        chat.spans[0].parent_id = ""
    return chat


def span_of(chat, name):
    return next(span for span in chat.spans if span.name.endswith(name))


def opinion(label=None, value=None, **more):
    given = {"gen_ai.evaluation.score.label": label, "gen_ai.evaluation.score.value": value}
    return {"gen_ai.evaluation.name": "good", **{k: v for k, v in given.items() if v is not None}, **more}


def record(chat, about):
    log = LogRecord(time=chat.now + 90 * SECOND, event_name=EVENT, attributes=opinion("fail"))
    if about in ("session", "both"):
        log.attributes["session.id"] = chat.id
    if about in ("response", "both"):
        log.attributes["gen_ai.response.id"] = f"r-{chat.id}"
    if about not in ("session", "response", "both"):
        log.trace_id, log.span_id = chat.spans[0].trace_id, "" if about == "trace" else span_of(chat, about).span_id
    return log


@pytest.mark.parametrize(
    ("given", "rule", "expected"),
    [
        (opinion("Correct"), {}, ("pass", None, None)),
        (opinion("fail", 0.9), {}, ("fail", "failed", 0.9)),
        (opinion(value=0.4), {}, ("unknown", "numeric", 0.4)),
        (opinion(value=0.4), {"lower_is_better": True}, ("unknown", "numeric", 0.4)),
        (opinion("pass", 0.4), {"at_least": 0.7}, ("fail", "past_threshold", 0.4)),
        (opinion(value=0), {"at_most": 0}, ("pass", None, 0)),
        (opinion("Polite"), {}, ("unknown", "unread_label", None)),
        (opinion("Polite"), {"passing": ["POLITE"]}, ("pass", None, None)),
        (opinion("yes"), {"passing": "no"}, ("fail", "failed", None)),
        (opinion(**{"error.type": "timeout"}), {}, ("unknown", "no_opinion", None)),
    ],
)
def test_how_a_score_is_read(given, rule, expected):
    chat = talk()
    span_of(chat, "agent clerk").events = [Event(EVENT, chat.now, given)]
    graded = grade_spans(chat.spans, rules(scores={"good": rule}))[chat.id]
    assert [(v.outcome, v.reason, v.value) for v in graded.verdicts if v.dimension == "score"] == [expected]


@pytest.mark.parametrize("layout", [Layout(), Layout(2, 3, 2)], ids=["one partition", "several"])
@pytest.mark.parametrize("delay", [-3, 0, 3, 15], ids=["early", "at once", "in the session", "after it"])
@pytest.mark.parametrize(
    ("about", "agent"),
    [
        ("agent clerk", "clerk"),
        ("find", "clerk"),
        ("response", "clerk"),
        ("both", "clerk"),
        ("agent front", None),
        ("trace", None),
        ("session", None),
    ],
)
def test_a_score_finds_whom_it_judges_whenever_it_comes_and_counts_once(about, agent, delay, layout):
    chat, rig = talk(with_workflow=False), Rig(layout, sessions=WAITS)
    scores = [record(chat, about)] * 2
    rig.send(scores if delay < 0 else chat.spans)
    rig.wait(abs(delay))
    rig.restart()
    rig.send(chat.spans if delay < 0 else scores)
    report = rig.finish()
    assert [(v.receiver, v.outcome) for v in rig.verdicts()[chat.id] if v.dimension == "score"] == [(agent, "fail")]
    assert report.totals.sessions == 1
    assert {"unplaced", "set_aside"}.isdisjoint(report.events)


def test_a_late_score_shows_in_the_sample():
    chat, batch = talk(), Batch(rules())
    score = record(chat, "session")
    score.time += 600 * SECOND
    list(batch.run([*chat.spans, score]))
    (sample,) = batch.published().samples()
    assert [verdict.field for verdict in sample.verdicts if verdict.dimension == "score"] == ["good"]


def test_the_config_can_make_a_score_end_to_end():
    chat = talk()
    graded = grade_spans([*chat.spans, record(chat, "agent clerk")], rules(scores={"good": {"end_to_end": True}}))
    assert [verdict.receiver for verdict in graded[chat.id].of("score", "fail")] == [None]


@pytest.mark.parametrize("about", ["trace", "session", "response"])
def test_a_score_past_the_horizon_or_for_another_tenant_is_counted_and_makes_no_session(about):
    chat, rig = talk(), Rig(sessions=WAITS)
    rig.send(chat.spans)
    rig.send([record(chat, about)], tenant="other")
    rig.wait(80)
    rig.send([record(chat, about)])
    report = rig.finish()
    assert (report.events["unplaced"], report.totals.sessions) == (2, 1)


@pytest.mark.parametrize("hours", [2, 30])
def test_in_files_a_score_on_a_trace_counts_however_late_it_was_given(hours):
    chat = talk()
    score = record(chat, "trace")
    score.time += hours * 3600 * SECOND
    assert len(grade_spans([*chat.spans, score])[chat.id].of("score", "fail")) == 1
