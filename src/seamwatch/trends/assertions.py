"""When a pipeline is in breach of an assertion, when that is over, and what follows from it."""

import math
from collections.abc import Iterator

from msgspec import Struct, structs

from seamwatch.config.assertions import Assertion
from seamwatch.config.rules import Rules
from seamwatch.contracts.declared import assertions_for
from seamwatch.graders.assertion import GRADER, Finding
from seamwatch.model.assertion import AssertionStatus, Notice, Violation
from seamwatch.model.grading import Grading
from seamwatch.model.incident import Cause, Counts, Example, Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.model.stored import as_datetime, digest, pack, unpack
from seamwatch.trends import course
from seamwatch.trends.attribution import attribute
from seamwatch.trends.tools import Tools
from seamwatch.trends.watch import Watch

_PROOF = 7.0
"""Nats that a pass rate needs to be under its target, or back at it."""
_CLEAN_SESSIONS = 10
_STALE_AFTER = 500
_KEPT_VIOLATIONS, _EXAMPLES = 20, 3
_SEEK_CAUSE_AT = (5, 15, 50, 150)
"""Violations in a breach. One is too few to tell a change from chance."""


class Episode(Struct):
    """The sessions since a first violation. It is a breach once it has an incident."""

    first: Violation
    before: Counts
    counts: Counts = Counts()
    violators: list[str] = []
    weight: float = 0.0
    """Under a target, nats for the rate being too low and then, in a breach, for its being back."""
    latest: int = 0
    clean: int = 0
    """Sessions that have passed since the latest violation."""
    incident: Incident | None = None
    announced: bool = False
    dismissed: bool = False
    """A reviewer has closed its incident. The breach, and any quarantine, go on."""
    quarantined: list[str] = []


class Standing(Struct):
    passed: int = 0
    failed: int = 0
    unknown: int = 0
    sessions: int = 0
    last_seen: dict[str, int] = {}
    """By tool or agent, the number of the session."""
    violations: list[Violation] = []
    episode: Episode | None = None
    calm_since: int = 0
    time_to_detection: float | None = None


class Assertions(Struct):
    standings: dict[str, Standing] = {}
    resolved: list[Incident] = []

    @property
    def incidents(self) -> list[Incident]:
        episodes = (standing.episode for standing in self.standings.values())
        return [*self.resolved, *(e.incident for e in episodes if e and e.incident and e.announced)]

    def awaiting_review(self, rules: Rules) -> Iterator[str]:
        for assertion in rules.assertions:
            if "review" in assertion.action and (standing := self.standings.get(assertion.id)):
                yield from (violation.session_id for violation in standing.violations)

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
        _tally(standing, finding, violation, assertion, grading.final)
        if counts_now and violation and not standing.episode:
            earlier = max(standing.failed - 1, 0)
            standing.episode = Episode(violation, Counts(standing.passed + earlier, earlier))
        if not (counts_now and (episode := standing.episode)) or finding.outcome == "unknown":
            return notices
        _weigh(episode, assertion, violation, now)
        if not episode.incident and episode.weight >= _PROOF:
            episode.incident, episode.weight = _open(assertion, episode, watch.key, now), 0
            standing.time_to_detection = max(0.0, (as_datetime(now) - episode.first.at).total_seconds())
        if episode.incident:
            if violation or as_datetime(now) >= episode.first.at:
                course.record(episode.incident, grading.session_id, grading.trace_id, now, violation is not None)
            notices += _follow(assertion, standing, violation, watch, tools)
        if _is_over(episode, assertion, min(now, watch.pace.now)):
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
            _status(assertion, self.standings.get(assertion.id) or Standing(), rules)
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


def _tally(
    standing: Standing, finding: Finding, violation: Violation | None, assertion: Assertion, final: bool
) -> None:
    standing.passed += finding.outcome == "pass"
    standing.unknown += finding.outcome == "unknown"
    if violation and finding.is_news:
        standing.failed += 1
        standing.violations = [*standing.violations, violation][-_KEPT_VIOLATIONS:]
    if final:
        standing.sessions += 1
        # A name's wait starts when the config first has it, unless that was from the start.
        names = [f"{kind} {name}" for kind, name in assertion.names]
        waited = {
            name: standing.last_seen.get(name, standing.sessions if standing.sessions > 1 else 0) for name in names
        }
        standing.last_seen = waited | dict.fromkeys(finding.seen, standing.sessions)


