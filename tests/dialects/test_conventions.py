"""Reasoning, tools that the provider or an MCP server runs, feedback, and values that a scrubber replaced."""

import json

import pytest

from seamwatch.config.rules import Rules
from seamwatch.dialects import session_hint
from seamwatch.lineage.follow import follow
from seamwatch.lineage.state import Lineage
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.span import Event, Link
from seamwatch.testing.grading import grade_spans
from tests.support.span_trees import (
    NO_MAPPING,
    agent,
    answered,
    asked,
    chat,
    in_trace,
    observed,
    said,
    step,
    tool,
    turns,
)

ANSWER = {"type": "text", "text": "It ships on Friday."}
THOUGHT = "Perhaps Monday?"


def replying(*parts):
    return agent("a", 0, 2, chat(0, 1, reply={"role": "assistant", "content": list(parts)}))


def model(attributes):
    return agent("a", 0, 2, step("llm", 0, 1, attributes=attributes))


FLATTENED = {
    f"llm.output_messages.0.message.contents.{number}.message_content.{key}": value
    for number, part in enumerate([{"type": "reasoning", "text": THOUGHT}, ANSWER])
    for key, value in part.items()
}
NUMBERED = {
    f"gen_ai.completion.{number}.{key}": value
    for number, message in enumerate([("thinking", THOUGHT), ("assistant", ANSWER["text"])])
    for key, value in zip(("role", "content"), message, strict=True)
}
THINKING = {
    "genai": replying({"type": "reasoning", "content": THOUGHT}, ANSWER),
    "anthropic": replying({"type": "redacted_thinking", "data": "EmwKAhgB"}, ANSWER),
    "bedrock": replying({"reasoningContent": {"reasoningText": {"text": THOUGHT}}}, {"text": ANSWER["text"]}),
    "tags": replying({"type": "text", "text": f"<think>{THOUGHT}</think>\n{ANSWER['text']}"}),
    "openinference": model({"openinference.span.kind": "LLM"} | FLATTENED),
    "openllmetry": model({"llm.request.type": "chat"} | NUMBERED),
}


@pytest.mark.parametrize("shape", THINKING)
def test_reasoning_is_not_what_an_agent_said(shape):
    assert [visit.output for visit in observed(Visit, THINKING[shape])] == [ANSWER["text"]]


FOUND = [{"title": "Ships Friday"}]
HOSTED = {
    "genai": [
        {"type": "server_tool_call", "id": "s", "name": "web_search", "server_tool_call": {"type": "x", "query": "q"}},
        {"type": "server_tool_call_response", "id": "s", "server_tool_call_response": {"type": "x", "content": FOUND}},
    ],
    "anthropic": [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": FOUND},
    ],
    "responses": [{"type": "web_search_call", "id": "s", "status": "completed", "query": "q", "results": FOUND}],
}


@pytest.mark.parametrize("shape", HOSTED)
def test_a_tool_that_the_provider_ran_is_a_tool_call(shape):
    spans = replying(*HOSTED[shape], ANSWER)
    [call], [visit] = observed(ToolCall, spans), observed(Visit, spans)
    assert (call.tool, json.loads(call.arguments), json.loads(call.result)) == ("web_search", {"query": "q"}, FOUND)
    assert visit.output == ANSWER["text"]


def test_what_an_unrecorded_search_may_have_found_is_not_invented():
    def sources(*parts):
        [turn] = turns(replying(*parts, {"type": "text", "text": "Order ORD-58213 is due."}))
        return [value.source for said in follow(Lineage(), turn).utterances for value in said.values]

    assert sources() == ["invented"]
    assert sources({"type": "web_search_call", "id": "s", "action": {"query": "q"}}) == [None]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"gen_ai.request.model": "m", "gen_ai.request.reasoning.level": "low"}, {"reasoning_effort": "low"}),
        (
            {"llm.request.type": "chat", "gen_ai.request.model": "m", "llm.request.reasoning_effort": "low"},
            {"reasoning_effort": "low"},
        ),
        ({"reasoning": {"effort": "low", "summary": "auto"}}, {"reasoning_effort": "low"}),
        ({"thinking_config": {"thinking_budget": 0}}, {"reasoning_budget": "0"}),
        (
            {"thinking": {"type": "enabled", "budget_tokens": 1024}},
            {"reasoning_mode": "enabled", "reasoning_budget": "1024"},
        ),
    ],
)
def test_how_hard_a_model_is_to_think_is_a_parameter(attributes, expected):
    if "gen_ai.request.model" not in attributes:
        attributes = {"openinference.span.kind": "LLM", "llm.invocation_parameters": json.dumps(attributes)}
    assert [call.parameters for call in observed(ModelCall, model(attributes))] == [expected]


