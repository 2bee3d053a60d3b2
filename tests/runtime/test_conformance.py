"""The batch, embedded and Kafka runtimes give the same answers. On Kafka each stage has three partitions."""

import base64
from random import Random

import pytest
from msgspec import structs

from seamwatch.model.span import Link
from seamwatch.runtime.batch import Batch
from seamwatch.stages.turns.open_trace import OpenTrace
from tests.support import traffic
from tests.support.live import LIVE, eventually, opener, quick_settings, send, settled
from tests.support.span_trees import agent, chat, step
from tests.support.telemetry import record

SESSION = "gen_ai.conversation.id"


@pytest.fixture(params=["batch", *LIVE])
def grade(request):
    """Takes requests, each a list of spans and log records, and gives the report."""

    async def in_batch(*requests, **rules):
        return Batch(quick_settings(**rules).rules).report(item for items in requests for item in items)

    if request.param == "batch":
        return in_batch
    open_runtime = opener(request.param, request)

    async def served(*requests, **rules):
        async with open_runtime(**rules) as runtime:
            await send(runtime, *requests)
            return await settled(runtime)

    return served


def chunks(items, size=100):
    return [items[at : at + size] for at in range(0, len(items), size)]


def totals(report):
    return structs.astuple(report.totals)


def trace(number, spans):
    return [structs.replace(span, trace_id=f"{number:032x}") for span in spans]


def two_agents(start=0, *, on_root=None, on_child=None):
    first, second = agent("first", start, start + 0.1, attributes=on_child), agent("second", start + 0.1, start + 0.2)
    return step("run", start, start + 0.2, first, second, attributes=on_root)


async def test_a_prompt_edit_is_one_incident_with_its_cause_however_often_spans_are_sent(grade):
    spans = traffic.prompt_edit()
    report = await grade(*(copy for items in chunks(spans) for copy in (items, Random(1).sample(items, len(items)))))
    assert totals(report) == (len(spans), 400, 800)
    assert report.events["duplicates"] == len(spans)
    [incident] = report.incidents
    assert (incident.sender, incident.field, incident.cause.kind) == ("intake", "fetch_invoice.currency", "prompt")
    [expected] = traffic.analyze(spans).incidents
    assert (incident.id, incident.onset, incident.detected_at) == (expected.id, expected.onset, expected.detected_at)


async def test_traces_find_their_session_wherever_its_id_is(grade):
    """On a root that comes last, on one child, or on a child whose root never comes."""
    early, roots = [], []
    for number in range(12):
        named = {SESSION: f"session-{number}"}
        root, *children = trace(3 * number + 1, two_agents(0, on_root=named))
        roots.append(root)
        early += children + trace(3 * number + 2, two_agents(0.3, on_child=named))
        early += trace(3 * number + 3, two_agents(0.6, on_child=named))[1:]
    report = await grade(early, roots, sessions={"rootless_quiet": "3s", "pause": "3s"})
    assert totals(report)[:2] == (len(early) + len(roots), 12)
    assert report.totals.handoffs == traffic.analyze(early + roots).totals.handoffs >= 36


async def test_a_trace_joins_the_one_that_it_links_to(grade):
    spans = []
    for number in range(1, 13):
        caller = trace(number, agent("first", 0, 0.1))
        called = agent("second", 0.2, 0.3, links=[Link(caller[0].trace_id, caller[0].span_id)])
        spans += caller + trace(100 + number, called)
    assert totals(await grade(spans)) == (48, 12, 12)


async def test_a_span_and_a_turn_of_megabytes_get_through_among_small_ones(grade):
    noise = base64.b64encode(Random(1).randbytes(2 * 2**20)).decode()
    words = " ".join(noise[at : at + 4_000] for at in range(0, len(noise), 4_000))
    large = step("run", 0, 0.2, agent("first", 0, 0.1, chat(0, 0.1, sent=words)), agent("second", 0.1, 0.2))
    spans = [span for number in range(1, 21) for span in trace(number, two_agents())] + trace(21, large)
    report = await grade(spans)
    assert totals(report) == (105, 21, 21)
    assert "set_aside" not in report.events


async def test_log_records_reach_their_trace(grade):
    traces = [trace(number, two_agents()) for number in range(1, 13)]
    scored = {"gen_ai.evaluation.name": "helpful", "gen_ai.evaluation.score.label": "fail"}
    details = {"event_name": "gen_ai.evaluation.result", "attributes": scored}
    scores = [
        record(trace_id=spans[1].trace_id, span_id=spans[1].span_id, time=spans[1].end, **details) for spans in traces
    ]
    report = await grade(scores, [span for spans in traces for span in spans])
    tallies = [tally for pipeline in report.pipelines for tally in pipeline.verdicts if tally.dimension == "score"]
    assert [(tally.outcome, tally.count) for tally in tallies if tally.count] == [("fail", 12)]


async def test_a_trace_that_makes_a_stage_raise_is_set_aside_and_the_rest_go_on(grade, monkeypatch):
    close = OpenTrace.close

    def close_all_but_one(self, *arguments, **options):
        assert self.state.trace_id != f"{5:032x}"
        return close(self, *arguments, **options)

    monkeypatch.setattr(OpenTrace, "close", close_all_but_one)
    report = await grade([span for number in range(1, 13) for span in trace(number, two_agents())])
    assert (totals(report), report.events["set_aside"]) == ((60, 11, 11), 1)


async def test_open_traces_outlast_a_restart_with_other_rules(live):
    traces = [trace(number, two_agents()) for number in range(1, 13)]
    async with live() as runtime:
        await send(runtime, [span for spans in traces for span in spans[1:]])
        await eventually(lambda: runtime.published.report().totals.spans == 48, "the spans to be taken in")
    async with live(limits={"spans_per_trace": 5}) as runtime:
        await send(runtime, [spans[0] for spans in traces], trace(13, [*two_agents(), *chat(0, 0.1)]))
        report = await settled(runtime)
    assert (totals(report), report.events["overflowed"]) == ((65, 13, 13), 1)


async def test_new_rules_hold_from_their_place_in_the_log(live):
    async with live() as runtime:
        await send(runtime, trace(1, two_agents()))
        await runtime.configure(quick_settings(limits={"spans_per_trace": 4}).rules)
        await send(runtime, trace(2, two_agents()))
        report = await settled(runtime)
    assert (report.totals.spans, report.events["overflowed"]) == (9, 1)
