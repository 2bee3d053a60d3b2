"""Topologies. `a -> b` is a transfer, `a asks b` a delegation and `b answers a` its return."""

import pytest

from seamwatch.lineage.turns import entries
from seamwatch.model.observation import Handoff, ModelCall, Visit
from seamwatch.model.span import Link
from tests.support.captures import capture
from tests.support.span_trees import agent, agents, at, chat, edges, in_trace, observed, said, step, tool, turns

RELAY = ["a asks b", "b answers a", "a asks c", "c answers a"]


def link_to(spans):
    return Link(spans[0].trace_id, spans[0].span_id)


def marker(target, start, end, *children):
    attributes = {"gen_ai.operation.name": "agent_handoff", "gen_ai.handoff.to_agent": target}
    return step("agent_handoff", start, end, *children, attributes=attributes)


def test_a_chain_with_a_loop():
    trace = step("run", 0, 9, *(agent(name, start, start + 1) for start, name in enumerate("abbac")))
    assert edges(trace) == ["a -> b", "b -> a", "a -> c"]


def test_a_span_that_closes_a_moment_late_is_not_parallel():
    assert edges(step("run", 0, 9, agent("a", 0, 2.01), agent("b", 2, 4))) == ["a -> b"]


@pytest.mark.parametrize("target", ["b", "unknown"])
@pytest.mark.parametrize("shape", ["sibling", "child", "outside", "child of outside", "none"])
def test_a_transfer_is_the_same_wherever_its_span_is(shape, target):
    receiver = agent("b", 3, 5)
    children = {
        "sibling": lambda: [agent("a", 0, 3, chat(0, 2), marker(target, 2, 3)), receiver],
        "child": lambda: [agent("a", 0, 5, chat(0, 2), marker(target, 2, 5, receiver))],
        "outside": lambda: [agent("a", 0, 2), marker(target, 2, 3), receiver],
        "child of outside": lambda: [agent("a", 0, 2), marker(target, 2, 5, receiver)],
        "none": lambda: [agent("a", 0, 2), receiver],
    }[shape]()
    trace = step("run", 0, 5, *children)
    assert agents(trace) == ["a", "b"]
    assert [(h.kind, h.sender, h.receiver, h.start) for h in observed(Handoff, trace)] == [
        ("transfer", "a", "b", at(3))
    ]


def test_transfers_that_nest_ever_deeper_are_a_chain():
    last = agent("b", 2, 6, chat(2, 3), tool("transfer_to_c", 3, 4), agent("c", 4, 6))
    assert edges(agent("a", 0, 6, chat(0, 1), tool("transfer_to_b", 1, 2), last)) == ["a -> b", "b -> c"]


def test_the_payload_of_an_empty_handoff_span_is_in_the_receivers_first_call():
    telemetry = capture("openai-agents-openinference/healthy")
    handoff = observed(Handoff, telemetry)[0]
    first = next(call for call in observed(ModelCall, telemetry) if call.visit == handoff.receiver_visit)
    assert any('"currency"' in message.text for message in first.inputs if message.kind == "text")


def test_agents_as_tools_return_when_they_end():
    trace = agent(
        "a", 0, 9, chat(0, 1), tool("x", 1, 3, agent("b", 1, 3)), tool("y", 4, 6, agent("c", 4, 6)), chat(7, 8)
    )
    assert edges(trace) == RELAY
    assert [handoff.start for handoff in observed(Handoff, trace)] == [at(1), at(3), at(4), at(6)]


def test_delegates_without_tool_spans_do_not_hand_off_to_each_other():
    assert edges(agent("a", 0, 9, chat(0, 1), agent("b", 1, 3), agent("c", 4, 6))) == RELAY


def test_delegates_beside_their_caller_are_known_by_the_tool_call_they_fill():
    caller = agent("a", 0, 9, chat(0, 1), tool("ask_b", 1, 4), tool("consult", 4, 6), chat(7, 8))
    assert edges(step("run", 0, 9, caller, agent("b", 2, 3), agent("c", 4, 6))) == RELAY


def test_a_chain_inside_one_tool_call_returns_from_its_end():
    trace = agent("a", 0, 9, chat(0, 1), tool("team", 1, 6, agent("b", 1, 3), agent("c", 4, 6)), chat(7, 8))
    assert edges(trace) == ["a asks b", "b -> c", "c answers a"]


def test_a_graphs_supervisor_is_one_visit_that_asks_its_siblings():
    found = edges(capture("langgraph-openinference/supervisor"))
    asked = [edge.removeprefix("concierge asks ") for edge in found if " asks " in edge]
    assert asked == ["flights", "hotels", "budget", "flights", "hotels", "budget", "booking"]
    assert sorted(edge for edge in found if " asks " not in edge) == sorted(
        f"{name} answers concierge" for name in asked
    )


