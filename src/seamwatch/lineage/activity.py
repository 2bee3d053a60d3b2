"""What each agent said and did in a turn, with the source of every value that it used."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from seamwatch.lineage.derivation import cents, is_derived, is_rounded
from seamwatch.lineage.follow import Crossing, Lineage, calls_by_visit, entries, user_text
from seamwatch.lineage.inputs import Shown
from seamwatch.lineage.origins import Provenance, Source, Statement, key_of, keys_of
from seamwatch.lineage.tool_failures import trouble
from seamwatch.model.fact import USER, Value
from seamwatch.model.observation import Handoff, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.text.mentions import Mentions, Sort
from seamwatch.text.parsed import Text, read
from seamwatch.text.tokens import Token

_MOST_VALUES, _MOST_LOOKED_UP = 200, 24
_SHORTEST_ID = 5
_CENTS = re.compile(r"\.\d\d$")
_STEPS = 3
"""A rounded total may stand before the total, and that before the products which it adds up."""
_SMALL = 100 * 100
"""In cents. A bare whole number below this is as likely a count or a rank as a fact."""


class Claim(Struct):
    """An id, a date or an amount in a message."""

    sort: Sort
    spelling: str
    key: str
    source: Source | None
    """None when it has none that we can see, and we cannot see all that the speaker saw."""
    inherited: bool = False
    """Another visit invented it."""


class Utterance(Struct):
    """An agent's own words to another agent or to the user."""

    speaker: Visit
    listener: str
    crossing: Crossing | None
    time: int
    text: Text
    claims: list[Claim]


class Argument(Struct):
    path: str
    value: Value
    source: Source | None
    inherited: bool
    statement: Statement | None
    """Where the user gave this value, if they did."""

    key: str = ""
    name: str = ""

    def __post_init__(self) -> None:
        self.key, self.name = key_of(self.value.kind, self.value.canonical), self.path.rpartition(".")[2]


class Action(Struct):
    """A call of a tool that does more than move control."""

    call: ToolCall
    visit: Visit
    briefing: Crossing | None
    """The handoff that set its agent going."""
    trouble: str | None
    arguments: list[Argument] = []

    @property
    def brief(self) -> Mentions | None:
        return self.briefing.mentions if self.briefing and self.briefing.messages is not None else None


class TurnActivity(Struct):
    provenance: Provenance
    """With this turn already in it."""
    request: str | None = None
    """What the user said in this turn."""
    utterances: list[Utterance] = []
    actions: list[Action] = []
    briefings: dict[str, Crossing] = {}
    """By visit, the handoff that set it going."""

    def unfounded(self) -> dict[str, list[str]]:
        """By visit or tool call, the invented values that it used."""
        found = [(u.speaker.span_id, c.spelling) for u in self.utterances for c in u.claims if c.source == "invented"]
        for action in self.actions:
            found += [(action.call.span_id, a.value.shown) for a in action.arguments if a.source == "invented"]
        by_span: dict[str, list[str]] = {}
        for span_id, value in dict.fromkeys(found):
            by_span.setdefault(span_id, []).append(value)
        return by_span


def read_activity(turn: Turn, crossings: list[Crossing], lineage: Lineage, provenance: Provenance) -> TurnActivity:
    """To be called once per turn, after `follow`."""
    activity = _Audit(turn, crossings, lineage, provenance).run()
    provenance.trim()
    return activity


