"""Which sessions have a turn that is still open in the turns stage."""

from msgspec import Struct

from seamwatch.model.observation import Visit
from seamwatch.model.session import Turn
from seamwatch.stages.core.records import PAUSED

_APPROVAL = "approval"
"""In place of a trace's id: the trace that will go on from a pause."""


class OpenTurns(Struct):
    """The `Hold` messages in force. A session does not end while it has one."""

    sessions: dict[str, dict[str, tuple[int, float]]] = {}
    """By session and trace: when the turn started, and when its hold was placed."""

    def __contains__(self, key: str) -> bool:
        return key in self.sessions

    def place(self, key: str, trace_id: str, start: int, now: float) -> None:
        self.sessions.setdefault(key, {})[trace_id] = (start, now)

    def release(self, key: str, trace_id: str) -> None:
        if (held := self.sessions.get(key)) and held.pop(trace_id, None) and not held:
            del self.sessions[key]

    def note_end_of(self, turn: Turn, key: str, now: float) -> None:
        """A turn that ends by waiting for a person holds its session until the next."""
        if tops := [visit for visit in turn.all(Visit) if not visit.caller]:
            self.release(key, _APPROVAL)
            if tops[-1].paused:
                self.place(key, _APPROVAL, PAUSED, now)

    def end_wait(self, key: str, placed_by: float) -> None:
        if (hold := self.sessions.get(key, {}).get(_APPROVAL)) and hold[1] <= placed_by:
            self.release(key, _APPROVAL)

    def earliest_start(self, key: str) -> int | None:
        return min((start for start, _ in self.sessions.get(key, {}).values()), default=None)

    def forget(self, placed_before: float, pause: float) -> None:
        """Drop one session's stale holds per call, so that a lost turn cannot keep its session open for ever."""
        if key := next(iter(self.sessions), None):
            held = self.sessions.pop(key)
            if fresh := {
                trace_id: hold
                for trace_id, hold in held.items()
                if hold[1] + pause * (hold[0] == PAUSED) >= placed_before
            }:
                self.sessions[key] = fresh
