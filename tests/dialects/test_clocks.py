import pytest

from seamwatch.model.observation import ModelCall, Visit
from seamwatch.model.span import SECOND, Link
from tests.support.span_trees import agent, agents, at, chat, edges, observed, step, tool

YEAR_2100 = 4_102_444_800 * SECOND


@pytest.mark.parametrize("skew", [-30, 30])
def test_a_delegate_on_another_clock_runs_inside_the_call_to_it(skew):
    remote = agent("b", 2.5 + skew, 3.5 + skew, service="other")
    trace = agent("a", 0, 6, chat(0, 2), tool("ask", 2, 4, remote), chat(4, 6))
    assert edges(trace) == ["a asks b", "b answers a"]
    assert [call.start for call in observed(ModelCall, trace)] == [at(0), at(2.5), at(4)]


@pytest.mark.parametrize("skew", [-30, 30])
def test_a_step_on_another_clock_takes_the_gap_that_its_siblings_left(skew):
    trace = step("run", 0, 7, agent("a", 0, 2), agent("b", 2 + skew, 4 + skew, service="other"), agent("c", 5, 7))
    assert edges(trace) == ["a -> b", "b -> c"]


@pytest.mark.parametrize("start", [-28, 40])
def test_work_that_was_queued_comes_after_its_sender(start):
    trace = agent("a", 0, 2, chat(0, 1.9), step("publish", 1.9, 2, agent("b", start, start + 3, service="other")))
    assert edges(trace) == ["a -> b"]


def test_a_link_outranks_the_clocks():
    sender = agent("a", 0, 2)
    receiver = agent("b", -28, -26, service="other", links=[Link(sender[0].trace_id, sender[0].span_id)])
    assert edges(sender + receiver) == ["a -> b"]


@pytest.mark.parametrize("broken", range(5), ids=["root", "first", "its call", "second", "its own call"])
@pytest.mark.parametrize(
    "times", [(0, None), (None, 0), (0, 0), (None, YEAR_2100), (YEAR_2100, YEAR_2100 + 9), "swapped"]
)
def test_an_absurd_time_is_mended_from_the_spans_around_it(broken, times):
    trace = step("run", 0, 9, agent("a", 1, 3), agent("b", 4, 6))
    span = trace[broken]
    start, end = (span.end, span.start) if times == "swapped" else times
    span.start, span.end = span.start if start is None else start, span.end if end is None else end
    assert edges(trace) == ["a -> b"]
    assert all(at(0) <= seen.start <= seen.end <= at(9) for seen in observed(Visit | ModelCall, trace))


def test_a_service_whose_clock_says_1970_keeps_its_own_order():
    remote = step("serve", 2, 6, agent("b", 2, 4, service="other"), agent("c", 4, 6, service="other"), service="other")
    for span in remote:
        span.start, span.end = span.start - at(0), span.end - at(0)
    assert agents(step("run", 0, 9, agent("a", 0, 2), remote, agent("d", 7, 9))) == ["a", "b", "c", "d"]
