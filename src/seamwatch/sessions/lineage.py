"""Following each fact of a session from its origin across every later handoff."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import takewhile

from msgspec import Struct

from seamwatch.facts.compare import carries, stand_in
from seamwatch.facts.extract import is_identifier, prose_values
from seamwatch.facts.mentions import Mentions
from seamwatch.facts.text import read, subjects
from seamwatch.facts.tokens import Token, day_of
from seamwatch.model.fact import USER, Fact, Fate, Value
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.sessions.outcomes import trouble

_RECENT_VISITS = 32


class Lineage(Struct):
    """What a session knows so far."""

    facts: list[Fact] = []
    sources: dict[str, str] = {}
    """The tools and agents whose result could be read whole, each with the visit that last got one."""
    held: dict[str, dict[str, None]] = {}
    """By agent, the fields that it has learned or been told."""
    visits: list[Visit] = []
    """The first, which shows where users enter, and the latest."""
    handoffs: int = 0
    turns: int = 0


@dataclass(slots=True)
class Followed:
    """One field at one handoff. A field with many values, such as a list of offers, arrives if any of them does."""

    fact: Fact
    fate: Fate
    instead: str | None = None
    inherited: bool = False
    """The sender never had it."""


@dataclass
class Crossing:
    handoff: Handoff
    position: int
    span_id: str
    """The span that shows what the receiver got."""
    messages: list[str] | None
    """What the receiver got, or None if that was not captured."""
    partial: bool = False
    sources: list[str] = field(default_factory=list)
    followed: list[Followed] = field(default_factory=list)

    @property
    def received(self) -> str | None:
        return None if self.messages is None else "\n".join(self.messages)

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions.joined([read(message).mentions for message in self.messages or ()])


def user_text(visit: Visit, first: ModelCall | None) -> str:
    """What a visit was newly told. Earlier messages in its first model call are a chat's history."""
    if not first or first.inputs is None:
        return visit.input or ""
    newest = takewhile(lambda message: message.role == "user" and message.kind == "text", reversed(first.inputs))
    return "\n".join(reversed([message.text for message in newest]))


def entries(turn: Turn) -> list[Visit]:
    """The visits that the user, and no agent, set going."""
    receivers = {handoff.receiver_visit for handoff in turn.all(Handoff) if handoff.kind != "return"}
    return [visit for visit in turn.all(Visit) if visit.span_id not in receivers and not visit.caller]


def follow(lineage: Lineage, turn: Turn) -> list[Crossing]:
    """Add a turn, whose handoffs have been found, to the lineage."""
    lineage.turns += 1
    crossings = _Walk(lineage, turn).run()
    lineage.visits += turn.all(Visit)
    del lineage.visits[1:-_RECENT_VISITS]
    return crossings


