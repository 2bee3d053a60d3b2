"""Comparing graded runs, and finding where they part."""

from seamwatch.lab.frozen_grading import GradedRun
from seamwatch.lab.gate.compare import Compared
from seamwatch.lab.gate.divergence import divergences
from seamwatch.lab.gate.tally import RunTally
from seamwatch.model.verdict import Hop, Verdict


def verdict(outcome, dimension="payload", field="f", position=0, **more):
    sender = "a" if dimension == "payload" else None
    reason = more.pop("reason", {"fail": "missing"}.get(outcome))
    return Verdict(dimension, sender, "b", field, outcome, reason, "a", "span", position, **more)


def run(case, *verdicts, path=("ab",)):
    return GradedRun(f"session {case}", "trace", str(case), [Hop("transfer", *edge) for edge in path], list(verdicts))


def runs(prefix, count, failing=(), **more):
    return [run(f"{prefix}{n}", verdict("fail" if n in failing else "pass", **more)) for n in range(count)]


def findings(baseline, candidate):
    return [(found.status, found.message) for found in Compared(RunTally(baseline, candidate)).findings()]


def test_pairing_proves_a_drop_that_hard_cases_would_hide():
    assert not findings(runs("x", 60, range(30)), runs("y", 60, range(38)))
    ((status, message),) = findings(runs("x", 60, range(30)), runs("x", 60, range(38)))
    assert status == "fail" and "38 of 60 runs (missing), against 30 of 60" in message


def test_repeats_of_a_few_cases_all_count():
    assert findings(runs("x", 3) * 10, runs("x", 3, [0]) * 10)[0][0] == "fail"


def test_more_runs_of_a_hard_case_are_no_regression():
    easy, hard = runs("x", 2, [1])
    assert not findings([easy] * 40 + [hard] * 5, [easy] * 20 + [hard] * 40)


def test_an_improvement_passes():
    assert not findings(runs("x", 50, range(25)), runs("y", 50))


def test_a_drop_that_could_be_chance_asks_for_more_runs():
    ((status, message),) = findings(runs("x", 40), runs("y", 40, range(5)))
    assert status == "inconclusive" and "more runs would tell" in message


def test_too_few_runs_are_said_to_be_too_few():
    assert [status for status, _ in findings(runs("x", 4), runs("y", 4))] == ["inconclusive"]
    assert "would have to fail in 75%" in findings(runs("x", 8), runs("y", 8))[0][1]


def test_a_check_that_fails_twice_in_a_run_counts_once():
    twice = run("y", verdict("fail"), verdict("pass"), verdict("fail"))
    row = next(row for row in Compared(RunTally(runs("x", 5), [twice])).rows() if row.check.dimension == "payload")
    assert (row.candidate.sessions, row.candidate.failed) == (1, 1)


def test_a_check_that_speaks_only_when_it_fails_is_held_against_every_run():
    looping = [run(f"y{n}", verdict("pass"), verdict("fail", "termination")) for n in range(12)]
    ((status, message),) = findings(runs("x", 40), [*looping, *runs("z", 28)])
    assert status == "fail" and "12 of 40 runs (missing), against 0 of 40" in message


def test_a_new_score_is_no_regression():
    scored = [run(f"y{n}", verdict("pass"), verdict("fail", "score")) for n in range(40)]
    ((status, message),) = findings(runs("x", 40), scored)
    assert status == "inconclusive" and "the baseline never asks it" in message


def test_a_candidate_that_hides_its_content_fails():
    blind = [run(f"y{n}", verdict("unknown", field=None, reason="no_content")) for n in range(30)]
    found = findings(runs("x", 30), blind)
    assert found[0][0] == "fail" and found[0][1].startswith("coverage on a → b fails in 30 of 30 runs (no content)")
    assert found[1] == ("inconclusive", "No candidate run was asked 1 check of the baseline's: payload `f` on a → b.")


def test_a_numeric_score_is_compared_without_a_threshold():
    def scored(prefix, values):
        return [run(f"{prefix}{n}", verdict("unknown", "score", value=value)) for n, value in enumerate(values * 10)]

    assert not findings(scored("x", [3, 4, 5]), scored("y", [5, 3, 4]))
    assert not findings(scored("x", [5, 5, 5]), scored("y", [5, 5, 5]))
    assert findings(scored("x", [4, 5, 5]), scored("y", [2, 3, 4]))[0][0] == "fail"
    assert findings(scored("x", [1, 1, 0]), scored("y", [0, 0, 0]))[0][0] == "fail"


def test_a_score_whose_rise_is_the_regression_is_reported_as_it_was_given():
    def scored(prefix, values):
        verdicts = [verdict("unknown", "score", value=value, lower_is_better=True) for value in values * 10]
        return [run(f"{prefix}{n}", each) for n, each in enumerate(verdicts)]

    assert not findings(scored("x", [0.5, 0.6]), scored("y", [0.1, 0.2]))
    ((status, message),) = findings(scored("x", [0.1, 0.2]), scored("y", [0.5, 0.6]))
    assert status == "fail" and "is worse than 0.2 in 20 of 20 runs" in message


def points(baseline, candidate):
    return [(point.kind, point.position, point.what) for point in divergences(baseline, candidate)]


def test_a_run_diverges_at_its_first_extra_or_missing_handoff():
    baseline = [run(1, path=("ab", "bc", "cd"))]
    assert points(baseline, [run(1, path=("ab", "bx", "xd"))]) == [("extra_handoff", 1, "an extra handoff, b → x")]
    assert points(baseline, [run(1, path=("ab", "bc"))]) == [("missing_handoff", 2, "a missing handoff, c → d")]


def test_reordering_is_no_divergence():
    assert not points([run(1, path=("ab", "ac"))], [run(1, path=("ac", "ab"))])


def test_an_unpaired_run_may_take_any_path_of_the_baseline_and_a_paired_one_only_its_own():
    baseline = [run(1, path=("ab",)), run(2, path=("ac",))]
    assert not points(baseline, [run(3, path=("ac",))])
    assert points(baseline, [run(1, path=("ac",))]) == [("extra_handoff", 0, "an extra handoff, a → c")]


def test_a_failure_that_the_same_case_had_before_is_no_divergence():
    old, new = verdict("fail", field="old"), verdict("fail", field="new", position=1)
    assert points([run(1, old)], [run(1, old, new)]) == [("check", 1, "payload `new` on a → b")]
