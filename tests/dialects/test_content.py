"""Messages in every shape and place, and content that is cut, dropped or hidden."""

import json

import pytest

from seamwatch.dialects import read_trace, session_hint
from seamwatch.dialects.transcript import Transcript
from seamwatch.model.observation import Message, ModelCall, Score, ToolCall, Visit
from seamwatch.model.span import Event, LogRecord
from tests.support.captures import capture
from tests.support.span_trees import NO_MAPPING, agent, at, chat, observed, said, step, tool

CONVERSATIONS = {
    "openai": [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": {}}]},
        {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": '{"x":1}'}}]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
    ],
    "responses": {
        "instructions": "Be brief.",
        "output": [
            {"role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
            {"type": "function_call", "id": "fc", "call_id": "c", "name": "f", "arguments": '{"x":1}'},
            {"type": "function_call_output", "call_id": "c", "output": "ok"},
        ],
    },
    "anthropic": {
        "system": "Be brief.",
        "messages": [
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {"x": 1}}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "ok"}]}],
            },
        ],
    },
    "bedrock": {
        "system": [{"text": "Be brief."}],
        "messages": [
            {"role": "user", "content": [{"text": "Hi"}]},
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "f", "input": {"x": 1}}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "ok"}]}}]},
        ],
    },
    "langchain": [
        {"lc": 1, "type": "constructor", "kwargs": {"type": "system", "content": "Be brief."}},
        {"type": "human", "data": {"content": "Hi"}},
        {"type": "ai", "content": "", "tool_calls": [{"id": "c", "name": "f", "args": {"x": 1}}]},
        {"type": "tool", "data": {"content": "ok", "tool_call_id": "c"}},
    ],
}
EXCHANGE = [
    Message("user", "Hi"),
    Message("assistant", '{"x":1}', "call", "f", "c"),
    Message("tool", "ok", "result", "", "c"),
]


def only_call(attributes, **fields):
    (call,) = observed(ModelCall, step("model", 0, 1, attributes=attributes, **fields))
    return call


@pytest.mark.parametrize("shape", CONVERSATIONS)
def test_every_providers_messages_read_the_same(shape):
    transcript = Transcript(CONVERSATIONS[shape])
    assert (transcript.system, transcript.messages) == (["Be brief."], EXCHANGE)


def test_numbered_prompts_of_older_instrumentors_are_read():
    fields = {"0.role": "system", "0.content": "Be brief.", "1.role": "user", "1.content": "Hi", "2.role": "assistant"}
    fields |= {"2.tool_calls.0.id": "c", "2.tool_calls.0.name": "f", "2.tool_calls.0.arguments": '{"x":1}'}
    fields |= {"3.role": "tool", "3.content": "ok", "3.tool_call_id": "c"}
    attributes = {f"gen_ai.prompt.{key}": value for key, value in fields.items()}
    call = only_call(attributes | {"llm.request.type": "chat", "gen_ai.completion.0.content": "Bye"})
    assert (call.system, call.outputs) == ("Be brief.", [Message("assistant", "Bye")])
    assert [message.text for message in call.inputs] == [message.text for message in EXCHANGE]


def test_flattened_messages_are_ordered_by_number():
    attributes = {f"llm.input_messages.{n}.message.content": str(n) for n in (10, 2, 1)}
    call = only_call(attributes | {"openinference.span.kind": "LLM"})
    assert [message.text for message in call.inputs] == ["1", "2", "10"]


def test_messages_in_log_records_are_joined_by_span_id():
    spans = step("chat", 0, 1, attributes={"gen_ai.operation.name": "chat"})
    bodies = [
        ("gen_ai.choice", {"message": {"content": "Bye"}}),
        ("gen_ai.user.message", {"content": "Hi"}),
        ("gen_ai.system.message", {"content": "Be brief."}),
    ]
    logs = [LogRecord(span_id=spans[0].span_id, time=at(-n), event_name=e, body=b) for n, (e, b) in enumerate(bodies)]
    logs.append(LogRecord(span_id="f" * 16, event_name="gen_ai.user.message", body={"content": "Another span's"}))
    _, call = read_trace(spans, logs, NO_MAPPING)
    assert (call.system, call.inputs, call.outputs) == (
        "Be brief.",
        [Message("user", "Hi")],
        [Message("assistant", "Bye")],
    )


