"""Choosing the few verdicts that are worth a person's time."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from seamwatch.config.rules import Rules
from seamwatch.graders.registry import traits
from seamwatch.model.grading import Grading
from seamwatch.model.ids import queue_item_id
from seamwatch.model.review import Offer, QueueItem
from seamwatch.model.verdict import WATCHED, Check, Verdict

_ROOM: dict[Offer, int] = {"assertion": 20, "severe": 5, "borderline": 5, "pass": 3}
_STALE = timedelta(days=1)
_ONE_PASS_IN = 10


class Queue(Struct):
    """The verdicts that await review. Except for an assertion's, none is displaced within a day of being queued."""

    items: list[QueueItem] = []
    clean_samples: int = 0

    def offer(
        self, grading: Grading, verdicts: list[Verdict], now: datetime, rules: Rules, paged: Collection[Check]
    ) -> None:
        """Queue the notable verdicts of a sampled session. `paged` checks are skipped: their incidents get reviewed."""
        asked = {assertion.id for assertion in rules.assertions if "review" in assertion.action}
        for verdict in verdicts:
            if verdict.outcome == "fail" and traits(verdict.dimension).has_own_incidents and verdict.field in asked:
                self._add("assertion", grading, verdict, now)
        for offer, verdict in self._candidates([v for v in verdicts if not traits(v.dimension).has_own_incidents]):
            if verdict.check in paged or self._add(offer, grading, verdict, now):
                return

    def take(self, item_id: str) -> QueueItem | None:
        item = next((item for item in self.items if item.id == item_id), None)
        self.items = [other for other in self.items if other is not item]
        return item

    def _candidates(self, verdicts: list[Verdict]) -> Iterator[tuple[Offer, Verdict]]:
        failures = sorted((v for v in verdicts if v.outcome == "fail"), key=lambda verdict: verdict.position)
        spread = len({verdict.position for verdict in failures}) > 1
        if first := next((verdict for verdict in failures if not verdict.inherited), None):
            yield "severe" if spread and not first.provisional else "borderline", first
        doubts = [verdict for verdict in verdicts if verdict.reason in WATCHED and not verdict.inherited]
        yield from (("borderline", verdict) for verdict in doubts)
        passes = [
            v for v in verdicts if v.outcome == "pass" and not v.provisional and not traits(v.dimension).repeats_spans
        ]
        if passes and not failures and not doubts:
            self.clean_samples += 1
            if self.clean_samples % _ONE_PASS_IN == 1:
                # Rotate through the dimensions, and through each one's checks.
                turn, graders = self.clean_samples // _ONE_PASS_IN, sorted({v.dimension for v in passes})
                own = [verdict for verdict in passes if verdict.dimension == graders[turn % len(graders)]]
                yield "pass", own[turn // len(graders) % len(own)]

    def _add(self, offer: Offer, grading: Grading, verdict: Verdict, now: datetime) -> bool:
        item_id = queue_item_id(grading.pipeline, grading.session_id, verdict.check)
        alike = [item for item in self.items if item.offer == offer]
        if offer == "assertion":  # each assertion has its own quota, or a noisy one would crowd out the rest
            alike = [item for item in alike if item.check.field == verdict.field]
        elif any(item.check == verdict.check for item in alike):
            return False
        if any(item.id == item_id for item in self.items):
            return False
        if len(alike) >= _ROOM[offer]:
            if offer != "assertion" and now - alike[0].at < _STALE:
                return False
            self.items.remove(alike[0])
        item = QueueItem(
            id=item_id,
            offer=offer,
            session_id=grading.session_id,
            trace_id=grading.trace_id,
            at=now,
            check=verdict.check,
            outcome=verdict.outcome,
            reason=verdict.reason,
            grader=verdict.grader,
        )
        self.items.append(item)
        return True
