"""Noticing that a version which had been withdrawn is back."""

import math

from msgspec import Struct

_BY_CHANCE = -16.0
"""The log chance under which an absence is no luck of the draw."""
_ESTABLISHED, _SUDDEN = 4, 5
_MEMORY, _SUREST = 10, 0.9


class Comeback(Struct, array_like=True):
    """The sessions since a long absence. `left` is the number of the last one before it."""

    left: int
    away: int
    began: int
    sessions: int = 0


class Presence(Struct, omit_defaults=True):
    """How often one version is met, counted in the sessions of its part."""

    gaps: int = 0
    spacing: float = 1.0
    comeback: Comeback | None = None

    @classmethod
    def of(cls, sessions: int, among: int) -> "Presence":
        return cls(_MEMORY, among / sessions)

    def meet(self, session: int, last_session: int, began: int) -> Comeback | None:
        """Gives its comeback once it has been met several times in quick succession, unlike a straggler."""
        away = session - last_session
        if away > 1 and self.gaps >= _ESTABLISHED and self._is_long(away):
            self.comeback = Comeback(last_session, away, began)
        elif away != 1 or self.gaps < _MEMORY or self.spacing > 1.01:
            self.gaps = min(self.gaps + 1, _MEMORY)
            self.spacing += (away - self.spacing) / max(self.gaps - 1, 1)
        if not (comeback := self.comeback):
            return None
        comeback.sessions, comeback.began = comeback.sessions + 1, min(comeback.began, began)
        if comeback.sessions < _ESTABLISHED:
            return None
        self.comeback = None
        took = session - comeback.left - comeback.away
        return comeback if took <= max(_ESTABLISHED, comeback.away / _SUDDEN) else None

    def _is_long(self, away: int) -> bool:
        return (away - 1) * math.log1p(-min(_SUREST, 1 / max(self.spacing, 1))) <= _BY_CHANCE
