"""What each source of a session says of things, in a form that can be compared without its text."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from seamwatch.grading.verdicts import Moment, Place
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote_fact
from seamwatch.lineage.state import Statement
from seamwatch.lineage.values import NUMERIC, TracedValue, as_traced, cue, find_in
from seamwatch.model.fact import USER, Fact
from seamwatch.model.limits import LONG_TURN
from seamwatch.model.observation import Visit
from seamwatch.model.quantity import Quantity
from seamwatch.model.verdict import Quote
from seamwatch.text.english import only_reads
from seamwatch.text.words import is_question

_MOST_ACCOUNTS, _MOST_ALTERNATIVES = 80, 3


class Account(Struct, array_like=True):
    """What one call, one delegate's answer or one message of the user's gives for one field."""

    agent: str
    field: str
    call: str
    kind: str
    keys: list[int]
    quantities: list[Quantity]
    about: list[int]
    quote: Quote
    at: Place | None
    """The agent that has it beside the others. None if it is from an earlier turn."""
    said_in: list[int]
    """Which of the turn's messages have it."""
    next_message: int
    look_up: int
    """A hash of the arguments of a call that only reads."""
    is_recheck: bool
    """Its agent had been to the same thing before."""


class Accounts(Struct, array_like=True):
    accounts: list[Account]
    """In order of time."""
    messages: int
    onward: list[int]
    """The messages that do more than bring a result back."""
    remarks: list[int]
    """Those that speak of a disagreement."""
    questions: list[int]
    """Those that ask the user something."""


class _Reading(Struct):
    agent: str
    field: str
    call: str
    values: list[TracedValue]
    about: tuple[str, ...]
    quote: Quote
    time: int | None
    visit: Visit | None = None
    look_up: str = ""


def accounts(view: TurnView) -> Accounts | None:
    # What the user has changed may have changed the answers too, so those from before are void.
    since = max((said.turn for said in view.lineage.statements if said.speaker == USER and said.is_news), default=0)
    readings = sorted([*_of_tools(view, since), *_of_speakers(view, since)], key=lambda reading: reading.time or 0)
    if len({reading.call for reading in readings}) < 2 or readings[-1].time is None:
        return None
    said = sorted(view.activity.utterances, key=lambda utterance: utterance.time)
    times, indexes = [u.time for u in said], [u.index for u in said]
    found: list[Account] = []
    calls: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    view.activity.note_limit(LONG_TURN, len(readings) > _MOST_ACCOUNTS)
    for reading in readings[-_MOST_ACCOUNTS:]:
        first, about = reading.values[0], [cue(name) for name in reading.about]
        account = Account(
            reading.agent,
            reading.field,
            reading.call,
            "number" if first.sort in NUMERIC else first.sort,
            [cue(value.key) for value in reading.values],
            [quantity for value in reading.values for quantity in value.quantities[:1]],
            about,
            reading.quote,
            _place(reading, view),
            [at for at, index in enumerate(indexes) if any(any(index.matches(value)) for value in reading.values)],
            bisect_left(times, reading.time or 0),
            cue(reading.look_up) if reading.look_up else 0,
            any(calls[reading.agent, subject] - {reading.call} for subject in about),
        )
        for subject in about:
            calls[reading.agent, subject].add(reading.call)
        found.append(account)
    onward = [at for at, u in enumerate(said) if not (u.crossing and u.crossing.handoff.kind == "return")]
    remarks = [at for at, u in enumerate(said) if "disagreement" in u.text.mentions.signs]
    questions = [at for at, u in enumerate(said) if u.listener == USER and is_question(u.text.text)]
    return Accounts(found, len(said), onward, remarks, questions)


def _place(reading: _Reading, view: TurnView) -> Place | None:
    if reading.time is None or not reading.visit:
        return None
    judge = view.visits.get(reading.visit.caller, reading.visit)
    return Place(judge.agent, judge.span_id, view.position(reading.time, Moment.AFTERWARDS))


def _of_tools(view: TurnView, since: int) -> Iterator[_Reading]:
    actions = {action.call.span_id: action for action in view.activity.actions}
    fields: defaultdict[tuple[str, str], list[tuple[Fact, TracedValue]]] = defaultdict(list)
    for fact in view.facts_since(since):
        if fact.value.kind in ("number", "date", "id") and fact.source not in (USER, fact.agent):
            value = as_traced(fact.value, fact.quantity, fact.path, "")
            # A tool that repeats what it was given has found nothing out.
            if fact.about or (fact.span_id in actions and not any(actions[fact.span_id].index.matches(value))):
                fields[fact.span_id, fact.field].append((fact, value))
    for (span_id, field), rows in fields.items():
        action = actions.get(span_id)
        look_up = action.written if action and only_reads(action.call.tool, action.call.read_only) else ""
        time, visit = (action.call.end, action.visit) if action else (None, None)
        for group in _alternatives(rows):
            fact, about = group[0][0], tuple(name for fact, _ in group for name in fact.about)
            values = [value for _, value in group]
            yield _Reading(fact.agent, field, span_id, values, about, quote_fact(fact), time, visit, look_up)


def _alternatives(rows: list[tuple[Fact, TracedValue]]) -> list[list[tuple[Fact, TracedValue]]]:
    """The rows of a list are each about another thing. Several values about one thing agree if any does."""
    by_subject: defaultdict[tuple[str, ...], list[tuple[Fact, TracedValue]]] = defaultdict(list)
    for row in rows:
        by_subject[row[0].about].append(row)
    return [group for group in by_subject.values() if len(group) <= _MOST_ALTERNATIVES][: 4 * _MOST_ALTERNATIVES]


def _of_speakers(view: TurnView, since: int) -> Iterator[_Reading]:
    """The user, and delegates with no tools. Any other agent is held to what its tools returned."""
    with_tools = {action.call.visit for action in view.activity.actions}
    answers = (said for said in view.activity.utterances if said.crossing and said.crossing.handoff.kind == "return")
    opinions = {said.speaker.span_id: said for said in answers if said.speaker.span_id not in with_tools}
    groups: defaultdict[tuple[str, str, str], list[Statement]] = defaultdict(list)
    for said in view.lineage.statements:
        value, span_id = said.value, said.quote.span_id
        is_own = said.speaker == USER and said.is_news and said.turn >= since
        if (is_own or span_id in opinions) and (
            value.sort in NUMERIC or value.sort == "date" or (is_own and value.sort != "name")
        ):
            task = view.activity.briefings.get(span_id)
            if is_own or not (task and find_in(task.mentions, value)):
                groups[span_id, said.speaker, value.dimension or value.sort].append(said)
    for (span_id, speaker, sort), group in groups.items():
        if len(group) <= _MOST_ALTERNATIVES:
            answer, first = opinions.get(span_id), group[0]
            about = tuple(value.key for value in answer.values if value.sort == "id") if answer else ()
            time = first.time if first.turn == view.lineage.turns else None
            values, visit = [said.value for said in group], answer.speaker if answer else None
            yield _Reading(speaker, f"{speaker}.{sort}", span_id, values, about, first.quote, time, visit)
