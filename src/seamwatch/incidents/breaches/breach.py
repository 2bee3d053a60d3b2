"""One breach of an assertion, from the first violation until it is over."""

import math

from msgspec import Struct, structs

from seamwatch.causes.attribution import attribute
from seamwatch.config.assertions import Assertion
from seamwatch.incidents.context import IncidentContext
from seamwatch.incidents.monitor import Monitor
from seamwatch.model.assertion import Notice, Violation
from seamwatch.model.dimension import ASSERTION
from seamwatch.model.incident import Cause, Counts, Example, Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND, as_datetime
from seamwatch.primitives.digest import digest

_PROOF = 7.0
"""The log likelihood ratio needed to conclude that a pass rate is under its target, or back at it."""
_CLEAN_SESSIONS = 10
_EXAMPLES = 3
_MAX_QUARANTINED = 20
_SEEK_CAUSE_AT = (5, 15, 50, 150)
"""The numbers of violations at which the cause is looked for. One is too few to tell a change from chance."""


class Breach(Struct):
    """The sessions since an assertion's first violation. The breach is only suspected until `incident` is set."""

    first: Violation
    before: Counts
    calm_since: int
    """When the previous breach ended. Earlier sessions say nothing about this one's cause."""
    counts: Counts = Counts()
    violators: list[str] = []
    weight: float = 0.0
    """The log likelihood ratio for the pass rate being under target or, once there is an incident, back at it."""
    latest: int = 0
    clean: int = 0
    """Sessions that have passed since the latest violation."""
    incident: Incident | None = None
    announced: bool = False
    dismissed: bool = False
    """A reviewer has closed its incident. The breach, and any quarantine, go on."""
    quarantined: list[str] = []

    def weigh(self, assertion: Assertion, violation: Violation | None, now: int) -> bool:
        """Count one session. True when that proves a breach."""
        self.counts += Counts(1, violation is not None)
        self.clean = 0 if violation else self.clean + (now >= self.latest)
        if violation:
            self.latest = max(self.latest, now)
            if len(self.violators) < _SEEK_CAUSE_AT[-1]:
                self.violators.append(violation.session_id)
        if assertion.target == 1:
            self.weight = _PROOF
        else:
            # Page's test: the tolerated odds of failing, against twice those.
            step = math.log(2) * (violation is not None) - math.log(2 - assertion.target)
            self.weight = max(0.0, self.weight + (-step if self.incident else step))
        return not self.incident and self.weight >= _PROOF

    def open(self, assertion: Assertion, key: PipelineKey, now: int) -> None:
        self.weight = 0.0
        self.incident = Incident(
            id=digest(*structs.astuple(key), assertion.id, self.first.trace_id)[:8],
            tenant=key.tenant,
            pipeline=key.name,
            environment=key.environment,
            dimension=ASSERTION.name,
            sender=None,
            receiver=self.first.agent or None,
            field=assertion.id,
            reason=self.first.reason,
            before=self.before,
            after=self.counts,
            onset=self.first.at,
            detected_at=as_datetime(now),
            symptoms=[],
            cause=Cause(),
            examples=[],
        )

    def follow(
        self, assertion: Assertion, violation: Violation | None, monitor: Monitor, context: IncidentContext
    ) -> None:
        """Update the incident with the latest session and the current config, and announce it if there is news."""
        incident = self.incident
        assert incident
        incident.after, incident.description = self.counts, assertion.description
        incident.severity, incident.owner = assertion.severity, assertion.owner
        is_news = not self.announced
        if violation and len(incident.examples) < _EXAMPLES:
            is_sampled = context.is_sampled(violation.session_id)
            incident.examples.append(
                Example(violation.session_id, violation.trace_id, failed=True, sampled=is_sampled, at=violation.at)
            )
        if violation and self.counts.failed in _SEEK_CAUSE_AT:
            blamed, incident.cause = (incident.cause.kind, incident.cause.agent), self._cause(monitor)
            is_news |= blamed != (incident.cause.kind, incident.cause.agent)
        if incident.cause.confidence == "likely":
            incident.cause.suspects[0].exposed = self.counts
        if is_news and "incident" in assertion.action and not self.dismissed:
            self.announced = True
            context.announce(incident)

    def quarantine(self, assertion: Assertion, violation: Violation | None, context: IncidentContext) -> list[Notice]:
        tool = violation.tool if violation and "quarantine" in assertion.action else ""
        if not tool or tool in self.quarantined:
            return []
        if len(self.quarantined) >= _MAX_QUARANTINED:
            context.limit_hits["quarantined_tools"] += 1
            return []
        self.quarantined.append(tool)
        return [Notice("quarantine", assertion.id, tool)]

    def is_over(self, assertion: Assertion, now: int) -> bool:
        if not self.incident:
            return self.weight == 0
        if assertion.target < 1:
            return self.weight >= _PROOF
        # Rare violations need a longer clean run: three times as long as the usual run between two.
        usual = (self.counts.sessions - self.clean) / self.counts.failed
        return self.clean >= max(_CLEAN_SESSIONS, 3 * usual) and now - self.latest >= assertion.resolve_after * SECOND

    def _cause(self, monitor: Monitor) -> Cause:
        """Attribute the violations to a change, from the monitor's history. Any agent's change may be to blame."""
        violators, rows = set(self.violators), monitor.history.since(self.calm_since)
        failures = [row.session_id in violators for row in rows]
        agents = {history.part.agent for history in monitor.ledger.histories}
        return attribute(rows, failures, self.before, None, monitor.ledger, agents).cause if rows else Cause()