class _Audit:
    def __init__(self, turn: Turn, crossings: list[Crossing], lineage: Lineage, provenance: Provenance) -> None:
        self.turn, self.number, self.provenance = turn, lineage.turns, provenance
        self.activity = TurnActivity(provenance)
        self.crossings, self.now = iter(crossings), 0
        self.visits = {visit.span_id: visit for visit in (*lineage.visits, *turn.all(Visit))}
        self.calls = calls_by_visit(turn)
        self.shown: dict[str, Shown] = {}
        self.written: dict[str, Shown] = {}

    def run(self) -> TurnActivity:
        entered = {visit.span_id for visit in entries(self.turn)}
        for observation in self.turn.observations:
            self.now = observation.start
            if type(observation) is Handoff:
                self._cross(next(self.crossings))
            elif type(observation) is ToolCall and not observation.control and observation.visit in self.visits:
                self._act(observation)
            elif type(observation) is Visit and observation.span_id in entered:
                self._hear(observation)
        went_on = {handoff.sender_visit for handoff in self.turn.all(Handoff) if handoff.kind != "delegate"}
        for visit in self.turn.all(Visit):
            if visit.output and not (visit.caller or visit.failure or visit.span_id in went_on):
                self._utter(visit, USER, None, visit.end, visit.output)
        return self.activity

    def _hear(self, visit: Visit) -> None:
        if said := user_text(visit, next(iter(self.calls[visit.span_id]), None)):
            self.activity.request = said
            self.provenance.hear(read(said).mentions, self.number)

    def _cross(self, crossing: Crossing) -> None:
        handoff = crossing.handoff
        if handoff.kind != "return":
            self.activity.briefings[handoff.receiver_visit] = crossing
        sender, receiver = self.visits.get(handoff.sender_visit), self.visits.get(handoff.receiver_visit)
        if sender and receiver and not sender.failure:
            first = next(iter(self.calls[receiver.span_id]), None)
            if said := user_text(receiver, first) if handoff.kind == "delegate" else sender.output:
                self._utter(sender, handoff.receiver, crossing, handoff.start, said)

    def _utter(self, speaker: Visit, listener: str, crossing: Crossing | None, time: int, said: str) -> None:
        text = read(said)
        mentions, is_relayed = text.mentions, bool(crossing and crossing.handoff.kind == "delegate")
        # The last value of a text that was cut may be half of one.
        is_cut = crossing.partial if crossing and is_relayed else speaker.partial
        tokens = mentions.tokens[:_MOST_VALUES][: -1 if is_cut else None]
        values = [(token, sort, keys_of(token)) for token in tokens if (sort := _fact_sort(mentions, token))]
        for _, _, keys in values:
            if not self._source(keys):
                self._look_up(keys, speaker, is_relayed=is_relayed)
        for _ in range(_STEPS):
            known = len(self.provenance.sources)
            for token, sort, keys in values:
                source = self._source(keys) or self._work_out(token, keys[0], mentions, speaker)
                if source and source != "invented" and sort in ("money", "number"):
                    self.provenance.note_amount(keys[0])
            if len(self.provenance.sources) == known:
                break
        claims = [
            Claim(sort, mentions.spelling(token), keys[0], *self._settle(keys, speaker)) for token, sort, keys in values
        ]
        self.activity.utterances.append(Utterance(speaker, listener, crossing, time, text, claims))

    def _act(self, call: ToolCall) -> None:
        visit, provenance = self.visits[call.visit], self.provenance
        action = Action(call, visit, self.activity.briefings.get(call.visit), trouble(call))
        text = read(call.arguments or "")
        for cell in text.cells[:_MOST_VALUES] if text.is_structured else ():
            value, source, inherited = cell.value, None, False
            if value.kind in ("id", "date", "number"):
                keys = (key_of(value.kind, value.canonical),)
                if not (self._source(keys) or self._look_up(keys, visit)):
                    self._work_out(Token(value.kind, (value.canonical,), 0, 0), keys[0], text.mentions, visit)
                source, inherited = self._settle(keys, visit)
            action.arguments.append(Argument(cell.path, value, source, inherited, provenance.statement(value)))
        self.activity.actions.append(action)
        self._shown(visit).unread.append(call.result or "")
        for cell in read(call.result).cells if call.result else ():
            value = cell.value
            if value.kind in ("id", "date", "number"):
                provenance.add(key_of(value.kind, value.canonical), "tool")
            if value.kind == "number":
                provenance.note_amount(value.canonical, visit.agent)

    def _source(self, keys: Sequence[str]) -> Source | None:
        """That of the first reading with a real one."""
        found = None
        for key in keys:
            found = self.provenance.sources.get(key, found)
            if found and found != "invented":
                break
        return found

    def _look_up(self, keys: Sequence[str], speaker: Visit, *, is_relayed: bool = False) -> bool:
        """A new value may be in what the speaker was shown, or be one that the app wrote into a relayed task."""
        shown = self._shown(speaker)
        shown.catch_up(self.now)
        found = shown.find(keys)
        if not found and is_relayed:
            found = None if self._written(speaker).find(keys) else keys[0]
        if found:
            self.provenance.add(found, "context")
        return bool(found)

    def _shown(self, visit: Visit) -> Shown:
        if visit.span_id not in self.shown:
            self.shown[visit.span_id] = Shown([visit.input or ""], self.calls[visit.span_id])
        return self.shown[visit.span_id]

    def _written(self, visit: Visit) -> Shown:
        """All that its model put out."""
        if visit.span_id not in self.written:
            calls = self.calls[visit.span_id]
            self.written[visit.span_id] = Shown(message.text for call in calls for message in call.outputs or ())
        return self.written[visit.span_id]

    def _work_out(self, token: Token, key: str, text: Mentions, speaker: Visit) -> Source | None:
        if not self._is_worked_out(token, text, speaker):
            return None
        self.provenance.add(key, "derived")
        return "derived"

    def _is_worked_out(self, token: Token, text: Mentions, speaker: Visit) -> bool:
        if token.kind == "date":
            return any(map(self.provenance.implies_day, keys_of(token)))
        if token.kind != "number" or not (target := cents(token.readings[0])):
            return False
        prompt = read(next((call.system for call in self.calls[speaker.span_id] if call.system), "")).mentions
        founded = [t for t in text.tokens[:_MOST_VALUES] if self._source(keys_of(t)) not in (None, "invented")]
        beside = _amounts(founded)
        briefing = self.activity.briefings.get(speaker.span_id)
        told = (*prompt.tokens[:_MOST_VALUES], *(briefing.mentions.tokens[-_MOST_VALUES:] if briefing else ()))
        found = self.provenance.found.get(speaker.agent, {})
        own = {*found, *_amounts(t for t in told if not self._is_invented(t))}
        known = {*self.provenance.amounts, *beside, *own}
        if is_rounded(target, known if token.end and text.is_hedged(token) else beside, hedged=text.is_hedged(token)):
            return True
        said = _amounts((*text.tokens[:_MOST_VALUES], *text.spelled[:_MOST_VALUES]))
        counts = self.provenance.counts() | {n // 100 for n in (*said, *own) if n % 100 == 0 and n < _SMALL}
        rates = [*(text.percentages + prompt.percentages)[:_MOST_VALUES], *(n / 100 for n in own if n < 200)]
        return is_derived(target, known, set(list(found)[-_MOST_LOOKED_UP:]), beside, counts - {0, 1}, rates)

    def _is_invented(self, token: Token) -> bool:
        return self._source(keys_of(token)) == "invented"

    def _settle(self, keys: Sequence[str], speaker: Visit) -> tuple[Source | None, bool]:
        if not (source := self._source(keys)):
            calls = self.calls[speaker.span_id]
            if not (self.turn.whole and calls) or any(call.partial or call.inputs is None for call in calls):
                return None, False
            self.provenance.add(keys[0], source := "invented")
            self.provenance.inventors[keys[0]] = speaker.span_id
        return source, source == "invented" and self.provenance.inventors.get(keys[0]) != speaker.span_id


def _fact_sort(text: Mentions, token: Token) -> Sort | None:
    sort = text.sort(token)
    if sort == "id":
        return sort if len(token.readings[0]) >= _SHORTEST_ID else None
    if sort == "number":
        amount = cents(token.readings[0]) or 0
        return (
            sort
            if (amount >= _SMALL or _CENTS.search(text.spelling(token))) and not text.spelling(token)[-1].isalpha()
            else None
        )
    return None if sort in ("duration", "time") or token.readings[0] == "0" else sort


def _amounts(tokens: Iterable[Token]) -> list[int]:
    return [amount for token in tokens if token.kind == "number" and (amount := cents(token.readings[0]))]
