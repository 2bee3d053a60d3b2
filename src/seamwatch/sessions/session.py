"""One session, between its turns."""

from operator import attrgetter

from msgspec import Struct, field, structs

from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.session import PipelineKey, Turn
from seamwatch.model.stored import pack, unpack
from seamwatch.redaction import redact_session_id, redact_turn
from seamwatch.sessions.clipping import fit
from seamwatch.sessions.handoffs import find_handoffs
from seamwatch.sessions.lineage import Lineage

_REMEMBERED_SPANS = 256


class Memento(Struct, kw_only=True):
    """What outlives a session, so that a late score finds its place."""

    pipeline: PipelineKey | None = None
    """None until an agent has run."""
    segment: str = ""
    trace_id: str = ""
    began: int = 0
    end: int = 0
    owners: dict[str, str] = {}
    """By span id and response id, the agent."""
    handoffs: int = 0


class OpenSession(Struct, kw_only=True):
    tenant: str
    id: str
    opened: float
    memento: Memento = field(default_factory=Memento)
    lineage: Lineage = field(default_factory=Lineage)
    waiting: list[Turn] = []
    """Closed turns that an earlier one, still open, must go before."""
    turns: list[bytes] = []
    masked: int = 0
    """How many of those, from the first, have been redacted."""
    notes: dict[str, bytes] = {}
    sampled: bool = False

    def join(self, turn: Turn) -> Turn:
        """Give the turn its place in the session, and its handoffs."""
        memento = self.memento
        visits = turn.all(Visit)
        if not memento.pipeline and visits:
            deployment = visits[0].deployment
            name = next((v.deployment.pipeline for v in visits if v.deployment.pipeline), deployment.service)
            memento.pipeline = PipelineKey(self.tenant, name, deployment.environment)
            memento.began, memento.segment = turn.start, visits[0].segment
        memento.trace_id, memento.end = turn.trace_id, max(memento.end, turn.end)
        self._note_owners(turn, visits)
        handoffs = find_handoffs(self.lineage.visits, turn)
        memento.handoffs += len(handoffs)
        # A handoff goes before whatever its receiver does in the same instant.
        return structs.replace(turn, observations=sorted([*handoffs, *turn.observations], key=attrgetter("start")))

    def _note_owners(self, turn: Turn, visits: list[Visit]) -> None:
        owners, before = self.memento.owners, len(self.memento.owners)
        for visit in visits:
            owners[visit.span_id] = visit.agent
        for call in turn.all(ModelCall):
            if agent := owners.get(call.visit):
                owners[call.span_id] = owners[call.response_id or call.span_id] = agent
        for tool in turn.all(ToolCall):
            if tool.visit in owners:
                owners[tool.span_id] = owners[tool.visit]
        if len(owners) > _REMEMBERED_SPANS:
            self.memento.owners = dict(list(owners.items())[-max(_REMEMBERED_SPANS, len(owners) - before) :])

    def remember(self, turn: Turn, max_bytes: int) -> bool:
        """False when that cost older turns, or a part of this one."""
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
        session_id = redact_session_id(self.id, self.memento.began)
        for at in range(self.masked, len(self.turns)):
            self.turns[at] = pack(redact_turn(structs.replace(unpack(self.turns[at], Turn), session_id=session_id)))
        self.masked = len(self.turns)
        return list(self.turns)
