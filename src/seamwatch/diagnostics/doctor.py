"""What one pipeline's sessions show and what they lack, for `seamwatch doctor`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from seamwatch.dialects.dialect import Gap
from seamwatch.dialects.registry import switch
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Unseen, Visit
from seamwatch.model.session import Session, Turn
from seamwatch.model.verdict import Hop


@dataclass
class FoundGap:
    """The visits, or for a gap in `PER_SESSION` the sessions, that one switch would mend."""

    gap: Gap
    switch: str
    count: int = 0
    agents: Counter[str] = field(default_factory=Counter)


PER_SESSION = (Gap.SESSION, Gap.WHOLE_TRACES, Gap.WHOLE_SESSIONS)
_UNSEEN: dict[Unseen | None, Gap] = {
    "history": Gap.PROVIDER_HISTORY,
    "compaction": Gap.COMPACTED,
    "upload": Gap.UPLOADED,
}
CAUSES = ("prompt", "model", "tool", "parameters", "deploy")


class Diagnosis:
    def __init__(self, sessions: list[Session]) -> None:
        self.sessions = len(sessions)
        self.dialects: dict[str, None] = {}
        self.agents: Counter[str] = Counter()
        self.evidence: dict[str, set[str]] = {kind: set() for kind in CAUSES}
        """By kind of cause, the agents for which a change of that kind would leave a record."""
        self._lacks: dict[tuple[Gap, str], FoundGap] = {}
        joined_later = {handoff.receiver for session in sessions for handoff in _handoffs_between_traces(session)}
        for session in sessions:
            visits = [visit for turn in session.turns for visit in turn.all(Visit)]
            for gap in _session_gaps(session, visits[0], joined_later) if visits else ():
                self._note(gap, visits[0])
            for turn in session.turns:
                self._examine(turn, alone=len(visits) == len(session.turns))

    @property
    def lacks(self) -> list[FoundGap]:
        return sorted(self._lacks.values(), key=lambda lack: (list(Gap).index(lack.gap), -lack.count))

    def count(self, gap: Gap) -> int:
        return sum(lack.count for lack in self._lacks.values() if lack.gap is gap)

    def _examine(self, turn: Turn, alone: bool) -> None:
        for visit in turn.all(Visit):
            models = [call for call in turn.all(ModelCall) if call.visit == visit.span_id]
            tools = [call for call in turn.all(ToolCall) if call.visit == visit.span_id and not call.control]
            self.agents[visit.agent] += 1
            self.dialects |= dict.fromkeys(visit.dialects)
            for kind in _evidence(visit, models, tools):
                self.evidence[kind].add(visit.agent)
            if alone and visit.agent == visit.deployment.service:
                self._note(Gap.AGENT_NAMES, visit)
            # A visit that failed may have ended before there was anything to record.
            for gap in () if visit.failure else _visit_gaps(visit, [call for call in models if not call.failure]):
                self._note(gap, visit)

    def _note(self, gap: Gap, visit: Visit) -> None:
        advice = switch(gap, visit.dialects)
        lack = self._lacks.setdefault((gap, advice), FoundGap(gap, advice))
        lack.count += 1
        lack.agents[visit.agent] += 1


def hops_of(session: Session) -> list[Hop]:
    return [Hop(h.kind, h.sender, h.receiver) for turn in session.turns for h in turn.all(Handoff)]


def _visit_gaps(visit: Visit, models: list[ModelCall]) -> Iterator[Gap]:
    has_content = visit.input is not None or any(call.inputs is not None for call in models)
    if elsewhere := [_UNSEEN[call.unseen] for call in models if call.unseen in _UNSEEN]:
        yield elsewhere[0]
    elif not has_content:
        yield Gap.CONTENT
    elif visit.partial or any(call.partial for call in models):
        yield Gap.WHOLE_CONTENT
    if not models:
        yield Gap.MODEL_CALLS
    else:
        if has_content and models[0].system is None and models[0].unseen != "upload":
            yield Gap.SYSTEM_PROMPT
        if not models[0].response_model:
            yield Gap.RESPONSE_MODEL
    if not (visit.deployment.version or visit.deployment.commit):
        yield Gap.VERSION


def _evidence(visit: Visit, models: list[ModelCall], tools: list[ToolCall]) -> list[str]:
    recorded = {
        "prompt": any(call.system for call in models),
        "model": any(call.request_model or call.response_model for call in models),
        "tool": any(call.tools for call in models) or any(call.result and not call.partial for call in tools),
        "parameters": any(call.parameters is not None for call in models),
        "deploy": visit.deployment.version or visit.deployment.commit,
    }
    return [kind for kind in CAUSES if recorded[kind]]


def _session_gaps(session: Session, first: Visit, joined_later: set[str]) -> Iterator[Gap]:
    if session.id == session.turns[0].trace_id:
        yield Gap.SESSION
    elif first.agent in joined_later or _skips_a_turn(session):
        yield Gap.WHOLE_SESSIONS
    if not all(turn.whole for turn in session.turns):
        yield Gap.WHOLE_TRACES


def _skips_a_turn(session: Session) -> bool:
    """A chat's history holds a message, and an answer to it, that none of its traces began with."""
    heard: set[str] = set()
    for turn in session.turns:
        calls = turn.all(ModelCall)
        if any(call.inputs is None or call.partial for call in calls):
            return False
        opening = [message for call in calls[:1] for message in call.inputs or ()]
        answered = {a.text for a, b in pairwise(opening) if a.role == "user" and b.role == "assistant"}
        if answered & heard and answered - heard:
            return True
        heard.update(message.text for call in calls for message in call.inputs or ())
    return False


def _handoffs_between_traces(session: Session) -> Iterator[Handoff]:
    """Other than those back to the agent that opened it. A session that opens at such a receiver has lost its start."""
    opener = next((visit.agent for turn in session.turns for visit in turn.all(Visit)), "")
    for turn in session.turns:
        own = {visit.span_id for visit in turn.all(Visit)}
        yield from (h for h in turn.all(Handoff) if h.sender_visit not in own and h.receiver != opener)
