"""Payload, in what agents say: does every id, date and amount have an origin in the session?"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.contracts.habits import Habit
from seamwatch.facts.language import find_placeholder
from seamwatch.graders.base import Bench, Grader, Scene
from seamwatch.model.verdict import Verdict
from seamwatch.sessions.account import Utterance

FIELD = "origin_of_values"
_PLACEHOLDER = "placeholder"


class Said(Struct, array_like=True):
    speaker: str
    listener: str
    span_id: str
    position: float
    founded: dict[str, bool]
    """By sort of value that the message has, whether all of them have an origin."""
    inherited: bool
    lacking: list[str]
    """The sorts that have no origin here, while a real value of that kind did not arrive."""


class Habits(Struct):
    by_edge: dict[tuple[str, str, str], Habit] = {}
    """By speaker, listener and sort. An agent whose job is to name a sum never gets one for money."""


def observe(scene: Scene) -> list[Said] | None:
    return [_said(utterance, scene) for utterance in scene.account.utterances] or None


def _said(utterance: Utterance, scene: Scene) -> Said:
    crossing = utterance.crossing
    followed = crossing.followed if crossing else []
    # A value that stands in for a known one is reported under that one's name.
    reported = {found.instead for found in followed} if crossing and crossing.handoff.kind == "transfer" else set()
    claims = [claim for claim in utterance.claims if claim.source and claim.spelling not in reported]
    invented = [claim for claim in claims if claim.source == "invented"]
    founded: dict[str, bool] = {claim.sort: True for claim in claims}
    founded.update((claim.sort, False) for claim in invented)
    never_told = {found.fact.value.kind for found in followed if found.fate == "missing" and found.inherited}
    has_real = {claim.sort for claim in claims if claim.source != "invented"}
    lacking = [
        claim.sort
        for claim in invented
        if claim.sort not in has_real and ("number" if claim.sort == "money" else claim.sort) in never_told
    ]
    return Said(
        utterance.speaker.agent,
        utterance.listener,
        utterance.speaker.span_id,
        # After the fields of the same handoff, whose loss is what leads to invention.
        crossing.position + 0.25 if crossing else scene.position(utterance.time) + 0.3,
        {**founded, _PLACEHOLDER: not find_placeholder(utterance.text.mentions.flat)},
        inherited=bool(invented) and all(claim.inherited for claim in invented),
        lacking=sorted(set(lacking) - {"number"}) if crossing and crossing.handoff.kind == "transfer" else [],
    )


def decide(messages: list[Said], habits: Habits, bench: Bench) -> Iterator[Verdict]:
    enough = bench.rules.learning.sessions
    for said in messages:
        known = {sort: bench.habit(habits.by_edge, (said.speaker, said.listener, sort)) for sort in said.founded}
        # Each sort is a check of its own, or a habit that forms late would look like a rise in failures.
        for sort, habit in known.items():
            if habit.is_firm:
                yield _verdict(said, f"{FIELD}.{sort}", None if said.founded[sort] else sort)
        if known[_PLACEHOLDER].asked >= enough:
            yield _verdict(said, FIELD, next(iter(said.lacking), None))
        for sort, habit in known.items():
            habit.note(said.founded[sort], enough)


def _verdict(said: Said, field: str, unfounded_sort: str | None) -> Verdict:
    reason = unfounded_sort and (_PLACEHOLDER if unfounded_sort == _PLACEHOLDER else "invented")
    inherited = reason == "invented" and (said.inherited or bool(said.lacking))
    where = (said.speaker, said.span_id, said.position, inherited)
    return Verdict("payload", said.speaker, said.listener, field, "fail" if reason else "pass", reason, *where)


def _gist(messages: list[Said]) -> object:
    return [(said.speaker, sort) for said in messages for sort, founded in said.founded.items() if not founded]


GRADER = Grader("grounding", list[Said], Habits, observe, decide, _gist)
