import json

import pytest

from tests.support.exports import RUN, braintrust_row

CHAT, ROOT = RUN[1], RUN[-1]


def test_scores_stay_and_the_scorers_spans_go(read):
    judge = braintrust_row(RUN[3], span_attributes={"type": "llm", "purpose": "scorer"})
    scorer = braintrust_row(RUN[2], span_attributes={"type": "score"}, scores={"fair": 0, "skipped": None})
    root, *scores = read([braintrust_row(ROOT, scores={"fast": 0.5}), scorer, judge])
    assert [(score.span_id, *score.attributes.values()) for score in scores] == [
        (root.span_id, "fast", 0.5),
        (root.span_id, "fair", 0.0),
    ]


@pytest.mark.parametrize("kind", ["classifier", "facet", "preprocessor", "automation", "review", "log"])
def test_braintrusts_other_rows_about_a_trace_are_no_spans(read, kind):
    items = read([braintrust_row(ROOT), braintrust_row(RUN[2], span_attributes={"type": kind})])
    assert [item.span_id for item in items] == [ROOT.id]


def test_uuids_become_ids_that_still_join(read):
    trace, top = "0b9f6a52-3c1e-4d57-9a0e-5f6f1c2d3e4f", "7c1d2e3f-0000-4a5b-8c7d-9e0f1a2b3c4d"
    rows = [
        braintrust_row(ROOT, root_span_id=trace, span_id=top),
        braintrust_row(CHAT, root_span_id=trace, span_parents=[top]),
    ]
    root, child = read(rows)
    assert (child.trace_id, child.parent_id, len(root.span_id)) == (trace.replace("-", ""), root.span_id, 16)


def test_metadata_gives_the_request_the_session_and_the_project(read):
    metadata = {"model": "m1", "temperature": 0, "instructions": "Be brief.", "session_id": "s1"}
    [span] = read([braintrust_row(CHAT, input="Hi", metadata=metadata | {"braintrust.parent": "project_name:depot"})])
    assert (span.service, span.attributes["session.id"], span.attributes["llm.model_name"]) == ("depot", "s1", "m1")
    assert span.attributes["llm.invocation_parameters"] == '{"temperature":0}'
    assert [message["content"] for message in json.loads(span.attributes["input.value"])] == ["Be brief.", "Hi"]


def test_a_span_from_opentelemetry_gets_back_what_was_parsed_out_of_it(read):
    metadata = {"gen_ai.operation.name": "chat", "model": "m1", "top_p": 1, "tools": [{"name": "a"}], "undotted": "x"}
    [span] = read([braintrust_row(CHAT, metadata=metadata)])
    keys = ("gen_ai.request.model", "gen_ai.request.top_p", "gen_ai.tool.definitions", "undotted")
    assert [span.attributes[key] for key in keys] == ["m1", 1, '[{"name":"a"}]', "x"]


def test_the_marks_of_integrations_become_agents_and_handoffs(read):
    run = braintrust_row(ROOT, span_attributes={"name": "agent_run_sync [planner]", "type": "task"})
    agent, handoff = read([run, braintrust_row(ROOT, metadata={"from_agent": "planner", "to_agent": "courier"})])
    assert (agent.attributes["agent.name"], handoff.attributes["gen_ai.handoff.to_agent"]) == ("planner", "courier")
