"""Scores that arrive apart from the spans that they judge."""

import math
from collections.abc import Iterator, Mapping

from seamwatch.model.observation import ModelCall, Score
from seamwatch.model.session import Turn
from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.digest import digest
from seamwatch.stages.core.expiring_map import ExpiringMap

_MAX_TOGETHER = 100


def is_only_scores(turn: Turn) -> bool:
    return len(turn.all(Score)) == len(turn.observations)


class LooseScores:
    """Finds the session that a score belongs to, and holds scores that arrive before their spans."""

    def __init__(self) -> None:
        self._sessions = ExpiringMap("responses")
        """The session id, by response id."""
        self._waiting = ExpiringMap("scores")

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def size(self) -> int:
        return self._sessions.size + self._waiting.size

    def session_of(self, turn: Turn) -> str:
        """The session id for a turn of scores. Empty if they name only a response that has not been seen."""
        return turn.session_id or (self._sessions.get(_response(turn)) or b"").decode()

    def is_early(self, turn: Turn) -> bool:
        """Whether the scores name no trace, and a response that has not been seen yet."""
        score = turn.all(Score)[0]
        return bool(score.response_id) and not turn.trace_id and self._sessions.get(_response(turn)) is None

    def park(self, turn: Turn, now: float) -> bool:
        """Hold a turn of scores until its response or session appears. False when there is no room."""
        key = _response(turn) if self.is_early(turn) else _session(turn)
        together = self._unpack(self._waiting.get(key))
        if has_room := len(together) < _MAX_TOGETHER:
            self._waiting.put(key, pack([*together, turn]), now)
        return has_room

    def claim(self, turn: Turn, now: float) -> list[Turn]:
        """Note a graded turn's response ids, and return the scores that were waiting for them or for its session."""
        keys = [_key(turn.tenant, "response", call.response_id) for call in turn.all(ModelCall) if call.response_id]
        for key in keys:
            self._sessions.put(key, turn.session_id.encode(), now)
        if not len(self._waiting):
            return []
        return [found for key in (*keys, _session(turn)) for found in self._unpack(self._waiting.pop(key))]

    def overdue(self, parked_by: float, keep_at_most: int, most_bytes: int) -> Iterator[Turn]:
        waiting = self._waiting
        while key := waiting.oldest(
            math.inf if len(waiting) > keep_at_most or waiting.size > most_bytes else parked_by
        ):
            yield from self._unpack(waiting.pop(key))

    def forget(self, seen_by: float, keep_at_most: int) -> int:
        return self._sessions.forget(seen_by, keep_at_most)

    def save(self) -> dict[str, bytes | None]:
        return self._sessions.save() | self._waiting.save()

    def load(self, parts: Mapping[str, bytes]) -> None:
        self._sessions.load(parts)
        self._waiting.load(parts)

    @staticmethod
    def _unpack(packed: bytes | None) -> list[Turn]:
        return unpack(packed, list[Turn]) if packed else []


def _response(turn: Turn) -> str:
    return _key(turn.tenant, "response", turn.all(Score)[0].response_id)


def _session(turn: Turn) -> str:
    return _key(turn.tenant, "session", turn.session_id)


def _key(tenant: str, kind: str, name: str) -> str:
    return digest(tenant, kind, name)
