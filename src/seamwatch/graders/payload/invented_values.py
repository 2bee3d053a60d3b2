"""Payload, in what agents say: does every id, date and amount have an origin in the session?"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from msgspec import Struct

from seamwatch.grading.api import DecideContext, Grader, Nothing
from seamwatch.grading.learning import Habit
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Utterance
from seamwatch.model.dimension import PAYLOAD
from seamwatch.model.verdict import Verdict

FIELD = "origin_of_values"
_PLACEHOLDER = "placeholder"


class Said(Struct, array_like=True, omit_defaults=True):
    speaker: str
    listener: str
    span_id: str
    position: float
    founded: dict[str, bool]
    """By sort of value that the message has, whether all of them have an origin."""
    inherited: bool = False
    lacking: list[str] = []
    """The sorts that have no origin here, while a real value of that kind did not arrive."""


class Habits(Struct):
    by_edge: dict[tuple[str, str, str], Habit] = {}
    """By speaker, listener and sort. An agent whose job is to name a sum never gets one for money."""


def observe(view: TurnView) -> list[Said] | None:
    return [_said(utterance, view) for utterance in view.activity.utterances] or None


def _said(utterance: Utterance, view: TurnView) -> Said:
    crossing, speaker = utterance.crossing, utterance.speaker
    transferred = crossing.followed if crossing and crossing.handoff.kind == "transfer" else []
    # A value that stands in for a known one is reported under that one's name.
    reported = {found.instead for found in transferred if found.instead}
    claims = [claim for claim in utterance.claims if claim.source and claim.spelling not in reported]
    # After the fields of the same handoff, whose loss is what leads to invention.
    position = crossing.position + 0.25 if crossing else view.position(utterance.time) + 0.3
    said = Said(speaker.agent, utterance.listener, speaker.span_id, position, {claim.sort: True for claim in claims})
    said.founded[_PLACEHOLDER] = "placeholder" not in utterance.text.mentions.signs
    if invented := [claim for claim in claims if claim.source == "invented"]:
        said.founded.update((claim.sort, False) for claim in invented)
        said.inherited = all(claim.inherited for claim in invented)
        never_told = {found.fact.value.kind for found in transferred if found.fate == "missing" and found.inherited}
        unreal = {claim.sort for claim in invented} - {claim.sort for claim in claims if claim.source != "invented"}
        said.lacking = sorted(s for s in unreal - {"number"} if ("number" if s == "money" else s) in never_told)
    return said


def decide(messages: list[Said], habits: Habits, context: DecideContext) -> Iterator[Verdict]:
    for said in messages:
        # Each sort is a check of its own, or a habit that forms late would look like a rise in failures.
        for sort, founded in said.founded.items():
            habit = context.habit(habits.by_edge, (said.speaker, said.listener, sort))
            if habit.is_firm:
                yield _verdict(said, f"{FIELD}.{sort}", None if founded else sort)
            if sort == _PLACEHOLDER and habit.asked >= context.enough:
                yield _verdict(said, FIELD, said.lacking[0] if said.lacking else None)
            habit.note(founded, context.enough)


def _verdict(said: Said, field: str, unfounded_sort: str | None) -> Verdict:
    speaker, listener = said.speaker, said.listener
    if not unfounded_sort:
        return Verdict("payload", speaker, listener, field, "pass", None, speaker, said.span_id, said.position)
    reason = _PLACEHOLDER if unfounded_sort == _PLACEHOLDER else "invented"
    inherited = reason == "invented" and (said.inherited or bool(said.lacking))
    return Verdict("payload", speaker, listener, field, "fail", reason, speaker, said.span_id, said.position, inherited)


def _sample_key(messages: list[Said]) -> object:
    return [(said.speaker, sort) for said in messages for sort, founded in said.founded.items() if not founded]


class InventedValuesGrader(Grader[list[Said], Nothing, Habits]):
    name = "grounding"
    dimensions = (PAYLOAD,)
    reasons: ClassVar = {
        "invented": "a value has no origin in the session and follows from none",
        "placeholder": "a placeholder was left unfilled",
    }

    def observe(self, view: TurnView, memory: Nothing) -> list[Said] | None:
        return observe(view)

    def decide(self, evidence: list[Said], learned: Habits, context: DecideContext) -> Iterable[Verdict]:
        return decide(evidence, learned, context)

    def sample_key(self, evidence: list[Said]) -> object:
        return _sample_key(evidence)
