"""Logging a review, and waiting a little for it to take effect."""

import asyncio
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct

from seamwatch.dialects.reviews import as_record
from seamwatch.model.export import Intake
from seamwatch.model.review import Answer, Review, Reviewed, last_answer
from seamwatch.model.status import PipelineStatus
from seamwatch.redaction import redact
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web.api import checked, log_records

_PATIENCE, _POLL = 15.0, 0.25


class _PostedReview(Struct, forbid_unknown_fields=True, kw_only=True):
    """The fields of the review form, or of the JSON body."""

    subject: Annotated[str, Meta(max_length=100)]
    answer: Answer
    by: Annotated[str, Meta(max_length=100)] = ""
    note: Annotated[str, Meta(max_length=1_000)] = ""
    after: Annotated[str, Meta(max_length=100)] | None = None


class AnsweredAlready(Exception):
    def __init__(self, by: Reviewed) -> None:
        self.by = by


async def submit(given: Any, published: Callable[[], PublishedState], intake: Intake) -> Review | Reviewed:
    """Log a review. Returns its entry in the audit log or, if the stages are too far behind, the review itself.

    The subject is looked up in the state that the caller may see, so one tenant cannot review for another.
    """
    body = checked(given, _PostedReview)
    owner = _owner(body, await asyncio.to_thread(published().pipelines))
    key = owner.key
    review = Review(
        id=secrets.token_hex(8),
        pipeline=key,
        subject=body.subject,
        answer=body.answer,
        by=body.by.strip(),
        note=redact(body.note.strip()),
        at=datetime.now(UTC),
        after=body.after,
    )
    is_lasting = body.subject in [*(each.id for each in owner.incidents), *(each.id for each in owner.standing)]
    if last := last_answer(owner.reviews.log, review.subject):
        if review.repeats(last):
            return last
        if not is_lasting or body.after not in (None, last.id):
            raise AnsweredAlready(last)
    await log_records([as_record(review)], intake, key.tenant, from_reviewer=True)
    for _ in range(int(_PATIENCE / _POLL)):
        await asyncio.sleep(_POLL)
        log = [entry for p in await asyncio.to_thread(published().pipelines) if p.key == key for entry in p.reviews.log]
        if taken := next((entry for entry in log if entry.id == review.id), None):
            return taken
        if (last := last_answer(log, review.subject)) and review.repeats(last):
            return last  # the first of two clicks has come through
        if last and (not is_lasting or body.after not in (None, last.id)):
            raise AnsweredAlready(last)
    return review


def _owner(body: _PostedReview, pipelines: list[PipelineStatus]) -> PipelineStatus:
    for pipeline in pipelines:
        if any(incident.id == body.subject for incident in pipeline.incidents):
            if body.answer == "fine":
                raise web.HTTPBadRequest(text="an incident is real, expected or a false alarm\n")
            return pipeline
        if any(finding.id == body.subject for finding in pipeline.standing):
            return pipeline
        if any(item.id == body.subject for item in pipeline.reviews.queue):
            if body.answer not in ("real", "fine"):
                raise web.HTTPBadRequest(text="a verdict in the queue is real or fine\n")
            return pipeline
        if any(entry.subject == body.subject for entry in pipeline.reviews.log):
            return pipeline
    raise web.HTTPNotFound(
        text=f"no incident or queued verdict has the id {body.subject!r}, nor any standing finding\n"
    )
