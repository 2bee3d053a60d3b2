"""What became of each field at each handoff of a turn, and what shows that it was needed."""

from functools import lru_cache

from msgspec import Struct

from seamwatch.grading.view import TurnView
from seamwatch.lineage.crossings import Crossing, Followed
from seamwatch.lineage.quotes import quote, quote_fact
from seamwatch.lineage.values import TracedValue, as_traced, find_in, is_same
from seamwatch.model.fact import USER, Fact, Fate
from seamwatch.model.observation import ModelCall
from seamwatch.model.verdict import Quote
from seamwatch.text.mentions import Mentions
from seamwatch.text.parsed import read
from seamwatch.text.words import phrase, squash

_STEM = 5
_CHAIN = 8
_UNSPOKEN = ("0", "false")


class FieldFate(Struct, array_like=True, omit_defaults=True):
    fate: Fate
    asked_for: bool = False
    """The sender is to pass it on, going by a prompt along the chain of transfers."""
    inherited: bool = False
    wanted: bool = False
    """The receiver, or one that it transfers to, then has to make up a tool's argument of its name."""
    matches: str = ""
    """For a value from the user, the argument that has the same value."""
    source: str = ""
    """Only if it has a dot. Otherwise it is the first part of the field."""
    expected: Quote | None = None
    found: Quote | None = None
    """Where it arrived, or what stands in its place."""
    is_mention: bool = False
    """It is a value in free text, known by its sort alone, so that another session's is seldom the same thing."""
    is_one_of_many: bool = False
    goes_without_saying: bool = False


class Delivery(Struct, array_like=True):
    sender: str
    receiver: str
    position: int
    sender_span: str
    receiver_span: str
    is_transfer: bool
    partial: bool
    sources: list[str]
    fields: dict[str, FieldFate] | None
    """None when the receiver's input was not captured."""
    named: list[str]
    """The declared fields for which the receiver's input has a key."""
    message: Quote | None = None
    results: dict[str, Quote] = {}
    """By source, its latest result in this turn."""
    is_troubled: bool = False
    """A call failed on the sender's side, so that it has other things to say than it normally has."""
    unread: list[str] = []
    """The sources and fields that have had values which were not followed."""


def deliveries(view: TurnView) -> list[Delivery]:
    survey = _DeliveryReader(view)
    return [survey.delivery(index) for index in range(len(view.crossings))]


