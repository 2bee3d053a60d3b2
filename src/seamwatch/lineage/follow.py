"""Reading a turn once, in order, and following each value from its origin to wherever it is said or used."""

from seamwatch.config.rules import Limits
from seamwatch.lineage.activity import Action, TurnActivity, Utterance
from seamwatch.lineage.bulk import skimmed_calls
from seamwatch.lineage.crossings import Crossing, receipt
from seamwatch.lineage.fields import FieldIndex
from seamwatch.lineage.origins import OriginFinder
from seamwatch.lineage.quotes import quote_value
from seamwatch.lineage.state import Lineage, Statement, latest
from seamwatch.lineage.tool_failures import trouble
from seamwatch.lineage.turns import calls_by_visit, entries, user_text
from seamwatch.lineage.values import TracedValue, names_in, spelled_values, values_in
from seamwatch.model.fact import USER
from seamwatch.model.limits import LONG_MESSAGE, LONG_SESSION
from seamwatch.model.observation import Handoff, ToolCall, Visit
from seamwatch.model.session import Turn
from seamwatch.text.blocks import without_blocks
from seamwatch.text.parsed import read

_DEFAULT_LIMITS = Limits()
_RECENT_VISITS, _RECENT_REQUESTS, _RECENT_STATEMENTS = 32, 8, 150
_LONGEST_REQUEST = 2_000
_MOST_IN_A_MESSAGE = 40
"""A message with more values than this is a bulk of data, and none of them is a statement."""


def follow(lineage: Lineage, turn: Turn, limits: Limits = _DEFAULT_LIMITS) -> TurnActivity:
    """Add a turn, whose handoffs have been found, to the lineage."""
    lineage.turns += 1
    forgets = len(lineage.statements) > _RECENT_STATEMENTS or len(lineage.requests) >= _RECENT_REQUESTS
    lineage.statements = latest(lineage.statements, _RECENT_STATEMENTS)
    activity = _TurnReader(lineage, turn, limits).run()
    activity.note_limit(LONG_SESSION, forgets)
    lineage.visits += turn.all(Visit)
    del lineage.visits[1:-_RECENT_VISITS], lineage.requests[:-_RECENT_REQUESTS]
    return activity