def test_another_agents_quoted_turn_is_unwrapped():
    second = observed(Visit, capture("adk-builtin/healthy"))[1]
    call = next(call for call in observed(ModelCall, capture("adk-builtin/healthy")) if call.visit == second.span_id)
    result = next(message for message in call.inputs if message.kind == "result")
    assert (result.author, result.tool, result.text[:18]) == ("intake", "fetch_application", "{'application_id':")
    assert not any("QUOTED" in message.text for message in call.inputs)


def test_a_bus_delivers_tool_results_that_the_receiver_never_sees():
    second = observed(Visit, capture("autogen-builtin/healthy"))[1]
    assert "50,500" in second.input
    assert "Harbour" not in second.input


def test_what_is_said_after_handing_over_is_not_the_output():
    assert "50,500" in observed(Visit, capture("strands_swarm-builtin_latest/healthy"))[0].output


def test_an_instrumentor_that_omits_part_of_the_history_gives_partial_calls():
    assert all(call.partial for call in observed(ModelCall, capture("openai-agents-otel/healthy")))
    assert not any(call.partial for call in observed(ModelCall, capture("openai-agents-otel/chat.healthy")))


def test_json_cut_inside_a_number_keeps_what_came_before_and_not_the_stump():
    messages = json.dumps([said("user", "Order A-17 " + "and more " * 30 + "costs 264.57 EUR")])
    call = only_call({"gen_ai.operation.name": "chat", "gen_ai.input.messages": messages[: messages.index("7 EUR")]})
    assert call.partial
    assert call.inputs[0].text.startswith("Order A-17")
    assert call.inputs[0].text.endswith("costs ")


@pytest.mark.parametrize("result", [("word " * 300)[:1028], "rows: 1, 2, 3 ...[truncated]", '{"rows": [1, 2'])
def test_a_cut_tool_result_is_partial(result):
    trace = agent("a", 0, 2, chat(0, 1), tool("read", 1, 2, attributes={"gen_ai.tool.call.result": result}))
    assert observed(ToolCall, trace)[0].partial


@pytest.mark.parametrize("result", ['{"rows": 1}\nThat is all', "[1] is a footnote", "The table was truncated"])
def test_a_whole_tool_result_is_not(result):
    trace = agent("a", 0, 2, chat(0, 1), tool("read", 1, 2, attributes={"gen_ai.tool.call.result": result}))
    (call,) = observed(ToolCall, trace)
    assert (call.result, call.partial) == (result, False)


@pytest.mark.parametrize("newest_lost", [True, False])
@pytest.mark.parametrize("name", ["langgraph-openinference", "crewai-openinference", "pydantic-ai-builtin"])
def test_dropped_attributes_show_no_false_change(name, newest_lost):
    telemetry = capture(f"{name}/healthy")
    whole = observed(ModelCall, telemetry)[0]
    span = next(span for span in telemetry if span.span_id == whole.span_id)
    attributes, seen = list(span.attributes.items()), 0
    for lost in range(1, len(attributes)):
        kept = dict(attributes[:-lost] if newest_lost else attributes[lost:])
        for call in observed(
            ModelCall, step(span.name, 0, 1, attributes=kept, scope=span.scope, dropped_attributes=lost)
        ):
            seen += 1
            assert call.partial
            for part in ("system", "tools", "parameters", "request_model", "response_model"):
                assert getattr(call, part) in (None, "", getattr(whole, part)), (lost, part)
    assert seen


def test_only_settings_that_last_are_parameters():
    request = {"temperature": 1.0, "max_completion_tokens": 50, "seed": 7, "user": "u1"}
    call = only_call({"openinference.span.kind": "LLM", "llm.invocation_parameters": json.dumps(request)})
    assert call.parameters == {"temperature": "1", "max_tokens": "50"}


def evaluation(**fields):
    return {f"gen_ai.evaluation.{key.replace('_', '.')}": value for key, value in fields.items()}


def test_a_score_on_a_span_belongs_to_its_visit():
    event = Event("gen_ai.evaluation.result", attributes=evaluation(name="right", score_value=0, score_label="Fail"))
    trace = agent("a", 0, 2, chat(0, 1, events=[event]))
    (score,) = observed(Score, trace)
    assert (score.name, score.value, score.passed, score.visit) == ("right", 0.0, False, trace[0].span_id)


