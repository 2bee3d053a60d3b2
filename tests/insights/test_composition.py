"""How failures add up and spread, and the shape of the call graph."""

from collections import Counter
from itertools import product
from math import prod
from random import Random

import pytest

from seamwatch.insights.call_graph import jaccard, sequence_similarity, structure
from seamwatch.insights.cascades import FailedSessions
from seamwatch.insights.composition import SessionPath, compose, composition
from seamwatch.model.grading import Grading
from seamwatch.model.span import SECOND
from seamwatch.model.verdict import Fault
from tests.support.streams import KEY, Stream, field, own


def independent(rates, sessions=10**9, stop_at_failure=False):
    """Exactly the runs that stages failing independently would give."""
    runs = Counter()
    for passes in product([True, False], repeat=len(rates)):
        chance = prod(rate if passed else 1 - rate for rate, passed in zip(rates.values(), passes, strict=True))
        length = passes.index(False) + 1 if stop_at_failure and not all(passes) else len(rates)
        runs[SessionPath(tuple(zip(rates, passes, strict=True))[:length], all(passes))] += round(chance * sessions)
    return runs


def rows(stream):
    return list(stream.monitor.history.rows.values())


def test_the_gap_is_the_product_less_what_is_observed():
    runs = independent({"a": 0.99, "b": 0.97, "c": 0.71, "d": 0.95})
    clean = next(run for run in runs if run.succeeded)
    runs[SessionPath(clean.stages, False)] = runs[clean] - 620_000_000
    runs[clean] = 620_000_000
    found = compose(runs, set())
    assert (found.product, found.observed, found.gap) == pytest.approx((0.648, 0.62, 0.028), abs=0.0005)


@pytest.mark.parametrize("stop_at_failure", [False, True])
def test_independent_stages_give_no_gap_with_branches_and_skipped_stages(stop_at_failure):
    left = independent({"a": 0.8, "b": 0.6, "d": 0.9}, 3 * 10**8, stop_at_failure)
    right = independent({"a": 0.8, "c": 0.95, "d": 0.9}, 7 * 10**8, stop_at_failure)
    found = compose(left + right, set())
    assert found.gap == 0
    assert found.fail_together == []


def test_without_an_end_to_end_score_there_is_no_gap_and_the_basis_is_stated():
    dice, stream = Random(1), Stream()
    for _ in range(500):
        lost = dice.random() < 0.2
        verdicts = [field("ab", "f", lost), field("bc", "f", lost, inherited=True), own("score", "c", "ok", lost)]
        stream.add(verdicts, path="abc")
    found = composition(rows(stream), stream.monitor.checks)
    assert (found.observed, found.gap, found.gain_basis) == (None, None, "verdicts")
    assert [(s.agent, s.basis, s.pass_rate < 1, s.first_to_fail > 0) for s in found.stages] == [
        ("a", "verdicts", True, True),
        ("b", "verdicts", False, False),
        ("c", "score", True, False),
    ]
    assert [pair.agents for pair in found.fail_together] == [("a", "c")]


def test_the_stage_with_the_lowest_rate_need_not_be_the_one_to_fix():
    stream = Stream()
    for fatal, harmless in product([True] + [False] * 9, [True] * 4 + [False] * 6):
        scores = [own("score", "a", "ok", fatal), own("score", "b", "ok", harmless), own("score", None, "done", fatal)]
        stream.add(scores, path="ab")
    first, second = composition(rows(stream), stream.monitor.checks).stages
    assert second.pass_rate < first.pass_rate
    assert (first.gain, second.gain) == (0.1, 0)


def test_reordering_lowers_only_the_sequence_similarity():
    assert (jaccard((1, 2, 3), (3, 1, 2)), sequence_similarity((1, 2, 3), (3, 1, 2))) == (1, 2 / 3)
    assert (jaccard((1, 1, 2), (1, 3)), sequence_similarity((1, 1, 2), (1, 3))) == (1 / 3, 1 / 3)


def test_edges_are_marked_new_vanished_or_reweighted():
    dice, stream = Random(1), Stream()
    for paths in [["abc", "abd"]] * 600 + [["abc"] * 9 + ["abe"]] * 200:
        stream.add([], path=dice.choice(paths))
    found = structure(rows(stream), stream.monitor.checks.edges)
    drifts = {edge.sender + edge.receiver: edge.drift for edge in found.edges}
    assert drifts == {"ab": None, "bc": "reweighted", "bd": "vanished", "be": "new"}
    assert 0.8 < found.jaccard < 1


def follow(*turns):
    failed_sessions = FailedSessions()
    for number, verdicts in enumerate(turns):
        times = {"": 10 * SECOND, "done": 70 * SECOND}
        gap = number or None
        grading = Grading(pipeline=KEY, session_id="s", trace_id="t", began=0, end=SECOND, gap=gap, times=times)
        origin, fault = failed_sessions.follow(grading, verdicts)
    return origin and origin.agent, fault


def test_a_lost_field_reaches_every_agent_that_goes_without_it_and_a_late_score_notices():
    lost = [field("ab", "f", False), field("bc", "f", True), field("cd", "f", True, inherited=True)]
    assert follow(lost) == (
        "b",
        Fault(dimension="payload", reached=["c", "d"], recovered=False, seconds_to_notice=None),
    )
    assert follow(lost, [own("score", None, "done", True)])[1].seconds_to_notice == 60


def test_a_session_recovers_when_the_field_comes_back_or_the_run_succeeds_anyway():
    assert follow([field("ab", "f", True), field("bc", "f", False)])[1].recovered
    assert follow([field("ab", "f", True), own("score", None, "done", False)])[1].recovered


def test_an_end_to_end_score_alone_invents_no_origin():
    assert follow([field("ab", "f", False), own("score", None, "done", True)]) == (None, None)
