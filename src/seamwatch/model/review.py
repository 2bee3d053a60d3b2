"""A person's answer on an incident, a standing finding or a verdict, and what came of it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from seamwatch.model.incident import Counts, Ruling
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Check, Outcome

Answer = Ruling | Literal["fine"]
"""A verdict in the queue is either `real`, a fault, or `fine`. `real` confirms a standing finding, and any
other answer dismisses it."""

Offer = Literal["assertion", "severe", "borderline", "pass"]


class Review(Struct, kw_only=True, tag=True):
    """A person's answer on an incident, a standing finding or an item in the review queue."""

    id: str
    pipeline: PipelineKey
    subject: str
    """The id of one of those."""
    answer: Answer
    by: str = ""
    note: str = ""
    at: datetime
    after: str | None = None
    """The id of the last review that the reviewer saw, or empty if they saw none. A later one is not overruled."""

    def repeats(self, earlier: "Review") -> bool:
        """Whether it says nothing new, as after a double click."""
        is_alike = (self.subject, self.answer) == (earlier.subject, earlier.answer)
        return is_alike and self.by in ("", earlier.by) and self.note in ("", earlier.note)


class Reviewed(Review, kw_only=True):
    """A review that has been applied, with its effect: an entry of the audit log."""

    check: Check
    finding: str
    """What the reviewer was shown."""
    effect: str
    contract: str = ""
    """The YAML that would say the same in the config, if any could."""
    before: Counts | None = None
    """For an incident, its check's counts before the onset."""
    session_id: str = ""
    """The session that was reviewed, or the one that is kept as the regression case."""


class QueueItem(Struct, kw_only=True):
    """A verdict that awaits review. `offer` says why it was picked."""

    id: str
    offer: Offer
    session_id: str
    trace_id: str
    at: datetime
    check: Check
    outcome: Outcome
    reason: str | None
    grader: str = ""


class Precision(Struct):
    """How often reviewers agreed with the verdicts of one dimension, or of one grader."""

    dimension: str
    flagged: int = 0
    """Its incidents, standing findings and failures that were reviewed. `upheld` counts those that were right."""
    upheld: int = 0
    cleared: int = 0
    """Its other verdicts that were reviewed. `missed` counts those that were faults after all."""
    missed: int = 0
    grader: str = ""
    """Empty in a row for a whole dimension. A grader's row has the first dimension that it was reviewed in."""


class Tolerated(Struct, kw_only=True):
    """A check that a review has loosened, until its rate recovers."""

    check: Check
    up_to: float
    """The failure rate above which it alerts. At 1 it never does."""
    incident: str | None
    ruling: Ruling | None


class ReviewStatus(Struct, kw_only=True):
    """A pipeline's review queue, precision, and audit log."""

    queue: list[QueueItem] = []
    precision: list[Precision] = []
    """By dimension."""
    graders: list[Precision] = []
    log: list[Reviewed] = []


class PipelineReviews(ReviewStatus, kw_only=True):
    """One pipeline's reviews, as `/api/reviews` lists them."""

    pipeline: PipelineKey


def last_answer(log: list[Reviewed], subject: str) -> Reviewed | None:
    return next((entry for entry in reversed(log) if entry.subject == subject), None)


def regression_reviews(log: list[Reviewed]) -> list[Reviewed]:
    """The latest review of each incident, where its answer is `real`."""
    latest = {entry.subject: entry for entry in log if entry.before is not None}
    return [entry for entry in latest.values() if entry.answer == "real"]
