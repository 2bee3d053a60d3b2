"""Following each fact of a session from its origin across every later handoff."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from msgspec import Struct

from seamwatch.lineage.matching import carries, stand_in
from seamwatch.lineage.tool_failures import trouble
from seamwatch.model.fact import USER, Fact, Fate, Value
from seamwatch.model.observation import Handoff, ModelCall, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.primitives.lazy import lazy
from seamwatch.text.mentions import Mentions, joined
from seamwatch.text.parsed import read, subjects
from seamwatch.text.structures import is_identifier, prose_values
from seamwatch.text.tokens import Token, day_of

_RECENT_VISITS = 32
_FROM_USER = f"{USER}."

_Finding = tuple[str, Value, tuple[str, ...]]
"""A path, its value, and what that tells of."""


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


class Followed(Struct, gc=False):
    """One field at one handoff. A field with many values, such as a list of offers, arrives if any of them does."""

    fact: Fact
    fate: Fate
    instead: str | None = None
    inherited: bool = False
    """The sender never had it."""


class Crossing(Struct, dict=True):
    handoff: Handoff
    position: int
    span_id: str
    """The span that shows what the receiver got."""
    messages: list[str] | None
    """What the receiver got, or None if that was not captured."""
    partial: bool = False
    sources: list[str] = []
    followed: list[Followed] = []

    @property
    def received(self) -> str | None:
        return None if self.messages is None else "\n".join(self.messages)

    @lazy
    def mentions(self) -> Mentions:
        return joined([read(message).mentions for message in self.messages or ()])


def user_text(visit: Visit, first: ModelCall | None) -> str:
    """What a visit was newly told. Earlier messages in its first model call are a chat's history."""
    if not first or first.inputs is None:
        return visit.input or ""
    newest = []
    for message in reversed(first.inputs):
        if message.role != "user" or message.kind != "text":
            break
        newest.append(message.text)
    return "\n".join(reversed(newest))


def entries(turn: Turn) -> list[Visit]:
    """The visits that the user, and no agent, set going."""
    receivers = {handoff.receiver_visit for handoff in turn.all(Handoff) if handoff.kind != "return"}
    return [visit for visit in turn.all(Visit) if visit.span_id not in receivers and not visit.caller]


