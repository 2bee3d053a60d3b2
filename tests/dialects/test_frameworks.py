"""What is particular to LangChain's sub-agents, Logfire, Mastra, Semantic Kernel and Spring AI."""

import copy
import json

import pytest

from seamwatch.dialects import session_hint
from seamwatch.model.observation import ModelCall, ToolCall
from tests.support.captures import capture
from tests.support.span_trees import NO_MAPPING, agents, observed, step


def test_an_unnamed_sub_agent_that_is_given_its_parents_config_is_named_after_its_tool():
    spans = copy.deepcopy(capture("langgraph-openinference/config.healthy"))
    next(span for span in spans if span.name == "rules").name = "LangGraph"
    assert agents(spans) == ["desk", "ask_rules", "ledger"]


def test_a_group_id_is_a_session_only_in_logfires_spans():
    assert session_hint(step("GET", 0, 1, attributes={"group_id": "admins"}), NO_MAPPING) is None


@pytest.mark.parametrize(("name", "answered"), [("healthy", "gpt-4o-2024-08-06"), ("chat.healthy", "")])
def test_logfire_gives_the_tools_and_only_a_true_answering_model(name, answered):
    call = observed(ModelCall, capture(f"openai-agents-logfire/{name}"))[0]
    assert [tool.name for tool in call.tools] == ["find_loan", "transfer_to_rules"]
    assert (call.request_model, call.response_model) == ("gpt-4o", answered)


def test_mastras_stand_in_for_a_result_is_replaced_by_the_result():
    spans = capture("mastra-builtin/healthy")
    assert [message.text for message in observed(ModelCall, spans)[1].inputs] == [observed(ToolCall, spans)[0].result]


def test_a_mastra_call_is_partial_if_a_result_has_no_span():
    spans = [
        item for item in capture("mastra-builtin/healthy") if item.attributes.get("gen_ai.tool.name") != "find_loan"
    ]
    assert [call.partial for call in observed(ModelCall, spans)] == [False, True, False, False, False, False, True]


def test_a_string_that_mastra_cut_is_partial():
    spans = copy.deepcopy(capture("mastra-builtin/healthy"))
    for span in spans:
        if messages := span.attributes.get("gen_ai.input.messages"):
            cut = messages.replace("48213.", "48…[truncated]").replace("library.", "…[truncated]")
            span.attributes["gen_ai.input.messages"] = cut
    first = observed(ModelCall, spans)[0]
    assert (first.system, first.inputs[0].text, first.partial) == (None, "Please renew loan ", True)


def test_semantic_kernels_results_go_to_their_calls_in_order():
    spans = copy.deepcopy(capture("semantic_kernel-from_source/healthy"))
    last = next(span for span in spans if len(span.events) == 5)
    asked, answer = last.events[2:4]
    message = json.loads(asked.attributes["gen_ai.event.content"])
    message["tool_calls"].insert(0, {"id": "other", "function": {"name": "find_reader", "arguments": {}}})
    asked.attributes["gen_ai.event.content"] = json.dumps(message)
    last.events.insert(3, copy.deepcopy(answer))
    last.events[3].attributes["gen_ai.event.content"] = json.dumps({"role": "tool", "content": "No such reader."})
    assert json.loads(observed(ToolCall, spans)[0].result)["loan_id"] == "LN-48213"


def test_spring_ai_gives_a_text_result_without_its_quotes():
    spans = copy.deepcopy(capture("spring_ai-builtin/healthy"))
    find = next(span for span in spans if span.name == "tool_call find_loan")
    find.attributes["spring.ai.tool.call.result"] = json.dumps('Loan "LN-48213"\nis due.')
    assert observed(ToolCall, spans)[0].result == 'Loan "LN-48213"\nis due.'
