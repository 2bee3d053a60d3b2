"""Which change explains a series' failures: the one whose exposed sessions fail, and not the one that came last."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from operator import ne

from seamwatch.causes.diffs import moved_words
from seamwatch.causes.ledger import Ledger
from seamwatch.causes.versions import Version
from seamwatch.drift.history import FAILED, PASSED, SessionRow
from seamwatch.drift.statistics import log_beta, log_mean_exp, smoothed_rate
from seamwatch.model.change import Change
from seamwatch.model.incident import Cause, Confidence, Counts, Suspect
from seamwatch.model.span import SECOND
from seamwatch.text.words import phrase

_PRIOR_RECORDED, _PRIOR_UNRECORDED, _PRIOR_CHANCE = 0.7, 0.2, 0.1
_NAMES_THE_FIELD = 4
"""The prior weight of a change whose added or removed words include the failing field's name. Others have 1."""
_OUR_OWN = 2
"""The prior weight of a change to seamwatch, so that a harmless deploy at the same moment is not blamed for it."""
_NAMED = 0.9
_CONTROLS = 15
_BEYOND_TIMING = 4.0
"""The log Bayes factor by which a change must beat the best unrecorded change to be `confirmed`."""
_PRIOR_SESSIONS = 50
_EARLY, _ROLLOUT = 30 * SECOND, 300 * SECOND


@dataclass
class Candidate:
    """A change that might explain the failures, with which sessions met it and how well that fits."""

    change: Change
    ids: frozenset[int]
    """The ids of the versions that include the change."""
    exposure: list[bool]
    fit: float
    exposed: Counts
    unexposed: Counts
    probability: float = 0.0

    @property
    def controls(self) -> int:
        """The number of sessions without the change that ran between the first and the last with it."""
        first, last = self.exposure.index(True), len(self.exposure) - self.exposure[::-1].index(True)
        return self.exposure[first:last].count(False)


@dataclass
class Attribution:
    """The cause that was found, with the versions and the onset that it implies."""

    cause: Cause
    cohort: frozenset[int] = frozenset()
    """The versions to blame, when only part of the traffic meets them."""
    onset: int | None = None


def attribute(
    rows: list[SessionRow],
    failures: list[bool],
    baseline: Counts,
    field: str | None,
    ledger: Ledger,
    upstream: Collection[str],
    grader: str | None = None,
    outcomes: list[int] | None = None,
) -> Attribution:
    """Find the change that best explains `failures`, one per row. With `grader`, changes to seamwatch count too.

    If the failures are those of several checks, the suspects are counted on one check's `outcomes`.
    """
    scale = _Scale(rows, failures, baseline)
    steps = scale.steps()
    candidates = [*_seen(rows, scale, ledger, upstream), *_posted(rows, scale, steps, ledger, upstream)]
    candidates = _distinct([*candidates, *_regradings(rows, scale, steps, ledger, grader)])
    if not candidates:
        return Attribution(Cause())
    priors = [_prior(candidate.change, field) for candidate in candidates]
    weights = [c.fit + math.log(_PRIOR_RECORDED * p / sum(priors)) for c, p in zip(candidates, priors, strict=True)]
    weights += [log_mean_exp(steps) + math.log(_PRIOR_UNRECORDED), math.log(_PRIOR_CHANCE)]
    total = log_mean_exp(weights) + math.log(len(weights))
    for candidate, weight in zip(candidates, weights, strict=False):
        candidate.probability = math.exp(weight - total)
    candidates.sort(key=lambda candidate: -candidate.probability)
    if sum(candidate.probability for candidate in candidates) < 0.6:
        return Attribution(Cause())
    top = candidates[0]
    confidence = _confidence(top, max(steps))
    suspects = [
        _suspect(c, outcomes)
        for c in candidates[: 4 if confidence == "ambiguous" else 1]
        if c is top or c.probability >= 0.02
    ]
    change = top.change
    cause = Cause(
        kind=change.kind, agent=change.agent, subject=change.subject, confidence=confidence, suspects=suspects
    )
    onset = None if confidence == "ambiguous" else rows[top.exposure.index(True)].began
    return Attribution(cause, top.ids if top.controls >= _CONTROLS else frozenset(), onset)


