"""A pipeline's reviews: the queue, the audit log, and how often each grader was right."""

from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec import Struct, field, structs

from seamwatch.model.incident import Incident, Ruling
from seamwatch.model.review import Precision, QueueItem, Review, Reviewed, ReviewStatus, last_answer, regression_reviews
from seamwatch.model.standing import StandingFinding
from seamwatch.model.verdict import Check
from seamwatch.reviews.amendments import Amendments
from seamwatch.reviews.effects import ReviewEffects
from seamwatch.reviews.queue import Queue
from seamwatch.wording.sentences import finding, standing_line, verdict_line

_KEPT_CASES = 50


class Reviews(Struct):
    """A pipeline's stored review state."""

    amendments: Amendments = field(default_factory=Amendments)
    queue: Queue = field(default_factory=Queue)
    precision: dict[str, Precision] = {}
    """By dimension and grader. Format 1 names no grader."""
    log: list[Reviewed] = []

    def sessions(self) -> Iterator[str]:
        """The ids of the sessions whose samples must be kept, for the queue or as regression cases."""
        yield from (item.session_id for item in self.queue.items)
        yield from (entry.session_id for entry in regression_reviews(self.log)[-_KEPT_CASES:])

    def take(
        self, review: Review, incidents: list[Incident], standing: list[StandingFinding], effects: ReviewEffects
    ) -> bool:
        """Apply a review. False if it is a repeat, or its subject is gone, as when somebody else answered first."""
        last = last_answer(self.log, review.subject)
        if any(entry.id == review.id for entry in self.log) or (
            last and (review.repeats(last) or review.after not in (None, last.id))
        ):
            return False
        incident = next((incident for incident in incidents if incident.id == review.subject), None)
        if incident and review.answer != "fine":
            self.log.append(self._on_incident(review, incident, review.answer, effects))
        elif found := next((found for found in standing if found.id == review.subject), None):
            self.log.append(self._on_standing(review, found, effects))
        elif review.answer in ("real", "fine") and (item := self.queue.take(review.subject)):
            self.log.append(self._on_item(review, item))
        else:
            return False
        if (surplus := len(self.log) - effects.context.rules.limits.reviews_per_pipeline) > 0:
            effects.context.limit_hits["reviews_per_pipeline"] += surplus
            del self.log[:surplus]
        return True

    def status(self, is_sampled: Callable[[str], bool], standing: Collection[Check]) -> ReviewStatus:
        """A verdict on a `standing` check is left out of the queue, since its finding gets reviewed."""
        queue = [item for item in self.queue.items if is_sampled(item.session_id) and item.check not in standing]
        by_dimension = _summed((row.dimension, structs.replace(row, grader="")) for row in self.precision.values())
        named = (structs.replace(row, grader=row.grader or row.dimension) for row in self.precision.values())
        by_grader = _summed((row.grader, row) for row in named)
        return ReviewStatus(queue=queue, precision=by_dimension, graders=by_grader, log=self.log)

    def _on_incident(self, review: Review, incident: Incident, ruling: Ruling, effects: ReviewEffects) -> Reviewed:
        # An expected change was rightly found. Only a false alarm counts against the grader.
        precision = self._precision(incident.dimension, incident.grader)
        precision.flagged += incident.ruling is None
        precision.upheld += (ruling != "false_alarm") - (incident.ruling in ("real", "expected"))
        kept = (e.session_id for e in incident.examples if e.failed and effects.context.is_sampled(e.session_id))
        shown, session_id = finding(incident), next(kept, "") if ruling == "real" else ""
        effect, contract = effects.rule(incident, ruling)
        return Reviewed(
            **structs.asdict(review),
            check=incident.graded,
            finding=shown,
            effect=effect,
            contract=contract,
            before=incident.before,
            session_id=session_id,
        )

    def _on_standing(self, review: Review, found: StandingFinding, effects: ReviewEffects) -> Reviewed:
        precision, is_real = self._precision(found.dimension, found.grader), review.answer == "real"
        precision.flagged += found.state == "open"
        precision.upheld += is_real - (found.state == "confirmed")
        effect, contract = effects.settle(found, is_real)
        return Reviewed(
            **structs.asdict(review), check=found.check, finding=standing_line(found), effect=effect, contract=contract
        )

    def _on_item(self, review: Review, item: QueueItem) -> Reviewed:
        precision, is_fault = self._precision(item.check.dimension, item.grader), review.answer == "real"
        if item.outcome == "fail":
            precision.flagged += 1
            precision.upheld += is_fault
        else:
            precision.cleared += 1
            precision.missed += is_fault
        side = "for" if is_fault == (item.outcome == "fail") else "against"
        return Reviewed(
            **structs.asdict(review),
            check=item.check,
            finding=verdict_line(item.check, item.outcome, item.reason),
            effect=f"Counted {side} the {item.grader or item.check.dimension} grader.",
            session_id=item.session_id,
        )

    def _precision(self, dimension: str, grader: str) -> Precision:
        return self.precision.setdefault(f"{dimension} {grader}".strip(), Precision(dimension, grader=grader))


def _summed(rows: Iterable[tuple[str, Precision]]) -> list[Precision]:
    sums: dict[str, Precision] = {}
    for name, row in rows:
        total = sums.setdefault(name, Precision(row.dimension, grader=row.grader))
        total.flagged, total.upheld = total.flagged + row.flagged, total.upheld + row.upheld
        total.cleared, total.missed = total.cleared + row.cleared, total.missed + row.missed
    return list(sums.values())
