"""A pipeline's recent sessions: what failed in each, and which versions each met."""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from seamwatch.model.incident import Counts
from seamwatch.model.span import SECOND
from seamwatch.trends.statistics import rise

LENGTH = 3_000
_MAX_HOPS = 64
_PER_SECOND = 4
"""Heavy traffic is thinned to this, so that the history always reaches back well beyond a blip."""


class Row(Struct, array_like=True):
    session_id: str
    trace_id: str
    segment: str
    began: int
    time: int
    failed: dict[int, bool]
    """By series."""
    versions: dict[int, int]
    """By part."""
    hops: list[int] = []
    """Its edges, in order."""
    efforts: dict[int, tuple[float, int]] = {}
    """By agent, in order of first visit: seconds and tokens."""
    culprits: list[int] = []
    """The agents with which a failure started, by our own verdicts."""

    def absorb(self, later: "Row") -> None:
        """Take in a further turn, but for its verdicts."""
        self.versions = later.versions | self.versions
        self.hops = (self.hops + later.hops)[:_MAX_HOPS]
        self.culprits += [agent for agent in later.culprits if agent not in self.culprits]
        for agent, (seconds, tokens) in later.efforts.items():
            so_far = self.efforts.get(agent, (0.0, 0))
            self.efforts[agent] = (so_far[0] + seconds, so_far[1] + tokens)


class History(Struct):
    rows: dict[str, Row] = {}
    """By session id, oldest first."""

    def add(self, row: Row, sessions_per_second: float, number: int) -> None:
        """Thinning goes by the session's number, since picking by time would prefer the slow and the first."""
        if len(self.rows) >= LENGTH // 3 and number % max(1, round(sessions_per_second / _PER_SECOND)):
            return
        self.rows.pop(row.session_id, None)
        self.rows[row.session_id] = row
        if len(self.rows) > LENGTH + LENGTH // 30:
            for session_id in list(islice(self.rows, len(self.rows) - LENGTH)):
                del self.rows[session_id]

    def since(self, time: int) -> list[Row]:
        """In order of start, which is the order in which a rollout reaches sessions."""
        return sorted((row for row in self.rows.values() if row.time >= time), key=lambda row: row.began)


class Pace(Struct):
    """A pipeline's span time, proof against a session with a wrong date, and how fast sessions come."""

    latest: list[int] = []
    sessions: int = 0
    gap: float = 0.0

    @property
    def now(self) -> int:
        return sorted(self.latest)[(len(self.latest) - 1) // 2] if self.latest else 0

    @property
    def per_second(self) -> float:
        return SECOND / max(self.gap, 1_000)

    def observe(self, time: int, is_new_session: bool) -> None:
        before = self.now or time
        self.latest = [*self.latest[-2:], time]
        self.sessions += is_new_session
        memory = min(max(self.sessions, 1), 500)
        self.gap += (min(max(self.now - before, 0), 600 * SECOND) - self.gap * is_new_session) / memory

    def believable(self, time: int) -> int:
        return time if abs(time - self.now) < 30 * 86_400 * SECOND else self.now


def count(rows: Iterable[Row], series: int) -> Counts:
    outcomes = [row.failed[series] for row in rows if series in row.failed]
    return Counts(len(outcomes), sum(outcomes))


def best_step(rows: list[Row], series: int, prior: Counts) -> tuple[int, float]:
    """When a single rise in the series fits best, and how well. `prior` is what came before the rows."""
    total, before = count(rows, series) + prior, prior
    best = (rows[-1].began, 0.0)
    for row in rows:
        if (failed := row.failed.get(series)) is not None:
            if failed and (fit := rise(before, total - before)) > best[1]:
                best = (row.began, fit)
            before += Counts(1, failed)
    return best


def association(rows: list[Row], one: int, other: int) -> float:
    """How much more often than by chance two series fail in the same sessions, in nats."""
    without = count((row for row in rows if row.failed.get(one) is False), other)
    return rise(without, count((row for row in rows if row.failed.get(one)), other))
