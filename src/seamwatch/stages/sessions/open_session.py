"""The state that the sessions stage keeps for one session."""

from operator import attrgetter
from typing import Any
from zlib import crc32

from msgspec import Struct, field, structs

from seamwatch.config.rules import Rules
from seamwatch.grading.runner import CollectedEvidence
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import TurnActivity
from seamwatch.lineage.handoffs import find_handoffs
from seamwatch.lineage.provider_history import History, with_histories
from seamwatch.lineage.state import Lineage
from seamwatch.model.change import Fingerprint
from seamwatch.model.grading import Grading
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.primitives.codec import pack, unpack
from seamwatch.redaction import redact_session_id, redact_turn
from seamwatch.stages.sessions.clipping import fit
from seamwatch.stages.sessions.shared_ids import starts_afresh

_REMEMBERED_SPANS = _REMEMBERED_PARTS = 256
_RESUMED = "resumed"
"""A key in a session's notes."""


class SessionSummary(Struct, kw_only=True):
    """What is kept of a session even after it ends, so that a late score can still be attributed."""

    pipeline: PipelineKey | None = None
    """None until an agent has run."""
    segment: str = ""
    trace_id: str = ""
    began: int = 0
    end: int = 0
    owners: dict[int, str] = {}
    """The agent, by the checksum of a span id or response id. Whole ids would be most of a summary's size."""
    handoffs: int = 0
    received: int = 0
    """When the span came that ended at `end`."""

    def owner(self, name: str) -> str | None:
        return self.owners.get(_checksum(name))

    def note_owners(self, turn: Turn) -> None:
        agents = {visit.span_id: visit.agent for visit in turn.all(Visit)}
        for step in turn.observations:
            if (type(step) is ModelCall or type(step) is ToolCall) and (
                agent := agents.get(step.visit) or self.owner(step.visit)
            ):
                agents[step.span_id] = agent
                if type(step) is ModelCall and step.response_id:
                    agents[step.response_id] = agent
        self.owners.update(zip(map(_checksum, agents), agents.values(), strict=True))
        if len(self.owners) > (room := max(_REMEMBERED_SPANS, len(agents))):
            self.owners = dict(list(self.owners.items())[-room:])


def pipeline_of(tenant: str, visits: list[Visit]) -> PipelineKey:
    deployment = visits[0].deployment
    name = next((v.deployment.pipeline for v in visits if v.deployment.pipeline), deployment.service)
    return PipelineKey(tenant, name, deployment.environment)


def _checksum(name: str) -> int:
    return crc32(name.encode())


class OpenSession(Struct, kw_only=True):
    """A session that has not ended: its facts, its latest turns, and its graders' notes."""

    tenant: str
    id: str
    opened: float
    summary: SessionSummary = field(default_factory=SessionSummary, name="memento")
    lineage: Lineage = field(default_factory=Lineage)
    waiting: list[Turn] = []
    """Closed turns that wait for an earlier turn, which is still open."""
    turns: list[bytes] = []
    masked: int = 0
    """How many of `turns`, from the first, have been redacted."""
    notes: dict[str, bytes] = {}
    sampled: bool = False
    keeps_text: bool = False
    met: list[Fingerprint] = []
    """With a judge, the first digest of each part. By the session's end the trends stage may have let its row go."""
    histories: list[History] = []
    fresh_starts: int = 0
    """The later turns that began a conversation of their own."""

    @property
    def is_resumed(self) -> bool:
        """Whether it continues a session that had ended."""
        return _RESUMED in self.notes

    def mark_resumed(self) -> None:
        self.notes[_RESUMED] = b""

    def join(self, turn: Turn) -> Turn:
        """Update the summary with a turn, and return the turn with its handoffs added."""
        summary = self.summary
        turn = with_histories(turn, self.histories, is_first=not summary.pipeline)
        visits = turn.all(Visit)
        if not summary.pipeline and visits:
            summary.pipeline = pipeline_of(self.tenant, visits)
            summary.began, summary.segment = turn.start, visits[0].segment
        summary.trace_id, end = turn.trace_id, turn.end
        if end > summary.end:
            summary.end, summary.received = end, turn.received
        summary.note_owners(turn)
        handoffs = find_handoffs(self.lineage.visits, turn)
        summary.handoffs += len(handoffs)
        self.fresh_starts += starts_afresh(turn, handoffs, self.lineage)
        # A handoff goes before whatever its receiver does in the same instant.
        observations = sorted([*handoffs, *turn.observations], key=attrgetter("start"))
        return structs.replace(turn, observations=observations, received=0)

    def view(self, rules: Rules, pipeline: PipelineKey, turn: Turn, activity: TurnActivity) -> TurnView:
        return TurnView(rules, pipeline, turn, activity, self.lineage, self.summary.owner, self.is_resumed)

    def grading(self, pipeline: PipelineKey, evidence: CollectedEvidence, **details: Any) -> Grading:
        summary = self.summary
        return Grading(
            pipeline=pipeline,
            session_id=self.id,
            trace_id=summary.trace_id,
            segment=summary.segment,
            began=summary.began,
            end=summary.end,
            received=summary.received,
            evidence=evidence.packed,
            grader_versions=evidence.versions,
            **details,
        )

    def meet(self, fingerprints: list[Fingerprint]) -> None:
        known = {fingerprint.part for fingerprint in self.met}
        self.met += [Fingerprint(new.part, new.digest, None) for new in fingerprints if new.part not in known]
        del self.met[_REMEMBERED_PARTS:]

    def remember(self, turn: Turn, max_bytes: int) -> bool:
        """Keep a turn in case the session is sampled. False if older turns, or a part of this one, had to go."""
        is_whole = len(packed := pack(turn)) <= max_bytes
        # Redacted first, since a secret that is cut in two is no longer known as one.
        self.turns.append(packed if is_whole else fit(redact_turn(turn), max_bytes))
        count = len(self.turns)
        while sum(map(len, self.turns)) > max_bytes:
            del self.turns[0]
            self.masked = max(0, self.masked - 1)
        return is_whole and len(self.turns) == count

    def sample(self) -> list[bytes]:
        """Its latest turns, redacted. Each is redacted once, however often the session is asked for."""
        session_id = redact_session_id(self.id, self.summary.began)
        for at in range(self.masked, len(self.turns)):
            self.turns[at] = pack(redact_turn(structs.replace(unpack(self.turns[at], Turn), session_id=session_id)))
        self.masked = len(self.turns)
        return list(self.turns)
