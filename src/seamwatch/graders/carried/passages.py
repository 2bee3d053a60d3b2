"""Holding what each agent was told against what it sent on."""

from msgspec import Struct

from seamwatch.graders.carried.evidence import ANY_TOOL, Carriage, Destination, Passage, Result, Told
from seamwatch.graders.carried.outlets import Outlet, Sending, outlets
from seamwatch.grading.view import TurnView
from seamwatch.lineage.derivation import derivation
from seamwatch.lineage.state import Statement
from seamwatch.lineage.values import NUMERIC, SHORTEST_ID, TracedValue, ValueSet, cue, find_in
from seamwatch.model.fact import USER
from seamwatch.primitives.bounded import keep_latest

_MOST_OUTLETS, _MOST_TOLD = 64, 60
_ALWAYS, _LATE, _OFFERED, _REPEATED = 0, cue("late"), cue("offered"), cue("repeated")
_VAGUE_SORTS = frozenset({"count", "number", "name", "symbol"})
"""A message has several of these for all sorts of reasons, so that one being there says little."""
_UNSAID = ("derived", "plausible", "invented")
_THINGS = ("id", "path", "link", "email", "name")
"""What a task names to be acted on."""
_FARTHEST_CHANGE = 10


class UsedOutlets(Struct, array_like=True):
    last_turns: dict[str, int] = {}


def carriage(view: TurnView, memory: UsedOutlets) -> Carriage | None:
    survey, destinations = _PassageFinder(view), []
    found = outlets(view)[:_MOST_OUTLETS]
    for outlet in found:
        last_used = 0 if outlet.visit.caller else memory.last_turns.get(_name(outlet), 0)
        if outlet.is_whole and (passages := survey.passages(outlet, last_used)):
            briefing = view.activity.briefings.get(outlet.visit.span_id)
            asker, last = briefing.handoff.sender if briefing else USER, outlet.quote(outlet.sendings[-1])
            destinations.append(Destination(asker, outlet.receiver, outlet.is_tool, outlet.at, last, passages))
    memory.last_turns |= dict.fromkeys(map(_name, found), view.lineage.turns)
    keep_latest(memory.last_turns, _MOST_OUTLETS)
    return Carriage(survey.told, destinations, view.lineage.turns > 1) if destinations else None


def _name(outlet: Outlet) -> str:
    return f"{outlet.visit.agent}\0{outlet.receiver}"


