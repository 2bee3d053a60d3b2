"""Score: what did an outside evaluator say?"""

from collections.abc import Iterator

from msgspec import Struct

from seamwatch.config.scores import ScoreRule
from seamwatch.grading.api import DecideContext, Grader, NothingLearned, TurnView
from seamwatch.model.observation import Score
from seamwatch.model.verdict import Outcome, Verdict

_AS_GIVEN = ScoreRule()


class Opinion(Struct, array_like=True):
    name: str
    agent: str | None
    """None when it judges the whole run."""
    span_id: str
    position: float
    outcome: Outcome
    reason: str | None
    value: float | None


def observe(view: TurnView) -> list[Opinion] | None:
    opinions = []
    for score in view.turn.all(Score):
        rule = view.rules.scores.get(score.name, _AS_GIVEN)
        agent = None if rule.end_to_end else _agent(score, view)
        position = view.position(score.start) + 0.4 if agent else view.lineage.handoffs - 0.1
        opinions.append(Opinion(score.name, agent, score.span_id, position, *_read(score, rule), score.value))
    return opinions or None


def _agent(score: Score, view: TurnView) -> str | None:
    if score.agent or score.on_root:
        return score.agent or None
    return view.owner(score.visit or score.span_id) or view.owner(score.response_id)


def _read(score: Score, rule: ScoreRule) -> tuple[Outcome, str | None]:
    """The config's reading goes before the evaluator's own."""
    if score.value is not None and (rule.at_least is not None or rule.at_most is not None):
        too_low = rule.at_least is not None and score.value < rule.at_least
        too_high = rule.at_most is not None and score.value > rule.at_most
        return ("fail", "past_threshold") if too_low or too_high else ("pass", None)
    if rule.passing and score.label:
        return ("pass", None) if score.label in map(str.lower, rule.passing) else ("fail", "failed")
    if score.passed is not None:
        return ("pass", None) if score.passed else ("fail", "failed")
    if score.value is not None:
        return "unknown", "numeric"
    return "unknown", "unread_label" if score.label else "no_opinion"


def decide(opinions: list[Opinion], _: NothingLearned, context: DecideContext) -> Iterator[Verdict]:
    for opinion in opinions:
        check = (None, opinion.agent, opinion.name)
        where = (opinion.agent or "", opinion.span_id, opinion.position)
        inherited = opinion.outcome == "fail" and opinion.agent is None
        yield Verdict(
            "score",
            *check,
            opinion.outcome,
            opinion.reason,
            *where,
            inherited,
            value=opinion.value,
            lower_is_better=context.rules.scores.get(opinion.name, _AS_GIVEN).lower_is_better,
        )


def _sample_key(opinions: list[Opinion]) -> object:
    return [opinion.name for opinion in opinions if opinion.outcome == "fail"]


GRADER = Grader("score", list[Opinion], NothingLearned, observe, decide, _sample_key)
