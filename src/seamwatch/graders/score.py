"""Score: what did an outside evaluator say?

an evaluator labels payout's span `refund_correct: fail`      fail: `refund_correct` of payout
another gives the whole run `helpfulness: 0.62`               unknown: the number is watched for a drop
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from msgspec import structs

from seamwatch.config.scores import ScoreRule
from seamwatch.contracts.declared import CONFIG
from seamwatch.graders import first_release
from seamwatch.grading.api import DecideContext, Nothing, StatelessGrader
from seamwatch.grading.verdicts import Moment, Place, passed
from seamwatch.grading.view import TurnView
from seamwatch.lineage.quotes import quote
from seamwatch.model.dimension import SCORE
from seamwatch.model.observation import Score
from seamwatch.model.verdict import Comparison, Outcome, Verdict

_AS_GIVEN = ScoreRule()
_EVALUATOR = "evaluator"
_AFTER_THE_LAST_AGENT = -0.1


class ScoreGrader(StatelessGrader):
    name = "score"
    version = 2
    dimensions = (SCORE,)
    reasons: ClassVar = {
        "failed": "the evaluator failed it",
        "past_threshold": "the score is past its declared threshold",
        "numeric": "a number with no declared threshold, which is watched for drift",
        "unread_label": "its label is not one known to pass or fail: list those that do under `scores`",
        "no_opinion": "the evaluator failed, or could not tell",
    }

    def grade(self, view: TurnView) -> Iterator[Verdict]:
        for score in view.turn.all(Score):
            rule = view.rules.scores.get(score.name, _AS_GIVEN)
            agent = None if rule.end_to_end else _agent(score, view)
            position = (
                view.position(score.start, Moment.SCORED) if agent else view.lineage.handoffs + _AFTER_THE_LAST_AGENT
            )
            check, at = SCORE.check(receiver=agent, field=score.name), Place(agent or "", score.span_id, position)
            outcome, reason = _read(score, rule)
            yield structs.replace(
                passed(check, at),
                outcome=outcome,
                reason=reason,
                inherited=outcome == "fail" and agent is None,
                value=score.value,
                evidence=_evidence(score, rule),
            )

    def decide(self, evidence: list[Verdict], learned: Nothing, context: DecideContext) -> list[Verdict]:
        rules = (context.rules.scores.get(verdict.field or "", _AS_GIVEN) for verdict in evidence)
        return [
            structs.replace(v, lower_is_better=rule.lower_is_better) for v, rule in zip(evidence, rules, strict=True)
        ]

    def migrate_evidence(self, version: int, stored: Any) -> list[Verdict] | None:
        return [first_release.score(*row) for row in stored] if version == 1 else None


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


def _evidence(score: Score, rule: ScoreRule) -> Comparison:
    """What the config asks of the score or, failing that, what the evaluator measured; and what it gave."""
    bounds = (("at least", rule.at_least), ("at most", rule.at_most))
    demand = " and ".join(f"{words} {bound:g}" for words, bound in bounds if None not in (bound, score.value))
    demand = demand or " or ".join(rule.passing if score.label else ())
    given = [score.label, "" if score.value is None else f"{score.value:.15g}"]
    spelled = " ".join(filter(None, given)) or ("" if score.passed is None else str(score.passed).lower())
    expected = quote(demand, CONFIG, "") if demand else quote(score.name, _EVALUATOR, score.span_id)
    return Comparison(expected, quote(spelled, _EVALUATOR, score.span_id))
