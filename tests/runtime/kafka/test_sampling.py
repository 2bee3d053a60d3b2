"""An overload on a real broker. The receiver's clock is put forward, so that the workers are hours behind at once."""

import asyncio
import time
from collections import Counter
from types import SimpleNamespace

from seamwatch.metrics.health import Health
from seamwatch.runtime.kafka import intake
from seamwatch.runtime.kafka.partition_state import PartitionState
from seamwatch.runtime.kafka.runtime import on_kafka
from seamwatch.stages.core.records import Overload, Tick
from seamwatch.testing import Chat
from tests.support.live import eventually, send, settled

PARTITIONS = 2
WAITS = {"turn_grace": "500ms", "max_step": "400ms", "idle": "2s"}
TICKS_TO_OUTLAST_AN_OVERLOAD = 10


def two_turns_each(count, name, service):
    spans = []
    for number in range(count):
        chat = Chat()
        chat.id = f"{name} {number}"
        for _ in range(2):
            chat.user("Is it done?").say("It is.")
        spans += chat.spans
    for span in spans:
        span.resource = {"service.name": service}
    return spans


async def test_the_hot_pipeline_is_sampled_by_whole_sessions_while_the_workers_are_far_behind(
    broker, prefix, monkeypatch, caplog
):
    hours_ahead, logged, may_work = 0, [], asyncio.Event()
    take, broadcast = PartitionState.take, intake.KafkaIntake._broadcast

    async def take_when_let(self, *arguments, **keywords):
        await may_work.wait()
        await take(self, *arguments, **keywords)

    async def broadcast_and_note(self, message):
        await broadcast(self, message)
        logged.append(type(message))

    clock = SimpleNamespace(time=lambda: time.time() + hours_ahead * 3_600, monotonic=time.monotonic)
    monkeypatch.setattr(intake, "time", clock)
    monkeypatch.setattr(PartitionState, "take", take_when_let)
    monkeypatch.setattr(intake.KafkaIntake, "_broadcast", broadcast_and_note)
    during = two_turns_each(200, "during", "hot") + two_turns_each(60, "quiet", "quiet")
    after = two_turns_each(30, "after", "hot")

    may_work.set()
    async with on_kafka(broker.settings(prefix, {"partitions": PARTITIONS}, sessions=WAITS), Health()) as runtime:
        await eventually(lambda: runtime._intake._overload._steps, "the receiver to see the workers' progress")
        assert Overload not in logged

        hours_ahead = 9  # a quarter of the way to refusals
        await eventually(lambda: Overload in logged, "sampling to start")
        may_work.clear()
        assert "the busiest pipeline is sampled from now on" in caplog.text
        await send(runtime, during)
        logged.clear()
        await eventually(lambda: logged.count(Overload) > 4, "those turns to close")

        hours_ahead = 0
        await eventually(lambda: logged.count(Tick) > TICKS_TO_OUTLAST_AN_OVERLOAD, "sampling to end")
        await send(runtime, after)
        may_work.set()
        report = await settled(runtime)

    turns = [record["turn"] for record in await broker.published(f"{prefix}.verdicts", PARTITIONS)]
    graded = Counter(turn["session_id"] for turn in turns if not turn["final"])
    assert set(graded.values()) == {2}
    kept = Counter(session_id.split()[0] for session_id in graded)
    assert (kept["quiet"], kept["after"]) == (60, 30)
    assert 0 < (left_out := 200 - kept["during"]) < 200
    assert [(p.name, p.sessions, p.uncounted.sampled_out) for p in report.pipelines] == [
        ("hot", 230 - left_out, left_out),
        ("quiet", 60, 0),
    ]
    assert (report.limit_hits, report.incidents) == ({"overload": left_out}, [])
