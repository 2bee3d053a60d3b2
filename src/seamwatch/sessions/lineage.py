"""Following each fact of a session from its origin across every later handoff."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from msgspec import Struct

from seamwatch.facts.compare import carries, stand_in
from seamwatch.facts.extract import leaves, prose_values, typed_values
from seamwatch.facts.mentions import Mentions
from seamwatch.facts.tokens import Token
from seamwatch.model.fact import USER, Fact, Fate, Value
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn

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


@dataclass(slots=True)
class Followed:
    """One field at one handoff. A field with many values, such as a list of offers, arrives if any of them does."""

    fact: Fact
    fate: Fate
    instead: str | None = None
    inherited: bool = False
    """The sender never had it."""


@dataclass(slots=True)
class Crossing:
    handoff: Handoff
    position: int
    span_id: str
    """The span that shows what the receiver got."""
    received: str | None
    partial: bool = False
    sources: list[str] = field(default_factory=list)
    followed: list[Followed] = field(default_factory=list)


def follow(lineage: Lineage, turn: Turn) -> list[Crossing]:
    """Add a turn, whose handoffs have been found, to the lineage."""
    crossings = _Walk(lineage, turn).run()
    lineage.visits += turn.all(Visit)
    del lineage.visits[1:-_RECENT_VISITS]
    return crossings


class _Walk:
    def __init__(self, lineage: Lineage, turn: Turn) -> None:
        self.lineage, self.turn = lineage, turn
        self.read = cache(Mentions)
        self.visits = {visit.span_id: visit for visit in (*lineage.visits, *turn.all(Visit))}
        self.calls: defaultdict[str, list[ModelCall]] = defaultdict(list)
        for call in turn.all(ModelCall):
            self.calls[call.visit].append(call)
        self.by_field: dict[str, dict[Value, Fact]] = {}
        self.known: set[str] = set()
        for fact in lineage.facts:
            self._index(fact)

    def run(self) -> list[Crossing]:
        receivers = {handoff.receiver_visit for handoff in self.turn.all(Handoff) if handoff.kind != "return"}
        crossings = []
        for observation in self.turn.observations:
            if isinstance(observation, Visit) and observation.span_id not in receivers and not observation.caller:
                self._learn_from_user(observation)
            elif isinstance(observation, ToolCall) and observation.visit in self.visits:
                self._learn_from_tool(observation)
            elif isinstance(observation, Handoff):
                crossings.append(self._cross(observation))
        return crossings

    def _index(self, fact: Fact) -> None:
        self.by_field.setdefault(fact.field, {})[fact.value] = fact
        self.known.add(fact.value.canonical)
        if fact.value.kind == "date":
            self.known.add("-" + fact.value.canonical[-6:])

    def _learn(self, source: str, values: Iterable[tuple[str, Value]], visit: Visit, span_id: str) -> None:
        held = self.lineage.held.setdefault(visit.agent, {})
        for path, value in values:
            fact = Fact(source, path, value, visit.agent, visit.span_id, span_id)
            self.lineage.facts.append(fact)
            self._index(fact)
            held[fact.field] = None

    def _learn_from_user(self, visit: Visit) -> None:
        calls = self.calls[visit.span_id]
        said: list[str] = [] if calls or not visit.input else [visit.input]
        for message in (calls[0].inputs or ()) if calls else ():
            said = [*said, message.text] if message.role == "user" and message.kind == "text" else []
        text = "\n".join(said)
        pairs = leaves(text)
        values = typed_values(pairs) if pairs else _numbered(prose_values(self.read(text)))
        self._learn(USER, values, visit, calls[0].span_id if calls else visit.span_id)

    def _learn_from_tool(self, call: ToolCall) -> None:
        if call.control or call.failure or call.result is None:
            return
        pairs = leaves(call.result)
        values = typed_values([("result", call.result)] if pairs is None else pairs)
        self._learn(call.tool, values, self.visits[call.visit], call.span_id)
        if not call.partial:
            self.lineage.sources[call.tool] = call.visit

    def _learn_from_output(self, visit: Visit) -> None:
        """A key of a structured answer is the agent's own fact, such as a decision, unless it repeats another."""
        if not visit.output or self.lineage.sources.get(visit.agent) == visit.span_id:
            return
        if pairs := leaves(visit.output):
            taken = {name.rpartition(".")[2] for name in self.by_field if not name.startswith(f"{visit.agent}.")}
            own = [
                (path, value)
                for path, value in typed_values(pairs)
                if path.rpartition(".")[2] not in taken
                and (value.canonical not in self.known or f"{visit.agent}.{path}" in self.by_field)
            ]
            self._learn(visit.agent, own, visit, visit.span_id)
            self.lineage.sources[visit.agent] = visit.span_id

    def _cross(self, handoff: Handoff) -> Crossing:
        sender = self.visits.get(handoff.sender_visit)
        crossing = self._receipt(handoff)
        self.lineage.handoffs += 1
        in_scope = self._scope(handoff)
        if crossing.received is not None:
            sent = sender.output if sender and handoff.kind != "delegate" else None
            # Before the sender's own facts are added, or a value that it altered would have an origin.
            earlier = self._fields(in_scope)
            crossing.followed = [self._fate(facts, crossing, sent) for facts in earlier.values()]
        if sender and handoff.kind != "delegate":
            self._learn_from_output(sender)
        if crossing.received is not None:
            added = (facts for name, facts in self._fields(in_scope).items() if name not in earlier)
            crossing.followed += [self._fate(facts, crossing, None) for facts in added]
        crossing.sources = [name for name, visit in self.lineage.sources.items() if not in_scope or visit in in_scope]
        lost = {followed.fact.field for followed in crossing.followed if followed.fate in ("missing", "altered")}
        held = self.lineage.held.setdefault(handoff.receiver, {})
        held.update(dict.fromkeys(name for name in self._fields(in_scope) if name not in lost))
        return crossing

    def _receipt(self, handoff: Handoff) -> Crossing:
        """What the receiver got is the input of its next model call."""
        calls = self.calls[handoff.receiver_visit]
        position = self.lineage.handoffs
        if handoff.kind == "return":
            calls = [call for call in calls if call.start >= handoff.start]
        if not calls:
            # No model read it, so the agents' own spans are all there is.
            visit = self.visits.get(handoff.sender_visit if handoff.kind == "return" else handoff.receiver_visit)
            text = (visit.output if handoff.kind == "return" else visit.input) if visit else None
            return Crossing(
                handoff, position, visit.span_id if visit else handoff.span_id, text, not visit or visit.partial
            )
        call = calls[0]
        if call.inputs is None:
            return Crossing(handoff, position, call.span_id, None)
        texts = [message.text for message in call.inputs]
        return Crossing(handoff, position, call.span_id, "\n".join(texts), call.partial)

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
        named = {value for name, facts in self.by_field.items() if not name.startswith("user.") for value in facts}
        fields = {
            name: [
                fact
                for value, fact in facts.items()
                if (not scope or fact.visit in scope) and not (fact.source == USER and value in named)
            ]
            for name, facts in self.by_field.items()
        }
        return {name: facts for name, facts in fields.items() if facts}

    def _fate(self, facts: list[Fact], crossing: Crossing, sent: str | None) -> Followed:
        received = self.read(crossing.received or "")
        arrived = next((fact for fact in reversed(facts) if carries(received, fact)), None)
        if arrived and sent and sent != crossing.received and not carries(self.read(sent), arrived):
            # The history still shows the right value, but the sender's own word for it is wrong.
            instead = stand_in(self.read(sent), facts, self._explained)
            if instead and instead in received.flat and not any(carries(self.read(sent), fact) for fact in facts):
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
        return next((fact for fact in facts if carries(self.read(calls[0].system), fact)), None)

    def _explained(self, token: Token) -> bool:
        return not self.known.isdisjoint(token.readings)


def _numbered(values: Iterable[tuple[str, Value]]) -> Iterable[tuple[str, Value]]:
    """`date`, `date_2`: two dates in one request are two fields."""
    seen: Counter[str] = Counter()
    for name, value in dict.fromkeys(values):
        seen[name] += 1
        yield (name if seen[name] == 1 else f"{name}_{seen[name]}"), value
