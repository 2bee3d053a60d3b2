"""What the sessions stage tells the trends stage. Its only text, in fingerprints and samples, is redacted."""

from msgspec import Struct

from seamwatch.model.change import Fingerprint, Reading
from seamwatch.model.judge import Candidate
from seamwatch.model.session import PipelineKey, Session, Turn
from seamwatch.model.verdict import Hop
from seamwatch.primitives.codec import unpack


class Grading(Struct, kw_only=True, omit_defaults=True, tag=True):
    """The evidence from one turn, or from a session's end."""

    pipeline: PipelineKey
    session_id: str
    trace_id: str
    segment: str = ""
    began: int
    """When the session's first span started."""
    end: int
    """When the session's latest span ended."""
    gap: int | None = None
    """How much later than the previous turn this one ended; None for the first."""
    handoffs: list[Hop] = []
    evidence: dict[str, bytes] = {}
    """By grader, in that grader's own format."""
    efforts: dict[str, tuple[float, int]] = {}
    """By agent, the seconds and the tokens that it spent."""
    times: dict[str, int] = {}
    """When each span ended, by its id, and when each score was given, by its name."""
    readings: list[Reading] = []
    fingerprints: list[Fingerprint] = []
    sampled_turns: list[bytes] = []
    """If the session is kept as a sample, its latest turns. They stay packed until somebody reads them."""
    kept_turn: bytes = b""
    """Otherwise this turn alone, if its text goes to the archive."""
    final: bool = False
    grader_versions: dict[str, int] = {}
    """The version of each grader that wrote `evidence`. Version 1 is left out."""
    candidate: Candidate | None = None
    """At a session's end, if it is offered to the judge."""
    received: int = 0
    """When the span came that ended at `end`, by our own clock."""
    moved_by: int = 0
    """What the trends stage has added to its times, for a wrong clock."""
    is_old: bool = False
    """The trends stage has found it far behind its pipeline's other sessions."""

    @property
    def sample(self) -> Session | None:
        turns = [unpack(turn, Turn) for turn in self.sampled_turns]
        return Session(self.session_id, self.pipeline, turns) if turns else None
