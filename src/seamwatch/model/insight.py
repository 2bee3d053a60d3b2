"""What a pipeline's recent sessions say about its shape, and about how its failures spread and add up."""

from typing import Literal

from msgspec import Struct


class EdgeShare(Struct, kw_only=True):
    """How often sessions take one edge, lately and before that."""

    sender: str
    receiver: str
    share: float
    """The share of the latest sessions that take this edge."""
    earlier: float | None
    drift: Literal["new", "vanished", "reweighted"] | None


class Structure(Struct, kw_only=True):
    """A pipeline's call graph: its edges, and how alike consecutive sessions' paths are."""

    edges: list[EdgeShare]
    jaccard: float | None
    """From one run to the next, the share of distinct edges that both take. Reordering leaves it at 1."""
    sequence: float | None
    """From one run to the next, the longest common subsequence of edges over the longer sequence."""


class AgentShare(Struct, kw_only=True):
    """One agent's pass rate, and its part in the pipeline's end-to-end failures."""

    agent: str
    basis: Literal["score", "verdicts"]
    """What counts as a pass: its outside scores passing or, lacking those, no failure starting with it."""
    reached: int
    pass_rate: float
    first_to_fail: int
    gain: float | None
    """An estimate of how much end-to-end success would rise if it always passed."""


class FailTogether(Struct, kw_only=True):
    """Two agents that fail in the same sessions clearly more often than by chance."""

    agents: tuple[str, str]
    sessions: int
    by_chance: float


class Composition(Struct, kw_only=True):
    """How the agents' pass rates combine into the pipeline's end-to-end success rate."""

    sessions: int
    stages: list[AgentShare]
    product: float
    """The share of sessions in which every agent reached would pass, if agents failed independently."""
    observed: float | None
    """The success rate by end-to-end outside scores. Without those, this and `gap` are None."""
    gap: float | None
    gap_error: float | None
    """One standard error of `gap`."""
    gain_basis: Literal["score", "verdicts"]
    fail_together: list[FailTogether]


class Cascades(Struct, kw_only=True):
    """How far failures spread, summed over the recent failed sessions whose first fault was of one dimension."""

    dimension: str
    sessions: int
    mean_radius: float
    recovered: int
    noticed: int
    median_seconds_to_notice: float | None
