"""Holding what each agent was told against what it sent on."""

from msgspec import Struct

from seamwatch.graders.carried.evidence import ANY_TOOL, Carriage, Destination, Passage, Result, Told
from seamwatch.graders.carried.outlets import Outlet, Sent, outlets
from seamwatch.graders.carried.user_changes import UserChanges
from seamwatch.grading.view import TurnView
from seamwatch.lineage.derivation import derivation
from seamwatch.lineage.state import Statement, latest
from seamwatch.lineage.values import SHORTEST_ID, TracedValue, cue, find_in
from seamwatch.model.fact import USER
from seamwatch.model.limits import LONG_SESSION, LONG_TURN
from seamwatch.primitives.bounded import keep_latest

_MOST_OUTLETS, _MOST_TOLD = 64, 60
_ALWAYS, _LATE, _OFFERED, _REPEATED = 0, cue("late"), cue("offered"), cue("repeated")
_UNSAID = ("derived", "plausible", "invented")
_COMMON = ("count", "month", "date")
_THINGS = ("id", "path", "link", "email", "name")
"""What a task names to be acted on."""


class UsedOutlets(Struct, array_like=True):
    last_turns: dict[str, int] = {}


def carriage(view: TurnView, memory: UsedOutlets) -> Carriage | None:
    finder, destinations = _PassageFinder(view), []
    found = outlets(view)
    view.activity.note_limit(LONG_TURN, len(found) > _MOST_OUTLETS)
    del found[_MOST_OUTLETS:]
    for outlet in found:
        last_used = 0 if outlet.visit.caller else memory.last_turns.get(_name(outlet), 0)
        if outlet.is_whole and (passages := finder.passages(outlet, last_used)):
            briefing = view.activity.briefings.get(outlet.visit.span_id)
            asker, last = briefing.handoff.sender if briefing else USER, outlet.quote(outlet.sendings[-1])
            destinations.append(Destination(asker, outlet.receiver, outlet.is_tool, outlet.at, last, passages))
    memory.last_turns |= dict.fromkeys(map(_name, found), view.lineage.turns)
    keep_latest(memory.last_turns, _MOST_OUTLETS)
    return Carriage(finder.told, destinations, view.lineage.turns > 1) if destinations else None


def _name(outlet: Outlet) -> str:
    return f"{outlet.visit.agent}\0{outlet.receiver}"


class _Heard:
    """The values that an agent had when it sent something."""

    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements
        self._known = {(said.value.key, said.value.dimension) for said in statements}
        self._keys = [key for key, _ in self._known]

    def __contains__(self, value: TracedValue) -> bool:
        return (value.key, value.dimension) in self._known

    def has_in_several_units(self, value: TracedValue) -> bool:
        """As in "two guests for two nights"."""
        return self._keys.count(value.key) > 1


