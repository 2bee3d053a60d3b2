"""The Claude Agent SDK under OpenInference, and Claude Code's own spans."""

import copy

import pytest

from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.span import Span
from tests.support.captures import capture
from tests.support.span_trees import agents, chat, edges, observed, step

NOTE = "Loan LN-48213 is due on 2027-03-14 and has a fine of 12.50 EUR."
RULING = "Renew LN-48213, due on 2027-03-14, once the 12.50 EUR is paid."
SOUND = [
    "claude-openinference/healthy",
    "claude-openinference/both.healthy",
    "claude-builtin/healthy",
    "claude-builtin/logs.healthy",
]


def visit_of(agent, telemetry):
    return next(visit for visit in observed(Visit, telemetry) if visit.agent == agent)


def edited(name, key, old, new):
    telemetry = copy.deepcopy(capture(name))
    for item in telemetry:
        if key in item.attributes:
            item.attributes[key] = item.attributes[key].replace(old, new)
    return list(telemetry)


@pytest.mark.parametrize("name", SOUND)
def test_a_sub_agent_gets_the_prompt_and_returns_its_report(name):
    rules = visit_of("rules", capture(name))
    assert (rules.input, rules.output, rules.partial) == (NOTE, RULING, False)
    assert edges(capture(name))[:2] == ["library-desk asks rules", "rules answers library-desk"]


@pytest.mark.parametrize("name", SOUND)
def test_each_tool_call_counts_once_and_for_the_agent_that_made_it(name):
    names = {visit.span_id: visit.agent for visit in observed(Visit, capture(name))}
    calls = [(names[call.visit], call.tool.rpartition("__")[2]) for call in observed(ToolCall, capture(name))]
    assert calls == [("library-desk", "find_loan"), *[("library-desk", "Agent")] * 2, ("ledger", "renew_loan")]


def test_the_main_agent_stays_when_its_service_calls_a_model_beside_it():
    spans = list(capture("claude-openinference/healthy"))
    (judge,) = chat(0, 1, service="library-desk")
    judge.trace_id = spans[0].trace_id
    assert agents([*spans, judge]) == ["library-desk", "rules", "ledger"]


def test_a_span_around_the_query_names_the_main_agent():
    spans = copy.deepcopy(list(capture("claude-openinference/healthy")))
    root = next(span for span in spans if not span.parent_id)
    (outer,) = step("work", 0, 0, attributes={"seamwatch.agent": "desk"})
    outer.trace_id, outer.start, outer.end, outer.resource = root.trace_id, root.start, root.end, root.resource
    root.parent_id = outer.span_id
    assert agents([outer, *spans]) == ["desk", "rules", "ledger"]


@pytest.mark.parametrize("name", ["claude-openinference/background", "claude-builtin/background"])
def test_a_sub_agent_in_the_background_does_not_answer_with_its_launch(name):
    rules = visit_of("rules", capture(name))
    assert rules.input == NOTE
    assert rules.output == (RULING if "builtin" in name else None)
    assert all(call.end <= rules.end for call in observed(ModelCall, capture(name)) if call.visit == rules.span_id)


def test_a_system_prompt_leaves_out_what_changes_from_run_to_run():
    prompts = {call.system for call in observed(ModelCall, capture("claude-builtin/healthy"))} - {None}
    assert len(prompts) == 3
    assert "You are the desk agent of a library." in prompts
    assert not [prompt for prompt in prompts if "cc_version" in prompt or "tokens left" in prompt]


def test_a_report_is_read_without_the_frame_around_it():
    calls = observed(ModelCall, capture("claude-builtin/healthy"))
    assert RULING in [message.text for call in calls for message in call.inputs or ()]


def test_a_task_that_the_log_cut_is_partial_and_ends_on_a_whole_word():
    telemetry = edited("claude-builtin/logs.healthy", "tool_input", "50 EUR.", "5…[816 chars]")
    rules = visit_of("rules", telemetry)
    assert (rules.input, rules.partial) == (NOTE.removesuffix("12.50 EUR."), True)


def test_a_report_that_was_cut_is_still_unwrapped():
    telemetry = copy.deepcopy(capture("claude-builtin/healthy"))
    span = next(item for item in telemetry if item.attributes.get("subagent_type") == "rules")
    kept = span.attributes["new_context"].partition("03-14, once")[0]
    span.attributes["new_context"] = kept + "\n\n[TRUNCATED - Content exceeds 60KB limit]"
    call = next(call for call in observed(ToolCall, telemetry) if call.span_id == span.span_id)
    assert (call.result.strip(), call.partial) == ("Renew LN-48213, due on", True)


def test_a_fork_knows_more_than_its_prompt():
    telemetry = edited("claude-openinference/healthy", "input.value", '"rules"', '"fork"')
    assert visit_of("fork", telemetry).partial


def test_a_sub_agent_that_ran_and_then_failed_is_an_agent_that_failed():
    telemetry = copy.deepcopy(capture("claude-builtin/healthy"))
    spans = [item for item in telemetry if isinstance(item, Span)]
    call = next(span for span in spans if span.attributes.get("subagent_type") == "rules")
    execution = next(span for span in spans if span.parent_id == call.span_id and span.name.endswith("execution"))
    execution.attributes |= {"success": False, "error": "Overloaded"}
    assert visit_of("rules", telemetry).failure.message == "Overloaded"
