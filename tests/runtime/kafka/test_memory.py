"""A worker with next to no memory, and the thread on which its stages work."""

import threading
from random import Random

from msgspec import structs

from seamwatch.metrics.health import Health
from seamwatch.runtime.kafka.runtime import on_kafka
from seamwatch.stages.core.stage import Stage
from seamwatch.stages.turns.stage import Turns
from tests.support import traffic
from tests.support.live import eventually, send, settled

QUICK = {"turn_grace": "500ms", "idle": "500ms"}


async def test_every_holder_pushes_back_nothing_is_lost_and_stages_keep_to_one_thread(broker, prefix, monkeypatch):
    threads = set()

    def noting(method):
        return lambda *arguments: threads.add(threading.current_thread()) or method(*arguments)

    for kind, names in ((Stage, ("apply", "snapshot", "restore")), (Turns, ("read_again", "release"))):
        for name in names:
            monkeypatch.setattr(kind, name, noting(getattr(kind, name)))

    spans = traffic.spans([traffic.HEALTHY] * 12)
    roots, (first, *rest) = [span for span in spans if not span.parent_id], [span for span in spans if span.parent_id]
    in_chunks = structs.replace(first, attributes=first.attributes | {"padding": Random(1).randbytes(2**20).hex()})
    settings = broker.settings(prefix, {"partitions": 2}, memory={"limit_bytes": 2**17}, sessions=QUICK)

    def by_holder(metric):
        samples = (sample for family in health.registry.collect() for sample in family.samples)
        return {sample.labels["holder"]: sample.value for sample in samples if sample.name == f"seamwatch_{metric}"}

    async with on_kafka(settings, Health()) as runtime:
        await send(runtime, [in_chunks, *rest])
        await eventually(lambda: runtime.published.report().totals.spans == len(rest) + 1, "the open traces")
        shelf = runtime._worker._bench.shelf
        assert shelf._rows
        runtime._worker._assign(set())
        await eventually(lambda: not (shelf._rows or shelf.in_memory), "the stages to take their traces off the shelf")
    assert len(threads) == 1
    assert threading.current_thread() not in threads
    async with on_kafka(settings, health := Health()) as runtime:
        await send(runtime, roots, [in_chunks])
        report = await settled(runtime)
    assert structs.astuple(report.totals) == (len(spans), 12, 24)
    assert not report.limit_hits and "lost_records" not in report.events
    pushed_back = {holder for holder, count in by_holder("memory_pushbacks_total").items() if count}
    assert pushed_back == {"open_traces", "chunks", "fetches", "mailboxes", "outboxes"}
    held = by_holder("memory_held_bytes")
    assert held.keys() == pushed_back | {"sessions"}
    assert held["open_traces"] == held["chunks"] == held["mailboxes"] == 0