class _PassageFinder:
    def __init__(self, view: TurnView) -> None:
        self.view, self.turn, self.statements = view, view.lineage.turns, view.lineage.statements
        self.changes = UserChanges(view.lineage)
        self.answers = {c.handoff.sender_visit for c in view.crossings if c.handoff.kind == "return"}
        self.offered = {said.value.key for said in self.statements if said.listener == USER and said.turn < self.turn}
        self.told: list[Told] = []
        self._indexes: dict[int, int] = {}

    def passages(self, outlet: Outlet, last_used: int) -> list[Passage]:
        heard, passages = self._heard(outlet), []
        if not heard.statements:
            return []
        found = [
            (said, outlet.find(said.value, by_unit=heard.has_in_several_units(said.value))) for said in heard.statements
        ]
        arrived = [said for said, there in found if there]
        arrived_sorts = [said.value.sort for said in arrived]
        is_aside = outlet.receiver == USER and set(arrived_sorts) <= {"name"}
        for said, there in found:
            if there and outlet.was_received(said.value) is not False:
                passage: Passage | None = Passage(0, "arrived", found=there)
            elif self.changes.is_replaced(said, arrived):
                continue
            else:
                passage = Passage(0, "missing") if there else self._absence(said, outlet, heard)
            if passage and not (is_aside and passage.result == "missing"):
                passage.told, passage.is_repeat = self._index(said), said.turn <= last_used
                passage.has_peers = arrived_sorts.count(said.value.sort) > bool(there)
                passages.append(passage)
        return passages

    def _heard(self, outlet: Outlet) -> _Heard:
        """Each value once, as the agent first had it."""
        visit, briefing = outlet.visit, self.view.activity.briefings.get(outlet.visit.span_id)
        own = visit.span_id if visit.caller else ""
        earlier = [said for said in self.statements if said.turn < self.turn or said.time <= outlet.time]
        heard = [said for said in earlier if (said.listener, said.visit) == (visit.agent, own)]
        if not own:
            heard += [s for s in earlier if (s.speaker, s.listener) == (visit.agent, USER) and s.turn < self.turn]
        if briefing and briefing.messages and len(briefing.messages) > 1:  # a shared history
            heard += [said for said in self.changes.statements if find_in(briefing.mentions, said.value)]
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
        self.view.activity.note_limit(LONG_SESSION, len(distinct) > _MOST_TOLD)
        return _Heard(latest(list(distinct.values()), _MOST_TOLD))

    def _absence(self, said: Statement, outlet: Outlet, heard: _Heard) -> Passage | None:
        """None where nothing can be said, not even that it is missing."""
        value = said.value
        if outlet.receiver != ANY_TOOL:
            others = [(s, v) for s in outlet.sendings for v in s.values if v.is_like(value) and v.key != value.key]
            if wrong := _misread(value, outlet, heard) or self.changes.stale(said, others, outlet):
                return wrong
            new = [(s, v) for s, v in others if not v.inherited and v not in heard]
            if any(v.source in _UNSAID for _, v in new) and (outlet.is_troubled or self.changes.may_have_shifted(said)):
                return None
            is_a_step = said.turn > 1 and _is_in_words(value)  # as the "two" of "two more" may be
            if not is_a_step and (wrong := self._stand_in(said, new, outlet)):
                return wrong
        if outlet.is_troubled or _is_in_words(value):
            return None
        is_excused = _is_implied(value, outlet) or self._is_echo(said, outlet) or outlet.was_received(value)
        return Passage(0, "excused" if is_excused else "missing")

    def _stand_in(self, said: Statement, new: list[Sent], outlet: Outlet) -> Passage | None:
        """Any session has an origin for a small count, a month or a date, so it need only be the sole new one."""
        value = said.value
        like = [(sending, other) for sending, other in new if _could_stand_in(other, value, outlet)]
        is_sole = value.sort in _COMMON and len({other.key for _, other in like}) == 1 and not outlet.is_troubled
        if not (wrong := [(s, v) for s, v in like if is_sole or v.source in ("plausible", "invented")]):
            return None
        sending, other = max(wrong, key=lambda pair: (pair[1].source == "invented", pair[1].tie(value)))
        is_tied = other.source == "invented" and other.tie(value) > 1
        if not is_tied and self._is_echo(said, outlet):
            return None
        result: Result = "contradicted" if self.changes.is_settled(value) else "altered"
        return Passage(0, result, found=outlet.quote(sending, other.written), is_tied=is_tied)

    def _is_echo(self, said: Statement, outlet: Outlet) -> bool:
        """The listener knows it already. The user has yet to hear only what a delegate has just found."""
        if outlet.receiver == USER:
            return said.quote.span_id not in self.answers or said.value.key in self.offered or said.value.source == USER
        return not outlet.is_tool and said.speaker == outlet.receiver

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


def _could_stand_in(other: TracedValue, value: TracedValue, outlet: Outlet) -> bool:
    """Not the "two" of "do two things", nor the end of a period that is given in place of its start."""
    if other.sort != value.sort or (_is_in_words(other) and other.tie(value) <= 1):
        return False
    return other.source != "derived" or not _is_implied(value, outlet)


def _is_implied(value: TracedValue, outlet: Outlet) -> bool:
    if value.sort not in ("date", "time", "duration"):
        return False
    beside = [other for sending in outlet.sendings for other in sending.values]
    return derivation(value, beside, beside) == "derived"


def _is_in_words(value: TracedValue) -> bool:
    """As "six dozen" is, which we read only in part."""
    return bool(value.quantities) and value.written[:1].isalpha() and not any(map(str.isdigit, value.written))


def _misread(value: TracedValue, outlet: Outlet, heard: _Heard) -> Passage | None:
    """The same digits with another unit or currency."""
    if not value.dimension or len(value.key) == 1 or heard.has_in_several_units(value):
        return None
    for sending in outlet.sendings:
        for other in sending.index.by_key.get(value.key, ()):
            if other.dimension == value.dimension:
                return Passage(0, "altered", found=outlet.quote(sending, other.written), is_tied=True)
    return None
