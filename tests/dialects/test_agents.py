"""Which spans are agents, and whose each call is."""

import json
from itertools import pairwise
from uuid import UUID

import pytest

from seamwatch.model.observation import Deployment, ModelCall, ToolCall, Visit
from seamwatch.model.span import Event
from tests.support.span_trees import agent, agents, answered, asked, chat, edges, observed, said, step, tool

KIND = "openinference.span.kind"


def graph_node(name, number, start, end, *children, **fields):
    metadata = {"langgraph_node": name, "langgraph_step": number, "langgraph_checkpoint_ns": f"{name}:{number}"}
    attributes = {KIND: "CHAIN", "metadata": json.dumps(metadata)}
    return step(
        name, start, end, *children, attributes=attributes, scope="openinference.instrumentation.langchain", **fields
    )


def test_a_trace_without_models_or_agents_has_nothing_to_see():
    assert agents(step("GET /", 0, 2, tool("lookup", 0, 1))) == []


def test_model_calls_without_an_agent_are_one_visit_named_after_the_service():
    trace = step("GET /", 0, 9, chat(1, 2, service="helpdesk"), tool("lookup", 2, 3), chat(3, 4, service="helpdesk"))
    (visit,) = observed(Visit, trace)
    assert visit.agent == "helpdesk"
    assert [call.visit for call in observed(ModelCall | ToolCall, trace)] == [visit.span_id] * 3


def test_a_stray_model_call_beside_agents_is_no_agent():
    trace = step("run", 0, 9, agent("a", 0, 2), chat(2, 3), agent("b", 3, 5))
    assert edges(trace) == ["a -> b"]
    assert len(observed(ModelCall, trace)) == 2


def test_a_model_call_inside_a_tool_is_not_the_agents_own():
    trace = agent("a", 0, 5, chat(0, 1, reply="Mine."), tool("summarise", 1, 4, chat(2, 3, reply="The tool's.")))
    assert [visit.output for visit in observed(Visit, trace)] == ["Mine."]


def test_a_workflow_that_calls_itself_an_agent_is_none():
    assert edges(agent("pipeline", 0, 9, agent("a", 1, 2), agent("b", 3, 4))) == ["a -> b"]


def test_calls_that_name_their_agent_need_no_agent_span():
    def by(name, start):
        return chat(start, start + 1, attributes={"gen_ai.agent.name": name})

    assert agents(step("run", 0, 9, by("a", 0), by("a", 1), by("b", 2), by("a", 3))) == ["a", "b", "a"]


def test_calls_that_lost_their_parent_go_to_the_empty_agent_around_them():
    trace = [agent("a", 0, 5)[0], *chat(1, 2, parent_id="f" * 16), *tool("lookup", 2, 3, parent_id="f" * 16)]
    assert [call.visit for call in observed(ModelCall | ToolCall, trace)] == [trace[0].span_id] * 2


def test_an_unnamed_agent_span_is_named_by_its_title_and_its_phases_are_not_agents():
    phase = step("editor.polish", 1, 2, chat(1, 2), attributes={KIND: "AGENT"})
    assert agents(step("editor.run", 0, 2, chat(0, 1), phase, attributes={KIND: "AGENT"})) == ["editor"]


def test_one_agent_recorded_twice_in_two_spellings_is_one_visit():
    assert agents(agent("log-reader", 0, 4, agent("log_reader", 1, 3))) == ["log-reader"]


@pytest.mark.parametrize("form", ["worker-{}", "worker_{.hex}", "worker ({})", "{}:worker"])
def test_names_that_differ_by_a_uuid_are_one_agent(form):
    names = [form.format(UUID(int=number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128)) for number in range(1, 200)]
    assert {name for raw in names for name in agents(agent(raw, 0, 1))} == {"worker"}


@pytest.mark.parametrize("name", ["tier-2", "gpt-4o critic", "facade", "agent_1"])
def test_other_names_stay_as_they_are(name):
    assert agents(agent(name, 0, 1)) == [name]


@pytest.mark.parametrize(
    "kept", [{KIND: "CHAIN"}, {}, {"gen_ai.agent.name": "format"}], ids=["kept", "removed", "named"]
)
def test_chain_steps_that_a_collector_relabelled_are_no_agents(kept):
    def relabelled(name, start, end, *children):
        return step(name, start, end, *children, attributes={"gen_ai.operation.name": "invoke_agent"} | kept)

    trace = relabelled(
        "sequence", 0, 9, relabelled("prompt", 0, 1), agent("a", 1, 3), relabelled("parser", 3, 4), agent("b", 4, 6)
    )
    assert edges(trace) == ["a -> b"]


