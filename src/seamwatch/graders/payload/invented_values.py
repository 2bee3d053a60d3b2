"""Invented values: does each value that an agent says, or gives to a tool, have an origin in the session?

get_order returns {"total": 41.35}, and the user wants 3
the agent says "$124.05"                 pass: it follows from them
the agent says "$43.15"                  fail: `origin_of_values.money`, invented
a bidder names a new sum every time      not checked: its sums never had an origin
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct, field

from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.learning import Habit
from seamwatch.grading.verdicts import Place, failed, passed, unknown, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Utterance
from seamwatch.lineage.quotes import quote, quote_fact, quote_value
from seamwatch.lineage.turns import calls_by_visit
from seamwatch.lineage.values import SHORTEST_ID, Source, TracedValue, as_traced
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.fact import USER, Fact
from seamwatch.model.observation import Visit
from seamwatch.model.problems import ORIGINS
from seamwatch.model.verdict import DOUBTFUL, Check, Comparison, Quote, Verdict
from seamwatch.primitives.lazy import lazy
from seamwatch.text.english import placeholders

_HARD_SORTS = frozenset({"id", "money", "link"})
"""A user will act on these, and no model can know them by heart."""
_BY_HEART = ("count", "duration")
"""Models give these as examples and estimates, so that a rare one is no sign of anything."""
_MOST_COMPARED = 100
_CLOSE = 0.1
_DOUBTS: dict[Source | None, int] = {"plausible": 1, "invented": 2}


class UsedValues(Struct, array_like=True, omit_defaults=True):
    """The values of one sort in a message, or of one argument in a call, by the most doubtful of them."""

    check: Check
    at: Place
    source: Source | None
    evidence: Comparison
    reason: str = "invented"
    inherited: bool = False
    joins_rare: bool = False
    """While its sort is rare on its edge, it is held to the habit of all such sorts there."""
    is_plain: bool = False
    """Were it invented, that would be wrong in any pipeline that has not shown otherwise."""


class OriginHabits(Struct, array_like=True):
    founded: Habit = field(default_factory=Habit)
    certain: Habit = field(default_factory=Habit)
    """Not even one is merely plausible."""
    is_worked_out: bool = False
    """One has been derived, so that a plausible one may well be."""


class Origins(Struct):
    by_check: dict[tuple[str | None, str | None, str | None], OriginHabits] = {}
    of_rare_sorts: dict[tuple[str | None, str | None], Habit] = {}
    """By edge, whether the sorts that are too rare for a habit of their own have an origin."""


class InventedValuesGrader(Grader[list[UsedValues], Nothing, Origins]):
    name = "grounding"
    version = 2
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {
        "invented": "a value has no origin in the session and follows from none",
        "placeholder": "a placeholder was left unfilled",
    }
    heuristic = frozenset(reasons)

    def observe(self, view: TurnView, memory: Nothing) -> list[UsedValues] | None:
        finder, activity = _SourceFinder(view), view.activity
        found = [used for said in activity.utterances for used in _in_message(said, finder, view)]
        return found + [used for action in activity.actions for used in _in_call(action, finder, view)] or None

    def decide(self, evidence: list[UsedValues], learned: Origins, context: DecideContext) -> Iterable[Verdict]:
        verdicts = [verdict for used in evidence for verdict in _decide(used, learned, context)]
        _learn(evidence, learned, context)
        # To repeat a new value is no fault where it was none to name it.
        begun = {_sort(verdict) for verdict in verdicts if verdict.outcome == "fail" and not verdict.inherited}
        return worst_of_each(
            verdict
            for verdict in verdicts
            if not verdict.inherited or begun & {_sort(verdict), None} or (begun and not _sort(verdict))
        )

    def sample_key(self, evidence: list[UsedValues]) -> object:
        return sorted({(used.at.agent, used.check.field) for used in evidence if used.source == "invented"})


class _SourceFinder:
    """Quotes where a value came from or, for one with no origin, what the session has that is most like it."""

    def __init__(self, view: TurnView) -> None:
        self._view, lineage = view, view.lineage
        self._facts = [fact for fact in lineage.facts if fact.source not in (USER, fact.agent)]
        self._statements = [said for said in lineage.statements if said.value.source not in _DOUBTS]
        self._by_key = {said.value.key: said for said in reversed(self._statements)}
        self._facts_by_key = {fact.value.canonical: fact for fact in reversed(self._facts)}

    def quote(self, value: TracedValue, writer: Visit) -> Quote:
        if value.source == "user" and (said := self._by_key.get(value.key)):
            return said.quote
        if value.source == "tool" and (fact := self._facts_by_key.get(value.key)):
            return quote_fact(fact)
        is_copy = value.source in ("user", "tool") and (value.quantities or value.sort == "date")
        return (self._nearest(value) if is_copy or value.source in _DOUBTS else None) or self.last_input(writer)

    @lazy
    def _traced_facts(self) -> list[tuple[TracedValue, Fact]]:
        return [(as_traced(f.value, f.quantity, f.path, ""), f) for f in self._facts[-_MOST_COMPARED:]]

    def _nearest(self, value: TracedValue) -> Quote | None:
        facts = self._traced_facts
        ranked = [(_distance(value, other), index) for index, (other, _) in enumerate(facts) if _is_rival(other, value)]
        users = [said for said in self._statements if said.speaker == USER and _is_rival(said.value, value)]
        ranked += [(_distance(value, said.value), -1 - index) for index, said in enumerate(users)]
        if not ranked:
            return None
        index = min(ranked)[1]
        return quote_fact(facts[index][1]) if index >= 0 else users[-1 - index].quote

    def last_input(self, writer: Visit) -> Quote:
        for action in reversed(self._view.activity.actions):
            if action.visit is writer and action.call.result:
                return quote(action.call.result, action.call.tool, action.call.span_id)
        if briefing := self._view.activity.briefings.get(writer.span_id):
            return quote((briefing.messages or [""])[-1], briefing.handoff.sender, briefing.span_id)
        return quote(self._view.activity.request or "", USER, writer.span_id)


def _is_rival(other: TracedValue, value: TracedValue) -> bool:
    """A bare number is one only if it is close."""
    return other.sort == value.sort or (other.is_like(value) and _distance(value, other)[1] <= _CLOSE)


def _distance(value: TracedValue, other: TracedValue) -> tuple[bool, float]:
    if value.quantities and other.quantities:
        ours, theirs = abs(value.quantities[0].base), abs(other.quantities[0].base)
        return value.sort != other.sort, 0 if value.key == other.key else abs(ours - theirs) / (max(ours, theirs) or 1)
    return False, 0 if value.key == other.key else 1 - _likeness(value.key, other.key)


def _likeness(ours: str, theirs: str) -> float:
    """The share of their characters that both have, in any order."""
    return 2 * sum([min(ours.count(char), theirs.count(char)) for char in set(ours)]) / (len(ours) + len(theirs))


def _most_doubtful(values: Iterable[tuple[str, TracedValue]]) -> dict[str, TracedValue]:
    found: dict[str, TracedValue] = {}
    for name, value in values:
        if _is_checkable(value) and (name not in found or _doubt(value) > _doubt(found[name])):
            found[name] = value
    return found


def _is_checkable(value: TracedValue) -> bool:
    """A model counts things, names code, and knows words such as "x86" and "B12" by heart."""
    if not value.source or value.sort == "symbol" or (value.sort == "id" and len(value.key) < SHORTEST_ID):
        return False
    return value.source != "plausible" or value.sort not in ("count", "year")


def _doubt(value: TracedValue) -> tuple[int, bool]:
    return _DOUBTS.get(value.source, 0), not value.inherited


def _in_message(said: Utterance, finder: _SourceFinder, view: TurnView) -> Iterator[UsedValues]:
    speaker, text, at = said.speaker, said.text.text, view.place_of_words(said)
    # A value that stands in for a known one is reported under that one's name.
    reported = {found.instead for found in said.crossing.followed} if said.crossing else ()
    has_results = any(action.visit is speaker and action.call.result for action in view.activity.actions)
    values = ((value.sort, value) for value in said.values if value.written.lower() not in reported)
    for sort, value in _most_doubtful(values).items():
        check = PAYLOAD.check(sender=speaker.agent, receiver=said.listener, field=f"{ORIGINS}.{sort}")
        evidence = Comparison(finder.quote(value, speaker), quote_value(text, value, speaker.agent, speaker.span_id))
        is_plain = has_results and not view.lineage.handoffs and sort in _HARD_SORTS
        yield UsedValues(
            check,
            at,
            value.source,
            evidence,
            inherited=value.inherited,
            joins_rare=sort not in _BY_HEART,
            is_plain=is_plain,
        )
    blank = _unfilled(said, view)
    check = PAYLOAD.check(sender=speaker.agent, receiver=said.listener, field=f"{ORIGINS}.placeholder")
    evidence = Comparison(finder.last_input(speaker), quote(text, speaker.agent, speaker.span_id, around=blank))
    yield UsedValues(check, at, "invented" if blank else "context", evidence, "placeholder", joins_rare=True)


def _unfilled(said: Utterance, view: TurnView) -> str:
    """One that the agent was shown is a template that it speaks of."""
    if said.text.kind != "prose" or not (blanks := placeholders(said.text.mentions.prose)):
        return ""
    calls = calls_by_visit(view.turn)[said.speaker.span_id]
    texts = (text for call in calls for text in (call.system or "", *(message.text for message in call.inputs or ())))
    shown = "\n".join(texts).lower()
    return next((blank for blank in blanks if blank not in shown), "")


def _in_call(action: Action, finder: _SourceFinder, view: TurnView) -> Iterator[UsedValues]:
    call, visit = action.call, action.visit
    if action.trouble is not None or call.partial:  # a guess that the tool refused has done no harm
        return
    for path, value in _most_doubtful((value.path, value) for value in action.values if value.path).items():
        check = PAYLOAD.check(sender=action.asker, receiver=visit.agent, field=f"{call.tool}.{path}")
        found = quote_value(call.arguments or "", value, visit.agent, call.span_id)
        inherited = value.inherited
        yield UsedValues(
            check, view.place(call), value.source, Comparison(finder.quote(value, visit), found), inherited=inherited
        )


def _sort(verdict: Verdict) -> str | None:
    """None for a tool's argument, which is checked by its name."""
    name, _, sort = (verdict.field or "").partition(".")
    return sort if name == ORIGINS else None