def _suspect(candidate: Candidate, outcomes: list[int] | None) -> Suspect:
    exposed, unexposed = candidate.exposed, candidate.unexposed
    if outcomes:
        tally = Counter(zip(candidate.exposure, outcomes, strict=True))
        exposed, unexposed = (
            Counts(tally[met, PASSED] + tally[met, FAILED], tally[met, FAILED]) for met in (True, False)
        )
    return Suspect(
        change=candidate.change, probability=round(candidate.probability, 3), exposed=exposed, unexposed=unexposed
    )


def _confidence(top: Candidate, best_step: float) -> Confidence:
    """A full rollout that lands on the onset looks just like a cause, so only concurrent controls can confirm."""
    if top.probability < _NAMED:
        return "ambiguous"
    has_controls = top.controls >= _CONTROLS and top.fit >= best_step + _BEYOND_TIMING
    return "confirmed" if has_controls and top.probability >= 0.95 else "likely"


class _Scale:
    """Scores a split of the sessions into exposed and unexposed, as a log Bayes factor against no difference.

    Each segment is scored alone, or a canary that goes to the hardest customers would always be blamed.
    """

    def __init__(self, rows: list[SessionRow], failures: list[bool], baseline: Counts) -> None:
        self.outcomes = [(row.segment, failed) for row, failed in zip(rows, failures, strict=True)]
        self.totals = _by_segment(self.outcomes)
        weight = min(baseline.sessions, _PRIOR_SESSIONS) if len(self.totals) == 1 else 0
        self.prior = (0.5 + weight * smoothed_rate(baseline), 0.5 + weight * (1 - smoothed_rate(baseline)))
        self.unsplit = {
            segment: log_beta(counts.failed + self.prior[0], counts.passed + self.prior[1])
            for segment, counts in self.totals.items()
        }

    def split(self, exposure: list[bool]) -> tuple[float, Counts, Counts]:
        parts = _by_segment(compress(self.outcomes, exposure))
        exposed = sum(parts.values(), Counts())
        fit = sum(self._fit(segment, counts.sessions, counts.failed) for segment, counts in parts.items())
        return fit, exposed, sum(self.totals.values(), Counts()) - exposed

    def steps(self) -> list[float]:
        """For each session, the fit of an unrecorded change that reaches all traffic from that session on."""
        sessions, failures = dict.fromkeys(self.totals, 0), dict.fromkeys(self.totals, 0)
        fits = dict.fromkeys(self.totals, 0.0)
        steps = []
        for segment, failed in reversed(self.outcomes):
            sessions[segment] += 1
            failures[segment] += failed
            fits[segment] = self._fit(segment, sessions[segment], failures[segment])
            steps.append(sum(fits.values()))
        return steps[::-1]

    def _fit(self, segment: str, exposed: int, failed: int) -> float:
        """One segment's log Bayes factor. The exposed sessions' rate has a flat Beta prior; the others' has `prior`."""
        total, passed = self.totals[segment], exposed - failed
        others_failed = total.failed - failed + self.prior[0]
        others_passed = total.sessions - total.failed - passed + self.prior[1]
        fit = log_beta(failed + 1, passed + 1) + log_beta(others_failed, others_passed) - self.unsplit[segment]
        return fit if fit < 0.0 or failed / exposed > others_failed / (others_failed + others_passed) else 0.0


def _by_segment(outcomes: Iterable[tuple[str, bool]]) -> dict[str, Counts]:
    tally = Counter(outcomes)
    return {name: Counts(tally[name, True] + tally[name, False], tally[name, True]) for name, _ in tally}