def test_a_score_may_come_without_any_span():
    attributes = evaluation(name="tone", score_value="0.8") | {"gen_ai.response.id": "r1"}
    log = LogRecord(span_id="a" * 16, time=at(5), event_name="gen_ai.evaluation.result", attributes=attributes)
    assert read_trace([], [log], NO_MAPPING) == [
        Score(span_id="a" * 16, start=at(5), end=at(5), name="tone", value=0.8, response_id="r1")
    ]


def test_a_score_without_a_result_is_none():
    log = LogRecord(event_name="gen_ai.evaluation.result", attributes=evaluation(name="tone", score_value="NaN"))
    assert read_trace([], [log], NO_MAPPING) == []


def test_the_applications_session_outranks_a_frameworks_own_id():
    def hint(attributes):
        return session_hint(step("work", 0, 1, attributes=attributes), NO_MAPPING)

    assert hint({"seamwatch.session": 1}) < hint({"session.id": "b"}) < hint({"gen_ai.conversation.id": "a"})
    assert hint({"session.id": ""}) is hint({"session.id": "None"}) is hint({}) is None


DEEP = "[" * 1000 + "]" * 1000


@pytest.mark.parametrize(
    ("key", "pattern"),
    [
        ("gen_ai.output.messages", '[{"role": "assistant", "parts": [{"type": "tool_call", "arguments": %s}]}]'),
        ("gen_ai.input.messages", '[{"role": "tool", "name": %s, "content": "ok"}]'),
        ("gen_ai.tool.definitions", '[{"name": "find", "description": %s}]'),
    ],
)
def test_json_that_is_too_deep_to_print_is_left_as_text(key, pattern):
    (call,) = observed(ModelCall, agent("a", 0, 1, chat(0, 1, attributes={key: pattern % DEEP})))
    assert call.tools is None
    assert {message.text for message in call.inputs + call.outputs} <= {"Hello.", "Done.", pattern % DEEP}


def test_a_block_whose_text_is_null_is_empty():
    result = {"gen_ai.tool.call.result": '[{"type": "text", "content": "", "text": null}]'}
    (call,) = observed(ToolCall, agent("a", 0, 1, tool("find", 0, 1, attributes=result)))
    assert call.result == ""


def test_half_a_surrogate_pair_in_a_printed_object_is_replaced():
    printed = chat(
        0,
        1,
        reply=repr({"type": "output_text", "text": "Done \ud83d"}),
        scope="opentelemetry.instrumentation.openai_agents",
        attributes={"gen_ai.agent.name": "OpenAI Agent", "gen_ai.response.id": "resp_1"},
    )
    (visit,) = observed(Visit, agent("a", 0, 1, printed))
    assert visit.output == "Done ?"


def test_an_empty_system_prompt_was_not_cut():
    (call,) = observed(ModelCall, agent("a", 0, 1, chat(0, 1, attributes={"gen_ai.system_instructions": ""})))
    assert (call.system, call.partial) == ("", False)


def test_a_history_that_goes_on_from_another_agents_is_read_whole():
    opening = [said("system", "Be brief."), said("user", "Hi")]
    histories = [opening, [*opening, said("user", "Left")], [*opening, said("user", "Right")], opening]
    agents = [agent(f"agent {n}", n, n + 1, chat(n, n + 1, sent=sent)) for n, sent in enumerate(histories)]
    calls = observed(ModelCall, step("run", 0, 4, *agents))
    assert [[message.text for message in call.inputs] for call in calls] == [
        ["Hi"],
        ["Hi", "Left"],
        ["Hi", "Right"],
        ["Hi"],
    ]
    assert {call.system for call in calls} == {"Be brief."}


def test_only_the_end_of_a_long_autogen_chat_is_an_agents_input():
    def posted(number):
        message = json.dumps({"messages": [{"source": "user", "content": f"note {number}"}]})
        return step("autogen publish", number, number, attributes={"message": message}, scope="autogen")

    listener = agent("a", 200, 201, step("work", 200, 201))
    (visit,) = observed(Visit, step("run", 0, 201, *map(posted, range(150)), listener))
    assert (visit.input.split("\n\n"), visit.partial) == ([f"note {number}" for number in range(50, 150)], True)
