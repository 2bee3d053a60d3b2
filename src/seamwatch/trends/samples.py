"""The bounded store of a pipeline's whole redacted sessions: its incidents' examples, recent failures, some passes."""

from collections.abc import Collection

from msgspec import structs

from seamwatch.model.session import PipelineKey, Session
from seamwatch.model.stored import digest, pack, unpack
from seamwatch.model.verdict import Sample, Verdict

_ROOM = {True: 50, False: 10}
"""By whether anything failed."""
_MAX_VERDICTS = 5_000


class Samples:
    def __init__(self, pipeline: PipelineKey, failed: dict[str, bool], packed: dict[str, bytes]) -> None:
        self._pipeline = pipeline
        self.failed = failed
        """By session id, oldest first."""
        self._packed = {name: packed[name] for name in map(self._name, failed)}
        self._changed: dict[str, bytes | None] = {}

    def __contains__(self, session_id: str) -> bool:
        return session_id in self.failed

    def keep(self, session: Session, verdicts: list[Verdict], pinned: Collection[str]) -> None:
        name = self._name(session.id)
        if name in self._packed:
            verdicts = (unpack(self._packed[name], Sample).verdicts + verdicts)[-_MAX_VERDICTS:]
        failed = self.failed[session.id] = any(verdict.outcome == "fail" for verdict in verdicts)
        self._changed[name] = self._packed[name] = pack(Sample(session, verdicts))
        alike = [other for other, also_failed in self.failed.items() if also_failed == failed and other not in pinned]
        for other in alike[: -_ROOM[failed]]:
            self.drop(other)

    def amend(self, session_id: str, verdicts: list[Verdict]) -> None:
        """Add verdicts that came without the session: at its end, or from a late score."""
        if verdicts and (packed := self._packed.get(self._name(session_id))):
            self.keep(unpack(packed, Sample).session, verdicts, pinned=list(self.failed))

    def drop(self, session_id: str) -> None:
        del self.failed[session_id], self._packed[self._name(session_id)]
        self._changed[self._name(session_id)] = None

    def changes(self) -> dict[str, bytes | None]:
        """What was kept or dropped since the last call."""
        changed, self._changed = self._changed, {}
        return changed

    def _name(self, session_id: str) -> str:
        return digest(*structs.astuple(self._pipeline), session_id)
