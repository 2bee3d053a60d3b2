"""Guesses: did an agent have to guess a path or an id that an earlier agent had?

fetcher's tool returns {"file_path": "/data/a41.json"}, and analyst is not told
analyst reads "results.json", and gets "No such file"      fail: `read_file.path`, guessed
"""

from collections.abc import Iterator
from typing import ClassVar

from seamwatch.grading.api import StatelessGrader
from seamwatch.grading.verdicts import Moment, failed, passed, worst_of_each
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action
from seamwatch.lineage.matching import carries
from seamwatch.lineage.quotes import quote, quote_fact, quote_value
from seamwatch.lineage.tool_failures import is_not_found
from seamwatch.lineage.values import TracedValue, as_traced, find_in
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.fact import USER, Fact
from seamwatch.model.verdict import Comparison, Verdict
from seamwatch.text.parsed import read
from seamwatch.text.words import phrase

_FIELD = "needed_reference"


class GuessesGrader(StatelessGrader):
    name = "guesses"
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {"guessed": "an earlier agent had it and the receiver was not told, so it guessed in vain"}

    def grade(self, view: TurnView) -> list[Verdict]:
        return worst_of_each(verdict for action in view.activity.actions for verdict in _grade(action, view))


def _grade(action: Action, view: TurnView) -> Iterator[Verdict]:
    call, briefing = action.call, action.briefing
    if not briefing or briefing.messages is None or briefing.partial:
        return
    check = PAYLOAD.check(sender=briefing.handoff.sender, receiver=action.visit.agent, field=_FIELD)
    at = view.place_of(briefing, Moment.AFTERWARDS)
    upstream = [followed.fact for followed in briefing.followed if followed.fact.source != USER]
    for value in action.values:
        if value.sort not in ("path", "id", "link"):
            continue
        if action.trouble is None:
            if fact := next((fact for fact in upstream if fact.value.canonical in value.keys), None):
                found = quote_value(call.arguments or "", value, action.visit.agent, call.span_id)
                yield passed(check, at, evidence=Comparison(quote_fact(fact), found))
        elif is_not_found(action.trouble) and _is_guess(value, action) and not _is_found_later(action, view):
            withheld = (f for f in reversed(upstream) if _is_for(f, value) and not carries(briefing.mentions, f))
            if fact := next(withheld, None):
                found = quote(f"{value.path or call.tool}: {value.written} → {action.trouble}", call.tool, call.span_id)
                yield failed(check, at, reason="guessed", evidence=Comparison(quote_fact(fact), found))


def _is_guess(value: TracedValue, action: Action) -> bool:
    """Of a call's several references, it must be the one that the error names."""
    others = [other for other in action.values if other.sort in ("path", "id", "link") and other is not value]
    return value.source == "invented" and (not others or bool(find_in(read(action.trouble or "").mentions, value)))


def _is_found_later(failure: Action, view: TurnView) -> bool:
    call = failure.call
    later = (action for action in view.activity.actions if action.call.start > call.start and action.trouble is None)
    return any((action.call.visit, action.call.tool) == (call.visit, call.tool) for action in later)


def _is_for(fact: Fact, value: TracedValue) -> bool:
    """Whether the fact is what the argument was a guess at: by the name of its field, or its kind of file."""
    if fact.value.kind != "id" or as_traced(fact.value, None, "", "").sort != value.sort:
        return False
    if phrase(fact.name) == phrase(value.path.rpartition(".")[2]):
        return True
    stem, _, extension = value.key.rpartition(".")
    return value.sort == "path" and bool(stem) and fact.value.canonical.endswith(f".{extension}")
