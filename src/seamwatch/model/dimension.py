"""The kinds of question that graders ask."""

from dataclasses import KW_ONLY, dataclass

from seamwatch.model.verdict import Check


@dataclass(frozen=True)
class Dimension:
    """A family of checks. Incidents, causes and reviews treat a check by its dimension's traits."""

    name: str
    _: KW_ONLY
    is_about_delivery: bool = False
    """It grades what a sender handed over, so the receiver is never the cause and `unknown` lowers coverage."""
    is_sign_of_failure: bool = False
    """The fleet or its evaluators would have shown such a failure without seamwatch."""
    is_outside_score: bool = False
    """Its verdicts are outside evaluators' scores, which say that a run went wrong but not where."""
    repeats_spans: bool = False
    """It only repeats what the spans say, so a reviewer has nothing to decide about a pass."""
    stands_alone: bool = False
    """Its incidents are never merged with those of another dimension."""
    has_own_incidents: bool = False
    """A violation opens an incident on the terms that were declared, and its rate is not watched for drift."""

    def check(self, *, sender: str | None = None, receiver: str | None = None, field: str | None = None) -> Check:
        """Give both agents for a check on an edge, and only `receiver` for one on a single agent."""
        return Check(self.name, sender, receiver, field)


PAYLOAD = Dimension("payload", is_about_delivery=True)
STATE = Dimension("state")
TERMINATION = Dimension("termination")
CONFLICT = Dimension("conflict")
ROUTING = Dimension("routing")
CONTENTION = Dimension("contention", is_sign_of_failure=True)
ERROR = Dimension("error", is_sign_of_failure=True, repeats_spans=True)
ASSERTION = Dimension("assertion", has_own_incidents=True)
SCORE = Dimension("score", is_sign_of_failure=True, is_outside_score=True)
COVERAGE = Dimension("coverage", stands_alone=True)
"""Whether a handoff's content could be seen. No grader gives these verdicts: they derive from those on delivery."""
