"""Conflict: did two sources give different values for one thing, and did the run go on as if they had not?

    billing's tool has {"billed_gib": 32} and usage's has {"provisioned_mib": 16384}; these two have always agreed
    lead tells the user "It is sized at 16 GiB"                 fail: `get_metrics.provisioned_mib`, unreconciled
    lead says "billed at 32 GiB, but it has 16"                 pass

Which fields are the same thing is learned, from their agreeing.
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct, field

from seamwatch.graders.conflict.accounts import Account, Accounts, accounts
from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.learning import Habit
from seamwatch.grading.verdicts import failed, passed, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.values import is_same
from seamwatch.model.dimension import CONFLICT
from seamwatch.model.fact import USER
from seamwatch.model.verdict import Comparison, Verdict
from seamwatch.text.quantities import gaps

_LONGEST_LEAD = 100
_CLOSE = 0.05


class Agreement(Struct, array_like=True):
    unless_remarked: Habit = field(default_factory=Habit)
    """They agree, or somebody takes the trouble to speak of both."""
    roughly: Habit = field(default_factory=Habit)
    """The same, if a small difference is taken for agreement, as between two systems' totals."""
    lead: int = 0
    """Above 0 while they mostly agree outright. A rate and a total are also spoken of together."""
    values: list[int] = []
    """A few of the values that they have agreed on. Two constants that happen to be equal are not one thing."""


class Agreements(Struct):
    by_pair: dict[tuple[str, str], Agreement] = {}


class ConflictGrader(Grader[Accounts, Nothing, Agreements]):
    name = "conflict"
    version = 2
    dimensions = (CONFLICT,)
    reasons: ClassVar = {
        "unreconciled": "two sources gave different values for one thing, and the run went on without a word about it",
    }
    heuristic = frozenset(reasons)

    def observe(self, view: TurnView, memory: Nothing) -> Accounts | None:
        return accounts(view)

    def decide(self, evidence: Accounts, learned: Agreements, context: DecideContext) -> Iterable[Verdict]:
        pairs = _pairs(evidence.accounts)
        return worst_of_each(v for first, second in pairs for v in _decide(first, second, evidence, learned, context))

    def sample_key(self, evidence: Accounts) -> object:
        return sorted({account.field for account in evidence.accounts})


def _pairs(found: list[Account]) -> Iterator[tuple[Account, Account]]:
    """Each account of this turn with the latest earlier one of every like field that may be about the same thing."""
    for index, second in enumerate(found):
        if second.at:
            rivals = (first for first in found[:index] if first.kind == second.kind and first.call != second.call)
            like = (f for f in rivals if not (f.about and second.about and set(f.about).isdisjoint(second.about)))
            yield from ((first, second) for first in {(f.agent, f.field): f for f in like}.values())


def _agree(first: Account, second: Account) -> bool:
    if first.quantities and second.quantities:
        return is_same(first.quantities, second.quantities) or is_same(second.quantities, first.quantities)
    return not set(first.keys).isdisjoint(second.keys)


def _is_close(first: Account, second: Account) -> bool:
    pairs = (gaps(ours, theirs) for ours in first.quantities for theirs in second.quantities)
    return any(gap <= _CLOSE * size for ways in pairs for gap, _, size in ways)


def _decide(
    first: Account, second: Account, found: Accounts, agreements: Agreements, context: DecideContext
) -> Iterator[Verdict]:
    key, agree = (f"{first.agent}\0{first.field}", f"{second.agent}\0{second.field}"), _agree(first, second)
    are_twins = first.agent != second.agent and (first.field, first.look_up) == (second.field, second.look_up or None)
    if not (agree or are_twins or key in agreements.by_pair) or not second.at:
        return
    known = context.entry(agreements.by_pair, key, Agreement)
    habit, is_close = known.unless_remarked, agree or _is_close(first, second)
    is_ignored = not agree and _is_ignored(first, second, found)
    is_one_thing = (habit.is_firm or known.roughly.is_firm) and known.lead > 0 and len(known.values) > 1
    if is_one_thing or (are_twins and habit.is_unbroken and first.about):
        check = CONFLICT.check(receiver=second.at.agent, field=second.field)
        evidence = Comparison(first.quote, second.quote)
        if is_ignored and not (is_close and is_one_thing and not habit.is_firm):
            yield failed(check, second.at, reason="unreconciled", evidence=evidence, provisional=not is_one_thing)
        else:
            yield passed(check, second.at, evidence=evidence, provisional=not is_one_thing)
    if agree or is_ignored:
        habit.note(agree, context)
    if is_close or is_ignored:
        known.roughly.note(is_close, context)
    if is_close or not is_ignored:
        known.lead = max(-_LONGEST_LEAD, min(known.lead + (1 if is_close else -1), _LONGEST_LEAD))
    if agree:
        known.values = list(dict.fromkeys([*known.values, second.keys[0]]))[:2]


def _is_ignored(first: Account, second: Account, found: Accounts) -> bool:
    """The run went on, and nobody named both values, spoke of a disagreement or looked again."""
    later = range(second.next_message, found.messages)
    if not any(index in later for index in found.onward) or any(index in later for index in found.remarks):
        return False
    if any(index in later for index in set(first.said_in).intersection(second.said_in)):
        return False
    if first.agent == USER and any(index in later for index in set(found.questions).intersection(second.said_in)):
        return False  # the user knows what they said
    after = found.accounts[found.accounts.index(second) + 1 :]
    rechecks = (third for third in after if third.call != second.call and not set(third.about).isdisjoint(second.about))
    return not any(
        third.kind == second.kind and third.is_recheck and (_agree(third, first) or _agree(third, second))
        for third in rechecks
    )
