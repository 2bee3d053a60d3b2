"""What a pipeline's recent sessions say about its shape, and about how its failures spread and add up."""

from typing import Literal

from msgspec import Struct


class EdgeShare(Struct, kw_only=True):
    sender: str
    receiver: str
    share: float
    """Of the latest sessions, those that take this edge."""
    earlier: float | None
    drift: Literal["new", "vanished", "reweighted"] | None


class Structure(Struct, kw_only=True):
    edges: list[EdgeShare]
    jaccard: float | None
    """From one run to the next, the share of distinct edges that both take. Reordering leaves it at 1."""
    sequence: float | None
    """From one run to the next, the longest common subsequence of edges over the longer sequence."""


class AgentShare(Struct, kw_only=True):
    agent: str
    basis: Literal["score", "verdicts"]
    """It passes when its outside scores do or, lacking those, when no failure starts with it."""
    reached: int
    pass_rate: float
    first_to_fail: int
    gain: float | None
    """An estimate of how much end-to-end success would rise if it always passed."""


class FailTogether(Struct, kw_only=True):
    agents: tuple[str, str]
    sessions: int
    by_chance: float


class Composition(Struct, kw_only=True):
    sessions: int
    stages: list[AgentShare]
    product: float
    """The share of sessions that would pass every stage that they reach, if stages failed independently."""
    observed: float | None
    """By end-to-end outside scores. Without those there is no gap: our own verdicts on both sides would invent one."""
    gap: float | None
    gap_error: float | None
    """One standard error."""
    gain_basis: Literal["score", "verdicts"]
    fail_together: list[FailTogether]


class Cascades(Struct, kw_only=True):
    """The recent failed sessions whose first fault was of one dimension."""

    dimension: str
    sessions: int
    mean_radius: float
    recovered: int
    noticed: int
    median_seconds_to_notice: float | None