class _PassageFinder:
    def __init__(self, view: TurnView) -> None:
        self.view, self.turn, self.statements = view, view.lineage.turns, view.lineage.statements
        self.users = [said for said in self.statements if said.speaker == USER]
        self.firsts = firsts = {said.value.key: said for said in reversed(self.users)}
        self.changes = [said for said in self.users if said.turn > 1 and firsts[said.value.key] is said]
        self.first_turns = {key: said.turn for key, said in firsts.items()}
        self.answers = {c.handoff.sender_visit for c in view.crossings if c.handoff.kind == "return"}
        self.offered = {said.value.key for said in self.statements if said.listener == USER and said.turn < self.turn}
        self.told: list[Told] = []
        self._indexes: dict[int, int] = {}

    def passages(self, outlet: Outlet, last_used: int) -> list[Passage]:
        heard, passages = self._heard(outlet), []
        keys = [said.value.key for said in heard]
        found = [outlet.find(said.value, by_unit=keys.count(said.value.key) > 1) for said in heard]
        arrived = [said for said, there in zip(heard, found, strict=True) if there]
        is_aside = outlet.receiver == USER and all(said.value.sort == "name" for said in arrived)
        for said, there in zip(heard, found, strict=True):
            if there and outlet.was_received(said.value) is not False:
                passage: Passage | None = Passage(0, "arrived", found=there)
            elif self._is_replaced(said, arrived):
                continue
            else:
                passage = Passage(0, "missing") if there else self._absence(said, outlet, heard)
            if passage and not (is_aside and passage.result == "missing"):
                passage.told, passage.is_repeat = self._index(said), said.turn <= last_used
                passage.has_peers = any(other.value.sort == said.value.sort and other is not said for other in arrived)
                passages.append(passage)
        return passages

    def _heard(self, outlet: Outlet) -> list[Statement]:
        """Each value once, as the agent first had it."""
        visit, briefing = outlet.visit, self.view.activity.briefings.get(outlet.visit.span_id)
        own = visit.span_id if visit.caller else ""
        earlier = [said for said in self.statements if said.turn < self.turn or said.time <= outlet.time]
        heard = [said for said in earlier if (said.listener, said.visit) == (visit.agent, own)]
        if not own:
            heard += [s for s in earlier if (s.speaker, s.listener) == (visit.agent, USER) and s.turn < self.turn]
        if briefing and briefing.messages and len(briefing.messages) > 1:  # a shared history
            heard += [said for said in self.users if find_in(briefing.mentions, said.value)]
        if outlet.receiver == ANY_TOOL and briefing:
            heard = [said for said in heard if said.speaker == briefing.handoff.sender and said.turn == self.turn]
            heard = [said for said in heard if said.value.sort in _THINGS]
        # Short codes, such as "p99" and "B12", are words.
        heard = [said for said in heard if said.value.sort != "id" or len(said.value.key) >= SHORTEST_ID]
        distinct: dict[tuple[str, str], Statement] = {}
        for said in heard:
            key = (said.value.key, said.value.dimension)
            if key not in distinct or (said.speaker == USER and distinct[key].speaker != USER):
                distinct[key] = said
        return list(distinct.values())[-_MOST_TOLD:]

    def _is_replaced(self, said: Statement, arrived: list[Statement]) -> bool:
        """The user has since given another, or the same agent has and that one was passed on."""
        value = said.value
        since = min(said.turn, self.first_turns.get(value.key, said.turn))
        later = (new for new in self.changes if new.turn > since or (new.turn == said.turn and not said.is_news))
        # To agree to a quoted price gives no new number of boxes.
        later = (new for new in later if new.is_news or new.value.sort == value.sort)
        passed_on = {other.value.key for other in arrived}
        later = (new for new in later if new.value.key in passed_on or _could_replace(new.value, value))
        if any(new.value.key != value.key and new.value.is_like(value) for new in later):
            return True
        # Nothing tells a name that was taken back from one that stands beside the other.
        is_choice = value.sort == "name" and said.speaker == USER and said.turn > 1
        newer = (new for new in arrived if new.speaker == said.speaker and new.time + is_choice > said.time)
        return any(new.value.sort == value.sort for new in newer)

    def _absence(self, said: Statement, outlet: Outlet, heard: list[Statement]) -> Passage | None:
        value = said.value
        others = [(s, v) for s in outlet.sendings for v in s.values if v.is_like(value) and v.key != value.key]
        if outlet.receiver != ANY_TOOL:
            if misread := self._misread(said, outlet, heard):
                return misread
            if self._is_change(said) and (stale := self._stale(self.firsts[value.key], others, outlet)):
                return stale
            known = {(other.value.key, other.value.dimension) for other in heard}
            new = [(s, v) for s, v in others if not v.inherited and (v.key, v.dimension) not in known]
            if any(v.source in _UNSAID for _, v in new) and (outlet.is_troubled or self._may_have_shifted(said)):
                return None
            if not self._is_a_step(said) and (wrong := self._stand_in(said, new, outlet)):
                return wrong
        if outlet.is_troubled or _is_in_words(value):
            return None
        beside = [other for sending in outlet.sendings for other in sending.values]
        is_implied = value.sort in ("date", "time", "duration") and derivation(value, beside, beside) == "derived"
        is_excused = is_implied or self._is_echo(said, outlet) or outlet.was_received(value)
        return Passage(0, "excused" if is_excused else "missing")

    def _misread(self, said: Statement, outlet: Outlet, heard: list[Statement]) -> Passage | None:
        """The same digits with another unit or currency."""
        value = said.value
        if not value.dimension or sum(other.value.key == value.key for other in heard) > 1:
            return None
        for sending in outlet.sendings:
            for other in sending.index.by_key.get(value.key, ()):
                if other.dimension == value.dimension and len(value.key) > 1:
                    return Passage(0, "altered", found=outlet.quote(sending, other.written), is_tied=True)
        return None

    def _stand_in(self, said: Statement, new: list[tuple[Sending, TracedValue]], outlet: Outlet) -> Passage | None:
        """Any session has met most small counts somewhere, so one of those need only be the sole new one."""
        value, like = said.value, [(sending, other) for sending, other in new if other.sort == said.value.sort]
        is_only_count = value.sort == "count" and len({other.key for _, other in like}) == 1 and not outlet.is_troubled
        if not (wrong := [(s, v) for s, v in like if is_only_count or v.source in ("plausible", "invented")]):
            return None
        sending, other = max(wrong, key=lambda pair: (pair[1].source == "invented", _tie(pair[1], value)))
        is_tied = other.source == "invented" and _tie(other, value) > 1
        if not is_tied and self._is_echo(said, outlet):
            return None
        result: Result = "contradicted" if self._is_settled(value) else "altered"
        return Passage(0, result, found=outlet.quote(sending, other.written), is_tied=is_tied)

    def _is_a_step(self, said: Statement) -> bool:
        """As the "two" of "two more" may be."""
        return said.turn > 1 and _is_in_words(said.value)

    def _is_change(self, said: Statement) -> bool:
        """Also when it is an agent that passes the user's change on."""
        return USER in (said.speaker, said.value.source) and any(
            new.value.key == said.value.key for new in self.changes
        )

    def _is_settled(self, value: TracedValue) -> bool:
        return value.source == USER and self.first_turns.get(value.key, self.turn) < self.turn

    def _is_echo(self, said: Statement, outlet: Outlet) -> bool:
        """The listener knows it already. The user has yet to hear only what a delegate has just found."""
        if outlet.receiver == USER:
            return said.quote.span_id not in self.answers or said.value.key in self.offered or said.value.source == USER
        return not outlet.is_tool and said.speaker == outlet.receiver

    def _stale(self, said: Statement, others: list[tuple[Sending, TracedValue]], outlet: Outlet) -> Passage | None:
        """The user's new value is absent, and one that was current before it is there."""
        before = [old for old in self.statements if old.turn < said.turn and USER in (old.speaker, old.listener)]
        if not said.is_news:  # a choice among what was offered replaces only another such choice
            before = [
                old for old in before if old.speaker == USER and not old.is_news and old.value.sort == said.value.sort
            ]
        named = ValueSet(old.value for old in self.users if old.turn == said.turn and not old.is_news)
        ranked: list[tuple[int, int, Sending, TracedValue]] = []
        for sending, other in others:
            if olds := [old.value for old in before if not set(old.value.keys).isdisjoint(other.keys)]:
                tie = max(_tie(old, said.value) for old in (*olds, other)) + 2 * (
                    other.sort != "name" and any(named.matches(other))
                )
                if _could_replace(said.value, other) and (tie > 1 or said.value.sort not in _VAGUE_SORTS):
                    ranked.append((tie, len(ranked), sending, other))
        if not ranked:
            return None
        tie, _, sending, other = max(ranked)
        is_tied = said.value.sort != "name" and (tie > 1 or len({other.key for *_, other in ranked}) == 1)
        return Passage(0, "stale", found=outlet.quote(sending, other.written), is_tied=is_tied)

    def _may_have_shifted(self, said: Statement) -> bool:
        """By "two more" or "a week later"."""
        if said.value.sort == "date" and self.view.lineage.vague_turn > said.turn:
            return True
        by = ("duration",) if said.value.sort in ("date", "time") else ("count", "percent", said.value.sort)
        return any(new.turn > said.turn and new.value.sort in by for new in self.users)

    def _index(self, said: Statement) -> int:
        if id(said) not in self._indexes:
            value, is_users = said.value, said.speaker == USER
            marks = [_LATE] * (is_users and said.turn > 1) + [_OFFERED] * (not is_users and value.key in self.offered)
            general = [_ALWAYS, *marks, *[_REPEATED] * (not said.is_news)]
            self._indexes[id(said)] = len(self.told)
            self.told.append(
                Told(said.speaker, value.sort, general, list(value.cues), said.quote, value.source == USER)
            )
        return self._indexes[id(said)]


def _is_in_words(value: TracedValue) -> bool:
    """As "six dozen" is, which we read only in part."""
    return bool(value.quantities) and value.written[:1].isalpha() and not any(map(str.isdigit, value.written))


def _tie(first: TracedValue, second: TracedValue) -> int:
    """How many of the words beside them, and their unit or shape, two values have in common."""
    return len(set(first.cues).intersection(second.cues))


def _could_replace(new: TracedValue, old: TracedValue) -> bool:
    """A phone number is no new number of seats."""
    if not new.is_like(old):
        return False
    if new.sort not in NUMERIC or (new.dimension and old.dimension) or not (new.quantities and old.quantities):
        return True
    smaller, larger = sorted((abs(new.quantities[0].amount), abs(old.quantities[0].amount)))
    return larger <= _FARTHEST_CHANGE * smaller or _tie(new, old) > 1
