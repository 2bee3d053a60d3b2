"""Guesses: did an agent have to guess a path or an id that an earlier agent had?

fetcher's tool returns {"file_path": "/data/a41.json"}, and analyst is not told
analyst reads "results.json", and gets "No such file"      fail: `needed_reference`, guessed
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
_REFERENCES = ("path", "id", "link")


class GuessesGrader(StatelessGrader):
    name = "guesses"
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {"guessed": "an earlier agent had it, and the receiver guessed another, which was not found"}

    def grade(self, view: TurnView) -> list[Verdict]:
        return worst_of_each(verdict for action in view.activity.actions for verdict in _grade(action, view))


def _grade(action: Action, view: TurnView) -> Iterator[Verdict]:
    call, briefing = action.call, action.briefing
    references = [value for value in action.values if value.sort in _REFERENCES]
    if not (references and briefing) or briefing.messages is None or briefing.partial:
        return
    check = PAYLOAD.check(sender=briefing.handoff.sender, receiver=action.visit.agent, field=_FIELD)
    upstream = [followed.fact for followed in briefing.followed if followed.fact.source != USER]
    for value in references:
        if action.trouble is None:
            if fact := next((fact for fact in upstream if fact.value.canonical in value.keys), None):
                found = quote_value(call.arguments or "", value, action.visit.agent, call.span_id)
                yield passed(check, view.place(call), evidence=Comparison(quote_fact(fact), found))
        elif _is_vain_guess(value, action, is_alone=len(references) == 1) and not _is_found_later(action, view):
            had = [fact for fact in reversed(upstream) if _is_for(fact, value)]
            told = [fact for fact in had if carries(briefing.mentions, fact)]
            if had and not find_in(briefing.mentions, value):
                at = view.place(call) if told else view.place_of(briefing, Moment.AFTERWARDS)
                guess = read(call.arguments or "").without_secrets(value.written)
                found = quote(f"{guess} → {action.trouble}", call.tool, call.span_id)
                yield failed(check, at, reason="guessed", evidence=Comparison(quote_fact((told or had)[0]), found))


def _is_vain_guess(value: TracedValue, action: Action, *, is_alone: bool) -> bool:
    """An example in a prompt is a guess too. Of several references, it must be the one that the error names."""
    if value.source not in ("invented", "context") or not is_not_found(trouble := action.trouble or ""):
        return False
    return is_alone or bool(find_in(read(trouble).mentions, value))


def _is_found_later(failure: Action, view: TurnView) -> bool:
    call = failure.call
    later = (action for action in view.activity.actions if action.call.start > call.start and action.trouble is None)
    return any((action.call.visit, action.call.tool) == (call.visit, call.tool) for action in later)


def _is_for(fact: Fact, value: TracedValue) -> bool:
    """Whether the argument may be a guess at the fact. Ids are of many kinds, which their fields' names tell apart."""
    if fact.value.kind != "id" or as_traced(fact.value, None, "", "").sort != value.sort:
        return False
    ours, theirs = set(phrase(fact.name).split()), set(phrase(value.path.rpartition(".")[2]).split())
    return ours == theirs or (value.sort == "path" and not ours.isdisjoint(theirs))
