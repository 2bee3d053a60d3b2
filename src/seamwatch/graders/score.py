"""Score: what did an outside evaluator say?"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.graders.base import Bench, Grader, NothingLearned, Scene
from seamwatch.model.observation import Score
from seamwatch.model.verdict import Verdict


class Opinion(Struct, array_like=True):
    name: str
    agent: str | None
    """None when it judges the whole run."""
    span_id: str
    position: float
    passed: bool


def observe(scene: Scene) -> list[Opinion] | None:
    return [
        Opinion(
            score.name,
            scene.owners.get(score.visit or score.span_id),
            score.span_id,
            scene.position(score.start) + 0.4,
            score.passed,
        )
        for score in scene.turn.all(Score)
        if score.passed is not None
    ] or None


def decide(opinions: list[Opinion], _: NothingLearned, bench: Bench) -> Iterator[Verdict]:
    for opinion in opinions:
        where = (opinion.agent or "", opinion.span_id, opinion.position)
        if opinion.passed:
            yield Verdict("score", None, opinion.agent, opinion.name, "pass", None, *where)
        else:
            yield Verdict("score", None, opinion.agent, opinion.name, "fail", "failed", *where, opinion.agent is None)


def _gist(opinions: list[Opinion]) -> object:
    return [opinion.name for opinion in opinions if not opinion.passed]


GRADER = Grader("score", list[Opinion], NothingLearned, observe, decide, _gist)
