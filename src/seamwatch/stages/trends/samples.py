"""The bounded store of a pipeline's whole redacted sessions: its incidents' examples, recent failures, some passes."""

from collections.abc import Collection, Mapping
from typing import Generic, TypeVar

from msgspec import Raw, Struct

from seamwatch.model.ids import sample_id
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Verdict
from seamwatch.primitives.codec import pack, unpack

_ROOM = {True: 50, False: 10}
"""How many unpinned samples are kept, by whether anything in them failed."""
_MAX_VERDICTS = 5_000

_Verdict = TypeVar("_Verdict")


class _Session(Struct):
    """A `Session` whose turns stay serialised."""

    id: str
    pipeline: PipelineKey
    turns: list[Raw]


class _Sample(Struct, Generic[_Verdict]):
    """Serialises like `Sample`, but lets a verdict be added without decoding the turns and the other verdicts."""

    session: _Session
    verdicts: list[_Verdict]


class Samples:
    """One pipeline's sampled sessions, each stored as its own part of the snapshot."""

    def __init__(self, pipeline: PipelineKey, failed: dict[str, bool], packed: Mapping[str, bytes]) -> None:
        self._pipeline = pipeline
        self.failed = failed
        """Whether each kept session has a failure, by session id, oldest first."""
        self._saved = {session_id: packed[self._name(session_id)] for session_id in failed}
        self._changed: dict[str, _Sample[Raw | Verdict]] = {}

    def __contains__(self, session_id: str) -> bool:
        return session_id in self.failed

    def keep(self, session_id: str, turns: list[bytes], verdicts: list[Verdict], pinned: Collection[str]) -> None:
        if session_id not in self:
            self.failed[session_id] = False
            self._changed[session_id] = _Sample(_Session(session_id, self._pipeline, []), [])
        self._reopen(session_id).session.turns = list(map(Raw, turns))
        self.amend(session_id, verdicts)
        failed = self.failed[session_id]
        alike = [other for other, also_failed in self.failed.items() if also_failed == failed and other not in pinned]
        for other in alike[: -_ROOM[failed]]:
            self.drop(other)

    def amend(self, session_id: str, verdicts: list[Verdict]) -> None:
        """Add verdicts to a session, if it is kept. At its end, or from a late score, they come without its turns."""
        if verdicts and session_id in self.failed:
            kept = self._reopen(session_id).verdicts
            kept += verdicts
            del kept[:-_MAX_VERDICTS]
            self.failed[session_id] |= any(verdict.outcome == "fail" for verdict in verdicts)

    def verdicts(self, session_id: str) -> list[Verdict]:
        return unpack(pack(self._reopen(session_id).verdicts), list[Verdict]) if session_id in self else []

    def drop(self, session_id: str) -> None:
        del self.failed[session_id]
        self._changed.pop(session_id, None)

    def changes(self) -> dict[str, bytes | None]:
        """The snapshot parts that changed since the last call, with None for samples that were dropped."""
        dropped = [session_id for session_id in self._saved if session_id not in self.failed]
        kept = {session_id: pack(sample) for session_id, sample in self._changed.items()}
        self._saved = {session_id: kept.get(session_id) or self._saved[session_id] for session_id in self.failed}
        self._changed = {}
        return {self._name(session_id): kept.get(session_id) for session_id in (*dropped, *kept)}

    def _reopen(self, session_id: str) -> _Sample[Raw | Verdict]:
        if session_id not in self._changed:
            saved = unpack(self._saved[session_id], _Sample[Raw])
            self._changed[session_id] = _Sample(saved.session, [*saved.verdicts])
        return self._changed[session_id]

    def _name(self, session_id: str) -> str:
        return sample_id(self._pipeline, session_id)
