"""Leaving whole sessions of the busiest pipeline ungraded, while the log says that the stages are overloaded."""

from collections.abc import Mapping
from heapq import nlargest

from msgspec import Struct

from seamwatch.config.rules import Rules
from seamwatch.model.observation import ToolCall, Visit
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.primitives.codec import pack, unpack
from seamwatch.primitives.digest import digest
from seamwatch.stages.core.expiring_map import ExpiringMap
from seamwatch.stages.sessions.open_session import SessionSummary, pipeline_of

ONE_IN = 10
_PART = "shedding"
_LEASE_STEPS = 3
"""An `Overload` holds for this many `sessions.max_step`, so sampling ends by itself when no more come."""
_HALF_LIFE = 15.0
_CHARACTERS_PER_STEP = 1_000
_OF_THE_BUSIEST, _OF_ALL = 3 / 4, 1 / 4
_FEWEST_TURNS = 50
"""A few very large sessions are no stream to take a sample of."""
_MOST_PIPELINES = 256


class _Load(Struct, array_like=True):
    work: float = 0.0
    turns: int = 0


class _Pressure(Struct):
    """How much work each pipeline has lately brought, graded or not, and until when there is too much."""

    loads: dict[PipelineKey, _Load] = {}
    faded: float = 0.0
    until: float = 0.0
    peak: float = 0.0
    """The most work that one pipeline has had in this overload."""
    peaked: PipelineKey | None = None

    def note(self, pipeline: PipelineKey, turn: Turn) -> None:
        load = self.loads.get(pipeline) or self.loads.setdefault(pipeline, _Load())
        results = sum(len(call.result or "") for call in turn.all(ToolCall))
        load.work += len(turn.observations) + results / _CHARACTERS_PER_STEP
        load.turns += 1
        if load.work > self.peak:
            self.peak, self.peaked = load.work, pipeline
        if len(self.loads) > 2 * _MOST_PIPELINES:
            self.loads = dict(nlargest(_MOST_PIPELINES, self.loads.items(), key=lambda entry: entry[1].work))

    def fade(self, now: float) -> None:
        if now - self.faded >= _HALF_LIFE:
            halved = ((key, _Load(load.work / 2, load.turns)) for key, load in self.loads.items())
            self.loads, self.faded = {key: load for key, load in halved if load.work >= 1}, now

    def is_hot(self, pipeline: PipelineKey) -> bool:
        own, works = self.loads[pipeline], [load.work for load in self.loads.values()]
        # A backlog outlasts its cause, on Kafka by hours. What is busiest once that has stopped is not hot.
        floor = self.peak / ONE_IN if pipeline == self.peaked else self.peak * _OF_ALL
        least = max(_OF_THE_BUSIEST * max(works), _OF_ALL * sum(works), floor)
        return own.turns >= _FEWEST_TURNS and own.work >= least

    def extend(self, now: float, until: float) -> None:
        if now >= self.until:
            self.peaked = max(self.loads, key=lambda pipeline: self.loads[pipeline].work, default=None)
            self.peak = self.loads[self.peaked].work if self.peaked else 0.0
        self.until = until


class Shedding:
    """A session's id alone decides, at its first turn, and the rest of the session follows whatever the load."""

    def __init__(self, open_sessions: ExpiringMap, ended_sessions: ExpiringMap) -> None:
        self._open, self._ended = open_sessions, ended_sessions
        self._pressure = _Pressure()
        self._left_out = ExpiringMap("left_out")
        """By session, when it began."""

    def overloaded(self, now: float, rules: Rules) -> None:
        self._pressure.extend(now, until=now + _LEASE_STEPS * rules.sessions.max_step)

    def begins_to_leave_out(self, key: str, turn: Turn, now: float) -> PipelineKey | None:
        """For every turn. Gives the pipeline if this is the first turn of a session that is not to be graded."""
        if not (visits := turn.all(Visit)):
            return None
        self._pressure.note(pipeline := pipeline_of(turn.tenant, visits), turn)
        if now >= self._pressure.until or int(digest(key), 16) % ONE_IN == 0 or not self._pressure.is_hot(pipeline):
            return None
        if any(known.get(key) is not None for known in (self._open, self._ended, self._left_out)):
            return None
        self._left_out.put(key, pack(now), now)
        return pipeline

    def leaves_out(self, key: str, now: float, rules: Rules) -> bool:
        if not len(self._left_out) or (began := self._left_out.pop(key)) is None:
            return False
        if now - unpack(began, float) > rules.sessions.max_age:
            self._ended.put(key, pack(SessionSummary()), now)  # like any other at this age, it goes on as a new one
            return False
        self._left_out.put(key, began, now)
        return True

    def expire(self, now: float, rules: Rules) -> int:
        """Gives how many sessions were forgotten early."""
        self._pressure.fade(now)
        waits = rules.sessions
        return self._left_out.forget(now - waits.idle - waits.lateness, rules.limits.remembered_traces)

    def save(self) -> dict[str, bytes | None]:
        return self._left_out.save() | {_PART: pack(self._pressure)}

    def load(self, parts: Mapping[str, bytes]) -> None:
        self._left_out.load(parts)
        self._pressure = unpack(parts[_PART], _Pressure) if _PART in parts else _Pressure()
