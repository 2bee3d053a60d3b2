"""A pipeline's running counts of verdicts, which its counters in Prometheus show."""

from typing import get_args

from seamwatch.model.status import VerdictTally
from seamwatch.model.verdict import OTHER, Outcome, Verdict
from seamwatch.primitives.room import ESTABLISHED, Door, Table, is_roomy

_Place = tuple[str, str | None, str | None]
"""A dimension, a sender and a receiver."""
StoredTallies = dict[tuple[str, str | None, str | None, Outcome], VerdictTally]
_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class Tallies:
    """A place has a tally for every outcome from the start, so that counts show while still zero."""

    def __init__(self, stored: StoredTallies) -> None:
        self._tallies = stored
        self._places: dict[_Place, None] = dict.fromkeys(key[:3] for key in stored if key[1:3] != (OTHER, OTHER))

    def add(self, verdicts: list[Verdict], trace_id: str, door: Door, most_series: int) -> None:
        tallies, most = self._tallies, -(-most_series // len(_OUTCOMES))
        has_room = is_roomy(self._places, most)
        for verdict in verdicts:
            key = (verdict.dimension, verdict.sender, verdict.receiver, verdict.outcome)
            if not (has_room and (tally := tallies.get(key))):
                tally = self._of(self._place(key[:3], door, most), verdict.outcome)
            tally.count += 1
            tally.trace_id = trace_id

    def _place(self, place: _Place, door: Door, most: int) -> _Place:
        if place[1:] == (OTHER, OTHER):
            return place
        if is_roomy(self._places, most) or door.admits(Table("tallies", most, self._places, self._put_out), place):
            self._places[place] = None
            return place
        return place[0], OTHER, OTHER

    def _of(self, place: _Place, outcome: Outcome) -> VerdictTally:
        dimension, sender, receiver = place
        for each in () if (*place, outcome) in self._tallies else _OUTCOMES:
            blank = VerdictTally(dimension=dimension, sender=sender, receiver=receiver, outcome=each)
            self._tallies[*place, each] = blank
        return self._tallies[*place, outcome]

    def _put_out(self, place: _Place) -> bool:
        """Small counts move to `(other)`. Large ones are dropped, since there they would look like a sudden burst."""
        del self._places[place]
        gone = [self._tallies.pop((*place, outcome)) for outcome in _OUTCOMES]
        for tally in gone if max(tally.count for tally in gone) < ESTABLISHED else ():
            self._of((place[0], OTHER, OTHER), tally.outcome).count += tally.count
        return True
