"""The places that an agent's values can go to in a turn."""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.graders.carried.evidence import ANY_TOOL
from seamwatch.grading.verdicts import Moment, Place
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Utterance
from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.quotes import quote
from seamwatch.lineage.values import TracedValue, ValueSet, find_in
from seamwatch.model.fact import USER
from seamwatch.model.limits import LONG_TURN
from seamwatch.model.observation import Visit
from seamwatch.model.verdict import Quote
from seamwatch.text.parsed import read

_MOST_SENDINGS = 24


class Sending(Struct):
    """One message or call."""

    text: str
    span_id: str
    values: list[TracedValue]
    index: ValueSet
    crossing: Crossing | None = None


Sent = tuple[Sending, TracedValue]


class Outlet(Struct):
    """An agent's messages to one listener, or its calls of one tool."""

    visit: Visit
    receiver: str
    is_tool: bool
    at: Place
    time: int = 0
    """Of the last of them."""
    is_whole: bool = True
    is_troubled: bool = False
    """Something failed, so that the agent had other things to say and do than it normally has."""
    sendings: list[Sending] = []

    def find(self, value: TracedValue, *, by_unit: bool) -> Quote | None:
        """`by_unit` tells two nights from two guests."""
        for sending in reversed(self.sendings):
            same = sending.index.matches(value)
            match = next((other for other in same if not by_unit or other.dimension == value.dimension), None)
            if not match and value.sort == "name" and self.receiver == ANY_TOOL:
                continue  # only as a whole argument is a name something to act on
            spelled = match.written if match else None
            spelled = spelled or find_in(read(sending.text).mentions, value, by_unit=by_unit and not self.is_tool)
            if spelled:
                return self.quote(sending, spelled)
        return None

    def quote(self, sending: Sending, around: str = "") -> Quote:
        return quote(sending.text, self.visit.agent, sending.span_id, around=around)

    def was_received(self, value: TracedValue) -> bool | None:
        """Whether the listener's input has it, in these messages or otherwise. None if that input is not known."""
        crossings = [sending.crossing for sending in self.sendings if sending.crossing]
        if not crossings or any(crossing.messages is None or crossing.partial for crossing in crossings):
            return None
        return any(find_in(c.mentions, value) or find_in(read(c.prompt).mentions, value) for c in crossings)


def outlets(view: TurnView) -> list[Outlet]:
    found: dict[tuple[str, str, bool, bool], Outlet] = {}
    troubled = {action.call.visit for action in view.activity.actions if action.looks_failed}
    troubled |= {visit.span_id for visit in view.visits.values() if visit.failure}
    for visit, receiver, step in _steps(view):
        is_tool = isinstance(step, Action)
        key = (visit.span_id if visit.caller else visit.agent, receiver, is_tool, _came_to_nothing(step, view))
        outlet = found.get(key) or found.setdefault(key, Outlet(visit, receiver, is_tool, _place(step, receiver, view)))
        view.activity.note_limit(LONG_TURN, is_full := len(outlet.sendings) >= _MOST_SENDINGS)
        outlet.is_whole &= view.turn.whole and not is_full
        if isinstance(step, Action):
            call = step.call
            sending, outlet.time = Sending(call.arguments or "", call.span_id, step.values, step.index), call.start
            outlet.is_whole &= call.arguments is not None and not call.partial
            outlet.is_troubled |= step.looks_failed
            if receiver == ANY_TOOL:
                outlet.is_troubled |= _stops_short(visit)
        else:
            sending = Sending(step.text.text, visit.span_id, step.values, step.index, step.crossing)
            outlet.time = step.time
            outlet.is_whole &= not (visit.partial or (step.crossing and step.is_task and step.crossing.partial))
            outlet.is_troubled |= bool(troubled) and not troubled.isdisjoint(view.activity.upstream(visit.span_id))
        outlet.sendings = [*outlet.sendings[1 - _MOST_SENDINGS :], sending]
    return list(found.values())


def _came_to_nothing(step: Action | Utterance, view: TurnView) -> bool:
    """A task on which its delegate could not begin is not made whole by the next one."""
    if not (isinstance(step, Utterance) and step.is_task):
        return False
    briefings = [action.briefing for action in view.activity.actions if action.visit.agent == step.listener]
    return bool(briefings) and not any(briefing is step.crossing for briefing in briefings)


def _steps(view: TurnView) -> Iterator[tuple[Visit, str, Action | Utterance]]:
    for said in view.activity.utterances:
        yield said.speaker, said.listener, said
    for action in view.activity.actions:
        yield action.visit, action.call.tool, action
        if action.asker != USER:
            yield action.visit, ANY_TOOL, action


def _place(step: Action | Utterance, receiver: str, view: TurnView) -> Place:
    if isinstance(step, Utterance):
        return view.place_of_words(step, Moment.DURING)
    return view.place(step.visit) if receiver == ANY_TOOL else view.place(step.call)


def _stops_short(visit: Visit) -> bool:
    """It did not end by reporting its work as done."""
    return bool(visit.failure or visit.paused) or not visit.output or read(visit.output).stance.is_unfinished
