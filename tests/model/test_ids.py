from datetime import UTC, datetime

from seamwatch.model.change import Change
from seamwatch.model.ids import change_digest, incident_id, log_record_id, queue_item_id
from seamwatch.model.session import PipelineKey
from seamwatch.model.span import LogRecord
from seamwatch.model.verdict import Check


def test_ids_are_those_that_the_first_release_gave():
    pipeline, check = PipelineKey("default", "desk", "prod"), Check("payload", "a", None, "it's")
    when = datetime(2026, 1, 1, tzinfo=UTC)
    change = Change(kind="deploy", agent=None, subject="s", first_seen=when, summary="x", diff="")
    assert incident_id(pipeline, check, "ab") == "8c020785"
    assert queue_item_id(pipeline, "chat", check) == "c5a39915c9"
    assert change_digest(change) == "0886a241d0365a5e"
    assert log_record_id(LogRecord(time=1, body={"a": 1}, attributes={"k": "v"})) == "f0c5564a22cfb8fa"
