"""A pipeline's recent sessions: what failed in each, and which versions each met."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import groupby, islice
from operator import attrgetter
from typing import Self

from msgspec import Struct

from seamwatch.primitives.codec import pack, unpack

LENGTH, LONGEST = 3_000, 25_000
"""In sessions. It grows beyond `LENGTH` only to wait for late verdicts."""
MAX_HOPS = 64
UNASKED, PASSED, FAILED = 0, 1, 2

Failures = dict[int, int | bool]
"""By series: false for a pass, and for a failure the number of its reason. `True` is one whose reason is not kept."""

_PAGE = 100
_PER_SECOND = 4
"""Sessions kept per second of heavy traffic, so that the history always reaches back well beyond a blip."""


class SessionRow(Struct, array_like=True, gc=False):
    """One session in the history. Parts, edges, agents and series are given by number."""

    session_id: str
    trace_id: str
    segment: str
    began: int
    time: int
    versions: dict[int, int]
    """Version id by part. Rows share the dict, so it must be replaced and never mutated."""
    hops: tuple[int, ...]
    """Its edges, in order."""
    efforts: dict[int, tuple[float, int]]
    """By agent, in order of first visit: seconds and tokens."""
    culprits: tuple[int, ...]
    """The agents with which a failure started, by our own verdicts."""
    outcomes: bytes = b""
    """For each series up to the last that was asked: `UNASKED`, or `PASSED` plus its value in `Failures`."""
    page: int = 0

    def outcome(self, series: int) -> int:
        return min(self.outcomes[series], FAILED) if series < len(self.outcomes) else UNASKED

    def failures(self, series: Iterable[int]) -> Failures:
        return {number: self.outcomes[number] - PASSED for number in series if self.outcome(number)}

    def answer(self, failures: Failures) -> None:
        """Note, for some series, whether the session failed them."""
        if failures:
            outcomes = bytearray(self.outcomes.ljust(max(failures) + 1, b"\0"))
            for series, failed in failures.items():
                outcomes[series] = PASSED + failed
            self.outcomes = bytes(outcomes)

    def unask(self, series: int) -> None:
        self.outcomes = self.outcomes[:series] + bytes([UNASKED]) + self.outcomes[series + 1 :]

    def absorb(self, later: "SessionRow") -> None:
        """Merge in a later turn of the same session, except for its outcomes."""
        if not later.versions.keys() <= self.versions.keys():
            self.versions = _shared(*(later.versions | self.versions).items())
        self.hops = (self.hops + later.hops)[:MAX_HOPS]
        if later.culprits:
            self.culprits = tuple(dict.fromkeys(self.culprits + later.culprits))
        for agent, (seconds, tokens) in later.efforts.items():
            so_far = self.efforts.get(agent, (0.0, 0))
            self.efforts[agent] = (so_far[0] + seconds, so_far[1] + tokens)


class History:
    """The latest sessions' rows. They are saved in pages, apart from `state`, so only changed pages are written."""

    def __init__(self, added: int = 0) -> None:
        self.rows: dict[str, SessionRow] = {}
        """By session id, oldest first."""
        self.added = added
        self._saved: set[int] = set()
        self._unchanged: set[int] = set()

    def add(self, row: SessionRow, sessions_per_second: float, number: int, reach: int = 0) -> None:
        """Add a row, unless heavy traffic thins it out: by `number`, as picking by time would favour slow sessions.

        Rows that ended less than `reach` before it are kept if there is room.
        """
        if len(self.rows) >= LENGTH // 3 and number % max(1, round(sessions_per_second / _PER_SECOND)):
            return
        if row.session_id in self.rows:
            self.drop(row.session_id)
        row.page, row.versions = self.added // _PAGE, _shared(*row.versions.items())
        self.added += 1
        self._unchanged.discard(row.page)
        self.rows[row.session_id] = row
        if len(self.rows) > LENGTH and self.added % _PAGE == 0:
            for old in list(islice(self.rows.values(), len(self.rows) - LENGTH)):
                if len(self.rows) <= LONGEST and 0 <= row.time - old.time < reach:
                    break
                self.drop(old.session_id)

    def rename(self, part: int, old: int, new: int, since: int) -> None:
        """Give a version another id in the sessions that began from then on."""
        for row in self.rows.values():
            if row.began >= since and row.versions.get(part) == old:
                row.versions = _shared(*(row.versions | {part: new}).items())
                self._unchanged.discard(row.page)

    def starts_after(self, time: int) -> bool:
        return bool(self.rows) and next(iter(self.rows.values())).time > time

    def reopen(self, session_id: str) -> SessionRow | None:
        """A session's row, with its page marked as changed so that the caller may edit it."""
        if row := self.rows.get(session_id):
            self._unchanged.discard(row.page)
        return row

    def drop(self, session_id: str) -> None:
        self._unchanged.discard(self.rows.pop(session_id).page)

    def since(self, time: int) -> list[SessionRow]:
        """The rows that ended at or after `time`, in order of start, which is how a rollout reaches sessions."""
        return sorted([row for row in self.rows.values() if row.time >= time], key=attrgetter("began"))

    def changes(self) -> dict[str, bytes | None]:
        """The pages that have changed since the last call, with None for those that are gone."""
        pages = {page: list(rows) for page, rows in groupby(self.rows.values(), attrgetter("page"))}
        changed = sorted((self._saved | pages.keys()) - self._unchanged)
        self._saved, self._unchanged = set(pages), set(pages)
        return {str(page): pack(pages[page]) if page in pages else None for page in changed}

    def load(self, pages: Mapping[str, bytes]) -> None:
        for page in sorted(pages, key=int):
            for row in unpack(pages[page], list[SessionRow]):
                row.versions = _shared(*row.versions.items())
                self.rows[row.session_id] = row
        self._saved, self._unchanged = set(map(int, pages)), set(map(int, pages))

    def state(self) -> int:
        return self.added

    @classmethod
    def from_state(cls, state: int) -> Self:
        return cls(state)


@lru_cache(maxsize=256)
def _shared(*versions: tuple[int, int]) -> dict[int, int]:
    """One dict for rows with equal versions. Separate copies would be half of the history's memory."""
    return dict(versions)
