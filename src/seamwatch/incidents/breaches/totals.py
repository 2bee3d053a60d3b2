"""A pipeline's running totals for one assertion."""

from msgspec import Struct, field

from seamwatch.config.assertions import Assertion
from seamwatch.config.rules import Rules
from seamwatch.graders.assertion import AssertionResult
from seamwatch.incidents.breaches.breach import Breach
from seamwatch.model.assertion import AssertionStatus, Violation
from seamwatch.model.incident import Counts

_STALE_AFTER = 500
_KEPT_VIOLATIONS = 20


class AssertionTotals(Struct):
    """One assertion's counts, its latest violations, and its current breach if any."""

    passed: int = 0
    failed: int = 0
    unknown: int = 0
    sessions: int = 0
    last_seen: dict[str, int] = {}
    """For each tool or agent that the assertion names, the number of the session in which it was last seen."""
    violations: list[Violation] = []
    breach: Breach | None = field(default=None, name="episode")
    calm_since: int = 0
    time_to_detection: float | None = None

    def tally(self, finding: AssertionResult, violation: Violation | None, assertion: Assertion, final: bool) -> None:
        self.passed += finding.outcome == "pass"
        self.unknown += finding.outcome == "unknown"
        if violation and finding.is_news:
            self.failed += 1
            self.violations = [*self.violations, violation][-_KEPT_VIOLATIONS:]
        if final:
            self.sessions += 1
            # A name that a reload added is counted as unseen from then on. 0 marks one that was there from the start.
            names = [f"{kind} {name}" for kind, name in assertion.names]
            waited = {name: self.last_seen.get(name, self.sessions if self.sessions > 1 else 0) for name in names}
            self.last_seen = waited | dict.fromkeys(finding.seen, self.sessions)

    def begin_breach(self, first: Violation) -> None:
        """Start a suspected breach at a violation that `tally` has already counted."""
        earlier = max(self.failed - 1, 0)
        self.breach = Breach(first, Counts(self.passed + earlier, earlier), self.calm_since)

    def status(self, assertion: Assertion, rules: Rules) -> AssertionStatus:
        breached = bool(self.breach and self.breach.incident)
        return AssertionStatus(
            id=assertion.id,
            description=assertion.description,
            severity=assertion.severity,
            owner=assertion.owner,
            target=assertion.target,
            action=list(assertion.action),
            passed=self.passed,
            failed=self.failed,
            unknown=self.unknown,
            breached=breached,
            blocks_gate=breached and "block" in assertion.action,
            time_to_detection=self.time_to_detection,
            stale=[
                name
                for name, session in self.last_seen.items()
                if self.sessions - session >= (_STALE_AFTER if session else rules.learning.sessions)
            ],
            violations=self.violations,
            quarantined=self.breach.quarantined if self.breach else [],
        )
