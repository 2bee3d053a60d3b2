"""What is left of each framework's capture after Langfuse has stored it."""

import json
from collections import defaultdict
from functools import cache

import pytest

from seamwatch.config.mapping import Mapping
from seamwatch.dialects.reader import read_trace
from seamwatch.formats import langfuse
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.span import Span
from tests.support import traffic
from tests.support.captures import capture, names
from tests.support.telemetry import span
from tests.support.vendors.langfuse import as_v1, as_v2
from tests.support.vendors.langfuse_ingestion import observation

NO_SYSTEM_PROMPT = {"autogen-openai_v2", "autogen-openinference", "strands_swarm-builtin_latest"}
"""Langfuse discards it. docs/inputs.md says why for each."""
FROM_SPANS_ALONE = {"claude-builtin"}
"""Its sub-agents' prompts are in log records, which Langfuse does not keep."""


def stored(items, version=4):
    shown = as_v1 if version == 3 else as_v2
    rows = [shown(observation(item, early=version == 3)) for item in items if isinstance(item, Span)]
    return [langfuse.observation(json.loads(json.dumps(row)), {}) for row in rows]


def observed(items, kind):
    traces = defaultdict(lambda: ([], []))
    for item in items:
        traces[item.trace_id][not isinstance(item, Span)].append(item)
    return [found for trace in traces.values() for found in read_trace(*trace, Mapping()) if isinstance(found, kind)]


def outline(items):
    found = observed(items, object)
    agents = {visit.span_id: visit.agent for visit in found if isinstance(visit, Visit)}
    calls = [(agents.get(call.visit), call) for call in found if isinstance(call, ModelCall)]
    edges = [edge for pipeline in traffic.analyze(items).pipelines for edge in pipeline.edges]
    return {
        "agents": set(agents.values()),
        "handoffs": {(edge.sender, edge.receiver, edge.handoffs) for edge in edges},
        "tool calls": {(agents.get(call.visit), call.tool) for call in found if isinstance(call, ToolCall)},
        "system": {(agent, call.system) for agent, call in calls if call.system},
        "tools": {
            (agent, tool.name, tool.description, json.dumps(json.loads(tool.parameters or "null"), sort_keys=True))
            for agent, call in calls
            for tool in call.tools or ()
        },
    }


@cache
def directly(name):
    has_logs = name.partition("/")[0] not in FROM_SPANS_ALONE
    return outline([item for item in capture(name) if has_logs or isinstance(item, Span)])


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("name", names("healthy"))
def test_a_capture_keeps_its_agents_handoffs_tools_and_system_prompt(name, version):
    expected, found = dict(directly(name)), outline(stored(capture(name), version))
    if name.partition("/")[0] in NO_SYSTEM_PROMPT:
        expected["system"] = set()
    assert found.pop("tools") >= expected.pop("tools")  # Langfuse closes the gaps in a numbered list of them
    assert found == expected


@pytest.mark.parametrize("name", ["pydantic-ai-openinference/healthy", "langgraph-openinference/long_history"])
def test_a_history_that_langfuse_holds_only_part_of_proves_no_absence(name):
    assert {call.partial for call in observed(stored(capture(name)), ModelCall)} == {True}


def test_adks_placeholders_for_hidden_content_are_no_results():
    calls = observed(stored(capture("adk-builtin_legacy/no_content")), ToolCall)
    assert {(call.arguments, call.result) for call in calls} == {(None, None)}


def test_a_record_of_usage_is_no_model_call():
    direct = capture("ag2-builtin/healthy")
    assert len(observed(stored(direct), ModelCall)) == len(observed(direct, ModelCall))


def model_call(asked, **more):
    attributes = {"openinference.span.kind": "LLM", "input.value": json.dumps(asked), "output.value": "Done."} | more
    agent = span(1, attributes={"openinference.span.kind": "AGENT", "agent.name": "planner"})
    spans = stored([agent, span(2, parent_id=agent.span_id, attributes=attributes)])
    [call] = observed(spans, ModelCall)
    return call, spans[1].attributes


def test_a_request_to_the_responses_api_keeps_its_instructions_and_its_chain():
    asked = {"model": "m1", "instructions": "Plan.", "input": "Hi", "previous_response_id": "resp_1"}
    kept = {"llm.invocation_parameters": '{"previous_response_id":"resp_1"}', "gen_ai.response.id": "resp_2"}
    call, attributes = model_call(asked, **kept, **{"llm.tools.0.tool.json_schema": '{"name": "locate"}'})
    assert (call.system, [said.text for said in call.inputs], call.tools[0].name) == ("Plan.", ["Hi"], "locate")
    assert kept.items() <= attributes.items()
    assert asked.items() <= json.loads(attributes["input.value"]).items()


@pytest.mark.parametrize(
    "rest", ["content='Parcel PX-77", "content=<object at 0x1>)", "content=7)", "content=" + "[" * 999]
)
def test_a_printed_message_that_cannot_be_read_proves_no_absence(rest):
    call, _ = model_call({"messages": [f"ChatMessage(role=<MessageRole.USER: 'user'>, {rest}"]})
    assert call.partial