def calls_by_visit(turn: Turn) -> defaultdict[str, list[ModelCall]]:
    calls = defaultdict(list)
    for call in turn.all(ModelCall):
        calls[call.visit].append(call)
    return calls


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
        self.visits = {visit.span_id: visit for visit in (*lineage.visits, *turn.all(Visit))}
        self.calls = calls_by_visit(turn)
        self.by_field: dict[str, dict[Value, Fact]] = {}
        self.known: set[str] = set()
        self.named: set[Value] = set()
        self._index(lineage.facts)

    def run(self) -> list[Crossing]:
        entered = {visit.span_id for visit in entries(self.turn)}
        crossings = []
        for observation in self.turn.observations:
            if type(observation) is Handoff:
                crossings.append(self._cross(observation))
            elif type(observation) is ToolCall and observation.visit in self.visits:
                self._learn_from_tool(observation)
            elif type(observation) is Visit and observation.span_id in entered:
                self._learn_from_user(observation)
        return crossings

    def _index(self, facts: list[Fact]) -> dict[str, None]:
        """Gives their fields."""
        by_field, known, fields = self.by_field, self.known, dict[str, None]()
        for fact in facts:
            name, value = f"{fact.source}.{fact.path}", fact.value
            fields[name] = None
            by_field.setdefault(name, {})[value] = fact
            known.add(value.canonical)
            if fact.source != USER:
                self.named.add(value)
            if value.kind == "date":
                known.add(day_of(value.canonical))
        return fields

    def _learn(self, source: str, values: list[_Finding], visit: Visit, span_id: str) -> dict[str, None]:
        origin = (visit.agent, visit.span_id, span_id, self.lineage.turns)
        facts = [Fact(source, path, value, *origin, about) for path, value, about in dict.fromkeys(values)]
        self.lineage.facts += facts
        self.lineage.held.setdefault(visit.agent, {}).update(fields := self._index(facts))
        return fields

    def _learn_from_user(self, visit: Visit) -> None:
        first = next(iter(self.calls[visit.span_id]), None)
        text = read(user_text(visit, first))
        values = text.values if text.is_structured else _numbered(prose_values(text.mentions))
        self._learn(USER, [(path, value, ()) for path, value in values], visit, (first or visit).span_id)

    def _learn_from_tool(self, call: ToolCall) -> None:
        if call.control or call.result is None or trouble(call) is not None:
            return
        given = read(call.arguments or "").cells
        asked_about = tuple([cell.value.canonical for cell in given if is_identifier(cell.path, cell.value)])
        # A tool that repeats what it was given has found nothing out.
        echoes = {cell.value for cell in given}
        found = subjects(read(call.result), asked_about)
        values = [(cell.path, cell.value, about if about and cell.value not in echoes else ()) for cell, about in found]
        self._learn(call.tool, values, self.visits[call.visit], call.span_id)
        if not call.partial and read(call.result).is_read_whole:
            self.lineage.sources[call.tool] = call.visit

    def _learn_from_output(self, visit: Visit) -> Iterable[str]:
        """A key of a structured answer is the agent's own fact, such as a decision, unless it repeats another."""
        if not visit.output or self.lineage.sources.get(visit.agent) == visit.span_id:
            return ()
        if not (text := read(visit.output)).is_structured:
            return ()
        prefix = f"{visit.agent}."
        taken = {name.rpartition(".")[2] for name in self.by_field if not name.startswith(prefix)}
        own: list[_Finding] = [
            (cell.path, cell.value, ())
            for cell in text.cells
            if cell.path.rpartition(".")[2] not in taken
            and (cell.value.canonical not in self.known or prefix + cell.path in self.by_field)
        ]
        if not visit.partial and text.is_read_whole:
            self.lineage.sources[visit.agent] = visit.span_id
        return self._learn(visit.agent, own, visit, visit.span_id)

    def _cross(self, handoff: Handoff) -> Crossing:
        sender = self.visits.get(handoff.sender_visit) if handoff.kind != "delegate" else None
        crossing = self._receipt(handoff)
        self.lineage.handoffs += 1
        scope, is_captured = self._scope(handoff), crossing.messages is not None
        fields, followed = self._fields(scope), {}
        if is_captured:
            # Before the sender's own facts are added, or a value that it altered would have an origin.
            sent = read(sender.output).mentions if sender and sender.output and not sender.partial else None
            followed = {name: self._fate(facts, crossing, sent) for name, facts in fields.items()}
        for name in self._learn_from_output(sender) if sender else ():
            fields[name] = [fact for fact in self.by_field[name].values() if not scope or fact.visit in scope]
            if is_captured:
                followed[name] = self._fate(fields[name], crossing, None)
        crossing.followed = list(followed.values())
        crossing.sources = [name for name, visit in self.lineage.sources.items() if not scope or visit in scope]
        kept = [name for name in fields if not is_captured or followed[name].fate in ("arrived", "unseen")]
        self.lineage.held.setdefault(handoff.receiver, {}).update(dict.fromkeys(kept))
        return crossing

    def _receipt(self, handoff: Handoff) -> Crossing:
        """What the receiver got is the input of its next model call."""
        returns, position, calls = handoff.kind == "return", self.lineage.handoffs, self.calls[handoff.receiver_visit]
        index = bisect_left(calls, handoff.start, key=attrgetter("start")) if returns else 0
        call = calls[index] if index < len(calls) else None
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
        fields = {}
        for name, by_value in self.by_field.items():
            facts = [fact for fact in by_value.values() if fact.visit in scope] if scope else [*by_value.values()]
            if name.startswith(_FROM_USER):
                facts = [fact for fact in facts if not (fact.source == USER and fact.value in self.named)]
            if facts:
                fields[name] = facts
        return fields

    def _fate(self, facts: list[Fact], crossing: Crossing, sent: Mentions | None) -> Followed:
        received = crossing.mentions
        arrived = _carried(received, reversed(facts))
        if arrived and sent and sent is not received and not _carried(sent, reversed(facts)):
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
        return _carried(read(calls[0].system).mentions, facts)

    def _explained(self, token: Token) -> bool:
        return not self.known.isdisjoint(token.readings)


def _carried(text: Mentions, facts: Iterable[Fact]) -> Fact | None:
    for fact in facts:
        if carries(text, fact):
            return fact
    return None


def _numbered(values: Iterable[tuple[str, Value]]) -> Iterable[tuple[str, Value]]:
    """`date`, `date_2`: two dates in one request are two fields."""
    seen: dict[str, int] = {}
    for name, value in dict.fromkeys(values):
        seen[name] = seen.get(name, 0) + 1
        yield (name if seen[name] == 1 else f"{name}_{seen[name]}"), value