def _seen(rows: list[SessionRow], scale: _Scale, ledger: Ledger, upstream: Collection[str]) -> Iterator[Candidate]:
    for part, history in enumerate(ledger.histories):
        if history.part.agent not in upstream or not any(version.change for version in history.versions):
            continue
        met = [row.versions.get(part) for row in rows]
        for version in history.versions:
            if not version.change or set(version.ids).isdisjoint(met):
                continue
            later = _keeping(version, history.versions, is_well_seen=sum(i in version.ids for i in met) >= _CONTROLS)
            readings = []
            for ids in dict.fromkeys([frozenset(later), frozenset(version.ids)]):
                exposure = [version_id in ids for version_id in met]
                readings.append(Candidate(version.change, ids, exposure, *scale.split(exposure)))
            if (best := max(readings, key=lambda candidate: candidate.fit)).unexposed.sessions:
                yield best


def _keeping(version: Version, versions: list[Version], *, is_well_seen: bool) -> list[int]:
    """The ids of the versions that may have its change. A later one usually keeps it, but may be its rival.

    What follows a rollback is a change of its own, unless these sessions show the first as well.
    """
    ids = list(version.ids)
    for later in sorted(versions, key=lambda other: other.first_session):
        if later.first_session >= version.first_session and later is not version:
            if not (later.change and later.change.reversal == "rollback"):
                ids += later.ids
            elif not is_well_seen:
                break
    return ids


def _posted(
    rows: list[SessionRow], scale: _Scale, steps: list[float], ledger: Ledger, upstream: Collection[str]
) -> Iterator[Candidate]:
    """The candidates among announced changes, each taken to reach all traffic soon after its stated time."""
    for change in (change for change in ledger.posted if change.kind != "grading"):
        time = change.first_seen.timestamp() * SECOND
        starts = [at for at, row in enumerate(rows) if at and -_EARLY <= row.began - time <= _ROLLOUT]
        starts = starts or [at for at in range(1, len(rows)) if rows[at - 1].began < time <= rows[at].began]
        if starts and (change.agent is None or change.agent in upstream):
            start = max(starts, key=steps.__getitem__)
            exposure = [at >= start for at in range(len(rows))]
            fit = log_mean_exp([steps[at] for at in starts])
            yield Candidate(change, frozenset(), exposure, fit, *scale.split(exposure)[1:])


def _regradings(
    rows: list[SessionRow], scale: _Scale, steps: list[float], ledger: Ledger, grader: str | None
) -> Iterator[Candidate]:
    """The candidates among changes to seamwatch, each of which reaches the sessions that end after about then."""
    for change in ledger.posted if grader is not None else ():
        if change.kind == "grading" and change.subject in (None, grader):
            time = change.first_seen.timestamp() * SECOND
            readings = [[row.time >= time for row in rows]]
            if starts := [at for at, row in enumerate(rows) if abs(row.began - time) <= _EARLY]:
                start = max(starts, key=steps.__getitem__)
                readings.append([at >= start for at in range(len(rows))])
            splits = [Candidate(change, frozenset(), exposure, *scale.split(exposure)) for exposure in readings]
            if (best := max(splits, key=lambda candidate: candidate.fit)).exposed.sessions:
                yield best


def _prior(change: Change, field: str | None) -> int:
    return _OUR_OWN if change.kind == "grading" else _NAMES_THE_FIELD if _names(change, field) else 1


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """Drop candidates that restate another: a deploy that ships a specific change, or one model change seen twice."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: (not candidate.ids, candidate.change.kind == "deploy")):
        if not any(_restates(candidate, other) for other in kept):
            kept.append(candidate)
    return kept


def _restates(candidate: Candidate, other: Candidate) -> bool:
    ours, theirs = candidate.change, other.change
    if ours.kind != "deploy" and (ours.kind, ours.agent, ours.subject) != (theirs.kind, theirs.agent, theirs.subject):
        return False
    apart = sum(map(ne, candidate.exposure, other.exposure))
    return apart <= min(0.02 * candidate.exposed.sessions, 3)


def _names(change: Change, field: str | None) -> bool:
    is_an_edit = change.diff and change.kind in ("prompt", "tool")
    moved = moved_words(change.diff) if is_an_edit else change.summary.partition(";")[2]
    return field is not None and f" {phrase(field.rpartition('.')[2])} " in f" {phrase(moved)} "
