"""How the pass rates of a pipeline's agents add up to its end-to-end rate."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from seamwatch.drift.check_index import CheckIndex
from seamwatch.drift.history import FAILED, SessionRow
from seamwatch.drift.statistics import rise
from seamwatch.graders.registry import traits
from seamwatch.model.incident import Counts
from seamwatch.model.insight import AgentShare, Composition, FailTogether

WINDOW = 1_000
_TOGETHER = 6.0


class SessionPath(NamedTuple):
    """The agents that a session reached, and how each of them and the whole session fared."""

    stages: tuple[tuple[str, bool | None], ...]
    """Each agent reached, in order, and whether it passed. None when its scores left this session out."""
    succeeded: bool | None
    """Whether the end-to-end scores passed. None if there are none."""

    @property
    def failed(self) -> list[str]:
        return [agent for agent, passed in self.stages if passed is False]


def composition(rows: list[SessionRow], checks: CheckIndex) -> Composition | None:
    judged: dict[str | None, list[int]] = {}
    for number, series in enumerate(checks.series):
        # A learned threshold is no standard of success: it fails the same share of any pipeline.
        if traits(series.check.dimension).is_outside_score and series.low_mark.value is None:
            judged.setdefault(series.check.receiver, []).append(number)

    # Most sessions are alike in their agents, culprits and scores, so each combination is worked out once.
    scores = [number for numbers in judged.values() for number in numbers]
    rows = rows[-WINDOW:]
    columns = [[row.outcome(number) for row in rows] for number in scores]
    kinds = Counter(zip([tuple(row.efforts) for row in rows], [row.culprits for row in rows], *columns, strict=True))
    answered = [dict(zip(scores, outcomes, strict=True)) for _, _, *outcomes in kinds]

    def scored(outcomes: dict[int, int], agent: str | None) -> bool | None:
        given = [outcomes[number] for number in judged.get(agent, ()) if outcomes[number]]
        return FAILED not in given if given else None

    by_score = {agent for agent in judged if agent and any(scored(each, agent) is not None for each in answered)}
    runs: Counter[SessionPath] = Counter()
    for ((agents, culprits, *_), sessions), outcomes in zip(kinds.items(), answered, strict=True):
        reached = ((checks.agents[agent], agent not in culprits) for agent in agents)
        stages = tuple((name, scored(outcomes, name) if name in by_score else clean) for name, clean in reached)
        runs[SessionPath(stages, scored(outcomes, None))] += sessions * bool(stages)
    return compose(+runs, by_score)


def compose(runs: Counter[SessionPath], by_score: set[str]) -> Composition | None:
    """The figures for these paths. If any has an end-to-end score, only those count, so that the gap is fair."""
    if not runs:
        return None
    scored = Counter({run: sessions for run, sessions in runs.items() if run.succeeded is not None})
    runs = scored or runs
    agents = list(dict.fromkeys(agent for run, _ in runs.most_common() for agent, _ in run.stages))
    rates = {agent: 1 - _failures(runs, agent).rate for agent in agents}
    product = _product(runs, rates)
    observed = 1 - _count(runs, lambda run: True, _ended_badly).rate if scored else None
    return Composition(
        sessions=runs.total(),
        stages=[_share(agent, runs, rates[agent], by_score) for agent in agents],
        product=round(product, 4),
        observed=None if observed is None else round(observed, 4),
        gap=None if observed is None else round(product - observed, 4),
        gap_error=None if observed is None else round(math.sqrt(observed * (1 - observed) / runs.total()), 4),
        gain_basis="score" if scored else "verdicts",
        fail_together=list(_fail_together(runs, agents)),
    )


def _product(runs: Counter[SessionPath], rates: dict[str, float]) -> float:
    """The product of the agents' pass rates. With branches, its mean over the paths that sessions set out on.

    A failure may cut a path short, so only clean sessions count, each weighted by 1 / its chance of being clean.
    """

    def along(run: SessionPath) -> float:
        return math.prod(rates[agent] for agent, _ in run.stages)

    def odds_of_being_clean(run: SessionPath) -> float:
        return math.prod(rates[agent] for agent, passed in run.stages if passed)

    weights = {run: sessions / odds_of_being_clean(run) for run, sessions in runs.items() if not run.failed}
    paths = weights or runs
    return sum(weight * along(run) for run, weight in paths.items()) / sum(paths.values())


def _share(agent: str, runs: Counter[SessionPath], rate: float, by_score: set[str]) -> AgentShare:
    reached = _count(runs, lambda run: agent in dict(run.stages), _ended_badly)
    passed = _count(runs, lambda run: (agent, True) in run.stages, _ended_badly)
    gain = (reached.rate - passed.rate) * reached.sessions / runs.total()
    return AgentShare(
        agent=agent,
        basis="score" if agent in by_score else "verdicts",
        reached=reached.sessions,
        pass_rate=round(rate, 4),
        first_to_fail=sum(sessions for run, sessions in runs.items() if run.failed[:1] == [agent]),
        gain=round(max(gain, 0.0), 4) if passed.sessions else None,
    )


def _fail_together(runs: Counter[SessionPath], agents: list[str]) -> Iterator[FailTogether]:
    for one, other in combinations([agent for agent in agents if _failures(runs, agent).failed], 2):
        without, along = (
            _failures(Counter({run: n for run, n in runs.items() if (one, passed) in run.stages}), other)
            for passed in (True, False)
        )
        if rise(without, along) >= _TOGETHER:
            by_chance = round((without + along).rate * along.sessions, 1)
            yield FailTogether(agents=(one, other), sessions=along.failed, by_chance=by_chance)


def _failures(runs: Counter[SessionPath], agent: str) -> Counts:
    return _count(runs, lambda run: dict(run.stages).get(agent) is not None, lambda run: agent in run.failed)


def _ended_badly(run: SessionPath) -> bool:
    return bool(run.failed) if run.succeeded is None else not run.succeeded


def _count(
    runs: Counter[SessionPath], among: Callable[[SessionPath], bool], is_failure: Callable[[SessionPath], bool]
) -> Counts:
    return sum((Counts(n, n * is_failure(run)) for run, n in runs.items() if among(run)), Counts())
