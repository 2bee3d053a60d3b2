"""Conflict: did two agents give different values for the same thing, and did the run go on as if they had not?

Two values are of the same thing when their records share an id or a name, and their fields normally agree.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import ClassVar

from msgspec import Struct, field

from seamwatch.grading.api import DecideContext, Grader
from seamwatch.grading.learning import Habit
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Utterance
from seamwatch.lineage.matching import carries
from seamwatch.model.dimension import CONFLICT
from seamwatch.model.fact import Fact, Value
from seamwatch.model.observation import ToolCall, Visit
from seamwatch.model.verdict import LEARNING, Verdict
from seamwatch.primitives.lazy import lazy
from seamwatch.text.english import only_reads
from seamwatch.text.mentions import Mentions
from seamwatch.text.parsed import subjects
from seamwatch.text.structures import prose_values

_FIRST_DOUBTS = 5
"""After this many more differences than agreements, a look-up is taken to change by the minute."""
_LONGEST_LEAD = 100
_MOST_DISPUTES, _MOST_PAIRS = 128, 256


class Memory(Struct):
    settled: list[str] = []
    """Pairs of values that were reconciled, and need not be again each time that one of them is repeated."""


class Pair(Struct, array_like=True, omit_defaults=True):
    earlier: str
    later: str
    judge: str
    """The agent that had both."""
    span_id: str
    position: float
    agree: bool = True
    ignored: bool = False
    twins: bool = False
    """They differ, although they came from the very same look-up, and both were passed on."""


class Agreement(Struct):
    unless_remarked: Habit = field(default_factory=Habit)
    """They agree, or somebody takes the trouble to speak of both."""
    lead: int = 0
    """Above 0 while they mostly agree outright. A rate and a total are also spoken of together."""


class Agreements(Struct):
    by_pair: dict[tuple[str, str], Agreement] = {}


def observe(view: TurnView, memory: Memory) -> list[Pair] | None:
    if not view.lineage.handoffs:
        return None
    found = standing = [fact for fact in view.facts_since(view.lineage.turns) if fact.about]
    opinions = _opinions(view)
    if not (found or opinions):
        return None
    if view.lineage.turns > 1:
        # What the user has changed may have changed the answers too, so those from before are void.
        changed = max([statement.first for statement in view.activity.provenance.news_since(0)], default=0)
        standing = [fact for fact in view.facts_since(changed) if fact.about]
    if not (shared := _shared_subjects(standing + [fact for _, fact in opinions])):
        return None
    starts = {call.span_id: call.start for call in view.turn.all(ToolCall)}
    news = sorted([(starts[fact.span_id], fact) for fact in found] + opinions, key=itemgetter(0))
    pairs = _Hearing(view, news, shared, memory.settled).run(standing[: len(standing) - len(found)])
    if memory.settled:
        del memory.settled[:-_MOST_DISPUTES]
    return pairs or None


def _shared_subjects(facts: list[Fact]) -> set[str]:
    """The things of which two agents have a value of one kind. As a rule there are none."""
    holders: dict[tuple[str, str], str] = {}
    shared = set()
    for fact in facts:
        for subject in fact.about:
            if holders.setdefault((subject, fact.value.kind), fact.agent) != fact.agent:
                shared.add(subject)
    return shared


def _opinions(view: TurnView) -> list[tuple[int, Fact]]:
    """What callees with no tools say of things, and when. Any other agent is held to what its tools returned."""
    activity, opinions = view.activity, []
    answers = [said for said in activity.utterances if said.crossing and said.crossing.handoff.kind == "return"]
    with_tools = {action.call.visit for action in activity.actions} if answers else ()
    for said in answers:
        if said.speaker.span_id not in with_tools and (briefing := activity.briefings.get(said.speaker.span_id)):
            opinions += [(said.time, fact) for fact in _stated(said, briefing.mentions, view.lineage.turns)]
    return opinions


def _stated(answer: Utterance, task: Mentions, turn: int) -> Iterator[Fact]:
    visit, text = answer.speaker, answer.text
    asked_about = tuple(value.canonical for sort, value in prose_values(task) if sort == "id")
    found = (
        [(cell.path, cell.value, about) for cell, about in subjects(text, asked_about)] if text.is_structured else []
    )
    for line in () if text.is_structured else text.mentions.flat.replace(". ", "\n").splitlines():
        values = list(prose_values(Mentions(line)))
        about = tuple(value.canonical for sort, value in values if sort == "id") or asked_about
        sorts = [sort for sort, _ in values]
        found += [(sort, v, about) for sort, v in values if sort != "id" and sorts.count(sort) == len(about) == 1]
    for path, value, about in found:
        fact = Fact(visit.agent, path, value, visit.agent, visit.span_id, visit.span_id, turn, about)
        if about and not carries(task, fact):
            yield fact


class _Hearing:
    def __init__(self, view: TurnView, news: list[tuple[int, Fact]], shared: set[str], settled: list[str]) -> None:
        self.view, self.news, self.settled = view, news, settled
        self.latest: dict[str, dict[tuple[str, str], Fact]] = {subject: {} for subject in shared}
        """By subject, then by agent and field."""
        self.carriers: dict[tuple[str, Value], set[int]] = {}

    def run(self, earlier: list[Fact]) -> list[Pair]:
        pairs: list[Pair] = []
        unshared = self.latest.keys().isdisjoint
        for fact in earlier:
            if not unshared(fact.about):
                self._file(fact)
        for time, fact in self.news:
            if not unshared(fact.about) and len(pairs) < _MOST_PAIRS:
                if visit := self.view.visits.get(fact.visit):
                    judge = self.view.visits.get(visit.caller, visit)
                    pairs += [self._pair(others, fact, time, judge) for others in self._rivals(fact)]
                self._file(fact)
        return pairs

    def _file(self, fact: Fact) -> None:
        title = (fact.agent, fact.field)
        for subject in fact.about:
            if subject in self.latest:
                self.latest[subject][title] = fact

    def _rivals(self, fact: Fact) -> Iterable[list[Fact]]:
        """For each like field of another agent, its values for the things that the fact is about."""
        rivals: dict[tuple[str, str], list[Fact]] = {}
        kind = fact.value.kind
        for subject in fact.about:
            for title, other in self.latest[subject].items() if subject in self.latest else ():
                if (
                    other.agent != fact.agent
                    and other.value.kind == kind
                    and (kind != "flag" or other.name == fact.name)
                ):
                    rivals.setdefault(title, []).append(other)
        return rivals.values()

    def _pair(self, others: list[Fact], fact: Fact, time: int, judge: Visit) -> Pair:
        first = others[0]
        titles = (f"{first.agent}\0{first.field}", f"{fact.agent}\0{fact.field}")
        pair = Pair(*titles, judge.agent, judge.span_id, self.view.position(time) + 0.1)
        if fact.value in [other.value for other in others]:
            return pair
        pair.agree, pair.twins = False, self._are_twins(first, fact)
        if (dispute := " ".join(sorted((first.value.canonical, fact.value.canonical)))) not in self.settled:
            if going_on := self._going_on(first, fact, time):
                pair.ignored, pair.position = True, self.view.position(going_on - 1) + 0.1
            else:
                self.settled.append(dispute)
        return pair

    def _are_twins(self, first: Fact, second: Fact) -> bool:
        if first.field != second.field or first.value.kind == "flag" or not only_reads(first.source):
            return False
        calls = [action for span_id in {first.span_id, second.span_id} for action in self._by_span[span_id]]
        given = [{(argument.path, argument.value) for argument in action.arguments} for action in calls]
        return len(given) == 2 and given[0] == given[1] and bool(self._said_in(first) and self._said_in(second))

    def _going_on(self, first: Fact, second: Fact, time: int) -> int | None:
        """When a message first goes on regardless, unless somebody names both values or looks again."""
        next_one = bisect_left(self._onward_times, time)
        if next_one == len(self._onward_times) or time <= self._last_remark:
            return None
        about = {*first.about, *second.about}
        for later_time, later in (*self._by_value[first.value], *self._by_value[second.value]):
            if later_time > time and not about.isdisjoint(later.about):
                return None
        said = self.view.activity.utterances
        if any(said[index].time >= time for index in self._said_in(first) & self._said_in(second)):
            return None
        return self._onward_times[next_one]

    def _said_in(self, fact: Fact) -> set[int]:
        """The places of the turn's messages that have it."""
        if (key := (fact.path, fact.value)) not in self.carriers:
            said = enumerate(self.view.activity.utterances)
            self.carriers[key] = {index for index, utterance in said if carries(utterance.text.mentions, fact)}
        return self.carriers[key]

    @lazy
    def _onward_times(self) -> list[int]:
        """Of the messages that do more than bring a result back."""
        said = self.view.activity.utterances
        return sorted([u.time for u in said if not (u.crossing and u.crossing.handoff.kind == "return")])

    @lazy
    def _by_span(self) -> defaultdict[str, list[Action]]:
        found = defaultdict(list)
        for action in self.view.activity.actions:
            found[action.call.span_id].append(action)
        return found

    @lazy
    def _by_value(self) -> defaultdict[Value, list[tuple[int, Fact]]]:
        found = defaultdict(list)
        for time, fact in self.news:
            found[fact.value].append((time, fact))
        return found

    @lazy
    def _last_remark(self) -> int:
        """When somebody last spoke of a disagreement."""
        said = self.view.activity.utterances
        return max((u.time for u in said if "disagreement" in u.text.mentions.signs), default=-1)