def test_two_instrumentors_around_one_model_call_give_one_call():
    usage = {"gen_ai.usage.input_tokens": 70, "gen_ai.request.model": "m"}
    inner = step("chat m", 1.1, 1.9, attributes=usage | {"gen_ai.response.model": "m-0613"})
    (call,) = observed(ModelCall, agent("a", 0, 3, chat(1, 2, step("POST", 1, 2, inner), attributes=usage)))
    assert (call.input_tokens, call.response_model, call.inputs[0].text) == (70, "m-0613", "Hello.")


def test_two_instrumentors_side_by_side_give_one_call():
    same = {"gen_ai.response.id": "r1"}
    trace = agent("a", 0, 3, chat(1, 2, attributes=same, scope="one"), chat(1.1, 1.9, attributes=same, scope="other"))
    assert len(observed(ModelCall, trace)) == 1


def test_a_model_span_around_a_tool_loop_is_not_a_call():
    trace = agent("a", 0, 9, chat(0, 9, chat(1, 2), tool("lookup", 2, 3), chat(3, 4)))
    assert len(observed(ModelCall, trace)) == 2


def test_a_tool_without_a_span_is_read_from_the_messages():
    request = asked("lookup", key="K-1")
    trace = agent(
        "a", 0, 5, chat(0, 1, reply=request), chat(2, 3, sent=[said("user", "Hello."), request, answered("42")])
    )
    (call,) = observed(ToolCall, trace)
    assert (call.tool, call.arguments, call.result, call.control) == ("lookup", '{"key":"K-1"}', "42", False)


def test_a_structured_answer_is_the_visits_output():
    (visit,) = observed(Visit, agent("a", 0, 1, chat(0, 1, reply=asked("Verdict", grade="B"))))
    assert visit.output == '{"grade":"B"}'


def test_a_bank_transfer_is_not_a_handoff():
    trace = agent("a", 0, 5, chat(0, 1), tool("transfer_to_savings", 1, 2), chat(2, 3))
    assert not observed(ToolCall, trace)[0].control
    assert observed(Visit, trace)[0].hands_to == []


def test_a_graphs_model_and_tool_nodes_are_one_visit():
    trace = step(
        "graph", 0, 9,
        graph_node("load", 1, 0, 1),
        graph_node("helper", 2, 1, 2, chat(1, 2)),
        graph_node("tools", 3, 2, 3, tool("lookup", 2, 3)),
        graph_node("helper", 4, 3, 4, chat(3, 4)),
        graph_node("writer", 5, 4, 5, chat(4, 5)),
    )  # fmt: skip
    assert agents(trace) == ["helper", "writer"]
    assert observed(ToolCall, trace)[0].visit == observed(Visit, trace)[0].span_id


def test_nodes_of_one_graph_step_are_parallel_even_if_they_ran_in_turn():
    nodes = [("a", 1), ("b", 2), ("c", 2), ("d", 3)]
    trace = step("graph", 0, 9, *(graph_node(name, n, i, i + 1, chat(i, i + 1)) for i, (name, n) in enumerate(nodes)))
    assert edges(trace) == ["a -> b", "a -> c", "b -> d", "c -> d"]


@pytest.mark.parametrize(("raised", "paused"), [("ParentCommand", False), ("GraphInterrupt", True)])
@pytest.mark.parametrize("as_event", [True, False])
def test_exceptions_for_control_flow_are_no_failures(raised, paused, as_event):
    events = [Event("exception", attributes={"exception.type": f"langgraph.errors.{raised}"})] if as_event else []
    trace = graph_node("a", 1, 0, 2, chat(0, 1), failed=True, events=events, status_message=f"{raised}(...)")
    (visit,) = observed(Visit, trace)
    assert (visit.failure, visit.paused) == (None, paused)


def test_a_visit_knows_its_deployment_and_segment():
    trace = step("run", 0, 2, agent("a", 0, 1), attributes={"seamwatch.pipeline": "claims", "customer.tier": "gold"})
    for span in trace:
        span.resource = {"service.name": "app", "service.version": "2", "deployment.environment": "staging"}
    (visit,) = observed(Visit, trace)
    assert (visit.deployment, visit.segment) == (Deployment("app", "claims", "staging", "2"), "gold")


def test_parents_in_a_cycle_lose_no_span():
    trace = agent("a", 0, 2, chat(1, 2))
    trace[0].parent_id = trace[1].span_id
    assert (agents(trace), len(observed(ModelCall, trace))) == (["a"], 1)


def test_a_very_deep_trace_is_read():
    trace = [span for depth in range(3000) for span in step("work", 0, 9)] + agent("a", 1, 2)
    for parent, child in pairwise(trace):
        child.parent_id = parent.span_id
    assert agents(trace) == ["a"]
