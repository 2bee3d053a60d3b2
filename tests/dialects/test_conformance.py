"""What holds for every dialect. A capture in tests/data/frameworks is held to it just by being there."""

import copy
import random
import re
from uuid import UUID

import msgspec
import pytest

from seamwatch.dialects import session_hint
from seamwatch.dialects.dialect import Gap
from seamwatch.dialects.registry import dialects, recognise, switch
from seamwatch.model.observation import Handoff, ModelCall, Observation, ToolCall, Visit
from seamwatch.model.span import Span
from tests.support import captures
from tests.support.captures import capture
from tests.support.span_trees import NO_MAPPING, agents, observed, step, turns

HEALTHY = captures.names("*healthy")
ONE_EACH = captures.names("healthy")
TEAMS = [("intake", "policy", "payout"), ("intake", "eligibility", "scoring"), ("desk", "rules", "ledger")]
WITHOUT_PROMPTS = ("ag2-builtin", "autogen-builtin", "openai-agents-otel", "claude", "spring_ai")
WITHOUT_SESSION = ("ag2-builtin", "openai-agents-otel", "openai-agents-traceloop", "semantic_kernel")
OWN_SESSION_IDS = ("claude",)
CASE_ID = re.compile(r"\b(ORD|GA|LN)-\d+")
ODD_VALUES = [None, "", "{", "[]", "{}", "[[[[]]]]", '[{"role": 1, "parts": 2}]', 7, -1.5, True, ["a", 1], {"a": {}}]


def forward(telemetry):
    return [(h.sender, h.receiver) for h in observed(Handoff, telemetry) if h.kind != "return"]


def true_edges(name):
    if name.startswith("claude"):  # its main agent is named after the service, and its sub-agents' names are content
        return [("library-desk", "subagent" if "no_content" in name else to) for to in ("rules", "ledger")]
    first, second, third = next(team for team in TEAMS if team[1] in agents(capture(name)))
    if name.startswith(("deepagents", "a2a")):
        return [(first, second), (first, third)]
    if name.startswith("smolagents"):
        return [("coordinator", first), ("coordinator", second), ("coordinator", third)]
    return [(first, second), (second, third)]


def received(telemetry, visit):
    first = next((call for call in observed(ModelCall, telemetry) if call.visit == visit.span_id), None)
    return " ".join(message.text for message in first.inputs) if first and first.inputs else visit.input


def within(turn):
    """Without its handoffs, which depend on the turns before it."""
    return [seen for seen in turn.observations if not isinstance(seen, Handoff)]


def spans_of(telemetry):
    return [item for item in telemetry if isinstance(item, Span)]


@pytest.mark.parametrize("dialect", dialects().all, ids=lambda dialect: dialect.name)
def test_every_dialect_has_a_sample(dialect):
    marked = step("work", 0, 1, attributes={"seamwatch.agent": "a"})
    spans = [*marked, *(span for name in ONE_EACH for span in spans_of(capture(name)))]
    assert any(dialect in recognise(span) for span in spans)


@pytest.mark.parametrize("dialect", dialects().all, ids=lambda dialect: dialect.name)
def test_every_gap_has_a_switch(dialect):
    assert all(switch(gap, (dialect.name,)) for gap in Gap)


@pytest.mark.parametrize("name", HEALTHY + captures.names("long_history"))
def test_the_true_handoffs_are_found_and_nothing_failed(name):
    assert forward(capture(name)) == true_edges(name)
    assert not [seen for seen in observed(Visit | ModelCall | ToolCall, capture(name)) if seen.failure]


@pytest.mark.parametrize("name", HEALTHY + captures.names("long_history"))
def test_each_agent_is_seen_to_get_the_case_and_to_answer(name):
    for visit in observed(Visit, capture(name)):
        assert CASE_ID.search(received(capture(name), visit))
        assert visit.output


@pytest.mark.parametrize("name", HEALTHY)
def test_business_tools_are_unwrapped(name):
    first, last = [call for call in observed(ToolCall, capture(name)) if not call.control]
    for text in (first.arguments, first.result, last.arguments, last.result):
        assert re.match(r"""\{["'](order|application|loan|refund)_id["']""", text)


@pytest.mark.parametrize("name", [name for name in ONE_EACH if not name.startswith(WITHOUT_PROMPTS)])
def test_model_calls_are_whole_and_repeat_nothing(name):
    calls = observed(ModelCall, capture(name))
    assert all(call.system and not call.partial and (call.request_model or call.response_model) for call in calls)
    later = [call for index, call in enumerate(calls) if call.visit in {earlier.visit for earlier in calls[:index]}]
    assert later
    assert {message.kind for call in later for message in call.inputs} == {"result"}


