"""How a model call or a run ended: its finish reason, an empty response, a limit on steps."""

import json

import pytest

from seamwatch.model.observation import ModelCall, Visit
from tests.support.span_trees import agent, asked, chat, observed, said, step, tool

GENAI = {"gen_ai.operation.name": "chat"}
OPENINFERENCE = {"openinference.span.kind": "LLM"}


@pytest.mark.parametrize(
    "attributes",
    [
        GENAI | {"gen_ai.response.finish_reasons": ["max_tokens"]},
        GENAI | {"gen_ai.response.finish_reasons": "['length']"},
        GENAI | {"gen_ai.output.messages": '[{"role": "assistant", "parts": [], "finish_reason": "length"}]'},
        OPENINFERENCE | {"llm.finish_reason": "FinishReason.MAX_TOKENS"},
        OPENINFERENCE | {"output.value": '{"content": [], "stop_reason": "max_tokens"}'},
        OPENINFERENCE | {"output.value": '{"incomplete_details": {"reason": "max_output_tokens"}}'},
        {"llm.request.type": "chat", "gen_ai.completion.0.finish_reason": "length"},
        {"ai.operationId": "ai.generateText.doGenerate", "ai.response.finishReason": "length"},
        GENAI
        | {"gcp.vertex.agent.llm_request": "{}", "gcp.vertex.agent.llm_response": '{"finish_reason":"MAX_TOKENS"}'},
    ],
)
def test_a_token_limit_is_read_in_every_spelling(attributes):
    (call,) = observed(ModelCall, agent("desk", 0, 1, step("model", 0, 1, attributes=attributes)))
    assert call.finish_reason == "length"


def test_a_models_own_words_are_no_finish_reason():
    (call,) = observed(ModelCall, agent("desk", 0, 1, chat(0, 1, reply='{"finish_reason": "length"}')))
    assert call.finish_reason is None


@pytest.mark.parametrize(
    ("given", "outputs"),
    [
        ({"reply": ""}, []),
        ({"reply": {"role": "assistant", "parts": []}}, []),
        ({"reply": "", "sent": "__REDACTED__"}, None),
        ({"reply": "", "attributes": {"gen_ai.response.finish_reasons": ["tool_calls"]}}, None),
        ({"reply": {"role": "assistant", "content": [{"type": "text", "text": ""}, {"type": "image"}]}}, None),
    ],
)
def test_an_empty_response_is_told_from_one_that_was_not_captured(given, outputs):
    assert observed(ModelCall, agent("desk", 0, 1, chat(0, 1, **given)))[0].outputs == outputs


def ending_on(text):
    return {"gen_ai.output.messages": json.dumps([said("assistant", text)])}


@pytest.mark.parametrize(("stated", "output"), [("Back to you.", ""), ("It is ready.", "It is ready.")])
def test_an_earlier_message_does_not_stand_in_for_an_empty_answer(stated, output):
    model = chat(0, 1, sent=[said("user", "Well?"), said("assistant", "Back to you.")], reply="")
    assert observed(Visit, agent("desk", 0, 1, model, attributes=ending_on(stated)))[0].output == output


def test_a_stock_answer_tells_of_a_step_limit():
    notice = "Sorry, need more steps to process this request."
    (visit,) = observed(Visit, agent("desk", 0, 1, chat(0, 1, reply=asked("search")), attributes=ending_on(notice)))
    assert (visit.output, visit.step_limit) == (notice, notice)


def test_a_limit_that_a_workflow_raises_is_its_last_agents():
    steps = agent("first", 0, 1), agent("second", 1, 3, chat(1, 2), tool("search", 2, 3))
    spans = step("graph", 0, 3, *steps, failed=True, status_message="GraphRecursionError('Recursion limit of 25')")
    assert [visit.step_limit for visit in observed(Visit, spans)] == ["", "GraphRecursionError"]
