"""Applying each grading's assertion results to a pipeline's totals and breaches."""

from msgspec import Struct, field

from seamwatch.config.assertions import Assertion
from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import assertions_for
from seamwatch.graders.assertion import AssertionGrader, AssertionResult
from seamwatch.incidents import timeline
from seamwatch.incidents.breaches.totals import AssertionTotals
from seamwatch.incidents.context import IncidentContext
from seamwatch.incidents.monitor import Monitor
from seamwatch.model.assertion import AssertionStatus, Notice, Violation
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Incident
from seamwatch.model.span import as_datetime
from seamwatch.primitives.codec import pack, unpack


class BreachTracker(Struct):
    """A pipeline's totals for each assertion, and the incidents of its past breaches."""

    totals_by_id: dict[str, AssertionTotals] = field(default_factory=dict, name="standings")
    resolved: list[Incident] = []

    @property
    def incidents(self) -> list[Incident]:
        breaches = (totals.breach for totals in self.totals_by_id.values())
        return [*self.resolved, *(b.incident for b in breaches if b and b.incident and b.announced)]

    def add(self, grading: Grading, monitor: Monitor, context: IncidentContext) -> list[Notice]:
        if not (self.totals_by_id or context.rules.assertions):
            return []
        declared = {assertion.id: assertion for assertion in assertions_for(context.rules, monitor.key.name)}
        now = monitor.clock.believable(grading.end)
        notices = []
        for name in [name for name in self.totals_by_id if name not in declared]:
            notices += self._close(name, self.totals_by_id.pop(name), now, context)
        for name in declared:
            self.totals_by_id.setdefault(name, AssertionTotals())
        evidence = grading.evidence.get(AssertionGrader.name)
        for finding in unpack(evidence, list[AssertionResult]) if evidence else ():
            if assertion := declared.get(finding.assertion):
                notices += self._take(finding, assertion, grading, monitor, context)
        return notices

    def set_dismissed(self, incident: Incident, dismissed: bool, now: int, context: IncidentContext) -> None:
        for breach in (totals.breach for totals in self.totals_by_id.values()):
            if breach and breach.incident and breach.incident.id == incident.id:
                breach.dismissed, breach.announced = dismissed, not dismissed
                breach.incident.ruling = incident.ruling
                self.resolved = [other for other in self.resolved if other.id != incident.id]
                if dismissed:
                    closed = unpack(pack(breach.incident), Incident)
                    closed.resolved_at = max(as_datetime(now), closed.detected_at)
                    self.resolved.append(closed)
                context.announce(self.resolved[-1] if dismissed else breach.incident)

    def _take(
        self,
        finding: AssertionResult,
        assertion: Assertion,
        grading: Grading,
        monitor: Monitor,
        context: IncidentContext,
    ) -> list[Notice]:
        totals, now = self.totals_by_id[assertion.id], monitor.clock.believable(grading.end)
        violation = _violation(finding, grading)
        notices = []
        if violation and finding.is_news and "review" in assertion.action:
            notices.append(Notice("review", assertion.id, grading.session_id))
        # A rate is taken over ended sessions alone, or it would lead with the failures, which are known sooner.
        counts_now = finding.is_news if assertion.target == 1 else grading.final
        totals.tally(finding, violation, assertion, grading.final)
        if counts_now and violation and not totals.breach:
            totals.begin_breach(violation)
        if not (counts_now and (breach := totals.breach)) or finding.outcome == "unknown":
            return notices
        # A clean session may have been over before the first violation, and only have taken longer to be known.
        belongs = violation or as_datetime(now) >= breach.first.at
        if belongs and breach.weigh(assertion, violation, now):
            breach.open(assertion, monitor.key, now)
            totals.time_to_detection = max(0.0, (as_datetime(now) - breach.first.at).total_seconds())
        if breach.incident:
            if belongs:
                timeline.record(breach.incident, grading.session_id, grading.trace_id, now, violation is not None)
            breach.follow(assertion, violation, monitor, context)
            notices += breach.quarantine(assertion, violation, context)
        if breach.is_over(assertion, min(now, monitor.clock.now)):
            notices += self._close(assertion.id, totals, now, context)
        return notices

    def _close(self, name: str, totals: AssertionTotals, now: int, context: IncidentContext) -> list[Notice]:
        breach, totals.breach = totals.breach, None
        if not (breach and breach.incident):
            return []
        totals.calm_since = now
        if breach.announced:
            context.resolve(breach.incident, now, self.resolved)
        return [Notice("release", name, tool) for tool in breach.quarantined]

    def status(self, rules: Rules, pipeline: str) -> list[AssertionStatus]:
        return [
            self.totals_by_id.get(assertion.id, AssertionTotals()).status(assertion, rules)
            for assertion in assertions_for(rules, pipeline)
        ]


def _violation(finding: AssertionResult, grading: Grading) -> Violation | None:
    if not (spot := finding.spot):
        return None
    return Violation(
        session_id=grading.session_id,
        trace_id=spot.trace_id,
        span_id=spot.span_id,
        agent=spot.agent,
        tool=spot.tool,
        reason=finding.reason or "",
        at=as_datetime(spot.time),
    )
