"""Home-made instrumentation: the documented attributes, and mappings."""

import json
from pathlib import Path

import pytest

from seamwatch.config.mapping import Mapping
from seamwatch.config.settings import load_settings
from seamwatch.dialects import session_hint
from seamwatch.model.observation import Message, ModelCall, ToolCall, Visit
from seamwatch.model.span import Event
from seamwatch.primitives.errors import UnusableInput
from tests.support.span_trees import agents, chat, edges, observed, step

EXAMPLES = Path(__file__).parents[2] / "config"


def marked(name, start, end, *children, **marks):
    attributes = {f"seamwatch.{key.replace('_', '.')}": value for key, value in marks.items()}
    return step("work", start, end, *children, attributes={"seamwatch.agent": name} | attributes)


def test_marked_spans_are_agents_with_their_own_content():
    trace = step("run", 0, 9, marked("a", 0, 1, input="In.", output="Out."), marked("b", 1, 2, input="Out."))
    assert edges(trace) == ["a -> b"]
    assert [(visit.input, visit.output) for visit in observed(Visit, trace)] == [("In.", "Out."), ("Out.", None)]


def test_a_marked_agent_needs_no_model_call():
    assert edges(marked("router", 0, 5, marked("b", 1, 2, chat(1, 2)))) == ["router asks b", "b answers router"]


def test_a_mark_that_baggage_copied_to_every_span_gives_one_visit():
    stamped = {"seamwatch.agent": "a"}
    assert agents(
        marked("a", 0, 5, chat(0, 1, attributes=stamped), marked("a", 1, 2), chat(2, 3, attributes=stamped))
    ) == ["a"]


def test_a_marked_handoff_picks_the_sender_among_parallel_ones():
    trace = step("run", 0, 9, marked("a", 0, 2, handoff_to="c"), marked("b", 0, 3), marked("c", 4, 5))
    assert edges(trace) == ["a -> c"]


def test_an_expected_route_belongs_to_the_visit_it_is_in_or_else_to_the_first():
    def route(name):
        return {"seamwatch.expected_route": name}

    second = marked("b", 1, 2, step("decide", 1, 2, attributes=route("d")))
    trace = step("run", 0, 3, marked("a", 0, 1), second, marked("c", 2, 3), attributes=route("b"))
    assert [visit.expected_route for visit in observed(Visit, trace)] == ["b", "d", ""]


def test_a_mapping_reads_into_attributes_that_hold_json():
    mapping = Mapping(spans=[{"named": "job [*]", "kind": "agent", "agent": "${job.role|job.meta.crew.0}"}])
    first = step("job [1]", 0, 1, attributes={"job.role": "a"})
    second = step("job [2]", 1, 2, attributes={"job.meta": json.dumps({"crew": ["b"]})})
    assert edges(step("job 3", 0, 2, first, second, attributes={"job.role": "c"}), mapping) == ["a -> b"]


def test_a_mapping_can_name_a_handoff_span():
    rule = {"named": "route", "kind": "handoff", "agent": "${next}"}
    trace = marked("a", 0, 5, step("route", 1, 5, marked("b", 2, 5), attributes={"next": "b"}))
    assert edges(trace, Mapping(spans=[rule])) == ["a -> b"]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("{kind: tool}", "`named` or `having`"),
        ("{named: x, kind: agent}", "needs `agent`"),
        ("{named: x, kind: llm}", "'model'"),
    ],
)
def test_a_rule_that_cannot_work_is_refused_with_the_cause(tmp_path, rule, cause):
    (file := tmp_path / "seamwatch.yaml").write_text(f"mapping:\n  spans: [{rule}]\n")
    with pytest.raises(UnusableInput, match=cause):
        load_settings(file)


def test_a_rule_may_ask_for_a_number_or_a_flag_as_yaml_writes_them(tmp_path):
    (file := tmp_path / "seamwatch.yaml").write_text(
        "mapping:\n  spans: [{having: {bot: true, tier: 2}, kind: agent, agent: a}]"
    )
    assert agents(step("work", 0, 1, attributes={"bot": True, "tier": 2}), load_settings(file).mapping) == ["a"]


def test_the_monocle_example():
    def span(kind, start, end, *children, given, gave, **attributes):
        events = [Event("data.input", attributes={"input": given}), Event("data.output", attributes={"response": gave})]
        attributes = {"span.type": kind, "scope.agentic.session": "s1", "entity.1.name": attributes.get("name", "")}
        return step("call", start, end, *children, attributes=attributes, events=events)

    def worker(name, start):
        prompt = ['{"system": "Be brief."}', '{"user": "Seat 4F, please."}']
        model = span("inference", start, start + 1, given=prompt, gave='{"ai": "Held 4F."}')
        hold = span("agentic.tool.invocation", start + 1, start + 2, given='{"seat": "4F"}', gave="held", name="hold")
        return span("agentic.invocation", start, start + 2, model, hold, given=["Seat 4F."], gave="Done.", name=name)

    mapping = load_settings(EXAMPLES / "mapping-monocle.yaml").mapping
    trace = span("agentic.invocation", 0, 4, worker("seats", 0), worker("meals", 2), given=[], gave="", name="team")
    call, used = observed(ModelCall, trace, mapping)[0], observed(ToolCall, trace, mapping)[0]
    assert edges(trace, mapping) == ["seats -> meals"]
    assert session_hint(trace, mapping).session_id == "s1"
    assert (call.system, call.inputs) == ("Be brief.", [Message("user", "Seat 4F, please.")])
    assert (used.tool, used.arguments, used.result) == ("hold", '{"seat": "4F"}', "held")


def test_the_agento_example():
    def call(role, start, reply):
        attributes = {"agento.step_type": role, "agento.user_goal": "A garden.", "gen_ai.response.content": reply}
        return step(f"llm.vendor.{role}", start, start + 1, attributes=attributes | {"openinference.span.kind": "LLM"})

    mapping = load_settings(EXAMPLES / "mapping-agento.yaml").mapping
    calls = call("plan", 0, "Two beds."), call("draft", 1, "Bed 1."), call("draft", 2, "Bed 2.")
    trace = step("agento.pipeline", 0, 3, *calls, attributes={"openinference.span.kind": "AGENT"})
    assert edges(trace, mapping) == ["plan -> draft"]
    assert [visit.output for visit in observed(Visit, trace, mapping)] == ["Two beds.", "Bed 2."]
    assert all(seen.partial for seen in observed(ModelCall, trace, mapping))
