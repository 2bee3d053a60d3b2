"""All graders together, with default settings, on a workflow that none of them was written for."""

import pytest

from seamwatch.config.rules import Rules
from tests.support.chats import grade_all
from tests.support.removals import FAULTS, SOUND, Removal

_EACH = 3


@pytest.fixture(scope="module")
def graded():
    """Habits have settled before the faults come. Until then, so many faults would show them to be none."""
    learning = [(seed, SOUND[seed // 2 % len(SOUND)] if seed % 2 else "plain") for seed in range(300)]
    tested = [(1000 + seed, case) for seed in range(_EACH) for case in (*SOUND, *FAULTS)]
    cases = [*learning, *tested]
    return dict(zip(cases, grade_all([Removal(*case).chat for case in cases], Rules()), strict=True))


def test_no_sound_session_is_flagged_not_even_while_learning(graded):
    assert {key: session.failed for key, session in graded.items() if key[1] in SOUND and session.failed} == {}


def test_each_fault_fails_its_dimension_and_at_most_one_other(graded):
    found = {key: session.failed for key, session in graded.items() if key[1] in FAULTS}
    assert {key: failed for key, failed in found.items() if FAULTS[key[1]][0] not in failed or len(failed) > 2} == {}


def test_the_agent_at_fault_is_the_one_that_failed_first(graded):
    wrong = {}
    for (seed, case), session in graded.items():
        if case in FAULTS and (failures := session.of(FAULTS[case][0], "fail")):
            first = min(failures, key=lambda verdict: (verdict.inherited, verdict.position))
            if first.inherited or first.agent != FAULTS[case][1]:
                wrong[seed, case] = first
    assert wrong == {}


def test_every_check_that_fails_somewhere_passes_elsewhere(graded):
    verdicts = [verdict for session in graded.values() for verdict in session.verdicts if not verdict.provisional]
    checks = {outcome: {v.check for v in verdicts if v.outcome == outcome} for outcome in ("pass", "fail")}
    assert checks["fail"] <= checks["pass"]
