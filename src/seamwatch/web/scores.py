"""`POST /api/scores`: an outside score, for an evaluator that does not speak OTLP."""

import time
from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from seamwatch.dialects.scores import as_record
from seamwatch.formats.values import SPAN_BYTES, TRACE_BYTES, foreign_id
from seamwatch.model.export import Intake
from seamwatch.model.observation import Score
from seamwatch.model.span import LogRecord
from seamwatch.web.api import as_json, json_body, log_records

_Text = Annotated[str, Meta(max_length=512)]


class _Posted(Struct, forbid_unknown_fields=True, kw_only=True):
    """One score in the request's JSON body."""

    name: Annotated[str, Meta(min_length=1, max_length=200)]
    passed: bool | None = None
    value: float | None = None
    label: _Text | None = None
    trace_id: _Text | None = None
    span_id: _Text | None = None
    session_id: _Text | None = None
    response_id: _Text | None = None
    agent: _Text | None = None

    def __post_init__(self) -> None:
        if self.passed is None and self.value is None and not self.label:
            raise ValueError("a score needs `passed`, `value` or `label`")
        if not (self.trace_id or self.session_id or self.response_id):
            raise ValueError("a score needs `trace_id`, `session_id` or `response_id`")
        if self.span_id and not self.trace_id:
            raise ValueError("`span_id` needs its `trace_id`")

    def record(self, now: int) -> LogRecord:
        score = Score(
            span_id=foreign_id(self.span_id, SPAN_BYTES),
            start=now,
            end=now,
            name=self.name,
            value=self.value,
            passed=self.passed,
            label=self.label or "",
            agent=self.agent or "",
            response_id=self.response_id or "",
        )
        return as_record(score, foreign_id(self.trace_id, TRACE_BYTES), self.session_id or "")


async def post_scores(request: web.Request, intake: Intake, tenant: str) -> web.Response:
    """Takes one score or a list. A bad one is named, and costs the others nothing."""
    body = await json_body(request)
    now, records, rejected = time.time_ns(), [], []
    for index, item in enumerate(body if isinstance(body, list) else [body]):
        try:
            records.append(msgspec.convert(item, _Posted).record(now))
        except msgspec.ValidationError as error:
            rejected.append({"index": index, "reason": str(error)})
    await log_records(records, intake, tenant)
    status = 400 if rejected and not records else 202
    return as_json({"accepted": len(records), "rejected": rejected}, status=status)
