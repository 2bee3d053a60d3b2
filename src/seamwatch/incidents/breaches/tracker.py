"""Taking what each grading found to the standings of a pipeline's assertions."""

from msgspec import Struct

from seamwatch.config.assertions import Assertion
from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import assertions_for
from seamwatch.graders.assertion import GRADER, Finding
from seamwatch.incidents import timeline
from seamwatch.incidents.breaches.totals import Standing
from seamwatch.incidents.environment import Tools
from seamwatch.incidents.monitor import Watch
from seamwatch.model.assertion import AssertionStatus, Notice, Violation
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Incident
from seamwatch.model.span import as_datetime
from seamwatch.primitives.codec import pack, unpack


class Assertions(Struct):
    standings: dict[str, Standing] = {}
    resolved: list[Incident] = []

    @property
    def incidents(self) -> list[Incident]:
        episodes = (standing.episode for standing in self.standings.values())
        return [*self.resolved, *(e.incident for e in episodes if e and e.incident and e.announced)]

    def add(self, grading: Grading, watch: Watch, tools: Tools) -> list[Notice]:
        if not (self.standings or tools.rules.assertions):
            return []
        declared = {assertion.id: assertion for assertion in assertions_for(tools.rules, watch.key.name)}
        now = watch.pace.believable(grading.end)
        notices = []
        for name in [name for name in self.standings if name not in declared]:
            notices += self._close(name, self.standings.pop(name), now, tools)
        for name in declared:
            self.standings.setdefault(name, Standing())
        evidence = grading.evidence.get(GRADER.name)
        for finding in unpack(evidence, list[Finding]) if evidence else ():
            if assertion := declared.get(finding.assertion):
                notices += self._take(finding, assertion, grading, watch, tools)
        return notices

    def set_dismissed(self, incident: Incident, dismissed: bool, now: int, tools: Tools) -> None:
        for episode in (standing.episode for standing in self.standings.values()):
            if episode and episode.incident and episode.incident.id == incident.id:
                episode.dismissed, episode.announced = dismissed, not dismissed
                episode.incident.ruling = incident.ruling
                self.resolved = [other for other in self.resolved if other.id != incident.id]
                if dismissed:
                    closed = unpack(pack(episode.incident), Incident)
                    closed.resolved_at = max(as_datetime(now), closed.detected_at)
                    self.resolved.append(closed)
                tools.announce(self.resolved[-1] if dismissed else episode.incident)

    def _take(
        self, finding: Finding, assertion: Assertion, grading: Grading, watch: Watch, tools: Tools
    ) -> list[Notice]:
        standing, now = self.standings[assertion.id], watch.pace.believable(grading.end)
        violation = _violation(finding, grading)
        notices = []
        if violation and finding.is_news and "review" in assertion.action:
            notices.append(Notice("review", assertion.id, grading.session_id))
        # A rate is taken over ended sessions alone, or it would lead with the failures, which are known sooner.
        counts_now = finding.is_news if assertion.target == 1 else grading.final
        standing.tally(finding, violation, assertion, grading.final)
        if counts_now and violation and not standing.episode:
            standing.begin_episode(violation)
        if not (counts_now and (episode := standing.episode)) or finding.outcome == "unknown":
            return notices
        # A clean session may have been over before the first violation, and only have taken longer to be known.
        belongs = violation or as_datetime(now) >= episode.first.at
        if belongs and episode.weigh(assertion, violation, now):
            episode.open(assertion, watch.key, now)
            standing.time_to_detection = max(0.0, (as_datetime(now) - episode.first.at).total_seconds())
        if episode.incident:
            if belongs:
                timeline.record(episode.incident, grading.session_id, grading.trace_id, now, violation is not None)
            episode.follow(assertion, violation, watch, tools)
            notices += episode.quarantine(assertion, violation)
        if episode.is_over(assertion, min(now, watch.pace.now)):
            notices += self._close(assertion.id, standing, now, tools)
        return notices

    def _close(self, name: str, standing: Standing, now: int, tools: Tools) -> list[Notice]:
        episode, standing.episode = standing.episode, None
        if not (episode and episode.incident):
            return []
        standing.calm_since = now
        if episode.announced:
            tools.resolve(episode.incident, now, self.resolved)
        return [Notice("release", name, tool) for tool in episode.quarantined]

    def status(self, rules: Rules, pipeline: str) -> list[AssertionStatus]:
        return [
            self.standings.get(assertion.id, Standing()).status(assertion, rules)
            for assertion in assertions_for(rules, pipeline)
        ]


def _violation(finding: Finding, grading: Grading) -> Violation | None:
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
