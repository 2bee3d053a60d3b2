"""`POST /api/changes`: a change that the spans would not show, announced by whatever deploys it."""

from datetime import UTC, datetime
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from seamwatch.dialects.changes import as_record
from seamwatch.model.change import ChangeKind, Posted
from seamwatch.model.export import Intake
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import SECOND
from seamwatch.web.api import as_json, checked, json_body, log_records

_Text = Annotated[str, Meta(min_length=1, max_length=300)]


class _Announcement(Struct, forbid_unknown_fields=True, kw_only=True):
    """The request's JSON body."""

    pipeline: _Text
    summary: _Text
    environment: str = ""
    kind: ChangeKind = "deploy"
    agent: _Text | None = None
    subject: _Text | None = None
    time: Annotated[datetime, Meta(tz=True)] | None = None

    def __post_init__(self) -> None:
        if self.time and not 2000 <= self.time.year < 2200:
            raise ValueError("`time` must be when the change went out")


async def post_change(request: web.Request, intake: Intake, tenant: str) -> web.Response:
    body = checked(await json_body(request), _Announcement)
    posted = Posted(
        pipeline=PipelineKey(tenant, body.pipeline, body.environment),
        kind=body.kind,
        agent=body.agent,
        subject=body.subject,
        summary=body.summary,
        time=int((body.time or datetime.now(UTC)).timestamp()) * SECOND,
    )
    await log_records([as_record(posted)], intake, tenant)
    return as_json({"accepted": 1}, status=202)
