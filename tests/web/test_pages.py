"""What the pages say in each state."""

import html
import re
from itertools import pairwise

import pytest
from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.config.settings import load_settings
from seamwatch.lab.scripted.agents import Release
from seamwatch.model.status import EdgeStatus
from seamwatch.primitives.errors import UnusableInput
from seamwatch.runtime.batch import Batch
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web import graph
from seamwatch.web.chart import chart
from seamwatch.web.incident_view import incident_view, samples_of
from seamwatch.web.render import Pages
from tests.support import traffic
from tests.support.span_trees import step


def board_of(spans):
    batch = Batch(Rules())
    batch.report(spans, with_sessions=False)
    return batch.published()


def words(page):
    return " ".join(html.unescape(re.sub("<.*?>", "", page.partition("<main>")[2])).split())


@pytest.fixture(scope="module")
def paged():
    return board_of(traffic.prompt_edit())


def only_dossier(published, samples=None):
    [pipeline] = published.pipelines()
    return incident_view(
        pipeline.incidents[0], pipeline, samples_of(pipeline, published.samples()) if samples is None else samples
    )


def test_an_empty_server_says_where_to_send_traces():
    assert "OTEL_EXPORTER_OTLP_ENDPOINT" in words(Pages().overview(PublishedState()))
    assert "Nothing to review" in words(Pages().review(PublishedState()))


def test_spans_without_agents_lead_to_the_doctor():
    assert "seamwatch doctor" in words(Pages().overview(board_of(step("GET /", 0, 1))))


def test_a_young_pipeline_says_how_much_more_it_needs():
    shown = words(Pages().overview(board_of(traffic.spans([traffic.HEALTHY] * 8))))
    assert "Still learning" in shown and "8 handoffs, 22 more needed" in shown


def test_edges_without_content_are_not_called_steady():
    spans = traffic.spans([traffic.HEALTHY] * 3)
    for span in spans:
        span.attributes = {key: value for key, value in span.attributes.items() if "messages" not in key}
    assert {edge.health for edge in graph.graph(board_of(spans).pipelines()[0]).edges} == {"unseen"}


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
    assert len(drawn.nodes) + drawn.undrawn == 34
    lanes = [int(x) for edge in drawn.edges for x in re.findall(r"[MHQ](-?\d+)", edge.path)]
    assert 0 <= min(lanes) < max(lanes) <= graph.WIDTH


def test_the_examples_show_what_was_available_and_what_arrived():
    found = only_dossier(board_of(traffic.spans([Release()] * 200 + [Release(rounding_model=True)] * 100)))
    failing, passing = (
        next(field for field in shown.handoff.fields if field.verdict == shown.verdict)
        for shown in (found.failing, found.passing)
    )
    assert (failing.field, failing.fate, passing.fate) == ("fetch_invoice.amount", "altered", "arrived")
    assert f"{failing.value} ✗ as {failing.instead}" in words(Pages().incident(found))


def test_without_samples_the_page_still_names_a_trace(paged):
    found = only_dossier(paged, samples={})
    assert f"Look up the trace {found.incident.examples[0].trace_id}" in words(Pages().incident(found))


def test_changes_that_come_together_get_marks_that_do_not_overlap(paged):
    found = only_dossier(paged)
    found.changes += [structs.replace(found.changes[0], summary=f"change {n}") for n in range(20)]
    marks = chart(found).marks
    assert [mark.is_blamed for mark in marks].count(True) == 1
    places = [mark.label_x for mark in marks]
    assert places[0] >= 0 and places[-1] <= 100
    assert all(right - left > 6 for left, right in pairwise(places))


def test_an_answer_that_has_not_been_applied_yet_is_not_shown_as_done(paged):
    assert "Your answer is logged" in words(Pages().incident(only_dossier(paged), awaited="not-yet"))


@pytest.mark.parametrize("template", ["javascript:alert('{trace_id}')", "https://traces.example/"])
def test_a_trace_link_must_be_a_web_address_with_a_place_for_the_id(template):
    with pytest.raises(UnusableInput, match="trace_url"):
        load_settings(None, {"web.trace_url": template})
