"""The ids that are stored, or shown to people. Each must come out the same in every release."""

from msgspec import structs

from seamwatch.model.change import Change
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import LogRecord
from seamwatch.model.verdict import Check
from seamwatch.primitives.digest import digest


def incident_id(pipeline: PipelineKey, check: Check, trace_id: str) -> str:
    return digest(*structs.astuple(pipeline), _check(check), trace_id)[:8]


def queue_item_id(pipeline: PipelineKey, session_id: str, check: Check) -> str:
    return digest(_spelled("PipelineKey", pipeline, "tenant name environment"), session_id, _check(check))[:10]


def sample_id(pipeline: PipelineKey, session_id: str) -> str:
    return digest(*structs.astuple(pipeline), session_id)


def standing_id(pipeline: PipelineKey, check: Check) -> str:
    return digest(*structs.astuple(pipeline), _check(check))[:9]


def change_digest(change: Change) -> str:
    return digest(_spelled("Change", change, "kind agent subject first_seen summary diff"))


def change_name(change: Change) -> str:
    """The `id` that people see. Unlike its digest, it outlasts retention, which takes the quotes out of a change."""
    return digest(change.kind, change.summary.partition(";")[0], change.first_seen.isoformat())


def log_record_id(record: LogRecord) -> str:
    return digest(_spelled("LogRecord", record, "trace_id span_id time event_name body attributes resource"))


def _check(check: Check) -> str:
    return _spelled("Check", check, "dimension sender receiver field")


def _spelled(name: str, record: object, fields: str) -> str:
    """Like `repr`, but a renamed class or an added field does not change it."""
    values = (f"{field}={getattr(record, field)!r}" for field in fields.split())
    return f"{name}({', '.join(values)})"
