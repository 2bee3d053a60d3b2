"""Conflict: did two agents give different values for the same thing, and did the run go on as if they had not?

Two values are of the same thing when their records share an id or a name, and their fields normally agree.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter

from msgspec import Struct, field

from seamwatch.contracts.habits import Habit
from seamwatch.facts.compare import carries
from seamwatch.facts.extract import prose_values
from seamwatch.facts.language import notes_disagreement, only_reads
from seamwatch.facts.mentions import Mentions
from seamwatch.facts.text import subjects
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.fact import Fact, Value
from seamwatch.model.observation import ToolCall
from seamwatch.model.verdict import LEARNING, Verdict
from seamwatch.sessions.account import Utterance

_FIRST_DOUBTS = 5
"""After this many more differences than agreements, a look-up is taken to change by the minute."""
_LONGEST_LEAD = 100
_MOST_DISPUTES, _MOST_PAIRS = 128, 256


class Memory(Struct):
    settled: list[str] = []
    """Pairs of values that were reconciled, and need not be again each time that one of them is repeated."""


class Pair(Struct, array_like=True):
    earlier: str
    later: str
    agree: bool
    ignored: bool
    twins: bool
    """They came from the very same look-up, and both were passed on."""
    judge: str
    """The agent that had both."""
    span_id: str
    position: float


class Agreement(Struct):
    unless_remarked: Habit = field(default_factory=Habit)
    """They agree, or somebody takes the trouble to speak of both."""
    lead: int = 0
    """Above 0 while they mostly agree outright. A rate and a total are also spoken of together."""


class Agreements(Struct):
    by_pair: dict[tuple[str, str], Agreement] = {}


def observe(scene: Scene) -> list[Pair] | None:
    if not scene.lineage.handoffs:
        return None
    starts = {call.span_id: call.start for call in scene.turn.all(ToolCall)}
    found = [fact for fact in scene.lineage.facts if fact.about]
    news = [(starts[fact.span_id], fact) for fact in found if fact.span_id in starts]
    news += [(utterance.time, fact) for utterance in scene.account.utterances for fact in _opinions(utterance, scene)]
    if not news:
        return None
    with scene.memory("conflict", Memory) as memory:
        hearing = _Hearing(scene, sorted(news, key=itemgetter(0)), memory)
        pairs = hearing.run([fact for fact in found if fact.span_id not in starts])
        del memory.settled[:-_MOST_DISPUTES]
    return pairs or None


def _title(fact: Fact) -> str:
    return f"{fact.agent}\0{fact.field}"


def _opinions(utterance: Utterance, scene: Scene) -> Iterator[Fact]:
    """What a callee with no tools says of a thing. Any other agent is held to what its tools returned."""
    visit, text = utterance.speaker, utterance.text
    briefing = scene.account.briefings.get(visit.span_id)
    if not (utterance.crossing and utterance.crossing.handoff.kind == "return" and briefing):
        return
    if any(action.visit is visit for action in scene.account.actions):
        return
    task = briefing.mentions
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
        fact = Fact(visit.agent, path, value, visit.agent, visit.span_id, visit.span_id, scene.lineage.turns, about)
        if about and not carries(task, fact):
            yield fact


class _Hearing:
    def __init__(self, scene: Scene, news: list[tuple[int, Fact]], memory: Memory) -> None:
        self.scene, self.news, self.settled = scene, news, memory.settled
        self.latest: defaultdict[str, dict[str, Fact]] = defaultdict(dict)
        self.by_value: defaultdict[Value, list[tuple[int, Fact]]] = defaultdict(list)
        for time, fact in news:
            self.by_value[fact.value].append((time, fact))
        self.changed = max((statement.first for statement in scene.account.provenance.news_since(0)), default=0)
        """What the user has changed may have changed the answers too, so those before this turn are void."""

    def run(self, earlier: list[Fact]) -> list[Pair]:
        pairs: list[Pair] = []
        for fact in earlier:
            self._file(fact)
        for time, fact in self.news:
            if len(pairs) < _MOST_PAIRS:
                pairs += self._pairs(fact, time)
            self._file(fact)
        return pairs

    def _file(self, fact: Fact) -> None:
        for subject in fact.about if fact.turn >= self.changed else ():
            self.latest[subject][_title(fact)] = fact

    def _pairs(self, fact: Fact, time: int) -> Iterator[Pair]:
        if not (visit := self.scene.visits.get(fact.visit)):
            return
        judge = self.scene.visits.get(visit.caller, visit)
        rivals: defaultdict[str, list[Fact]] = defaultdict(list)
        for subject in fact.about:
            for title, other in self.latest[subject].items():
                is_alike = other.value.kind == fact.value.kind and (
                    fact.value.kind != "flag" or other.name == fact.name
                )
                if is_alike and other.agent != fact.agent:
                    rivals[title].append(other)
        for title, others in rivals.items():
            agree = any(other.value == fact.value for other in others)
            dispute = " ".join(sorted((others[0].value.canonical, fact.value.canonical)))
            going_on = None if agree or dispute in self.settled else self._going_on(others[0], fact, time)
            if not (agree or going_on or dispute in self.settled):
                self.settled.append(dispute)
            position = self.scene.position(going_on.time - 1 if going_on else time) + 0.1
            yield Pair(
                title,
                _title(fact),
                agree,
                bool(going_on),
                self._are_twins(others[0], fact),
                judge.agent,
                judge.span_id,
                position,
            )

    def _are_twins(self, first: Fact, second: Fact) -> bool:
        if first.field != second.field or first.value.kind == "flag" or not only_reads(first.source):
            return False
        account = self.scene.account
        calls = [action for action in account.actions if action.call.span_id in (first.span_id, second.span_id)]
        given = [{(argument.path, argument.value) for argument in action.arguments} for action in calls]
        said = (any(carries(u.text.mentions, fact) for u in account.utterances) for fact in (first, second))
        return len(given) == 2 and given[0] == given[1] and all(said)

    def _going_on(self, first: Fact, second: Fact, time: int) -> Utterance | None:
        """The first message that goes on regardless, unless somebody names both values or looks again."""
        about = {*first.about, *second.about}
        for later_time, later in (*self.by_value[first.value], *self.by_value[second.value]):
            if later_time > time and not about.isdisjoint(later.about):
                return None
        afterwards = [utterance for utterance in self.scene.account.utterances if utterance.time >= time]
        if any(carries(u.text.mentions, first) and carries(u.text.mentions, second) for u in afterwards):
            return None
        if self._last_remark >= time:
            return None
        return next((u for u in afterwards if not (u.crossing and u.crossing.handoff.kind == "return")), None)

    @cached_property
    def _last_remark(self) -> int:
        """When somebody last spoke of a disagreement."""
        said = self.scene.account.utterances
        return max((u.time for u in said if notes_disagreement(u.text.mentions.flat)), default=-1)


def decide(pairs: list[Pair], agreements: Agreements, bench: Bench) -> Iterator[Verdict]:
    enough = bench.rules.learning.sessions
    verdicts: dict[tuple[None, str, str], Verdict] = {}
    for pair in pairs:
        key = (pair.earlier, pair.later)
        if not (pair.agree or pair.twins or key in agreements.by_pair):
            continue
        known = bench.entry(agreements.by_pair, key, Agreement)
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
            habit.note(pair.agree, enough)
        if not pair.ignored:
            known.lead = max(-_LONGEST_LEAD, min(known.lead + (1 if pair.agree else -2), _LONGEST_LEAD))
    return iter(verdicts.values())


def _gist(pairs: list[Pair]) -> object:
    return sorted({pair.later for pair in pairs} - {pair.later for pair in pairs if pair.agree})


GRADER = Grader("conflict", list[Pair], Agreements, observe, decide, _gist)