@pytest.mark.parametrize("offered", ["mcp__crm__get_job", "crm_get_job", "crm.get_job"])
@pytest.mark.parametrize("has_own_span", [True, False])
def test_an_mcp_call_under_a_prefixed_name_counts_once(offered, has_own_span):
    ran = step("tools/call get_job", 1, 2, attributes={"gen_ai.operation.name": "execute_tool"})
    history = [said("user", "Hello."), asked(offered), answered("ok")]
    calls = (
        chat(0, 1, reply=asked(offered)),
        tool(offered, 1, 2, ran) if has_own_span else ran,
        chat(2, 3, sent=history),
    )
    assert [call.result for call in observed(ToolCall, agent("a", 0, 3, *calls))] == ["ok"]


def test_a_tool_within_another_of_a_like_name_is_a_call_of_its_own():
    spans = agent("a", 0, 3, chat(0, 1), tool("draft_email", 1, 2, tool("email", 1, 2)))
    assert [call.tool for call in observed(ToolCall, spans)] == ["draft_email", "email"]


def feedback(prefix, **fields):
    word = prefix.rpartition(".")[2].removesuffix("s")
    return {f"{prefix}.0.{word}.{key}": value for key, value in ({"name": "right"} | fields).items()}


def scores(spans):
    sessions = grade_spans(spans, Rules()).values()
    assert [hop for session in sessions for grading in session.gradings for hop in grading.handoffs] == []
    [session] = sessions
    return [(v.field, v.receiver, v.outcome, v.value) for v in session.verdicts if v.dimension == "score"]


@pytest.mark.parametrize("word", ["evaluations", "annotations"])
@pytest.mark.parametrize(("scope", "whose"), [("", "a"), ("trace.", None), ("session.", None)])
@pytest.mark.parametrize("is_later", [False, True])
def test_openinference_feedback_is_a_score(word, scope, whose, is_later):
    given = feedback(scope + word, label="Incorrect", score=0)
    spans = step("run", 0, 2, agent("a", 0, 1, attributes={} if is_later else given))
    if is_later:
        target = [Link(spans[1].trace_id, spans[1].span_id)]
        attributes = given | {"openinference.span.kind": "EVALUATOR"}
        spans += in_trace(2, step("judge", 60, 61, chat(60, 61), attributes=attributes, links=target))
    assert scores(spans) == [("right", whose, "fail", 0)]


def test_a_result_that_is_given_in_both_words_counts_once():
    given = feedback("evaluations", score=0.5) | feedback("annotations", score=0.5)
    assert scores(agent("a", 0, 1, attributes=given)) == [("right", None, "unknown", 0.5)]


def test_an_event_on_a_span_that_only_carries_it_scores_the_linked_span():
    spans = step("run", 0, 2, agent("a", 0, 1))
    event = Event("gen_ai.evaluation.result", 0, {"gen_ai.evaluation.name": "n", "gen_ai.evaluation.score.label": "ok"})
    carrier = step("feedback", 60, 61, events=[event], links=[Link(spans[1].trace_id, spans[1].span_id)])
    assert scores(spans + in_trace(2, carrier)) == [("n", "a", "pass", None)]


def session_of(value):
    hint = session_hint(step("run", 0, 1, attributes={"session.id": value}), NO_MAPPING)
    return hint and hint.session_id


@pytest.mark.parametrize(
    "mark",
    ["[Scrubbed due to 'session']", "[REDACTED]", "****", "default_session", "${SESSION_ID}", "0000-0000", " "],
)
def test_a_placeholder_is_no_session_id(mark):
    assert session_of(mark) is None


@pytest.mark.parametrize("real", ["0", "10", "x", "alice", "{6f9619ff-8b86}", "default-7"])
def test_an_odd_session_id_is_still_one(real):
    assert session_of(real) == real


def test_a_call_with_a_scrubbed_field_proves_no_absence():
    def is_partial(code):
        history = [said("user", "Hello."), asked("get"), answered(json.dumps({"code": code}))]
        return observed(ModelCall, agent("a", 0, 1, chat(0, 1, sent=history, attributes={"logfire.scrubbed": "[]"})))[
            0
        ].partial

    assert is_partial("[Scrubbed due to 'auth']")
    assert not is_partial("AC-595185")
