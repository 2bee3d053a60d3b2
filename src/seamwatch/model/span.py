"""Telemetry as it was sent, whatever the wire or file format. Ids are lower-case hex, times are Unix nanoseconds."""

from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

SECOND = 10**9
EARLIEST_DATE = 10**9 * SECOND
"""In 2001. A time before it comes from a clock that was never set."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Attributes = dict[str, Any]
"""Values are strings, numbers, booleans, and lists and dicts of those."""


class Event(Struct, omit_defaults=True):
    """An OpenTelemetry span event."""

    name: str
    time: int = 0
    attributes: Attributes = {}


class Link(Struct, frozen=True):
    """A reference to another span."""

    trace_id: str
    span_id: str


class Span(Struct, kw_only=True, omit_defaults=True):
    """An OpenTelemetry span, with its resource and scope name."""

    trace_id: str
    span_id: str
    parent_id: str = ""
    remote_parent: bool = False
    """The parent ran in another process, which may never export to us."""
    name: str
    start: int
    end: int
    attributes: Attributes = {}
    dropped_attributes: int = 0
    events: list[Event] = []
    links: list[Link] = []
    failed: bool = False
    status_message: str = ""
    resource: Attributes = {}
    scope: str = ""

    @property
    def service(self) -> str:
        return str(self.resource.get("service.name") or "unknown_service")


class LogRecord(Struct, kw_only=True, omit_defaults=True):
    """An OpenTelemetry log record, with its resource."""

    trace_id: str = ""
    span_id: str = ""
    time: int = 0
    event_name: str = ""
    body: Any = None
    attributes: Attributes = {}
    resource: Attributes = {}


Telemetry = Span | LogRecord


def as_datetime(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)


def as_nanoseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1) * 1000
