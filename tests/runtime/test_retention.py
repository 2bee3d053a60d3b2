"""What has expired leaves each runtime's storage, with no traffic to prompt it."""

import sqlite3
import time
from contextlib import closing

from seamwatch.metrics.health import Health
from seamwatch.runtime.embedded.runtime import embedded
from seamwatch.runtime.embedded.store import FILE_NAME, Store
from tests.support import traffic
from tests.support.live import eventually, quick_settings, send, settled


async def test_a_shorter_retention_applies_to_what_is_already_kept(live):
    async with live() as runtime:
        await send(runtime, traffic.spans([traffic.HEALTHY] * 3))
        await settled(runtime)
        assert list(runtime.published.samples())
        await runtime.configure(quick_settings(retention={"samples": "1s"}).rules)
        await eventually(lambda: not list(runtime.published.samples()), "the samples to go")
        assert runtime.published.report().totals.sessions == 3
        await runtime.configure(quick_settings(retention={"history": "1s"}).rules)
        await eventually(lambda: not runtime.published.pipelines(), "the pipeline to go")
    async with live() as runtime:
        assert (await settled(runtime)).pipelines == []


async def test_old_reasons_for_setting_aside_are_deleted(tmp_path):
    with closing(Store(tmp_path)) as store:
        reasons = [(time.time() - days * 86_400, "turns", f"{days} days", "why") for days in (31, 29)]
        store.checkpoint(0, {}, [], reasons, forget_before=0)
    async with embedded(quick_settings(embedded={"data_dir": tmp_path}), Health()):
        pass
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        assert db.execute("SELECT key FROM set_aside").fetchall() == [("29 days",)]
