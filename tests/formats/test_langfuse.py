import json

import pytest

from seamwatch.primitives.errors import UnusableInput
from tests.support import exports
from tests.support.exports import ASKED, RUN, iso, langfuse_observation
from tests.support.telemetry import NOON, TRACE

CHAT = RUN[1]
SCORE = {"id": "s", "name": "helpful", "source": "EVAL", "timestamp": iso(NOON + 10**14), "dataType": "NUMERIC"}
OTEL = {
    "attributes": {"gen_ai.operation.name": "chat", "gen_ai.tool.definitions": [{"name": "locate"}]},
    "resourceAttributes": {"service.name": "depot"},
    "scope": {"name": "lib"},
}


@pytest.mark.parametrize(
    "metadata",
    [
        OTEL,
        json.dumps(OTEL),
        {section: json.dumps(values) for section, values in OTEL.items()},
        {f"{section}.{key}": value for section, values in OTEL.items() for key, value in values.items()},
    ],
)
def test_a_span_from_opentelemetry_gets_its_attributes_back(read, metadata):
    [span] = read([langfuse_observation(CHAT, metadata=metadata)])
    assert (span.service, span.scope) == ("depot", "lib")
    assert json.loads(span.attributes["gen_ai.input.messages"]) == ASKED
    assert span.attributes["gen_ai.tool.definitions"] == '[{"name":"locate"}]'
    assert "openinference.span.kind" not in span.attributes


def test_metadata_that_the_api_cut_counts_as_dropped(read):
    [span] = read([langfuse_observation(CHAT, metadata={"attributes.gen_ai.system_instructions": "x" * 200})])
    assert (span.dropped_attributes, span.attributes.get("gen_ai.system_instructions")) == (1, None)


@pytest.mark.parametrize("shape", ["download", "older API", "batch export"])
def test_a_value_of_200_characters_is_whole_where_nothing_is_cut(read, shape):
    row = langfuse_observation(CHAT, metadata={"attributes.gen_ai.system_instructions": "x" * 200})
    document = {
        "download": {"id": TRACE, "timestamp": iso(NOON), "observations": [row]},
        "older API": row | {"usage": {"unit": "TOKENS"}},
        "batch export": {"trace_id" if key == "traceId" else key: value for key, value in row.items()},
    }[shape]
    [span] = read([document])
    assert (span.dropped_attributes, span.attributes["gen_ai.system_instructions"]) == (0, "x" * 200)


def test_complete_json_of_200_characters_was_not_cut(read):
    tools = json.dumps([{"name": "x" * 186}])
    [span] = read([langfuse_observation(CHAT, metadata={"attributes.gen_ai.tool.definitions": tools})])
    assert (len(tools), span.dropped_attributes, span.attributes["gen_ai.tool.definitions"]) == (200, 0, tools)


def test_the_python_sdks_dump_is_read_with_what_the_trace_says(read):
    observation = {"id": "a", "type": "SPAN", "start_time": "2026-12-25 13:00:00+01:00", "parent_observation_id": "b"}
    trace = {"id": "run-1", "timestamp": "", "session_id": "s1", "release": "v2", "environment": "staging"}
    child, parent = read([trace | {"observations": [observation, observation | {"id": "b"}]}])
    assert (child.start, child.parent_id, len(child.trace_id)) == (NOON, parent.span_id, 32)
    assert child.attributes["session.id"] == "s1"
    assert (child.resource["service.version"], child.resource["deployment.environment.name"]) == ("v2", "staging")


def test_several_top_observations_get_the_trace_as_their_root(read):
    [download] = exports.langfuse()
    download["observations"] = [langfuse_observation(step, parentObservationId=None) for step in RUN[:2]]
    first, second, root = read([download])
    assert first.parent_id == second.parent_id == root.span_id
    assert (root.name, root.parent_id, root.start, root.end) == ("delivery", "", first.start, second.end)


def test_langchains_tool_definitions_are_not_taken_for_results(read):
    tool = {"type": "function", "function": {"name": "locate"}}
    answer = {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [{"id": "c1", **tool}]}}
    [span] = read([langfuse_observation(CHAT, input=[*ASKED, {"role": "tool", "content": tool}], output=answer)])
    assert json.loads(span.attributes["input.value"]) == ASKED
    assert json.loads(span.attributes["llm.tools"]) == [tool]
    assert json.loads(span.attributes["output.value"])["tool_calls"][0]["id"] == "c1"


@pytest.mark.parametrize(
    ("fields", "value", "label"),
    [
        ({"value": 0}, 0.0, None),
        ({"dataType": "BOOLEAN", "value": 0, "stringValue": "False"}, 0.0, "false"),
        ({"dataType": "CATEGORICAL", "value": 0, "stringValue": "good"}, None, "good"),
    ],
)
def test_a_score_becomes_an_evaluation_result_dated_with_its_trace(read, fields, value, label):
    [download] = exports.langfuse()
    download["trace"]["scores"] = [SCORE | fields | {"observationId": CHAT.id}, SCORE | {"dataType": "TEXT"}]
    [score] = read([download])[len(RUN) :]
    assert (score.event_name, score.trace_id, score.span_id) == ("gen_ai.evaluation.result", TRACE, CHAT.id)
    assert score.time == RUN[-1].end
    found = [score.attributes.get(f"gen_ai.evaluation.{key}") for key in ("name", "score.value", "score.label")]
    assert found == ["helpful", value, label]


def test_a_v3_score_names_its_subject(read):
    subjects = [{"kind": "trace", "id": TRACE}, {"kind": "observation", "id": CHAT.id, "traceId": TRACE}]
    scores = read([{"data": [SCORE | {"value": 1, "subject": subject} for subject in subjects], "meta": {}}])
    assert [(score.trace_id, score.span_id) for score in scores] == [(TRACE, ""), (TRACE, CHAT.id)]


def test_a_list_of_traces_without_observations_says_what_to_export(read):
    with pytest.raises(UnusableInput, match="export the observations"):
        read([{"data": [{"id": TRACE, "timestamp": iso(NOON), "observations": ["a", "b"]}]}])