class _DeliveryReader:
    def __init__(self, view: TurnView) -> None:
        self.view, actions = view, view.activity.actions
        self.prompts = {call.visit: call.system for call in view.turn.all(ModelCall) if call.system}
        self.names = {value.key: _name(value) for action in actions for value in action.values}
        """By value, the last argument that took it."""
        self.said = {said.crossing.position: said for said in view.activity.utterances if said.crossing}
        self.has_user_changed = any(s.speaker == USER and s.is_news and s.turn > 1 for s in view.lineage.statements)
        latest = {action.call.tool: action.call for action in actions if action.trouble is None}
        self.results = {tool: quote(call.result or "", tool, call.span_id) for tool, call in latest.items()}
        self.results |= {
            u.speaker.agent: quote(u.text.text, u.speaker.agent, u.speaker.span_id) for u in self.said.values()
        }

    def delivery(self, index: int) -> Delivery:
        view, crossing = self.view, self.view.crossings[index]
        handoff, stems = crossing.handoff, self._asked_for(index)
        needs = view.declared.needs(handoff.sender, handoff.receiver)
        fields = {followed.fact.field: self._fate(followed, crossing, stems) for followed in crossing.followed}
        said = self.said.get(crossing.position)
        return Delivery(
            sender=handoff.sender,
            receiver=handoff.receiver,
            position=crossing.position,
            sender_span=handoff.sender_visit,
            receiver_span=crossing.span_id,
            is_transfer=handoff.kind == "transfer",
            partial=crossing.partial,
            sources=crossing.sources,
            fields=None if crossing.messages is None else fields,
            named=[entry for entry in needs or () if _has_key(crossing.mentions, entry.rpartition(".")[2])],
            message=quote(
                said.text.text if said else (crossing.messages or [""])[-1], handoff.sender, crossing.span_id
            ),
            results={source: self.results[source] for source in crossing.sources if source in self.results},
            unread=list(view.lineage.incomplete) if needs else [],
            is_troubled=view.activity.is_troubled(handoff.sender_visit),
        )

    def _asked_for(self, index: int) -> frozenset[str]:
        """The stems of the words in the prompts along the chain of transfers that ends with this crossing."""
        chain = self.view.crossings[max(0, index + 1 - _CHAIN) : index + 1]
        # A caller's prompt speaks of all that it ever hands out, and a callee answers only what it was asked.
        if chain[-1].handoff.kind != "transfer":
            return frozenset()
        senders = [self.prompts.get(link.handoff.sender_visit) for link in chain if link.handoff.kind == "transfer"]
        return _stems_of_prompts(self.prompts.get(chain[-1].handoff.receiver_visit), *senders)

    def _fate(self, followed: Followed, crossing: Crossing, stems: frozenset[str]) -> FieldFate:
        fact, value = followed.fact, _traced(followed.fact)
        is_mention = self._is_mention(fact)
        found = FieldFate(followed.fate, inherited=followed.inherited, expected=quote_fact(fact), is_mention=is_mention)
        found.goes_without_saying = fact.value.canonical in _UNSPOKEN
        found.is_one_of_many = followed.alternatives > 1
        found.is_mention |= fact.source == USER and fact.turn < self.view.lineage.turns and self.has_user_changed
        if fact.source == USER:
            found.matches = self.names.get(value.key, "")
        elif stems and not is_mention and (words := _stems_of_name(fact.path)):
            found.asked_for = words <= stems
        if "." in fact.source:
            found.source = fact.source
        if followed.instead and self._is_worked_out(followed.instead, fact, crossing):
            found.fate = "missing"
        if found.fate == "missing":
            found.wanted = not is_mention and self._is_wanted(fact, crossing)
        elif found.fate != "unseen":
            found.found = _where(followed.instead or "", value, crossing)
        return found

    def _is_mention(self, fact: Fact) -> bool:
        """Lines of `key: value` in an agent's prose are worded anew each time."""
        writer = self.view.visits.get(fact.visit) if fact.source == fact.agent else None
        if writer and writer.output and read(writer.output).structure is None:
            return True
        return bool(fact.spelling) and not fact.spelling.startswith(f"{fact.name}: ") and fact.path != "result"

    def _is_wanted(self, fact: Fact, crossing: Crossing) -> bool:
        handoff, name = crossing.handoff, squash(fact.name)
        takers = {handoff.receiver}
        for onward in (c.handoff for c in self.view.crossings if c.position > crossing.position):
            if handoff.kind == onward.kind == "transfer" and onward.sender in takers:
                takers.add(onward.receiver)
        later = (a for a in self.view.activity.actions if a.call.start >= handoff.start and a.visit.agent in takers)
        values = [value for action in later for value in action.values if squash(_name(value)) == name]
        return bool(values) and not any(
            value.source == "tool" or value.key == fact.value.canonical or find_in(crossing.mentions, value)
            for value in values
        )

    def _is_worked_out(self, spelling: str, fact: Fact, crossing: Crossing) -> bool:
        """In a task or an answer, a total is no wrong copy of one of its parts. Nor is another value, rounded."""
        said = self.said.get(crossing.position)
        for value in said.values if said else ():
            if value.written.lower() == spelling and value.source == "derived":
                return crossing.handoff.kind != "transfer"
            if value.written.lower() == spelling and value.source in ("user", "tool") and value.quantities:
                return all(
                    other.value.canonical not in value.keys for other in self.view.lineage.facts
                ) and not is_same(value.quantities, _traced(fact).quantities)
        return False


def _name(value: TracedValue) -> str:
    return value.path.rpartition(".")[2]


def _traced(fact: Fact) -> TracedValue:
    return as_traced(
        fact.value, fact.quantity, fact.path, fact.value.canonical if fact.value.kind != "flag" else fact.name
    )


def _where(instead: str, value: TracedValue, crossing: Crossing) -> Quote | None:
    for message in (*reversed(crossing.messages or ()), crossing.prompt):
        text = read(message).mentions
        if spelled := (instead.lower() in text.flat and instead) if instead else find_in(text, value):
            return quote(message, crossing.handoff.sender, crossing.span_id, around=spelled)
    return None


@lru_cache(maxsize=64)
def _stems_of_prompts(*prompts: str | None) -> frozenset[str]:
    return frozenset().union(*map(_stems_of_prompt, filter(None, prompts)))


@lru_cache(maxsize=64)
def _stems_of_prompt(prompt: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in read(prompt).mentions.words)


@lru_cache(maxsize=4_096)
def _stems_of_name(path: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in phrase(path.rpartition(".")[2]).split() if len(word) > 2)


def _has_key(text: Mentions, name: str) -> bool:
    return text.says(phrase(name)) or text.says(squash(name))
