import json

from seamwatch.config.kafka import KafkaSettings
from seamwatch.model.session import PipelineKey
from seamwatch.model.verdict import Judged, Verdict
from seamwatch.runtime.kafka.client import IncomingRecord
from seamwatch.runtime.kafka.framing import Unwrapper
from seamwatch.runtime.kafka.outbox import Outbox
from seamwatch.runtime.kafka.topics import StagePartition, Topics
from seamwatch.stages.core.records import Output, Record, Tick


def outbox(stage):
    return Outbox(Topics(KafkaSettings()), StagePartition(stage, 0))


def test_the_records_for_one_partition_share_a_parcel_in_their_order():
    box, records = outbox("turns"), [Record(1, Tick(), 0, sequence) for sequence in range(1, 7)]
    for record in records:
        box.add(Output("sessions", record.sequence % 2, record))
    sent = {
        (topic, at): Unwrapper().take(IncomingRecord(0, 0, value)).records
        for topic, at, value, _ in box.outgoing_records()
    }
    assert sent == {("seamwatch.turns", 1): records[::2], ("seamwatch.turns", 0): records[1::2]}


def test_verdicts_beyond_the_record_limit_go_in_several_records_with_their_own_ids():
    verdicts = [Verdict("payload", "a", "b", f"field_{n}", "pass", None, "a", "1" * 16, 1) for n in range(20_000)]
    turn = {"pipeline": PipelineKey("default", "shop"), "session_id": "s", "trace_id": "t", "handoffs": []}
    box = outbox("trends")
    box.add(Output("verdicts", 0, Record(1, Judged(**turn, verdicts=verdicts, origin=None, opens=True, final=True))))
    assert all(len(outgoing.value) < 1_000_000 for outgoing in box.outgoing_records())
    records = [json.loads(outgoing.value) for outgoing in box.outgoing_records()]
    assert len({record["id"] for record in records}) == len(records) > 1
    assert [v["field"] for record in records for v in record["turn"]["verdicts"]] == [v.field for v in verdicts]
    assert [sum(record["turn"][flag] for record in records) for flag in ("opens", "final")] == [1, 1]
