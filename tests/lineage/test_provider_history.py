"""A provider that keeps the history: a call records only what is new."""

import json

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.config.rules import Rules
from seamwatch.testing.grading import grade_spans
from tests.support.span_trees import agent, answered, asked, at, chat, in_trace, said, step, tool
from tests.support.telemetry import protobuf

JOB = json.dumps({"job_id": "JOB-17412", "price": 151.24})
EDGE = {"sender": "intake", "receiver": "booking", "needs": ["get_job.price"]}
RULES = Rules.model_validate({"contracts": [{"pipeline": "app", "edges": [EDGE]}]})
CHAINS = {
    "convention": lambda previous: {"gen_ai.request.previous_response.id": previous} if previous else {},
    "raw request": lambda previous: {"llm.invocation_parameters": json.dumps({"previous_response_id": previous})},
    "conversation": lambda previous: {"llm.invocation_parameters": json.dumps({"conversation": {"id": "conv_68a1"}})},
    "unrecorded": lambda previous: {},
}


def response(number, chain, previous, sent, reply, **more):
    attributes = {"gen_ai.response.id": f"resp_{number}"} | CHAINS[chain](previous and f"resp_{previous}") | more
    return chat(number * 10, number * 10 + 1, sent=sent, reply=reply, attributes=attributes)


def looks_up(chain, last_reply):
    lookup = tool("get_job", 12, 13, attributes={"gen_ai.tool.call.id": "c1", "gen_ai.tool.call.result": JOB})
    first = response(1, chain, None, "Book the repair.", asked("get_job"))
    return agent("intake", 10, 22, first, lookup, response(2, chain, 1, [answered(JOB)], last_reply))


def books(chain, previous, number=3, sent=None, **more):
    call = response(number, chain, previous, sent or [answered("{}", "c2")], "It is booked.", **more)
    return agent("booking", number * 10, number * 10 + 2, call)


def trace(number, *agents):
    spans = step("run", 0, 0, *agents, attributes={"session.id": "s-1"})
    spans[0].start, spans[0].end = agents[0][0].start, agents[-1][0].end
    return in_trace(number, spans)


def one_turn(chain, previous=2, **more):
    return trace(1, looks_up(chain, asked("transfer_to_booking", "c2")), books(chain, previous, **more))


def two_turns(chain, previous):
    hands_over = agent("intake", 30, 32, response(3, chain, previous, "Go ahead.", asked("transfer_to_booking", "c2")))
    return trace(1, looks_up(chain, "Shall I book it?")) + trace(2, hands_over, books(chain, 3, number=4))


def price(spans):
    verdicts = grade_spans(spans, RULES)["s-1"].verdicts
    assert all(v.outcome != "fail" or v.field == "get_job.price" for v in verdicts)
    return [v.outcome for v in verdicts if v.grader == "payload" and v.field in ("get_job.price", None)]


@pytest.mark.parametrize("chain", CHAINS)
def test_a_fact_in_the_kept_history_has_arrived(chain):
    assert price(one_turn(chain)) == ["pass"]


@pytest.mark.parametrize("chain", ["convention", "raw request", "conversation"])
def test_the_chain_is_followed_into_earlier_turns(chain):
    assert price(two_turns(chain, previous=2)) == ["pass"]


def test_a_turn_that_may_continue_an_earlier_one_unrecorded_gives_unknown():
    assert price(two_turns("unrecorded", previous=2)) == ["unknown"]


def test_a_broken_chain_gives_unknown():
    assert price(one_turn("convention", previous=9)) == price(two_turns("convention", previous=9)) == ["unknown"]


def test_a_receiver_that_starts_a_chain_of_its_own_still_lacks_the_fact():
    assert price(one_turn("convention", previous=None, sent="Book JOB-17412.")) == ["fail"]
    assert price(two_turns("convention", previous=None)) == ["fail"]


def test_a_conversation_id_that_only_looks_like_the_providers_passes_nothing():
    assert price(one_turn("unrecorded", sent="Book it.", **{"gen_ai.conversation.id": "conv_42"})) == ["unknown"]


def test_a_call_beside_the_chain_does_not_break_it_and_a_lost_one_does():
    def intake(second):
        spans = looks_up("convention", "Found.")
        spans[0].end = at(46)
        last = response(4, "convention", second, "Go on.", asked("transfer_to_booking", "c2"))
        for call in (response(3, "convention", None, "Write a title.", "A repair"), last):
            call[0].parent_id = spans[0].span_id
            spans += call
        return trace(1, spans, books("convention", 4, number=5))

    assert price(intake(second=2)) == ["pass"]
    assert price(intake(second=9)) == ["unknown"]


COMPACTED = [{"role": "assistant", "parts": [{"type": "compaction"}]}, said("user", "Book it.")]


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ({"gen_ai.request.previous_response.id": "resp_9"}, "provider keeps history"),
        ({"gen_ai.conversation.compacted": True}, "was compacted"),
        ({"gen_ai.input.messages": json.dumps(COMPACTED)}, "was compacted"),
        ({"gen_ai.input.messages": "", "gen_ai.input.messages_ref": "gs://b/1.json"}, "`*_ref`"),
        ({"gen_ai.system_instructions_ref": "gs://b/2.json"}, "`*_ref`"),
    ],
)
def test_what_no_span_holds_gives_unknown_and_doctor_says_why(tmp_path, more, why):
    spans = one_turn("convention", previous=None, sent="Book it.", **more)
    assert price(spans) == ["unknown"]
    (path := tmp_path / "spans.pb").write_bytes(protobuf(*spans))
    assert why in " ".join(CliRunner().invoke(main, ["doctor", str(path)]).output.split())