def test_parallel_branches_each_hand_off_to_their_merge():
    trace = step("run", 0, 9, agent("a", 0, 1), agent("b", 1, 3), agent("c", 1.1, 5), agent("d", 5, 6))
    assert edges(trace) == ["a -> b", "a -> c", "b -> d", "c -> d"]


def test_a_short_branch_does_not_hand_off_into_a_long_one():
    long = step("sequence", 1, 6, agent("b1", 1, 4), agent("b2", 4, 6))
    trace = step("run", 0, 9, agent("a", 0, 1), step("parallel", 1, 6, long, agent("c", 1.1, 2)), agent("d", 6, 7))
    assert sorted(edges(trace)) == ["a -> b1", "a -> c", "b1 -> b2", "b2 -> d", "c -> d"]


def test_links_tell_branches_apart_that_ran_one_after_the_other():
    sent = step("send", 1, 1)
    first = step("process", 0, 1, agent("a", 0, 1), sent)
    others = [
        step("process", n, n + 1, agent(name, n, n + 1), links=[link_to(sent)]) for n, name in ((1, "b"), (2, "c"))
    ]
    assert edges(step("run", 0, 3, first, *others)) == ["a -> b", "a -> c"]


def test_traces_of_one_session_hand_off_until_the_user_comes_back():
    traces = [span for n, name in enumerate("abcab") for span in in_trace(n, agent(name, n, n + 1))]
    assert edges(traces) == ["a -> b", "b -> c", "a -> b"]


def test_a_chat_that_stays_with_the_last_agent_has_no_new_handoff():
    first = in_trace(1, step("run", 0, 2, agent("a", 0, 1), agent("b", 1, 2)))
    assert edges(first + in_trace(2, agent("b", 5, 6))) == ["a -> b"]


@pytest.mark.parametrize(("newest", "expected"), [(True, ["a -> b", "b -> a"]), (False, ["a -> b"])])
def test_the_entry_agent_receives_a_handoff_if_it_is_given_the_last_answer(newest, expected):
    review = "The second paragraph contradicts the first."
    sent = [said("assistant", review), said("user", f"Fix this: {review}" if newest else "Thanks. Another one?")]
    traces = in_trace(1, agent("a", 0, 1)) + in_trace(2, agent("b", 1, 2, chat(1, 2, reply=review)))
    assert edges(traces + in_trace(3, agent("a", 2, 3, chat(2, 3, sent=sent)))) == expected


def test_another_services_trace_inside_a_tool_call_is_a_delegation():
    caller = in_trace(1, agent("a", 0, 9, chat(0, 1), tool("post", 1, 6), chat(7, 8)))
    assert edges(caller + in_trace(2, agent("b", 2, 5, service="other"))) == ["a asks b"]


def test_parallel_traces_hand_off_to_their_merge():
    visits = [("a", 0, 1), ("b", 1, 3), ("c", 1, 4), ("d", 4, 5)]
    traces = [span for n, visit in enumerate(visits) for span in in_trace(n, agent(*visit))]
    assert edges(traces) == ["a -> b", "a -> c", "b -> d", "c -> d"]


@pytest.mark.parametrize("start", [3, -30])
@pytest.mark.parametrize("linked", [0, 1], ids=["to the agent", "to a span inside it"])
def test_a_link_joins_two_traces_whatever_their_clocks_say(start, linked):
    first, unrelated = in_trace(1, agent("a", 0, 1)), in_trace(2, agent("a2", 0, 2))
    second = in_trace(
        3, step("consume", start, start + 1, agent("b", start, start + 1), links=[link_to(first[linked:])])
    )
    assert edges(first + unrelated + second) == ["a -> b"]


def test_a_visit_knows_the_spans_outside_that_started_it():
    link = Link("2" * 32, "3" * 16)
    first, second = observed(Visit, step("consume", 0, 2, agent("a", 0, 1), agent("b", 1, 2), links=[link]))
    assert (first.links, second.links) == ([link], [])


def test_an_agent_that_runs_again_has_its_task_from_the_user_only_in_a_chat():
    def asked_by_user(second):
        [turn] = turns(step("run", 0, 4, agent("a", 0, 1), agent("a", 2, 3, chat(2, 3, sent=second))))
        return len(entries(turn))

    assert asked_by_user("Now check order 58213.") == 1
    assert asked_by_user([said("user", "Hello."), said("assistant", "Done."), said("user", "And 58213?")]) == 2