class _TurnReader:
    def __init__(self, lineage: Lineage, turn: Turn, limits: Limits) -> None:
        self.lineage, self.turn, self.activity = lineage, turn, TurnActivity()
        self.visits = {visit.span_id: visit for visit in (*lineage.visits, *turn.all(Visit))}
        self.calls = calls_by_visit(turn)
        self.skimmed = skimmed_calls(turn.all(ToolCall), limits.long_results_per_turn)
        self.fields = FieldIndex(lineage)
        self.origins = OriginFinder(lineage, self.calls, limits.searches_per_turn, is_whole=turn.whole)
        self.names = {said.value.key for said in lineage.statements if said.value.sort == "name"}
        self.names.update(word for f in lineage.facts if f.value.kind == "name" for word in f.value.canonical.split())

    def run(self) -> TurnActivity:
        entered = {visit.span_id for visit in entries(self.turn)}
        for step in self.turn.observations:
            if type(step) is Handoff:
                self._cross(step)
            elif type(step) is ToolCall and not step.control and step.visit in self.visits:
                self._act(step)
            elif type(step) is Visit and step.span_id in entered:
                self._hear(step)
        went_on = {handoff.sender_visit for handoff in self.turn.all(Handoff) if handoff.kind != "delegate"}
        for visit in self.turn.all(Visit):
            if visit.output and not (visit.caller or visit.failure or visit.span_id in went_on):
                self._utter(visit, None, visit.output)
        self.activity.note_limit("long_results_per_turn", bool(self.skimmed))
        self.activity.note_limit("searches_per_turn", self.origins.searches_left <= 0)
        self.activity.note_limit(LONG_MESSAGE, self.origins.has_left_out_values)
        self.activity.note_limit(LONG_SESSION, self.origins.has_left_out_origins)
        return self.activity

    def _hear(self, visit: Visit) -> None:
        first = next(iter(self.calls[visit.span_id]), None)
        said, span_id, lineage = user_text(visit, first), (first or visit).span_id, self.lineage
        self.fields.learn_from_user(said, visit, span_id)
        if not said:
            return
        self.activity.request = said
        text = read(said)
        masked = text.safe.mentions
        request = without_blocks(masked.original, masked.blocks)
        self.activity.note_limit(LONG_MESSAGE, len(request) > _LONGEST_REQUEST)
        lineage.requests.append(request[:_LONGEST_REQUEST])
        if "relative time" in text.mentions.signs:
            lineage.vague_turn = lineage.turns
            self.origins.note_vague_date()
        values = [*values_in(text), *spelled_values(text.mentions), *names_in(text.mentions)]
        heard = {key for earlier in lineage.statements for key in earlier.value.keys}
        values = [_as_known_day(value, heard) for value in values]
        for value in values:
            value.source = "user"
            self.origins.add(value)
        self.names.update(value.key for value in values if value.sort == "name")
        for value in self._stated(values):
            quote, is_news = quote_value(said, value, USER, span_id), heard.isdisjoint(value.keys)
            lineage.statements.append(
                Statement(USER, visit.agent, "", lineage.turns, visit.start, value, quote, is_news)
            )

    def _act(self, call: ToolCall) -> None:
        visit, given = self.visits[call.visit], read(call.arguments or "")
        action = Action(call, visit, self.activity.briefings.get(call.visit), trouble(call), values_in(given))
        action.is_skimmed = id(call) in self.skimmed and action.trouble is None
        self.origins.trace(action.values, visit, call.start)
        self.activity.actions.append(action)
        self.origins.note_result(call.result or "")
        if call.result is not None and action.trouble is None:
            facts = self.fields.learn_from_tool(action)
            self.origins.add_facts(facts)
            self.names.update(word for f in facts if f.value.kind == "name" for word in f.value.canonical.split())

    def _cross(self, handoff: Handoff) -> None:
        calls = self.calls[handoff.receiver_visit]
        crossing = receipt(handoff, self.lineage.handoffs, calls, self.visits, is_whole=self.turn.whole)
        self.lineage.handoffs += 1
        self.activity.crossings.append(crossing)
        if handoff.kind != "return":
            self.activity.briefings[handoff.receiver_visit] = crossing
        sender, receiver = self.visits.get(handoff.sender_visit), self.visits.get(handoff.receiver_visit)
        self.fields.cross(crossing, None if handoff.kind == "delegate" else sender, self._scope(handoff))
        if sender and receiver and not sender.failure:
            said = user_text(receiver, next(iter(calls), None)) if handoff.kind == "delegate" else sender.output
            if said:
                self._utter(sender, crossing, said)

    def _scope(self, handoff: Handoff) -> set[str]:
        """A return is to carry what the callee and its own callees found. Otherwise empty, for everything."""
        if handoff.kind != "return":
            return set()
        scope = {handoff.sender_visit}
        for visit in self.visits.values():
            if visit.caller in scope:
                scope.add(visit.span_id)
        return scope

    def _utter(self, speaker: Visit, crossing: Crossing | None, said: str) -> None:
        listener, time = (crossing.handoff.receiver, crossing.handoff.start) if crossing else (USER, speaker.end)
        utterance = Utterance(speaker, listener, crossing, time, read(said), values_in(read(said)))
        if crossing.partial if crossing and utterance.is_task else speaker.partial:
            del utterance.values[-1:]  # it may be half of one
        self.origins.trace(utterance.values, speaker, time, is_relayed=utterance.is_task)
        utterance.values += [name for name in names_in(utterance.text.mentions) if name.key in self.names]
        if utterance.is_task:
            utterance.values += self.origins.trace_spelled(spelled_values(utterance.text.mentions))
        self.activity.utterances.append(utterance)
        hearer = self.visits.get(crossing.handoff.receiver_visit) if crossing else None
        visit = hearer.span_id if hearer and hearer.caller else ""
        for value in self._stated(utterance.values):
            quote = quote_value(said, value, speaker.agent, speaker.span_id)
            self.lineage.statements.append(
                Statement(speaker.agent, listener, visit, self.lineage.turns, time, value, quote)
            )

    def _stated(self, values: list[TracedValue]) -> list[TracedValue]:
        distinct = {value.key: value for value in reversed(values) if value.sort not in ("flag", "currency")}
        self.activity.note_limit(LONG_MESSAGE, is_bulk := len(distinct) > _MOST_IN_A_MESSAGE)
        return [] if is_bulk else list(reversed(distinct.values()))


def _as_known_day(value: TracedValue, known: set[str]) -> TracedValue:
    """`10.12` is a number, unless the 10th of December has been spoken of."""
    day, _, month = value.written.partition(".")
    if value.sort == "number" and (key := f"--{month:0>2}-{day:0>2}") in known:
        return TracedValue("date", (key,), value.written, cues=value.cues)
    return value
