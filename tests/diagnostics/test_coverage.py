from seamwatch.diagnostics.coverage import UndecidedCheck, edge_coverage, undecided_checks
from seamwatch.drift.check_index import _coverage
from seamwatch.lab.frozen_grading import GradedRun
from seamwatch.lab.gate.tally import RunTally
from seamwatch.model.verdict import NOTHING_FOLLOWED, Hop, Verdict

HOPS = [Hop("transfer", "a", "b"), Hop("transfer", "b", "a"), Hop("transfer", "a", "b")]


def verdict(field, position=0, outcome="pass", reason=None, dimension="payload", **more):
    return Verdict(dimension, "a", "b", field, outcome, reason, "a", "span", position, **more)


def a_to_b(*verdicts, learning=()):
    return next(edge for edge in edge_coverage([(HOPS, verdicts)], learning) if edge.sender == "a")


UNFOLLOWED = verdict(None, 2, "unknown", NOTHING_FOLLOWED, provisional=True)


def test_a_check_counts_once_for_each_handoff_on_which_it_decided():
    edge = a_to_b(verdict("id"), verdict("id", 0.5), verdict("loops", 2.5, dimension="termination"), UNFOLLOWED)
    assert (edge.handoffs, edge.content_checked, edge.unchecked) == (2, 1, {NOTHING_FOLLOWED: 1})
    assert [(c.field, c.handoffs, c.is_on_content) for c in edge.checks] == [("id", 1, True), ("loops", 1, False)]


def test_a_pass_that_could_not_have_been_a_failure_counts_only_while_the_edge_learns():
    once = verdict("rare", provisional=True)
    assert a_to_b(once).content_checked == 0
    assert a_to_b(once, learning={("a", "b")}).content_checked == 1
    assert a_to_b(once, verdict("rare", 2)).content_checked == 2


def test_a_check_that_could_not_be_made_is_counted_by_session():
    unread = verdict("claimed_success", 0.5, "unknown", "wording_unknown", "termination")
    found = undecided_checks([(HOPS, [unread, unread, UNFOLLOWED]), (HOPS, [])])
    assert found == [UndecidedCheck("termination", "claimed_success", "wording_unknown", 1)]


def test_a_handoff_with_nothing_to_follow_is_not_one_whose_content_is_hidden():
    assert [seen.outcome for seen in _coverage([UNFOLLOWED])] == ["pass"]
    answers = RunTally([], [GradedRun("s", "t", "case", HOPS, [UNFOLLOWED])]).answers
    assert not any(found.failures for found in answers.values())
