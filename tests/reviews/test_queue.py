"""Which verdicts are offered for review."""

from datetime import UTC, datetime, timedelta

from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.model.grading import Grading
from seamwatch.model.verdict import LEFT_OUT
from seamwatch.reviews.queue import Queue
from tests.support.streams import KEY, field, own

MORNING = datetime(2026, 12, 1, tzinfo=UTC)


def offered(*sessions, apart=timedelta(minutes=1), paged=(), rules=None):
    queue = Queue()
    for number, verdicts in enumerate(sessions):
        grading = Grading(pipeline=KEY, session_id=f"s{number}", trace_id=f"t{number}", began=0, end=0)
        queue.offer(grading, verdicts, MORNING + number * apart, rules or Rules(), paged)
    return [(item.offer, item.check.field) for item in queue.items]


def test_a_failure_that_spread_is_severe_and_a_lone_or_doubtful_one_borderline():
    spread = [field("ab", "spread", True), field("bc", "spread", True, inherited=True)]
    doubtful = structs.replace(field("ab", "doubtful", False), outcome="unknown", reason=LEFT_OUT)
    assert offered(spread, [field("ab", "lone", True)], [doubtful]) == [
        ("severe", "spread"),
        ("borderline", "lone"),
        ("borderline", "doubtful"),
    ]


def test_a_check_is_offered_once_and_not_while_it_has_an_incident():
    failure = field("ab", "f", True)
    assert offered([failure], [failure]) == [("borderline", "f")]
    assert offered([failure], paged=[failure.check]) == []


def test_an_item_keeps_its_place_for_a_day():
    sessions = [[field("ab", name, True)] for name in "1234567"]
    assert [name for _, name in offered(*sessions)] == list("12345")
    assert [name for _, name in offered(*sessions, apart=timedelta(hours=6))] == list("34567")


def test_passes_are_few_and_go_round_the_checks():
    assert offered(*[[field("ab", name, False) for name in "wxyz"]] * 100) == [("pass", name) for name in "wxy"]


def test_a_noisy_assertion_keeps_its_latest_twenty_and_crowds_out_no_other():
    rules = Rules.model_validate(
        {"assertions": [{"id": name, "forbid": {"tool": name}, "action": "review"} for name in ("rare", "noisy")]}
    )
    sessions = [[own("assertion", "a", name, True)] for name in ["rare", *["noisy"] * 30]]
    assert offered(*sessions, rules=rules) == [("assertion", "rare"), *[("assertion", "noisy")] * 20]