class _Walk:
    def __init__(self, lineage: Lineage, turn: Turn) -> None:
        self.lineage, self.turn = lineage, turn
        self.read = cache(read)
        self.visits = {visit.span_id: visit for visit in (*lineage.visits, *turn.all(Visit))}
        self.calls: defaultdict[str, list[ModelCall]] = defaultdict(list)
        for call in turn.all(ModelCall):
            self.calls[call.visit].append(call)
        self.by_field: dict[str, dict[Value, Fact]] = {}
        self.known: set[str] = set()
        self.named: set[Value] = set()
        for fact in lineage.facts:
            self._index(fact)

    def run(self) -> list[Crossing]:
        entered = {visit.span_id for visit in entries(self.turn)}
        crossings = []
        for observation in self.turn.observations:
            if isinstance(observation, Visit) and observation.span_id in entered:
                self._learn_from_user(observation)
            elif isinstance(observation, ToolCall) and observation.visit in self.visits:
                self._learn_from_tool(observation)
            elif isinstance(observation, Handoff):
                crossings.append(self._cross(observation))
        return crossings

    def _index(self, fact: Fact) -> None:
        self.by_field.setdefault(fact.field, {})[fact.value] = fact
        self.known.add(fact.value.canonical)
        if fact.source != USER:
            self.named.add(fact.value)
        if fact.value.kind == "date":
            self.known.add(day_of(fact.value.canonical))

    def _learn(self, source: str, values: Iterable[tuple[str, Value]], visit: Visit, span_id: str) -> None:
        self._learn_about(source, ((path, value, ()) for path, value in values), visit, span_id)

    def _learn_about(
        self, source: str, values: Iterable[tuple[str, Value, tuple[str, ...]]], visit: Visit, span_id: str
    ) -> None:
        held = self.lineage.held.setdefault(visit.agent, {})
        for path, value, about in dict.fromkeys(values):
            fact = Fact(source, path, value, visit.agent, visit.span_id, span_id, self.lineage.turns, about)
            self.lineage.facts.append(fact)
            self._index(fact)
            held[fact.field] = None

    def _learn_from_user(self, visit: Visit) -> None:
        first = next(iter(self.calls[visit.span_id]), None)
        text = self.read(user_text(visit, first))
        values = text.values if text.is_structured else _numbered(prose_values(text.mentions))
        self._learn(USER, values, visit, (first or visit).span_id)

    def _learn_from_tool(self, call: ToolCall) -> None:
        if call.control or call.result is None or trouble(call) is not None:
            return
        given = self.read(call.arguments or "").values
        asked_about = tuple(value.canonical for path, value in given if is_identifier(path, value))
        # A tool that repeats what it was given has found nothing out.
        echoes = {value for _, value in given}
        found = subjects(self.read(call.result), asked_about)
        values = ((cell.path, cell.value, () if cell.value in echoes else about) for cell, about in found)
        self._learn_about(call.tool, values, self.visits[call.visit], call.span_id)
        if not call.partial:
            self.lineage.sources[call.tool] = call.visit

    def _learn_from_output(self, visit: Visit) -> list[str]:
        """A key of a structured answer is the agent's own fact, such as a decision, unless it repeats another."""
        if not visit.output or self.lineage.sources.get(visit.agent) == visit.span_id:
            return []
        if not (text := self.read(visit.output)).is_structured:
            return []
        taken = {name.rpartition(".")[2] for name in self.by_field if not name.startswith(f"{visit.agent}.")}
        own = [
            (path, value)
            for path, value in text.values
            if path.rpartition(".")[2] not in taken
            and (value.canonical not in self.known or f"{visit.agent}.{path}" in self.by_field)
        ]
        self._learn(visit.agent, own, visit, visit.span_id)
        if not visit.partial:
            self.lineage.sources[visit.agent] = visit.span_id
        return [f"{visit.agent}.{path}" for path, _ in own]

    def _cross(self, handoff: Handoff) -> Crossing:
        sender = self.visits.get(handoff.sender_visit) if handoff.kind != "delegate" else None
        crossing = self._receipt(handoff)
        self.lineage.handoffs += 1
        in_scope = self._scope(handoff)
        fields = self._fields(in_scope)
        received = crossing.mentions
        followed = {}
        if crossing.messages is not None:
            # Before the sender's own facts are added, or a value that it altered would have an origin.
            sent = self.read(sender.output).mentions if sender and sender.output and not sender.partial else None
            followed = {name: self._fate(facts, crossing, received, sent) for name, facts in fields.items()}
        for name in dict.fromkeys(self._learn_from_output(sender) if sender else ()):
            fields[name] = [fact for fact in self.by_field[name].values() if not in_scope or fact.visit in in_scope]
            if crossing.messages is not None:
                followed[name] = self._fate(fields[name], crossing, received, None)
        crossing.followed = list(followed.values())
        crossing.sources = [name for name, visit in self.lineage.sources.items() if not in_scope or visit in in_scope]
        lost = {name for name, found in followed.items() if found.fate in ("missing", "altered")}
        held = self.lineage.held.setdefault(handoff.receiver, {})
        held.update(dict.fromkeys(name for name in fields if name not in lost))
        return crossing

    def _receipt(self, handoff: Handoff) -> Crossing:
        """What the receiver got is the input of its next model call."""
        returns, position = handoff.kind == "return", self.lineage.handoffs
        calls = (call for call in self.calls[handoff.receiver_visit] if not returns or call.start >= handoff.start)
        call = next(calls, None)
        if call and call.inputs is not None:
            return Crossing(handoff, position, call.span_id, [message.text for message in call.inputs], call.partial)
        if call and returns:
            return Crossing(handoff, position, call.span_id, None)
        # No model's input shows it, so the agents' own spans are all there is.
        if not (visit := self.visits.get(handoff.sender_visit if returns else handoff.receiver_visit)):
            return Crossing(handoff, position, handoff.span_id, None)
        text = visit.output if returns else visit.input
        partial = visit.partial or not self.turn.whole
        return Crossing(handoff, position, visit.span_id, None if text is None else [text], partial)

    def _scope(self, handoff: Handoff) -> set[str]:
        """A return is to carry what the callee and its own callees found. Otherwise empty, for everything."""
        if handoff.kind != "return":
            return set()
        scope = {handoff.sender_visit}
        for visit in self.visits.values():
            if visit.caller in scope:
                scope.add(visit.span_id)
        return scope

    def _fields(self, scope: set[str]) -> dict[str, list[Fact]]:
        """What the user said and a tool repeated is followed once, under the tool's name for it."""
        fields = {
            name: [
                fact
                for value, fact in facts.items()
                if (not scope or fact.visit in scope) and not (fact.source == USER and value in self.named)
            ]
            for name, facts in self.by_field.items()
        }
        return {name: facts for name, facts in fields.items() if facts}

    def _fate(self, facts: list[Fact], crossing: Crossing, received: Mentions, sent: Mentions | None) -> Followed:
        arrived = next((fact for fact in reversed(facts) if carries(received, fact)), None)
        if arrived and sent and sent is not received and not any(carries(sent, fact) for fact in facts):
            # The history still shows the right value, but the sender's own word for it is wrong.
            instead = stand_in(sent, facts, self._explained)
            if instead and instead in received.flat:
                return Followed(arrived, "altered", instead)
        if arrived or (arrived := self._in_prompt(facts, crossing)):
            return Followed(arrived, "arrived")
        if crossing.partial:
            return Followed(facts[-1], "unseen")
        inherited = facts[-1].field not in self.lineage.held.get(crossing.handoff.sender, ())
        instead = stand_in(received, facts, self._explained)
        return Followed(facts[-1], "altered" if instead else "missing", instead, inherited)

    def _in_prompt(self, facts: list[Fact], crossing: Crossing) -> Fact | None:
        """Some apps hand over by filling in the receiver's system prompt."""
        calls = self.calls[crossing.handoff.receiver_visit]
        if crossing.handoff.kind == "return" or not calls or not calls[0].system:
            return None
        prompt = self.read(calls[0].system).mentions
        return next((fact for fact in facts if carries(prompt, fact)), None)

    def _explained(self, token: Token) -> bool:
        return not self.known.isdisjoint(token.readings)


def _numbered(values: Iterable[tuple[str, Value]]) -> Iterable[tuple[str, Value]]:
    """`date`, `date_2`: two dates in one request are two fields."""
    seen: Counter[str] = Counter()
    for name, value in dict.fromkeys(values):
        seen[name] += 1
        yield (name if seen[name] == 1 else f"{name}_{seen[name]}"), value
