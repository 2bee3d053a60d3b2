"""What time it is in a pipeline, and how fast its sessions come."""

from msgspec import Struct

from seamwatch.model.span import SECOND

_BELIEVABLE = 30 * 86_400 * SECOND


class SpanClock(Struct):
    """A pipeline's current time and session rate, taken from span times. One wrongly dated session cannot move it."""

    latest: list[int] = []
    now: int = 0
    """The median of `latest`, the end times of the last three turns."""
    sessions: int = 0
    gap: float = 0.0
    began: int = 0
    latest_verdict: int = 0
    """The longest that a verdict has come after its session's end."""

    @property
    def per_second(self) -> float:
        return SECOND / max(self.gap, 1_000)

    def observe(self, time: int, is_new_session: bool) -> None:
        before = self.now or time
        self.latest = [*self.latest[-2:], time]
        self.now = sorted(self.latest)[(len(self.latest) - 1) // 2]
        self.began = self.began or self.now
        self.sessions += is_new_session
        memory = min(max(self.sessions, 1), 500)
        self.gap += (min(max(self.now - before, 0), 600 * SECOND) - self.gap * is_new_session) / memory

    def note_late(self, ended: int) -> None:
        self.latest_verdict = max(self.latest_verdict, self.now - ended)

    def reach(self, lateness: int) -> int:
        """How long to keep a session for its late verdicts. At first nobody knows whether any will come."""
        longest = 2 * lateness
        return longest if abs(self.now - self.began) < longest else min(2 * self.latest_verdict, longest)

    def believable(self, time: int) -> int:
        return time if abs(time - self.now) < _BELIEVABLE or not self.latest else self.now

    def not_before(self, time: int) -> int:
        """The later of `time` and the end of the latest session."""
        return max(time, self.believable(self.latest[-1]))
