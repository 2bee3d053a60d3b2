"""A fault that was confirmed once, and must not ship again."""

from msgspec import Struct, field

from seamwatch.model.incident import Counts
from seamwatch.model.verdict import Check, Sample


class RegressionCase(Struct, kw_only=True):
    """One line of the JSON lines file that `seamwatch gate --cases` reads."""

    incident: str
    pipeline: str
    check: Check
    before: Counts = field(default_factory=Counts)
    """How the check did before the incident, which is what a candidate is held to."""
    sample: Sample | None = None
    """A session that failed the check, and that today's config must still fail."""
