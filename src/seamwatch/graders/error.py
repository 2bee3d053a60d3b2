"""Error: did an agent, one of its tools or its model raise, however politely the run went on?"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.graders.base import Bench, Grader, NothingLearned, Scene
from seamwatch.model.observation import ModelCall, ToolCall, Visit
from seamwatch.model.verdict import Verdict


class Attempt(Struct, array_like=True):
    """The last run of one thing by one agent in a turn: a retry that works is no error."""

    agent: str
    subject: str | None
    span_id: str
    position: float
    failed: bool
    inherited: bool


def observe(scene: Scene) -> list[Attempt] | None:
    last: dict[tuple[str, str | None], Visit | ModelCall | ToolCall] = {}
    troubled = set()
    for observation in scene.turn.observations:
        if isinstance(observation, Visit):
            last[observation.agent, None] = observation
            troubled |= {observation.caller} if observation.failure else set()
        elif isinstance(observation, ModelCall | ToolCall) and (visit := scene.visits.get(observation.visit)):
            if isinstance(observation, ModelCall) or not observation.control:
                last[visit.agent, "model" if isinstance(observation, ModelCall) else observation.tool] = observation
            troubled |= {observation.visit} if observation.failure else set()
    return [
        Attempt(
            agent,
            subject,
            run.span_id,
            # An agent fails after the call that made it fail.
            scene.position(run.end - 1) + 0.25 if subject is None else scene.position(run.start),
            run.failure is not None,
            run.span_id in troubled,
        )
        for (agent, subject), run in last.items()
    ] or None


def decide(attempts: list[Attempt], _: NothingLearned, bench: Bench) -> Iterator[Verdict]:
    for attempt in attempts:
        where = (attempt.agent, attempt.span_id, attempt.position)
        if attempt.failed:
            yield Verdict("error", None, attempt.agent, attempt.subject, "fail", "raised", *where, attempt.inherited)
        else:
            yield Verdict("error", None, attempt.agent, attempt.subject, "pass", None, *where)


def _gist(attempts: list[Attempt]) -> object:
    return [(attempt.agent, attempt.subject) for attempt in attempts if attempt.failed]


GRADER = Grader("error", list[Attempt], NothingLearned, observe, decide, _gist)
