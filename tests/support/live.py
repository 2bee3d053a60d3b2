"""Driving a live runtime within the test's own event loop."""

import asyncio
import time
from functools import partial
from inspect import isawaitable

from seamwatch.config.settings import Settings
from seamwatch.formats import otlp
from seamwatch.metrics.health import Health
from seamwatch.model.export import Export
from seamwatch.primitives.errors import Unavailable
from seamwatch.runtime.embedded.runtime import embedded
from seamwatch.runtime.kafka.runtime import on_kafka

QUICK_WAITS = {"turn_grace": "1s", "idle": "1s"}
LIVE = ["embedded", "kafka"]


def quick_settings(**sections):
    return Settings.model_validate(sections | {"sessions": QUICK_WAITS | sections.get("sessions", {})})


def opener(name, request):
    """Takes sections of the rules, and opens the runtime: always on the same storage."""
    if name == "kafka":
        run, storage = on_kafka, partial(request.getfixturevalue("broker").settings, request.getfixturevalue("prefix"))
    else:
        own = {"data_dir": request.getfixturevalue("tmp_path"), "checkpoint_every": "200ms"}
        run, storage = embedded, partial(quick_settings, embedded=own)
    return lambda **rules: run(storage(**rules), Health())


async def eventually(condition, what, patience=120):
    """Poll until `condition`, which may be a coroutine function, gives something true, and return that."""
    deadline = time.monotonic() + patience
    while True:
        slow = isawaitable(result := condition())
        if result := await result if slow else result:
            return result
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.5 if slow else 0.1)


async def send(runtime, *requests):
    """Each request is a list of spans and log records."""
    await deliver(runtime, *(Export("default", *encoded) for items in requests for encoded in otlp.encode(items)))


async def deliver(runtime, *exports):
    """Like an exporter, it retries."""
    for export in exports:
        for attempts_left in reversed(range(300)):
            try:
                await runtime.append(export)
                break
            except Unavailable:
                if not attempts_left:
                    raise
                await asyncio.sleep(0.2)


async def settled(runtime):
    """The report, once all that was sent is graded and every session has ended."""
    sent = time.time()

    def has_passed(stage, moment):
        statuses = [status for status in runtime.published.stages() if status.stage == stage]
        done = statuses and all(status.time > moment and not status.open for status in statuses)
        return done and max(status.time for status in statuses)

    for stage in ("turns", "sessions", "trends"):
        sent = await eventually(lambda stage=stage, sent=sent: has_passed(stage, sent), f"the {stage} stage to finish")
    return runtime.published.report()