def _weigh(episode: Episode, assertion: Assertion, violation: Violation | None, now: int) -> None:
    if not violation and as_datetime(now) < episode.first.at:
        return  # it was over before the violation, and only took longer to be known
    episode.counts += Counts(1, violation is not None)
    episode.clean = 0 if violation else episode.clean + (now >= episode.latest)
    if violation:
        episode.latest = max(episode.latest, now)
        if len(episode.violators) < _SEEK_CAUSE_AT[-1]:
            episode.violators.append(violation.session_id)
    if assertion.target == 1:
        episode.weight = _PROOF
        return
    # Page's test: the tolerated odds of failing, against twice those.
    step = math.log(2) * (violation is not None) - math.log(2 - assertion.target)
    episode.weight = max(0.0, episode.weight + (-step if episode.incident else step))


def _is_over(episode: Episode, assertion: Assertion, now: int) -> bool:
    if not episode.incident:
        return episode.weight == 0
    if assertion.target < 1:
        return episode.weight >= _PROOF
    # Rare violations need a longer clean run: three times as long as the usual run between two.
    usual = (episode.counts.sessions - episode.clean) / episode.counts.failed
    return episode.clean >= max(_CLEAN_SESSIONS, 3 * usual) and now - episode.latest >= assertion.resolve_after * SECOND


def _open(assertion: Assertion, episode: Episode, key: PipelineKey, now: int) -> Incident:
    first = episode.first
    return Incident(
        id=digest(*structs.astuple(key), assertion.id, first.trace_id)[:8],
        tenant=key.tenant,
        pipeline=key.name,
        environment=key.environment,
        dimension="assertion",
        sender=None,
        receiver=first.agent or None,
        field=assertion.id,
        reason=first.reason,
        before=episode.before,
        after=episode.counts,
        onset=first.at,
        detected_at=as_datetime(now),
        symptoms=[],
        cause=Cause(),
        examples=[],
    )


def _follow(
    assertion: Assertion, standing: Standing, violation: Violation | None, watch: Watch, tools: Tools
) -> list[Notice]:
    """Keep a breach's incident current, also with a reloaded config."""
    episode = standing.episode
    assert episode and episode.incident
    incident = episode.incident
    incident.after, incident.description = episode.counts, assertion.description
    incident.severity, incident.owner = assertion.severity, assertion.owner
    is_news = not episode.announced
    if violation and len(incident.examples) < _EXAMPLES:
        is_sampled = tools.is_sampled(violation.session_id)
        incident.examples.append(Example(violation.session_id, violation.trace_id, failed=True, sampled=is_sampled))
    if violation and episode.counts.failed in _SEEK_CAUSE_AT:
        blamed, incident.cause = (incident.cause.kind, incident.cause.agent), _cause(episode, standing, watch)
        is_news |= blamed != (incident.cause.kind, incident.cause.agent)
    if is_news and "incident" in assertion.action and not episode.dismissed:
        episode.announced = True
        tools.announce(incident)
    tool = violation.tool if violation and "quarantine" in assertion.action else ""
    if not tool or tool in episode.quarantined or len(episode.quarantined) >= _KEPT_VIOLATIONS:
        return []
    episode.quarantined.append(tool)
    return [Notice("quarantine", assertion.id, tool)]


def _cause(episode: Episode, standing: Standing, watch: Watch) -> Cause:
    """The watch knows which versions each session met, and any agent's may be to blame."""
    violators = set(episode.violators)
    rows = watch.history.since(standing.calm_since)
    failures = [row.session_id in violators for row in rows]
    agents = {line.part.agent for line in watch.ledger.lifelines}
    return attribute(rows, failures, episode.before, None, watch.ledger, agents).cause if rows else Cause()


def _status(assertion: Assertion, standing: Standing, rules: Rules) -> AssertionStatus:
    episode = standing.episode
    breached = bool(episode and episode.incident)
    return AssertionStatus(
        id=assertion.id,
        description=assertion.description,
        severity=assertion.severity,
        owner=assertion.owner,
        target=assertion.target,
        action=list(assertion.action),
        passed=standing.passed,
        failed=standing.failed,
        unknown=standing.unknown,
        breached=breached,
        blocks_gate=breached and "block" in assertion.action,
        time_to_detection=standing.time_to_detection,
        stale=[
            name
            for name, session in standing.last_seen.items()
            if standing.sessions - session >= (_STALE_AFTER if session else rules.learning.sessions)
        ],
        violations=standing.violations,
        quarantined=episode.quarantined if episode else [],
    )
