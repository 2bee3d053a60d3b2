"""Turns, and the sessions that they make up."""

from typing import TypeVar

from msgspec import Struct

from seamwatch.model.observation import Observation

DEFAULT_TENANT = "default"

_Kind = TypeVar("_Kind", bound=Observation)


class PipelineKey(Struct, frozen=True, order=True, array_like=True):
    """What identifies a pipeline."""

    tenant: str
    name: str
    environment: str = ""


class Turn(Struct, kw_only=True, tag=True):
    """One closed trace, read into observations."""

    tenant: str = DEFAULT_TENANT
    session_id: str
    trace_id: str
    observations: list[Observation]
    """In order of start."""
    whole: bool = True
    """False when spans are known to be missing: it overflowed, or a parent never came."""
    late: bool = False
    """It holds what arrived for a trace after that trace had closed."""
    received: int = 0
    """When its last span came, by our own clock. The sessions stage takes it out."""

    @property
    def start(self) -> int:
        return min([observation.start for observation in self.observations], default=0)

    @property
    def end(self) -> int:
        return max([observation.end for observation in self.observations], default=0)

    def all(self, kind: type[_Kind]) -> list[_Kind]:
        return [observation for observation in self.observations if type(observation) is kind]


class Session(Struct):
    """The turns that share a session id, oldest first, with their handoffs among the observations."""

    id: str
    pipeline: PipelineKey
    turns: list[Turn]

    def is_known_as(self, prefix: str) -> bool:
        return self.id.startswith(prefix) or any(turn.trace_id.startswith(prefix.lower()) for turn in self.turns)
