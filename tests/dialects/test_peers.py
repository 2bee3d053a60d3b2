"""Agents that have no spans of their own: A2A peers, and agents that do not exist."""

import json

import pytest

from seamwatch.model.observation import ToolCall, Visit
from tests.support.captures import capture
from tests.support.span_trees import agent, agents, chat, edges, in_trace, observed, step, tool

ROUND_TRIP = ["desk asks rules", "rules answers desk"]


def request(start, end, *children, method="SendMessage", service="app", **attributes):
    """As OpenTelemetry's conventions for A2A describe it. No instrumentation of them was run."""
    stated = {"a2a.method.name": method, "gen_ai.agent.name": attributes.get("card", "rules")}
    stated["a2a.task.state"] = "TASK_STATE_" + attributes.get("state", "COMPLETED")
    return step(method, start, end, *children, attributes=stated, service=service)


def desk(*inside, **arguments):
    content = {"gen_ai.tool.call.arguments": json.dumps(arguments), "gen_ai.tool.call.result": "Renew it."}
    return agent("desk", 0, 9, chat(0, 1), tool("send", 1, 8, *inside, attributes=content), chat(8, 9))


def test_a_silent_peer_has_the_request_and_the_answer_and_no_absence_counts():
    peer = observed(Visit, capture("a2a-builtin/healthy"))[1]
    assert (peer.agent, peer.partial) == ("rules", True)
    assert peer.input.startswith("Loan LN-48213")
    assert peer.output.startswith("Renew LN-48213")


def test_a_poll_is_no_handoff():
    assert edges(desk(request(2, 3), request(4, 5, method="GetTask"), request(6, 7, method="GetTask"))) == ROUND_TRIP


def test_a_peer_without_a_card_is_named_by_its_service_or_by_the_call():
    assert edges(desk(request(2, 7, request(3, 6, card="", service="rules"), card=""))) == ROUND_TRIP
    assert edges(desk(request(2, 7, card=""), agent_name="rules", task="Check it.")) == ROUND_TRIP


def test_a_peer_that_sends_spans_is_one_agent():
    peer = request(3, 6, agent("rules", 4, 5, service="peer"), card="Rules Agent", service="peer")
    assert edges(desk(request(2, 7, peer, card="Rules Agent"))) == ROUND_TRIP


def test_a_peer_in_a_trace_of_its_own_keeps_its_caller():
    spans = [*desk(request(2, 7)), *in_trace(2, agent("policy", 3, 6, service="peer"))]
    assert "desk asks policy" in edges(spans)


def test_a_request_that_lost_its_context_belongs_to_the_tool_call_around_it():
    assert edges(step("POST", 0, 12, desk(), request(2, 3), agent("ledger", 10, 11))) == [*ROUND_TRIP, "desk -> ledger"]


def test_an_agent_that_only_forwards_is_the_peer():
    spans = step("POST", 0, 9, agent("desk", 0, 1), agent("rules", 2, 5, request(3, 4, card="")))
    assert edges(spans) == ["desk -> rules"]


@pytest.mark.parametrize(
    ("state", "paused", "failed", "output"),
    [("INPUT_REQUIRED", True, False, "Renew it."), ("FAILED", False, True, None), ("WORKING", False, False, None)],
)
def test_the_state_of_the_task_is_that_of_the_visit(state, paused, failed, output):
    peer = observed(Visit, desk(request(2, 7, state=state)))[1]
    assert (peer.paused, bool(peer.failure), peer.output) == (paused, failed, output)


@pytest.mark.parametrize("folder", ["claude-builtin", "claude-openinference", "deepagents-openinference"])
def test_a_delegation_to_an_agent_that_does_not_exist_is_a_failed_tool_call(folder):
    telemetry = capture(f"{folder}/stranger")
    assert agents(telemetry)[1:] == ["rules", "ledger"]
    (failed,) = [call for call in observed(ToolCall, telemetry) if call.failure]
    assert "archive" in failed.failure.message


@pytest.mark.parametrize(
    ("result", "found"),
    [
        ("\nError executing tool. coworker mentioned not found, it must be one of the following options:\n- a", []),
        ("The loan may be renewed.", ["archive"]),
    ],
)
def test_a_coworker_exists_unless_the_crew_says_otherwise(result, found):
    attributes = {"openinference.span.kind": "TOOL", "tool.name": "Delegate work to coworker", "output.value": result}
    attributes["input.value"] = json.dumps({"coworker": "archive", "task": "Check it."})
    call = step("delegate", 1, 2, attributes=attributes, scope="openinference.instrumentation.crewai")
    assert agents(agent("manager", 0, 3, chat(0, 1), call, chat(2, 3))) == ["manager", *found]