@pytest.mark.parametrize("name", [name for name in captures.names("no_content") if not name.startswith("autogen")])
def test_content_that_was_not_captured_is_none(name):
    fields = ("input", "output", "system", "inputs", "outputs", "arguments", "result")
    seen = observed(Visit | ModelCall | ToolCall, capture(name))
    assert seen
    assert {getattr(observation, field, None) for observation in seen for field in fields} == {None}
    if not name.startswith("llamaindex"):  # its agents' names are content
        assert forward(capture(name)) == true_edges(name)


@pytest.mark.parametrize("name", captures.names("model_error"))
def test_a_failed_model_call_fails_its_own_agent_only(name):
    assert [visit.agent for visit in observed(Visit, capture(name)) if visit.failure] in (["policy"], ["eligibility"])


@pytest.mark.parametrize("name", captures.names("tool_error"))
def test_a_failed_tool_is_seen_once(name):
    assert [call.tool for call in observed(ToolCall, capture(name)) if call.failure] in (
        ["issue_refund"],
        ["fetch_application"],
    )


@pytest.mark.parametrize("name", [name for name in HEALTHY if not name.startswith(WITHOUT_SESSION)])
def test_the_strongest_hint_of_each_trace_is_the_session(name):
    traces = {}
    for span in spans_of(capture(name)):
        traces.setdefault(span.trace_id, []).append(span)
    (session,) = {hint.session_id for spans in traces.values() if (hint := session_hint(spans, NO_MAPPING))}
    assert UUID(session) if name.startswith(OWN_SESSION_IDS) else session.startswith("sess")


@pytest.mark.parametrize("name", ONE_EACH)
def test_the_order_of_spans_and_logs_does_not_matter(name):
    expected = {turn.trace_id: within(turn) for turn in turns(capture(name))}
    shuffled = random.Random(name).sample(capture(name), len(capture(name)))
    assert {turn.trace_id: within(turn) for turn in turns(shuffled)} == expected


@pytest.mark.parametrize("limit", [200, 512, 1028])
@pytest.mark.parametrize("name", ONE_EACH)
def test_cut_values_never_pass_for_whole_ones(name, limit):
    whole = {(type(call), call.span_id): call for call in observed(ModelCall | ToolCall, capture(name))}
    cut = copy.deepcopy(capture(name))
    for holder in [holder for span in spans_of(cut) for holder in (span, *span.events)]:
        holder.attributes = {k: v[:limit] if isinstance(v, str) else v for k, v in holder.attributes.items()}
    calls = observed(ModelCall | ToolCall, cut)
    assert calls
    for call in calls:
        if isinstance(original := whole.get((type(call), call.span_id)), ModelCall):
            assert call.system in (None, original.system)
            assert call.tools in (None, original.tools)
            assert call.parameters in (None, {}, original.parameters)
            assert call.request_model in ("", original.request_model)
            assert call.partial or call.inputs is None or set(original.inputs) <= set(call.inputs)
        elif original:
            assert (
                call.partial or call.result is None or CASE_ID.findall(call.result) == CASE_ID.findall(original.result)
            )


@pytest.mark.parametrize("limit", [256, 512])
def test_langgraph_agents_are_found_in_metadata_that_was_cut(limit):
    cut = copy.deepcopy(capture("langgraph-openinference/healthy"))
    for span in cut:
        span.attributes = {k: v[:limit] if isinstance(v, str) else v for k, v in span.attributes.items()}
    assert agents(cut) == ["intake", "policy", "payout"]


@pytest.mark.parametrize("name", ONE_EACH)
def test_damaged_traces_still_give_well_formed_observations(name):
    rng = random.Random(name)
    for _ in range(8):
        damaged = [item for item in copy.deepcopy(capture(name)) if rng.random() < 0.9]
        spans = spans_of(damaged)
        for span in spans:
            for held in (span.attributes, *(event.attributes for event in span.events)):
                held.update({key: rng.choice(ODD_VALUES) for key in held if rng.random() < 0.1})
            if rng.random() < 0.1:
                span.parent_id = rng.choice(spans).span_id
            if rng.random() < 0.1:
                span.start, span.end = rng.choice([(0, span.end), (span.end, span.start), (2**62, 2**62), (0, 0)])
        for turn in turns(damaged):
            visits = {visit.span_id for visit in turn.all(Visit)}
            assert len(visits) == len(turn.all(Visit))
            assert all(call.visit in visits for call in turn.all(ModelCall) + turn.all(ToolCall))
            assert all({visit.caller, *visit.follows} <= visits | {""} for visit in turn.all(Visit))
            assert all(seen.start <= seen.end for seen in turn.observations)
            stored = msgspec.msgpack.encode(turn.observations)
            assert msgspec.msgpack.decode(stored, type=list[Observation]) == turn.observations
