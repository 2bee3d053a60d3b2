"""A fault that was confirmed once, and must not ship again."""

from msgspec import Struct, field

from seamwatch.model.incident import Counts
from seamwatch.model.verdict import Check, Sample


class RegressionCase(Struct, kw_only=True):
    """A session and a check to test again: one line of the JSON lines file that `seamwatch gate --cases` reads."""

    incident: str
    pipeline: str
    check: Check
    before: Counts = field(default_factory=Counts)
    """The check's counts before the incident, which a candidate release must match."""
    sample: Sample | None = None
    """A session that failed the check, and that today's config must still fail."""
