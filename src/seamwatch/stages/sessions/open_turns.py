"""Which sessions have a turn that is still open in the turns stage."""

from msgspec import Struct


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

    def earliest_start(self, key: str) -> int | None:
        return min((start for start, _ in self.sessions.get(key, {}).values()), default=None)

    def forget(self, placed_before: float) -> None:
        """Drop one session's stale holds per call, so that a lost turn cannot keep its session open for ever."""
        if key := next(iter(self.sessions), None):
            held = self.sessions.pop(key)
            if fresh := {trace_id: hold for trace_id, hold in held.items() if hold[1] >= placed_before}:
                self.sessions[key] = fresh
