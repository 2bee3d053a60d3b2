"""Reviews as the web port logs them."""

from datetime import UTC, datetime
from itertools import count

from seamwatch.dialects.reviews import as_record
from seamwatch.formats import otlp
from seamwatch.lab.scripted.workflow import PIPELINE
from seamwatch.model.export import Export
from seamwatch.model.review import Review
from seamwatch.model.session import PipelineKey

INVOICE_DESK = PipelineKey("default", PIPELINE)
_ids = count(1)


def review(subject, answer, pipeline=INVOICE_DESK, **details):
    at = datetime(2026, 12, 1, tzinfo=UTC)
    return Review(id=f"review-{next(_ids)}", pipeline=pipeline, subject=subject, answer=answer, at=at, **details)


def logged(given, from_reviewer=True):
    [(signal, body)] = otlp.encode([as_record(given)])
    return Export(given.pipeline.tenant, signal, body, from_reviewer)
