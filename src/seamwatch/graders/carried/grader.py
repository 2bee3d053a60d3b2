"""Carried values: did a value that an agent was told reach the message or call that it normally reaches?

    the user says "at 22:30", and such times have always gone into lead's task for operator
    the task has no time                                       fail: `user.time`, not_passed_on
    the task has 22:00, which the user said one turn earlier   fail: `user.time`, stale
    the task has 21:30, which nobody said                      fail: `user.time`, altered
    the user says "I have been here 12 years", as some do      not checked: such numbers go nowhere

Which values go where is learned, from their sort and the words beside them.
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct, field

from seamwatch.graders.carried.evidence import ANY_TOOL, Carriage, Destination, Passage, Told
from seamwatch.graders.carried.passages import UsedOutlets, carriage
from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Habit
from seamwatch.grading.verdicts import failed, passed, unknown, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.values import NUMERIC
from seamwatch.model.dimension import PAYLOAD, STATE, TERMINATION
from seamwatch.model.fact import USER
from seamwatch.model.verdict import LEFT_OUT, Check, Comparison, Verdict

_MOST_CUES = 96
_TELLING = 4
"""How often a cue must have been seen before it says anything."""
_NEARLY_ALL = 0.95
_MOST_SLIPS = 2
_OF_STATE = ("stale", "contradicted")
_REPLACED = ("altered", *_OF_STATE)


class ValueRoute(Struct, array_like=True):
    """What is known of one sort of value, from one source, through one agent, to one destination."""

    cues: dict[int, tuple[int, int]] = {}
    """By cue, how often a value had it, and how often such a value arrived."""
    when_expected: Habit = field(default_factory=Habit)
    """Whether the values that the cues foretold did arrive. Among many cues, some look good by luck."""
    unreplaced: Habit = field(default_factory=Habit)
    """Whether no other value stood in their place. That is often the rule where a mere absence is common."""

    def expects(self, told: Told) -> bool:
        own = [self.cues[cue] for cue in told.cues if cue in self.cues]
        counts = own + [self.cues[cue] for cue in told.circumstances if cue in self.cues]
        is_ruled_out = any(3 * arrived < seen for seen, arrived in own)
        return not is_ruled_out and any(seen >= _TELLING and arrived >= _NEARLY_ALL * seen for seen, arrived in counts)

    def is_familiar(self, told: Told) -> bool:
        """Values worded like this one have arrived. One of a new kind, such as "vitamin B12" among ids, may not."""
        counts = [self.cues.get(cue, (0, 0)) for cue in told.cues[told.sort in NUMERIC :]]
        return any(seen >= 2 and arrived >= _NEARLY_ALL * seen for seen, arrived in counts)

    def note(self, cues: Iterable[int], *, arrived: bool, settled: int) -> None:
        """A cue that has been seen `settled` times is left as it is."""
        for cue in cues:
            seen, arrivals = self.cues.get(cue, (0, 0))
            if seen < settled:
                self.cues[cue] = seen + 1, arrivals + arrived
        if len(self.cues) > _MOST_CUES:
            for cue in sorted(self.cues, key=self.cues.__getitem__)[: _MOST_CUES // 4]:
                del self.cues[cue]


class ValueRoutes(Struct):
    by_way: dict[tuple[str, str, str, str, bool], ValueRoute] = {}
    """By source, agent, destination, sort, and whether the destination is used again."""


class CarriedValuesGrader(Grader[Carriage, UsedOutlets, ValueRoutes]):
    name = "carried"
    dimensions = (PAYLOAD, STATE, TERMINATION)
    reasons: ClassVar = {
        "not_passed_on": "the agent was told it, and such a value normally goes on from here",
        "altered": "another value stands in its place",
        "contradicted": "it differs from what the user settled earlier, and the user has not changed it",
        "stale": "the user has since changed it, and this is the old value",
        "left_undone": "the task names it, and the agent finished without the call that such a thing normally gets",
    }
    heuristic = frozenset(reasons)

    def observe(self, view: TurnView, memory: UsedOutlets) -> Carriage | None:
        return carriage(view, memory)

    def decide(self, evidence: Carriage, learned: ValueRoutes, context: DecideContext) -> Iterable[Verdict]:
        return worst_of_each(
            verdict for there in evidence.destinations for verdict in _decide(there, evidence, learned, context)
        )

    def sample_key(self, evidence: Carriage) -> object:
        results = {(there.receiver, passage.result) for there in evidence.destinations for passage in there.passages}
        return sorted(results)


def _decide(there: Destination, found: Carriage, routes: ValueRoutes, context: DecideContext) -> Iterator[Verdict]:
    is_declared = not there.is_tool and context.declared.needs(there.at.agent, there.receiver) is not None
    is_of_another_kind = _lacks_most(there, found, routes)
    for passage in there.passages:
        if is_of_another_kind and passage.result != "arrived" and not passage.is_tied:
            continue
        told, arrived = found.told[passage.told], passage.result == "arrived"
        route = context.entry(routes.by_way, _way(there, told, passage), ValueRoute)
        habit, is_expected, is_fault = route.when_expected, route.expects(told), False
        if is_expected and habit.is_usual and not (is_declared and passage.result == "missing"):
            if passage.result in _REPLACED:
                is_sure = passage.is_tied or route.unreplaced.is_firm
            else:
                is_sure = habit.is_firm and _is_telling(passage, told, there, route, context.enough)
            is_fault = is_sure and passage.result not in ("arrived", "excused")
            is_state = found.is_later_turn and told.is_users and there.receiver != ANY_TOOL
            is_early = habit.asked < context.enough // 3
            yield from _verdicts(there, told, passage, is_fault=is_fault, is_state=is_state, is_early=is_early)
        # A fault that shows both of its sides says nothing about what is normal.
        if not (is_fault and passage.is_tied and route.unreplaced.is_firm):
            if is_expected:
                habit.note(arrived, context)
                route.unreplaced.note(passage.result not in _REPLACED, context)
            route.note(
                [*told.circumstances, *told.cues],
                arrived=arrived,
                settled=context.enough if is_fault else 10 * context.enough,
            )


def _way(there: Destination, told: Told, passage: Passage) -> tuple[str, str, str, str, bool]:
    return told.source, there.at.agent, there.receiver, told.sort, passage.is_repeat


def _lacks_most(there: Destination, found: Carriage, routes: ValueRoutes) -> bool:
    """A slip loses a value or two. A message that lacks most of what is usual is about something else."""
    results = []
    for passage in there.passages:
        route = routes.by_way.get(_way(there, told := found.told[passage.told], passage))
        if route and route.when_expected.is_usual and route.expects(told):
            results.append(passage.result == "arrived")
    return results.count(False) > max(_MOST_SLIPS, results.count(True))


def _is_telling(passage: Passage, told: Told, there: Destination, route: ValueRoute, enough: int) -> bool:
    """A mere absence shows least, and has to break a longer habit the less there is to go with it."""
    if told.sort in ("name", "month") and there.receiver != ANY_TOOL:  # it may be there in other words
        return False
    if told.sort == "count" and not told.is_users and there.receiver == USER:  # any reply has small numbers by luck
        return False
    if passage.has_peers and there.receiver != ANY_TOOL and (there.is_tool or there.receiver == USER):
        return False
    return route.is_familiar(told) and route.when_expected.asked >= enough * (
        1 + passage.has_peers + (not told.is_users)
    )


def _verdicts(
    there: Destination, told: Told, passage: Passage, *, is_fault: bool, is_state: bool, is_early: bool
) -> Iterator[Verdict]:
    at, evidence = there.at, Comparison(told.quote, passage.found or there.quote)
    delivery, state = _checks(there, told)
    if passage.result == "arrived":
        yield passed(delivery, at, evidence=evidence, provisional=is_early)
        if is_state:
            yield passed(state, at, evidence=evidence, provisional=is_early)
    elif is_fault:
        absent = "left_undone" if there.receiver == ANY_TOOL else "not_passed_on"
        reason = absent if passage.result == "missing" else passage.result
        yield failed(
            state if reason in _OF_STATE else delivery, at, reason=reason, evidence=evidence, provisional=is_early
        )
    elif passage.result != "excused" and not is_early:
        yield unknown(delivery, at, reason=LEFT_OUT, evidence=evidence)


def _checks(there: Destination, told: Told) -> tuple[Check, Check]:
    """One for whether it arrives, and one for whether it is the user's current one."""
    agent, name = there.at.agent, f"{told.source}.{told.sort}"
    if there.receiver == ANY_TOOL:
        delivery = TERMINATION.check(receiver=agent, field=f"task.{told.sort}")
    elif there.is_tool:
        name = f"{there.receiver}({name})"
        delivery = PAYLOAD.check(sender=there.asker, receiver=agent, field=name)
    else:
        delivery = PAYLOAD.check(sender=agent, receiver=there.receiver, field=name)
    if there.is_tool:
        return delivery, STATE.check(receiver=agent, field=name)
    return delivery, STATE.check(sender=agent, receiver=there.receiver, field=name)
