"""The bounded store of a pipeline's whole redacted sessions: its incidents' examples, recent failures, some passes."""

from collections.abc import Collection

from msgspec import Raw, Struct, structs

from seamwatch.model.session import PipelineKey, Session
from seamwatch.model.stored import digest, pack, unpack
from seamwatch.model.verdict import Verdict

_ROOM = {True: 50, False: 10}
"""By whether anything failed."""
_MAX_VERDICTS = 5_000


class _Kept(Struct):
    """A `Sample` whose session stays packed."""

    session: Raw
    verdicts: list[Verdict]


class Samples:
    def __init__(self, pipeline: PipelineKey, failed: dict[str, bool], packed: dict[str, bytes]) -> None:
        self._pipeline = pipeline
        self.failed = failed
        """By session id, oldest first."""
        self._packed = {name: packed[name] for name in map(self._name, failed)}
        self._saved = dict(self._packed)

    def __contains__(self, session_id: str) -> bool:
        return session_id in self.failed

    def keep(self, session: Session, verdicts: list[Verdict], pinned: Collection[str]) -> None:
        self._put(session.id, Raw(pack(session)), verdicts)
        failed = self.failed[session.id]
        alike = [other for other, also_failed in self.failed.items() if also_failed == failed and other not in pinned]
        for other in alike[: -_ROOM[failed]]:
            self.drop(other)

    def amend(self, session_id: str, verdicts: list[Verdict]) -> None:
        """Add verdicts that came without the session: at its end, or from a late score."""
        if verdicts and session_id in self:
            self._put(session_id, None, verdicts)

    def drop(self, session_id: str) -> None:
        del self.failed[session_id], self._packed[self._name(session_id)]

    def changes(self) -> dict[str, bytes | None]:
        """What was kept or dropped since the last call."""
        saved, self._saved = self._saved, dict(self._packed)
        kept = {name: packed for name, packed in self._packed.items() if packed is not saved.get(name)}
        return {name: None for name in saved if name not in self._packed} | kept

    def _put(self, session_id: str, session: Raw | None, verdicts: list[Verdict]) -> None:
        name = self._name(session_id)
        kept = unpack(self._packed[name], _Kept) if name in self._packed else _Kept(Raw(), [])
        kept = _Kept(session or kept.session, (kept.verdicts + verdicts)[-_MAX_VERDICTS:])
        self.failed[session_id] = any(verdict.outcome == "fail" for verdict in kept.verdicts)
        self._packed[name] = pack(kept)

    def _name(self, session_id: str) -> str:
        return digest(*structs.astuple(self._pipeline), session_id)
