"""What the wrapping of a result, and the annotations of a tool, say about a call."""

import json

import pytest

from seamwatch.model.observation import Failure, ModelCall, ToolCall
from tests.support.span_trees import agent, asked, chat, observed, said, tool

BLOCKS = [{"type": "text", "text": "No slot"}]


def returned(result):
    spans = agent("desk", 0, 3, chat(0, 1), tool("book", 1, 2, attributes={"gen_ai.tool.call.result": result}))
    return observed(ToolCall, spans)[0]


@pytest.mark.parametrize(
    "wrapped",
    [
        {"content": BLOCKS, "isError": True},
        {"meta": None, "content": BLOCKS, "is_error": True},
        {"isError": True, "content": BLOCKS},
        {"type": "error-text", "value": "No slot"},
        {"type": "tool", "data": {"content": "No slot", "status": "error"}},
    ],
)
def test_an_error_flag_outlives_the_unwrapping(wrapped):
    call = returned(json.dumps(wrapped))
    assert (call.result, call.failure) == ("No slot", Failure("error", "No slot"))


def test_a_flag_that_is_false_is_no_failure():
    call = returned(json.dumps({"content": BLOCKS, "isError": False}))
    assert (call.result, call.failure) == ("No slot", None)


@pytest.mark.parametrize("has_span", [False, True])
@pytest.mark.parametrize(
    "part",
    [
        {"type": "tool_result", "tool_use_id": "c1", "content": "No slot", "is_error": True},
        {"toolResult": {"toolUseId": "c1", "content": [{"text": "No slot"}], "status": "error"}},
    ],
)
def test_a_flag_may_be_only_in_what_the_model_was_told(part, has_span):
    history = [said("user", "Hello."), asked("book"), {"role": "user", "content": [part]}]
    steps = [chat(0, 1, reply=asked("book")), *[tool("book", 1, 2)] * has_span, chat(2, 3, sent=history)]
    (call,) = observed(ToolCall, agent("desk", 0, 3, *steps))
    assert call.failure == Failure("error", "No slot")


@pytest.mark.parametrize(
    ("hints", "read_only"),
    [
        ({"readOnlyHint": True, "destructiveHint": True}, True),
        ({"read_only_hint": False}, False),
        ({"destructiveHint": True}, False),
        ({"idempotentHint": False}, False),
        ({"idempotentHint": True, "readOnlyHint": None}, None),
        ({}, None),
    ],
)
def test_annotations_say_whether_a_tool_only_reads(hints, read_only):
    offered = {"gen_ai.tool.definitions": json.dumps([{"name": "book", "annotations": hints}])}
    spans = agent("desk", 0, 3, chat(0, 1, attributes=offered), tool("book", 1, 2))
    assert observed(ModelCall, spans)[0].tools[0].read_only is read_only
    assert observed(ToolCall, spans)[0].read_only is read_only
    flattened = {f"mcp.tool.annotations.{name}": value for name, value in hints.items()}
    for attributes in (flattened, {"metadata": json.dumps(hints)}):
        (call,) = observed(ToolCall, agent("desk", 0, 3, chat(0, 1), tool("book", 1, 2, attributes=attributes)))
        assert call.read_only is read_only
