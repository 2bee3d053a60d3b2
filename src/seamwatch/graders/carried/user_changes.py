"""Which of the user's values still stand, when the user changes their mind over the turns of a session."""

from seamwatch.graders.carried.evidence import Passage
from seamwatch.graders.carried.outlets import Outlet, Sent
from seamwatch.lineage.state import Lineage, Statement
from seamwatch.lineage.values import NUMERIC, TracedValue, ValueSet
from seamwatch.model.fact import USER

_VAGUE_SORTS = frozenset({"count", "number", "name", "symbol"})
"""A message has several of these for all sorts of reasons, so that one being there says little."""
_FARTHEST_CHANGE = 10
_NAMED_AGAIN = 2
"""What it adds to a tie that the user names the old value beside the new one, as in "not 3 but 4"."""


class UserChanges:
    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self.statements = [said for said in lineage.statements if said.speaker == USER]
        self._firsts = {said.value.key: said for said in reversed(self.statements)}
        self._changes = [said for said in self.statements if said.turn > 1 and self._firsts[said.value.key] is said]

    def is_settled(self, value: TracedValue) -> bool:
        """The user gave it in an earlier turn."""
        first = self._firsts.get(value.key)
        return value.source == USER and first is not None and first.turn < self._lineage.turns

    def is_replaced(self, said: Statement, arrived: list[Statement]) -> bool:
        """The user has since given another, or the same speaker has and that one was passed on."""
        value, passed_on = said.value, {other.value.key for other in arrived} if self._changes else ()
        since = min(said.turn, self._firsts.get(value.key, said).turn)
        for new in reversed(self._changes):
            if new.turn < since:
                break
            if not (new.turn > since or (new.turn == said.turn and not said.is_news)):
                continue
            # To agree to a quoted price gives no new number of boxes.
            if new.value.key == value.key or not (new.is_news or new.value.sort == value.sort):
                continue
            if new.value.is_like(value) if new.value.key in passed_on else _could_replace(new.value, value):
                return True
        # Nothing tells a name that was taken back from one that stands beside the other.
        is_choice = value.sort == "name" and said.speaker == USER and said.turn > 1
        newer = (new for new in arrived if new.speaker == said.speaker and new.time + is_choice > said.time)
        return any(new.value.sort == value.sort for new in newer)

    def may_have_shifted(self, said: Statement) -> bool:
        """By "two more" or "a week later"."""
        sort = said.value.sort
        if sort == "date" and self._lineage.vague_turn > said.turn:
            return True
        steps = ("duration",) if sort in ("date", "time") else ("count", "percent", sort)
        return any(new.turn > said.turn and new.value.sort in steps for new in self.statements)

    def stale(self, absent: Statement, others: list[Sent], outlet: Outlet) -> Passage | None:
        """The absent value is a change of the user's, and one that was current before it was sent in its place."""
        is_users = USER in (absent.speaker, absent.value.source)  # an agent may be passing the change on
        if not is_users or all(new.value.key != absent.value.key for new in self._changes):
            return None
        change = self._firsts[absent.value.key]
        if not (rivals := self._former_values(change, others)):
            return None
        tie, (sending, former) = max(reversed(rivals), key=lambda rival: rival[0])
        is_only_one = len({other.key for _, (_, other) in rivals}) == 1
        is_tied = change.value.sort != "name" and (tie > 1 or is_only_one)
        return Passage(0, "stale", found=outlet.quote(sending, former.written), is_tied=is_tied)

    def _former_values(self, change: Statement, others: list[Sent]) -> list[tuple[int, Sent]]:
        """Those that the change could have replaced, each with how closely it is tied to it."""
        before = self._current_before(change)
        named = ValueSet(old.value for old in self.statements if old.turn == change.turn and not old.is_news)
        found = []
        for sending, other in others:
            olds = [old for old in before if not set(old.keys).isdisjoint(other.keys)]
            if olds and _could_replace(change.value, other):
                tie = max(old.tie(change.value) for old in (*olds, other))
                tie += _NAMED_AGAIN * (other.sort != "name" and any(named.matches(other)))
                if tie > 1 or change.value.sort not in _VAGUE_SORTS:
                    found.append((tie, (sending, other)))
        return found

    def _current_before(self, change: Statement) -> list[TracedValue]:
        earlier = [old for old in self._lineage.statements if old.turn < change.turn]
        if change.is_news:
            return [old.value for old in earlier if USER in (old.speaker, old.listener)]
        # A choice among what was offered replaces only another such choice.
        choices = (old.value for old in earlier if old.speaker == USER and not old.is_news)
        return [value for value in choices if value.sort == change.value.sort]


def _could_replace(new: TracedValue, old: TracedValue) -> bool:
    """A phone number is no new number of seats."""
    if not new.is_like(old):
        return False
    if new.sort not in NUMERIC or (new.dimension and old.dimension) or not (new.quantities and old.quantities):
        return True
    smaller, larger = sorted((abs(new.quantities[0].amount), abs(old.quantities[0].amount)))
    return larger <= _FARTHEST_CHANGE * smaller or new.tie(old) > 1
