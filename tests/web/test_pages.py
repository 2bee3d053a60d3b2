"""What the pages say in each state."""

import re
from datetime import timedelta
from itertools import pairwise

import pytest
from msgspec import structs

from seamwatch.config.settings import load_settings
from seamwatch.lab.scripted.agents import Release
from seamwatch.model.status import EdgeStatus
from seamwatch.primitives.errors import UnusableInput
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web import chart, graph
from seamwatch.web.incident_view import incident_view
from seamwatch.web.labels import labels
from seamwatch.web.render import Pages, receipt
from seamwatch.web.triage import triage
from tests.support import traffic
from tests.support.sites import LONG_NAMES, published_from, words
from tests.support.span_trees import step


@pytest.fixture(scope="module")
def paged():
    return published_from(traffic.prompt_edit())


def only_incident(published, sessions=None):
    [pipeline] = published.pipelines()
    return incident_view(pipeline.incidents[0], pipeline, sessions or published)


def incident_page(view, awaited=""):
    return words(Pages().page("incident", view=view, **receipt(awaited, view.reviews)))


def with_status(published, **changes):
    [pipeline] = published.pipelines()
    changed = PublishedState()
    changed.pipelines = lambda: [structs.replace(pipeline, **changes)]
    return changed


def test_an_empty_server_says_where_to_send_traces():
    assert "OTEL_EXPORTER_OTLP_ENDPOINT" in words(Pages().overview(PublishedState()))
    assert "Nothing to review" in words(Pages().review(PublishedState()))


def test_spans_without_agents_lead_to_the_doctor():
    assert "seamwatch doctor" in words(Pages().overview(published_from(step("GET /", 0, 1))))


def test_a_young_pipeline_says_how_much_more_it_needs():
    shown = words(Pages().overview(published_from(traffic.spans([traffic.HEALTHY] * 8))))
    assert "Still learning" in shown and "8 handoffs, 22 more needed" in shown


def test_a_pipeline_whose_first_sessions_are_being_graded_is_not_said_to_have_no_handoffs(paged):
    page = Pages().overview(
        with_status(paged, sessions=0, begun=0, handoffs=0, edges=[], watched=0, last_received=None, last_trace=None)
    )
    assert "No handoffs" not in words(page)
    assert '<meta http-equiv="refresh" content="5">' in page


def test_sessions_that_have_not_ended_are_counted(paged):
    assert "400 sessions · 800 handoffs" in words(Pages().overview(with_status(paged, sessions=0)))


def test_a_pipeline_is_silent_after_far_longer_than_its_usual_gap(paged):
    pipeline = structs.replace(paged.pipelines()[0], incidents=[])
    for gap, hours, state in ((3, 0.5, "steady"), (3, 2, "silent"), (600, 10, "steady"), (600, 25 * 24, "silent")):
        [found] = triage([structs.replace(pipeline, usual_gap=gap)], pipeline.last_received + timedelta(hours=hours))
        assert found.state == state


def test_the_gravest_incident_comes_first(paged):
    [warned] = paged.pipelines()
    grave = structs.replace(
        warned, name="small", begun=1, incidents=[structs.replace(warned.incidents[0], severity="critical")]
    )
    calm = structs.replace(warned, name="busy", begun=10**6, incidents=[])
    assert [each.status.name for each in triage([calm, warned, grave], None)] == ["small", "invoice-desk", "busy"]


@pytest.mark.parametrize(
    "names",
    [
        LONG_NAMES,
        [f"{'x' * 30}{n}{'y' * 30}" for n in range(9)],
        [f"{'名' * 20}{c}{'前' * 20}" for c in "甲乙丙"],
        ["a", "b"],
    ],
)
def test_long_names_stay_distinguishable(names):
    short = labels(names, 23)
    assert (len(set(short)), max(map(len, short)) <= 23) == (len(names), True)


def test_a_label_keeps_the_words_that_tell_it_apart():
    assert labels(LONG_NAMES, 23)[0] == "…billing_emea…"


def test_edges_without_content_are_not_called_steady():
    spans = traffic.spans([traffic.HEALTHY] * 3)
    for span in spans:
        span.attributes = {key: value for key, value in span.attributes.items() if "messages" not in key}
    assert {edge.health for edge in graph.graph(published_from(spans).pipelines()[0]).edges} == {"unseen"}


def test_the_graph_marks_the_broken_edge_and_those_after_it(paged):
    edges = graph.graph(paged.pipelines()[0]).edges
    assert [(edge.status.sender, edge.health) for edge in edges] == [("intake", "broken"), ("approval", "affected")]


def test_a_large_graph_stays_within_its_frame_and_keeps_the_broken_edge(paged):
    [pipeline] = paged.pipelines()
    pairs = [pair for n in range(30) for pair in (("boss", f"worker {n}"), (f"worker {n}", "boss"))] + [
        ("boss", "boss")
    ]
    more = [EdgeStatus(sender=a, receiver=b, handoffs=1, readable=1, still_needed=0, fields=[]) for a, b in pairs]
    drawn = graph.graph(structs.replace(pipeline, edges=more + pipeline.edges))
    assert drawn.edges[0].health == "broken" and drawn.edges[0].path
    assert (len(drawn.nodes) - 1 + drawn.undrawn, drawn.nodes[-1].label) == (34, f"{drawn.undrawn} more agents")
    lanes = [int(x) for edge in drawn.edges for x in re.findall(r"[MHQ](-?\d+)", edge.path)]
    assert 0 <= min(lanes) < max(lanes) <= graph.WIDTH


def test_the_examples_show_what_was_available_and_what_arrived():
    found = only_incident(published_from(traffic.spans([Release()] * 200 + [Release(rounding_model=True)] * 100)))
    failing, passing = (
        next(field for field in shown.handoff.fields if field.verdict == shown.verdict)
        for shown in (found.failing, found.passing)
    )
    assert (failing.field, failing.fate, passing.fate) == ("fetch_invoice.amount", "altered", "arrived")
    assert f"{failing.value} ✗ as {failing.instead}" in incident_page(found)


def test_without_samples_the_page_still_names_a_trace(paged):
    found = only_incident(paged, PublishedState())
    assert f"Look up the trace {found.incident.examples[0].trace_id}" in incident_page(found)


def test_changes_that_come_together_get_marks_that_do_not_overlap(paged):
    found = only_incident(paged)
    found.changes += [structs.replace(found.changes[0], summary=f"change {n}") for n in range(20)]
    marks = chart.of_incident(found).marks
    assert [mark.is_blamed for mark in marks].count(True) == 1
    places = [mark.label_x for mark in marks]
    assert places[0] >= 0 and places[-1] <= 100
    assert all(right - left > 6 for left, right in pairwise(places))


def test_an_answer_that_has_not_been_applied_yet_is_not_shown_as_done(paged):
    assert "Your answer is logged" in incident_page(only_incident(paged), "not-yet")


@pytest.mark.parametrize("template", ["javascript:alert('{trace_id}')", "https://traces.example/"])
def test_a_trace_link_must_be_a_web_address_with_a_place_for_the_id(template):
    with pytest.raises(UnusableInput, match="trace_url"):
        load_settings(None, {"web.trace_url": template})
