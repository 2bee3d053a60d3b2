"""The log record in which a deployment announces a change that the spans would not show."""

from typing import get_args

from seamwatch.model.change import ChangeKind, Posted
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import LogRecord, Telemetry
from seamwatch.redaction import redact

EVENT = "seamwatch.change"

_MAX_TEXT = 300


def as_record(posted: Posted) -> LogRecord:
    details = {"kind": posted.kind, "agent": posted.agent, "subject": posted.subject, "summary": posted.summary}
    attributes = {f"{EVENT}.{name}": value for name, value in details.items() if value}
    where = {"seamwatch.pipeline": posted.pipeline.name, "deployment.environment.name": posted.pipeline.environment}
    return LogRecord(time=posted.time, event_name=EVENT, attributes=attributes | where)


def read_change(item: Telemetry, tenant: str) -> Posted | None:
    if not isinstance(item, LogRecord) or item.event_name != EVENT:
        return None

    def text(key: str) -> str:
        return str(item.attributes.get(key) or "")[:_MAX_TEXT]

    kind = next((kind for kind in get_args(ChangeKind) if kind == text(f"{EVENT}.kind")), None)
    if not kind or not text("seamwatch.pipeline"):
        return None
    return Posted(
        pipeline=PipelineKey(tenant, text("seamwatch.pipeline"), text("deployment.environment.name")),
        kind=kind,
        agent=text(f"{EVENT}.agent") or None,
        subject=text(f"{EVENT}.subject") or None,
        summary=redact(text(f"{EVENT}.summary")),
        time=item.time,
    )
