"""What a request asks for, on a page and in the API alike."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from seamwatch.model.session import DEFAULT_TENANT
from seamwatch.model.status import PipelineStatus
from seamwatch.model.verdict import Outcome


class NotFound(Exception):
    """Its message says what was looked for, and why it may not be here."""

    def __init__(self, heading: str, why: str) -> None:
        super().__init__(f"{heading}. {why}")
        self.heading, self.why = heading, why


class Query(Struct, kw_only=True):
    """A parameter that is empty is left out, as a form sends those too."""

    id: str = ""
    q: Annotated[str, Meta(max_length=300)] = ""
    pipeline: str = ""
    environment: str = ""
    tenant: str = ""
    sender: str = ""
    receiver: str = ""
    incident: str = ""
    outcome: Outcome | None = None
    reason: str | None = None
    dimension: str = ""
    field: str = ""
    since: datetime | None = None
    range: Literal["3h", "2d", "30d"] | None = None
    page: Annotated[int, Meta(ge=1, le=10**6)] = 1
    given: str = ""
    """The id of a review that the reader has just given."""

    def __post_init__(self) -> None:
        if self.since and not self.since.tzinfo:
            self.since = self.since.replace(tzinfo=UTC)

    def fitting(self, pipelines: Iterable[PipelineStatus]) -> list[PipelineStatus]:
        """All, if none is named. The default tenant's come first, since a link leaves that tenant out."""
        named = (
            p for p in pipelines if not self.pipeline or (p.name, p.environment) == (self.pipeline, self.environment)
        )
        return sorted((p for p in named if self.tenant in ("", p.tenant)), key=lambda p: p.tenant != DEFAULT_TENANT)

    def one_of(self, pipelines: Iterable[PipelineStatus]) -> PipelineStatus:
        if not (self.pipeline and (found := self.fitting(pipelines))):
            why = "One without traffic is forgotten after `retention.history`, and a token shows only its own tenant's."
            raise NotFound(f"No pipeline {self.pipeline[:80]!r} here", why)
        return found[0]