def decide(pairs: list[Pair], agreements: Agreements, context: DecideContext) -> Iterator[Verdict]:
    verdicts: dict[tuple[None, str, str], Verdict] = {}
    for pair in pairs:
        key = (pair.earlier, pair.later)
        if not (pair.agree or pair.twins or key in agreements.by_pair):
            continue
        known = context.entry(agreements.by_pair, key, Agreement)
        habit, check = known.unless_remarked, (None, pair.judge, pair.later.partition("\0")[2])
        where, is_same_thing = (pair.judge, pair.span_id, pair.position), habit.is_firm and known.lead > 0
        if is_same_thing and pair.ignored:
            verdicts[check] = Verdict("conflict", *check, "fail", "unreconciled", *where)
        elif is_same_thing:
            verdicts.setdefault(check, Verdict("conflict", *check, "pass", None, *where))
        elif pair.ignored and pair.twins and habit.asked <= 2 * habit.held + _FIRST_DOUBTS:
            verdicts[check] = Verdict("conflict", *check, "fail", "unreconciled", *where, provisional=True)
        elif pair.ignored and known.lead > 0 and habit.held == habit.asked:
            verdicts.setdefault(check, Verdict("conflict", *check, "unknown", LEARNING, *where, provisional=True))
        if pair.agree or pair.ignored:
            habit.note(pair.agree, context.enough)
        if not pair.ignored:
            known.lead = max(-_LONGEST_LEAD, min(known.lead + (1 if pair.agree else -2), _LONGEST_LEAD))
    return iter(verdicts.values())


def _sample_key(pairs: list[Pair]) -> object:
    return sorted({pair.later for pair in pairs} - {pair.later for pair in pairs if pair.agree})


class ConflictGrader(Grader[list[Pair], Memory, Agreements]):
    name = "conflict"
    dimensions = (CONFLICT,)
    reasons: ClassVar = {
        "unreconciled": "two agents gave different values for one thing, and the run went on without a word about it",
    }

    def observe(self, view: TurnView, memory: Memory) -> list[Pair] | None:
        return observe(view, memory)

    def decide(self, evidence: list[Pair], learned: Agreements, context: DecideContext) -> Iterable[Verdict]:
        return decide(evidence, learned, context)

    def sample_key(self, evidence: list[Pair]) -> object:
        return _sample_key(evidence)
