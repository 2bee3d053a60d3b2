"""The log record that carries a review. It counts only in an export that is marked `from_reviewer`."""

import msgspec

from seamwatch.model.review import Review
from seamwatch.model.span import LogRecord, Telemetry

_EVENT = "seamwatch.review"


def as_record(review: Review) -> LogRecord:
    return LogRecord(event_name=_EVENT, attributes={_EVENT: msgspec.json.encode(review).decode()})


def read_review(item: Telemetry) -> Review:
    return msgspec.json.decode(str(item.attributes[_EVENT]), type=Review)