def _habits(used: UsedValues, origins: Origins, context: DecideContext) -> OriginHabits:
    return context.entry(origins.by_check, (used.check.sender, used.check.receiver, used.check.field), OriginHabits)


def _decide(used: UsedValues, origins: Origins, context: DecideContext) -> Iterator[Verdict]:
    check, at, evidence, habits = used.check, used.at, used.evidence, _habits(used, origins, context)
    founded, is_early = habits.founded, habits.founded.asked < context.enough
    if used.source not in _DOUBTS:
        if founded.is_usual or used.is_plain:
            yield passed(check, at, evidence=evidence, provisional=is_early)
    elif used.source == "plausible":
        if habits.certain.is_firm and not habits.is_worked_out:
            yield failed(check, at, reason=used.reason, evidence=evidence, inherited=used.inherited)
    elif founded.is_firm or (is_early and _is_wrong_early(used, founded, origins)):
        yield failed(check, at, reason=used.reason, evidence=evidence, inherited=used.inherited, provisional=is_early)
    elif founded.is_usual and not used.inherited:
        yield unknown(check, at, reason=DOUBTFUL, evidence=evidence, provisional=is_early)


def _is_wrong_early(used: UsedValues, founded: Habit, origins: Origins) -> bool:
    rare = origins.of_rare_sorts.get((used.check.sender, used.check.receiver)) if used.joins_rare else None
    return bool(rare and rare.is_firm) or (used.is_plain and founded.is_unbroken)


def _learn(found: list[UsedValues], origins: Origins, context: DecideContext) -> None:
    rare: dict[tuple[str | None, str | None], bool] = {}
    for used in found:
        if used.inherited:
            continue
        habits, edge = _habits(used, origins, context), (used.check.sender, used.check.receiver)
        if used.joins_rare:
            is_lapse = used.source == "invented" and habits.founded.asked < context.enough
            rare[edge] = rare.get(edge, True) and not is_lapse
        habits.founded.note(used.source != "invented", context)
        habits.certain.note(used.source not in _DOUBTS, context)
        habits.is_worked_out |= used.source == "derived" and not habits.certain.is_settled(context)
    for edge, held in rare.items():
        context.habit(origins.of_rare_sorts, edge).note(held, context)
